//! Jujutsu workspaces, with the real `jj` program.

use super::resume_points::{assert_resume_points, get_workstream_id, run_script};
use crate::support::{TEST_REMOTE_URL, TestEnvironment, TextAssertions};

fn create_home_with_jj() -> TestEnvironment {
    let home = TestEnvironment::new().with_env("JJ_USER", "dev").with_env("JJ_EMAIL", "dev@git.example");
    home.create_symlink(which::which("jj").expect("jj must be on PATH"), "bin/jj");
    home
}

/// Returns a colocated repo, whose `main` has the handoff `primary`.
fn create_colocated_repo() -> TestEnvironment {
    let repo = create_home_with_jj().create_adopted_repo("api");
    repo.emit_event("handoff", "primary");
    run_script(&repo, "jj git init --colocate");
    repo
}

fn add_workspace(repo: &TestEnvironment, name: &str) -> TestEnvironment {
    run_script(repo, &format!("jj workspace add ../{name}"));
    repo.with_directory(repo.get_home_path(name))
}

#[test]
#[ignore = "needs jj"]
fn colocated_workspace_keeps_workstream_through_commits() {
    let repo = create_colocated_repo();
    for script in ["echo a > a; jj commit -m a", "jj new main; git clean -qfdx .director", "jj new 'root()'"]
    {
        run_script(&repo, script);
        assert_resume_points(&repo, &["primary"]);
    }
}

#[test]
#[ignore = "needs jj"]
fn colocated_workspace_keeps_workstream_of_deleted_bookmark() {
    let repo = create_colocated_repo();
    repo.run_git("switch -qc topic");
    repo.emit_event("handoff", "topic");
    run_script(&repo, "jj commit -m a; jj bookmark delete topic");
    assert_resume_points(&repo, &["topic"]);
    repo.capture_stdout("status").assert_not_contains("gone");
}

#[test]
#[ignore = "needs jj"]
fn secondary_workspaces_share_project_and_have_own_workstreams() {
    let repo = create_colocated_repo();
    repo.emit_event("decision", "Use cursor pagination");
    let second = add_workspace(&repo, "second");
    second.get_session_context().assert_contains("cursor pagination");
    second.emit_event("handoff", "second");
    run_script(&second, "echo a > a; jj commit -m a");

    assert_resume_points(&second, &["second"]);
    assert_resume_points(&add_workspace(&repo, "third"), &[]);
    assert_resume_points(&repo, &["primary"]);
    repo.capture_stdout("status").assert_contains(&format!("{} · active", get_workstream_id(&second)));
    assert_eq!(second.run_shell("jj file list").assert_success().stdout, "a\n");
}

#[test]
#[ignore = "needs jj"]
fn new_workspace_at_reused_path_has_no_resume_point() {
    let repo = create_colocated_repo();
    add_workspace(&repo, "second").emit_event("handoff", "second");
    run_script(&repo, "jj workspace forget second; rm -r ../second");
    assert_resume_points(&add_workspace(&repo, "second"), &[]);
}

#[test]
#[ignore = "needs jj"]
fn workspace_without_colocation_has_workstream() {
    let home = create_home_with_jj();
    run_script(
        &home,
        &format!("jj git init --no-colocate api; jj -R api git remote add origin {TEST_REMOTE_URL}"),
    );
    let repo = home.with_directory("api");
    let workstream_id = repo.adopt_and_get_workstream_id();
    workstream_id.assert_contains("api-main-");
    repo.emit_event("handoff", "primary");
    run_script(&repo, "echo a > a; jj commit -m a");
    assert_resume_points(&repo, &["primary"]);
    repo.capture_stdout("status").assert_contains(&format!("{workstream_id} · active"));
    get_workstream_id(&add_workspace(&repo, "second")).assert_contains("api-jj-second-");
}
