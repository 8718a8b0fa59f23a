//! Exclusive write access to a log.

use std::fs::{File, Metadata};
use std::io::{self, BufRead, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use super::LogPaths;
use super::checkpoint::LogCheckpoint;
use super::reader::LogLineReader;
use crate::util::checksum_cache::{read_cached_checksum, write_cached_checksum};
use crate::util::diagnostics::Diagnostics;
use crate::util::error::{Context, Error, Result};
use crate::util::fs::{
    create_private_directory, get_parent_directory, ignore_not_found, read_exact_at, remove_file_if_exists,
    sync_parent_directory,
};
use crate::util::lock::{FileLock, lock_file};

/// The log, its project directory and `projects` may all have been created by this append.
const NEW_DIRECTORY_ENTRY_COUNT: usize = 3;

/// Holds the log's lock until it is dropped.
#[derive(Debug)]
pub(crate) struct LogWriter {
    paths: LogPaths,
    file: File,
    diagnostics: Diagnostics,
    _separate_lock: Option<FileLock>,
}

impl LogWriter {
    /// Locks the log, and creates it if it does not exist.
    pub(crate) fn lock(paths: LogPaths, timeout: Duration, diagnostics: &Diagnostics) -> Result<Self> {
        let file = open_for_append(&paths.log_path)?;
        let mut separate_lock = None;
        if cfg!(windows) {
            // A lock on Windows also blocks readers, so it is taken on another file.
            separate_lock = Some(FileLock::acquire(&paths.log_path.with_extension("lock"), timeout)?);
        } else {
            lock_file(&file, &paths.log_path, timeout)?;
        }
        Ok(Self { paths, file, diagnostics: diagnostics.clone(), _separate_lock: separate_lock })
    }

    pub(crate) fn get_paths(&self) -> &LogPaths {
        &self.paths
    }

    pub(super) fn get_file(&self) -> &File {
        &self.file
    }

    /// Appends terminated `lines` and syncs them to disk. After a failure, the log contains none of them.
    pub(crate) fn append_lines(&self, lines: &[u8]) -> Result<()> {
        self.append_batches([lines])
    }

    /// As `append_lines`, with one write for each of `batches`, so that only one has to be in memory.
    pub(crate) fn append_batches(&self, batches: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<()> {
        let mut written_ranges = Vec::new();
        for batch in batches {
            match self.append_batch(batch.as_ref()) {
                Ok(range) => written_ranges.push(range),
                Err(error) => {
                    let log_path = self.paths.log_path.display();
                    for range in written_ranges {
                        self.overwrite_with_newlines(range)
                            .with_context(|| format!("cannot undo a partial append to {log_path}"))?;
                    }
                    return Err(
                        error.with_context(format!("nothing was recorded: cannot append to {log_path}"))
                    );
                }
            }
        }
        Ok(())
    }

    /// Returns the range of the log that was written.
    fn append_batch(&self, lines: &[u8]) -> Result<Range<u64>> {
        loop {
            if let Some(range) = self.try_append(lines)? {
                return Ok(range);
            }
        }
    }

    /// Returns `None` if a writer without the lock interfered, and the append must be repeated.
    fn try_append(&self, lines: &[u8]) -> Result<Option<Range<u64>>> {
        let old_metadata = self.file.metadata()?;
        let old_length = old_metadata.len();
        let has_truncated_line = !self.is_line_start(old_length)?;
        let old_checkpoint =
            if has_truncated_line { None } else { self.read_cached_checkpoint(&old_metadata) };

        // One write call, so that a writer without the lock cannot interleave its line.
        let bytes = if has_truncated_line { &[b"\n", lines].concat() } else { lines };
        let written_count = (&self.file).write(bytes)?;
        let end_offset = (&self.file).stream_position()?;
        let written_range = end_offset - written_count as u64..end_offset;
        let new_metadata = self.file.metadata()?;
        if written_count < bytes.len() {
            self.overwrite_with_newlines(written_range)?;
            return Err(
                Error::new("the disk is full or the file is at its size limit").with_hint("free some space")
            );
        }
        if let Err(error) = self.sync_to_disk(old_length) {
            self.overwrite_with_newlines(written_range)?;
            return Err(error.into());
        }

        let is_only_writer = written_range.start == old_length && new_metadata.len() == end_offset;
        if is_only_writer && let Some(mut checkpoint) = old_checkpoint {
            checkpoint.add_lines(LogLineReader::new(bytes, old_length))?;
            let result =
                write_cached_checksum(&self.paths.checksum_cache_path, &new_metadata, checkpoint.checksum);
            self.diagnostics.ignore_failure(result);
        }
        if !is_only_writer && !has_truncated_line && !self.is_line_start(written_range.start)? {
            // The other writer left a truncated line, and the first of `lines` is concatenated to it.
            self.overwrite_with_newlines(written_range)?;
            return Ok(None);
        }
        Ok(Some(written_range))
    }

    fn read_cached_checkpoint(&self, metadata: &Metadata) -> Option<LogCheckpoint> {
        if metadata.len() == 0 {
            return Some(LogCheckpoint::default());
        }
        let checksum = read_cached_checksum(&self.paths.checksum_cache_path, metadata)?;
        Some(LogCheckpoint { byte_count: metadata.len(), checksum })
    }

    fn sync_to_disk(&self, old_length: u64) -> io::Result<()> {
        self.file.sync_data()?;
        if old_length == 0 {
            for path in self.paths.log_path.ancestors().take(NEW_DIRECTORY_ENTRY_COUNT) {
                sync_parent_directory(path)?;
            }
        }
        Ok(())
    }

    fn is_line_start(&self, offset: u64) -> io::Result<bool> {
        if offset == 0 {
            return Ok(true);
        }
        let mut previous_byte = [0];
        read_exact_at(&self.file, &mut previous_byte, offset - 1)?;
        Ok(previous_byte == *b"\n")
    }

    pub(super) fn read_lines(&self) -> io::Result<LogLineReader<impl BufRead>> {
        Ok(LogLineReader::for_file_range(&self.file, 0..self.file.metadata()?.len()))
    }

    /// Empty lines are the only filler that Go Director accepts.
    pub(super) fn overwrite_with_newlines(&self, range: Range<u64>) -> io::Result<()> {
        self.overwrite_bytes(range.start, io::repeat(b'\n').take(range.end - range.start))
    }

    pub(super) fn overwrite_bytes(&self, offset: u64, mut replacement: impl Read) -> io::Result<()> {
        // The locked handle can only append.
        let mut file = File::options().write(true).open(&self.paths.log_path)?;
        file.seek(SeekFrom::Start(offset))?;
        io::copy(&mut replacement, &mut file)?;
        // This edit can have the same change time as the append that cached the checksum.
        self.diagnostics.ignore_failure(remove_file_if_exists(&self.paths.checksum_cache_path));
        file.sync_data()
    }
}

fn open_for_append(path: &Path) -> Result<File> {
    let mut options = File::options();
    options.read(true).append(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    if let Some(file) = ignore_not_found(options.open(path)).with_context(|| format_open_error(path))? {
        return Ok(file);
    }
    create_private_directory(get_parent_directory(path))?;
    options.create(true).open(path).with_context(|| format_open_error(path))
}

fn format_open_error(path: &Path) -> String {
    format!("cannot open {} for writing", path.display())
}
