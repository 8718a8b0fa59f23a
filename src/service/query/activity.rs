//! A project's counts for each local day, computed from the rows without reading any event.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::ops::Range;

use itertools::Itertools;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::model::event_id::EventId;
use crate::model::event_values::EventKind;
use crate::model::lifecycle::Lifecycle;
use crate::model::row::{EventRow, RowFlags};
use crate::store::ledger::Ledger;
use crate::util::clock::SECONDS_PER_DAY;
use crate::util::error::Result;

const CATEGORY_COUNT: usize = 7;

#[derive(Debug, Default)]
struct DailyCounts {
    /// Local days since 1970-01-01.
    day: u32,
    /// By kind and then by lifecycle. The scan only indexes this, since branches on each row are mispredicted.
    event_counts: [[u32; Lifecycle::ALL.len()]; EventKind::ALL.len()],
    /// The decisions that are promote markers, or were retracted or replaced by their amendment.
    excluded_decision_count: u32,
    opened_count: u32,
    closed_count: u32,
    peak_open_count: u32,
}

impl DailyCounts {
    fn count_distinct_decisions(&self) -> u32 {
        self.event_counts[EventKind::Decision as usize].iter().sum::<u32>() - self.excluded_decision_count
    }

    fn count_by_category(&self) -> [u32; CATEGORY_COUNT] {
        let mut counts = [0; CATEGORY_COUNT];
        for (kind, lifecycle) in EventKind::ALL.into_iter().cartesian_product(Lifecycle::ALL) {
            if let Some(category_index) = get_category_index(kind, lifecycle) {
                counts[category_index] += self.event_counts[kind as usize][lifecycle as usize];
            }
        }
        counts
    }
}

/// Returns the value of the fact `daily-activity`, whose columns `wit/projection.wit` defines.
pub(crate) fn format_daily_activity(ledger: &Ledger, time_zone: &TimeZone) -> Result<String> {
    let counter = ledger.fold_rows(|| ActivityCounter::new(time_zone), ActivityCounter::add_row)?;
    let mut text = String::new();
    for counts in counter.into_daily_counts() {
        let columns = [
            counts.day,
            counts.event_counts.as_flattened().iter().sum(),
            counts.count_distinct_decisions(),
            counts.opened_count,
            counts.closed_count,
            counts.peak_open_count,
        ];
        text.push_str(&columns.iter().chain(&counts.count_by_category()).join(" "));
        text.push('\n');
    }
    Ok(text)
}

#[derive(Clone, Copy, Debug)]
enum ItemChange {
    Opened,
    Closed,
}

/// An open item whose retiring event has not been visited yet.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct PendingRetirement {
    retiring_id: EventId,
    opening_time: u32,
}

#[derive(Debug)]
struct ActivityCounter<'a> {
    calendar: Calendar<'a>,
    pending_retirements: BinaryHeap<Reverse<PendingRetirement>>,
    timed_changes: Vec<(u32, ItemChange)>,
}

impl<'a> ActivityCounter<'a> {
    fn new(time_zone: &'a TimeZone) -> Self {
        Self {
            calendar: Calendar::new(time_zone),
            pending_retirements: BinaryHeap::new(),
            timed_changes: Vec::new(),
        }
    }

    /// Must be called in id order.
    fn add_row(&mut self, row: &EventRow) {
        let counts = self.calendar.get_counts_mut(row.get_clamped_time());
        counts.event_counts[row.get_kind() as usize][row.get_lifecycle() as usize] += 1;
        let is_excluded =
            row.has_flag(RowFlags::IS_PROMOTE_MARKER) || row.has_flag(RowFlags::IS_LISTED_IN_RETIRES);
        if is_excluded && row.get_kind() == EventKind::Decision {
            counts.excluded_decision_count += 1;
        }
        self.record_item_changes(row);
    }

