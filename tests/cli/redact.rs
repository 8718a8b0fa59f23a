//! `redact`.

use serde_json::json;

use crate::support::events::{SECONDS_PER_DAY, create_id_at, create_id_seconds_ago, format_event_line};
use crate::support::files::{assert_no_file_contains, find_files_containing};
use crate::support::{TestEnvironment, TextAssertions};

const SECRET: &str = "hunter2";

/// Asserts that the secret is in both the log and a repair backup, and in no file after `redact`.
#[track_caller]
fn assert_redaction_removes_secret(repo: &TestEnvironment, event_id: &str) {
    repo.append_to_log("truncated");
    repo.run_director("repair").assert_success();
    repo.run_director("render").assert_success();
    let hub_directory = repo.get_hub_path("");
    assert!(find_files_containing(&hub_directory, SECRET).len() >= 2);

    repo.capture_stderr(&format!("redact {event_id}")).assert_not_contains(SECRET);
    assert_no_file_contains(&hub_directory, SECRET);
}

#[test]
fn redact_removes_each_text_field_of_handoff_from_all_files() {
    for (flags, body) in [("", SECRET), ("--next hunter2", "x"), ("--stage hunter2", "x")] {
        let repo = TestEnvironment::with_adopted_repo();
        let handoff_id = repo.emit_event(&format!("handoff {flags}"), body);
        assert_redaction_removes_secret(&repo, &handoff_id);
        repo.capture_stdout("board").assert_not_contains(SECRET);
    }
}

#[test]
fn redact_removes_body_of_each_event_type_from_all_files() {
    for event_type in ["decision", "open-item", "note --to all"] {
        let repo = TestEnvironment::with_adopted_repo();
        let event_id = repo.emit_event(event_type, SECRET);
        assert_redaction_removes_secret(&repo, &event_id);
    }
}

#[test]
fn redact_removes_close_reason_and_answer_from_all_files() {
    for arguments in ["resolve --why hunter2 ID", "reply ID hunter2"] {
        let repo = TestEnvironment::with_adopted_repo();
        let question_id = repo.emit_escalation("which password?");
        let event_id = repo.run_director(&arguments.replace("ID", &question_id)).parse_event_id();
        assert_redaction_removes_secret(&repo, &event_id);
    }
}

#[test]
fn redact_preserves_effect_of_event() {
    let repo = TestEnvironment::with_adopted_repo();
    let superseded_id = repo.emit_event("handoff", "earlier");
    let handoff_id = repo.emit_event("handoff", "the password is hunter2");
    repo.capture_stdout("render").assert_contains(SECRET);

    repo.run_director(&format!("redact {handoff_id}")).assert_success();
    repo.capture_stdout("render")
        .assert_contains(&handoff_id)
        .assert_contains("[redacted]")
        .assert_not_contains(&superseded_id);
}

#[test]
fn redact_overwrites_in_place_and_appends_audit_note() {
    let repo = TestEnvironment::with_adopted_repo();
    let event_id = repo.emit_event("handoff --next hunter2", "the password is hunter2");
    let original_length = repo.read_log().len();

    let audit_id = repo.run_director(&format!("redact {event_id} --why leaked")).parse_event_id();
    repo.capture_stdout(&format!("show {audit_id}")).assert_contains(&event_id).assert_contains("leaked");
    assert_eq!(repo.read_log().find(&format!("{{\"id\":\"{audit_id}")), Some(original_length));
}

#[test]
fn redact_removes_copy_in_reopened_item() {
    let repo = TestEnvironment::with_adopted_repo();
    let item_id = repo.emit_event("open-item", "rotate hunter2");
    repo.run_director(&format!("resolve {item_id}")).assert_success();
    let copy_id = repo.run_director(&format!("reopen {item_id} --why 'not done'")).parse_event_id();

    repo.capture_stderr(&format!("redact {item_id}"))
        .assert_contains(&format!("redacted {copy_id}"))
        .assert_not_contains(SECRET);
    repo.read_log().assert_not_contains(SECRET);
}

#[test]
fn redact_removes_area_recipient_and_promotion_target_from_all_files() {
    for arguments in
        ["emit --type note --area hunter2 x", "emit --type note --to hunter2 x", "promote ID --to hunter2.md"]
    {
        let repo = TestEnvironment::with_adopted_repo();
        let decision_id = repo.emit_event("decision", "use cursors");
        let event_id = repo.run_director(&arguments.replace("ID", &decision_id)).parse_event_id();
        assert_redaction_removes_secret(&repo, &event_id);
    }
}

