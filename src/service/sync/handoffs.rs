//! Preserves a resume point that would be retired by a handoff whose writer never saw it.
//!
//! A handoff without refs retires all older ones of its workstream, unless it is marked as explicit. Go Director
//! and director 2.0.0 write such handoffs, so one of two concurrent ones would be lost.

use std::collections::{BTreeMap, HashSet};

use crate::model::event::Event;
use crate::model::event_id::EventId;
use crate::model::event_parser::parse_event;
use crate::model::event_values::EventKind;
use crate::model::field;
use crate::model::names::WorkstreamId;

/// Returns `false` if `UnsyncedHandoffs::add_event` ignores `event`.
pub(super) fn can_affect_handoffs(event: &Event) -> bool {
    match event.kind {
        EventKind::Handoff => true,
        EventKind::Note if !event.refs.is_empty() || event.get_redaction_target().is_some() => true,
        _ => event.get_field(field::RETIRES).is_some(),
    }
}

/// The handoffs that one side has written and the other has not received.
#[derive(Debug, Default)]
pub(super) struct UnsyncedHandoffs {
    newest_handoffs: BTreeMap<WorkstreamId, Event>,
    /// The newest id of a handoff that retires all older ones.
    newest_implicit_ids: BTreeMap<WorkstreamId, EventId>,
    retired_or_redacted_ids: HashSet<EventId>,
}

impl UnsyncedHandoffs {
    pub(super) fn is_empty(&self) -> bool {
        self.newest_handoffs.is_empty()
    }

    pub(super) fn add_line(&mut self, line: &[u8]) {
        if let Ok(event) = parse_event(line) {
            self.add_event(&event);
        }
    }

    fn add_event(&mut self, event: &Event) {
        let retired_ids = event.get_retired_ids();
        self.retired_or_redacted_ids.extend(&retired_ids);
        if event.kind == EventKind::Note {
            self.retired_or_redacted_ids.extend(&event.refs);
            self.retired_or_redacted_ids.extend(event.get_redaction_target());
        }
        if event.kind != EventKind::Handoff {
            return;
        }
        // A reference to a handoff that it takes over from another workstream does not make it explicit.
        let has_own_refs = event.refs.iter().any(|id| !retired_ids.contains(id));
        if !has_own_refs && event.get_field(field::EXPLICIT).is_none() {
            let newest_id = self.newest_implicit_ids.entry(event.workstream_id.clone()).or_default();
            *newest_id = event.id.max(*newest_id);
        }
        if self.newest_handoffs.get(&event.workstream_id).is_none_or(|newest| event.id > newest.id) {
            self.newest_handoffs.insert(event.workstream_id.clone(), event.clone());
        }
    }

    /// Copies each of these resume points that `other_side` would retire. A copy references its original,
    /// so it retires nothing else.
    pub(super) fn build_preserving_copies(&self, other_side: &Self) -> Vec<Event> {
        let mut copies = Vec::new();
        for (workstream_id, handoff) in &self.newest_handoffs {
            if let Some(&retiring_id) = other_side.newest_implicit_ids.get(workstream_id)
                && retiring_id > handoff.id
                && !self.retired_or_redacted_ids.contains(&handoff.id)
            {
                let mut copy =
                    Event { id: retiring_id.generate_successor(), refs: vec![handoff.id], ..handoff.clone() };
                copy.set_copy_sources(&[handoff.id]);
                copies.push(copy);
            }
        }
        copies
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    fn create_handoff(workstream: &str, unix_seconds: i64) -> Event {
        let time = Timestamp::from_second(unix_seconds).unwrap();
        Event::new(EventKind::Handoff, WorkstreamId::new(workstream), time, [])
    }

    fn create_takeover(workstream: &str, unix_seconds: i64, target: &Event) -> Event {
        let mut handoff = Event { refs: vec![target.id], ..create_handoff(workstream, unix_seconds) };
        handoff.set_retired_ids(&[target.id]);
        handoff
    }

    fn collect_handoffs(events: &[&Event]) -> UnsyncedHandoffs {
        let mut handoffs = UnsyncedHandoffs::default();
        for event in events {
            handoffs.add_event(event);
        }
        handoffs
    }

    #[test]
    fn handoff_that_was_taken_over_is_not_copied() {
        let handoff = create_handoff("main", 1);
        let takeover = create_takeover("feature", 2, &handoff);
        let other_side = collect_handoffs(&[&create_handoff("main", 3)]);
        assert_eq!(collect_handoffs(&[&handoff]).build_preserving_copies(&other_side).len(), 1);
        assert_eq!(collect_handoffs(&[&handoff, &takeover]).build_preserving_copies(&other_side), []);
    }

    #[test]
    fn implicit_takeover_causes_copy_of_concurrent_handoff() {
        let handoff = create_handoff("feature", 2);
        let takeover = create_takeover("feature", 3, &create_handoff("main", 1));
        let copies = collect_handoffs(&[&handoff]).build_preserving_copies(&collect_handoffs(&[&takeover]));
        assert_eq!(copies.len(), 1);
        assert_eq!(copies[0].refs, [handoff.id]);
    }
}
