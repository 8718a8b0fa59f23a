//! A branch on another machine is the same workstream only if it is the same branch.

use super::{connect_to_remote, sync_machines};
use crate::support::TestEnvironment;
use crate::workstream_id::resume_points::{
    assert_resume_points, clone_origin, create_origin, get_workstream_id, run_script,
};

const HANDOFF: &str = "first hotfix";
const DELETE: &str = "git switch -q main; git branch -qD hotfix";
const FETCH: &str = "git fetch -q origin; git switch -q hotfix";

/// Returns two synced machines with clones of one repo. The first has a handoff on the branch `hotfix`.
fn create_hotfix_on_laptop(desktop_directory: &str, setup_script: &str) -> [TestEnvironment; 2] {
    let laptop_home = TestEnvironment::new();
    create_origin(&laptop_home);
    laptop_home.run_git("init -q --bare remote.git");
    let laptop = clone_origin(&laptop_home, &laptop_home, "api", "");
    let desktop = clone_origin(&TestEnvironment::new(), &laptop_home, desktop_directory, "");
    for machine in [&laptop, &desktop] {
        machine.adopt_repo();
        machine.write_config("[sync]\nauto = false\n");
        connect_to_remote(machine, &laptop);
    }
    run_script(&laptop, &format!("git switch -qc hotfix; {setup_script}"));
    laptop.emit_event("handoff", HANDOFF);
    sync_machines(&[&laptop, &desktop]);
    [laptop, desktop]
}

/// Asserts that the current branch of `machine` has no resume point, before and after a sync.
#[track_caller]
fn assert_new_workstream(machine: &TestEnvironment, other_machine: &TestEnvironment) {
    machine.get_session_context();
    assert_resume_points(machine, &[]);
    sync_machines(&[machine, other_machine, machine]);
    assert_resume_points(machine, &[]);
}

#[test]
fn pushed_branch_has_resume_point_on_other_machine() {
    let [_laptop, desktop] = create_hotfix_on_laptop("other", "commit a; git push -qu origin hotfix");
    run_script(&desktop, FETCH);
    assert_resume_points(&desktop, &[HANDOFF]);
}

#[test]
fn new_branch_does_not_inherit_from_branch_deleted_on_other_machine() {
    for desktop_directory in ["api", "other"] {
        let [laptop, desktop] = create_hotfix_on_laptop(desktop_directory, ":");
        run_script(&laptop, DELETE);
        sync_machines(&[&laptop, &desktop]);
        desktop.run_git("switch -qc hotfix");
        assert_new_workstream(&desktop, &laptop);
    }
}

#[test]
fn new_branch_does_not_inherit_from_branch_with_other_commits() {
    let [laptop, desktop] = create_hotfix_on_laptop("api", ":");
    run_script(&laptop, "commit a; git switch -q main");
    sync_machines(&[&laptop, &desktop]);
    desktop.run_git("switch -qc hotfix");
    assert_new_workstream(&desktop, &laptop);
}

#[test]
fn recreated_branch_does_not_inherit_while_other_machine_has_old_branch() {
    let [laptop, desktop] = create_hotfix_on_laptop("other", "git push -qu origin hotfix");
    run_script(&desktop, FETCH);
    desktop.emit_event("note", "on the old branch");
    sync_machines(&[&desktop]);
    run_script(&laptop, &format!("{DELETE}; git switch -qc hotfix"));
    assert_new_workstream(&laptop, &desktop);
    assert_resume_points(&desktop, &[HANDOFF]);
}

#[test]
fn second_branch_of_one_name_is_one_workstream_on_both_machines() {
    for should_sync_before_checkout in [true, false] {
        let [laptop, desktop] = create_hotfix_on_laptop("other", "commit a");
        run_script(
            &laptop,
            &format!("{DELETE}; git switch -qc hotfix; commit b; git push -qu origin hotfix"),
        );
        laptop.emit_event("handoff", "second hotfix");
        if should_sync_before_checkout {
            sync_machines(&[&laptop, &desktop]);
        }
        run_script(&desktop, FETCH);
        desktop.get_session_context();
        sync_machines(&[&desktop, &laptop, &desktop]);
        assert_resume_points(&laptop, &["second hotfix"]);
        assert_resume_points(&desktop, &["second hotfix"]);
    }
}

#[test]
fn detached_worktrees_of_two_machines_stay_separate() {
    let machines = create_hotfix_on_laptop("api", ":");
    let mut tasks = Vec::new();
    for machine in &machines {
        machine.run_git("worktree add -q --detach ../task main");
        let task = machine.with_directory(machine.get_home_path("task"));
        task.emit_event("note", "text");
        tasks.push(task);
    }
    sync_machines(&[&tasks[0], &tasks[1], &tasks[0]]);
    assert_ne!(get_workstream_id(&tasks[0]), get_workstream_id(&tasks[1]));
}
