//! What was decided, finished and opened in a period, and what still waits for the human.

use std::collections::HashSet;

use serde::Serialize;

use super::response::EventResponse;
use crate::model::event::Event;
use crate::model::event_id::EventId;
use crate::model::event_values::EventKind;
use crate::model::lifecycle::{Lifecycle, LiveSet};
use crate::model::names::ProjectKey;
use crate::model::row::{EventRow, RowFlags};
use crate::model::scope::Scope;
use crate::service::snapshot::{HubSnapshot, ProjectLedger};
use crate::store::ledger::Ledger;
use crate::util::clock::format_timestamp;
use crate::util::error::Result;

/// Each list is in chronological order, and an event is in at most one.
#[derive(Debug, Default)]
pub(crate) struct PeriodSummary {
    /// Decisions that are still active, or were promoted.
    pub(crate) decided: Vec<EventRow>,
    /// Closed items, and the notes that concluded a workstream.
    pub(crate) finished: Vec<EventRow>,
    /// Items that are still open, except escalations.
    pub(crate) opened: Vec<EventRow>,
    /// Every open escalation, of any age.
    pub(crate) waiting: Vec<EventRow>,
}

/// Reads the events from `start_time` on, in Unix seconds, and the events that they reference.
///
/// An amendment keeps its entry's time, so it belongs to the period of the first version.
pub(crate) fn summarize_period(ledger: &Ledger, start_time: u32) -> Result<PeriodSummary> {
    let mut rows = ledger.read_time_range(&(start_time..=u32::MAX))?;
    rows.retain(|row| row.get_kind() != EventKind::Handoff && !row.has_flag(RowFlags::IS_PROMOTE_MARKER));
    rows.sort_by_key(|row| (row.unix_seconds, row.id));

    let mut summary =
        PeriodSummary { waiting: ledger.get_live_rows(LiveSet::OpenEscalations), ..PeriodSummary::default() };
    summary.waiting.sort_by_key(|row| (row.unix_seconds, row.id));
    let mut reopened_ids = HashSet::new();
    for folded_event in ledger.read_events(&rows)? {
        let (row, event) = (folded_event.row, folded_event.event);
        if event.is_companion() {
            continue;
        }
        if row.get_kind() == EventKind::OpenItem && !event.is_reply_required() {
            reopened_ids.extend(event.get_copy_sources());
        }
        match row.get_lifecycle() {
            Lifecycle::Active | Lifecycle::Promoted => summary.decided.push(row),
            Lifecycle::Open if !event.is_escalation() => summary.opened.push(row),
            Lifecycle::ResolutionMarker => summary.finished.extend(list_closed_items(ledger, &event)?),
            Lifecycle::Recorded if concludes_handoff(ledger, &event)? => summary.finished.push(row),
            _ => {}
        }
    }
    summary.finished.retain(|row| !reopened_ids.contains(&row.id));
    Ok(summary)
}

/// Omits an answered question, and an item that was also amended or retracted.
fn list_closed_items(ledger: &Ledger, marker: &Event) -> Result<Vec<EventRow>> {
    let mut rows = find_rows(ledger, &marker.refs)?;
    rows.retain(|row| {
        row.get_lifecycle() == Lifecycle::Closed
            && row.get_retired_by() == Some(marker.id)
            && !row.has_flag(RowFlags::IS_LISTED_IN_RETIRES)
    });
    Ok(rows)
}

fn concludes_handoff(ledger: &Ledger, note: &Event) -> Result<bool> {
    let rows = find_rows(ledger, &note.refs)?;
    Ok(rows
        .iter()
        .any(|row| row.get_lifecycle() == Lifecycle::Concluded && row.get_retired_by() == Some(note.id)))
}

fn find_rows(ledger: &Ledger, ids: &[EventId]) -> Result<Vec<EventRow>> {
    let mut rows = Vec::new();
    for &id in ids {
        rows.extend(ledger.find_row(id)?);
    }
    Ok(rows)
}

#[derive(Debug, Serialize)]
pub(crate) struct PeriodResponse {
    #[serde(rename = "since")]
    start_time: String,
    projects: Vec<ProjectPeriodResponse>,
}

#[derive(Debug, Serialize)]
struct ProjectPeriodResponse {
    #[serde(rename = "project")]
    project_key: ProjectKey,
    decided: Vec<EventResponse>,
    finished: Vec<EventResponse>,
    opened: Vec<EventResponse>,
    waiting: Vec<EventResponse>,
}

pub(crate) fn build_period_response(
    snapshot: &HubSnapshot,
    scope: &Scope,
    start_time: u32,
) -> Result<PeriodResponse> {
    let mut projects = Vec::new();
    for ProjectLedger { project_key, ledger } in snapshot.get_ledgers(scope)? {
        let summary = summarize_period(&ledger, start_time)?;
        projects.push(ProjectPeriodResponse {
            project_key,
            decided: EventResponse::from_rows(&ledger, &summary.decided)?,
            finished: EventResponse::from_rows(&ledger, &summary.finished)?,
            opened: EventResponse::from_rows(&ledger, &summary.opened)?,
            waiting: EventResponse::from_rows(&ledger, &summary.waiting)?,
        });
    }
    Ok(PeriodResponse { start_time: format_timestamp(start_time.into()), projects })
}
