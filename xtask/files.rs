//! File access with the path in each error, and checksums.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Converts CRLF to LF, so that the result does not depend on git's `core.autocrlf`.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(text.replace("\r\n", "\n"))
}

pub(crate) fn write_file(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    fs::write(path, contents).with_context(|| format!("cannot write {}", path.display()))
}

/// Returns the sorted, `/`-separated paths of the files under `directory`, relative to it.
/// Hidden files and directories are skipped, since editors and file managers create them.
pub(crate) fn list_files(directory: &Path) -> Result<Vec<String>> {
    let mut relative_paths = Vec::new();
    for path in list_directory(directory)? {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with('.') {
            continue;
        }
        if !path.is_dir() {
            relative_paths.push(name.into_owned());
            continue;
        }
        for nested_path in list_files(&path)? {
            relative_paths.push(format!("{name}/{nested_path}"));
        }
    }
    relative_paths.sort();
    Ok(relative_paths)
}

pub(crate) fn list_directory(directory: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(directory).with_context(|| format!("cannot list {}", directory.display()))?;
    let mut paths = Vec::new();
    for entry in entries {
        paths.push(entry?.path());
    }
    Ok(paths)
}

pub(crate) fn compute_sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}
