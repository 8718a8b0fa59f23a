//! `promote`.

use crate::support::{TestEnvironment, TextAssertions};

#[track_caller]
fn promote_decision(repo: &TestEnvironment, decision_id: &str, target: &str) -> String {
    repo.run_director(&format!("promote {decision_id} --to {target}")).parse_event_id()
}

#[test]
fn promote_replaces_decision_with_marker() {
    let repo = TestEnvironment::with_adopted_repo();
    let decision_id = repo.emit_event("decision", "use cursors");
    promote_decision(&repo, &decision_id, "docs/a.md");

    repo.capture_stdout("render")
        .assert_contains("promoted → docs/a.md (1 decision)")
        .assert_not_contains("use cursors");
    let response = repo.run_director(&format!("show --json {decision_id}")).parse_json();
    assert_eq!(response["record"]["promoted_to"], "docs/a.md");
}

#[test]
fn promote_retires_nothing_when_one_decision_is_superseded() {
    let repo = TestEnvironment::with_adopted_repo();
    let active_id = repo.emit_event("decision", "active");
    let superseded_id = repo.emit_event("decision", "old");
    repo.emit_event(&format!("decision --refs {superseded_id}"), "new");
    repo.run_director(&format!("promote {active_id} {superseded_id} --to docs/a.md"))
        .assert_failure(2, &superseded_id);
    repo.capture_stdout("render").assert_contains(&active_id);
}

#[test]
fn promote_rejects_target_outside_repo() {
    let repo = TestEnvironment::with_adopted_repo();
    let decision_id = repo.emit_event("decision", "x");
    for target in ["/etc/a", "~/a", "C:a", r"'\\host\a'", "file:///a", "docs/../../a"] {
        repo.run_director(&format!("promote {decision_id} --to {target}")).assert_failure(2, "URL");
    }
}

#[test]
fn promote_rejects_promoted_decision() {
    let repo = TestEnvironment::with_adopted_repo();
    let decision_id = repo.emit_event("decision", "x");
    promote_decision(&repo, &decision_id, "docs/a.md");
    repo.run_director(&format!("promote {decision_id} --to docs/b.md")).assert_failure(2, "docs/a.md");
}

#[test]
fn promote_rejects_promote_marker() {
    let repo = TestEnvironment::with_adopted_repo();
    let marker_id = promote_decision(&repo, &repo.emit_event("decision", "x"), "docs/a.md");
    repo.run_director(&format!("promote {marker_id} --to docs/b.md")).assert_failure(2, &marker_id);
}

#[test]
fn promote_accepts_decision_whose_marker_was_superseded() {
    let repo = TestEnvironment::with_adopted_repo();
    let decision_id = repo.emit_event("decision", "x");
    let marker_id = promote_decision(&repo, &decision_id, "docs/a.md");
    repo.emit_event(&format!("decision --refs {marker_id}"), "the doc moved");
    promote_decision(&repo, &decision_id, "https://wiki.example/b");
    repo.capture_stdout("render").assert_contains("promoted → https://wiki.example/b");
}
