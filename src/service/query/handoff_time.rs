//! Finds when a workstream last recorded the state of its work.

use crate::model::event_values::EventKind;
use crate::model::row::EventRow;
use crate::store::ledger::{Ledger, RowFilter, SortOrder, WorkstreamSummary};
use crate::util::error::Result;

/// Returns the latest `ts` of the handoffs of `workstreams` that are not corrected, in Unix seconds.
pub(in crate::service) fn find_last_handoff_time<'a>(
    ledger: &Ledger,
    workstreams: impl Iterator<Item = &'a WorkstreamSummary>,
) -> Result<Option<i64>> {
    let workstreams: Vec<&WorkstreamSummary> = workstreams.collect();
    let Some(last_id) = workstreams.iter().filter_map(|workstream| workstream.last_handoff_id).max() else {
        return Ok(None);
    };
    let mut last_time = None;
    if let Some(row) = ledger.find_row(last_id)?
        && !row.is_corrected()
    {
        last_time = Some(row.unix_seconds);
        if !can_earlier_row_be_later(&row, last_time) {
            return Ok(last_time);
        }
    }
    // An amended or restored handoff has a new id and its original `ts`, so an earlier row can have a later time.
    ledger.visit_rows(RowFilter::default(), Some(last_id), SortOrder::NewestFirst, |row| {
        if row.get_kind() == EventKind::Handoff
            && !row.is_corrected()
            && workstreams.iter().any(|workstream| workstream.id == *ledger.get_workstream_id(row))
        {
            last_time = last_time.max(Some(row.unix_seconds));
        }
        can_earlier_row_be_later(row, last_time)
    })?;
    Ok(last_time)
}

fn can_earlier_row_be_later(row: &EventRow, last_time: Option<i64>) -> bool {
    last_time.is_none_or(|time| row.id.get_unix_seconds() > time)
}
