//! Determines which resume points a write retires: only those that its writer has seen.

use itertools::Itertools;

use super::transaction::{Effect, EventBatch, Transaction};
use crate::git::head_commit::read_head_sha;
use crate::model::event::Event;
use crate::model::event_id::EventId;
use crate::model::event_values::EventKind;
use crate::model::field;
use crate::model::lifecycle::LiveSet;
use crate::model::names::WorkstreamId;
use crate::model::row::{EventRow, collect_ids};
use crate::service::query::workstream_status::IDLE_AFTER_SECONDS;
use crate::service::workspace::Workspace;
use crate::store::fleet::sessions::{list_workstream_sessions, read_session};
use crate::store::ledger::{Ledger, RowFilter, SortOrder};
use crate::util::env::get_machine_name;
use crate::util::error::{Error, Result};
use crate::util::secrets::mask_secrets;

pub(super) fn build_handoff(
    transaction: &Transaction,
    referenced_handoffs: &[EventRow],
) -> Result<EventBatch> {
    let workspace = transaction.get_workspace();
    let ledger = transaction.get_ledger()?;
    let workstream_id = transaction.get_workstream_id();
    let own_ids = transaction.get_own_workstream_ids();
    let is_explicit = referenced_handoffs.iter().any(|row| ledger.get_workstream_id(row) == workstream_id);
    let references_own_handoff =
        referenced_handoffs.iter().any(|row| own_ids.contains(ledger.get_workstream_id(row)));

    let resume_points = ledger.get_live_rows_for_workstreams(LiveSet::ResumePoints, own_ids);
    let mut replaceable_ids = collect_ids(referenced_handoffs);
    for row in &resume_points {
        let is_current = ledger.get_workstream_id(row) == workstream_id;
        let is_selected_by_refs = if is_current { is_explicit } else { references_own_handoff };
        if !is_selected_by_refs && is_seen_by_writer(transaction, row)? {
            replaceable_ids.push(row.id);
        }
    }
    let mut replaced_current_rows = Vec::new();
    let mut replaced_alias_rows = Vec::new();
    let mut kept_rows = Vec::new();
    for row in &resume_points {
        let is_current = ledger.get_workstream_id(row) == workstream_id;
        // A resume point under an alias can be retired only together with all older ones.
        let mut concluded_rows = resume_points.iter().filter(|other| is_concluded_by_reference(other, row));
        if is_current && replaceable_ids.contains(&row.id) {
            replaced_current_rows.push(*row);
        } else if !is_current && concluded_rows.all(|other| replaceable_ids.contains(&other.id)) {
            replaced_alias_rows.push(*row);
        } else {
            kept_rows.push(*row);
        }
    }

    let last_handoff_id = ledger.get_summary().get_last_handoff_id(own_ids);
    let taken_over_rows = list_foreign_resume_points(ledger, referenced_handoffs, own_ids);
    let taken_over_ids = collect_ids(&taken_over_rows);
    let earlier_ids = taken_over_ids.iter().copied().chain(last_handoff_id);
    let mut handoff = transaction.create_event(EventKind::Handoff, earlier_ids);
    if !taken_over_ids.is_empty() {
        handoff.set_retired_ids(&taken_over_ids);
    }
    // An implicit handoff retires all older ones, even those that reach the log after it.
    let can_be_implicit =
        kept_rows.is_empty() && !transaction.is_agent_session() && !workspace.get_sync_store().is_connected();
    if !is_explicit && !can_be_implicit {
        handoff.refs = collect_ids(&replaced_current_rows);
        if handoff.refs.is_empty() {
            handoff.set_field(field::EXPLICIT, true);
            // Older readers ignore that field, but a reference to a retired handoff has the same effect.
            handoff.refs.extend(find_retired_handoff(ledger, workstream_id)?);
        }
    }
    record_origin(transaction, &mut handoff);
    let mut events = vec![handoff];
    if !replaced_alias_rows.is_empty() {
        // The fold compares workstream ids exactly, so only a note can retire a handoff under an alias.
        let mut note = transaction.create_event(EventKind::Note, collect_ids(&replaced_alias_rows));
        note.refs = collect_ids(&replaced_alias_rows);
        note.body = format!("continued in {}", events[0].id);
        events.push(note);
    }
    let mut replaced_rows = [replaced_current_rows, replaced_alias_rows].concat();
    replaced_rows.sort_by_key(|row| row.id);
    let mut affected_events = transaction.read_affected_events(Effect::Replaced, &replaced_rows)?;
    affected_events.extend(transaction.read_affected_events(Effect::TakenOver, &taken_over_rows)?);
    if !references_own_handoff {
        affected_events.extend(transaction.read_affected_events(Effect::Kept, &kept_rows)?);
    }
    Ok(EventBatch { events, affected_events })
}

/// Returns those of `handoffs` that are resume points of a workstream outside `own_ids`.
fn list_foreign_resume_points(
    ledger: &Ledger,
    handoffs: &[EventRow],
    own_ids: &[WorkstreamId],
) -> Vec<EventRow> {
    let mut rows = handoffs.to_vec();
    rows.retain(|row| {
        row.is_in_set(LiveSet::ResumePoints) && !own_ids.contains(ledger.get_workstream_id(row))
    });
    rows
}

