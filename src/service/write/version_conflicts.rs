//! Resolves conflicts that involve an amendment or a restoration. As in `reconcile`, every event is derived.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::amend::has_same_content;
use super::lineage::{find_original_id, list_active_answers, list_amended_ids, list_current_versions};
use super::reconcile::{create_derived_event, create_derived_marker};
use crate::model::event::Event;
use crate::model::event_id::EventId;
use crate::model::event_values::{EventKind, Status};
use crate::model::field;
use crate::model::names::WorkstreamId;
use crate::store::ledger::Ledger;
use crate::util::error::Result;

/// Retires all but the oldest live version of each entry that `received_events` amend or restore.
pub(super) fn build_version_retirements(ledger: &Ledger, received_events: &[Event]) -> Result<Vec<Event>> {
    let mut events = Vec::new();
    for kind in EventKind::ALL {
        let mut original_ids = Vec::new();
        for event in received_events {
            if event.kind == kind && event.get_previous_version_id().is_some() {
                original_ids.push(find_original_id(ledger, event)?);
            }
        }
        let Some(&lowest_id) = original_ids.iter().min() else {
            continue;
        };
        let mut oldest_by_original = BTreeMap::new();
        for (original_id, version) in list_current_versions(ledger, kind, lowest_id)? {
            if version.get_field(field::CONFLICT_OF).is_some() {
                continue;
            }
            match oldest_by_original.entry(original_id) {
                Entry::Vacant(entry) => {
                    entry.insert(version);
                }
                Entry::Occupied(entry) => events.extend(build_retirement(entry.get(), &version)),
            }
        }
    }
    Ok(events)
}

fn build_retirement(kept: &Event, duplicate: &Event) -> Vec<Event> {
    let is_plain_reopening = kept.kind == EventKind::OpenItem
        && kept.get_amended_id().is_none()
        && duplicate.get_amended_id().is_none();
    let is_answer_conflict = kept.get_answered_question_id().is_some() && kept.body != duplicate.body;
    if is_plain_reopening || is_answer_conflict {
        // `reconcile` handles these, in the same way as older releases.
        return Vec::new();
    }
    // `reconcile` derives its marker from the same ids in the opposite order.
    let mut note =
        create_derived_event(EventKind::Note, &WorkstreamId::new_house(), &[kept.id, duplicate.id]);
    note.body = format!("retired {}, a concurrent version of {}", duplicate.id, kept.id);
    note.set_field(field::ACCOMPANIES, kept.id.to_string());
    note.set_retired_ids(&[duplicate.id]);
    if duplicate.is_mail() {
        note.set_field(field::ACKS, duplicate.id.to_string());
    }
    let mut events = vec![note.clone()];
    if duplicate.kind == EventKind::OpenItem {
        let mut marker = create_derived_marker(duplicate, note.id, note.body);
        marker.set_field(field::ACCOMPANIES, note.id.to_string());
        events.push(marker);
    }
    if !has_same_content(kept, duplicate) {
        events.push(build_merge_item(kept, duplicate, note.id));
    }
    events
}

/// Builds the open item that keeps the retired version's changes from being lost unnoticed.
fn build_merge_item(kept: &Event, duplicate: &Event, note_id: EventId) -> Event {
    let mut item = create_derived_event(EventKind::OpenItem, &kept.workstream_id, &[note_id]);
    item.status = Some(Status::Open);
    item.body = format!(
        "Two machines changed one entry: {0} is live, and {1} is retired. Read both with `director show`, \
         amend {0} if it lacks a change, then resolve this item.",
        kept.id, duplicate.id
    );
    item.set_cited_ids(&[kept.id, duplicate.id]);
    item
}

/// Closes each of `open_items` that one machine amended while the human answered it on another.
pub(super) fn build_answered_markers(ledger: &Ledger, open_items: &[(EventId, Event)]) -> Result<Vec<Event>> {
    let answers = list_active_answers(ledger)?;
    let mut markers = Vec::new();
    for (_, item) in open_items {
        let amended_ids = list_amended_ids(ledger, item)?;
        for (_, answer) in &answers {
            if answer.event.get_answered_question_id().is_some_and(|id| amended_ids.contains(&id)) {
                let body = format!("answered in {}", answer.row.id);
                markers.push(create_derived_marker(item, answer.row.id, body));
                break;
            }
        }
    }
    Ok(markers)
}
