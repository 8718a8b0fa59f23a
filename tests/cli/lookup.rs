//! How commands find the event, project or workstream that an argument names.

use serde_json::json;

use crate::support::events::{create_id_at, create_id_seconds_ago, format_event_line, get_unix_seconds};
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

/// Returns two ids that differ only in their last character.
fn create_similar_ids() -> [String; 2] {
    let unix_seconds = get_unix_seconds();
    [create_id_at(unix_seconds, 1), create_id_at(unix_seconds, 2)]
}

#[test]
fn unknown_target_fails_without_writing() {
    let repo = TestEnvironment::new().create_repo("api");
    let unknown_id = create_id_seconds_ago(0);
    repo.run_director(&format!("resolve {unknown_id}")).assert_failure(2, &unknown_id);
    repo.run_director(&format!("show {unknown_id}")).assert_failure(1, &unknown_id);
    repo.run_director("render --project ../..").assert_failure(2, "../..");
    repo.run_director("done --workstream nobody").assert_failure(2, "nobody");
    assert!(!repo.get_hub_path("").exists());
    assert!(!repo.resolve_path(".director").exists());
}

#[test]
fn unknown_project_error_suggests_nearest_key() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.create_adopted_repo("billing");
    let streams =
        repo.run_director("render --project git.example-acme-apo").assert_failure(2, TEST_PROJECT_KEY);
    streams.stderr.assert_not_contains("billing");
}

#[test]
fn ambiguous_prefix_error_lists_candidates() {
    let repo = TestEnvironment::with_adopted_repo();
    let ids = create_similar_ids();
    for id in &ids {
        repo.append_to_log(format_event_line(id, "open-item", json!({"body": "x"})));
    }
    let streams = repo.run_director(&format!("resolve {}", &ids[0][..8])).assert_exit_code(2);
    streams.stderr.assert_contains(&ids[0]).assert_contains(&ids[1]);
}

#[test]
fn project_flag_disambiguates_prefix_shared_by_two_projects() {
    let home = TestEnvironment::new();
    let [api_id, web_id] = create_similar_ids();
    home.write_log(format_event_line(&api_id, "note", json!({"body": "x"})));
    let web_log_path = home.get_hub_path("projects/git.example-acme-web/log.ndjson");
    home.write_file(web_log_path, format_event_line(&web_id, "note", json!({"body": "x"})));

    let prefix = &api_id[..8];
    let streams = home.run_director(&format!("show {prefix}")).assert_exit_code(2);
    streams.stderr.assert_contains(&api_id).assert_contains(&web_id);
    home.capture_stdout(&format!("show {prefix} --project {TEST_PROJECT_KEY}")).assert_contains(&api_id);
}
