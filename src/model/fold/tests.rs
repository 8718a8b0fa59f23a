use super::*;
use crate::model::event_values::EventKind::{Decision, Handoff, Note, OpenItem};
use crate::model::event_values::Status;
use crate::model::lifecycle::LiveSet;
use crate::model::names::WorkstreamId;

/// Creates an event of workstream 0. Ids are small numbers.
fn create_event(id: u128, kind: EventKind, refs: &[u128]) -> Event {
    Event {
        id: EventId::from_number(id),
        workstream_id: WorkstreamId::new("0"),
        refs: refs.iter().copied().map(EventId::from_number).collect(),
        ..Event::new_empty(kind)
    }
}

fn create_marker(id: u128, kind: EventKind, status: Status, refs: &[u128]) -> Event {
    Event { status: Some(status), ..create_event(id, kind, refs) }
}

fn create_event_with_id_field(id: u128, kind: EventKind, name: &str, target_id: u128) -> Event {
    let mut event = create_event(id, kind, &[]);
    event.set_field(name, EventId::from_number(target_id).to_string());
    event
}

fn add_retired_ids(mut event: Event, target_ids: &[u128]) -> Event {
    event.set_retired_ids(&target_ids.iter().copied().map(EventId::from_number).collect::<Vec<_>>());
    event
}

/// Returns the folded rows, sorted by id.
fn fold_events(events: &[Event]) -> Vec<EventRow> {
    let mut rows = Vec::new();
    let mut references = Vec::new();
    let mut handoffs = Vec::new();
    for event in events {
        let workstream_index = event.workstream_id.as_str().parse().unwrap();
        let row = EventRow::new(event, 0, 0, workstream_index);
        extract_references(event, &row, &mut references);
        if event.kind == Handoff {
            handoffs.push(WorkstreamEvent { workstream_index, id: event.id });
        }
        rows.push(row);
    }
    rows.sort_by_key(|row| row.id);
    apply_references(&mut rows, &references, &handoffs);
    rows
}

#[track_caller]
fn assert_live_ids(events: &[Event], set: LiveSet, expected_ids: &[u128]) {
    let rows = fold_events(events);
    let actual: Vec<EventId> = rows.iter().filter(|row| row.is_in_set(set)).map(|row| row.id).collect();
    let expected: Vec<EventId> = expected_ids.iter().copied().map(EventId::from_number).collect();
    assert_eq!(actual, expected);
}

#[test]
fn handoffs_retire_what_they_reference_or_else_all_older_handoffs() {
    let cases = [
        (create_event(4, Decision, &[]), &[2, 3][..]),
        (create_event(4, Handoff, &[2]), &[3, 4]),
        (create_event(4, Handoff, &[2, 3]), &[4]),
        (create_event(4, Handoff, &[]), &[4]),
        (create_event(4, Note, &[2]), &[3]),
        (create_event(4, Note, &[3]), &[]),
    ];
    for (last_event, expected_ids) in cases {
        let events = [
            create_event(1, Handoff, &[]),
            create_event(2, Handoff, &[1]),
            create_event(3, Handoff, &[1]),
            last_event,
        ];
        assert_live_ids(&events, LiveSet::ResumePoints, expected_ids);
    }
}

#[test]
fn handoff_marked_explicit_retires_only_what_it_references() {
    let mut events = vec![create_event(1, Handoff, &[]), create_event(2, Handoff, &[])];
    events[1].set_field(field::EXPLICIT, true);
    assert_live_ids(&events, LiveSet::ResumePoints, &[1, 2]);
    events.push(create_event(3, Handoff, &[]));
    assert_live_ids(&events, LiveSet::ResumePoints, &[3]);
}

#[test]
fn handoff_has_no_effect_on_another_workstream() {
    let other_handoff = Event { workstream_id: WorkstreamId::new("1"), ..create_event(2, Handoff, &[1]) };
    assert_live_ids(&[create_event(1, Handoff, &[]), other_handoff], LiveSet::ResumePoints, &[1, 2]);
}

#[test]
fn retired_decision_keeps_its_effect() {
    let events =
        [create_event(1, Decision, &[]), create_event(2, Decision, &[1]), create_event(3, Decision, &[2])];
    assert_live_ids(&events, LiveSet::ActiveDecisions, &[3]);
}

#[test]
fn only_close_marker_or_answer_closes_open_item() {
    let events = [
        create_event(1, OpenItem, &[]),
        create_event(2, OpenItem, &[]),
        create_event(3, OpenItem, &[]),
        create_marker(4, OpenItem, Status::Closed, &[1]),
        create_event_with_id_field(5, Decision, field::ANSWERS, 2),
        create_event(6, Decision, &[3]),
        create_event(7, OpenItem, &[3]),
    ];
    assert_live_ids(&events, LiveSet::OpenItems, &[3, 7]);
}

