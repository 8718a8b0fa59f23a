//! Builds the live copy of a retired entry. The fold revives nothing, so the copy has a new id.

use super::correction::{build_retraction_note, build_version_note, create_version, require_entry};
use super::human_review::list_reviews;
use super::lineage::{find_original_id, list_answers_to_question, list_current_versions, list_open_versions};
use super::open_items::REOPEN_REASON_SEPARATOR;
use super::transaction::{Effect, EventBatch, Transaction};
use super::validation::check_body_length;
use crate::model::event::Event;
use crate::model::event_id::EventIdPrefix;
use crate::model::event_values::{EventKind, Status};
use crate::model::field;
use crate::model::lifecycle::Lifecycle;
use crate::model::row::{EventRow, RowFlags, collect_ids};
use crate::store::ledger::FoldedEvent;
use crate::util::error::{Error, Result};

pub(super) fn build_restoration(
    transaction: &Transaction,
    prefix: &EventIdPrefix,
    reason: Option<&str>,
) -> Result<EventBatch> {
    let target = transaction.get_ledger()?.read_event(&transaction.resolve_target(prefix)?)?;
    check_restorable(transaction, &target)?;
    // The entry returns to the workstream that wrote it.
    let mut copy = create_version(transaction, &target, &target.event.workstream_id)?;
    copy.set_field(field::RESTORES, target.row.id.to_string());
    if copy.kind == EventKind::OpenItem {
        return build_reopened_item(transaction, &target, copy, reason);
    }

    let ledger = transaction.get_ledger()?;
    let mut other_answers = Vec::new();
    let mut obsolete_items = list_reviews_of_retraction(transaction, &target.row)?;
    if copy.kind == EventKind::Decision
        && let Some(question) = ledger.find_answered_question(&copy)?
    {
        // A question has one answer in force, and is then no longer open.
        other_answers = list_answers_to_question(ledger, &question)?;
        copy.refs.extend(collect_ids(&other_answers));
        obsolete_items.extend(list_open_versions(ledger, &question)?);
    }
    let copy_id = copy.id;
    let mut events = vec![copy, build_version_note(transaction, "restored", target.row.id, copy_id, reason)];
    if !obsolete_items.is_empty() {
        let body = format!("restored {} in {copy_id}", target.row.id);
        let mut marker = transaction.create_close_marker(collect_ids(&obsolete_items), Some(copy_id), body);
        marker.set_field(field::ACCOMPANIES, copy_id.to_string());
        events.push(marker);
    }
    let mut affected_events = transaction.read_affected_events(Effect::Restored, &[target.row])?;
    affected_events.extend(transaction.read_affected_events(Effect::Superseded, &other_answers)?);
    affected_events.extend(transaction.read_affected_events(Effect::Closed, &obsolete_items)?);
    Ok(EventBatch { events, affected_events })
}

/// By restoring an entry, the human rejects its retraction, so the review of that needs no reply.
fn list_reviews_of_retraction(transaction: &Transaction, row: &EventRow) -> Result<Vec<EventRow>> {
    if transaction.is_agent_session() || row.get_lifecycle() != Lifecycle::Retracted {
        return Ok(Vec::new());
    }
    list_reviews(transaction.get_ledger()?, row.get_retired_by().as_slice())
}

fn check_restorable(transaction: &Transaction, target: &FoldedEvent) -> Result<()> {
    let FoldedEvent { row, event } = target;
    require_entry(event)?;
    if row.get_retired_by().is_none() {
        return Err(Error::new_usage(format!("{} is still {}", row.id, row.get_lifecycle().as_str())));
    }
    if event.is_from_human() && transaction.is_agent_session() {
        return Err(Error::new_usage(format!(
            "an agent's session cannot restore the human's reply {}",
            row.id
        ))
        .with_hint(format!("the human runs `director reopen {}` in a terminal", row.id)));
    }
    let ledger = transaction.get_ledger()?;
    let original_id = find_original_id(ledger, event)?;
    for (other_original_id, version) in list_current_versions(ledger, event.kind, original_id)? {
        if other_original_id != original_id {
            continue;
        }
        if row.has_flag(RowFlags::IS_AMENDED) {
            return Err(Error::new_usage(format!("{} was amended, and is live as {}", row.id, version.id))
                .with_hint(format!("`director amend {}` changes it back", version.id)));
        }
        return Err(Error::new_usage(format!("{} has already been reopened, as {}", row.id, version.id)));
    }
    Ok(())
}

fn build_reopened_item(
    transaction: &Transaction,
    target: &FoldedEvent,
    mut item: Event,
    reason: Option<&str>,
) -> Result<EventBatch> {
    if let Some(reason) = reason {
        item.body.push_str(REOPEN_REASON_SEPARATOR);
        item.body.push_str(reason);
    }
    item.body = item.body.trim().to_owned();
    check_body_length(&item.body)?;
    item.timestamp = transaction.create_event(EventKind::OpenItem, []).timestamp;
    item.status = Some(Status::Open);
    // Older readers recognize a reopened item by its only reference.
    item.refs = vec![target.row.id];
    item.remove_field(field::CONFLICT_OF);
    if reason.is_some() {
        // The earlier writer's declaration does not cover the reason.
        item.remove_field(field::ALLOW_SECRET);
    }

    // Only the human withdraws an answer. If an agent asks again, the answer stands until the next reply.
    let mut withdrawn_rows = Vec::new();
    if !transaction.is_agent_session() && target.row.get_lifecycle() != Lifecycle::Retracted {
        withdrawn_rows = list_answers_to_question(transaction.get_ledger()?, &target.event)?;
    }
    let mut events = vec![item];
    for row in &withdrawn_rows {
        events.push(build_retraction_note(transaction, row, &[], "its question was reopened"));
    }
    let affected_events = transaction.read_affected_events(Effect::Withdrawn, &withdrawn_rows)?;
    Ok(EventBatch { events, affected_events })
}
