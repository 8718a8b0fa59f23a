//! One event, and the events that are related to it.

use std::collections::BTreeMap;

use super::resolve::LocatedEvent;
use super::response::{EventResponse, ShowResponse, WhyResponse};
use crate::model::event_id::EventId;
use crate::model::event_values::EventKind;
use crate::model::row::EventRow;
use crate::store::ledger::Ledger;
use crate::util::error::Result;

type RowsById = BTreeMap<EventId, EventRow>;

/// All lists are sorted by id.
#[derive(Debug)]
pub(crate) struct RelatedEvents {
    /// What the event references or retired, and the decisions that those superseded in turn.
    pub(crate) predecessors: Vec<EventRow>,
    /// What references or retired the event, and the decisions that superseded those in turn.
    pub(crate) successors: Vec<EventRow>,
    /// The decisions that superseded a predecessor on another branch of the chain, and their successors.
    pub(crate) other_branches: Vec<EventRow>,
}

impl RelatedEvents {
    pub(crate) fn find_for_event(ledger: &Ledger, subject: &EventRow) -> Result<Self> {
        let mut predecessors = RowsById::new();
        let mut successors = RowsById::new();
        let mut other_branches = RowsById::new();
        for id in ledger.read_event(subject)?.event.list_referenced_ids() {
            insert_rows(&mut predecessors, ledger.find_row(id)?);
        }
        insert_rows(&mut predecessors, ledger.find_retired_handoffs(subject.id)?);
        insert_rows(&mut successors, ledger.find_referencing_rows(subject.id)?);
        if let Some(retiring_id) = subject.get_retired_by() {
            insert_rows(&mut successors, ledger.find_row(retiring_id)?);
        }
        // Every handoff replaces another, so only decisions are followed to the ends of their chain.
        if subject.get_kind() == EventKind::Decision {
            let ancestors = find_ancestors(ledger, subject)?;
            successors.extend(find_descendants(ledger, vec![*subject])?);
            other_branches = find_descendants(ledger, ancestors.values().copied().collect())?;
            predecessors.extend(ancestors);
        }
        predecessors.remove(&subject.id);
        successors.remove(&subject.id);
        other_branches.retain(|id, _| {
            *id != subject.id && !predecessors.contains_key(id) && !successors.contains_key(id)
        });
        Ok(Self {
            predecessors: predecessors.into_values().collect(),
            successors: successors.into_values().collect(),
            other_branches: other_branches.into_values().collect(),
        })
    }
}

fn insert_rows(rows_by_id: &mut RowsById, rows: impl IntoIterator<Item = EventRow>) {
    for row in rows {
        rows_by_id.insert(row.id, row);
    }
}

/// Returns the ids that link `decision` into a chain. Its other references do not replace their targets.
fn read_chain_ids(ledger: &Ledger, decision: &EventRow) -> Result<Vec<EventId>> {
    let event = ledger.read_event(decision)?.event;
    let mut ids = event.get_retired_ids();
    ids.extend(event.refs);
    Ok(ids)
}

/// Returns what `decision` replaced, and in turn what the decisions among those replaced.
fn find_ancestors(ledger: &Ledger, decision: &EventRow) -> Result<RowsById> {
    let mut ancestors = RowsById::new();
    let mut unvisited_ids = read_chain_ids(ledger, decision)?;
    while let Some(id) = unvisited_ids.pop() {
        let Some(row) = ledger.find_row(id)? else {
            continue;
        };
        if ancestors.insert(id, row).is_none() && row.get_kind() == EventKind::Decision {
            unvisited_ids.extend(read_chain_ids(ledger, &row)?);
        }
    }
    Ok(ancestors)
}

/// Returns what retired the decisions of `start_rows`, and in turn the decisions among those.
fn find_descendants(ledger: &Ledger, start_rows: Vec<EventRow>) -> Result<RowsById> {
    let mut descendants = RowsById::new();
    let mut unvisited_rows = start_rows;
    while let Some(row) = unvisited_rows.pop() {
        for child_row in find_children(ledger, &row)? {
            // Hand-written refs can form a cycle.
            if descendants.insert(child_row.id, child_row).is_none() {
                unvisited_rows.push(child_row);
            }
        }
    }
    Ok(descendants)
}

/// A row names only the first event that retired it, so the other branches come from the references to it.
fn find_children(ledger: &Ledger, parent: &EventRow) -> Result<Vec<EventRow>> {
    let mut child_rows = Vec::new();
    if parent.get_kind() == EventKind::Decision
        && let Some(retiring_id) = parent.get_retired_by()
    {
        for row in ledger.find_referencing_rows(parent.id)? {
            if row.id == retiring_id
                || (row.get_kind() == EventKind::Decision
                    && read_chain_ids(ledger, &row)?.contains(&parent.id))
            {
                child_rows.push(row);
            }
        }
    }
    Ok(child_rows)
}

pub(crate) fn build_show_response(subject: &LocatedEvent) -> Result<ShowResponse> {
    let ledger = &subject.project.ledger;
    let event = EventResponse::new(ledger, ledger.read_event(&subject.row)?)?;
    Ok(ShowResponse { project_key: subject.project.project_key.clone(), event })
}

pub(crate) fn build_why_response(subject: &LocatedEvent) -> Result<WhyResponse> {
    let ledger = &subject.project.ledger;
    let related = RelatedEvents::find_for_event(ledger, &subject.row)?;
    Ok(WhyResponse {
        subject: build_show_response(subject)?,
        predecessors: EventResponse::from_rows(ledger, &related.predecessors)?,
        successors: EventResponse::from_rows(ledger, &related.successors)?,
        other_branches: EventResponse::from_rows(ledger, &related.other_branches)?,
    })
}
