//! Which decisions are pinned.
//!
//! Of the notes that pin or unpin a decision, the one with the highest id counts. Without such a note, a
//! decision is pinned if it says so itself, or if it supersedes one that has a pin.

use std::collections::HashMap;

use super::{EventReference, ReferenceKind, create_reference};
use crate::model::event::Event;
use crate::model::event_id::EventId;
use crate::model::event_values::EventKind;
use crate::model::field;
use crate::model::row::{EventRow, RowFlags};

pub(super) fn extract_pin_reference(event: &Event, row: &EventRow, references: &mut Vec<EventReference>) {
    if event.kind != EventKind::Note {
        return;
    }
    if let Some(decision_id) = event.get_id_field(field::PINS) {
        references.push(create_reference(row, decision_id, ReferenceKind::Pin));
    } else if let Some(decision_id) = event.get_id_field(field::UNPINS) {
        references.push(create_reference(row, decision_id, ReferenceKind::Unpin));
    }
}

/// Returns the id of the note that `reference` comes from, if that note pins or unpins.
pub(crate) fn get_pin_note_id(reference: &EventReference) -> Option<EventId> {
    match reference.kind {
        ReferenceKind::Pin | ReferenceKind::Unpin => Some(reference.source_id),
        _ => None,
    }
}

/// `rows` is sorted by id.
pub(super) fn apply_pins(rows: &mut [EventRow], references: &[EventReference]) {
    let mut last_notes: HashMap<EventId, &EventReference> = HashMap::new();
    for reference in references {
        if let Some(note_id) = get_pin_note_id(reference) {
            let last_note = last_notes.entry(reference.target_id).or_insert(reference);
            if note_id > last_note.source_id {
                *last_note = reference;
            }
        }
    }
    for (&decision_id, note) in &last_notes {
        match find_decision(rows, decision_id) {
            Some(row) if note.kind == ReferenceKind::Pin => row.set_flag(RowFlags::HAS_PIN),
            Some(row) => row.clear_flag(RowFlags::HAS_PIN),
            None => {}
        }
    }

    let mut supersessions = Vec::new();
    for reference in references {
        if reference.kind == ReferenceKind::Supersede && !last_notes.contains_key(&reference.source_id) {
            supersessions.push(reference);
        }
    }
    propagate_pins(rows, supersessions);
}

/// Searches the graph, since a skewed clock can give a decision a lower id than the one it supersedes.
fn propagate_pins(rows: &mut [EventRow], mut supersessions: Vec<&EventReference>) {
    if supersessions.is_empty() {
        return;
    }
    let mut unvisited_ids = Vec::new();
    for row in rows.iter().filter(|row| row.has_flag(RowFlags::HAS_PIN)) {
        unvisited_ids.push(row.id);
    }
    if unvisited_ids.is_empty() {
        return;
    }
    supersessions.sort_unstable_by_key(|reference| reference.target_id);
    while let Some(pinned_id) = unvisited_ids.pop() {
        let start_index = supersessions.partition_point(|reference| reference.target_id < pinned_id);
        for reference in &supersessions[start_index..] {
            if reference.target_id != pinned_id {
                break;
            }
            if let Some(successor) = find_decision(rows, reference.source_id)
                && !successor.has_flag(RowFlags::HAS_PIN)
            {
                successor.set_flag(RowFlags::HAS_PIN);
                unvisited_ids.push(successor.id);
            }
        }
    }
}

fn find_decision(rows: &mut [EventRow], id: EventId) -> Option<&mut EventRow> {
    let index = rows.binary_search_by_key(&id, |row| row.id).ok()?;
    if rows[index].get_kind() != EventKind::Decision {
        return None;
    }
    Some(&mut rows[index])
}
