//! Which workstream a checkout belongs to.

mod branch_reuse;
mod detached;
mod jj;
mod model;
pub(crate) mod resume_points;

use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

/// Creates an adopted repo on the branch `work`, three commits ahead of `main`.
fn create_repo_on_work_branch() -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    repo.run_git("switch -qc work");
    repo.run_shell("set -e; for n in 1 2 3; do echo $n > f; git add f; git commit -qm $n; done")
        .assert_success();
    repo
}

#[track_caller]
fn assert_live_workstream(checkout: &TestEnvironment, id_prefix: &str) {
    let workstream_id = checkout.adopt_and_get_workstream_id();
    assert!(workstream_id.starts_with(id_prefix), "{workstream_id} does not start with {id_prefix}");
    checkout
        .with_home_directory()
        .capture_stdout("status")
        .assert_contains(&format!("{workstream_id} · active"));
}

#[test]
fn branch_switch_changes_workstream_and_pin() {
    let repo = TestEnvironment::new().create_repo("api");
    let main_workstream_id = repo.adopt_and_get_workstream_id();
    let handoff_id = repo.emit_event("handoff", "on main");

    repo.run_git("switch -qc feature/x");
    repo.get_session_context().assert_contains("has no resume point");
    let pinned_id = repo.read_file(".director/workstream-id");
    pinned_id.assert_contains("api-feature-x-");
    assert_eq!(pinned_id.trim(), repo.adopt_and_get_workstream_id());

    repo.run_git("switch -q main");
    repo.get_session_context().assert_contains(&format!("Your own resume point is {handoff_id}"));
    assert_eq!(repo.read_file(".director/workstream-id").trim(), main_workstream_id);
}

#[test]
fn branch_rename_keeps_workstream() {
    let repo = create_repo_on_work_branch();
    let workstream_id = repo.adopt_and_get_workstream_id();
    repo.run_git("branch -m renamed");
    repo.capture_stdout("status").assert_not_contains("gone");
    assert_eq!(repo.adopt_and_get_workstream_id(), workstream_id);
}

#[test]
fn rebase_in_progress_keeps_workstream() {
    let repo = create_repo_on_work_branch();
    let workstream_id = repo.adopt_and_get_workstream_id();
    repo.run_shell("git rebase -x false HEAD~2").assert_exit_code(1);
    repo.run_git("status").assert_contains("rebase in progress");
    assert_eq!(repo.adopt_and_get_workstream_id(), workstream_id);
}

#[test]
fn bisect_in_progress_keeps_workstream() {
    let repo = create_repo_on_work_branch();
    let workstream_id = repo.adopt_and_get_workstream_id();
    repo.run_git("bisect start HEAD main");
    assert_eq!(repo.adopt_and_get_workstream_id(), workstream_id);
}

#[test]
fn detached_head_workstream_is_named_after_commit() {
    let repo = create_repo_on_work_branch();
    repo.adopt_repo();
    repo.run_git("switch -q --detach");
    let commit_hash = repo.run_git("rev-parse HEAD");
    repo.adopt_and_get_workstream_id().assert_contains(&format!("api-detached-{}-", &commit_hash[..7]));
}

#[test]
fn id_pinned_by_go_director_belongs_to_current_branch() {
    let repo = TestEnvironment::new().create_repo("api");
    let pinned_id = "api-oldname-12345678";
    repo.write_file(".director/repo-key", format!("{TEST_PROJECT_KEY}\n"));
    repo.write_file(".director/workstream-id", format!("{pinned_id}\n"));
    assert_eq!(repo.adopt_and_get_workstream_id(), pinned_id);
    assert_eq!(repo.run_git("status --porcelain"), "");

    repo.run_git("switch -qc other");
    repo.adopt_and_get_workstream_id().assert_contains("api-other-");
    repo.run_git("switch -q main");
    assert_eq!(repo.adopt_and_get_workstream_id(), pinned_id);
}

#[test]
fn submodule_workstream_is_named_after_submodule() {
    let outer_repo = TestEnvironment::new().create_repo("outer");
    outer_repo.create_repo("lib");
    outer_repo.run_git("-c protocol.file.allow=always submodule add -q \"$HOME/lib\" vendor/lib");
    assert_live_workstream(&outer_repo.with_directory("vendor/lib"), "lib-main-");
}

#[test]
fn worktree_of_bare_repo_is_named_after_bare_repo() {
    let home = TestEnvironment::new();
    home.create_repo("lib");
    home.run_git("clone -q --bare lib store.git");
    home.run_git("-C store.git worktree add -q ../tree main");
    assert_live_workstream(&home.with_directory("tree"), "store-main-");
}

#[test]
fn unborn_branch_has_workstream() {
    let home = TestEnvironment::new();
    home.run_git("init -q unborn");
    assert_live_workstream(&home.with_directory("unborn"), "unborn-main-");
}

#[test]
fn reftable_repo_has_workstream() {
    let home = TestEnvironment::new();
    let init_output = home.run_shell("git init -q --ref-format=reftable table");
    if init_output.get_exit_code() != 0 {
        // Git before 2.45 has no reftable support. Any other failure fails the test.
        init_output.assert_failure(129, "ref-format");
        return;
    }
    let repo = home.with_directory("table");
    repo.run_git("commit -q --allow-empty -m start");
    repo.run_git("switch -qc topic");
    assert_live_workstream(&repo, "table-topic-");
}
