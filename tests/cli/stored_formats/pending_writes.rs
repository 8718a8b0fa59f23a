//! One file in `.director/pending/` for each operation.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use serde_json::{Value, json};

use super::fixture::{
    LIVE_SESSION_ID, MAIN_WORKSTREAM_ID, assert_equal_except, compute_sha256_hex, find_hub_file,
    read_fixture, read_fixture_json, restore_hub,
};
use crate::support::events::create_id_seconds_ago;
use crate::support::files::{find_files_containing, list_files_with_extension};
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

const PENDING_SESSION_ID: &str = "pending-session";

/// The SHA-256 of `<inode> <birth time in nanoseconds, or 0> <hub path>`.
fn compute_provenance_hash(repo: &TestEnvironment, pending_path: &Path) -> String {
    let metadata = fs::metadata(pending_path).unwrap();
    let birth_time = metadata.created().unwrap_or(UNIX_EPOCH);
    let birth_nanoseconds = birth_time.duration_since(UNIX_EPOCH).unwrap().as_nanos();
    let hub_path = repo.get_home_path(".director");
    compute_sha256_hex(&format!("{} {birth_nanoseconds} {}", metadata.ino(), hub_path.display()))
}

fn list_pending_files(repo: &TestEnvironment) -> Vec<PathBuf> {
    list_files_with_extension(&repo.resolve_path(".director/pending"), "json")
}

/// Restores the pending write with this operation `tag`, and returns its path.
fn restore_pending_write(repo: &TestEnvironment, tag: &str) -> PathBuf {
    let mut pending_write = read_fixture_json(repo, &format!("pending/{tag}.json"));
    let pending_path = repo.resolve_path(format!(".director/pending/{}.json", create_id_seconds_ago(0)));
    fs::create_dir_all(pending_path.parent().unwrap()).unwrap();
    File::create(&pending_path).unwrap();
    pending_write[0] = json!(compute_provenance_hash(repo, &pending_path));
    repo.write_file(&pending_path, pending_write.to_string());
    pending_path
}

/// Restores the pending write with this operation `tag`, delivers it, and returns its fields.
fn deliver_stored_operation(repo: &TestEnvironment, tag: &str) -> Value {
    let pending_path = restore_pending_write(repo, tag);
    let mut pending_write = repo.read_json(&pending_path);
    repo.run_director("status").assert_success();
    assert!(!pending_path.exists(), "the {tag} operation was not delivered");
    pending_write[1][tag].take()
}

/// Asserts that `command_line` writes the stored pending file for `tag`, plus the keys added since version 1.
#[track_caller]
fn assert_writes_operation(
    repo: &TestEnvironment,
    command_line: &str,
    tag: &str,
    variable_pointers: &[&str],
) {
    repo.with_read_only_hub(|| repo.run_director(command_line)).assert_success();
    let pending_paths = list_pending_files(repo);
    assert_eq!(pending_paths.len(), 1);

    let mut expected_write = read_fixture_json(repo, &format!("pending/{tag}.json"));
    expected_write[0] = json!(compute_provenance_hash(repo, &pending_paths[0]));
    let locations = json!({"root": repo.working_directory, "temp": [repo.get_temp_path()]});
    expected_write.as_array_mut().unwrap().push(locations);
    if tag == "charter" {
        expected_write[1][tag]["base"] = json!(repo.read_file(repo.get_charter_path()));
    }
    assert_equal_except(&repo.read_json(&pending_paths[0]), &expected_write, variable_pointers);
}

#[track_caller]
fn assert_has_identity(record: &Value, identity: &Value) {
    assert_eq!(record["repo_key"], identity["key"]);
    assert_eq!(record["workstream"], identity["workstream"]);
    assert_eq!(record["branch"], identity["branch"]);
    assert_eq!(record["dir"], identity["dir"]);
}

/// Asserts that the hub has a workstream record for the identity in `operation`.
#[track_caller]
fn assert_workstream_registered(repo: &TestEnvironment, operation: &Value) {
    let workstream_id = operation["seat"]["workstream"].as_str().unwrap();
    let record_path = find_hub_file(repo, "fleet/workstreams", "workstream", workstream_id);
    assert_has_identity(&repo.read_json(record_path), &operation["seat"]);
}

#[test]
fn stored_append_is_delivered() {
    let repo = restore_hub();
    fs::remove_dir_all(repo.get_hub_path("fleet")).unwrap();
    let operation = deliver_stored_operation(&repo, "append");
    assert_eq!(repo.read_log().lines().last().unwrap(), operation["events"][0].to_string());
    assert_workstream_registered(&repo, &operation);
}