#[test]
fn lowest_retiring_id_determines_lifecycle() {
    let events = [
        create_event(1, Decision, &[]),
        create_event(3, Decision, &[1]),
        create_marker(2, Decision, Status::Promoted, &[1]),
    ];
    let row = fold_events(&events)[0];
    assert_eq!(row.get_lifecycle(), Lifecycle::Promoted);
    assert_eq!(row.get_retired_by(), Some(EventId::from_number(2)));
    assert!(row.has_flag(RowFlags::SUPERSEDED_BY_DECISION));
}

#[test]
fn acknowledgment_removes_mail_from_inbox() {
    let mut events = vec![create_event(1, Note, &[]), create_event(2, Note, &[])];
    for mail in &mut events {
        mail.set_field(field::MAIL, true);
    }
    events.push(create_event_with_id_field(3, Note, field::ACKS, 1));
    assert_live_ids(&events, LiveSet::UnacknowledgedMail, &[2]);
}

#[test]
fn redaction_flags_handoff_without_concluding_it() {
    let events = [create_event(1, Handoff, &[]), create_event_with_id_field(2, Note, field::REDACTS, 1)];
    assert!(fold_events(&events)[0].has_flag(RowFlags::IS_REDACTED));
    assert_live_ids(&events, LiveSet::ResumePoints, &[1]);
}

#[test]
fn retires_applies_to_every_kind_in_any_workstream() {
    for source_kind in EventKind::ALL {
        for target_kind in EventKind::ALL {
            let target = Event { workstream_id: WorkstreamId::new("1"), ..create_event(1, target_kind, &[]) };
            let row = fold_events(&[target, add_retired_ids(create_event(2, source_kind, &[]), &[1])])[0];
            let expected = if source_kind == Note { Lifecycle::Retracted } else { Lifecycle::Superseded };
            assert_eq!(row.get_lifecycle(), expected);
            assert_eq!(row.get_retired_by(), Some(EventId::from_number(2)));
        }
    }
}

#[test]
fn retires_keeps_older_handoffs_and_revives_nothing() {
    let events = [
        create_event(1, Handoff, &[]),
        create_event(2, Handoff, &[1]),
        create_event(3, Handoff, &[1]),
        add_retired_ids(create_event(4, Note, &[]), &[3]),
    ];
    assert_live_ids(&events, LiveSet::ResumePoints, &[2]);
}

#[test]
fn retires_removes_mail_from_inbox() {
    let mut mail = create_event(1, Note, &[]);
    mail.set_field(field::MAIL, true);
    let events = [mail, add_retired_ids(create_event(2, Note, &[]), &[1])];
    assert_live_ids(&events, LiveSet::UnacknowledgedMail, &[]);
}

#[test]
fn precedence_determines_lifecycle_if_refs_and_retires_list_one_target() {
    let cases = [
        (OpenItem, create_marker(2, OpenItem, Status::Closed, &[1]), Lifecycle::Closed),
        (Decision, create_marker(2, Decision, Status::Promoted, &[1]), Lifecycle::Promoted),
        (Handoff, create_event(2, Note, &[1]), Lifecycle::Retracted),
    ];
    for (target_kind, source, expected) in cases {
        let rows = fold_events(&[create_event(1, target_kind, &[]), add_retired_ids(source, &[1])]);
        assert_eq!(rows[0].get_lifecycle(), expected);
    }
}

#[test]
fn retires_ignores_values_that_are_not_ids() {
    let mut events = [create_event(1, Decision, &[]), create_event(2, Note, &[]), create_event(3, Note, &[])];
    events[1].set_field(field::RETIRES, true);
    events[2].set_field(field::RETIRES, serde_json::json!([1, "text", null]));
    assert_live_ids(&events, LiveSet::ActiveDecisions, &[1]);
}

#[test]
fn fold_is_independent_of_event_order() {
    const EVENT_COUNT: u128 = 30;
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut events = Vec::new();
        for id in 0..EVENT_COUNT {
            let refs: Vec<u128> = (0..random.usize(..3)).map(|_| random.u128(..EVENT_COUNT + 2)).collect();
            let mut event = create_event(id, EventKind::ALL[random.usize(..4)], &refs);
            event.workstream_id = WorkstreamId::new(random.u8(..2).to_string());
            event.status = random.choice([Status::Open, Status::Closed, Status::Promoted]);
            event.set_field(field::EXPLICIT, random.bool());
            if random.u8(..4) == 0 {
                let mut target_ids = vec![random.u128(..EVENT_COUNT + 2)];
                target_ids.extend(refs.first());
                event = add_retired_ids(event, &target_ids);
            }
            events.push(event);
        }
        let expected_rows = fold_events(&events);
        random.shuffle(&mut events);
        assert_eq!(fold_events(&events), expected_rows, "seed {seed}");
    }
}
