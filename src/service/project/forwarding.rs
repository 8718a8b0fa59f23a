//! Keeps a merge complete: the source's events reach the target, and the target's redactions reach the source.
//!
//! Each step is idempotent and holds one lock, so any process can finish what another began.

use crate::model::event::Event;
use crate::model::event_parser::parse_event;
use crate::model::names::ProjectKey;
use crate::service::workspace::Workspace;
use crate::service::write::erase::erase_text_if_redacted;
use crate::service::write::reconcile::reconcile_received_events;
use crate::store::ledger::Ledger;
use crate::store::project::forwarding::{ForwardingCursor, LineSet};
use crate::store::project::merges::{list_merged_sources, resolve_merges};
use crate::util::diagnostics::Code;
use crate::util::error::{Context, Result};

/// Completes the merges in which `project_key` takes part. Returns the number of events that the target gained.
pub(in crate::service) fn complete_merges(workspace: &Workspace, project_key: &ProjectKey) -> Result<usize> {
    let hub = workspace.get_hub();
    let target_key = resolve_merges(hub, project_key);
    let source_keys = list_merged_sources(hub, &target_key);
    let mut cursors = Vec::new();
    let mut event_count = 0;
    for source_key in &source_keys {
        let mut cursor = ForwardingCursor::load(hub, source_key, &target_key);
        event_count += forward_events(workspace, &target_key, cursor.read_source_lines()?)
            .with_context(|| format!("cannot copy the new events of {source_key} to {target_key}"))?;
        cursors.push(cursor);
    }
    // A redaction that came from one source can concern another.
    for (source_key, mut cursor) in source_keys.iter().zip(cursors) {
        let redactions = cursor.read_target_redactions()?;
        forward_redactions(workspace, source_key, &redactions)
            .with_context(|| format!("the log of {source_key} can still contain redacted text"))?;
        if cursor.has_advanced() || !redactions.is_empty() {
            hub.get_diagnostics().ignore_failure(cursor.save_positions());
        }
    }
    Ok(event_count)
}

/// As [`complete_merges`], for a request that does not depend on it. A sandbox leaves the work to the next hook.
pub(in crate::service) fn complete_merges_or_warn(workspace: &Workspace, project_key: &ProjectKey) {
    if let Err(error) = complete_merges(workspace, project_key)
        && !error.is_write_denied()
    {
        workspace.get_diagnostics().add_warning(Code::PendingWrites, &error);
    }
}

/// Returns the number of `lines` that the target lacked.
fn forward_events(workspace: &Workspace, target_key: &ProjectKey, mut lines: LineSet) -> Result<usize> {
    if lines.is_empty() {
        return Ok(0);
    }
    let writer = workspace.lock_log(target_key)?;
    // Includes those that the target has, since the process that appended them can have stopped there.
    let events: Vec<Event> = lines.iter_lines().flat_map(parse_event).collect();
    lines.remove_recorded_lines(&Ledger::open_stored(workspace.get_hub(), target_key)?)?;
    if !lines.is_empty() {
        writer.append_lines(&lines.join_lines())?;
    }
    erase_text_if_redacted(workspace, &writer, &events)?;
    reconcile_received_events(workspace, &writer, target_key, &events)?;
    Ok(lines.count_lines())
}

/// The source gets the notes too, so that sync erases the text in its remote files and on other machines.
fn forward_redactions(
    workspace: &Workspace,
    source_key: &ProjectKey,
    redactions: &[(Event, Vec<u8>)],
) -> Result<()> {
    if redactions.is_empty() {
        return Ok(());
    }
    let writer = workspace.lock_log(source_key)?;
    let ledger = Ledger::open_stored(workspace.get_hub(), source_key)?;
    let mut notes = Vec::new();
    let mut missing_lines = Vec::new();
    for (note, line) in redactions {
        if let Some(redacted_id) = note.get_redaction_target()
            && ledger.find_row(redacted_id)?.is_some()
        {
            notes.push(note.clone());
            if ledger.find_row(note.id)?.is_none() {
                missing_lines.extend_from_slice(line);
                missing_lines.push(b'\n');
            }
        }
    }
    if !missing_lines.is_empty() {
        writer.append_lines(&missing_lines)?;
    }
    erase_text_if_redacted(workspace, &writer, &notes)
}
