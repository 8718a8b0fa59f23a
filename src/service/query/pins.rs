//! The decisions that every session gets.

use crate::model::lifecycle::Lifecycle;
use crate::model::row::EventRow;
use crate::store::ledger::{Ledger, RowFilter, SortOrder};
use crate::util::error::Result;

/// Lists the active decisions that are pinned, sorted by id.
pub(crate) fn list_pinned_decisions(ledger: &Ledger) -> Result<Vec<EventRow>> {
    let filter = RowFilter { lifecycle: Some(Lifecycle::Active), ..RowFilter::default() };
    let mut rows = Vec::new();
    ledger.visit_rows(filter, None, SortOrder::OldestFirst, |row| {
        if row.is_pinned() {
            rows.push(*row);
        }
        true
    })?;
    Ok(rows)
}
