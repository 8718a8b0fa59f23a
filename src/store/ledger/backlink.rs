//! References between events, ordered by their target.

use std::ops::RangeInclusive;

use bytemuck::{Pod, Zeroable};

use super::table::TableEntry;
use crate::model::event::Event;
use crate::model::event_id::EventId;

/// The target need not be in the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Backlink {
    target_id: EventId,
    pub(super) source_id: EventId,
}

impl Backlink {
    /// Returns the range that contains exactly the backlinks of `target_id`.
    pub(super) fn get_target_range(target_id: EventId) -> RangeInclusive<Self> {
        Self { target_id, source_id: EventId::default() }..=Self { target_id, source_id: EventId::MAX }
    }
}

impl TableEntry for Backlink {
    type Key = Self;

    fn get_key(&self) -> Self {
        *self
    }
}

pub(super) fn extract_backlinks(event: &Event, backlinks: &mut Vec<Backlink>) {
    for target_id in event.list_referenced_ids() {
        backlinks.push(Backlink { target_id, source_id: event.id });
    }
}
