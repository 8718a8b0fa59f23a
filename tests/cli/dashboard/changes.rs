//! The stream that tells a page about writes.

use serde_json::json;

use crate::support::ui_server::UiServer;
use crate::support::{TestEnvironment, wait_until};

fn assert_write_is_announced(repo: &TestEnvironment, write: impl FnOnce()) {
    let server = UiServer::start(repo);
    let mut stream = server.open_change_stream();
    write();
    stream.wait_for_message();
}

#[test]
fn append_without_lock_is_announced() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("note", "first");
    assert_write_is_announced(&repo, || repo.append_to_log("\n"));
}

#[test]
fn charter_edit_is_announced() {
    let repo = TestEnvironment::with_adopted_repo();
    assert_write_is_announced(&repo, || repo.write_file(repo.get_charter_path(), "# Goal\n"));
}

#[test]
fn first_project_is_announced() {
    let repo = TestEnvironment::new().create_repo("api");
    assert_write_is_announced(&repo, || repo.adopt_repo());
}

#[test]
fn new_session_is_announced() {
    let repo = TestEnvironment::with_adopted_repo();
    assert_write_is_announced(&repo, || {
        repo.run_hook("sessionstart", json!({}));
    });
}

#[test]
fn merge_is_announced() {
    let repo = TestEnvironment::with_adopted_repo();
    let worktree = repo.create_worktree("feature");
    worktree.run_git("commit --allow-empty -m work");
    worktree.emit_event("handoff", "ready for review");
    assert_write_is_announced(&repo, || {
        repo.run_git("merge feature");
    });
}

#[test]
fn deletion_of_nested_branch_is_announced() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.run_git("branch team/first");
    repo.run_git("branch team/second");
    assert_write_is_announced(&repo, || {
        repo.run_git("branch -D team/first");
    });
}

#[test]
fn pending_write_is_announced() {
    let repo = TestEnvironment::with_adopted_repo();
    assert_write_is_announced(&repo, || {
        repo.with_read_only_hub(|| repo.emit_escalation("Frankfurt or Dublin?"));
    });
}

#[cfg(target_os = "linux")]
#[test]
fn polling_ends_with_connection() {
    let server = UiServer::start(&TestEnvironment::with_adopted_repo());
    let task_directory = format!("/proc/{}/task", server.get_process_id());
    let stream = server.open_change_stream();
    assert_eq!(std::fs::read_dir(&task_directory).unwrap().count(), 2);
    drop(stream);
    wait_until(|| std::fs::read_dir(&task_directory).unwrap().count() == 1);
}
