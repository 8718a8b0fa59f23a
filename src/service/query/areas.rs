//! Counts and selects events by area without reading them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::display::to_display_event;
use crate::model::event_id::EventId;
use crate::model::row::EventRow;
use crate::store::ledger::{Ledger, RowFilter, SortOrder};
use crate::util::error::Result;

#[derive(Debug)]
pub(crate) struct AreaCount {
    /// A row has only a hash of its area, so the name is read from this row's event.
    pub(crate) first_row: EventRow,
    pub(crate) row_count: u32,
}

#[derive(Debug)]
pub(crate) struct AreaCounts {
    /// Largest first.
    pub(crate) areas: Vec<AreaCount>,
    pub(crate) scanned_row_count: usize,
}

/// Counts the rows that match `filter` and are not in `excluded_ids`. Rows without an area form one group.
pub(crate) fn count_rows_by_area(
    ledger: &Ledger,
    filter: RowFilter,
    mut excluded_ids: Vec<EventId>,
) -> Result<AreaCounts> {
    excluded_ids.sort_unstable();
    let mut counts_by_hash = BTreeMap::new();
    let scanned_row_count = ledger.visit_rows(filter, None, SortOrder::OldestFirst, |row| {
        if excluded_ids.binary_search(&row.id).is_err() {
            let entry = counts_by_hash.entry(row.get_area_hash());
            entry.or_insert(AreaCount { first_row: *row, row_count: 0 }).row_count += 1;
        }
        true
    })?;
    let mut areas: Vec<AreaCount> = counts_by_hash.into_values().collect();
    areas.sort_by_key(|area| (Reverse(area.row_count), area.first_row.id));
    Ok(AreaCounts { areas, scanned_row_count })
}

/// Keeps the rows whose masked area equals `area` in any case. An empty `area` keeps the rows that have none.
///
/// Reads one event for each distinct area, and returns the number of bytes read.
pub(super) fn retain_rows_in_area(ledger: &Ledger, rows: &mut Vec<EventRow>, area: &str) -> Result<usize> {
    let mut first_row_by_hash = BTreeMap::new();
    for row in rows.iter() {
        first_row_by_hash.entry(row.get_area_hash()).or_insert(*row);
    }
    let lowercase_area = area.to_lowercase();
    let mut matching_hashes = Vec::new();
    let mut read_byte_count = 0;
    for (hash, row) in first_row_by_hash {
        read_byte_count += row.get_line_length();
        let event = to_display_event(ledger.read_event(&row)?.event);
        if event.area.unwrap_or_default().to_lowercase() == lowercase_area {
            matching_hashes.push(hash);
        }
    }
    rows.retain(|row| matching_hashes.contains(&row.get_area_hash()));
    Ok(read_byte_count)
}
