//! The log, its index, the manifest, repair backups and charter templates.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use super::fixture::{
    MAIN_WORKSTREAM_ID, assert_equal_except, find_event_id, parse_log_lines, restore_file, restore_hub,
};
use crate::support::files::{assert_no_file_contains, find_files_containing, list_files};
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

/// Readers of format version 1 ignore these.
const FIELDS_AFTER_VERSION_1: &[&str] =
    &["copied_from", "duplicate_of", "explicit", "head", "machine", "restores", "session"];
/// Fields whose values come from a fixed set.
const ENUM_FIELDS: [&str; 6] = ["schema_version", "type", "risk", "status", "mail", "author"];

fn show_record(repo: &TestEnvironment, body: &str) -> Value {
    let id = find_event_id(repo, body);
    repo.run_director(&format!("show --json {id}")).parse_json()["record"].take()
}

/// Describes each event by its field names, with the values of `ENUM_FIELDS`.
fn list_event_formats(log_text: &str) -> BTreeSet<String> {
    let mut formats = BTreeSet::new();
    for event in parse_log_lines(log_text) {
        let mut fields = Vec::new();
        for (name, value) in event.as_object().unwrap() {
            if FIELDS_AFTER_VERSION_1.contains(&name.as_str()) {
                continue;
            }
            if ENUM_FIELDS.contains(&name.as_str()) {
                fields.push(format!("{name}={value}"));
            } else {
                fields.push(name.clone());
            }
        }
        formats.insert(fields.join(" "));
    }
    formats
}

#[test]
fn log_returns_every_stored_field() {
    let repo = restore_hub();
    let mut expected_events = parse_log_lines(&repo.read_log());
    expected_events.sort_by(|left, right| right["id"].as_str().cmp(&left["id"].as_str()));
    for event in &mut expected_events {
        // Redaction pads the body to its original length.
        event["body"] = json!(event["body"].as_str().unwrap().trim_end());
    }

    let streams = repo.run_director("log --json").assert_success();
    let log = streams.parse_json();
    let events: Vec<Value> =
        log["records"].as_array().unwrap().iter().map(|record| record["event"].clone()).collect();
    assert_eq!(events, expected_events);
    assert_eq!(streams.stderr, "");
}

#[test]
fn show_derives_lifecycles_from_stored_refs_and_status() {
    let repo = restore_hub();
    for (body, expected_lifecycle) in [
        ("Offset pagination", "superseded"),
        ("Cursor pagination", "active"),
        ("Postgres for storage", "promoted"),
        ("Flaky login test", "closed"),
        ("fixed the clock", "resolution-marker"),
        ("Which region?", "closed"),
        ("Who approves the budget?", "open"),
        ("Concluded handoff", "concluded"),
        ("Superseded handoff", "superseded"),
        ("Current handoff", "resumable"),
        ("Unread mail", "recorded"),
    ] {
        assert_eq!(show_record(&repo, body)["lifecycle"], expected_lifecycle, "{body}");
    }
    assert_eq!(show_record(&repo, "Postgres for storage")["promoted_to"], "docs/adr/0001.md");
}

#[test]
fn board_reads_stored_stage_next_and_risk() {
    let repo = restore_hub();
    let board = repo.run_director(&format!("board --json --project {TEST_PROJECT_KEY}")).parse_json();
    assert_eq!(board["projects"][0]["stage"], "beta");
    assert_eq!(board["projects"][0]["next"], "run the backfill");
    assert_eq!(board["projects"][0]["needs_you"], 1);
}

#[test]
fn inbox_reads_stored_mail_acks_and_answers() {
    let repo = restore_hub();
    fs::remove_file(repo.get_index_path()).unwrap();
    repo.capture_stdout("inbox")
        .assert_contains("Unread mail")
        .assert_contains("Q> Which region?\n  A> Frankfurt")
        .assert_not_contains("Acknowledged mail");
}

#[test]
fn show_applies_stored_redaction_to_restored_text() {
    let repo = restore_hub();
    let redacted_id = find_event_id(&repo, "[redacted]                ");
    repo.write_log(repo.read_log().replace("[redacted]                ", "The door code is swordfish"));
    repo.capture_stdout(&format!("show {redacted_id}"))
        .assert_contains("[redacted]")
        .assert_not_contains("swordfish");
}

#[test]
fn redact_recognizes_stored_reopen_separator() {
    let repo = restore_hub();
    let item_id = find_event_id(&repo, "Flaky login test");
    repo.read_log().assert_contains(r"Flaky login test\n\nReopened: it failed again");
    repo.run_director(&format!("redact {item_id}")).assert_success();
    repo.read_log().assert_not_contains("Flaky login test");
}

