//! What `amend`, `retract` and `reopen` share: checks of the target, new versions, and companion events.

use super::handoff::find_retired_handoff;
use super::lineage::find_last_amendment;
use super::transaction::Transaction;
use crate::model::event::{Event, format_retraction_body};
use crate::model::event_id::EventId;
use crate::model::event_values::EventKind;
use crate::model::field;
use crate::model::lifecycle::LiveSet;
use crate::model::names::WorkstreamId;
use crate::model::row::{EventRow, RowFlags, collect_ids};
use crate::store::ledger::{FoldedEvent, Ledger};
use crate::util::error::{Error, Result};

/// These describe how one version was written, and not the entry. The fold passes a pin on through `refs`.
const VERSION_FIELDS: [&str; 9] = [
    field::IMPORT_SOURCE,
    field::IMPORT_HASH,
    field::SESSION,
    field::RETIRES,
    field::AMENDS,
    field::RESTORES,
    field::DUPLICATE_OF,
    field::EXPLICIT,
    field::PINNED,
];

/// Returns a usage error if `event` is a marker or a bookkeeping note.
pub(super) fn require_entry(event: &Event) -> Result<()> {
    let (description, hint) = if let Some(target_id) = event.get_id_field(field::RETRACTS) {
        ("a retraction", format!("`director reopen {target_id}` restores what it retracted"))
    } else if event.is_close_marker() {
        ("a close marker", format!("name the open item itself; `director why {}` shows it", event.id))
    } else if event.is_promote_marker() {
        ("a promote marker", "to change its document, supersede it with a decision".to_owned())
    } else if event.is_bookkeeping_note() {
        ("a bookkeeping note", format!("name the entry itself; `director why {}` shows it", event.id))
    } else {
        return Ok(());
    };
    Err(Error::new_usage(format!("{} is {description}, not an entry", event.id)).with_hint(hint))
}

/// Returns a usage error that names the successor if the event of `row` is retired.
pub(super) fn require_not_retired(ledger: &Ledger, row: &EventRow) -> Result<()> {
    let Some(retiring_id) = row.get_retired_by() else {
        return Ok(());
    };
    let error = Error::new_usage(format!("{} was {} by {retiring_id}", row.id, row.get_lifecycle().as_str()));
    let last_row = find_last_amendment(ledger, *row)?;
    if last_row.get_retired_by().is_none() {
        return Err(error.with_hint(format!("name its current version, {}", last_row.id)));
    }
    Err(error.with_hint(format!("`director reopen {}` restores it", last_row.id)))
}

/// Refuses an agent's change to a review, or to mail that the human wrote.
pub(super) fn check_agent_can_change(transaction: &Transaction, target: &Event) -> Result<()> {
    if !transaction.is_agent_session() {
        return Ok(());
    }
    if target.is_reply_required() {
        return Err(Error::new_usage(format!("an agent's session cannot change the review {}", target.id))
            .with_hint(format!("the human closes it with `director reply {} TEXT`", target.id)));
    }
    if target.is_from_human() && target.kind != EventKind::Decision {
        return Err(Error::new_usage(format!(
            "an agent's session cannot change the human's mail {}",
            target.id
        ))
        .with_hint(format!("act on it, then run `director ack {}`", target.id)));
    }
    Ok(())
}

