//! Stages the log's events that the remote lacks. Every line is scanned for credentials.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::Comparison;
use super::lines::{RemoteLine, RemoteLines, SyncableLine, visit_log_ranges};
use super::receive::ReceivedRange;
use super::segments::stage_segments;
use crate::model::event::Event;
use crate::model::event_id::EventId;
use crate::model::event_parser::parse_event;
use crate::model::event_text::{RedactionScope, detect_secret_in_line, redact_line};
use crate::model::names::ProjectKey;
use crate::service::sync::attempt::SyncAttempt;
use crate::service::write::copies::is_redacted;
use crate::service::write::erase::find_named_redacted_ids;
use crate::store::ledger::Ledger;
use crate::store::log::checkpoint::LogCheckpoint;
use crate::util::error::Result;

#[derive(Debug, Default)]
pub(super) struct OutgoingEvents {
    lines: Vec<u8>,
    event_count: usize,
    /// Replaces the project's.
    withheld_events: BTreeMap<EventId, String>,
    checkpoint: LogCheckpoint,
    /// The redacted events among the compared lines, and those that the lines name.
    pub(super) redacted_ids: BTreeSet<EventId>,
}

impl OutgoingEvents {
    fn add_line(&mut self, line: &[u8]) {
        self.lines.extend_from_slice(line);
        self.lines.push(b'\n');
        self.event_count += 1;
    }
}

pub(super) fn collect_outgoing_events(
    attempt: &mut SyncAttempt,
    project_key: &ProjectKey,
    ledger: &Ledger,
    comparison: Comparison,
    remote_lines: &RemoteLines,
    received_range: Option<&ReceivedRange>,
) -> Result<OutgoingEvents> {
    let diagnostics = attempt.workspace.get_diagnostics();
    let mut progress = diagnostics.start_progress("finding events to send", Some(ledger.get_byte_length()));
    let project = attempt.get_project_state_mut(project_key);
    let mut outgoing = OutgoingEvents { checkpoint: ledger.get_summary().checkpoint, ..Default::default() };
    if comparison != Comparison::Full {
        outgoing.withheld_events.clone_from(&project.withheld_events);
    }
    if let Some(received_range) = received_range {
        outgoing.redacted_ids = find_redacted_ids(ledger, &received_range.lines)?;
    }
    let ranges =
        list_ranges_to_read(comparison.get_start_offset()..outgoing.checkpoint.byte_count, received_range);
    visit_log_ranges(ledger, ranges, |line, SyncableLine { id, outline }| {
        progress.set_position(line.offset);
        let bytes = line.get_trimmed_bytes();
        if let Some(outline) = outline {
            outgoing.redacted_ids.extend(find_named_redacted_ids(ledger, outline)?);
        }
        if is_redacted(ledger, id)? {
            outgoing.redacted_ids.insert(id);
            if !remote_lines.contains_id(id) {
                outgoing.add_line(&redact_line(bytes, RedactionScope::AllText));
            }
            return Ok(());
        }
        if let Some(remote_line) = remote_lines.find_bytes(id)
            && (remote_line <= bytes || project.edited_event_ids.contains(&id))
        {
            return Ok(());
        }
        let is_allowed =
            outline.is_some_and(Event::is_secret_allowed) || project.released_event_ids.contains(&id);
        if !is_allowed && let Some(description) = detect_secret_in_line(bytes) {
            outgoing.withheld_events.insert(id, description.to_owned());
            return Ok(());
        }
        outgoing.add_line(bytes);
        Ok(())
    })?;
    Ok(outgoing)
}

/// Returns `compared_range` without `received_range`.
fn list_ranges_to_read(
    compared_range: Range<u64>,
    received_range: Option<&ReceivedRange>,
) -> Vec<Range<u64>> {
    match received_range {
        Some(ReceivedRange { byte_range, .. }) => {
            vec![compared_range.start..byte_range.start, byte_range.end..compared_range.end]
        }
        None => vec![compared_range],
    }
}

/// Returns the redacted events among `lines`, and those that the lines name.
fn find_redacted_ids(ledger: &Ledger, lines: &[&RemoteLine]) -> Result<BTreeSet<EventId>> {
    let mut redacted_ids = BTreeSet::new();
    for line in lines {
        if is_redacted(ledger, line.id)? {
            redacted_ids.insert(line.id);
        }
        if line.can_name_redacted_event
            && let Ok(event) = parse_event(line.bytes)
        {
            redacted_ids.extend(find_named_redacted_ids(ledger, &event)?);
        }
    }
    Ok(redacted_ids)
}

pub(super) fn stage_outgoing_events(
    attempt: &mut SyncAttempt,
    project_key: &ProjectKey,
    outgoing: OutgoingEvents,
) {
    stage_segments(attempt, project_key, &outgoing.lines);
    if outgoing.event_count > 0 {
        attempt.sent_messages.push(format!("{project_key}: sent {} event(s)", outgoing.event_count));
    }
    let project = attempt.get_project_state_mut(project_key);
    project.withheld_events = outgoing.withheld_events;
    project.synced_byte_count = outgoing.checkpoint.byte_count;
    project.synced_checksum = outgoing.checkpoint.checksum;
    project.needs_full_comparison = false;
}
