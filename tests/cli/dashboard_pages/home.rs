//! The home page.

use serde_json::json;

use super::{fetch_all_pages, get_section, list_action_names, list_entry_ids};
use crate::support::events::{create_id_at, format_event_line};
use crate::support::ui_server::UiServer;
use crate::support::{TestEnvironment, TextAssertions};

#[test]
fn home_lists_whole_questions_of_all_projects_oldest_first() {
    let api = TestEnvironment::with_adopted_repo();
    let web = api.create_adopted_repo("web");
    let long_body = format!("Which region?\n{} The end.", "Some context. ".repeat(500));
    let expected_ids =
        [web.emit_escalation("Which font?"), api.emit_escalation(&long_body), web.emit_escalation("Launch?")];
    api.emit_event("open-item", "not a question");

    let html = UiServer::start(&api).fetch_page("/");
    let section = get_section(&html, "questions");
    assert_eq!(list_entry_ids(section, "question"), expected_ids);
    assert_eq!(list_action_names(section), ["reply"; 3]);
    section.assert_contains(&long_body).assert_contains(">web</a>").assert_contains("data-relative");
    html.assert_contains("<title>(3) Needs you");
}

#[test]
fn home_pagination_reaches_every_question() {
    let repo = TestEnvironment::with_adopted_repo();
    let expected_ids: Vec<String> = (0..45).map(|index| create_id_at(1_700_000_000, index)).collect();
    for id in &expected_ids {
        repo.append_to_log(format_event_line(
            id,
            "open-item",
            json!({"risk": "escalate", "body": "Proceed?"}),
        ));
    }
    let pages = fetch_all_pages(&UiServer::start(&repo), "/");
    assert_eq!(pages.len(), 3);
    assert_eq!(list_entry_ids(&pages.concat(), "question"), expected_ids);
}

#[test]
fn question_shows_earlier_exchange_after_amendment() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_escalation("Which region?");
    let follow_up_id =
        repo.run_director(&format!("reply {id} --keep-open 'What does each cost?'")).parse_event_id();
    repo.emit_event(&format!("note --cites {follow_up_id}"), "Both cost the same.");
    repo.capture_stdout(&format!("ack {follow_up_id}"));
    repo.capture_stdout(&format!("amend {id} 'Ireland or Ohio?'"));

    let html = UiServer::start(&repo).fetch_page("/");
    let section = get_section(&html, "questions");
    section.assert_contains("Ireland or Ohio?");
    section.assert_contains("What does each cost?").assert_contains("Both cost the same.");
    assert_eq!(list_entry_ids(section, "exchange").len(), 2, "{section}");
}

#[test]
fn home_lists_only_mail_for_human() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_event("note --to human", "The invoice is due.");
    repo.emit_event("note --to all", "The freeze starts on Friday.");

    let html = UiServer::start(&repo).fetch_page("/");
    let section = get_section(&html, "mail");
    assert_eq!(list_entry_ids(section, "mail"), [id]);
    assert_eq!(list_action_names(section), ["ack"]);
}

#[test]
fn home_without_questions_shows_stage_and_next_action() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("handoff --stage beta --next 'backfill the orders'", "Migrated.");
    let html = UiServer::start(&repo).fetch_page("/");
    html.assert_contains("No question is waiting");
    get_section(&html, "projects").assert_contains(">beta<").assert_contains("backfill the orders");
}

#[test]
fn home_of_empty_hub_names_first_command() {
    let html = UiServer::start(&TestEnvironment::new()).fetch_page("/");
    html.assert_contains("No projects yet").assert_contains("director adopt");
}

#[test]
fn damaged_log_line_is_reported_until_repaired() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("note", "intact");
    let intact_log = repo.read_log();
    repo.append_to_log("{\"id\":\"01J\n");
    let server = UiServer::start(&repo);
    server.fetch_page("/").assert_contains("may be incomplete").assert_contains("log.ndjson:2");

    repo.write_log(intact_log);
    server.fetch_page("/").assert_not_contains("may be incomplete");
}
