//! The second copy of a pending write, in the temporary directory.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use super::{clear_temp_directory, find_written_files_containing};
use crate::support::files::{find_files_containing, list_files};
use crate::support::{TEST_PROJECT_KEY, TEST_REMOTE_URL, TestEnvironment, TextAssertions};

const BODY: &str = "written in a sandbox";

fn emit_pending_decision(repo: &TestEnvironment) {
    repo.with_read_only_hub(|| repo.emit_event("decision", BODY));
}

/// Runs a hook in a directory that has no relation to the writer's.
fn deliver_from_home(repo: &TestEnvironment) {
    repo.with_home_directory().run_hook("posttooluse", json!({}));
}

/// Asserts that the log has the write once, and that no copy and no warning remains.
#[track_caller]
fn assert_delivered_once(repo: &TestEnvironment) {
    assert_eq!(repo.read_log().matches(BODY).count(), 1);
    assert_eq!(find_written_files_containing(repo, BODY), [repo.get_log_path()]);
    assert_eq!(repo.get_doctor_findings("pending"), "");
}

/// Returns the directory of the only pending write, after removing the worktree's copy.
fn create_write_with_only_temp_copy(repo: &TestEnvironment) -> PathBuf {
    emit_pending_decision(repo);
    repo.run_git("clean -fdxq");
    let paths = list_files(&repo.get_temp_path());
    assert_eq!(paths.len(), 1);
    paths[0].parent().unwrap().to_owned()
}

#[track_caller]
fn assert_write_ignored(repo: &TestEnvironment, expected_warning: &str) {
    repo.capture_stdout("render").assert_not_contains(BODY);
    repo.get_doctor_findings("pending").assert_contains("warn ").assert_contains(expected_warning);
}

#[test]
fn delivery_from_any_directory_removes_both_copies() {
    let repo = TestEnvironment::with_adopted_repo();
    emit_pending_decision(&repo);
    deliver_from_home(&repo);
    assert_delivered_once(&repo);
    assert_eq!(fs::read_dir(repo.get_temp_path()).unwrap().count(), 0);
}

#[test]
fn write_survives_removal_of_worktree_copy() {
    for command_line in ["clean -fdxq", "stash -q --all", "worktree remove ."] {
        let repo = TestEnvironment::with_adopted_repo();
        let worktree = repo.create_worktree("task");
        emit_pending_decision(&worktree);
        worktree.run_git(command_line);
        deliver_from_home(&repo);
        assert_delivered_once(&repo);
    }
}

#[test]
fn sandboxed_read_shows_write_after_git_clean() {
    let repo = TestEnvironment::with_adopted_repo();
    create_write_with_only_temp_copy(&repo);
    repo.with_read_only_hub(|| repo.capture_stdout("render")).assert_contains(BODY);
}

#[test]
fn write_from_plain_directory_is_delivered() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file("../house/notes/file", "");
    let flags = format!("note --project {TEST_PROJECT_KEY}");
    repo.with_read_only_hub(|| repo.with_directory("../house/notes").emit_event(&flags, BODY));
    deliver_from_home(&repo);
    assert_delivered_once(&repo);
}

#[test]
fn write_from_new_clone_is_delivered() {
    let repo = TestEnvironment::with_adopted_repo();
    emit_pending_decision(&repo.create_repo_with_remote("clone", TEST_REMOTE_URL));
    deliver_from_home(&repo);
    assert_delivered_once(&repo);
}

#[test]
fn write_from_removed_clone_does_not_record_remote_of_enclosing_repo() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.create_repo("outer");
    emit_pending_decision(&repo.create_repo_with_remote("outer/clone", TEST_REMOTE_URL));
    fs::remove_dir_all(repo.get_home_path("outer/clone")).unwrap();
    deliver_from_home(&repo);
    assert_delivered_once(&repo);
    repo.read_file(repo.get_hub_path(&format!("projects/{TEST_PROJECT_KEY}/origin.json")))
        .assert_not_contains("acme/outer");
}

