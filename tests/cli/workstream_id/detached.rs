//! Worktrees on a detached head.

use super::resume_points::{assert_resume_points, get_workstream_id, run_script};
use crate::support::{TestEnvironment, TextAssertions};

fn add_detached_worktree(repo: &TestEnvironment, name: &str) -> TestEnvironment {
    repo.run_git(&format!("worktree add -q --detach ../{name}"));
    repo.with_directory(repo.get_home_path(name))
}

/// Returns a repo that has the branch `existing`, and a detached worktree with the handoff `task`.
fn create_task() -> (TestEnvironment, TestEnvironment) {
    let repo = TestEnvironment::with_adopted_repo();
    run_script(&repo, "commit a; git branch existing");
    let task = add_detached_worktree(&repo, "task");
    task.emit_event("handoff", "task");
    (repo, task)
}

#[test]
fn detached_worktrees_at_one_commit_have_separate_resume_points() {
    let (repo, task) = create_task();
    let other_task = add_detached_worktree(&repo, "other");
    other_task.emit_event("handoff", "other task");
    repo.run_git("switch -q --detach");
    assert_resume_points(&task, &["task"]);
    assert_resume_points(&other_task, &["other task"]);
    assert_resume_points(&repo, &[]);
}

#[test]
fn detached_worktree_keeps_resume_point_at_other_commits_and_paths() {
    let (repo, task) = create_task();
    run_script(&task, "commit b; git switch -q --detach HEAD~2; git clean -qfdx");
    repo.run_git("worktree move ../task ../moved");
    assert_resume_points(&repo.with_directory(repo.get_home_path("moved")), &["task"]);
}

#[test]
fn new_worktree_at_reused_path_has_no_resume_point() {
    let (repo, task) = create_task();
    let removed_id = get_workstream_id(&task);
    repo.run_git("worktree remove ../task");
    assert_resume_points(&add_detached_worktree(&repo, "task"), &[]);
    repo.capture_stdout("status").assert_contains(&format!("{removed_id} · gone"));
}

#[test]
fn removed_worktree_is_gone_while_another_is_at_its_commit() {
    let (repo, task) = create_task();
    let removed_id = get_workstream_id(&task);
    let other_id = add_detached_worktree(&repo, "other").adopt_and_get_workstream_id();
    repo.run_git("worktree remove ../task");
    repo.capture_stdout("status")
        .assert_contains(&format!("{removed_id} · gone"))
        .assert_contains(&format!("{other_id} · active"));
}

#[test]
fn branch_created_from_detached_worktree_keeps_resume_point() {
    for script in [
        "git switch -qc fix",
        "commit b; git branch fix; git switch -q fix; commit c",
        "git switch -qc fix main~",
        "git switch -qc draft; git branch -m fix",
    ] {
        let (repo, task) = create_task();
        run_script(&task, script);
        assert_resume_points(&task, &["task"]);
        run_script(&repo, "git worktree remove ../task; git switch -q fix");
        assert_resume_points(&repo, &["task"]);
    }
}

#[test]
fn workstream_is_not_gone_after_branch_is_created_from_detached_worktree() {
    let (_repo, task) = create_task();
    task.run_git("switch -qc fix");
    task.capture_stdout("status").assert_contains(&format!("{} · active", get_workstream_id(&task)));
}

#[test]
fn branch_created_from_detached_main_worktree_keeps_resume_point() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.run_git("switch -q --detach");
    repo.emit_event("handoff", "task");
    repo.run_git("switch -qc fix");
    assert_resume_points(&repo, &["task"]);
    repo.run_git("switch -q --detach");
    assert_resume_points(&repo, &[]);
}

#[test]
fn existing_branch_does_not_take_over_detached_workstream() {
    let (_repo, task) = create_task();
    task.run_git("switch -q existing");
    assert_resume_points(&task, &[]);
    task.run_git("switch -q --detach");
    assert_resume_points(&task, &["task"]);
}

#[test]
fn detached_worktree_has_same_id_inside_and_outside_sandbox() {
    let repo = TestEnvironment::with_adopted_repo();
    let task = add_detached_worktree(&repo, "task");
    let sandbox_id =
        task.with_read_only_hub(|| task.with_read_only_directory("api/.git", || get_workstream_id(&task)));
    run_script(&task, "commit a");
    task.get_session_context();
    assert_eq!(task.read_file(".director/workstream-id").trim(), sandbox_id);
}

#[test]
fn detached_worktree_keeps_id_that_was_pinned_earlier() {
    let repo = TestEnvironment::with_adopted_repo();
    let task = add_detached_worktree(&repo, "task");
    task.write_file(".director/workstream-id", "api-detached-1234567-12345678\n");
    assert_eq!(get_workstream_id(&task), "api-detached-1234567-12345678");
    task.run_git("clean -qfdx");
    assert_eq!(get_workstream_id(&task), "api-detached-1234567-12345678");
}
