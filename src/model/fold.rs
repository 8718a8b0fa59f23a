//! The fold: the effect of events on the events that they reference. It does not depend on their order.

pub(crate) mod pins;
mod row_finder;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use self::row_finder::RowFinder;
use super::event::Event;
use super::event_id::EventId;
use super::event_values::EventKind;
use super::field;
use super::lifecycle::Lifecycle;
use super::row::{EventRow, RowFlags};

#[derive(Clone, Copy, Debug, PartialEq)]
enum ReferenceKind {
    Close,
    Supersede,
    Promote,
    ContinueHandoff {
        workstream_index: u32,
    },
    Conclude,
    Acknowledge,
    Pin,
    Unpin,
    Redact,
    Amend,
    /// An entry of the field `retires`, with the lifecycle that its target gets.
    Retire(Lifecycle),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct EventReference {
    source_id: EventId,
    pub(crate) target_id: EventId,
    kind: ReferenceKind,
    /// The offset of the referencing line, by which the references of a duplicate line are removed.
    pub(crate) source_offset: u64,
}

impl EventReference {
    /// Replaces each workstream index `i` by `new_indexes[i]`.
    pub(crate) fn remap_workstream(&mut self, new_indexes: &[u32]) {
        if let ReferenceKind::ContinueHandoff { workstream_index } = &mut self.kind {
            *workstream_index = new_indexes[*workstream_index as usize];
        }
    }
}

/// An event that affects the handoffs of the workstream with this index.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WorkstreamEvent {
    pub(crate) workstream_index: u32,
    pub(crate) id: EventId,
}

/// Retires every handoff of a workstream whose id is below `upper_bound_id`.
#[derive(Clone, Copy, Debug)]
struct HandoffCutoff {
    workstream_index: u32,
    upper_bound_id: EventId,
    retiring_id: EventId,
    lifecycle: Lifecycle,
}

#[derive(Debug, Default)]
pub(crate) struct FoldResult {
    /// Ids that are referenced but have no row.
    pub(crate) dangling_ids: Vec<EventId>,
    /// Handoffs that a note references.
    pub(crate) concluded_handoff_ids: Vec<EventId>,
    /// Handoffs that a later handoff references.
    pub(crate) superseded_handoff_ids: Vec<EventId>,
    pub(crate) concluding_notes: Vec<WorkstreamEvent>,
    /// Events whose field `retires` lists a handoff, each with the workstream of that handoff.
    pub(crate) handoff_retirements: Vec<WorkstreamEvent>,
}

/// Appends the references of `event`, whose row is `row`, to `references`.
pub(crate) fn extract_references(event: &Event, row: &EventRow, references: &mut Vec<EventReference>) {
    if let Some(kind) = get_refs_kind(event, row) {
        for &target_id in &event.refs {
            references.push(create_reference(row, target_id, kind));
        }
    }
    // An answer closes its question by itself, so a crash cannot record one without the other.
    if let Some(question_id) = event.get_answered_question_id() {
        references.push(create_reference(row, question_id, ReferenceKind::Close));
    }
    if event.kind == EventKind::Note
        && let Some(mail_id) = event.get_id_field(field::ACKS)
    {
        references.push(create_reference(row, mail_id, ReferenceKind::Acknowledge));
    }
    pins::extract_pin_reference(event, row, references);
    if let Some(target_id) = event.get_redaction_target() {
        references.push(create_reference(row, target_id, ReferenceKind::Redact));
    }
    let amended_id = event.get_amended_id();
    if let Some(target_id) = amended_id {
        references.push(create_reference(row, target_id, ReferenceKind::Amend));
    }
    let is_retraction = event.kind == EventKind::Note && amended_id.is_none() && !event.is_companion();
    let lifecycle = if is_retraction { Lifecycle::Retracted } else { Lifecycle::Superseded };
    for target_id in event.get_retired_ids() {
        references.push(create_reference(row, target_id, ReferenceKind::Retire(lifecycle)));
    }
}

fn create_reference(source: &EventRow, target_id: EventId, kind: ReferenceKind) -> EventReference {
    EventReference { source_id: source.id, target_id, kind, source_offset: source.line_offset }
}

/// Returns the effect of the event's `refs`, or `None` if they have none.
fn get_refs_kind(event: &Event, row: &EventRow) -> Option<ReferenceKind> {
    match event.kind {
        EventKind::OpenItem if event.is_close_marker() => Some(ReferenceKind::Close),
        EventKind::OpenItem => None,
        EventKind::Decision if event.is_promote_marker() => Some(ReferenceKind::Promote),
        EventKind::Decision => Some(ReferenceKind::Supersede),
        EventKind::Handoff => Some(ReferenceKind::ContinueHandoff { workstream_index: row.workstream_index }),
        EventKind::Note => Some(ReferenceKind::Conclude),
    }
}

