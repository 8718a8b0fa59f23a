//! Which project a checkout belongs to.

use crate::support::files::assert_no_file_contains;
use crate::support::{TEST_PROJECT_KEY, TEST_REMOTE_URL, TestEnvironment, TextAssertions};

const REMOTE_URLS_WITH_TOKEN: [&str; 4] = [
    "https://user:SECRET@git.example/acme/api.git",
    "https://git.example/acme/api.git?access_token=SECRET",
    "https://me:1234/SECRET@git.example/acme/api.git",
    "https://me:p@ss/SECRET@git.example/acme/api.git;token=SECRET",
];

fn list_project_keys(environment: &TestEnvironment) -> Vec<String> {
    let board = environment.run_director("board --json").parse_json();
    let projects = board["projects"].as_array().unwrap();
    projects.iter().map(|project| project["project"].as_str().unwrap().to_owned()).collect()
}

fn emit_in_clones(home: &TestEnvironment, remote_urls: &[&str]) {
    for (index, remote_url) in remote_urls.iter().enumerate() {
        home.create_repo_with_remote(&format!("clone{index}"), remote_url).emit_event("note", "x");
    }
}

#[test]
fn project_key_is_same_for_each_remote_url_form() {
    let home = TestEnvironment::new();
    home.run_git("config --global url.ssh://git@git.example/.insteadOf work:");
    emit_in_clones(
        &home,
        &["git@Git.Example:acme/api.git", "ssh://git@git.example:2222/acme/api/", "work:acme/api"],
    );
    assert_eq!(list_project_keys(&home), [TEST_PROJECT_KEY]);
}

#[test]
fn token_in_remote_url_never_reaches_hub() {
    let home = TestEnvironment::new();
    emit_in_clones(&home, &REMOTE_URLS_WITH_TOKEN);
    assert_eq!(list_project_keys(&home), [TEST_PROJECT_KEY]);
    assert_no_file_contains(&home.get_hub_path(""), "SECRET");
}

#[test]
fn project_key_prefers_upstream_remote() {
    let fork = TestEnvironment::new().create_repo("fork");
    fork.run_git(&format!("remote add upstream {TEST_REMOTE_URL}"));
    fork.adopt_repo();
    assert_eq!(list_project_keys(&fork), [TEST_PROJECT_KEY]);
}

#[test]
fn tracked_pins_are_ignored_and_left_unchanged() {
    let repo = TestEnvironment::new().create_repo("api");
    repo.write_file(".director/repo-key", "somebody-else\n");
    repo.write_file(".director/workstream-id", "somebody-main-00000000\n");
    repo.run_shell("git add -f .director && git commit -qm plant").assert_success();

    repo.adopt_and_get_workstream_id().assert_contains("api-main-");
    assert_eq!(list_project_keys(&repo), [TEST_PROJECT_KEY]);
    repo.run_git("diff --exit-code");
}

#[test]
fn invalid_project_key_pin_is_ignored() {
    let repo = TestEnvironment::new().create_repo("api");
    repo.write_file(".director/repo-key", "../../outside\n");
    repo.emit_event("note", "x");
    assert_eq!(list_project_keys(&repo), [TEST_PROJECT_KEY]);
}

#[test]
fn project_survives_new_remote_git_clean_and_new_worktree() {
    let repo = TestEnvironment::new().create_repo_without_remote("api");
    repo.emit_event("decision", "early");
    list_project_keys(&repo)[0].assert_contains("path-");
    repo.run_git(&format!("remote add origin {TEST_REMOTE_URL}"));
    repo.run_shell("git stash -u && git clean -qfdx").assert_success();
    let worktree = repo.create_worktree("side");

    for checkout in [&repo, &worktree] {
        checkout.emit_event("note", "x");
        checkout.capture_stdout("render").assert_contains("early");
    }
    worktree.adopt_and_get_workstream_id().assert_contains("api-side-");
    repo.run_git("worktree remove ../side");
    repo.create_repo_with_remote("clone", TEST_REMOTE_URL).capture_stdout("render").assert_contains("early");
    assert_eq!(list_project_keys(&repo).len(), 1);
}

#[track_caller]
fn assert_separate_logs(first_repo: &TestEnvironment, second_repo: &TestEnvironment) {
    first_repo.emit_event("decision", "first");
    second_repo.emit_event("decision", "second");
    first_repo.capture_stdout("render").assert_contains("first").assert_not_contains("second");
    second_repo.capture_stdout("render").assert_contains("second").assert_not_contains("first");
}

#[test]
fn remotes_with_same_slug_get_separate_logs() {
    let home = TestEnvironment::new();
    assert_separate_logs(
        &home.create_repo_with_remote("a", "https://git.example/acme/api-web"),
        &home.create_repo_with_remote("b", "https://git.example/acme-api/web"),
    );
}

#[test]
fn non_ascii_directories_get_separate_logs() {
    let home = TestEnvironment::new();
    assert_separate_logs(&home.create_repo_without_remote("東京"), &home.create_repo_without_remote("大阪"));
}

/// Creates a repo that has written events without a remote, and under two remote URLs.
fn create_repo_with_renamed_remote() -> TestEnvironment {
    let repo = TestEnvironment::new().create_repo_without_remote("api");
    repo.emit_event("decision", "the first repo");
    repo.run_git(&format!("remote add origin {TEST_REMOTE_URL}"));
    repo.emit_event("note", "x");
    repo.run_git("remote set-url origin https://git.example/acme/renamed");
    repo.emit_event("note", "x");
    repo
}

#[test]
fn clone_of_renamed_remote_finds_project() {
    let clone = create_repo_with_renamed_remote().create_repo("renamed");
    clone.capture_stdout("render").assert_contains("the first repo");
}

#[test]
fn other_repo_in_reused_directory_gets_own_project() {
    let repo = create_repo_with_renamed_remote();
    std::fs::remove_dir_all(&repo.working_directory).unwrap();
    repo.create_repo_with_remote("api", "https://git.example/acme/other")
        .capture_stdout("render")
        .assert_contains("acme-other")
        .assert_not_contains("the first repo");
}
