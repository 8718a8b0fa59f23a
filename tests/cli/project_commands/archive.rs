use serde_json::json;

use super::{append_foreign_event, create_two_projects, get_listed_project};
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

const HUB_VIEWS: [&str; 8] =
    ["status", "status --json", "board", "board --json", "brief", "report", "log", "search sqlite"];

/// Returns `api`, which is archived, and `web`. Each has a decision about sqlite.
fn create_archived_project() -> (TestEnvironment, TestEnvironment) {
    let (api, web) = create_two_projects();
    api.emit_event("decision", "sqlite for invoices");
    api.emit_event("open-item", "vacuum invoices");
    web.emit_event("decision", "sqlite for sessions");
    assert_eq!(web.capture_stdout("project archive api"), "archived api (git.example-acme-api)\n");
    (api, web)
}

#[test]
fn archived_project_leaves_every_view_of_the_hub() {
    let (api, _) = create_archived_project();
    for command_line in HUB_VIEWS {
        let output = api.with_home_directory().capture_stdout(command_line);
        output.assert_contains("web");
        for text in ["acme-api", "api-main", "invoices"] {
            output.assert_not_contains(text);
        }
    }
}

#[test]
fn session_record_without_project_key_leaves_status() {
    let api = TestEnvironment::with_adopted_repo();
    append_foreign_event(&api, "note", json!({"body": "by Go Director"}));
    let record = json!({"workstream": "other", "uuid": "s1", "heartbeat": "2026-01-01T00:00:00Z"});
    api.write_file(api.get_hub_path("fleet/other--s1-00000000.json"), record.to_string());
    api.capture_stdout("project archive");
    assert_eq!(api.capture_stdout("status"), "(no live workstreams)\n");
}

#[test]
fn archived_project_leaves_notice_of_parent_directory() {
    let (api, _) = create_archived_project();
    api.with_home_directory().get_session_context().assert_contains("web/").assert_not_contains("api/");
}

#[test]
fn archived_project_is_readable_by_name_and_by_id() {
    let (api, web) = create_archived_project();
    let id = api.emit_event("note", "written after archiving");
    web.capture_stdout("render --project api").assert_contains("sqlite for invoices");
    web.capture_stdout(&format!("show {id}")).assert_contains("written after archiving");
    api.run_director("render --verify").assert_success();
    assert_eq!(get_listed_project(&api, TEST_PROJECT_KEY)["state"], "archived");
}

#[test]
fn restored_project_returns_to_views() {
    let (api, web) = create_archived_project();
    assert_eq!(api.capture_stdout("project restore"), "restored api (git.example-acme-api)\n");
    web.capture_stdout("status").assert_contains("api-main");
}

#[test]
fn repeated_archive_or_restore_appends_nothing() {
    let (api, _) = create_archived_project();
    let log = api.read_log();
    api.capture_stdout("project archive").assert_contains("is already archived");
    api.capture_stdout("project restore web").assert_contains("is not archived");
    assert_eq!(api.read_log(), log);
}

#[test]
fn archive_is_refused_while_question_waits() {
    let api = TestEnvironment::with_adopted_repo();
    let question_id = api.emit_escalation("which region?");
    api.run_director("project archive").assert_failure(2, &format!("{question_id} which region?"));
    assert_eq!(get_listed_project(&api, TEST_PROJECT_KEY)["state"], "active");
}

#[test]
fn later_question_shows_archived_project_until_it_is_answered() {
    let (api, web) = create_archived_project();
    let fields = json!({"risk": "escalate", "status": "open", "body": "which region?"});
    let question_id = append_foreign_event(&api, "open-item", fields);
    web.capture_stdout("status").assert_contains("which region?");
    web.run_director(&format!("reply {question_id} eu")).assert_success();
    web.capture_stdout("board --json").assert_not_contains(TEST_PROJECT_KEY);
}

#[test]
fn session_in_archived_checkout_gets_state_and_notice() {
    let (api, web) = create_archived_project();
    api.get_session_context().assert_contains("sqlite for invoices").assert_contains("project is archived");
    web.get_session_context().assert_not_contains("archived");
}

#[test]
fn doctor_checks_log_of_archived_project() {
    let (api, web) = create_archived_project();
    api.append_to_log("<<<<<<< HEAD\n");
    web.run_shell("director doctor; true").assert_success().stdout.assert_contains("acme-api/log.ndjson");
}
