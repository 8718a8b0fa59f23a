//! Bounded reads and atomic writes.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use super::error::{Context, Error, Result};
use super::limits::MAX_SETTINGS_BYTES;
use super::sanitize::BYTE_ORDER_MARK;

pub(crate) fn format_read_error(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

pub(crate) fn format_write_error(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn format_encoding_error(path: &Path) -> String {
    format!("{} must be saved as UTF-8", path.display())
}

/// Converts the error for a missing file into `None`.
pub(crate) fn ignore_not_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(error),
    }
}

/// Opens `path` for reading. A pipe or a device is an error, since reading it could block forever.
pub(crate) fn open_regular_file(path: &Path) -> io::Result<(File, Metadata)> {
    let mut options = File::options();
    options.read(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
    let file = options.open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    Ok((file, metadata))
}

/// Returns the contents of `path`, or `None` if it does not exist.
pub(crate) fn read_bounded(path: &Path, max_bytes: usize) -> Result<Option<Vec<u8>>> {
    let opened = ignore_not_found(open_regular_file(path)).with_context(|| format_read_error(path))?;
    let Some((file, metadata)) = opened else {
        return Ok(None);
    };
    let byte_count = metadata.len();
    if byte_count > max_bytes as u64 {
        let message = format!("{} has {byte_count} bytes, over the limit of {max_bytes}", path.display());
        return Err(Error::new(message).with_hint("make the file smaller"));
    }
    let mut bytes = Vec::with_capacity(byte_count as usize);
    file.take(byte_count).read_to_end(&mut bytes).with_context(|| format_read_error(path))?;
    Ok(Some(bytes))
}

/// Reads a file that users edit. See [`decode_text`].
pub(crate) fn read_text(path: &Path, max_bytes: usize) -> Result<Option<String>> {
    match read_bounded(path, max_bytes)? {
        Some(bytes) => Ok(Some(decode_text(&bytes, path)?)),
        None => Ok(None),
    }
}

/// Unlike [`read_text`], keeps the byte order mark and the line endings.
pub(crate) fn read_exact_text(path: &Path, max_bytes: usize) -> Result<Option<String>> {
    match read_bounded(path, max_bytes)? {
        Some(bytes) => Ok(Some(String::from_utf8(bytes).with_context(|| format_encoding_error(path))?)),
        None => Ok(None),
    }
}

/// Decodes UTF-8, removes the byte order mark, and converts line endings to line feeds.
pub(crate) fn decode_text(bytes: &[u8], path: &Path) -> Result<String> {
    let text = str::from_utf8(bytes).with_context(|| format_encoding_error(path))?;
    Ok(text.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n").replace('\r', "\n"))
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let Some(bytes) = read_bounded(path, MAX_SETTINGS_BYTES)? else {
        return Ok(None);
    };
    serde_json::from_slice(&bytes).with_context(|| format!("{} is corrupt", path.display()))
}

pub(crate) fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    cfg_select! {
        unix => std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset),
        _ => {
            let mut file = file;
            io::Seek::seek(&mut file, io::SeekFrom::Start(offset))?;
            file.read_exact(buffer)
        }
    }
}

/// Fails if `file` ends before the end of `range`.
pub(crate) fn read_byte_range(file: &File, range: Range<u64>) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (range.end - range.start) as usize];
    read_exact_at(file, &mut bytes, range.start)?;
    Ok(bytes)
}

/// Returns the entries of `directory` sorted by name, or none if it does not exist.
pub(crate) fn list_directory(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut paths =
        read_entry_paths(directory).with_context(|| format!("cannot list {}", directory.display()))?;
    paths.sort_unstable_by(|left, right| left.as_os_str().cmp(right.as_os_str()));
    Ok(paths)
}

fn read_entry_paths(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    if let Some(entries) = ignore_not_found(fs::read_dir(directory))? {
        for entry in entries {
            paths.push(entry?.path());
        }
    }
    Ok(paths)
}

/// Returns the `.json` entries of `directory`, sorted by name.
pub(crate) fn list_json_files(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = list_directory(directory)?;
    paths.retain(|path| get_file_name(path).ends_with(".json"));
    Ok(paths)
}

/// Returns the last component of `path`, or an empty string if it has none or is not UTF-8.
pub(crate) fn get_file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Creates `directory` and its parents, accessible to their owner only.
pub(crate) fn create_private_directory(directory: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    builder.recursive(true);
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.create(directory).with_context(|| format!("cannot create {}", directory.display()))
}

pub(crate) fn get_parent_directory(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}

