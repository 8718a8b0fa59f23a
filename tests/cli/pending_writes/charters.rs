//! A pending charter never discards a later edit.

use crate::support::{TestEnvironment, TextAssertions};

fn create_repo_with_charter() -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file(repo.get_charter_path(), "Goal: old\n\nRisk: old\n");
    repo
}

fn set_pending_charter(repo: &TestEnvironment, text: &str) {
    repo.with_read_only_hub(|| repo.with_stdin(text).capture_stderr("charter --set"))
        .assert_contains("pending");
}

#[test]
fn sandboxed_reads_show_pending_charter() {
    let repo = create_repo_with_charter();
    set_pending_charter(&repo, "Goal: pending\n");
    repo.with_read_only_hub(|| {
        assert_eq!(repo.capture_stdout("charter"), "Goal: pending\n");
        repo.capture_stdout("brief").assert_contains("Goal: pending");
    });
}

#[test]
fn last_pending_charter_replaces_earlier_one() {
    let repo = create_repo_with_charter();
    set_pending_charter(&repo, "Goal: first\r\n");
    set_pending_charter(&repo, "Goal: second\n");
    repo.run_director("status").assert_success();
    assert_eq!(repo.read_file(repo.get_charter_path()), "Goal: second\n");
}

#[test]
fn pending_charter_follows_pending_adoption() {
    let repo = TestEnvironment::with_adopted_repo().create_repo("web");
    repo.with_read_only_hub(|| repo.adopt_repo());
    set_pending_charter(&repo, "Goal: new\n");
    repo.run_director("status").assert_success();
    assert_eq!(repo.read_file(repo.get_hub_path("projects/git.example-acme-web/CHARTER.md")), "Goal: new\n");
}

#[test]
fn later_edit_of_other_line_is_merged() {
    let repo = create_repo_with_charter();
    set_pending_charter(&repo, "Goal: agent\n\nRisk: old\n");
    repo.write_file(repo.get_charter_path(), "Goal: old\n\nRisk: owner\n");
    assert_eq!(repo.capture_stderr("status"), "");
    assert_eq!(repo.read_file(repo.get_charter_path()), "Goal: agent\n\nRisk: owner\n");
}

#[test]
fn later_edit_of_same_line_is_kept_and_reported() {
    let repo = create_repo_with_charter();
    set_pending_charter(&repo, "Goal: agent\n\nRisk: old\n");
    repo.write_file(repo.get_charter_path(), "Goal: owner\n\nRisk: old\n");
    repo.capture_stderr("status").assert_contains("conflict");
    repo.read_file(repo.get_charter_path()).assert_contains("Goal: owner\n=======\nGoal: agent\n");
    repo.get_doctor_findings("logs").assert_contains("warn ").assert_contains("conflict");
}

#[test]
fn copy_restored_after_delivery_does_not_apply_charter_again() {
    let repo = create_repo_with_charter();
    set_pending_charter(&repo, "Goal: agent\n");
    // A move keeps the inode, so the restored file has a valid provenance hash.
    repo.run_shell("mv .director/pending ../saved").assert_success();
    assert_eq!(repo.capture_stdout("charter"), "Goal: agent\n");
    repo.write_file(repo.get_charter_path(), "Goal: owner\n");
    repo.run_shell("mv ../saved .director/pending").assert_success();
    assert_eq!(repo.capture_stdout("charter"), "Goal: owner\n");
}
