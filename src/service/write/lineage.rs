//! Relates the versions of an entry, and the answers to a question, to the event that came first.

use super::open_items::has_same_body;
use crate::model::event::Event;
use crate::model::event_id::EventId;
use crate::model::event_values::EventKind;
use crate::model::field;
use crate::model::lifecycle::{Lifecycle, LiveSet};
use crate::model::row::{EventRow, RowFlags};
use crate::store::ledger::{FoldedEvent, Ledger, RowFilter};
use crate::util::error::Result;

/// Returns the id of the first event in the chain that `item` continues, which can be its own.
pub(super) fn find_original_id(ledger: &Ledger, item: &Event) -> Result<EventId> {
    let mut original = item.clone();
    while let Some(predecessor) = find_predecessor(ledger, &original)? {
        original = predecessor;
    }
    Ok(original.id)
}

/// Returns the event that `item` amends, reopens, or asks again because its answers conflict.
fn find_predecessor(ledger: &Ledger, item: &Event) -> Result<Option<Event>> {
    if let Some(previous_id) = item.get_previous_version_id()
        && previous_id < item.id
    {
        return Ok(ledger.find_event(previous_id)?.map(|previous| previous.event));
    }
    let conflict_question_id = item.get_id_field(field::CONFLICT_OF);
    let candidate_id = match (conflict_question_id, &item.refs[..]) {
        (Some(id), _) | (None, &[id]) => id,
        _ => return Ok(None),
    };
    // Descending ids rule out a cycle.
    if candidate_id >= item.id {
        return Ok(None);
    }
    if let Some(candidate) = ledger.find_event(candidate_id)?
        && candidate.event.kind == EventKind::OpenItem
        && candidate.row.get_retired_by().is_some()
        && (conflict_question_id.is_some() || has_same_body(item, &candidate.event))
    {
        return Ok(Some(candidate.event));
    }
    Ok(None)
}

/// Returns each open item that continues another, with the id of its original, sorted by the item's id.
pub(super) fn list_reopened_items(ledger: &Ledger) -> Result<Vec<(EventId, Event)>> {
    let mut items = Vec::new();
    for FoldedEvent { event, .. } in ledger.read_events(&ledger.get_live_rows(LiveSet::OpenItems))? {
        let original_id = find_original_id(ledger, &event)?;
        if original_id != event.id {
            items.push((original_id, event));
        }
    }
    Ok(items)
}

/// Returns the open items that continue the same original as `question`.
pub(super) fn list_open_versions(ledger: &Ledger, question: &Event) -> Result<Vec<EventRow>> {
    let question_original_id = find_original_id(ledger, question)?;
    let mut rows = Vec::new();
    for (original_id, item) in list_reopened_items(ledger)? {
        if original_id == question_original_id {
            rows.extend(ledger.find_row(item.id)?);
        }
    }
    Ok(rows)
}

/// As [`list_reopened_items`], for the events of `kind` after `after_id` that nothing has retired.
pub(super) fn list_current_versions(
    ledger: &Ledger,
    kind: EventKind,
    after_id: EventId,
) -> Result<Vec<(EventId, Event)>> {
    let lifecycle = match kind {
        // Older releases reopen an item without marking it as a version.
        EventKind::OpenItem => return list_reopened_items(ledger),
        EventKind::Decision => Lifecycle::Active,
        EventKind::Handoff => Lifecycle::Resumable,
        EventKind::Note => Lifecycle::Recorded,
    };
    let filter = RowFilter { lifecycle: Some(lifecycle), ..RowFilter::default() };
    let rows = ledger.list_rows(filter, Some(after_id), |row| row.has_flag(RowFlags::IS_LATER_VERSION))?;
    let mut versions = Vec::new();
    for FoldedEvent { event, .. } in ledger.read_events(&rows)? {
        versions.push((find_original_id(ledger, &event)?, event));
    }
    Ok(versions)
}

/// Follows the amendments of the event of `row` to the last one. Without any, returns `row`.
pub(super) fn find_last_amendment(ledger: &Ledger, mut row: EventRow) -> Result<EventRow> {
    while let Some(retiring_id) = row.get_retired_by()
        && retiring_id > row.id
        && let Some(successor) = ledger.find_event(retiring_id)?
        && successor.event.get_amended_id() == Some(row.id)
    {
        row = successor.row;
    }
    Ok(row)
}

/// Returns the id of the event that `event` amends, of the one that that amends, and so on.
pub(super) fn list_amended_ids(ledger: &Ledger, event: &Event) -> Result<Vec<EventId>> {
    let mut amended_ids = Vec::new();
    let mut version = event.clone();
    while let Some(amended_id) = version.get_amended_id()
        && amended_id < version.id
        && let Some(amended) = ledger.find_event(amended_id)?
    {
        amended_ids.push(amended_id);
        version = amended.event;
    }
    Ok(amended_ids)
}

/// Returns each active answer, with the id of its original question, sorted by the answer's id.
pub(super) fn list_active_answers(ledger: &Ledger) -> Result<Vec<(EventId, FoldedEvent)>> {
    let mut rows = ledger.get_live_rows(LiveSet::ActiveDecisions);
    rows.retain(|row| row.has_flag(RowFlags::IS_MAIL));
    let mut answers = Vec::new();
    for answer in ledger.read_events(&rows)? {
        if let Some(question) = ledger.find_answered_question(&answer.event)? {
            answers.push((find_original_id(ledger, &question)?, answer));
        }
    }
    Ok(answers)
}

/// Returns the active answers to any version of `question`.
pub(super) fn list_answers_to_question(ledger: &Ledger, question: &Event) -> Result<Vec<EventRow>> {
    let original_id = find_original_id(ledger, question)?;
    let mut rows = Vec::new();
    for (question_id, answer) in list_active_answers(ledger)? {
        if question_id == original_id {
            rows.push(answer.row);
        }
    }
    Ok(rows)
}

/// Returns the retracted answers to any version of `question` that no decision references.
pub(super) fn list_retracted_answer_ids(ledger: &Ledger, question: &Event) -> Result<Vec<EventId>> {
    let original_id = find_original_id(ledger, question)?;
    let filter = RowFilter { lifecycle: Some(Lifecycle::Retracted), ..RowFilter::default() };
    let rows = ledger.list_rows(filter, Some(original_id), |row| {
        row.has_flag(RowFlags::IS_MAIL) && !row.has_flag(RowFlags::SUPERSEDED_BY_DECISION)
    })?;
    let mut answer_ids = Vec::new();
    for FoldedEvent { event, .. } in ledger.read_events(&rows)? {
        if event.kind == EventKind::Decision
            && let Some(answered_question) = ledger.find_answered_question(&event)?
            && find_original_id(ledger, &answered_question)? == original_id
        {
            answer_ids.push(event.id);
        }
    }
    Ok(answer_ids)
}
