//! `director import`: what all formats share.

mod adr;
mod beads;
mod memory;
mod repeated;

use serde_json::{Value, json};

use crate::support::{TestEnvironment, TextAssertions};

pub(crate) const IMPORT_ADR: &str = "import adr docs/adr";
pub(crate) const IMPORT_BEADS: &str = "import beads issues.jsonl";
pub(crate) const IMPORT_MEMORY: &str = "import memory memory.jsonl";

/// Writes a Nygard record. Its title is `stem` without the number.
pub(crate) fn write_record(repo: &TestEnvironment, stem: &str, status: &str, decision: &str) {
    let (number, title) = stem.split_once('-').unwrap();
    let text = format!(
        "# {number}. {title}\n\nDate: 2019-03-04\n\n## Status\n\n{status}\n\n## Context\n\nLoad grew.\n\n\
         ## Decision\n\n{decision}\n"
    );
    repo.write_file(format!("docs/adr/{stem}.md"), text);
}

/// Returns an open beads issue, with `extra_fields` added.
pub(crate) fn create_issue(id: &str, extra_fields: Value) -> Value {
    let mut issue = json!({
        "id": id, "title": "Fix login", "status": "open", "issue_type": "bug",
        "created_at": "2021-05-06T23:30:00.123456789-02:00", "updated_at": "2021-06-01T00:00:00Z",
    });
    for (name, value) in extra_fields.as_object().unwrap() {
        issue[name] = value.clone();
    }
    issue
}

pub(crate) fn write_json_lines(repo: &TestEnvironment, path: &str, rows: &[Value]) {
    repo.write_file(path, rows.iter().map(Value::to_string).collect::<Vec<_>>().join("\n"));
}

pub(crate) fn write_issue(repo: &TestEnvironment, extra_fields: Value) {
    write_json_lines(repo, "issues.jsonl", &[create_issue("bd-1", extra_fields)]);
}

pub(crate) fn write_entity(repo: &TestEnvironment, observation: &str) {
    let entity =
        json!({"type": "entity", "name": "Cache", "entityType": "service", "observations": [observation]});
    write_json_lines(repo, "memory.jsonl", &[entity]);
}

/// Returns the events of the list `decisions` or `open_items`.
pub(crate) fn list_live_events(repo: &TestEnvironment, list_name: &str) -> Vec<Value> {
    let digest = repo.run_director("render --json").parse_json();
    digest[list_name].as_array().unwrap().iter().map(|record| record["event"].clone()).collect()
}

/// Returns the first line of each body.
pub(crate) fn list_live_titles(repo: &TestEnvironment, list_name: &str) -> Vec<String> {
    let events = list_live_events(repo, list_name);
    events.iter().map(|event| get_text(event, "body").lines().next().unwrap().to_owned()).collect()
}

#[track_caller]
fn get_only_live_event(repo: &TestEnvironment, list_name: &str) -> Value {
    let mut events = list_live_events(repo, list_name);
    assert_eq!(events.len(), 1, "{events:#?}");
    events.remove(0)
}

fn read_log_events(repo: &TestEnvironment) -> Vec<Value> {
    repo.read_log().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn get_text<'a>(event: &'a Value, field_name: &str) -> &'a str {
    event[field_name].as_str().unwrap()
}

#[track_caller]
fn assert_import_adds_nothing(repo: &TestEnvironment, command_line: &str) {
    let log = repo.read_log();
    repo.capture_stdout(command_line).assert_contains("imported 0\nupdated 0\n");
    assert_eq!(repo.read_log(), log);
}

fn generate_token() -> String {
    let mut generator = fastrand::Rng::with_seed(7);
    format!("ghp_{}", (0..36).map(|_| generator.alphanumeric()).collect::<String>())
}

#[test]
fn dry_run_lists_changes_and_creates_no_project() {
    let repo = TestEnvironment::new().create_repo("api");
    write_record(&repo, "0001-Queues", "Accepted", "Use one queue.");
    let expected = "import active decision: Queues\nwould import 1: 1 active decision(s)\nwould update 0\nwould skip 0\n";
    assert_eq!(repo.capture_stdout("import adr docs/adr --dry-run"), expected);
    assert!(!repo.get_log_path().parent().unwrap().exists());
}

