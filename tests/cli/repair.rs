//! `repair`, and the reports that recommend it.

use std::fs;
use std::os::unix::fs::MetadataExt;

use fastrand::Rng;
use serde_json::json;

use crate::support::events::{create_id_at, create_id_seconds_ago, format_event_line};
use crate::support::fuzz::{generate_random_reference_graph, get_seed_range, mutate_bytes};
use crate::support::{TestEnvironment, TextAssertions};

const YEAR_2096_UNIX_SECONDS: i64 = 4_000_000_000;

fn format_decision_line(serial_number: u128, body: &str) -> String {
    format_event_line(&create_id_at(1_750_000_000, serial_number), "decision", json!({"body": body}))
}

/// Creates a log in which only line 1 is a valid event, and line 6 has an unknown type.
fn create_repo_with_corrupt_log() -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    repo.append_to_log(format_decision_line(1, "valid"));
    repo.append_to_log(&format_decision_line(2, "truncated")[..40]);
    repo.append_to_log(format_decision_line(3, "concatenated"));
    repo.append_to_log("<<<<<<< HEAD\n");
    repo.append_to_log("\0\0\0\n");
    repo.append_to_log(format_decision_line(1, "zzz duplicate id"));
    repo.append_to_log(format_event_line(&create_id_at(1_750_000_000, 9), "idea", json!({})));
    repo.append_to_log("x".repeat(2 << 20) + "\n");
    repo
}

#[test]
fn render_reports_each_skipped_line_with_reason() {
    // Without commas, the size limit matches with or without digit separators.
    let stderr = create_repo_with_corrupt_log().capture_stderr("render").replace(',', "");
    let duplicate_id = create_id_at(1_750_000_000, 1);
    for (line_number, keyword) in
        [(2, "JSON"), (3, "merge"), (4, "NUL"), (5, &duplicate_id), (6, "idea"), (7, "1048576")]
    {
        let location = format!("log.ndjson:{line_number}:");
        stderr.assert_contains(&location);
        stderr.lines().find(|line| line.contains(&location)).unwrap().assert_contains(keyword);
    }
}

#[test]
fn doctor_recommends_repair_for_corrupt_log() {
    create_repo_with_corrupt_log()
        .get_doctor_findings("logs")
        .assert_contains("log.ndjson:2:")
        .assert_contains("director repair");
}

#[test]
fn repair_reports_lines_and_keeps_backup() {
    let repo = create_repo_with_corrupt_log();
    let original_log = repo.read_log();
    let report = repo.capture_stdout("repair");
    report.assert_contains("line 3").assert_contains(&create_id_at(1_750_000_000, 3));

    let backup_path = report.split_whitespace().find(|word| word.ends_with(".log.ndjson")).unwrap();
    assert!(repo.read_file(backup_path) == original_log);
}

#[test]
fn repair_recovers_concatenated_event_and_keeps_unknown_type() {
    let repo = create_repo_with_corrupt_log();
    repo.run_director("repair").assert_success();

    let streams = repo.run_director("render").assert_success();
    streams.stdout.assert_contains("valid").assert_contains("concatenated").assert_not_contains("zzz");
    streams.stderr.assert_contains("idea");
    assert_eq!(streams.stderr.matches("log.ndjson:").count(), 1, "{}", streams.stderr);
    assert_eq!(repo.capture_stdout("repair"), "nothing to repair\n");
}

/// Go Director appends without a lock, and rejects lines of spaces.
#[test]
fn repair_overwrites_in_place_with_empty_lines() {
    let repo = create_repo_with_corrupt_log();
    let original_inode = fs::metadata(repo.get_log_path()).unwrap().ino();
    repo.run_director("repair").assert_success();

    assert_eq!(fs::metadata(repo.get_log_path()).unwrap().ino(), original_inode);
    for line in repo.read_log().lines() {
        assert!(line.is_empty() || line.starts_with('{') && line.ends_with('}'), "{line:?}");
    }
}

#[test]
fn repair_rewrites_future_ids_and_references() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("note", "before");
    let item_id = create_id_at(YEAR_2096_UNIX_SECONDS, 1);
    let handoff_id = create_id_at(YEAR_2096_UNIX_SECONDS, 2);
    repo.append_to_log(format_event_line(&item_id, "open-item", json!({"body": "closed item"})));
    repo.append_to_log(format_event_line(&handoff_id, "handoff", json!({"body": "future handoff"})));
    repo.run_director(&format!("resolve {item_id}")).assert_success();
    repo.append_to_log(format_event_line(
        &create_id_seconds_ago(-5),
        "handoff",
        json!({"body": "real handoff"}),
    ));
    repo.get_doctor_findings("logs").assert_contains(&item_id).assert_contains("director repair");

    repo.capture_stdout("repair").assert_contains(&handoff_id);
    repo.capture_stdout("render")
        .assert_contains("real handoff")
        .assert_not_contains("future handoff")
        .assert_not_contains("closed item");
    repo.capture_stdout("log").assert_contains("future handoff").assert_not_contains("2096-");
    repo.get_doctor_findings("logs").assert_contains("ok ").assert_not_contains("director repair");
}

fn generate_fuzzed_log(seed: u64) -> Vec<u8> {
    let mut rng = Rng::with_seed(seed);
    let mut log = Vec::new();
    for line in generate_random_reference_graph(&mut rng, 300) {
        if rng.bool() {
            log.extend(mutate_bytes(&mut rng, line.as_bytes()));
        } else {
            log.extend(line.as_bytes());
        }
    }
    log
}

fn count_events(repo: &TestEnvironment) -> usize {
    repo.run_director("log --json").parse_json()["records"].as_array().unwrap().len()
}

#[test]
fn fuzzed_log_verifies_and_prints_no_escape_sequence() {
    let repo = TestEnvironment::with_adopted_repo();
    for seed in get_seed_range(10) {
        repo.write_log(generate_fuzzed_log(seed));
        repo.capture_stdout("render --verify").assert_not_contains("\x1b");
        repo.capture_stdout("log").assert_not_contains("\x1b");
    }
}

#[test]
fn repair_fixes_fuzzed_log_without_losing_events() {
    let repo = TestEnvironment::with_adopted_repo();
    for seed in get_seed_range(10) {
        repo.write_log(generate_fuzzed_log(seed));
        repo.capture_stderr("log").assert_contains("director repair");
        let original_event_count = count_events(&repo);

        repo.run_director("repair").assert_success();
        repo.capture_stderr("log").assert_not_contains("director repair");
        assert!(count_events(&repo) >= original_event_count, "seed {seed}");
    }
}
