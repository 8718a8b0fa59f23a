//! Commits that reach `main` from another branch.

use super::{assert_push_is_rejected, create_commit, create_gated_repo};
use crate::support::TestEnvironment;

const MERGE_SCRIPTS: [&str; 5] = [
    "git merge -q --no-ff feature -m merge",
    "git merge -q feature",
    "git cherry-pick main..feature",
    "git merge -q --squash feature && git commit -q --no-edit --date '@4000000000 +0000'",
    "git merge -q --squash feature && git commit -qm 'touch late' --date '@4000000000 +0000'",
];

/// Commits twice on the branch `feature`, before and after a handoff.
fn create_covered_commits(repo: &TestEnvironment) {
    create_commit(repo, "first", -5);
    repo.emit_event("handoff", "implemented");
    create_commit(repo, "second", 5);
}

#[test]
fn gate_passes_covered_branch_after_any_merge_and_deletion() {
    for script in MERGE_SCRIPTS {
        let repo = create_gated_repo();
        repo.run_git("switch -qc feature");
        create_covered_commits(&repo);
        repo.run_shell(&format!("git switch -q main && {script}")).assert_success();
        repo.run_git("push -q --dry-run backup main");
        repo.run_git("branch -qD feature");
        // The pushed first commit has no handoff, so it must count as the commit of another author.
        repo.run_git("config user.email other@git.example");
        repo.run_director("gate").assert_success();
        repo.run_git("push -q --dry-run backup main");

        create_commit(&repo, "direct", 0);
        assert_push_is_rejected(&repo, "touch direct");
    }
}

#[test]
fn gate_rejects_uncovered_commit_after_any_merge() {
    for script in MERGE_SCRIPTS {
        let repo = create_gated_repo();
        repo.run_git("switch -qc feature");
        create_covered_commits(&repo);
        create_commit(&repo, "late", 30);
        repo.run_shell(&format!("git switch -q main && {script}")).assert_success();
        repo.run_shell("git push -q backup main").assert_failure(1, "no handoff covers 1 commit");
    }
}

#[test]
fn gate_passes_merge_from_removed_worktree() {
    for script in &MERGE_SCRIPTS[..2] {
        let repo = create_gated_repo();
        create_covered_commits(&repo.create_worktree("feature"));
        repo.run_shell(script).assert_success();
        repo.run_shell("git worktree remove ~/feature && git branch -qd feature").assert_success();
        repo.run_git("push -q backup main");
    }
}

#[test]
fn gate_passes_squash_from_removed_worktree() {
    for script in &MERGE_SCRIPTS[3..] {
        let repo = create_gated_repo();
        let worktree = repo.create_worktree("feature");
        create_covered_commits(&worktree);
        worktree.emit_event("handoff", "committed");
        repo.run_shell(script).assert_success();
        repo.run_shell("git worktree remove ~/feature && git branch -qD feature").assert_success();
        repo.run_git("push -q backup main");
        repo.run_git("commit -q --allow-empty -m direct");
        assert_push_is_rejected(&repo, "direct");
    }
}

#[test]
fn gate_passes_squash_with_resolved_conflict() {
    let repo = create_gated_repo();
    create_covered_commits(&repo.create_worktree("feature"));
    create_commit(&repo, "first", -60);
    repo.run_git("push -q --no-verify backup main");
    repo.run_shell("git merge -q --squash feature").assert_exit_code(1);
    repo.run_shell("echo resolved > first && git commit -qa --no-edit").assert_success();
    repo.run_git("push -q backup main");
}

#[test]
fn handoff_of_unrelated_branch_covers_no_merged_commit() {
    let repo = create_gated_repo();
    create_commit(&repo.create_worktree("feature"), "uncovered", -5);
    repo.create_worktree("unrelated").emit_event("handoff", "paused");
    repo.run_git("merge -q --no-ff feature -m merge");
    assert_push_is_rejected(&repo, "touch uncovered");
}