#[test]
fn write_commands_produce_stored_event_formats() {
    let repo = TestEnvironment::with_adopted_repo();
    let home = repo.with_home_directory();
    let decision_id = repo.emit_event("decision --area api --risk low", "x");
    repo.emit_event(&format!("decision --area api --refs {decision_id}"), "x");
    let decision_id = repo.emit_event("decision", "x");
    repo.run_director(&format!("promote {decision_id} --to docs/a.md")).assert_success();
    repo.emit_event("open-item --area db --risk low", "x");
    let item_id = repo.emit_event("open-item", "x");
    repo.run_director(&format!("resolve {item_id} --why x")).assert_success();
    repo.run_director(&format!("reopen {item_id} --why x")).assert_success();
    let question_id = repo.emit_escalation("x");
    home.run_director(&format!("reply {question_id} x")).assert_success();
    let mail_id = home.emit_event(&format!("note --project {TEST_PROJECT_KEY} --to all"), "x");
    repo.run_director(&format!("ack {mail_id}")).assert_success();
    let note_id = repo.emit_event("note", "x");
    repo.run_director(&format!("redact {note_id}")).assert_success();
    let handoff_id = repo.emit_event("handoff", "x");
    repo.emit_event(&format!("note --conclude {handoff_id}"), "x");
    let handoff_id = repo.emit_event(&format!("handoff --refs {handoff_id} --stage x"), "x");
    repo.emit_event(&format!("handoff --refs {handoff_id} --stage x --next x"), "x");

    let log_text = repo.read_log();
    assert_eq!(list_event_formats(&log_text), list_event_formats(&restore_hub().read_log()));
    log_text.assert_contains(r#""workstream":"house""#).assert_contains(r#""body":"x\n\nReopened: x""#);
}

/// Fails if the index's layout changes while its magic number stays the same.
#[test]
fn stored_index_gives_same_output_as_log() {
    let repo = restore_hub();
    let command_lines = ["render", "log --json", "status --json", "board --json", "inbox --json"];
    let indexed_outputs = command_lines.map(|command_line| repo.capture_stdout(command_line));
    fs::remove_file(repo.get_index_path()).unwrap();
    assert_eq!(command_lines.map(|command_line| repo.capture_stdout(command_line)), indexed_outputs);
    indexed_outputs[0].assert_contains(&format!("[{MAIN_WORKSTREAM_ID}] Current handoff"));
}

#[test]
fn render_writes_stored_manifest_format() {
    let repo = restore_hub();
    let expected_manifest = repo.read_json(repo.get_manifest_path());
    fs::remove_file(repo.get_manifest_path()).unwrap();
    repo.run_director("render --verify").assert_success();

    let mut hash_pointers = Vec::new();
    for index in 0..expected_manifest["projections"].as_array().unwrap().len() {
        hash_pointers.push(format!("/projections/{index}/component_sha256"));
        hash_pointers.push(format!("/projections/{index}/output_sha256"));
    }
    let hash_pointers: Vec<&str> = hash_pointers.iter().map(String::as_str).collect();
    let mut manifest = repo.read_json(repo.get_manifest_path());
    let stored_views = expected_manifest["projections"].as_array().unwrap();
    let views = manifest["projections"].as_array_mut().unwrap();
    views.retain(|view| stored_views.iter().any(|stored_view| stored_view["name"] == view["name"]));
    assert_equal_except(&manifest, &expected_manifest, &hash_pointers);
}

#[test]
fn redact_reaches_stored_repair_backup() {
    let repo = restore_hub();
    let backup_directory = repo.get_log_path().with_file_name("repairs");
    assert_eq!(find_files_containing(&backup_directory, "Cursor pagination").len(), 1);
    let decision_id = find_event_id(&repo, "Cursor pagination");
    repo.run_director(&format!("redact {decision_id}")).assert_success();
    assert_no_file_contains(&backup_directory, "Cursor pagination");
}

fn list_backup_suffixes(repo: &TestEnvironment) -> Vec<String> {
    let mut suffixes = Vec::new();
    for path in list_files(&repo.get_log_path().with_file_name("repairs")) {
        let file_name = path.file_name().unwrap().to_str().unwrap();
        suffixes.push(file_name.split_once('.').unwrap().1.to_owned());
    }
    suffixes
}

#[test]
fn repair_writes_stored_backup_file_names() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.append_to_log("not an event\n");
    repo.run_director("repair").assert_success();
    assert_eq!(list_backup_suffixes(&repo), list_backup_suffixes(&restore_hub()));
}

#[test]
fn session_start_recognizes_stored_charter_templates() {
    let repo = restore_hub();
    repo.get_session_context().assert_contains("> # Charter");
    for fixture_path in ["charters/stub.md", "charters/direction-stub.md"] {
        restore_file(&repo, fixture_path, repo.get_charter_path());
        repo.get_session_context().assert_not_contains("> # Charter");
    }
}
