//! `pin`, `unpin` and `emit --pin`.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::json;

use crate::support::events::{create_id_at, create_id_seconds_ago, format_event_line, get_unix_seconds};
use crate::support::fuzz::get_seed_range;
use crate::support::{TestEnvironment, TextAssertions};

fn list_pinned_ids(repo: &TestEnvironment) -> Vec<String> {
    let state = repo.run_director("render --json").assert_success().parse_json();
    let mut ids = Vec::new();
    for record in state["decisions"].as_array().unwrap() {
        if record["pinned"] == true {
            ids.push(record["event"]["id"].as_str().unwrap().to_owned());
        }
    }
    ids
}

#[test]
fn pinned_decision_reaches_session_under_newer_ones() {
    let repo = TestEnvironment::with_adopted_repo();
    let body = format!("Never write to billing. {}That is the reason.", "detail ".repeat(40));
    let id = create_id_seconds_ago(9000);
    repo.append_to_log(format_event_line(&id, "decision", json!({"body": body})));
    for age_seconds in 1..300 {
        let fields = json!({"body": "detail ".repeat(20)});
        repo.append_to_log(format_event_line(&create_id_seconds_ago(age_seconds), "decision", fields));
    }
    repo.get_session_context().assert_not_contains("billing");

    repo.capture_stderr(&format!("pin {id}")).assert_contains(&format!("pinned {id} Never write"));
    repo.get_session_context().assert_contains(&format!("## Pinned decisions\n- {id} {body}\n"));
    repo.capture_stderr(&format!("unpin {id}")).assert_contains(&format!("unpinned {id}"));
    repo.get_session_context().assert_not_contains("billing");
}

#[test]
fn show_and_json_report_pin_but_render_does_not() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_event("decision --pin", "use cursors");
    repo.capture_stdout(&format!("show {id}")).assert_contains("\npinned: true\n");
    let response = repo.run_director(&format!("show --json {id}")).assert_success().parse_json();
    assert_eq!(response["record"]["pinned"], true);

    let digest = repo.capture_stdout("render");
    repo.run_director(&format!("unpin {id}")).assert_success();
    repo.capture_stdout(&format!("show {id}")).assert_not_contains("pinned");
    assert_eq!(repo.capture_stdout("render"), digest);
}

#[test]
fn pin_passes_to_decision_that_go_director_wrote() {
    let repo = TestEnvironment::with_adopted_repo();
    let first_id = repo.emit_event("decision --pin", "use offsets");
    let second_id = create_id_seconds_ago(60);
    repo.append_to_log(format_event_line(
        &second_id,
        "decision",
        json!({"refs": [first_id], "body": "use pages"}),
    ));
    assert_eq!(list_pinned_ids(&repo), [&*second_id]);
    let third_id = repo.emit_event(&format!("decision --refs {second_id}"), "use cursors");
    assert_eq!(list_pinned_ids(&repo), [third_id]);
}

#[test]
fn promotion_ends_pin() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_event("decision --pin", "use cursors");
    repo.run_director(&format!("promote {id} --to docs/api.md")).assert_success();
    assert!(list_pinned_ids(&repo).is_empty());
}

#[test]
fn unpin_overrides_pin_from_clock_that_is_ahead() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_event("decision", "use cursors");
    repo.append_to_log(format_event_line(&create_id_seconds_ago(-600), "note", json!({"pins": id})));
    repo.run_director(&format!("unpin {id}")).assert_success();
    assert!(list_pinned_ids(&repo).is_empty());
}

#[test]
fn invalid_target_is_refused_without_writing() {
    let repo = TestEnvironment::with_adopted_repo();
    let note_id = repo.emit_event("note", "context");
    let retired_id = repo.emit_event("decision", "use offsets");
    let plain_id = repo.emit_event(&format!("decision --refs {retired_id}"), "use cursors");
    let pinned_id = repo.emit_event("decision --pin", "never write to billing");
    let log = repo.read_log();

    repo.run_director(&format!("pin {plain_id} {note_id}")).assert_failure(2, "only a decision");
    repo.run_director(&format!("pin {retired_id}")).assert_failure(2, &format!("superseded by {plain_id}"));
    repo.run_director(&format!("pin {pinned_id}")).assert_failure(2, "already pinned");
    repo.run_director(&format!("unpin {plain_id}")).assert_failure(2, "not pinned");
    repo.run_director("emit --type note --pin text").assert_failure(2, "--pin");
    assert_eq!(repo.read_log(), log);
}

/// Returns the lines of a random history, and the decisions that are pinned at its end.
fn generate_history(rng: &mut Rng) -> (Vec<String>, Vec<String>) {
    let start_time = get_unix_seconds() - 1000;
    let mut lines = Vec::new();
    let mut decision_ids: Vec<String> = Vec::new();
    let mut superseded_ids = BTreeSet::new();
    let mut ids_with_pin = BTreeSet::new();
    for index in 0..12 {
        let id = create_id_at(start_time + index, 1);
        let refs: BTreeSet<&String> = (0..rng.usize(..3)).filter_map(|_| rng.choice(&decision_ids)).collect();
        let is_initially_pinned = rng.u8(..6) == 0;
        lines.push(format_event_line(&id, "decision", json!({"refs": refs, "pinned": is_initially_pinned})));
        let mut has_pin =
            is_initially_pinned || refs.iter().any(|target_id| ids_with_pin.contains(*target_id));
        superseded_ids.extend(refs.into_iter().cloned());
        for note_index in 0..rng.i64(-1..3) {
            has_pin = rng.bool();
            let fields = if has_pin { json!({"pins": id}) } else { json!({"unpins": id}) };
            let note_id = create_id_at(start_time + 100 * (note_index + 1) + index, 1);
            lines.push(format_event_line(&note_id, "note", fields));
        }
        if has_pin {
            ids_with_pin.insert(id.clone());
        }
        decision_ids.push(id);
    }
    (lines, ids_with_pin.difference(&superseded_ids).cloned().collect())
}

#[test]
fn pins_converge_for_any_order_of_arrival() {
    let repo = TestEnvironment::with_adopted_repo();
    for seed in get_seed_range(40) {
        let mut rng = Rng::with_seed(seed);
        let (mut lines, expected_ids) = generate_history(&mut rng);
        // A few late lines leave the index usable, which a complete shuffle rarely does.
        let late_count = if rng.bool() { rng.usize(1..3) } else { lines.len() };
        for _ in 0..late_count {
            let line = lines.remove(rng.usize(..lines.len()));
            lines.push(line);
        }
        let (indexed_lines, appended_lines) = lines.split_at(lines.len() - rng.usize(1..4));

        repo.write_log(indexed_lines.concat());
        list_pinned_ids(&repo);
        repo.append_to_log(appended_lines.concat());
        assert_eq!(list_pinned_ids(&repo), expected_ids, "seed {seed}");
    }
}
