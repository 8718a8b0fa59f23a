//! What the fold knows about one event, without its text.

use bitflags::bitflags;
use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::xxh3_64;

use super::event::Event;
use super::event_id::EventId;
use super::event_values::{EventKind, Risk};
use super::field;
use super::lifecycle::{Lifecycle, LiveSet};

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct RowFlags(u16);

bitflags! {
    impl RowFlags: u16 {
        const IS_ESCALATED = 1;
        const IS_PROMOTE_MARKER = 1 << 1;
        /// A plain decision references this decision, even if a promote marker retired it first.
        const SUPERSEDED_BY_DECISION = 1 << 2;
        const HAS_STAGE = 1 << 3;
        const IS_MAIL = 1 << 4;
        const IS_ACKNOWLEDGED = 1 << 5;
        const IS_REDACTED = 1 << 6;
        /// A handoff that retires only what it references, even if that is nothing.
        const IS_EXPLICIT = 1 << 7;
        /// Stays set on a retired decision, since one that supersedes it later inherits the pin.
        const HAS_PIN = 1 << 8;
        const IS_CLOSE_MARKER = 1 << 9;
        /// The field `retires` of some event lists this one, even if another event retired it first.
        const IS_LISTED_IN_RETIRES = 1 << 10;
        /// Another event is a changed version of this one.
        const IS_AMENDED = 1 << 11;
        /// The event amends or restores another.
        const IS_LATER_VERSION = 1 << 12;
        /// Mail that each workstream acknowledges separately. It is in no [`LiveSet`], since it expires.
        const IS_NOTICE = 1 << 13;
        const IS_ACKNOWLEDGMENT = 1 << 14;
    }
}

/// The index stores rows in their memory layout.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct EventRow {
    pub(crate) id: EventId,
    retired_by: EventId,
    /// The byte offset of the event's line in the log.
    pub(crate) line_offset: u64,
    pub(crate) unix_seconds: i64,
    line_length: u32,
    /// An index into the workstreams of the log's summary.
    pub(crate) workstream_index: u32,
    area_hash: u32,
    flags: RowFlags,
    kind: u8,
    lifecycle: u8,
}

impl EventRow {
    pub(crate) fn new(event: &Event, line_offset: u64, line_length: u32, workstream_index: u32) -> Self {
        let lifecycle = match event.kind {
            EventKind::Decision => Lifecycle::Active,
            EventKind::OpenItem if event.is_close_marker() => Lifecycle::ResolutionMarker,
            EventKind::OpenItem => Lifecycle::Open,
            EventKind::Handoff => Lifecycle::Resumable,
            EventKind::Note => Lifecycle::Recorded,
        };
        let has_stage = event.kind == EventKind::Handoff && event.get_text_field(field::STAGE).is_some();
        let mut flags = RowFlags::empty();
        flags.set(RowFlags::IS_ESCALATED, event.risk == Some(Risk::Escalate));
        flags.set(RowFlags::IS_PROMOTE_MARKER, event.is_promote_marker());
        flags.set(RowFlags::IS_CLOSE_MARKER, event.is_close_marker());
        flags.set(RowFlags::HAS_STAGE, has_stage);
        flags.set(RowFlags::IS_MAIL, event.is_mail());
        flags.set(RowFlags::IS_EXPLICIT, event.is_explicit_handoff());
        flags.set(RowFlags::HAS_PIN, event.is_initially_pinned());
        flags.set(RowFlags::IS_LATER_VERSION, event.get_previous_version_id().is_some());
        flags.set(RowFlags::IS_NOTICE, event.is_notice());
        flags.set(RowFlags::IS_ACKNOWLEDGMENT, event.get_acknowledged_id().is_some());
        Self {
            id: event.id,
            retired_by: EventId::MAX,
            line_offset,
            unix_seconds: event.get_unix_seconds(),
            line_length,
            workstream_index,
            area_hash: compute_area_hash(event.area.as_deref()),
            flags,
            kind: event.kind as u8,
            lifecycle: lifecycle as u8,
        }
    }

