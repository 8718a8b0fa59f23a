//! A resume point follows its branch, and not the branch's name.

use std::fs;

use super::resume_points::{
    assert_resume_points, clone_origin, create_origin, get_workstream_id, list_ref_storage_options,
    list_resume_points, run_script,
};
use crate::support::{TestEnvironment, TextAssertions};

const HANDOFF: &str = "first hotfix";
const RECREATE: &str = "git switch -q main; git branch -qD hotfix; git switch -qc hotfix";
const CHECK_OUT_AGAIN: &str = "git switch -q main; git branch -qD hotfix; git switch -q hotfix";
const ADVANCE_MAIN: &str = "git switch -q main; commit later; git switch -q hotfix";

/// Creates an adopted clone on the branch `hotfix`, runs `setup_script`, and writes a handoff.
fn create_hotfix(clone_options: &str, setup_script: &str) -> TestEnvironment {
    let home = TestEnvironment::new();
    create_origin(&home);
    let repo = clone_origin(&home, &home, "api", clone_options);
    repo.adopt_repo();
    run_script(&repo, &format!("git switch -qc hotfix; {setup_script}"));
    repo.emit_event("handoff", HANDOFF);
    repo
}

/// Runs `script` after the handoff, with each kind of ref storage. Director does not run during it.
#[track_caller]
fn check_resume_points(setup_script: &str, script: &str, expected_bodies: &[&str]) {
    for clone_options in list_ref_storage_options(&TestEnvironment::new()) {
        let repo = create_hotfix(clone_options, setup_script);
        run_script(&repo, script);
        assert_eq!(list_resume_points(&repo), expected_bodies, "clone options: {clone_options}");
    }
}

#[test]
fn recreated_branch_at_same_commit_has_no_resume_point() {
    check_resume_points(":", RECREATE, &[]);
}

#[test]
fn recreated_branch_after_merge_has_no_resume_point() {
    let script =
        format!("git switch -q main; git merge -q hotfix; {RECREATE}; commit b; git push -qfu origin hotfix");
    let repo = create_hotfix("", "commit a; git push -qu origin hotfix");
    run_script(&repo, &script);
    assert_resume_points(&repo, &[]);
    check_resume_points("commit a", &format!("git switch -q main; git merge -q hotfix; {RECREATE}"), &[]);
}

#[test]
fn recreated_branch_does_not_inherit_through_commits_of_its_base_branch() {
    let recreate = "git switch -q develop; git branch -qD hotfix; git switch -qc hotfix";
    check_resume_points("commit base; git branch develop; commit a", recreate, &[]);
}

#[test]
fn branch_reset_to_another_start_point_has_no_resume_point() {
    check_resume_points("commit a", "git checkout -qB hotfix main; commit b", &[]);
}

#[test]
fn branch_recreated_after_update_ref_has_no_resume_point() {
    let repo = create_hotfix("", "commit a");
    run_script(
        &repo,
        "git switch -q main; commit b; git update-ref -d refs/heads/hotfix; git switch -qc hotfix",
    );
    assert_resume_points(&repo, &[]);
}

#[test]
fn copied_branch_has_no_resume_point() {
    let repo = create_hotfix("", "commit a");
    run_script(&repo, "git branch -c hotfix copy; git switch -q copy");
    assert_resume_points(&repo, &[]);
    repo.run_git("switch -q hotfix");
    assert_resume_points(&repo, &[HANDOFF]);
}

#[test]
fn renamed_branch_keeps_resume_point_when_its_name_is_reused() {
    for clone_options in list_ref_storage_options(&TestEnvironment::new()) {
        let repo = create_hotfix(clone_options, "commit a");
        run_script(&repo, "git branch -m renamed; git switch -qc hotfix");
        assert_resume_points(&repo, &[]);
        repo.run_git("switch -q renamed");
        assert_resume_points(&repo, &[HANDOFF]);
    }
}

#[test]
fn remote_branch_checked_out_again_keeps_resume_point() {
    check_resume_points("commit a; git push -qu origin hotfix; commit b", CHECK_OUT_AGAIN, &[HANDOFF]);
}

#[test]
fn remote_branch_keeps_resume_point_that_precedes_its_commits() {
    check_resume_points(":", &format!("commit a; git push -q origin hotfix; {CHECK_OUT_AGAIN}"), &[HANDOFF]);
}

#[test]
fn branch_reset_to_its_remote_keeps_resume_point() {
    let repo = create_hotfix("", "commit a");
    run_script(&repo, "git switch -qc other main; commit b; git push -q origin other:hotfix");
    repo.run_git("checkout -qB hotfix origin/hotfix");
    assert_resume_points(&repo, &[HANDOFF]);
}

