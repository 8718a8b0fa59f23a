//! Reads the events at the end of a log, without folding it.

use std::fs;
use std::ops::Range;
use std::path::Path;

use memchr::memmem::Finder;

use super::reader::LogLineReader;
use crate::model::event::Event;
use crate::util::error::{Context, Result};
use crate::util::fs::{format_read_error, ignore_not_found, open_regular_file};

/// Returns 0 if the log does not exist yet.
pub(crate) fn read_log_length(log_path: &Path) -> Result<u64> {
    let metadata = ignore_not_found(fs::metadata(log_path)).with_context(|| format_read_error(log_path))?;
    Ok(metadata.map_or(0, |metadata| metadata.len()))
}

/// Calls `visitor` for each event in `byte_range` whose line contains one of `keywords`, until it returns `false`.
///
/// Returns the offset after the last terminated line that was read.
pub(crate) fn visit_events_in_range(
    log_path: &Path,
    byte_range: Range<u64>,
    keywords: &[&str],
    mut visitor: impl FnMut(&Event) -> bool,
) -> Result<u64> {
    if byte_range.is_empty() {
        return Ok(byte_range.end);
    }
    let finders: Vec<Finder> = keywords.iter().map(Finder::new).collect();
    let (file, _) = open_regular_file(log_path).with_context(|| format_read_error(log_path))?;
    let mut end_offset = byte_range.start;
    let mut reader = LogLineReader::for_file_range(&file, byte_range);
    while let Some(line) = reader.read_terminated_line().with_context(|| format_read_error(log_path))? {
        end_offset = line.get_end_offset();
        if finders.iter().any(|finder| finder.find(line.bytes).is_some())
            && let Some(Ok(event)) = line.parse_event()
            && !visitor(&event)
        {
            break;
        }
    }
    Ok(end_offset)
}
