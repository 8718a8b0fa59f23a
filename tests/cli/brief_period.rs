//! `brief --since`.

use serde_json::{Value, json};

use crate::support::events::{SECONDS_PER_DAY, create_id_seconds_ago, format_event_line};
use crate::support::{TestEnvironment, TextAssertions};

const SECTION_NAMES: [&str; 4] = ["decided", "finished", "opened", "waiting"];

fn append_old_event(repo: &TestEnvironment, age_days: i64, event_type: &str, fields: Value) -> String {
    let id = create_id_seconds_ago(age_days * SECONDS_PER_DAY);
    repo.append_to_log(format_event_line(&id, event_type, fields));
    id
}

/// Returns `<section>: <body>` for each event of the last week's summary.
fn list_summary_lines(repo: &TestEnvironment) -> Vec<String> {
    let response = repo.run_director("brief --since 7d --json").parse_json();
    let mut lines = Vec::new();
    for name in SECTION_NAMES {
        for record in response["projects"][0][name].as_array().unwrap() {
            lines.push(format!("{name}: {}", record["event"]["body"].as_str().unwrap()));
        }
    }
    lines
}

#[test]
fn summary_has_each_event_of_period_in_one_section() {
    let repo = TestEnvironment::with_adopted_repo();
    append_old_event(&repo, 40, "decision", json!({"body": "old rule"}));
    append_old_event(&repo, 30, "open-item", json!({"body": "old item"}));
    append_old_event(&repo, 20, "open-item", json!({"body": "which region?", "risk": "escalate"}));
    let item_id = append_old_event(&repo, 10, "open-item", json!({"body": "add an index"}));
    repo.run_director(&format!("resolve {item_id} --why shipped")).assert_success();
    let draft_id = repo.emit_event("decision", "use offsets");
    repo.emit_event(&format!("decision --refs {draft_id}"), "use cursors");
    repo.emit_event("open-item", "write the guide");
    repo.create_adopted_repo("web");

    let expected = [
        "decided: use cursors",
        "finished: add an index",
        "opened: write the guide",
        "waiting: which region?",
    ];
    assert_eq!(list_summary_lines(&repo), expected);
    repo.capture_stdout("brief --since 7d")
        .assert_contains("use cursors\n\n## finished\n")
        .assert_contains("add an index (closed: \"shipped\")\n\n## opened\n")
        .assert_contains("write the guide\n\n## still waiting\n")
        .assert_contains("which region? (asked 20d ago)\n")
        .assert_contains("or waiting in: git.example-acme-web)");
}

#[test]
fn answer_is_decided_and_names_its_question() {
    let repo = TestEnvironment::with_adopted_repo();
    let question_id = repo.emit_escalation("drop the table?");
    repo.run_director(&format!("reply {question_id} yes")).assert_success();
    assert_eq!(list_summary_lines(&repo), ["decided: yes"]);
    repo.capture_stdout("brief --since 7d").assert_contains("yes (answer to \"drop the table?\")");
}

#[test]
fn completed_workstream_is_finished() {
    let repo = TestEnvironment::with_adopted_repo();
    let worktree = repo.create_worktree("search");
    let workstream_id = worktree.adopt_and_get_workstream_id();
    worktree.emit_event("handoff", "review it");
    repo.run_director("complete search --why shipped").assert_success();
    assert_eq!(list_summary_lines(&repo), [format!("finished: completed {workstream_id}: shipped")]);
}

#[test]
fn reopened_item_is_not_finished() {
    let repo = TestEnvironment::with_adopted_repo();
    let item_id = repo.emit_event("open-item", "add an index");
    repo.run_director(&format!("resolve {item_id}")).assert_success();
    repo.run_director(&format!("reopen {item_id}")).assert_success();
    assert_eq!(list_summary_lines(&repo), ["opened: add an index"]);
}

#[test]
fn retracted_events_are_omitted() {
    let repo = TestEnvironment::with_adopted_repo();
    for event_type in ["decision", "open-item"] {
        let id = repo.emit_event(event_type, "a mistake");
        repo.run_director(&format!("retract {id} --why wrong")).assert_success();
    }
    assert_eq!(list_summary_lines(&repo), [""; 0]);
}

#[test]
fn amended_event_belongs_to_period_of_its_first_version() {
    let repo = TestEnvironment::with_adopted_repo();
    let ids = [
        append_old_event(&repo, 30, "decision", json!({"body": "old rule"})),
        append_old_event(&repo, 20, "open-item", json!({"body": "old item"})),
        append_old_event(&repo, 3, "decision", json!({"body": "new rule"})),
        append_old_event(&repo, 2, "open-item", json!({"body": "new item"})),
    ];
    for (index, id) in ids.iter().enumerate() {
        repo.run_director(&format!("amend {id} 'version of {index}'")).assert_success();
    }
    assert_eq!(list_summary_lines(&repo), ["decided: version of 2", "opened: version of 3"]);
}

#[test]
fn event_belongs_to_its_timestamp_and_not_to_its_id() {
    let repo = TestEnvironment::with_adopted_repo();
    append_old_event(&repo, 0, "decision", json!({"body": "imported", "ts": "2019-05-01T00:00:00Z"}));
    assert_eq!(list_summary_lines(&repo), [""; 0]);
    repo.capture_stdout("brief --since 2019-05-01").assert_contains("(2019-05-01) imported");
}

#[test]
fn summary_ignores_replacement_of_brief() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("decision", "use cursors");
    repo.write_file(repo.get_config_path("plugins/mine.j2"), "replacement");
    repo.write_config("[projections]\nbrief = \"mine\"\n");
    repo.capture_stdout("brief").assert_contains("replacement");
    repo.capture_stdout("brief --since 7d").assert_contains("## decided\n- ");
}

#[test]
fn invalid_period_is_usage_error() {
    TestEnvironment::with_adopted_repo().run_director("brief --since soon").assert_failure(2, "soon");
}
