//! The page of one event.

use super::{fetch_project_page, format_project_path, get_section, list_action_names, list_entry_ids};
use crate::support::ui_server::UiServer;
use crate::support::{TestEnvironment, TextAssertions};

#[track_caller]
fn fetch_event_page(server: &UiServer, id: &str) -> String {
    server.fetch_page(&format_project_path(&format!("/events/{id}")))
}

#[test]
fn chain_has_same_events_as_why() {
    let repo = TestEnvironment::with_adopted_repo();
    let first_id = repo.emit_event("decision", "Use MySQL.");
    let second_id = repo.emit_event(&format!("decision --refs {first_id}"), "Use MariaDB.");
    repo.emit_event(&format!("decision --refs {first_id}"), "Use Oracle.");
    let subject_id = repo.emit_event(&format!("decision --refs {second_id}"), "Use Postgres.");
    repo.emit_event(&format!("note --cites {subject_id}"), "The upgrade is planned.");
    let fourth_id = repo.emit_event(&format!("decision --refs {subject_id}"), "Use SQLite.");
    repo.emit_event(&format!("decision --refs {fourth_id}"), "Use flat files.");

    let response = repo.run_director(&format!("why {subject_id} --json")).parse_json();
    let html = fetch_event_page(&UiServer::start(&repo), &subject_id);
    for (list_name, key, expected_count) in
        [("earlier", "earlier", 2), ("later", "later", 3), ("other", "other_branches", 1)]
    {
        let records = response[key].as_array().unwrap_or_else(|| panic!("no {key} in {response}"));
        let expected_ids: Vec<&str> =
            records.iter().rev().map(|record| record["event"]["id"].as_str().unwrap()).collect();
        assert_eq!(expected_ids.len(), expected_count, "{key}");
        assert_eq!(list_entry_ids(&html, list_name), expected_ids, "{key}");
    }
}

#[test]
fn handoff_links_to_its_neighbors_only() {
    let repo = TestEnvironment::with_adopted_repo();
    let ids = ["first", "second", "third", "fourth", "fifth"].map(|body| repo.emit_event("handoff", body));
    let html = fetch_event_page(&UiServer::start(&repo), &ids[2]);
    assert_eq!(list_entry_ids(&html, "earlier"), [&ids[1]]);
    assert_eq!(list_entry_ids(&html, "later"), [&ids[3]]);
}

#[test]
fn handoff_links_to_predecessor_behind_other_workstreams() {
    let repo = TestEnvironment::with_adopted_repo();
    let first_id = repo.emit_event("handoff", "first");
    let other_worktree = repo.create_worktree("other");
    for number in 0..40 {
        other_worktree.emit_event("handoff", &format!("step {number}"));
    }
    let second_id = repo.emit_event("handoff", "second");
    let html = fetch_event_page(&UiServer::start(&repo), &second_id);
    assert_eq!(list_entry_ids(&html, "earlier"), [&first_id]);
}

#[test]
fn long_chain_says_that_it_continues() {
    let repo = TestEnvironment::with_adopted_repo();
    let mut id = repo.emit_event("decision", "version 0");
    for number in 1..=51 {
        id = repo.emit_event(&format!("decision --refs {id}"), &format!("version {number}"));
    }
    let html = fetch_event_page(&UiServer::start(&repo), &id);
    assert_eq!(list_entry_ids(&html, "earlier").len(), 50);
    get_section(&html, "earlier").assert_contains(&format!("director why {id}"));
}

#[test]
fn answer_shows_its_question() {
    let repo = TestEnvironment::with_adopted_repo();
    let question_id = repo.emit_escalation("Drop the old table?");
    let answer_id = repo.run_director(&format!("reply {question_id} yes")).parse_event_id();
    let html = fetch_event_page(&UiServer::start(&repo), &answer_id);
    html.assert_contains("<h1>Answer</h1>").assert_contains("Drop the old table?</blockquote>");
}

#[test]
fn page_offers_actions_that_apply() {
    let repo = TestEnvironment::with_adopted_repo();
    let superseded_id = repo.emit_event("decision", "Use MySQL.");
    let active_id = repo.emit_event(&format!("decision --refs {superseded_id}"), "Use Postgres.");
    let question_id = repo.emit_escalation("Which region?");
    let closed_id = repo.emit_event("open-item", "Add an index.");
    let marker_id = repo.run_director(&format!("resolve {closed_id}")).parse_event_id();
    let amended_id = repo.emit_event("decision", "Keep 10 backups.");
    repo.capture_stdout(&format!("amend {amended_id} 'Keep 20 backups.'"));

    let server = UiServer::start(&repo);
    let cases: [(&str, &[&str]); 6] = [
        (&superseded_id, &["reopen"]),
        (&active_id, &["pin", "amend", "retract"]),
        (&question_id, &["reply", "resolve", "amend", "retract"]),
        (&closed_id, &["reopen"]),
        (&marker_id, &[]),
        (&amended_id, &[]),
    ];
    for (id, expected_names) in cases {
        assert_eq!(list_action_names(&fetch_event_page(&server, id)), expected_names, "{id}");
    }
}

#[test]
fn page_found_by_lowercase_prefix_shows_fields_and_local_time() {
    let repo = TestEnvironment::with_adopted_repo().with_env("TZ", "Asia/Tokyo");
    repo.append_to_log(
        r#"{"id":"01J00000000000000000000001","schema_version":1,"type":"note","workstream":"w","ts":"2024-06-10T20:00:00Z","body":"b","paths":["src/a \"b\".rs"],"ticket":7}"#,
    );
    let html = fetch_project_page(&repo, "/events/01j0000000");
    let section = get_section(&html, "fields");
    section.assert_contains("2024-06-11 05:00 JST").assert_contains("<dd>src/a &quot;b&quot;.rs</dd>");
    section.assert_contains("<dt>ticket</dt><dd>7</dd>");
}
