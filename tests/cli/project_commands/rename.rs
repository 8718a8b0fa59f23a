use serde_json::json;

use super::{append_filler_events, create_two_projects, get_listed_project, get_project_key, remove_caches};
use crate::support::events::{create_id_seconds_ago, format_event_line};
use crate::support::files::assert_no_file_contains;
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

#[test]
fn new_name_selects_project_and_key_stays() {
    let (api, web) = create_two_projects();
    api.emit_event("decision", "use sqlite");
    assert_eq!(web.capture_stdout("project rename api billing"), "git.example-acme-api is named billing\n");
    web.capture_stdout("render --project billing").assert_contains("use sqlite");
    web.capture_stdout("board").assert_contains("billing");
    web.run_director("render --project api").assert_failure(2, "the hub has no project api");
    assert_eq!(get_project_key(&api), TEST_PROJECT_KEY);
}

#[test]
fn name_or_key_of_another_project_is_refused() {
    let (api, _) = create_two_projects();
    for name in ["WEB", "git.example-acme-web"] {
        api.run_director(&format!("project rename {name}")).assert_failure(2, "already the name or key");
    }
}

#[test]
fn invalid_name_is_refused() {
    let api = TestEnvironment::with_adopted_repo();
    api.run_director("project rename 'two words'").assert_failure(2, "the name is invalid");
    assert_eq!(get_listed_project(&api, TEST_PROJECT_KEY)["events"], 0);
}

#[test]
fn rename_in_repo_that_is_not_adopted_is_refused() {
    let repo = TestEnvironment::new().create_repo("api");
    repo.run_director("project rename shop").assert_failure(2, "the hub has no project");
}

#[test]
fn rename_overrides_note_from_the_future() {
    let api = TestEnvironment::with_adopted_repo();
    api.append_to_log(format_event_line(
        &create_id_seconds_ago(-600),
        "note",
        json!({"project_name": "early"}),
    ));
    api.capture_stdout("project rename late");
    assert_eq!(get_listed_project(&api, TEST_PROJECT_KEY)["name"], "late");
}

#[test]
fn name_survives_deletion_and_corruption_of_cache() {
    let api = TestEnvironment::with_adopted_repo();
    api.capture_stdout("project rename shop");
    append_filler_events(&api);
    let cache_path = api.get_hub_path(&format!("cache/{TEST_PROJECT_KEY}.settings"));
    assert_eq!(get_listed_project(&api, TEST_PROJECT_KEY)["name"], "shop");
    assert!(cache_path.exists());
    assert_eq!(get_listed_project(&api, TEST_PROJECT_KEY)["name"], "shop");
    api.write_file(&cache_path, "{");
    assert_eq!(get_listed_project(&api, TEST_PROJECT_KEY)["name"], "shop");
    remove_caches(&api);
    assert_eq!(get_listed_project(&api, TEST_PROJECT_KEY)["name"], "shop");
}

#[test]
fn redacted_rename_restores_earlier_name() {
    let api = TestEnvironment::with_adopted_repo();
    api.capture_stdout("project rename shop");
    api.capture_stdout("project rename codename");
    append_filler_events(&api);
    let note_id = api.collect_listed_ids("log --grep codename").remove(0);
    api.run_director(&format!("redact {note_id}")).assert_success();
    assert_eq!(get_listed_project(&api, TEST_PROJECT_KEY)["name"], "shop");
    assert_no_file_contains(&api.get_hub_path(""), "codename");
}

#[test]
fn rename_in_sandbox_applies_after_delivery() {
    let api = TestEnvironment::with_adopted_repo();
    api.with_read_only_hub(|| api.capture_stderr("project rename shop")).assert_contains("pending");
    assert_eq!(get_listed_project(&api, TEST_PROJECT_KEY)["name"], "shop");
}

#[test]
fn project_notes_stay_out_of_session_context_and_status() {
    let api = TestEnvironment::with_adopted_repo();
    api.capture_stdout("project rename shop");
    api.get_session_context().assert_not_contains("renamed the project");
    assert_eq!(api.capture_stdout("status").lines().count(), 1);
}
