//! The project of a session whose working directory is not in it.

use serde_json::json;

use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

const LIBRARY_KEY: &str = "git.example-acme-library";

fn add_submodule(repo: &TestEnvironment) -> TestEnvironment {
    repo.create_repo("library");
    repo.run_git("-c protocol.file.allow=always submodule -q add \"$HOME/library\" vendor/library");
    let submodule = repo.with_directory("vendor/library");
    submodule.run_git("remote set-url origin https://git.example/acme/library");
    submodule
}

#[track_caller]
fn assert_writes_to(directory: &TestEnvironment, project_key: &str) {
    directory.capture_stderr("emit --type note x").assert_contains(&format!("→ {project_key} · "));
}

#[test]
fn session_writes_to_own_project_from_adopted_submodule() {
    let repo = TestEnvironment::with_adopted_repo();
    let submodule = add_submodule(&repo).with_interactive_session("s1");
    repo.get_session_context();
    submodule.adopt_and_get_workstream_id().assert_contains("library-main-");
    assert_writes_to(&submodule, TEST_PROJECT_KEY);
}

#[test]
fn session_without_hooks_writes_to_superproject_from_unadopted_submodule() {
    let submodule = add_submodule(&TestEnvironment::with_adopted_repo());
    assert_writes_to(&submodule.with_interactive_session("s1"), TEST_PROJECT_KEY);
}

#[test]
fn session_that_starts_in_adopted_submodule_writes_to_it() {
    let submodule = add_submodule(&TestEnvironment::with_adopted_repo());
    submodule.adopt_repo();
    submodule.get_session_context();
    assert_writes_to(&submodule.with_interactive_session("s1"), LIBRARY_KEY);
}

#[test]
fn command_outside_session_writes_to_submodule() {
    assert_writes_to(&add_submodule(&TestEnvironment::with_adopted_repo()), LIBRARY_KEY);
}

#[test]
fn session_command_in_sibling_repo_writes_to_that_repo() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.get_session_context();
    assert_writes_to(&repo.create_adopted_repo("library").with_interactive_session("s1"), LIBRARY_KEY);
}

#[test]
fn tool_hook_in_other_repo_does_not_register_session_there() {
    let repo = TestEnvironment::with_adopted_repo();
    let library = repo.create_adopted_repo("library");
    repo.get_session_context();
    library.run_hook("posttooluse", json!({}));
    let status = repo.run_director("status --json").parse_json();
    assert_eq!(status["workstreams"][0]["sessions"], 1);
    assert_eq!(status["workstreams"][1]["project"], LIBRARY_KEY);
    assert_eq!(status["workstreams"][1]["sessions"], 0);
}

#[test]
fn compaction_in_other_repo_restores_own_project() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("decision", "of the own project");
    repo.get_session_context();
    let response = repo.create_adopted_repo("library").run_hook("sessionstart", json!({"source": "compact"}));
    response.to_string().assert_contains("of the own project");
}

#[test]
fn session_in_parent_directory_is_told_adopted_repos() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.create_adopted_repo("library");
    repo.create_repo("unadopted");
    repo.with_home_directory()
        .get_session_context()
        .assert_contains(&format!("- api/: project api ({TEST_PROJECT_KEY})"))
        .assert_contains(LIBRARY_KEY)
        .assert_not_contains("unadopted");
}

#[test]
fn emit_in_parent_directory_fails_and_lists_adopted_repos() {
    let home = TestEnvironment::with_adopted_repo().with_home_directory();
    home.run_director("emit --type note x").assert_failure(1, "these adopted repos: api");
}
