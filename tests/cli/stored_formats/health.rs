//! `health/hook.log` and `health/sessions.<key>.log`.

use std::fs;

use jiff::Timestamp;
use serde_json::json;

use super::fixture::{LIVE_SESSION_ID, read_fixture, restore_hub};
use crate::support::{TestEnvironment, TextAssertions};

const HOOK_LOG: &str = "health/hook.log";
const SESSION_LOG: &str = "health/sessions.git.example-acme-api.log";

/// Sets the time of every entry to now, since `doctor` reports only recent ones.
fn update_entry_times(repo: &TestEnvironment, relative_path: &str) {
    let log_path = repo.get_hub_path(relative_path);
    let mut updated_text = String::new();
    for line in repo.read_file(&log_path).lines() {
        let (_, fields) = line.split_once('\t').unwrap();
        updated_text.push_str(&format!("{:.0}\t{fields}\n", Timestamp::now()));
    }
    repo.write_file(log_path, updated_text);
}

/// Returns the first `field_count` fields after the time, for each entry of the live session.
fn parse_live_session_entries(log_text: &str, field_count: usize) -> Vec<Vec<&str>> {
    let mut entries = Vec::new();
    for line in log_text.lines().filter(|line| line.contains(LIVE_SESSION_ID)) {
        let mut fields = line.split('\t');
        fields.next().unwrap().parse::<Timestamp>().unwrap();
        entries.push(fields.take(field_count).collect());
    }
    assert!(!entries.is_empty(), "no entry of {LIVE_SESSION_ID} in:\n{log_text}");
    entries
}

#[test]
fn doctor_reads_stored_hook_failure() {
    let repo = restore_hub();
    update_entry_times(&repo, HOOK_LOG);
    repo.get_doctor_findings("hooks").assert_contains("warn ").assert_contains("there is no such hook");
}

#[test]
fn doctor_counts_stored_session_starts() {
    let repo = restore_hub();
    update_entry_times(&repo, SESSION_LOG);
    repo.get_doctor_findings("this repo").assert_contains("2 session");
}

#[test]
fn hooks_write_stored_health_formats() {
    let repo = restore_hub();
    fs::remove_dir_all(repo.get_hub_path("health")).unwrap();
    for hook_name in ["sessionstart", "unknown"] {
        repo.run_hook(hook_name, json!({"session_id": LIVE_SESSION_ID}));
    }

    // The hook log's last field is a message, which may change.
    for (relative_path, field_count) in [(HOOK_LOG, 3), (SESSION_LOG, usize::MAX)] {
        let log_text = repo.read_file(repo.get_hub_path(relative_path));
        let stored_text = read_fixture(&repo, &format!("hub/{relative_path}"));
        assert_eq!(
            parse_live_session_entries(&log_text, field_count),
            parse_live_session_entries(&stored_text, field_count)
        );
    }
}