#[test]
fn rebased_branch_keeps_resume_point() {
    check_resume_points("commit a", &format!("{ADVANCE_MAIN}; git rebase -q main"), &[HANDOFF]);
}

#[test]
fn squashed_branch_keeps_resume_point() {
    check_resume_points("commit a; commit b", "git reset -q --soft main; git commit -qm all", &[HANDOFF]);
}

#[test]
fn branch_with_expired_reflog_keeps_resume_point() {
    check_resume_points("commit a", "git reflog expire --expire=now --all; git gc -q; commit b", &[HANDOFF]);
}

#[test]
fn branch_stored_without_evidence_keeps_workstream() {
    let repo = create_hotfix("", "commit a");
    run_script(
        &repo,
        "rm -r .git/director ~/.director/fleet/branches; git config --remove-section branch.hotfix",
    );
    assert_resume_points(&repo, &[HANDOFF]);
    run_script(&repo, RECREATE);
    assert_resume_points(&repo, &[]);
}

#[test]
fn recreated_branch_has_same_id_inside_and_outside_sandbox() {
    let repo = create_hotfix("", ":");
    let old_id = get_workstream_id(&repo);
    run_script(&repo, RECREATE);
    let sandbox_id =
        repo.with_read_only_hub(|| repo.with_read_only_directory("api/.git", || get_workstream_id(&repo)));
    assert_ne!(sandbox_id, old_id);
    run_script(&repo, "commit b");
    repo.get_session_context();
    assert_eq!(repo.read_file(".director/workstream-id").trim(), sandbox_id);
}

#[test]
fn concurrent_commands_give_recreated_branch_one_id() {
    let repo = create_hotfix("", "commit a");
    run_script(&repo, RECREATE);
    let script = "for n in 1 2 3 4 5 6; do director open-items --json > ../ids.$n & done; wait; cat ../ids.*";
    let output = repo.run_shell(script).assert_success().stdout;
    assert_eq!(output.matches(&get_workstream_id(&repo)).count(), 6, "{output}");
}

#[test]
fn pin_of_deleted_branch_is_not_given_to_another_branch() {
    let repo = create_hotfix("", ":");
    run_script(&repo, "git switch -q main; git branch -qD hotfix");
    assert_resume_points(&repo.create_worktree("hotfix"), &[]);
    assert_resume_points(&repo, &[]);
}

#[test]
fn workstream_of_deleted_branch_is_gone_when_its_name_is_reused() {
    let repo = create_hotfix("", ":");
    let old_id = get_workstream_id(&repo);
    run_script(&repo, RECREATE);
    let new_id = repo.adopt_and_get_workstream_id();
    repo.capture_stdout("status")
        .assert_contains(&format!("{old_id} · gone"))
        .assert_contains(&format!("{new_id} · active"));
}

#[test]
fn unchanged_branch_and_later_commits_start_no_git_process() {
    let repo = create_hotfix("", "commit a");
    run_script(&repo, "commit b");
    repo.write_script(repo.get_home_path("bin/git"), "echo \"$@\" >> ~/git-calls");
    repo.write_file("../git-calls", "");
    assert_resume_points(&repo, &[HANDOFF]);
    assert_eq!(repo.read_file("../git-calls"), "");
}

#[test]
fn clone_in_another_directory_keeps_resume_points() {
    let repo = create_hotfix("", "commit a");
    run_script(&repo, &format!("{ADVANCE_MAIN}; git rebase -q main; git push -q origin main hotfix"));
    repo.run_git("switch -q main");
    repo.emit_event("handoff", "on main");
    fs::remove_dir_all(&repo.working_directory).unwrap();

    let clone = clone_origin(&repo, &repo, "other", "");
    assert_resume_points(&clone, &["on main"]);
    clone.run_git("switch -q hotfix");
    assert_resume_points(&clone, &[HANDOFF]);
}

#[test]
fn clone_keeps_resume_point_that_has_no_branch_record() {
    let repo = create_hotfix("", "git switch -q main");
    fs::remove_dir_all(repo.get_hub_path("fleet/branches")).unwrap();
    assert_resume_points(&clone_origin(&repo, &repo, "other", ""), &[HANDOFF]);
}

#[test]
fn new_branch_in_new_clone_has_no_resume_point() {
    let repo = create_hotfix("", ":");
    fs::remove_dir_all(&repo.working_directory).unwrap();
    for directory in ["api", "other"] {
        let clone = clone_origin(&repo, &repo, directory, "");
        clone.run_git("switch -qc hotfix");
        assert_resume_points(&clone, &[]);
    }
}
