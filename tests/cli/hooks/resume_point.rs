//! What a session is told about its own resume point.

use serde_json::json;

use crate::support::events::{SECONDS_PER_DAY, create_id_seconds_ago, format_event_line};
use crate::support::{TestEnvironment, TextAssertions};

/// Replaces git with a script that records its calls and fails.
fn intercept_git(repo: &TestEnvironment) {
    repo.write_script(repo.get_home_path("bin/git"), "echo \"$@\" >> \"$HOME/git-calls\"; exit 1");
}

#[test]
fn resume_point_is_whole() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("handoff", &format!("{}\n\nDead ends:\n- caching", "word ".repeat(590)));
    repo.get_session_context()
        .assert_contains(" word\n  >\n  > Dead ends:\n  > - caching\n")
        .assert_not_contains("(cut:");
}

#[test]
fn resume_point_over_budget_is_cut_after_3000_bytes() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_event("handoff", &"x".repeat(20_000));
    repo.get_session_context()
        .assert_contains(&format!("  > {}\n  (cut: `director show {id}`)\n", "x".repeat(3000)));
}

#[test]
fn machine_is_named_only_if_it_is_another() {
    let laptop = TestEnvironment::with_adopted_repo().with_env("DIRECTOR_MACHINE", "laptop");
    let id = laptop.emit_event("handoff", "paused");
    laptop.get_session_context().assert_contains(&format!("{id} (written just now; no commits since)"));
    laptop
        .with_env("DIRECTOR_MACHINE", "desktop")
        .get_session_context()
        .assert_contains(&format!("{id} (written just now on the machine laptop; no commits since)"));
}

#[test]
fn commits_since_resume_point_are_counted() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("handoff", "paused");
    for commit_count in 1..=2 {
        repo.run_git("commit -q --allow-empty -m work");
        repo.get_session_context()
            .assert_contains(&format!("HEAD has gained {commit_count} commit(s) since"));
    }
}

#[test]
fn commits_are_counted_by_time_if_handoff_has_no_known_commit() {
    for head in [json!(null), json!("0".repeat(40)), json!("--all")] {
        let repo = TestEnvironment::new().create_repo("api");
        let workstream_id = repo.adopt_and_get_workstream_id();
        repo.run_git("commit -q --allow-empty -m old --date 2001-01-01T00:00:00Z");
        let fields = json!({"workstream": workstream_id, "body": "paused", "head": head});
        repo.append_to_log(format_event_line(&create_id_seconds_ago(3 * SECONDS_PER_DAY), "handoff", fields));
        repo.get_session_context().assert_contains("(written 3d ago; HEAD has gained 1 commit(s) since)");
    }
}

#[test]
fn git_is_not_started_if_head_is_that_of_handoff() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("handoff", "paused");
    intercept_git(&repo);
    repo.get_session_context().assert_contains("no commits since");
    assert!(!repo.get_home_path("git-calls").exists());
}

#[test]
fn git_is_not_started_if_head_is_that_of_last_session() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("handoff", "paused");
    repo.run_git("commit -q --allow-empty -m work");
    repo.get_session_context();
    intercept_git(&repo);
    repo.get_session_context().assert_contains("HEAD has gained 1 commit(s) since");
    assert!(!repo.get_home_path("git-calls").exists());
}