#[test]
fn redact_of_copy_reaches_original_and_lists_both() {
    let repo = TestEnvironment::with_adopted_repo();
    let item_id = repo.emit_event("open-item", "rotate hunter2");
    repo.run_director(&format!("resolve {item_id}")).assert_success();
    let copy_id = repo.run_director(&format!("reopen {item_id}")).parse_event_id();

    repo.capture_stderr(&format!("redact {copy_id}"))
        .assert_contains(&format!("redacted {copy_id}"))
        .assert_contains(&format!("redacted {item_id}"));
    repo.read_log().assert_not_contains(SECRET);
}

#[test]
fn redact_keeps_handoffs_that_only_have_same_body() {
    let repo = TestEnvironment::with_adopted_repo();
    let first_id = repo.emit_event("handoff --next hunter2", "see the plan");
    let second_id = repo.emit_event("handoff --next announce", "see the plan");

    repo.capture_stderr(&format!("redact {first_id}")).assert_not_contains(&second_id);
    repo.capture_stdout(&format!("show {second_id}"))
        .assert_contains("see the plan")
        .assert_contains("announce");
}

#[test]
fn redact_keeps_reason_of_item_reopened_after_redaction() {
    let repo = TestEnvironment::with_adopted_repo();
    let item_id = repo.emit_event("open-item", "rotate hunter2");
    repo.run_director(&format!("resolve {item_id}")).assert_success();
    repo.run_director(&format!("redact {item_id}")).assert_success();
    repo.run_director(&format!("reopen {item_id} --why 'not rotated yet'")).assert_success();

    repo.run_director(&format!("redact {item_id}")).assert_success();
    repo.read_log().assert_contains("not rotated yet");
}

#[test]
fn redact_of_question_removes_its_area_from_answer() {
    let repo = TestEnvironment::with_adopted_repo();
    let question_id = repo.emit_event("open-item --risk escalate --area hunter2", "which region?");
    let answer_id = repo.run_director(&format!("reply {question_id} Frankfurt")).parse_event_id();

    repo.capture_stderr(&format!("redact {question_id}")).assert_contains(&format!("area of {answer_id}"));
    repo.read_log().assert_not_contains(SECRET).assert_contains("Frankfurt");
}

#[test]
fn redact_finds_copies_of_format_version_1() {
    let repo = TestEnvironment::with_adopted_repo();
    let start_time = 1_750_000_000;
    let [item_id, reopened_id, related_id, handoff_id, retiring_id] =
        [0, 1, 2, 3, 4].map(|index| create_id_at(start_time + index, 1));
    let copy_id = create_id_at(start_time + 4, 1000);
    let handoff_timestamp = jiff::Timestamp::from_second(start_time + 3).unwrap();
    for (id, event_type, fields) in [
        (&item_id, "open-item", json!({"body": SECRET})),
        (&reopened_id, "open-item", json!({"body": "hunter2\n\nReopened: again", "refs": [item_id]})),
        (&related_id, "open-item", json!({"body": "a related item", "refs": [item_id]})),
        (&handoff_id, "handoff", json!({"body": SECRET})),
        (&retiring_id, "handoff", json!({"body": "another position"})),
        (&copy_id, "handoff", json!({"body": SECRET, "refs": [handoff_id], "ts": handoff_timestamp})),
    ] {
        repo.append_to_log(format_event_line(id, event_type, fields));
    }

    repo.capture_stderr(&format!("redact {item_id}")).assert_contains(&reopened_id);
    repo.capture_stderr(&format!("redact {handoff_id}")).assert_contains(&copy_id);
    repo.read_log()
        .assert_not_contains(SECRET)
        .assert_contains("a related item")
        .assert_contains("another position");
}

#[test]
fn redact_reaches_backup_of_event_whose_id_was_repaired() {
    let repo = TestEnvironment::with_adopted_repo();
    let future_id = create_id_seconds_ago(-400 * SECONDS_PER_DAY);
    repo.append_to_log(format_event_line(&future_id, "decision", json!({"body": SECRET})));
    repo.capture_stdout("repair").assert_contains(&future_id);
    assert_redaction_removes_secret(&repo, &repo.collect_listed_ids("log")[0]);
}

#[test]
fn redact_removes_opened_report() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_script(repo.get_home_path("bin/xdg-open"), "exit 0");
    let event_id = repo.emit_event("decision", SECRET);
    repo.run_director("report --open").assert_success();
    let report_path = repo.get_home_path("director-report.html");
    repo.read_file(&report_path).assert_contains(SECRET);

    repo.run_director(&format!("redact {event_id}")).assert_success();
    assert!(!report_path.exists());
}
