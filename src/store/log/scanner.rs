//! Reads the lines that a log has gained since an earlier scan, whichever program appended them.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::reader::{LogLine, LogLineReader};
use crate::util::error::{Context, Result};
use crate::util::fs::{format_read_error, ignore_not_found, open_regular_file, read_exact_at};
use crate::util::limits::KIB;

/// Scanning this many bytes again costs less than storing a new position.
const MAX_RESCANNED_BYTES: u64 = 16 * KIB as u64;
const HASHED_TAIL_BYTES: u64 = 256;

/// A range of a log, with a hash that detects an edit of it or a shift of its offset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct HashedRange {
    #[serde(rename = "start")]
    start_offset: u64,
    #[serde(rename = "end")]
    pub(crate) end_offset: u64,
    #[serde(rename = "hash")]
    hash: u64,
}

impl HashedRange {
    pub(crate) fn from_line(line: &LogLine) -> Self {
        Self { start_offset: line.offset, end_offset: line.get_end_offset(), hash: xxh3_64(line.bytes) }
    }

    /// Returns whether a stored scan that ended at `earlier` is worth replacing by one that ends here.
    pub(crate) fn is_far_after(self, earlier: Self) -> bool {
        self.end_offset.saturating_sub(earlier.end_offset) > MAX_RESCANNED_BYTES
    }
}

#[derive(Debug)]
pub(crate) struct LogScanner {
    file: File,
    byte_length: u64,
}

impl LogScanner {
    /// Returns `None` if the log does not exist yet.
    pub(crate) fn open(log_path: &Path) -> Result<Option<Self>> {
        let opened =
            ignore_not_found(open_regular_file(log_path)).with_context(|| format_read_error(log_path))?;
        Ok(opened.map(|(file, metadata)| Self { file, byte_length: metadata.len() }))
    }

    /// Returns the bytes of `range`, unless they have changed.
    pub(crate) fn read_unchanged(&self, range: HashedRange) -> Option<Vec<u8>> {
        if range.start_offset > range.end_offset || range.end_offset > self.byte_length {
            return None;
        }
        let bytes = self.read_range(range.start_offset..range.end_offset).ok()?;
        if xxh3_64(&bytes) == range.hash { Some(bytes) } else { None }
    }

    fn read_range(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        read_exact_at(&self.file, &mut bytes, range.start)?;
        Ok(bytes)
    }

    /// Calls `visitor` for each line after `position`. Returns the position after the last terminated line.
    pub(crate) fn visit_lines_after(
        &self,
        position: HashedRange,
        mut visitor: impl FnMut(&LogLine),
    ) -> Result<HashedRange> {
        let mut end_offset = position.end_offset;
        let mut reader = LogLineReader::for_file_range(&self.file, end_offset..self.byte_length);
        while let Some(line) = reader.read_line()? {
            visitor(&line);
            if line.is_terminated() {
                end_offset = line.get_end_offset();
            }
        }
        let start_offset = end_offset.saturating_sub(HASHED_TAIL_BYTES);
        let hash = xxh3_64(&self.read_range(start_offset..end_offset)?);
        Ok(HashedRange { start_offset, end_offset, hash })
    }
}
