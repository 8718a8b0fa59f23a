//! Selects rows by their state, and by a prefix of their id.

use super::{Ledger, SortOrder};
use crate::model::event_id::{EventId, EventIdPrefix};
use crate::model::event_values::EventKind;
use crate::model::lifecycle::Lifecycle;
use crate::model::row::{EventRow, RowFlags};
use crate::util::error::{Error, Result};
use crate::util::text::format_headline;

/// Ten characters encode an id's millisecond, so no later event can share such a prefix.
const MIN_SHORT_ID_LENGTH: usize = 10;
const MAX_LISTED_CANDIDATES: usize = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct RowFilter {
    pub(crate) kind: Option<EventKind>,
    pub(crate) lifecycle: Option<Lifecycle>,
    pub(crate) requires_escalation: bool,
}

impl RowFilter {
    pub(crate) fn matches(&self, row: &EventRow) -> bool {
        self.kind.is_none_or(|kind| row.get_kind() == kind)
            && self.lifecycle.is_none_or(|lifecycle| row.get_lifecycle() == lifecycle)
            && (!self.requires_escalation || row.has_flag(RowFlags::IS_ESCALATED))
    }
}

/// Returns the row whose id starts with `prefix`. If there are several, the error lists them.
pub(crate) fn find_row_by_prefix(ledger: &Ledger, prefix: &EventIdPrefix) -> Result<Option<EventRow>> {
    let lowest_id = *prefix.range.start();
    if lowest_id == *prefix.range.end() {
        return ledger.find_row(lowest_id);
    }
    let mut rows =
        ledger.read_page(lowest_id.get_predecessor(), SortOrder::OldestFirst, MAX_LISTED_CANDIDATES)?;
    rows.retain(|row| prefix.range.contains(&row.id));
    if rows.len() <= 1 {
        return Ok(rows.pop());
    }
    let mut message = format!("{prefix} is ambiguous. It starts these ids:");
    for candidate in ledger.read_events(&rows)? {
        let event = candidate.event;
        message.push_str(&format!(
            "\n  {} {} {}",
            event.id,
            event.kind.as_str(),
            format_headline(&event.body, 60)
        ));
    }
    Err(Error::new_usage(message).with_hint("give more of the id"))
}

pub(crate) fn get_shortest_unique_prefix(ledger: &Ledger, id: EventId) -> Result<String> {
    let mut length = MIN_SHORT_ID_LENGTH;
    for order in [SortOrder::OldestFirst, SortOrder::NewestFirst] {
        if let Some(adjacent_row) = ledger.read_page(Some(id), order, 1)?.first() {
            length = length.max(id.get_common_prefix_length(adjacent_row.id) + 1);
        }
    }
    let mut prefix = id.to_string();
    prefix.truncate(length);
    Ok(prefix)
}
