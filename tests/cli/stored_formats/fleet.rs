//! Session rows, workstream records, the archive and other machines' activity.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::fixture::{
    COMPLETED_WORKSTREAM_ID, GONE_WORKSTREAM_ID, LIVE_SESSION_ID, MAIN_WORKSTREAM_ID, REPLACED_WORKSTREAM_ID,
    assert_equal_except, find_hub_file, get_workstream_status, list_key_paths, restore_hub,
};
use crate::support::files::list_files;
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

fn find_session_row(repo: &TestEnvironment) -> PathBuf {
    find_hub_file(repo, "fleet", "uuid", LIVE_SESSION_ID)
}

fn find_workstream_record(repo: &TestEnvironment, workstream_id: &str) -> PathBuf {
    find_hub_file(repo, "fleet/workstreams", "workstream", workstream_id)
}

fn run_tool_hook(repo: &TestEnvironment) -> Value {
    repo.run_hook("posttooluse", json!({"session_id": LIVE_SESSION_ID, "context_tokens": 2000}))
}

#[test]
fn heartbeat_preserves_session_row() {
    let repo = restore_hub();
    let row_path = find_session_row(&repo);
    let stored_row = repo.read_json(&row_path);
    repo.with_env("DIRECTOR_SESSION_ID", LIVE_SESSION_ID).run_director("heartbeat").assert_success();

    let row = repo.read_json(&row_path);
    assert_equal_except(&row, &stored_row, &["/heartbeat"]);
    assert_ne!(row["heartbeat"], stored_row["heartbeat"]);
}

#[test]
fn done_archives_session_row_with_stored_values() {
    let repo = restore_hub();
    let row_path = find_session_row(&repo);
    let mut expected_row = repo.read_json(&row_path);
    expected_row["status"] = json!("done");
    let archive_directory = repo.get_hub_path("fleet/archive");
    let stored_archive_row = repo.read_json(&list_files(&archive_directory)[0]);
    fs::remove_dir_all(&archive_directory).unwrap();
    repo.with_env("DIRECTOR_SESSION_ID", LIVE_SESSION_ID).run_director("done").assert_success();

    let archive_paths = list_files(&archive_directory);
    assert_eq!(archive_paths.len(), 1);
    assert_eq!(archive_paths[0].file_name(), row_path.file_name());
    assert_eq!(repo.read_json(&archive_paths[0]), expected_row);
    assert_eq!(list_key_paths(&expected_row), list_key_paths(&stored_archive_row));
}

#[test]
fn done_ignores_session_row_with_done_status() {
    let repo = restore_hub();
    let archived_path = list_files(&repo.get_hub_path("fleet/archive")).remove(0);
    let live_path = repo.get_hub_path("fleet").join(archived_path.file_name().unwrap());
    fs::rename(archived_path, live_path).unwrap();
    repo.capture_stdout(&format!("done --workstream {COMPLETED_WORKSTREAM_ID}"))
        .assert_contains("archived 0 row(s)");
}

#[test]
fn tool_hook_reads_stored_reminder_state() {
    // The row records three tool calls, a token reminder that was sent, and the last sync marker.
    let repo = restore_hub()
        .with_env("DIRECTOR_FLUSH_NUDGE_EVERY", "5")
        .with_env("DIRECTOR_HANDOFF_NUDGE_TOKENS", "1000");
    // The row does not record which mail the session has been given.
    let response = run_tool_hook(&repo).to_string();
    response.assert_contains("Unread mail");
    assert_eq!(response.matches("Director: ").count(), 1);
    run_tool_hook(&repo).to_string().assert_contains("director emit");
}

#[test]
fn stop_hook_continues_stored_backoff() {
    // The row records one ignored reminder, so the hook skips one turn and then three.
    let repo = restore_hub().with_interactive_session(LIVE_SESSION_ID);
    let payload = json!({"session_id": LIVE_SESSION_ID, "last_assistant_message": "Decision: x"});
    let mut blocked_turns = Vec::new();
    for turn in 0..6 {
        if repo.run_hook("stop", payload.clone())["reason"].to_string().contains("reads like a decision") {
            blocked_turns.push(turn);
        }
    }
    assert_eq!(blocked_turns, [1, 5]);
}

#[test]
fn done_preserves_workstream_record() {
    let repo = restore_hub();
    let record_path = find_workstream_record(&repo, MAIN_WORKSTREAM_ID);
    let mut expected_record = repo.read_json(&record_path);
    expected_record["heartbeat"] = repo.read_json(find_session_row(&repo))["heartbeat"].take();
    repo.with_env("DIRECTOR_SESSION_ID", LIVE_SESSION_ID).run_director("done").assert_success();

    let record = repo.read_json(&record_path);
    assert_equal_except(&record, &expected_record, &["/heartbeat"]);
    // The row has a fixed number of fractional digits, so the two texts can differ.
    assert_eq!(parse_timestamp(&record["heartbeat"]), parse_timestamp(&expected_record["heartbeat"]));
}

fn parse_timestamp(value: &Value) -> jiff::Timestamp {
    value.as_str().unwrap().parse().unwrap()
}

#[test]
fn done_preserves_completed_workstream_record() {
    let repo = restore_hub();
    let record_path = find_workstream_record(&repo, COMPLETED_WORKSTREAM_ID);
    let stored_record = repo.read_json(&record_path);
    repo.run_director(&format!("done --workstream {COMPLETED_WORKSTREAM_ID}")).assert_success();

    let record = repo.read_json(&record_path);
    assert_equal_except(&record, &stored_record, &["/closed/at"]);
    assert_ne!(record["closed"]["at"], stored_record["closed"]["at"]);
}

#[test]
fn status_hides_completed_workstream() {
    let repo = restore_hub();
    assert_eq!(get_workstream_status(&repo, COMPLETED_WORKSTREAM_ID), Value::Null);

    let record_path = find_workstream_record(&repo, COMPLETED_WORKSTREAM_ID);
    let mut record = repo.read_json(&record_path);
    record["closed"] = Value::Null;
    repo.write_file(record_path, record.to_string());
    assert_eq!(get_workstream_status(&repo, COMPLETED_WORKSTREAM_ID)["project"], TEST_PROJECT_KEY);
}

#[test]
fn status_merges_stored_alias_into_workstream() {
    let repo = restore_hub();
    assert_eq!(get_workstream_status(&repo, REPLACED_WORKSTREAM_ID), Value::Null);
    let status = get_workstream_status(&repo, MAIN_WORKSTREAM_ID);
    assert_eq!(status["open_items"], 3);
    assert_eq!(status["machine"], "desktop");
}

#[test]
fn status_reads_other_machine_activity() {
    let status = get_workstream_status(&restore_hub(), GONE_WORKSTREAM_ID);
    assert_eq!(status["machine"], "laptop");
    assert_eq!(status["project"], TEST_PROJECT_KEY);
    assert_eq!(status["state"], "gone");
}
