//! Reading logs that editors and crashes have changed, and files that cannot be read.

use std::fs;

use fastrand::Rng;
use serde_json::json;

use crate::support::events::{create_id_at, format_event_line};
use crate::support::fuzz::generate_random_reference_graph;
use crate::support::{TestEnvironment, TextAssertions};

/// Creates a repo whose log is a directory, beside a readable project with an escalation.
fn create_repo_with_unreadable_log() -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    repo.create_repo("web").emit_escalation("still visible");
    fs::create_dir(repo.get_log_path()).unwrap();
    repo
}

#[test]
fn render_ignores_bom_crlf_case_and_unknown_fields() {
    let repo = TestEnvironment::with_adopted_repo();
    let original_log = generate_random_reference_graph(&mut Rng::with_seed(1), 50).concat();
    repo.write_log(&original_log);
    let expected_digest = repo.capture_stdout("render");

    for edited_log in [
        format!("\u{feff}{}", original_log.replace('\n', "\r\n\r\n")),
        original_log.to_lowercase(),
        original_log.trim_end().replace("{\"id\"", "{\"x\":[1],\"id\""),
    ] {
        repo.write_log(edited_log);
        let streams = repo.run_director("render").assert_success();
        assert_eq!(streams.stderr, "");
        assert_eq!(streams.stdout, expected_digest);
    }
}

#[test]
fn emit_appends_after_truncated_last_line() {
    let repo = TestEnvironment::with_adopted_repo();
    let line = format_event_line(&create_id_at(1_750_000_000, 1), "decision", json!({"body": "truncated"}));
    repo.append_to_log(&line[..50]);
    repo.emit_event("decision", "after");

    let streams = repo.run_director("render").assert_success();
    streams.stderr.assert_contains("log.ndjson:1:").assert_contains("director repair");
    streams.stdout.assert_contains("after");
}

#[test]
fn render_fails_on_unreadable_log() {
    create_repo_with_unreadable_log().run_director("render").assert_failure(1, "log.ndjson");
}

#[test]
fn hub_queries_fail_on_unreadable_log_but_print_other_projects() {
    let repo = create_repo_with_unreadable_log();
    for command_line in ["status", "brief", "report", "log --all-projects"] {
        repo.run_director(command_line)
            .assert_failure(1, "log.ndjson")
            .stdout
            .assert_contains("still visible");
    }
}

#[test]
fn session_start_reports_unreadable_log() {
    let context = create_repo_with_unreadable_log().get_session_context();
    context.assert_contains("log.ndjson").assert_contains("director doctor");
}

#[test]
fn oversized_file_error_names_path() {
    let repo = TestEnvironment::with_adopted_repo();
    for (path, command_line) in [
        (repo.get_charter_path(), "brief"),
        (repo.get_config_path("plugins/big.wasm"), "view big"),
        (repo.get_config_path("config.toml"), "render"),
    ] {
        repo.write_file(&path, "");
        fs::File::create(&path).unwrap().set_len(1 << 32).unwrap();
        let streams = repo.run_director(command_line).assert_failure(1, path.to_str().unwrap());
        streams.stderr.assert_contains("limit");
    }
}
