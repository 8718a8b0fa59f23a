//! Appends the remote's events that the log lacks.

use std::collections::HashSet;
use std::ops::Range;

use super::lines::{RemoteLine, RemoteLines, visit_log};
use super::manual_edits::detect_manual_edits;
use super::{Comparison, open_ledger};
use crate::model::event::{Event, serialize_events};
use crate::model::event_id::EventId;
use crate::model::event_parser::parse_event;
use crate::model::names::ProjectKey;
use crate::model::row::RowFlags;
use crate::service::sync::attempt::SyncAttempt;
use crate::service::sync::handoffs::{UnsyncedHandoffs, can_affect_handoffs};
use crate::service::write::reconcile::reconcile_received_events;
use crate::store::ledger::Ledger;
use crate::store::log::writer::LogWriter;
use crate::store::receive_marker::update_receive_marker;
use crate::util::error::Result;

/// Each write copies its lines, and syncs the log to disk.
const MAX_LINES_PER_WRITE: usize = 10_000;

/// The remote's events of which the log does not have the same line. Redacted events are left out.
#[derive(Debug, Default)]
pub(super) struct LineDifferences {
    pub(super) absent_ids: Vec<EventId>,
    /// The remote's line is bytewise smaller, so it counts.
    pub(super) smaller_remote_ids: Vec<EventId>,
    pub(super) smaller_local_ids: Vec<EventId>,
}

/// A part of the log that has only the remote's lines, so that nothing in it has to be read again or sent.
#[derive(Debug)]
pub(super) struct ReceivedRange<'a> {
    pub(super) byte_range: Range<u64>,
    pub(super) lines: Vec<&'a RemoteLine<'a>>,
}

/// Returns `None` if it appended nothing, or if the offset of the appended lines is unknown.
pub(super) fn receive_events<'a>(
    attempt: &mut SyncAttempt,
    project_key: &ProjectKey,
    comparison: Comparison,
    remote_lines: &'a RemoteLines<'a>,
) -> Result<Option<ReceivedRange<'a>>> {
    let writer = attempt.workspace.lock_log(project_key)?;
    let ledger = open_ledger(attempt, project_key)?;
    let differences = compare_lines(&ledger, remote_lines)?;
    if comparison == Comparison::Full {
        detect_manual_edits(attempt, project_key, &ledger, &differences)?;
    }
    let edited_ids = &attempt.get_project_state_mut(project_key).edited_event_ids;
    let mut received_lines = select_received_lines(remote_lines, differences);
    received_lines.retain(|line| !edited_ids.contains(&line.id));
    if received_lines.is_empty() {
        return Ok(None);
    }

    let handoff_copies = build_handoff_copies(&ledger, comparison, remote_lines, &received_lines)?;
    let byte_range = append_received_lines(&writer, &ledger, &received_lines, &handoff_copies)?;
    let events_to_reconcile: Vec<Event> = received_lines
        .iter()
        .filter(|line| line.needs_reconciliation)
        .flat_map(|line| parse_event(line.bytes))
        .collect();
    reconcile_received_events(attempt.workspace, &writer, project_key, &events_to_reconcile)?;
    attempt.received_messages.push(format!("{project_key}: received {} event(s)", received_lines.len()));
    update_receive_marker(attempt.workspace.get_hub(), project_key)?;
    Ok(byte_range.map(|byte_range| ReceivedRange { byte_range, lines: received_lines }))
}

fn select_received_lines<'a>(
    remote_lines: &'a RemoteLines<'a>,
    differences: LineDifferences,
) -> Vec<&'a RemoteLine<'a>> {
    let mut ids = differences.absent_ids;
    ids.extend(differences.smaller_remote_ids);
    ids.sort_unstable();
    let mut remaining_ids = ids.into_iter().peekable();
    let mut lines = Vec::new();
    for line in remote_lines.as_slice() {
        if remaining_ids.next_if_eq(&line.id).is_some() {
            lines.push(line);
        }
    }
    lines
}