/// Copies `source` into `workstream_id`, under a new id. The copy keeps the timestamp and all unknown fields.
///
/// A decision or a handoff references `source`, so that older readers list only the copy.
pub(super) fn create_version(
    transaction: &Transaction,
    source: &FoldedEvent,
    workstream_id: &WorkstreamId,
) -> Result<Event> {
    let ledger = transaction.get_ledger()?;
    let FoldedEvent { row, event } = source;
    let mut earlier_ids = vec![row.id];
    earlier_ids.extend(row.get_retired_by());
    if event.kind == EventKind::Handoff {
        earlier_ids.extend(ledger.get_summary().get_last_handoff_id(std::slice::from_ref(workstream_id)));
    }
    let new_event = transaction.create_event(event.kind, earlier_ids);
    let mut version = Event { id: new_event.id, workstream_id: workstream_id.clone(), ..event.clone() };
    for name in VERSION_FIELDS {
        version.remove_field(name);
    }
    if let Some(session_hash) = new_event.get_text_field(field::SESSION) {
        version.set_field(field::SESSION, session_hash);
    }
    version.set_copy_sources(&[row.id]);
    version.refs = list_refs_without_effect(ledger, event)?;
    if matches!(event.kind, EventKind::Decision | EventKind::Handoff) {
        version.refs.insert(0, row.id);
    }
    if event.kind == EventKind::Handoff {
        version.set_field(field::EXPLICIT, true);
        if *workstream_id != event.workstream_id {
            // Older readers ignore that field, but a reference to a retired handoff has the same effect.
            version.refs.extend(find_retired_handoff(ledger, workstream_id)?);
        }
    }
    Ok(version)
}

/// A retired event keeps its effect, so a copy does not repeat the references that retire something.
fn list_refs_without_effect(ledger: &Ledger, event: &Event) -> Result<Vec<EventId>> {
    let retired_kind = match event.kind {
        EventKind::OpenItem => return Ok(event.refs.clone()),
        EventKind::Decision => EventKind::Decision,
        EventKind::Handoff | EventKind::Note => EventKind::Handoff,
    };
    let mut refs = Vec::new();
    for &id in &event.refs {
        if ledger.find_row(id)?.is_some_and(|row| row.get_kind() != retired_kind) {
            refs.push(id);
        }
    }
    Ok(refs)
}

/// Builds the note that records when, where and why `version` was written. Its body starts with `action`.
pub(super) fn build_version_note(
    transaction: &Transaction,
    action: &str,
    source_id: EventId,
    version_id: EventId,
    reason: Option<&str>,
) -> Event {
    let mut note = transaction.create_event(EventKind::Note, [version_id]);
    note.body = format!("{action} {source_id} as {version_id}");
    if let Some(reason) = reason {
        note.body.extend([": ", reason]);
    }
    note.set_field(field::ACCOMPANIES, version_id.to_string());
    note
}

/// Builds the note that retracts the entry of `row`, and with it the escalations of `review_rows`.
pub(super) fn build_retraction_note(
    transaction: &Transaction,
    row: &EventRow,
    review_rows: &[EventRow],
    reason: &str,
) -> Event {
    let retracted_ids = [vec![row.id], collect_ids(review_rows)].concat();
    let mut note = transaction.create_event(EventKind::Note, retracted_ids.iter().copied());
    note.body = format_retraction_body(row.id, reason);
    note.set_field(field::RETRACTS, row.id.to_string());
    note.set_retired_ids(&retracted_ids);
    if row.has_flag(RowFlags::IS_MAIL) {
        // This removes it from the inbox of readers that ignore `retires`.
        note.set_field(field::ACKS, row.id.to_string());
    }
    note
}

/// Builds the marker for readers that ignore `retires`. Its id is higher, so the correction sets the lifecycle.
pub(super) fn build_companion_marker(
    transaction: &Transaction,
    action: &str,
    item_id: EventId,
    correction_id: EventId,
) -> Event {
    let body = format!("{action} {item_id} in {correction_id}");
    let mut marker = transaction.create_close_marker(vec![item_id], Some(correction_id), body);
    marker.set_field(field::ACCOMPANIES, correction_id.to_string());
    marker
}

/// Makes `note` conclude `handoff` for readers that ignore `retires`, unless that could conclude another one.
pub(super) fn conclude_if_oldest(
    transaction: &Transaction,
    note: &mut Event,
    handoff: &EventRow,
) -> Result<()> {
    // An older resume point can still arrive from another machine.
    if transaction.get_workspace().get_sync_store().is_connected() {
        return Ok(());
    }
    let resume_points = transaction.get_ledger()?.get_live_rows(LiveSet::ResumePoints);
    let oldest_row = resume_points.iter().find(|row| row.workstream_index == handoff.workstream_index);
    if oldest_row.is_some_and(|row| row.id == handoff.id) {
        note.refs.push(handoff.id);
    }
    Ok(())
}
