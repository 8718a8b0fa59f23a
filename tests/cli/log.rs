//! `log`.

use serde_json::{Value, json};

use crate::support::events::{SECONDS_PER_DAY, create_id_seconds_ago, format_event_line};
use crate::support::{TestEnvironment, TextAssertions};

/// Four events, oldest first. Only the decision is in the project `web`.
struct SampleHistory {
    repo: TestEnvironment,
    item_id: String,
    note_id: String,
    decision_id: String,
    marker_id: String,
}

fn create_sample_history() -> SampleHistory {
    let repo = TestEnvironment::with_adopted_repo();
    let item_id = create_id_seconds_ago(20 * SECONDS_PER_DAY);
    repo.append_to_log(format_event_line(&item_id, "open-item", json!({"area": "db", "body": "old"})));
    let note_id = create_id_seconds_ago(5 * SECONDS_PER_DAY);
    repo.append_to_log(format_event_line(&note_id, "note", json!({"body": "middle"})));
    let decision_id = repo.create_repo("web").emit_event("decision", "in the other project");
    let marker_id = repo.run_director(&format!("resolve {item_id} --why obsolete")).parse_event_id();
    SampleHistory { repo, item_id, note_id, decision_id, marker_id }
}

#[test]
fn log_lists_current_project_newest_first() {
    let SampleHistory { repo, item_id, note_id, marker_id, .. } = create_sample_history();
    assert_eq!(repo.collect_listed_ids("log"), [marker_id, note_id, item_id]);
}

#[test]
fn log_merges_projects_up_to_limit_outside_repo() {
    let SampleHistory { repo, note_id, decision_id, marker_id, .. } = create_sample_history();
    assert_eq!(
        repo.with_home_directory().collect_listed_ids("log --limit 3"),
        [marker_id, decision_id, note_id]
    );
}

#[test]
fn log_filters_by_time_range() {
    let SampleHistory { repo, note_id, decision_id, marker_id, .. } = create_sample_history();
    assert_eq!(repo.collect_listed_ids("log --all-projects --since yesterday"), [marker_id, decision_id]);
    assert_eq!(repo.collect_listed_ids("log --since 2w --until 3d"), [note_id]);
}

#[test]
fn log_filters_by_type_and_case_insensitive_area() {
    let SampleHistory { repo, item_id, .. } = create_sample_history();
    assert_eq!(repo.collect_listed_ids("log --type open-item --area DB"), [item_id]);
}

#[test]
fn log_filters_by_workstream() {
    let SampleHistory { repo, item_id, note_id, .. } = create_sample_history();
    assert_eq!(repo.collect_listed_ids("log --workstream other"), [note_id, item_id]);
}

#[test]
fn log_filters_by_project() {
    let SampleHistory { repo, decision_id, .. } = create_sample_history();
    assert_eq!(repo.collect_listed_ids("log --project git.example-acme-web"), [decision_id]);
}

#[test]
fn log_describes_close_marker_by_its_target() {
    let SampleHistory { repo, item_id, .. } = create_sample_history();
    repo.capture_stdout("log")
        .assert_contains(&format!("closed {item_id} old — obsolete"))
        .assert_contains("open-item closed [db] old");
}

#[test]
fn log_rejects_ambiguous_date() {
    TestEnvironment::with_adopted_repo().run_director("log --since 03/04").assert_failure(2, "03/04");
}

#[test]
fn json_of_several_pages_is_one_indented_document_with_every_event() {
    let repo = TestEnvironment::with_adopted_repo();
    let mut expected_ids = Vec::new();
    for age_seconds in 1..=200 {
        let id = create_id_seconds_ago(SECONDS_PER_DAY * age_seconds);
        repo.append_to_log(format_event_line(
            &id,
            "note",
            json!({"body": "x".repeat(60_000), "paths": ["a"]}),
        ));
        expected_ids.push(id);
    }
    let stdout = repo.capture_stdout("log --json");
    let response: Value = serde_json::from_str(&stdout).unwrap();
    let records = response["records"].as_array().unwrap();
    let ids: Vec<&str> = records.iter().map(|record| record["event"]["id"].as_str().unwrap()).collect();
    assert_eq!(ids, expected_ids);
    assert!(stdout == format!("{response:#}\n"), "the indentation differs");
}

#[test]
fn json_without_matches_has_empty_list() {
    let repo = TestEnvironment::with_adopted_repo();
    let response = json!({"schema_version": 1, "records": []});
    assert_eq!(repo.capture_stdout("log --json"), format!("{response:#}\n"));
    let response = json!({"schema_version": 1, "records": [], "truncated": false});
    assert_eq!(repo.capture_stdout("search quota --json"), format!("{response:#}\n"));
}