#[test]
fn record_with_credential_is_withheld_and_named() {
    let repo = TestEnvironment::with_adopted_repo();
    let token = generate_token();
    let issues = [create_issue("bd-1", json!({})), create_issue("bd-2", json!({"title": token}))];
    write_json_lines(&repo, "issues.jsonl", &issues);
    let streams = repo.run_director(IMPORT_BEADS).assert_success();
    streams.stdout.assert_contains("imported 1:").assert_contains("1 withheld for a credential");
    streams.stderr.assert_contains("issues.jsonl:2: withheld").assert_not_contains(&token);
    repo.read_log().assert_not_contains(&token);

    repo.capture_stdout("import beads issues.jsonl --allow-secret").assert_contains("imported 1:");
    repo.read_log().assert_contains(&token).assert_contains("\"allow_secret\":true");
}

#[test]
fn credential_in_close_reason_or_parse_error_is_withheld() {
    let repo = TestEnvironment::with_adopted_repo();
    let token = generate_token();
    let issues = [
        create_issue("bd-1", json!({"status": "closed", "close_reason": token})),
        create_issue("bd-2", json!({"labels": token})),
    ];
    write_json_lines(&repo, "issues.jsonl", &issues);
    let stderr = repo.capture_stderr(IMPORT_BEADS);
    stderr.assert_contains(":1: withheld the close reason").assert_contains(":2: malformed");
    stderr.assert_not_contains(&token);
    repo.read_log().assert_not_contains(&token).assert_contains("\"status\":\"closed\"");
}

#[test]
fn long_body_is_truncated_visibly() {
    let repo = TestEnvironment::with_adopted_repo();
    write_issue(&repo, json!({"description": "größe ".repeat(20_000)}));
    repo.capture_stderr(IMPORT_BEADS).assert_contains("issues.jsonl:1: truncated");
    let item = get_only_live_event(&repo, "open_items");
    assert!(get_text(&item, "body").len() <= 65_536);
    get_text(&item, "body").assert_contains("größe\n\n[Truncated: ");
}

#[test]
fn file_over_size_limit_is_refused() {
    let repo = TestEnvironment::with_adopted_repo();
    std::fs::File::create(repo.resolve_path("issues.jsonl")).unwrap().set_len(129 << 20).unwrap();
    repo.run_director(IMPORT_BEADS).assert_failure(1, "over the limit of 134217728");
}

#[test]
fn wrong_source_is_an_error() {
    let repo = TestEnvironment::with_adopted_repo();
    write_entity(&repo, "Holds sessions");
    repo.write_file("docs/guide.md", "# Guide\n\nText.\n");
    repo.run_director("import beads memory.jsonl").assert_failure(1, "has no valid beads issue");
    repo.run_director("import adr docs").assert_failure(1, "has no valid decision record");
    repo.run_director("import adr memory.jsonl").assert_failure(2, "is not a directory");
    repo.run_director("import memory docs").assert_failure(2, "is a directory");
    repo.run_director("import memory absent.jsonl").assert_failure(1, "cannot read absent.jsonl");
}

#[test]
fn import_into_read_only_hub_is_pending_and_not_repeated() {
    let repo = TestEnvironment::with_adopted_repo();
    write_issue(&repo, json!({}));
    repo.with_read_only_hub(|| {
        repo.capture_stderr(IMPORT_BEADS).assert_contains("pending:");
        repo.capture_stdout(IMPORT_BEADS).assert_contains("skipped 1: 1 unchanged");
    });
    assert_eq!(list_live_titles(&repo, "open_items"), ["Fix login (bd-1)"]);
    assert_eq!(read_log_events(&repo).len(), 1);
}

#[test]
fn imported_history_is_not_recent_activity() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_config("[notify]\ncommand = ['true']\n");
    write_issue(&repo, json!({"priority": 0}));
    write_entity(&repo, "Holds sessions");
    repo.with_interactive_session("s1").capture_stdout(IMPORT_BEADS);
    repo.capture_stdout(IMPORT_MEMORY);
    repo.capture_stdout("log --since 1d").assert_contains("Cache").assert_not_contains("Fix login");
    repo.capture_stdout("status").assert_contains("api-main").assert_not_contains("imported");
    repo.read_log().assert_not_contains("\"session\"").assert_not_contains("escalate");
    assert!(!repo.get_hub_path("notify").exists());
}
