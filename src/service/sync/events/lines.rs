//! The lines that are exchanged, in the log and in the remote. Malformed lines are not.

use std::ops::Range;

use rayon::prelude::*;

use crate::model::event::Event;
use crate::model::event_id::EventId;
use crate::model::event_outline::OutlineParser;
use crate::model::event_parser::EventParseError;
use crate::service::sync::handoffs::can_affect_handoffs;
use crate::service::sync::mirror::FileContentsByPath;
use crate::service::write::erase::can_name_redacted_event;
use crate::service::write::reconcile::needs_reconciliation;
use crate::store::ledger::Ledger;
use crate::store::log::reader::{LogLine, LogLineReader};
use crate::util::error::Result;
use crate::util::limits::MIB;
use crate::util::sanitize::trim_line;

/// Parsing less takes no longer than starting the thread pool.
const MIN_PARALLEL_BYTES: usize = MIB;

pub(super) struct SyncableLine<'a> {
    pub(super) id: EventId,
    /// Can lack what `OutlineParser` omits. `None` for an event of a later release.
    pub(super) outline: Option<&'a Event>,
}

struct SyncableLineParser {
    outline_parser: OutlineParser,
    /// The event of the last line that `outline_parser` did not accept.
    full_event: Option<Event>,
}

impl SyncableLineParser {
    fn new() -> Self {
        Self { outline_parser: OutlineParser::new(), full_event: None }
    }

    fn parse_line(&mut self, line: &LogLine) -> Option<SyncableLine<'_>> {
        if let Some(outline) = line.parse_event_outline(&mut self.outline_parser) {
            return Some(SyncableLine { id: outline.id, outline: Some(outline) });
        }
        match line.parse_event()? {
            Ok(event) => Some(SyncableLine { id: event.id, outline: Some(self.full_event.insert(event)) }),
            Err(EventParseError::UnsupportedVersion { id, .. }) => Some(SyncableLine { id, outline: None }),
            Err(EventParseError::Malformed { .. }) => None,
        }
    }
}

/// Calls `visitor` for each syncable line of the log from `start_offset` on.
pub(super) fn visit_log(
    ledger: &Ledger,
    start_offset: u64,
    visitor: impl FnMut(&LogLine, SyncableLine) -> Result<()>,
) -> Result<()> {
    visit_log_ranges(
        ledger,
        std::iter::once(start_offset..ledger.get_summary().checkpoint.byte_count),
        visitor,
    )
}

/// Calls `visitor` for each syncable line in `ranges`, which must consist of whole lines.
pub(super) fn visit_log_ranges(
    ledger: &Ledger,
    ranges: impl IntoIterator<Item = Range<u64>>,
    mut visitor: impl FnMut(&LogLine, SyncableLine) -> Result<()>,
) -> Result<()> {
    let Some(file) = ledger.get_file() else {
        return Ok(());
    };
    let mut parser = SyncableLineParser::new();
    for range in ranges {
        let mut reader = LogLineReader::for_file_range(file, range);
        while let Some(line) = reader.read_line()? {
            if let Some(syncable_line) = parser.parse_line(&line) {
                visitor(&line, syncable_line)?;
            }
        }
    }
    Ok(())
}

/// A trimmed line of a segment. The flags tell each later step whether it has to parse the line.
#[derive(Debug)]
pub(super) struct RemoteLine<'a> {
    pub(super) id: EventId,
    pub(super) bytes: &'a [u8],
    pub(super) needs_reconciliation: bool,
    pub(super) can_affect_handoffs: bool,
    pub(super) can_name_redacted_event: bool,
}

/// Sorted by id. Of two lines with one id, the bytewise smaller counts, as in a log.
#[derive(Debug)]
pub(super) struct RemoteLines<'a>(Vec<RemoteLine<'a>>);

impl<'a> RemoteLines<'a> {
    pub(super) fn as_slice(&self) -> &[RemoteLine<'a>] {
        &self.0
    }

    pub(super) fn find_bytes(&self, id: EventId) -> Option<&'a [u8]> {
        let index = self.0.binary_search_by_key(&id, |line| line.id).ok()?;
        Some(self.0[index].bytes)
    }

    pub(super) fn contains_id(&self, id: EventId) -> bool {
        self.find_bytes(id).is_some()
    }
}

pub(super) fn index_remote_lines(segments: &FileContentsByPath) -> Result<RemoteLines<'_>> {
    let byte_count: usize = segments.values().map(Vec::len).sum();
    let segment_lines: Vec<Vec<RemoteLine>> = if byte_count < MIN_PARALLEL_BYTES {
        segments.values().map(|segment| parse_segment(segment)).collect::<Result<_>>()?
    } else {
        segments.par_iter().map(|(_, segment)| parse_segment(segment)).collect::<Result<_>>()?
    };
    let mut lines = Vec::with_capacity(segment_lines.iter().map(Vec::len).sum());
    lines.extend(segment_lines.into_iter().flatten());
    // Unlike the unstable sort, this one merges the runs that are already sorted.
    lines.sort_by_key(|line| (line.id, line.bytes));
    lines.dedup_by_key(|line| line.id);
    Ok(RemoteLines(lines))
}

fn parse_segment(segment: &[u8]) -> Result<Vec<RemoteLine<'_>>> {
    let mut lines = Vec::new();
    let mut parser = SyncableLineParser::new();
    let mut reader = LogLineReader::new(segment, 0);
    while let Some(line) = reader.read_line()? {
        if let Some(SyncableLine { id, outline }) = parser.parse_line(&line) {
            lines.push(RemoteLine {
                id,
                bytes: trim_line(&segment[line.offset as usize..line.get_end_offset() as usize]),
                needs_reconciliation: outline.is_some_and(needs_reconciliation),
                can_affect_handoffs: outline.is_some_and(can_affect_handoffs),
                can_name_redacted_event: outline.is_some_and(can_name_redacted_event),
            });
        }
    }
    Ok(lines)
}