/// Appends `lines` and `handoff_copies`. Returns the range of `lines` in the log, if it is known.
fn append_received_lines(
    writer: &LogWriter,
    ledger: &Ledger,
    lines: &[&RemoteLine],
    handoff_copies: &[Event],
) -> Result<Option<Range<u64>>> {
    let copy_bytes = serialize_events(handoff_copies)?;
    if copy_bytes.is_empty() {
        writer.append_batches(lines.chunks(MAX_LINES_PER_WRITE).map(join_lines))?;
    } else {
        // One write, so that no handoff is retired without its copy.
        let mut bytes = join_lines(lines);
        bytes.extend(&copy_bytes);
        writer.append_lines(&bytes)?;
    }

    // A truncated last line, or a writer without the lock, makes the log longer than this.
    let start_offset = ledger.get_summary().checkpoint.byte_count;
    let end_offset = start_offset + count_joined_bytes(lines) as u64;
    if let Some(file) = ledger.get_file()
        && file.metadata()?.len() == end_offset + copy_bytes.len() as u64
    {
        return Ok(Some(start_offset..end_offset));
    }
    Ok(None)
}

fn count_joined_bytes(lines: &[&RemoteLine]) -> usize {
    lines.iter().map(|line| line.bytes.len() + 1).sum()
}

/// Returns `lines`, each terminated.
fn join_lines(lines: &[&RemoteLine]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(count_joined_bytes(lines));
    for line in lines {
        bytes.extend_from_slice(line.bytes);
        bytes.push(b'\n');
    }
    bytes
}

fn compare_lines(ledger: &Ledger, remote_lines: &RemoteLines) -> Result<LineDifferences> {
    // The fold omits events of a later release, so only the raw log shows whether they are present.
    let mut unsupported_ids = HashSet::new();
    if ledger.get_summary().skipped_line_count > 0 {
        visit_log(ledger, 0, |_, line| {
            if line.outline.is_none() {
                unsupported_ids.insert(line.id);
            }
            Ok(())
        })?;
    }
    let mut differences = LineDifferences::default();
    for &RemoteLine { id, bytes: remote_line, .. } in remote_lines.as_slice() {
        if unsupported_ids.contains(&id) {
            continue;
        }
        let Some(row) = ledger.find_row(id)? else {
            differences.absent_ids.push(id);
            continue;
        };
        if row.has_flag(RowFlags::IS_REDACTED) {
            continue;
        }
        match remote_line.cmp(&ledger.read_line(&row)?) {
            std::cmp::Ordering::Less => differences.smaller_remote_ids.push(id),
            std::cmp::Ordering::Greater => differences.smaller_local_ids.push(id),
            std::cmp::Ordering::Equal => {}
        }
    }
    Ok(differences)
}

fn build_handoff_copies(
    ledger: &Ledger,
    comparison: Comparison,
    remote_lines: &RemoteLines,
    received_lines: &[&RemoteLine],
) -> Result<Vec<Event>> {
    let mut local_handoffs = UnsyncedHandoffs::default();
    visit_log(ledger, comparison.get_start_offset(), |line, syncable_line| {
        if syncable_line.outline.is_some_and(can_affect_handoffs)
            && !remote_lines.contains_id(syncable_line.id)
        {
            local_handoffs.add_line(line.get_trimmed_bytes());
        }
        Ok(())
    })?;
    if local_handoffs.is_empty() {
        return Ok(Vec::new());
    }
    let mut remote_handoffs = UnsyncedHandoffs::default();
    for line in received_lines {
        if line.can_affect_handoffs {
            remote_handoffs.add_line(line.bytes);
        }
    }
    let mut copies = local_handoffs.build_preserving_copies(&remote_handoffs);
    copies.extend(remote_handoffs.build_preserving_copies(&local_handoffs));
    Ok(copies)
}
