//! Resolves conflicts between writes that two machines made before they synced.
//!
//! Each machine can find the same conflict, so every event written here depends only on the conflicting events.

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::Timestamp;

use super::human_review::EscalationText;
use super::lineage::{list_active_answers, list_reopened_items};
use super::operation::commit_events;
use super::version_conflicts::{build_answered_markers, build_version_retirements};
use crate::model::event::Event;
use crate::model::event_id::EventId;
use crate::model::event_values::{EventKind, Status};
use crate::model::field;
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::model::row::RowFlags;
use crate::service::import::duplicates::retire_duplicate_imports;
use crate::service::workspace::Workspace;
use crate::store::ledger::Ledger;
use crate::store::log::writer::LogWriter;
use crate::util::error::Result;

/// Keeps the body within its limit.
const MAX_QUOTED_ANSWERS: usize = 30;

/// Call this after appending `received_events`, with the log still locked by `writer`.
pub(in crate::service) fn reconcile_received_events(
    workspace: &Workspace,
    writer: &LogWriter,
    project_key: &ProjectKey,
    received_events: &[Event],
) -> Result<()> {
    retire_duplicate_imports(workspace, writer, received_events)?;
    if !received_events.iter().any(can_cause_conflict) {
        return Ok(());
    }
    let ledger = Ledger::open_locked(writer, workspace.get_diagnostics())?;
    let mut events = build_version_retirements(&ledger, received_events)?;
    let retired_ids = events.iter().flat_map(Event::get_retired_ids).collect_vec();
    let mut reopened_items = list_reopened_items(&ledger)?;
    reopened_items.retain(|(_, item)| !retired_ids.contains(&item.id));
    events.extend(build_duplicate_markers(&reopened_items));
    events.extend(build_answered_markers(&ledger, &reopened_items)?);
    for escalation in build_conflict_escalations(&ledger)? {
        for (_, item) in &reopened_items {
            if is_subsumed_conflict(item, &escalation) {
                events.push(build_duplicate_marker(item, escalation.id));
            }
        }
        if ledger.find_row(escalation.id)?.is_none() {
            events.push(escalation);
        }
    }
    if events.is_empty() {
        return Ok(());
    }
    commit_events(workspace, writer, project_key, None, &events)
}

/// Sync passes only these events to `reconcile_received_events`, so that it need not parse the others.
pub(in crate::service) fn needs_reconciliation(event: &Event) -> bool {
    can_cause_conflict(event) || event.get_field(field::IMPORT_HASH).is_some()
}

fn can_cause_conflict(event: &Event) -> bool {
    let can_be_reopened_item =
        event.kind == EventKind::OpenItem && !event.is_close_marker() && !event.refs.is_empty();
    can_be_reopened_item
        || event.get_answered_question_id().is_some()
        || event.get_previous_version_id().is_some()
}

/// Closes all but the oldest of the `reopened_items` that have one original.
fn build_duplicate_markers(reopened_items: &[(EventId, Event)]) -> Vec<Event> {
    let mut oldest_id_by_original = BTreeMap::new();
    let mut markers = Vec::new();
    for (original_id, item) in reopened_items {
        if item.get_field(field::CONFLICT_OF).is_some() {
            continue;
        }
        let oldest_id = *oldest_id_by_original.entry(original_id).or_insert(item.id);
        if oldest_id != item.id {
            markers.push(build_duplicate_marker(item, oldest_id));
        }
    }
    markers
}

fn build_duplicate_marker(duplicate: &Event, kept_id: EventId) -> Event {
    create_derived_marker(duplicate, kept_id, format!("duplicate of {kept_id}"))
}

pub(super) fn create_derived_marker(item: &Event, cause_id: EventId, body: String) -> Event {
    let mut marker = create_derived_event(EventKind::OpenItem, &item.workstream_id, &[item.id, cause_id]);
    marker.status = Some(Status::Closed);
    marker.refs = vec![item.id];
    marker.body = body;
    marker
}

/// Returns an escalation for each question whose active answers differ.
fn build_conflict_escalations(ledger: &Ledger) -> Result<Vec<Event>> {
    let mut answers_by_question: BTreeMap<EventId, Vec<Event>> = BTreeMap::new();
    for (question_id, answer) in list_active_answers(ledger)? {
        if !answer.row.has_flag(RowFlags::IS_REDACTED) {
            answers_by_question.entry(question_id).or_default().push(answer.event);
        }
    }
    let mut escalations = Vec::new();
    for (question_id, answers) in answers_by_question {
        if !answers.iter().map(|answer| &answer.body).all_equal()
            && let Some(question) = ledger.find_event(question_id)?
        {
            escalations.push(build_conflict_escalation(&question.event, &answers));
        }
    }
    Ok(escalations)
}

fn build_conflict_escalation(question: &Event, answers: &[Event]) -> Event {
    let mut text = EscalationText::default();
    text.append_text("Conflicting answers to ");
    text.append_quote(question);
    text.append_text(". Which applies?");
    for answer in answers.iter().take(MAX_QUOTED_ANSWERS) {
        text.append_text("\n- ");
        text.append_quote(answer);
    }
    let mut refs = vec![question.id];
    refs.extend(answers.iter().map(|answer| answer.id));
    let mut escalation =
        text.into_escalation(create_derived_event(EventKind::OpenItem, &question.workstream_id, &refs));
    escalation.refs = refs;
    escalation.set_field(field::CONFLICT_OF, question.id.to_string());
    escalation
}

/// Returns whether `item` reports a conflict between only some of the answers that `escalation` covers.
fn is_subsumed_conflict(item: &Event, escalation: &Event) -> bool {
    item.get_field(field::CONFLICT_OF).is_some()
        && item.refs.len() < escalation.refs.len()
        && item.refs.iter().all(|id| escalation.refs.contains(id))
}

/// Creates an event whose id and timestamp depend only on `source_ids`.
pub(super) fn create_derived_event(
    kind: EventKind,
    workstream_id: &WorkstreamId,
    source_ids: &[EventId],
) -> Event {
    let id = EventId::derive_successor(source_ids);
    let time = Timestamp::from_second(id.get_unix_seconds()).unwrap_or(Timestamp::MAX);
    Event { id, ..Event::new(kind, workstream_id.clone(), time, []) }
}