#[test]
fn stored_adopt_is_delivered() {
    let repo = restore_hub().create_repo("billing");
    let operation = deliver_stored_operation(&repo, "adopt");
    let charter = repo.read_file(repo.get_hub_path("projects/git.example-acme-billing/CHARTER.md"));
    assert_eq!(charter, read_fixture(&repo, "charters/direction-stub.md"));
    assert_workstream_registered(&repo, &operation);
}

#[test]
fn stored_charter_is_delivered() {
    let repo = restore_hub();
    deliver_stored_operation(&repo, "charter");
    assert_eq!(repo.read_file(repo.get_charter_path()), "Goal: pending charter\n");
}

#[test]
fn stored_charter_keeps_later_edit() {
    let repo = restore_hub();
    File::open(restore_pending_write(&repo, "charter")).unwrap().set_modified(UNIX_EPOCH).unwrap();
    repo.write_file(repo.get_charter_path(), "Goal: later edit\n");
    repo.capture_stderr("status").assert_contains("conflict");
    repo.read_file(repo.get_charter_path()).assert_contains("later edit").assert_contains("pending charter");
}

#[test]
fn stored_heartbeat_is_delivered() {
    let repo = restore_hub();
    let operation = deliver_stored_operation(&repo, "heartbeat");
    let row_path = find_hub_file(&repo, "fleet", "uuid", PENDING_SESSION_ID);
    assert_has_identity(&repo.read_json(row_path), &operation["seat"]);
}

#[test]
fn stored_open_is_delivered() {
    let repo = restore_hub();
    fs::remove_dir_all(repo.get_hub_path("fleet")).unwrap();
    let operation = deliver_stored_operation(&repo, "open");
    repo.read_file(repo.get_hub_path(&format!("health/sessions.{TEST_PROJECT_KEY}.log")))
        .assert_contains(&format!("\t{MAIN_WORKSTREAM_ID}\t{PENDING_SESSION_ID}\n"));
    assert_workstream_registered(&repo, &operation);
}

#[test]
fn stored_end_session_is_delivered() {
    let repo = restore_hub();
    let row_path = find_hub_file(&repo, "fleet", "uuid", LIVE_SESSION_ID);
    deliver_stored_operation(&repo, "end-session");
    assert!(!row_path.exists());
    assert_eq!(find_files_containing(&repo.get_hub_path("fleet/archive"), LIVE_SESSION_ID).len(), 1);
}

#[test]
fn stored_close_out_is_delivered() {
    let repo = restore_hub();
    // Without a record, the new one takes its project key from the operation.
    fs::remove_dir_all(repo.get_hub_path("fleet")).unwrap();
    let operation = deliver_stored_operation(&repo, "close-out");
    let record = repo.read_json(find_hub_file(&repo, "fleet/workstreams", "workstream", MAIN_WORKSTREAM_ID));
    assert_eq!(record["repo_key"], TEST_PROJECT_KEY);
    assert_eq!(record["closed"]["after"], operation["after"]);
}

#[test]
fn emit_writes_stored_append_format() {
    let command_line = "emit --type decision 'Written while the hub was read-only'";
    let variable_pointers = ["/1/append/events/0/id", "/1/append/events/0/ts"];
    assert_writes_operation(&restore_hub(), command_line, "append", &variable_pointers);
}

#[test]
fn adopt_writes_stored_adopt_format() {
    assert_writes_operation(&restore_hub().create_repo("billing"), "adopt --direction", "adopt", &[]);
}

#[test]
fn charter_writes_stored_charter_format() {
    let repo = restore_hub().with_stdin("Goal: pending charter\n");
    assert_writes_operation(&repo, "charter --set", "charter", &[]);
}

#[test]
fn heartbeat_writes_stored_heartbeat_format() {
    let repo = restore_hub().with_env("DIRECTOR_SESSION_ID", PENDING_SESSION_ID);
    assert_writes_operation(&repo, "heartbeat", "heartbeat", &[]);
}

#[test]
fn open_writes_stored_open_format() {
    let repo = restore_hub().with_env("DIRECTOR_SESSION_ID", PENDING_SESSION_ID);
    assert_writes_operation(&repo, "open", "open", &[]);
}

#[test]
fn done_writes_stored_end_session_format() {
    let repo = restore_hub().with_env("DIRECTOR_SESSION_ID", LIVE_SESSION_ID);
    assert_writes_operation(&repo, "done", "end-session", &[]);
}

#[test]
fn done_writes_stored_close_out_format() {
    assert_writes_operation(
        &restore_hub(),
        &format!("done --workstream {MAIN_WORKSTREAM_ID}"),
        "close-out",
        &[],
    );
}
