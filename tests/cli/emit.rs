//! `emit`.

use serde_json::json;

use crate::support::events::{SECONDS_PER_HOUR, create_id_seconds_ago, format_event_line};
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

#[track_caller]
fn assert_nothing_written(repo: &TestEnvironment) {
    assert!(!repo.get_hub_path("").exists());
    assert!(!repo.resolve_path(".director").exists());
}

#[test]
fn emit_names_project_and_workstream_on_stderr() {
    let repo = TestEnvironment::with_adopted_repo();
    let workstream_id = repo.adopt_and_get_workstream_id();
    assert_eq!(
        repo.capture_stderr("emit --type note x"),
        format!("→ {TEST_PROJECT_KEY} · {workstream_id}\n")
    );
}

#[test]
fn emit_accepts_flags_after_body() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.run_director("emit use cursors --type decision --area api").parse_event_id();
    repo.capture_stdout("render").assert_contains(&format!("## decisions\n- {id} [api] use cursors\n"));
}

#[test]
fn emit_accepts_body_starting_with_hyphen() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.run_director("emit --risk= '- first item' --type decision").parse_event_id();
    repo.capture_stdout(&format!("show {id}")).assert_contains("\n\n- first item\n");
}

#[test]
fn emit_rejects_invalid_arguments_without_writing() {
    let repo = TestEnvironment::new().create_repo("api");
    let unknown_id = create_id_seconds_ago(0);
    for (arguments, keyword) in [
        ("--type idea x", "idea"),
        ("--type note", "body"),
        ("--type note '  '", "body"),
        ("--type note --risk escalate x", "risk"),
        ("--type note --stage beta x", "stage"),
        ("--type note --refs nonsense x", "nonsense"),
        (&format!("--type note --refs {unknown_id} x"), &unknown_id),
        ("--type note --project nowhere x", "nowhere"),
    ] {
        repo.run_director(&format!("emit {arguments}")).assert_failure(2, keyword);
    }
    assert_nothing_written(&repo);
}

#[test]
fn emit_rejects_invalid_stdin_without_writing() {
    let repo = TestEnvironment::new().create_repo("api");
    repo.with_stdin("x".repeat(65_537)).run_director("emit --type note -").assert_failure(2, "limit");
    repo.with_stdin(b"\xff").run_director("emit --type note -").assert_failure(2, "UTF-8");
    repo.run_shell("yes | director emit --type note -").assert_failure(2, "limit");
    assert_nothing_written(&repo);
}

#[test]
fn emit_accepts_body_at_size_limit() {
    let repo = TestEnvironment::with_adopted_repo();
    let body = "x".repeat(65_536);
    repo.emit_event("note", &body);
    repo.read_log().assert_contains(&body);
}

#[test]
fn emit_rejects_too_many_refs() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_event("note", "target");
    let refs = [&id[..8]; 10_001].join(",");
    repo.run_director(&format!("emit --type note --refs {refs} x")).assert_failure(2, "limit");
}

/// Emits two handoffs that both replace a third, and returns their ids.
fn emit_parallel_handoffs(repo: &TestEnvironment) -> [String; 2] {
    let root_id = repo.emit_event("handoff", "root");
    ["left", "right"].map(|body| repo.emit_event(&format!("handoff --refs {root_id}"), body))
}

#[test]
fn emit_keeps_parallel_handoffs_with_common_predecessor() {
    let repo = TestEnvironment::with_adopted_repo();
    emit_parallel_handoffs(&repo);
    repo.capture_stdout("render")
        .assert_contains("left")
        .assert_contains("right")
        .assert_not_contains("root")
        .assert_contains("(2 parallel positions");
}

#[test]
fn emit_replaces_each_handoff_in_repeated_refs() {
    let repo = TestEnvironment::with_adopted_repo();
    let [left_id, right_id] = emit_parallel_handoffs(&repo);
    repo.capture_stderr(&format!("emit --type handoff --refs {left_id} --refs {right_id} joined"))
        .assert_contains(&format!("replaced {left_id}"))
        .assert_contains(&format!("replaced {right_id}"));
}

#[test]
fn emit_conclude_retires_handoff_and_older_ones() {
    let repo = TestEnvironment::with_adopted_repo();
    let [_, newer_id] = emit_parallel_handoffs(&repo);
    repo.emit_event(&format!("note --conclude {newer_id}"), "done");
    repo.capture_stdout("render").assert_contains("## handoffs\n(none)");
}

#[test]
fn emit_replaces_previous_handoff_after_clock_moves_back() {
    let repo = TestEnvironment::with_adopted_repo();
    let future_id = create_id_seconds_ago(-SECONDS_PER_HOUR);
    let fields = json!({"workstream": repo.adopt_and_get_workstream_id(), "body": "stale"});
    repo.append_to_log(format_event_line(&future_id, "handoff", fields));

    // Only an event that retires the future one gets an id above it.
    assert!(repo.emit_event("note", "from the clock") < future_id);
    repo.emit_event("handoff", "fresh");
    repo.capture_stdout("render").assert_contains("fresh").assert_not_contains("stale");
}
