use serde_json::json;

use super::{WEB_PROJECT_KEY, create_two_projects, get_listed_project, merge_api_into_web};
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

#[test]
fn list_prints_one_line_for_each_project() {
    let (api, web) = create_two_projects();
    api.emit_event("decision", "use sqlite");
    api.emit_escalation("which region?");
    web.capture_stdout("project archive");
    assert_eq!(
        api.with_home_directory().capture_stdout("project list"),
        "api · git.example-acme-api · git.example/acme/api · 2 event(s), 1 decision(s), 1 open, 1 need you · just now\n\
         web · git.example-acme-web · git.example/acme/web · 1 event(s), 0 decision(s), 0 open, 0 need you · just now · \
         archived\n"
    );
}

#[test]
fn list_of_empty_hub_says_so() {
    assert_eq!(TestEnvironment::new().capture_stdout("project list"), "(no projects)\n");
}

#[test]
fn list_json_has_counts_and_state() {
    let api = TestEnvironment::with_adopted_repo();
    let expected = json!({
        "project": TEST_PROJECT_KEY, "name": "api", "remote": "git.example/acme/api", "state": "active",
        "merged_into": null, "detached": false, "events": 0, "decisions": 0, "open_items": 0, "needs_you": 0,
        "last_active": null,
    });
    assert_eq!(get_listed_project(&api, TEST_PROJECT_KEY), expected);
}

#[test]
fn list_names_target_of_merged_project() {
    let (api, _) = create_two_projects();
    merge_api_into_web(&api);
    api.capture_stdout("project list").assert_contains("acme/api · merged into git.example-acme-web\n");
    assert_eq!(get_listed_project(&api, TEST_PROJECT_KEY)["merged_into"], WEB_PROJECT_KEY);
}
