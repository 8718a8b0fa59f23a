//! The search page.

use serde_json::json;

use super::{fetch_all_pages, list_fragments};
use crate::support::events::{create_id_at, format_event_line};
use crate::support::ui_server::UiServer;
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

fn list_result_ids(html: &str) -> Vec<&str> {
    list_fragments(html, "/events/", "\"")
}

#[test]
fn search_finds_superseded_decision_and_marks_inflected_word() {
    let repo = TestEnvironment::with_adopted_repo();
    let id =
        repo.emit_event("decision", &format!("{} We are caching <all> prices.", "Context. ".repeat(200)));
    repo.emit_event(&format!("decision --refs {id}"), "Read prices from the database.");

    let html = UiServer::start(&repo).fetch_page("/search?q=cache");
    assert_eq!(list_result_ids(&html), [id]);
    html.assert_contains("We are <mark>caching</mark> &lt;all&gt; prices.").assert_contains(">superseded<");
}

#[test]
fn pages_of_results_have_order_of_search_command() {
    let api = TestEnvironment::with_adopted_repo();
    let web = api.create_adopted_repo("web");
    for index in 0..45 {
        let body = format!("retry {}", "word ".repeat(index * 7 % 45));
        api.append_to_log(format_event_line(
            &create_id_at(1_700_000_000, index as u128),
            "note",
            json!({"body": body}),
        ));
    }
    web.emit_event("decision", "Retry once, and then report the failure.");

    let response = api.run_director("search retry --all-projects --limit 100 --json").parse_json();
    let records = response["records"].as_array().unwrap();
    let expected_ids: Vec<&str> =
        records.iter().map(|record| record["event"]["id"].as_str().unwrap()).collect();
    assert_eq!(expected_ids.len(), 46);
    let server = UiServer::start(&api);
    assert_eq!(list_result_ids(&fetch_all_pages(&server, "/search?q=retry").concat()), expected_ids);

    let pages = fetch_all_pages(&server, &format!("/search?q=retry&project={TEST_PROJECT_KEY}"));
    assert_eq!(list_result_ids(&pages.concat()).len(), 45);
}

#[test]
fn answer_is_shown_with_marked_question() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_escalation("Drop the invoices table?");
    repo.capture_stdout(&format!("reply {id} yes"));
    let html = UiServer::start(&repo).fetch_page("/search?q=invoice");
    html.assert_contains("<p class=question>Drop the <mark>invoices</mark> table?</p>");
}

#[test]
fn id_finds_its_event() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_event("decision", "Use cursors.");
    let html = UiServer::start(&repo).fetch_page(&format!("/search?q={}", id[..12].to_lowercase()));
    assert_eq!(list_result_ids(&html), [id]);
}

#[test]
fn search_without_results_says_why() {
    let server = UiServer::start(&TestEnvironment::with_adopted_repo());
    server.fetch_page("/search?q=zebra").assert_contains("No event matches");
    server.fetch_page("/search?q=%3D%3E").assert_contains("ignores punctuation");
    server.fetch_page(&format!("/search?q={}", "a".repeat(6000))).assert_contains("page-error");
}