/// Applies `references`, and the implicit effect of `new_handoffs`, to `rows`, which are sorted by id.
pub(crate) fn apply_references(
    rows: &mut [EventRow],
    references: &[EventReference],
    new_handoffs: &[WorkstreamEvent],
) -> FoldResult {
    let mut fold = Fold::default();
    let mut finder = RowFinder::default();
    for reference in references {
        match finder.find_index(rows, reference.source_id, reference.target_id) {
            Some(index) => fold.apply_reference(reference, &mut rows[index]),
            None => fold.result.dangling_ids.push(reference.target_id),
        }
    }
    let mut finder = RowFinder::default();
    for handoff in new_handoffs {
        let row_index = finder.find_index(rows, handoff.id, handoff.id);
        let is_marked_explicit = row_index.is_some_and(|index| rows[index].has_flag(RowFlags::IS_EXPLICIT));
        if !is_marked_explicit && !fold.explicit_handoff_ids.contains(&handoff.id) {
            fold.cutoffs.push(HandoffCutoff {
                workstream_index: handoff.workstream_index,
                upper_bound_id: handoff.id,
                retiring_id: handoff.id,
                lifecycle: Lifecycle::Superseded,
            });
        }
    }
    apply_handoff_cutoffs(rows, fold.cutoffs);
    pins::apply_pins(rows, references);
    fold.result
}

#[derive(Default)]
struct Fold {
    result: FoldResult,
    cutoffs: Vec<HandoffCutoff>,
    /// Handoffs that retire exactly what they reference.
    explicit_handoff_ids: HashSet<EventId>,
}

impl Fold {
    fn apply_reference(&mut self, reference: &EventReference, target: &mut EventRow) {
        let source_id = reference.source_id;
        match (reference.kind, target.get_kind()) {
            (ReferenceKind::Close, EventKind::OpenItem) if !target.has_flag(RowFlags::IS_CLOSE_MARKER) => {
                target.retire(source_id, Lifecycle::Closed);
            }
            (ReferenceKind::Supersede, EventKind::Decision) => {
                target.retire(source_id, Lifecycle::Superseded);
                target.set_flag(RowFlags::SUPERSEDED_BY_DECISION);
            }
            (ReferenceKind::Promote, EventKind::Decision) => target.retire(source_id, Lifecycle::Promoted),
            (ReferenceKind::ContinueHandoff { workstream_index }, EventKind::Handoff)
                if target.workstream_index == workstream_index && target.id < source_id =>
            {
                target.retire(source_id, Lifecycle::Superseded);
                self.explicit_handoff_ids.insert(source_id);
                self.result.superseded_handoff_ids.push(target.id);
            }
            (ReferenceKind::Conclude, EventKind::Handoff) => self.conclude_handoff(source_id, target),
            (ReferenceKind::Acknowledge, _) => target.set_flag(RowFlags::IS_ACKNOWLEDGED),
            (ReferenceKind::Redact, _) => target.set_flag(RowFlags::IS_REDACTED),
            (ReferenceKind::Amend, _) => target.set_flag(RowFlags::IS_AMENDED),
            (ReferenceKind::Retire(lifecycle), _) => self.retire_event(source_id, target, lifecycle),
            _ => {}
        }
    }

    fn retire_event(&mut self, source_id: EventId, target: &mut EventRow, lifecycle: Lifecycle) {
        target.retire(source_id, lifecycle);
        target.set_flag(RowFlags::IS_LISTED_IN_RETIRES);
        if target.get_kind() != EventKind::Handoff {
            return;
        }
        let retirement = WorkstreamEvent { workstream_index: target.workstream_index, id: source_id };
        self.result.handoff_retirements.push(retirement);
        if lifecycle == Lifecycle::Superseded {
            self.result.superseded_handoff_ids.push(target.id);
        }
    }

    fn conclude_handoff(&mut self, note_id: EventId, handoff: &mut EventRow) {
        let workstream_index = handoff.workstream_index;
        handoff.retire(note_id, Lifecycle::Concluded);
        self.cutoffs.push(HandoffCutoff {
            workstream_index,
            upper_bound_id: handoff.id,
            retiring_id: note_id,
            lifecycle: Lifecycle::Concluded,
        });
        self.result.concluded_handoff_ids.push(handoff.id);
        self.result.concluding_notes.push(WorkstreamEvent { workstream_index, id: note_id });
    }
}

/// Scans handoffs from newest to oldest, and tracks each workstream's cutoff with the lowest retiring id.
fn apply_handoff_cutoffs(rows: &mut [EventRow], mut cutoffs: Vec<HandoffCutoff>) {
    if cutoffs.is_empty() {
        return;
    }
    cutoffs.sort_unstable_by_key(|cutoff| cutoff.upper_bound_id);
    let mut cutoff_by_workstream: HashMap<u32, HandoffCutoff> = HashMap::new();
    for row in rows.iter_mut().rev() {
        if row.get_kind() != EventKind::Handoff {
            continue;
        }
        while let Some(cutoff) = cutoffs.pop_if(|cutoff| cutoff.upper_bound_id > row.id) {
            let effective_cutoff = cutoff_by_workstream.entry(cutoff.workstream_index).or_insert(cutoff);
            if cutoff.retiring_id < effective_cutoff.retiring_id {
                *effective_cutoff = cutoff;
            }
        }
        if let Some(cutoff) = cutoff_by_workstream.get(&row.workstream_index) {
            row.retire(cutoff.retiring_id, cutoff.lifecycle);
        }
    }
}
