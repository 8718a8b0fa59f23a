//! `project list`, `rename`, `archive`, `restore`, `merge` and `detach`.

mod agent_sessions;
mod archive;
mod detach;
mod list;
mod merge;
mod rename;
mod synced_hubs;

use std::fs;

use serde_json::Value;

use crate::support::events::{create_id_seconds_ago, format_event_line};
use crate::support::{TEST_PROJECT_KEY, TestEnvironment};

const WEB_PROJECT_KEY: &str = "git.example-acme-web";

/// Creates the adopted repos `api` and `web` in one hub.
fn create_two_projects() -> (TestEnvironment, TestEnvironment) {
    let api = TestEnvironment::with_adopted_repo();
    let web = api.create_adopted_repo("web");
    (api, web)
}

/// Returns the entry of `project list --json` for `project_key`.
#[track_caller]
fn get_listed_project(environment: &TestEnvironment, project_key: &str) -> Value {
    let response = environment.run_director("project list --json").parse_json();
    let projects = response["projects"].as_array().unwrap();
    projects.iter().find(|project| project["project"] == project_key).unwrap().clone()
}

#[track_caller]
fn get_project_key(checkout: &TestEnvironment) -> String {
    checkout.run_director("render --json").parse_json()["project"].as_str().unwrap().to_owned()
}

/// Appends an event to the log of `api` as Go Director does, and returns its id.
fn append_foreign_event(environment: &TestEnvironment, event_type: &str, fields: Value) -> String {
    let id = create_id_seconds_ago(1);
    environment.append_to_log(format_event_line(&id, event_type, fields));
    id
}

/// Makes the log of `api` long enough to need a cache of its settings.
fn append_filler_events(environment: &TestEnvironment) {
    for age_seconds in 1000..1100 {
        let fields = serde_json::json!({"body": "filler ".repeat(50)});
        environment.append_to_log(format_event_line(&create_id_seconds_ago(age_seconds), "note", fields));
    }
}

fn remove_caches(environment: &TestEnvironment) {
    fs::remove_dir_all(environment.get_hub_path("cache")).unwrap();
}

fn read_project_log(environment: &TestEnvironment, project_key: &str) -> String {
    environment.read_file(environment.get_hub_path(&format!("projects/{project_key}/log.ndjson")))
}

#[track_caller]
fn merge_api_into_web(environment: &TestEnvironment) -> String {
    environment.capture_stdout(&format!("project merge {TEST_PROJECT_KEY} --into {WEB_PROJECT_KEY}"))
}
