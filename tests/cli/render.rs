//! `render`, and the other views of freshly written events.

use crate::support::log_generator::LogSpec;
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

struct SampleProject {
    repo: TestEnvironment,
    workstream_id: String,
    decision_id: String,
    item_id: String,
    handoff_id: String,
}

fn create_sample_project() -> SampleProject {
    let repo = TestEnvironment::new().create_repo("api");
    SampleProject {
        workstream_id: repo.adopt_and_get_workstream_id(),
        decision_id: repo.emit_event("decision --area api", "use cursors"),
        item_id: repo.emit_escalation("need\r\ncreds"),
        handoff_id: repo.emit_event("handoff", "next: backfill"),
        repo,
    }
}

fn get_event_date(repo: &TestEnvironment, event_id: &str) -> String {
    let response = repo.run_director(&format!("show --json {event_id}")).parse_json();
    response["record"]["event"]["ts"].as_str().unwrap()[..10].to_owned()
}

#[test]
fn render_lists_emitted_events() {
    let SampleProject { repo, workstream_id, decision_id, item_id, handoff_id } = create_sample_project();
    let item_date = get_event_date(&repo, &item_id);
    let handoff_date = get_event_date(&repo, &handoff_id);
    let expected_digest = format!(
        "# director render — {TEST_PROJECT_KEY}\n\n\
         ## open-items\n- {item_id} ({item_date}) [risk:escalate] need creds\n\n\
         ## handoffs\n- {handoff_id} ({handoff_date}) [{workstream_id}] next: backfill\n\n\
         ## decisions\n- {decision_id} [api] use cursors\n"
    );
    assert_eq!(repo.capture_stdout("render"), expected_digest);
}

#[test]
fn open_items_and_status_print_escalation_on_one_line() {
    let SampleProject { repo, workstream_id, item_id, .. } = create_sample_project();
    assert_eq!(repo.capture_stdout("open-items"), format!("{item_id} [risk:escalate] need creds\n"));
    assert_eq!(
        repo.capture_stdout("status"),
        format!("{workstream_id} · active · just now · blocked(1): need creds ({item_id})\n")
    );
}

#[test]
fn brief_lists_emitted_events() {
    let SampleProject { repo, decision_id, .. } = create_sample_project();
    repo.capture_stdout("brief")
        .assert_contains("# director brief — fleet")
        .assert_contains("## carried forward")
        .assert_contains(&decision_id);
}

#[test]
fn render_json_includes_lifecycles_and_bodies() {
    let state = create_sample_project().repo.run_director("render --json").parse_json();
    assert_eq!(state["resume_handoffs"][0]["handoffs"][0]["lifecycle"], "resumable");
    assert_eq!(state["decisions"][0]["event"]["body"], "use cursors");
}

#[test]
fn render_writes_manifest() {
    let SampleProject { repo, handoff_id, .. } = create_sample_project();
    repo.run_director("render").assert_success();
    let manifest = repo.read_json(repo.get_manifest_path());
    assert_eq!(manifest["events"], 3);
    assert_eq!(manifest["last_id"], handoff_id);
}

#[test]
fn every_query_command_prints_versioned_json() {
    let repo = TestEnvironment::with_adopted_repo();
    let item_id = repo.emit_escalation("MARK");
    repo.emit_event("note --to all", "MARK");
    repo.emit_event("handoff --stage MARK", "paused");
    for command_line in [
        "render",
        "brief",
        "status",
        "open-items",
        "board",
        "inbox",
        "log",
        "search mark",
        &format!("show {item_id}"),
        &format!("why {item_id}"),
    ] {
        repo.capture_stdout(&format!("{command_line} --json"))
            .assert_contains("{\n  \"schema_version\": 1,")
            .assert_contains("MARK");
    }
}

#[test]
fn render_verify_reports_and_records_each_builtin_view() {
    let repo = TestEnvironment::with_adopted_repo();
    LogSpec::new(300, 1).write_log(&repo.get_log_path());
    repo.emit_event("note --to all", "mail for the inbox view");
    let streams = repo.run_director("render --verify").assert_success();

    let manifest = repo.read_json(repo.get_manifest_path());
    let manifest_entries = manifest["projections"].as_array().unwrap();
    let view_names = [
        "render",
        "brief",
        "status",
        "open-items",
        "board",
        "inbox",
        "session",
        "recall",
        "statusline",
        "triage",
        "dashboard",
    ];
    assert_eq!(manifest_entries.len(), view_names.len());
    for (entry, view_name) in manifest_entries.iter().zip(view_names) {
        streams.stderr.assert_contains(&format!("verify {view_name}: ok"));
        assert_eq!(entry["name"], view_name);
        assert_eq!(entry["verified"], true);
    }
    assert_eq!(streams.stdout, repo.capture_stdout("render"));
}