#[test]
fn copy_recreated_by_git_before_delivery_causes_no_warning() {
    let repo = TestEnvironment::with_adopted_repo();
    emit_pending_decision(&repo);
    repo.run_shell("git stash -q --all && git stash pop -q").assert_success();
    repo.get_doctor_findings("pending").assert_contains("1 write(s)").assert_not_contains("ignored");
    deliver_from_home(&repo);
    assert_delivered_once(&repo);
}

#[test]
fn copy_restored_after_delivery_is_removed() {
    let repo = TestEnvironment::with_adopted_repo();
    emit_pending_decision(&repo);
    repo.run_git("stash -q --all");
    deliver_from_home(&repo);
    repo.run_git("stash pop -q");
    assert_eq!(repo.get_doctor_findings("pending"), "");
    repo.run_director("status").assert_success();
    assert_delivered_once(&repo);
}

#[test]
fn write_is_delivered_if_tmpdir_differs_in_sandbox() {
    let repo = TestEnvironment::with_adopted_repo();
    create_write_with_only_temp_copy(&repo.with_env("TMPDIR", repo.get_home_path("sandbox-temp")));
    deliver_from_home(&repo);
    assert_delivered_once(&repo);
}

#[test]
fn copy_in_tmpdir_is_removed_by_process_with_other_tmpdir() {
    let repo = TestEnvironment::with_adopted_repo();
    let sandbox_temp_path = repo.get_home_path("sandbox-temp");
    fs::create_dir_all(repo.get_temp_path()).unwrap();
    repo.with_read_only_directory(".tmp", || {
        emit_pending_decision(&repo.with_env("TMPDIR", &sandbox_temp_path))
    });
    assert_eq!(find_files_containing(&sandbox_temp_path, BODY).len(), 1);
    repo.run_hook("posttooluse", json!({}));
    assert_delivered_once(&repo);
}

#[test]
fn write_is_not_delivered_to_other_hub() {
    let repo = TestEnvironment::with_adopted_repo();
    emit_pending_decision(&repo);
    let other_hub = repo.with_env("DIRECTOR_HUB", repo.get_home_path("other-hub"));
    other_hub.adopt_repo();
    other_hub.capture_stdout("render").assert_not_contains(BODY);
    deliver_from_home(&repo);
    assert_delivered_once(&repo);
}

#[test]
fn file_copied_into_temp_directory_is_ignored() {
    let repo = TestEnvironment::with_adopted_repo();
    let directory = create_write_with_only_temp_copy(&repo);
    repo.with_directory(directory).run_shell("cp *.json copy && mv copy *.json").assert_success();
    assert_write_ignored(&repo, "ignored");
}

#[test]
fn temp_directory_that_others_can_access_is_refused() {
    let repo = TestEnvironment::with_adopted_repo();
    let directory = create_write_with_only_temp_copy(&repo);
    repo.with_directory(directory).run_shell("chmod 777 .").assert_success();
    assert_write_ignored(&repo, "other users can access it");
}

#[test]
fn symlinked_temp_directory_is_not_read() {
    let repo = TestEnvironment::with_adopted_repo();
    let directory = create_write_with_only_temp_copy(&repo);
    fs::rename(&directory, repo.get_home_path("target")).unwrap();
    repo.create_symlink(repo.get_home_path("target"), directory);
    assert_write_ignored(&repo, "is a symlink");
}

#[test]
fn symlinked_temp_directory_is_not_written() {
    let repo = TestEnvironment::with_adopted_repo();
    let directory = create_write_with_only_temp_copy(&repo);
    clear_temp_directory(&repo);
    let target_path = repo.get_home_path("target");
    fs::create_dir(&target_path).unwrap();
    repo.create_symlink(&target_path, directory);

    let stderr = repo.with_read_only_hub(|| repo.capture_stderr("emit --type decision later"));
    stderr.assert_contains("the only copy").assert_contains("is a symlink");
    assert_eq!(fs::read_dir(target_path).unwrap().count(), 0);
    repo.run_hook("posttooluse", json!({}));
    repo.read_log().assert_contains("later");
}
