//! Makes the log and the remote's segments contain the union of their events.

mod lines;
mod manual_edits;
mod receive;
mod segments;
mod send;

use std::collections::BTreeSet;

use self::lines::index_remote_lines;
use self::receive::receive_events;
use self::segments::{read_all_segments, take_incoming_segments};
use self::send::{OutgoingEvents, collect_outgoing_events, stage_outgoing_events};
use super::attempt::SyncAttempt;
use crate::model::event_id::EventId;
use crate::model::names::ProjectKey;
use crate::service::write::erase::erase_redacted_text;
use crate::store::ledger::Ledger;
use crate::store::log::checkpoint::LogCheckpoint;
use crate::store::log::redact::redact_buffer;
use crate::util::error::Result;

/// Which part of the log is compared with the remote.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Comparison {
    /// The lines from this offset on, with the incoming segments.
    Incremental { start_offset: u64 },
    /// The whole log, with all segments.
    Full,
}

impl Comparison {
    fn get_start_offset(self) -> u64 {
        match self {
            Self::Incremental { start_offset } => start_offset,
            Self::Full => 0,
        }
    }
}

pub(super) fn sync_events(attempt: &mut SyncAttempt, project_key: &ProjectKey) -> Result<()> {
    let mut ledger = open_ledger(attempt, project_key)?;
    let comparison = choose_comparison(attempt, project_key, &ledger)?;
    let mut segments = take_incoming_segments(attempt, project_key);
    if comparison == Comparison::Full {
        // After a reset these are all segments, which would otherwise be in memory twice.
        segments.clear();
        segments = read_all_segments(attempt, project_key, attempt.remote_head)?;
    }
    let remote_lines = index_remote_lines(&segments)?;
    let mut received_range = None;
    if !remote_lines.as_slice().is_empty() {
        received_range = receive_events(attempt, project_key, comparison, &remote_lines)?;
        ledger = open_ledger(attempt, project_key)?;
    }
    let mut outgoing_events = collect_outgoing_events(
        attempt,
        project_key,
        &ledger,
        comparison,
        &remote_lines,
        received_range.as_ref(),
    )?;
    if !outgoing_events.redacted_ids.is_empty() {
        outgoing_events = apply_redactions(attempt, project_key, outgoing_events.redacted_ids)?;
    }
    stage_outgoing_events(attempt, project_key, outgoing_events);
    Ok(())
}

/// Erases redacted text in the log and in the remote's segments, and returns what the remote then lacks.
fn apply_redactions(
    attempt: &mut SyncAttempt,
    project_key: &ProjectKey,
    redacted_ids: BTreeSet<EventId>,
) -> Result<OutgoingEvents> {
    let writer = attempt.workspace.lock_log(project_key)?;
    let erased_ids =
        erase_redacted_text(attempt.workspace, &writer, &open_ledger(attempt, project_key)?, redacted_ids)?;
    // Opened under the lock, so that it has no redaction that is missing from `erased_ids`.
    let ledger = open_ledger(attempt, project_key)?;
    drop(writer);

    let mut segments = read_all_segments(attempt, project_key, attempt.remote_head)?;
    for (path, segment) in &mut segments {
        if redact_buffer(segment, &erased_ids)? {
            attempt.outgoing_files.insert(path.clone(), segment.clone());
        }
    }
    attempt.has_obsolete_history = true;
    let project = attempt.get_project_state_mut(project_key);
    project.edited_event_ids.retain(|id| !erased_ids.contains(id));
    let remote_lines = index_remote_lines(&segments)?;
    collect_outgoing_events(attempt, project_key, &ledger, Comparison::Full, &remote_lines, None)
}

fn open_ledger(attempt: &SyncAttempt, project_key: &ProjectKey) -> Result<Ledger> {
    Ledger::open_stored(attempt.workspace.get_hub(), project_key)
}

fn choose_comparison(
    attempt: &mut SyncAttempt,
    project_key: &ProjectKey,
    ledger: &Ledger,
) -> Result<Comparison> {
    let project = attempt.get_project_state_mut(project_key);
    if project.needs_full_comparison {
        return Ok(Comparison::Full);
    }
    let synced_prefix =
        LogCheckpoint { byte_count: project.synced_byte_count, checksum: project.synced_checksum };
    // A redaction, a repair or a manual edit changes the prefix.
    let is_prefix_unchanged = match ledger.get_file() {
        Some(file) => synced_prefix.is_prefix_of(ledger.get_summary().checkpoint, file)?,
        None => synced_prefix == LogCheckpoint::default(),
    };
    if is_prefix_unchanged {
        return Ok(Comparison::Incremental { start_offset: synced_prefix.byte_count });
    }
    Ok(Comparison::Full)
}
