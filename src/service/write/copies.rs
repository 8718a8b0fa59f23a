//! Which events repeat the text of which others.

use std::collections::{BTreeSet, HashMap};

use memchr::memmem::Finder;

use super::open_items::REOPEN_REASON_SEPARATOR;
use crate::model::event::{Event, REDACTED_PLACEHOLDER};
use crate::model::event_id::EventId;
use crate::model::event_parser::parse_event;
use crate::model::event_values::EventKind;
use crate::model::field;
use crate::model::row::{EventRow, RowFlags};
use crate::store::ledger::{Ledger, RowFilter};
use crate::util::error::Result;

type IdsById = HashMap<EventId, Vec<EventId>>;

#[derive(Debug, Default)]
pub(super) struct CopyGraph {
    sources_by_copy: IdsById,
    copies_by_source: IdsById,
    /// Only the answers that have an area, which is their question's.
    answers_by_question: IdsById,
}

impl CopyGraph {
    /// Scans the whole log.
    pub(super) fn load(ledger: &Ledger) -> Result<Self> {
        let rows = ledger.list_rows(RowFilter::default(), None, |_| true)?;
        let mut graph = Self::default();
        graph.add_marked_copies(ledger, &rows)?;
        graph.add_unmarked_reopened_items(ledger, &rows)?;
        graph.add_unmarked_handoff_copies(ledger, &rows)?;
        Ok(graph)
    }

    /// Returns `id` and the events from which its text was copied, directly or not.
    pub(super) fn find_sources(&self, id: EventId) -> BTreeSet<EventId> {
        find_reachable_ids(&self.sources_by_copy, BTreeSet::from([id]))
    }

    /// Returns `ids` and the events into which their text was copied, directly or not.
    pub(super) fn find_copies(&self, ids: BTreeSet<EventId>) -> BTreeSet<EventId> {
        find_reachable_ids(&self.copies_by_source, ids)
    }

    pub(super) fn get_answers_with_area(&self, question_id: EventId) -> &[EventId] {
        self.answers_by_question.get(&question_id).map_or_default(Vec::as_slice)
    }

    fn add_copy(&mut self, copy_id: EventId, source_id: EventId) {
        self.sources_by_copy.entry(copy_id).or_default().push(source_id);
        self.copies_by_source.entry(source_id).or_default().push(copy_id);
    }

    fn add_marked_copies(&mut self, ledger: &Ledger, rows: &[EventRow]) -> Result<()> {
        for event in read_events_with_field(ledger, rows, &[field::COPIED_FROM, field::ANSWERS])? {
            for source_id in event.get_copy_sources() {
                self.add_copy(event.id, source_id);
            }
            if event.area.is_some()
                && let Some(question_id) = event.get_id_field(field::ANSWERS)
            {
                self.answers_by_question.entry(question_id).or_default().push(event.id);
            }
        }
        Ok(())
    }

    /// In format version 1, `reopen` leaves only a reference, as a related item does. The text tells them apart.
    fn add_unmarked_reopened_items(&mut self, ledger: &Ledger, rows: &[EventRow]) -> Result<()> {
        let mut item_rows = rows.to_vec();
        item_rows
            .retain(|row| row.get_kind() == EventKind::OpenItem && !row.has_flag(RowFlags::IS_CLOSE_MARKER));
        for item in read_events_with_field(ledger, &item_rows, &["refs"])? {
            if let Some(source) = read_only_referenced_event(ledger, &item)?
                && is_reopened_copy(&item, &source)
            {
                self.add_copy(item.id, source.id);
            }
        }
        Ok(())
    }

    /// In format version 1, the copy that sync makes of a handoff has its original's time, but an id that is the
    /// successor of another handoff's.
    fn add_unmarked_handoff_copies(&mut self, ledger: &Ledger, rows: &[EventRow]) -> Result<()> {
        let mut handoff_rows = rows.to_vec();
        handoff_rows.retain(|row| row.get_kind() == EventKind::Handoff);
        for [previous_row, row] in handoff_rows.array_windows() {
            if !row.id.is_successor_of(previous_row.id) {
                continue;
            }
            let handoff = ledger.read_event(row)?.event;
            if let Some(source) = read_only_referenced_event(ledger, &handoff)?
                && source.id != previous_row.id
                && source.timestamp == handoff.timestamp
            {
                self.add_copy(handoff.id, source.id);
            }
        }
        Ok(())
    }
}

/// A copy of an event that is already redacted repeats none of its text, and must not be redacted for it.
pub(super) fn remove_redacted_copy_sources(ledger: &Ledger, event: &mut Event) -> Result<()> {
    let mut source_ids = Vec::new();
    for source_id in event.get_copy_sources() {
        if !is_redacted(ledger, source_id)? {
            source_ids.push(source_id);
        }
    }
    event.set_copy_sources(&source_ids);
    Ok(())
}

pub(in crate::service) fn is_redacted(ledger: &Ledger, id: EventId) -> Result<bool> {
    Ok(ledger.find_row(id)?.is_some_and(|row| row.has_flag(RowFlags::IS_REDACTED)))
}

/// Can also return events that merely mention one of `field_names`.
fn read_events_with_field(ledger: &Ledger, rows: &[EventRow], field_names: &[&str]) -> Result<Vec<Event>> {
    let finders: Vec<Finder> = field_names.iter().map(Finder::new).collect();
    ledger.filter_map_events(
        rows,
        |_, line| finders.iter().any(|finder| finder.find(line).is_some()),
        |folded_event| Ok(Some(folded_event.event)),
    )
}

/// Returns the one event that `event` references, with its stored text even if that awaits erasure.
fn read_only_referenced_event(ledger: &Ledger, event: &Event) -> Result<Option<Event>> {
    if event.get_field(field::COPIED_FROM).is_none()
        && let [source_id] = event.refs[..]
        && let Some(row) = ledger.find_row(source_id)?
        && row.get_kind() == event.kind
    {
        return Ok(parse_event(&ledger.read_line(&row)?).ok());
    }
    Ok(None)
}

fn is_reopened_copy(item: &Event, source: &Event) -> bool {
    let source_body = source.body.trim();
    if source_body.is_empty() || source_body == REDACTED_PLACEHOLDER {
        return false;
    }
    let Some(added_text) = item.body.strip_prefix(source_body) else {
        return false;
    };
    item.workstream_id == source.workstream_id
        && (added_text.is_empty() || added_text.starts_with(REOPEN_REASON_SEPARATOR))
}

fn find_reachable_ids(edges: &IdsById, mut ids: BTreeSet<EventId>) -> BTreeSet<EventId> {
    let mut unvisited_ids: Vec<EventId> = ids.iter().copied().collect();
    while let Some(id) = unvisited_ids.pop() {
        for &next_id in edges.get(&id).into_iter().flatten() {
            if ids.insert(next_id) {
                unvisited_ids.push(next_id);
            }
        }
    }
    ids
}
