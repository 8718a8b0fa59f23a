use super::{get_listed_project, get_project_key};
use crate::support::{TEST_PROJECT_KEY, TEST_REMOTE_URL, TestEnvironment, TextAssertions};

/// Returns the adopted repo `api`, and a detached clone of it in `spike`.
fn create_detached_clone() -> (TestEnvironment, TestEnvironment) {
    let api = TestEnvironment::with_adopted_repo();
    let spike = api.create_repo_with_remote("spike", TEST_REMOTE_URL);
    spike.emit_event("decision", "shared before detaching");
    spike.capture_stdout("project detach").assert_contains("now has its own project, spike (");
    (api, spike)
}

#[test]
fn detached_checkout_has_its_own_ledger_and_workstream() {
    let (api, spike) = create_detached_clone();
    spike.emit_event("decision", "only in the spike");
    spike.capture_stdout("render").assert_contains("only in the spike").assert_not_contains("shared");
    api.capture_stdout("render").assert_contains("shared").assert_not_contains("only in the spike");
    assert_ne!(api.adopt_and_get_workstream_id(), spike.adopt_and_get_workstream_id());
    assert_eq!(get_listed_project(&api, &get_project_key(&spike))["detached"], true);
}

#[test]
fn worktrees_and_their_pins_follow() {
    let api = TestEnvironment::with_adopted_repo();
    let feature = api.create_worktree("feature");
    let old_workstream_id = feature.adopt_and_get_workstream_id();
    api.capture_stdout("project detach").assert_contains("api-2 (");
    let project_key = get_project_key(&api);
    assert_eq!(feature.read_file(".director/repo-key").trim(), project_key);
    assert_eq!(get_project_key(&feature), project_key);
    assert_ne!(feature.adopt_and_get_workstream_id(), old_workstream_id);
}

#[test]
fn detachment_survives_git_clean_and_stale_pin() {
    let (_, spike) = create_detached_clone();
    let project_key = get_project_key(&spike);
    let workstream_id = spike.adopt_and_get_workstream_id();
    spike.run_git("clean -fdxq");
    assert_eq!(get_project_key(&spike), project_key);
    spike.write_file(".director/repo-key", TEST_PROJECT_KEY);
    assert_eq!(get_project_key(&spike), project_key);
    assert_eq!(spike.adopt_and_get_workstream_id(), workstream_id);
}

#[test]
fn detachment_survives_move() {
    let (api, spike) = create_detached_clone();
    let project_key = get_project_key(&spike);
    api.with_home_directory().run_shell("mv spike moved").assert_success();
    assert_eq!(get_project_key(&api.with_directory(api.get_home_path("moved"))), project_key);
}

#[test]
fn detached_project_captures_no_other_clone() {
    let (api, spike) = create_detached_clone();
    spike.emit_event("note", "a write records the origin of other projects");
    std::fs::remove_dir_all(api.get_hub_path(&format!("projects/{TEST_PROJECT_KEY}"))).unwrap();
    assert_eq!(get_project_key(&api.create_repo_with_remote("third", TEST_REMOTE_URL)), TEST_PROJECT_KEY);
}

#[test]
fn repeated_detach_keeps_project() {
    let (_, spike) = create_detached_clone();
    let project_key = get_project_key(&spike);
    spike.capture_stdout("project detach").assert_contains("already has its own project");
    assert_eq!(get_project_key(&spike), project_key);
}

#[test]
fn merge_joins_detached_project_again() {
    let (api, spike) = create_detached_clone();
    spike.emit_event("decision", "from the spike");
    api.capture_stdout("project merge spike --into api");
    assert_eq!(get_project_key(&spike), TEST_PROJECT_KEY);
    api.capture_stdout("render").assert_contains("from the spike");
}

#[test]
fn detach_with_read_only_git_directory_creates_no_project() {
    let api = TestEnvironment::with_adopted_repo();
    api.with_read_only_directory("api/.git", || api.run_director("project detach"))
        .assert_failure(1, "director.json");
    assert_eq!(api.capture_stdout("project list").lines().count(), 1);
}

#[test]
fn detach_names_resume_point_that_stays_in_previous_project() {
    let repo = TestEnvironment::with_adopted_repo();
    let handoff_id = repo.emit_event("handoff", "half of the migration");
    repo.capture_stderr("project detach").assert_contains(&format!("`director show {handoff_id}`"));
    repo.capture_stdout(&format!("show {handoff_id}")).assert_contains("half of the migration");
    repo.get_session_context().assert_not_contains("half of the migration");
}
