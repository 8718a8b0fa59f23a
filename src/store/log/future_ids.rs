//! Rewrites ids that a wrong clock put in the future, where they sort after all later work.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;
use jiff::Timestamp;

use super::writer::LogWriter;
use crate::model::event::Event;
use crate::model::event_id::EventId;
use crate::util::clock::format_timestamp;
use crate::util::error::Result;

#[derive(Debug, Default)]
pub(super) struct FutureIdMapping {
    pub(super) line_ranges: Vec<Range<u64>>,
    pub(super) new_id_by_old_id: BTreeMap<EventId, EventId>,
}

/// Maps each future id to one just above the ids of the preceding lines, which is when it was written.
///
/// Skips the first `synced_byte_count` bytes, since other machines identify those events by their ids.
pub(super) fn find_future_events(
    writer: &LogWriter,
    synced_byte_count: u64,
    now: Timestamp,
) -> Result<FutureIdMapping> {
    let future_threshold = EventId::get_future_threshold(now);
    let mut mapping = FutureIdMapping::default();
    let mut ids_in_file_order = Vec::new();
    let mut reader = writer.read_lines()?;
    while let Some(line) = reader.read_line()? {
        let Some(Ok(event)) = line.parse_event() else {
            continue;
        };
        if event.id >= future_threshold {
            if line.offset < synced_byte_count {
                continue;
            }
            mapping.line_ranges.push(line.get_byte_range());
        }
        ids_in_file_order.push(event.id);
    }
    let lowest_id = ids_in_file_order.iter().copied().filter(|id| *id < future_threshold).min();
    let mut highest_id = lowest_id.unwrap_or_else(|| EventId::generate(now)).subtract_millisecond();
    for mut id in ids_in_file_order {
        if id >= future_threshold {
            id = *mapping.new_id_by_old_id.entry(id).or_insert(highest_id.generate_successor());
        }
        highest_id = highest_id.max(id);
    }
    Ok(mapping)
}

/// Replaces the ids in every field of every event, so that each reference keeps its target.
pub(super) fn rewrite_event_ids(
    writer: &LogWriter,
    new_id_by_old_id: &BTreeMap<EventId, EventId>,
) -> Result<()> {
    if new_id_by_old_id.is_empty() {
        return Ok(());
    }
    let mut reader = writer.read_lines()?;
    while let Some(line) = reader.read_line()? {
        let Some(Ok(event)) = line.parse_event() else {
            continue;
        };
        let old_line = str::from_utf8(line.bytes)?;
        let new_line =
            old_line.split('"').map(|text| rewrite_string(text, &event, new_id_by_old_id)).join("\"");
        if new_line != old_line {
            writer.overwrite_bytes(line.offset, new_line.as_bytes())?;
        }
    }
    Ok(())
}

/// Returns the replacement for `text`, which is between two quotes in the line of `event`. It has equal length.
fn rewrite_string(text: &str, event: &Event, new_id_by_old_id: &BTreeMap<EventId, EventId>) -> String {
    if let Some(old_id) = EventId::parse(text)
        && let Some(new_id) = new_id_by_old_id.get(&old_id)
    {
        return new_id.to_string();
    }
    if event.timestamp.as_deref() == Some(text)
        && let Some(new_id) = new_id_by_old_id.get(&event.id)
    {
        let new_timestamp = format_timestamp(new_id.get_unix_seconds());
        if new_timestamp.len() == text.len() {
            return new_timestamp;
        }
    }
    text.to_owned()
}