    fn record_item_changes(&mut self, row: &EventRow) {
        let time = row.get_clamped_time();
        let is_item = row.get_kind() == EventKind::OpenItem && !row.has_flag(RowFlags::IS_CLOSE_MARKER);
        // An amendment continues the item that it replaces, so it neither closes nor opens one.
        let mut inherited_time = None;
        while let Some(opening_time) = self.pop_retirement(row.id) {
            if is_item && inherited_time.is_none() {
                inherited_time = Some(opening_time);
            } else {
                // An import or a clock can date the retiring event before the item.
                self.timed_changes.push((time.max(opening_time), ItemChange::Closed));
            }
        }
        if !is_item {
            return;
        }
        if inherited_time.is_none() {
            self.timed_changes.push((time, ItemChange::Opened));
        }
        let opening_time = inherited_time.unwrap_or(time);
        let Some(retiring_id) = row.get_retired_by() else {
            return;
        };
        if retiring_id > row.id {
            self.pending_retirements.push(Reverse(PendingRetirement { retiring_id, opening_time }));
        } else {
            self.timed_changes.push((time.max(opening_time), ItemChange::Closed));
        }
    }

    /// Removes an item that `retiring_id` retires, and returns its opening time.
    fn pop_retirement(&mut self, retiring_id: EventId) -> Option<u32> {
        if self.pending_retirements.peek()?.0.retiring_id != retiring_id {
            return None;
        }
        Some(self.pending_retirements.pop()?.0.opening_time)
    }

    /// Returns the days in order.
    fn into_daily_counts(mut self) -> Vec<DailyCounts> {
        // The sort is stable, so within one second an item opens before it closes.
        self.timed_changes.sort_by_key(|(time, _)| *time);
        let mut open_count = 0;
        for (time, change) in self.timed_changes {
            let counts = self.calendar.get_counts_mut(time);
            match change {
                ItemChange::Opened => {
                    open_count += 1;
                    counts.opened_count += 1;
                    counts.peak_open_count = counts.peak_open_count.max(open_count);
                }
                ItemChange::Closed => {
                    open_count -= 1;
                    counts.closed_count += 1;
                }
            }
        }
        self.calendar.days.sort_unstable_by_key(|counts| counts.day);
        self.calendar.days
    }
}

fn get_category_index(kind: EventKind, lifecycle: Lifecycle) -> Option<usize> {
    match (kind, lifecycle) {
        (_, Lifecycle::ResolutionMarker) => None,
        (EventKind::Decision, Lifecycle::Active) => Some(0),
        (EventKind::Decision, _) => Some(1),
        (EventKind::OpenItem, Lifecycle::Open) => Some(2),
        (EventKind::OpenItem, _) => Some(3),
        (EventKind::Handoff, Lifecycle::Resumable) => Some(4),
        (EventKind::Handoff, _) => Some(5),
        (EventKind::Note, _) => Some(6),
    }
}

/// The counts of each day. Consecutive lookups are mostly of one day, so the last one is cached.
#[derive(Debug)]
struct Calendar<'a> {
    time_zone: &'a TimeZone,
    days: Vec<DailyCounts>,
    index_by_day: HashMap<u32, usize>,
    cached_times: Range<i64>,
    cached_index: usize,
}

impl<'a> Calendar<'a> {
    fn new(time_zone: &'a TimeZone) -> Self {
        Self {
            time_zone,
            days: Vec::new(),
            index_by_day: HashMap::new(),
            cached_times: 0..0,
            cached_index: 0,
        }
    }

    #[inline]
    fn get_counts_mut(&mut self, time: u32) -> &mut DailyCounts {
        if !self.cached_times.contains(&time.into()) {
            self.select_day(time.into());
        }
        &mut self.days[self.cached_index]
    }

    #[cold]
    fn select_day(&mut self, time: i64) {
        let offset = self.get_offset_seconds(time);
        let day = (time + offset).max(0) / SECONDS_PER_DAY;
        let start_time = day * SECONDS_PER_DAY - offset;
        self.cached_times = start_time..start_time + SECONDS_PER_DAY;
        if self.get_offset_seconds(start_time) != self.get_offset_seconds(self.cached_times.end) {
            // The offset changes on this day, so these are not its bounds.
            self.cached_times = time..time + 1;
        }
        self.cached_index = *self.index_by_day.entry(day as u32).or_insert(self.days.len());
        if self.cached_index == self.days.len() {
            self.days.push(DailyCounts { day: day as u32, ..DailyCounts::default() });
        }
    }

    fn get_offset_seconds(&self, time: i64) -> i64 {
        self.time_zone.to_offset(Timestamp::constant(time, 0)).seconds().into()
    }
}