/// Creates a temporary file in the directory of `path`, to be written and then renamed to `path`.
pub(crate) fn create_temp_file_for(path: &Path) -> Result<NamedTempFile> {
    let directory = get_parent_directory(path);
    let mut builder = tempfile::Builder::new();
    builder.prefix(".tmp");
    if let Ok(temp_file) = builder.tempfile_in(directory) {
        return Ok(temp_file);
    }
    create_private_directory(directory)?;
    // The original error names the temporary file, which the user does not know.
    let result = builder.tempfile_in(directory).map_err(|error| io::Error::from(error.kind()));
    result.with_context(|| format_write_error(path))
}

/// Replaces `path`, so that a reader sees either the old contents or `bytes`.
pub(crate) fn write_atomic(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut temp_file = create_temp_file_for(path)?;
    temp_file.write_all(bytes).with_context(|| format_write_error(path))?;
    temp_file.persist(path).map_err(io::Error::from).with_context(|| format_write_error(path))?;
    Ok(())
}

/// As [`write_atomic`], but survives a crash, follows a symlink and keeps the file's mode.
pub(crate) fn write_atomic_durable(path: &Path, bytes: &[u8]) -> Result<()> {
    let target_path = resolve_symlink(path);
    let temp_file = create_temp_file_for(&target_path)?;
    persist_durably(temp_file, &target_path, bytes).with_context(|| format_write_error(path))
}

/// Also resolves a symlink whose target does not exist yet.
fn resolve_symlink(path: &Path) -> PathBuf {
    if let Ok(real_path) = fs::canonicalize(path) {
        return real_path;
    }
    match fs::read_link(path) {
        Ok(target) => path.with_file_name(target),
        Err(_) => path.to_owned(),
    }
}

fn persist_durably(mut temp_file: NamedTempFile, path: &Path, bytes: &[u8]) -> io::Result<()> {
    if let Some(old_metadata) = ignore_not_found(fs::metadata(path))? {
        temp_file.as_file().set_permissions(old_metadata.permissions())?;
    }
    temp_file.write_all(bytes)?;
    temp_file.as_file().sync_all()?;
    temp_file.persist(path)?;
    sync_parent_directory(path)
}

/// Writes in place if the length is unchanged, and atomically otherwise.
///
/// For files that change on every call: on ext4 an in-place write costs a tenth of a rename, and at
/// equal length a concurrent reader still sees a well-formed file.
pub(crate) fn overwrite_if_same_length(path: &Path, bytes: &[u8]) -> Result<()> {
    if let Ok(mut file) = File::options().write(true).open(path)
        && let Ok(metadata) = file.metadata()
        && metadata.len() == bytes.len() as u64
    {
        return file.write_all(bytes).with_context(|| format_write_error(path));
    }
    write_atomic(path, bytes)
}

pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_atomic(path, &serialize_json_line(value)?)
}

pub(crate) fn serialize_json_line(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec(value)?;
    bytes.push(b'\n');
    Ok(bytes)
}

pub(crate) fn remove_file_if_exists(path: &Path) -> Result<()> {
    ignore_not_found(fs::remove_file(path)).with_context(|| format!("cannot remove {}", path.display()))?;
    Ok(())
}

/// Removes `directory` with all its contents.
pub(crate) fn remove_directory_if_exists(directory: &Path) -> Result<()> {
    let result = ignore_not_found(fs::remove_dir_all(directory));
    result.with_context(|| format!("cannot remove {}", directory.display()))?;
    Ok(())
}

/// Makes the directory entry of `path` survive a crash.
pub(crate) fn sync_parent_directory(path: &Path) -> io::Result<()> {
    if cfg!(unix)
        && let Some(directory) = path.parent()
    {
        File::open(directory)?.sync_all()?;
    }
    Ok(())
}

#[cfg_attr(not(unix), expect(unused_variables))]
pub(crate) fn make_executable(path: &Path) -> Result<()> {
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .with_context(|| format_write_error(path))?;
    Ok(())
}

pub(crate) fn is_executable(path: &Path) -> bool {
    let Ok(metadata) = fs::metadata(path) else {
        return false;
    };
    cfg_select! {
        unix => metadata.is_file() && std::os::unix::fs::MetadataExt::mode(&metadata) & 0o111 != 0,
        _ => metadata.is_file(),
    }
}

/// Returns whether `path` exists, even as a symlink whose target does not.
pub(crate) fn has_directory_entry(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

pub(crate) fn is_same_file(left: &Path, right: &Path) -> bool {
    match (fs::canonicalize(left), fs::canonicalize(right)) {
        (Ok(left), Ok(right)) => left == right,
        _ => false,
    }
}

pub(crate) fn create_symlink(target: &Path, link_path: &Path) -> io::Result<()> {
    cfg_select! {
        unix => std::os::unix::fs::symlink(target, link_path),
        _ => std::os::windows::fs::symlink_file(target, link_path),
    }
}