    pub(crate) fn get_kind(&self) -> EventKind {
        EventKind::ALL[usize::from(self.kind) % EventKind::ALL.len()]
    }

    /// Returns whether the event was retracted, or replaced by an amended version.
    pub(crate) fn is_corrected(&self) -> bool {
        self.get_lifecycle() == Lifecycle::Retracted || self.has_flag(RowFlags::IS_AMENDED)
    }

    pub(crate) fn get_lifecycle(&self) -> Lifecycle {
        Lifecycle::ALL[usize::from(self.lifecycle) % Lifecycle::ALL.len()]
    }

    pub(crate) fn get_retired_by(&self) -> Option<EventId> {
        if self.get_lifecycle().is_retired() { Some(self.retired_by) } else { None }
    }

    /// Returns `unix_seconds` in the range that views can represent.
    pub(crate) fn get_clamped_time(&self) -> u32 {
        self.unix_seconds.clamp(0, u32::MAX.into()) as u32
    }

    pub(crate) fn get_line_length(&self) -> usize {
        self.line_length as usize
    }

    pub(crate) fn has_flag(&self, flag: RowFlags) -> bool {
        self.flags.contains(flag)
    }

    /// Rows whose events have the same area, or none, have the same hash.
    pub(crate) fn get_area_hash(&self) -> u32 {
        if self.has_flag(RowFlags::IS_REDACTED) { compute_area_hash(None) } else { self.area_hash }
    }

    pub(crate) fn is_pinned(&self) -> bool {
        self.has_flag(RowFlags::HAS_PIN) && self.is_in_set(LiveSet::ActiveDecisions)
    }

    pub(crate) fn is_in_set(&self, set: LiveSet) -> bool {
        match set {
            LiveSet::ActiveDecisions => self.get_lifecycle() == Lifecycle::Active,
            LiveSet::OpenItems => self.get_lifecycle() == Lifecycle::Open,
            LiveSet::OpenEscalations => {
                self.is_in_set(LiveSet::OpenItems) && self.has_flag(RowFlags::IS_ESCALATED)
            }
            LiveSet::ResumePoints => self.get_lifecycle() == Lifecycle::Resumable,
            LiveSet::UnacknowledgedMail => {
                let excluded_flags = RowFlags::IS_ACKNOWLEDGED
                    | RowFlags::IS_NOTICE
                    | RowFlags::SUPERSEDED_BY_DECISION
                    | RowFlags::IS_LISTED_IN_RETIRES;
                self.has_flag(RowFlags::IS_MAIL) && !self.flags.intersects(excluded_flags)
            }
        }
    }

    /// Returns whether the row is in any [`LiveSet`], so that every read loads it into memory.
    pub(crate) fn is_resident(&self) -> bool {
        self.get_lifecycle().is_live() || self.is_in_set(LiveSet::UnacknowledgedMail)
    }

    pub(super) fn set_flag(&mut self, flag: RowFlags) {
        self.flags.insert(flag);
    }

    pub(super) fn clear_flag(&mut self, flag: RowFlags) {
        self.flags.remove(flag);
    }

    /// Of several events that retire this one, the one with the lowest id counts.
    pub(super) fn retire(&mut self, retiring_id: EventId, lifecycle: Lifecycle) {
        let has_precedence = lifecycle.get_precedence() > self.get_lifecycle().get_precedence();
        if retiring_id < self.retired_by || (retiring_id == self.retired_by && has_precedence) {
            self.retired_by = retiring_id;
            self.lifecycle = lifecycle as u8;
        }
    }
}

fn compute_area_hash(area: Option<&str>) -> u32 {
    xxh3_64(area.unwrap_or_default().as_bytes()) as u32
}

pub(crate) fn collect_ids(rows: &[EventRow]) -> Vec<EventId> {
    rows.iter().map(|row| row.id).collect()
}

#[cfg(test)]
mod tests {
    use bitflags::Flags;

    use super::*;

    #[test]
    fn each_flag_has_its_own_bit() {
        assert_eq!(RowFlags::all().bits().count_ones() as usize, RowFlags::FLAGS.len());
    }
}
