//! `status`: liveness, and that no escalation is hidden.

use std::fs;

use jiff::Timestamp;
use serde_json::json;

use crate::support::events::{
    SECONDS_PER_DAY, SECONDS_PER_HOUR, create_id_seconds_ago, format_event_line, get_unix_seconds,
};
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

/// Writes a session row with only the fields that Go Director always sets.
fn write_session_row(repo: &TestEnvironment, workstream_id: &str, age_seconds: i64) {
    let heartbeat = Timestamp::from_second(get_unix_seconds() - age_seconds).unwrap();
    let row = json!({"workstream": workstream_id, "uuid": workstream_id, "heartbeat": heartbeat});
    repo.write_file(repo.get_hub_path(&format!("fleet/{workstream_id}--s-0.json")), row.to_string());
}

#[test]
fn status_derives_liveness_from_heartbeat_age() {
    let repo = TestEnvironment::new().create_repo("api");
    write_session_row(&repo, "a", 3 * SECONDS_PER_HOUR);
    write_session_row(&repo, "b", 6 * SECONDS_PER_HOUR);
    write_session_row(&repo, "c", 13 * SECONDS_PER_DAY);
    assert_eq!(
        repo.capture_stdout("status"),
        "a · active · 3h ago · ok\nb · idle · 6h ago · ok\nc · dormant · 13d ago · ok\n"
    );
}

#[test]
fn status_ignores_corrupt_session_row() {
    let repo = TestEnvironment::new().create_repo("api");
    write_session_row(&repo, "a", 3 * SECONDS_PER_HOUR);
    repo.write_file(repo.get_hub_path("fleet/broken.json"), "{");
    assert_eq!(repo.capture_stdout("status"), "a · active · 3h ago · ok\n");
}

#[test]
fn status_counts_event_as_activity() {
    let repo = TestEnvironment::new().create_repo("api");
    write_session_row(&repo, "c", 13 * SECONDS_PER_DAY);
    repo.append_to_log(format_event_line(&create_id_seconds_ago(120), "note", json!({"workstream": "c"})));
    repo.capture_stdout("status").assert_contains("c · active · 2m ago");
}

/// Creates seven escalations in the checkout's workstream, and an old one in a workstream without a row.
fn create_repo_with_escalations() -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    for index in 0..7 {
        repo.emit_escalation(&format!("question {index}"));
    }
    let fields = json!({"risk": "escalate", "body": "forgotten"});
    repo.append_to_log(format_event_line(&create_id_seconds_ago(90 * SECONDS_PER_DAY), "open-item", fields));
    repo
}

#[track_caller]
fn assert_status_counts_all_escalations(repo: &TestEnvironment) {
    let status = repo.capture_stdout("status");
    assert_eq!(status.lines().count(), 2, "{status}");
    status
        .assert_contains("blocked(7): question 0")
        .assert_contains("; +2 more")
        .assert_contains("other · dormant · 90d ago · blocked(1): forgotten");
}

#[test]
fn status_counts_escalations_of_completed_workstream() {
    let repo = create_repo_with_escalations();
    repo.run_director(&format!("done --workstream {}", repo.adopt_and_get_workstream_id())).assert_success();
    assert_status_counts_all_escalations(&repo);
}

#[test]
fn status_counts_escalations_without_fleet_files() {
    let repo = create_repo_with_escalations();
    fs::remove_dir_all(repo.get_hub_path("fleet")).unwrap();
    assert_status_counts_all_escalations(&repo);
}

#[test]
fn removed_worktree_is_gone_and_keeps_its_escalation() {
    let repo = TestEnvironment::with_adopted_repo();
    let worktree = repo.create_worktree("spike");
    let workstream_id = worktree.adopt_and_get_workstream_id();
    let item_id = worktree.emit_escalation("which region?");
    repo.run_git("worktree remove ../spike");

    let hint = format!("/director:complete {workstream_id}");
    repo.capture_stdout("status").assert_contains(&format!(
        "{workstream_id} · gone · just now · blocked(1): which region? ({item_id}) · 1 open item(s) — {hint}"
    ));
    repo.get_session_context().assert_contains(&hint);
    repo.with_home_directory()
        .capture_stdout(&format!("open-items --workstream {workstream_id}"))
        .assert_contains(&item_id);
}

#[test]
fn status_marks_workstream_gone_after_packed_branch_is_deleted() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.run_git("switch -qc topic");
    let workstream_id = repo.adopt_and_get_workstream_id();
    repo.run_git("switch -q main");
    repo.run_git("pack-refs --all");
    repo.capture_stdout("status").assert_not_contains("gone");

    repo.run_git("branch -qD topic");
    repo.capture_stdout("status").assert_contains(&format!("{workstream_id} · gone"));
}

#[test]
fn status_keeps_workstream_active_after_subdirectory_rename() {
    let repo = TestEnvironment::with_adopted_repo();
    let row = json!({
        "workstream": "old",
        "uuid": "s",
        "repo_key": TEST_PROJECT_KEY,
        "branch": "main",
        "dir": repo.resolve_path("renamed-away"),
        "heartbeat": Timestamp::now(),
    });
    repo.write_file(repo.get_hub_path("fleet/old--s-0.json"), row.to_string());
    repo.capture_stdout("status").assert_contains("old · active");
}

#[test]
fn status_keeps_workstream_active_after_worktree_move() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.create_worktree("side").emit_event("note", "x");
    for script in ["git worktree move ../side ../moved", "git worktree remove ../moved && git switch -q side"]
    {
        repo.run_shell(script).assert_success();
        repo.capture_stdout("status").assert_contains("api-side").assert_not_contains("gone");
    }
}

#[test]
fn status_keeps_workstream_active_after_repo_move() {
    let repo = TestEnvironment::with_adopted_repo();
    let home = repo.with_home_directory();
    fs::rename(home.resolve_path("api"), home.resolve_path("moved")).unwrap();
    home.with_directory("moved")
        .capture_stdout("status")
        .assert_contains("api-main")
        .assert_not_contains("gone");
}

#[test]
fn status_keeps_workstream_of_removed_worktree_active_after_repo_move() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.create_worktree("side").emit_event("note", "x");
    repo.run_git("worktree remove ../side");
    repo.run_git("switch -q side");
    repo.capture_stdout("status").assert_not_contains("gone");

    let home = repo.with_home_directory();
    fs::rename(home.resolve_path("api"), home.resolve_path("moved")).unwrap();
    let status = home.with_directory("moved").capture_stdout("status");
    status.lines().find(|line| line.starts_with("api-side")).unwrap().assert_not_contains("gone");
}
