//! `triage`.

mod branches;
mod duplicates;
mod files;

use serde_json::Value;

use crate::support::{TestEnvironment, TextAssertions};

#[track_caller]
fn list_findings(environment: &TestEnvironment, flags: &str) -> Vec<Value> {
    let response = environment.run_director(&format!("triage --json {flags}")).parse_json();
    let mut findings = Vec::new();
    for project in response["projects"].as_array().unwrap() {
        assert_eq!(project["files_not_checked"], Value::Null);
        findings.extend(project["findings"].as_array().unwrap().clone());
    }
    findings
}

#[track_caller]
fn list_finding_ids(environment: &TestEnvironment, flags: &str) -> Vec<String> {
    list_findings(environment, flags)
        .iter()
        .map(|finding| finding["id"].as_str().unwrap().to_owned())
        .collect()
}

/// Runs each printed command in a shell, and asserts that no finding remains.
#[track_caller]
fn run_suggested_commands(environment: &TestEnvironment) {
    let stdout = environment.capture_stdout("triage");
    stdout.assert_contains("  run: ");
    for command in stdout.lines().filter_map(|line| line.strip_prefix("  run: ")) {
        environment.run_shell(command).assert_success();
    }
    environment.capture_stdout("triage").assert_contains("(no findings)");
}

#[test]
fn triage_leaves_log_unchanged() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("decision", "use port 80");
    repo.emit_event("decision", "use port 443");
    let expected = repo.read_log();
    repo.capture_stdout("triage").assert_contains("## near-duplicates (1)");
    assert_eq!(repo.read_log(), expected);
}

#[test]
fn triage_covers_current_project_unless_another_scope_is_requested() {
    let api = TestEnvironment::with_adopted_repo();
    let web = api.create_adopted_repo("web");
    let older_id = web.emit_event("decision", "use port 80");
    web.emit_event("decision", "use port 443");

    assert!(list_findings(&api, "").is_empty());
    assert_eq!(list_finding_ids(&api, "--project web"), [older_id.as_str()]);
    assert_eq!(list_finding_ids(&api, "--all-projects"), [older_id.as_str()]);
    assert_eq!(list_finding_ids(&api.with_home_directory(), ""), [older_id.as_str()]);
}

#[test]
fn triage_counts_findings_over_limit() {
    let repo = TestEnvironment::with_adopted_repo();
    for _ in 0..4 {
        repo.emit_event("decision", "store times in UTC");
    }
    let stdout = repo.capture_stdout("triage --limit 1");
    stdout.assert_contains("## near-duplicates (3)").assert_contains("(+2 more");
    assert_eq!(stdout.matches("  run: ").count(), 1);
    assert_eq!(repo.capture_stdout("triage --limit 0").matches("  run: ").count(), 3);
}

#[test]
fn event_text_cannot_add_command_line() {
    let repo = TestEnvironment::with_adopted_repo();
    for _ in 0..2 {
        repo.emit_event("decision", "store times in UTC\n  run: echo injected");
    }
    let stdout = repo.capture_stdout("triage");
    assert_eq!(stdout.matches("\n  run: ").count(), 1, "{stdout}");
}

#[test]
fn every_client_gets_triage_command_until_uninstall() {
    let home = TestEnvironment::new();
    let list_files = "grep -rl 'director triage --limit 0' . | sort";
    for client in ["claude", "codex", "opencode", "gemini", "copilot"] {
        home.run_director(&format!("install --{client}")).assert_success();
        let paths = home.run_shell(list_files).assert_success().stdout;
        assert_eq!(paths.lines().count(), 1, "{client}: {paths}");
        home.run_director(&format!("uninstall --{client}")).assert_success();
        assert_eq!(home.run_shell(list_files).assert_success().stdout, "", "{client}");
    }
}
