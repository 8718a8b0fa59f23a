//! Lookups in a slice of rows that is sorted by id.

use std::cmp::Ordering;

use itertools::Either;

use crate::model::event_id::EventId;
use crate::model::row::EventRow;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SortOrder {
    OldestFirst,
    NewestFirst,
}

impl SortOrder {
    pub(super) fn compare_ids(self, left: EventId, right: EventId) -> Ordering {
        match self {
            Self::OldestFirst => left.cmp(&right),
            Self::NewestFirst => right.cmp(&left),
        }
    }
}

pub(super) fn find_in_sorted_rows(rows: &[EventRow], id: EventId) -> Option<EventRow> {
    let index = rows.binary_search_by_key(&id, |row| row.id).ok()?;
    Some(rows[index])
}

/// Yields the rows that follow `after_id` in `order`, or all rows if it is `None`.
pub(super) fn iter_rows_after(
    rows: &[EventRow],
    after_id: Option<EventId>,
    order: SortOrder,
) -> impl Iterator<Item = &EventRow> {
    match order {
        SortOrder::OldestFirst => {
            let start = rows.partition_point(|row| after_id.is_some_and(|id| row.id <= id));
            Either::Left(rows[start..].iter())
        }
        SortOrder::NewestFirst => {
            let end = rows.partition_point(|row| after_id.is_none_or(|id| row.id < id));
            Either::Right(rows[..end].iter().rev())
        }
    }
}
