//! The bytes from which a ledger is read: the log as it was when opened, and the pending lines.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use crate::model::row::EventRow;
use crate::util::error::Result;
use crate::util::fs::{ignore_not_found, open_regular_file, read_exact_at};
use crate::util::limits::KIB;
use crate::util::sanitize::trim_line;

/// Pending lines are addressed as if they started at this offset in the log.
pub(super) const PENDING_BASE_OFFSET: u64 = 1 << 62;
/// Lines that are at most this far apart are cheaper to fetch in one read than in two.
const MAX_COALESCE_GAP_BYTES: u64 = 2 * KIB as u64;
const MAX_READ_BYTES: u64 = 128 * KIB as u64;

#[derive(Debug)]
pub(super) struct LogSource {
    /// The metadata is from the time of opening, so later appends are not part of this source.
    opened_file: Option<(File, Metadata)>,
    pub(super) pending_lines: Vec<u8>,
}

impl LogSource {
    pub(super) fn open(log_path: &Path, pending_lines: Vec<u8>) -> io::Result<Self> {
        Ok(Self { opened_file: ignore_not_found(open_regular_file(log_path))?, pending_lines })
    }

    pub(super) fn get_file(&self) -> Option<&File> {
        self.opened_file.as_ref().map(|(file, _)| file)
    }

    pub(super) fn get_metadata(&self) -> Option<&Metadata> {
        self.opened_file.as_ref().map(|(_, metadata)| metadata)
    }

    pub(super) fn get_file_length(&self) -> u64 {
        self.get_metadata().map_or(0, Metadata::len)
    }

    /// Returns the line of `row`, trimmed.
    pub(super) fn read_line(&self, row: &EventRow) -> io::Result<Vec<u8>> {
        let mut line = vec![0; row.get_line_length()];
        self.read_exact_at(&mut line, row.line_offset)?;
        Ok(trim_line(&line).to_vec())
    }

    /// Calls `visitor` with the trimmed line of each of `rows`, in order.
    pub(super) fn visit_lines(
        &self,
        rows: &[EventRow],
        mut visitor: impl FnMut(&EventRow, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut buffer = Vec::new();
        let mut remaining_rows = rows;
        while !remaining_rows.is_empty() {
            let (row_count, range) = coalesce_lines(remaining_rows);
            let byte_count = (range.end - range.start) as usize;
            if buffer.len() < byte_count {
                buffer.resize(byte_count, 0);
            }
            self.read_exact_at(&mut buffer[..byte_count], range.start)?;
            for row in &remaining_rows[..row_count] {
                let line_start = (row.line_offset - range.start) as usize;
                visitor(row, trim_line(&buffer[line_start..][..row.get_line_length()]))?;
            }
            remaining_rows = &remaining_rows[row_count..];
        }
        Ok(())
    }

    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        if let Some(pending_offset) = offset.checked_sub(PENDING_BASE_OFFSET) {
            let mut pending_bytes = self.pending_lines.get(pending_offset as usize..).unwrap_or_default();
            return pending_bytes.read_exact(buffer);
        }
        match self.get_file() {
            Some(file) => read_exact_at(file, buffer, offset),
            None => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }
}

/// Returns how many of the leading `rows` one read should fetch, and the byte range that covers their lines.
fn coalesce_lines(rows: &[EventRow]) -> (usize, Range<u64>) {
    let mut range = get_line_range(&rows[0]);
    let mut row_count = 1;
    for row in &rows[1..] {
        let line_range = get_line_range(row);
        let merged_range = range.start.min(line_range.start)..range.end.max(line_range.end);
        let is_near = line_range.start <= range.end + MAX_COALESCE_GAP_BYTES
            && range.start <= line_range.end + MAX_COALESCE_GAP_BYTES;
        if !is_near || merged_range.end - merged_range.start > MAX_READ_BYTES {
            break;
        }
        range = merged_range;
        row_count += 1;
    }
    (row_count, range)
}

fn get_line_range(row: &EventRow) -> Range<u64> {
    row.line_offset..row.line_offset + row.get_line_length() as u64
}