/// Lets the next session tell where `handoff` was written, and how far `HEAD` has moved since.
fn record_origin(transaction: &Transaction, handoff: &mut Event) {
    handoff.set_field(field::MACHINE, mask_secrets(&get_machine_name()));
    if let Some(checkout) =
        transaction.get_workspace().get_checkout_for_project(transaction.get_project_key())
        && let Some(sha) = read_head_sha(&checkout.worktree)
    {
        handoff.set_field(field::HEAD, sha);
    }
}

/// Builds a note that concludes `concluded_handoffs`, which can be empty, and the older ones of their workstreams.
pub(super) fn build_note(transaction: &Transaction, concluded_handoffs: &[EventRow]) -> Result<EventBatch> {
    let named_ids = collect_ids(concluded_handoffs);
    let mut concluded_rows = Vec::new();
    if !concluded_handoffs.is_empty() {
        concluded_rows = transaction.get_ledger()?.get_live_rows(LiveSet::ResumePoints);
        concluded_rows
            .retain(|row| concluded_handoffs.iter().any(|named| is_concluded_by_reference(row, named)));
    }
    let mut unseen_ids = Vec::new();
    for row in &concluded_rows {
        if !named_ids.contains(&row.id) && !is_seen_by_writer(transaction, row)? {
            unseen_ids.push(row.id);
        }
    }
    if !unseen_ids.is_empty() {
        let message = format!(
            "this would also conclude another session's resume point: {}",
            unseen_ids.iter().join(", ")
        );
        return Err(Error::new_invalid_parameter("conclude", message)
            .with_hint("read it with `director show`, and name it too if its work is finished"));
    }
    Ok(EventBatch {
        events: vec![transaction.create_event(EventKind::Note, named_ids)],
        affected_events: transaction.read_affected_events(Effect::Concluded, &concluded_rows)?,
    })
}

/// Returns whether a note that references `referenced_handoff` concludes `handoff`.
fn is_concluded_by_reference(handoff: &EventRow, referenced_handoff: &EventRow) -> bool {
    handoff.workstream_index == referenced_handoff.workstream_index && handoff.id <= referenced_handoff.id
}

/// Returns whether the writer's session wrote or was given `resume_point`.
///
/// There is no such record of a person or a script, for whom only a live session's resume point is unseen.
fn is_seen_by_writer(transaction: &Transaction, resume_point: &EventRow) -> Result<bool> {
    let workspace = transaction.get_workspace();
    let handoff = transaction.get_ledger()?.read_event(resume_point)?.event;
    let author_hash = handoff.get_text_field(field::SESSION);
    let Some(session_id) = workspace.get_agent_session_id() else {
        return match author_hash {
            Some(hash) => Ok(!is_session_live(workspace, &handoff.workstream_id, hash)?),
            None => Ok(true),
        };
    };
    if author_hash == Some(session_id.compute_hash().as_str()) {
        return Ok(true);
    }
    let record = read_session(workspace.get_hub(), transaction.get_workstream_id(), session_id);
    Ok(record.is_some_and(|record| record.given_resume_point_ids.contains(&resume_point.id)))
}

/// Returns whether the writer is an agent session that has not seen `resume_point`, whose author is still live.
pub(super) fn is_unseen_live_resume_point(
    transaction: &Transaction,
    resume_point: &EventRow,
) -> Result<bool> {
    if !transaction.is_agent_session() || is_seen_by_writer(transaction, resume_point)? {
        return Ok(false);
    }
    let handoff = transaction.get_ledger()?.read_event(resume_point)?.event;
    match handoff.get_text_field(field::SESSION) {
        Some(hash) => is_session_live(transaction.get_workspace(), &handoff.workstream_id, hash),
        None => Ok(false),
    }
}

fn is_session_live(workspace: &Workspace, workstream_id: &WorkstreamId, session_hash: &str) -> Result<bool> {
    let now = workspace.get_clock().get_unix_seconds();
    for session in list_workstream_sessions(workspace.get_hub(), workstream_id)? {
        if session.session_id.compute_hash() == session_hash {
            return Ok(now - session.last_heartbeat.as_second() < IDLE_AFTER_SECONDS);
        }
    }
    Ok(false)
}

/// Returns the newest handoff of `workstream_id` that is no longer a resume point.
pub(super) fn find_retired_handoff(ledger: &Ledger, workstream_id: &WorkstreamId) -> Result<Option<EventId>> {
    let Some(last_id) = ledger.get_summary().get_last_handoff_id(std::slice::from_ref(workstream_id)) else {
        return Ok(None);
    };
    if ledger.find_row(last_id)?.is_some_and(|row| row.get_retired_by().is_some()) {
        return Ok(Some(last_id));
    }
    let filter = RowFilter { kind: Some(EventKind::Handoff), ..RowFilter::default() };
    let mut retired_id = None;
    ledger.visit_rows(filter, Some(last_id), SortOrder::NewestFirst, |row| {
        if ledger.get_workstream_id(row) == workstream_id && row.get_retired_by().is_some() {
            retired_id = Some(row.id);
        }
        retired_id.is_none()
    })?;
    Ok(retired_id)
}
