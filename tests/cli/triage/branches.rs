//! Old items of merged or deleted branches.

use serde_json::json;

use super::{list_finding_ids, list_findings, run_suggested_commands};
use crate::support::events::{SECONDS_PER_DAY, create_id_seconds_ago, format_event_line};
use crate::support::{TestEnvironment, TextAssertions};

/// Returns the id of a 30-day-old item of the checkout's workstream.
fn append_old_item(checkout: &TestEnvironment) -> String {
    let item_id = create_id_seconds_ago(30 * SECONDS_PER_DAY);
    let fields = json!({"workstream": checkout.adopt_and_get_workstream_id(), "body": "rename the flag"});
    checkout.append_to_log(format_event_line(&item_id, "open-item", fields));
    item_id
}

fn create_branch_with_commit(repo: &TestEnvironment) -> TestEnvironment {
    let worktree = repo.create_worktree("topic");
    worktree.write_file("topic.txt", "content");
    worktree.run_git("add topic.txt");
    worktree.run_git("commit -q -m topic");
    worktree
}

#[test]
fn old_item_is_listed_once_its_branch_is_merged() {
    let repo = TestEnvironment::with_adopted_repo();
    append_old_item(&create_branch_with_commit(&repo));
    assert!(list_findings(&repo, "").is_empty());

    repo.run_git("merge -q --no-ff topic -m merge");
    repo.capture_stdout("triage").assert_contains("evidence: opened 30d ago on topic, which was merged");
    run_suggested_commands(&repo);
}

#[test]
fn item_of_deleted_branch_is_listed_only_if_old() {
    let repo = TestEnvironment::with_adopted_repo();
    let worktree = create_branch_with_commit(&repo);
    let old_id = append_old_item(&worktree);
    worktree.emit_event("open-item", "write the migration guide");
    repo.run_git("worktree remove ../topic");
    repo.run_git("branch -D topic");
    assert_eq!(list_finding_ids(&repo, ""), [old_id]);
    assert!(list_findings(&repo, "--older-than 60d").is_empty());
}

#[test]
fn item_of_default_branch_is_not_listed_after_checkout_is_deleted() {
    let repo = TestEnvironment::with_adopted_repo();
    append_old_item(&repo);
    let home = repo.with_home_directory();
    std::fs::remove_dir_all(&repo.working_directory).unwrap();
    home.capture_stdout("status").assert_contains("gone");
    assert!(list_findings(&home, "").is_empty());
}
