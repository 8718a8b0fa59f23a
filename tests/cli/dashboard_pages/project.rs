//! A project's overview and its lists.

use serde_json::json;

use super::{
    fetch_all_pages, fetch_project_page, format_project_path, get_section, list_action_names, list_entry_ids,
};
use crate::support::events::{create_id_at, format_event_line};
use crate::support::ui_server::UiServer;
use crate::support::{TestEnvironment, TextAssertions};

/// Returns the ids, newest first.
fn append_events(
    repo: &TestEnvironment,
    event_type: &str,
    area: &str,
    first_index: u128,
    count: u128,
) -> Vec<String> {
    let mut ids = Vec::new();
    let mut lines = String::new();
    for index in first_index..first_index + count {
        let id = create_id_at(1_700_000_000, index);
        lines.push_str(&format_event_line(
            &id,
            event_type,
            json!({"area": area, "body": format!("entry {index}")}),
        ));
        ids.insert(0, id);
    }
    repo.append_to_log(lines);
    ids
}

#[test]
fn overview_shows_charter_whole_resume_point_and_timeline() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file(repo.get_charter_path(), "# Charter\n\n- **Goal:** sell online\n");
    let body = format!("Migrated.\n{} The end.", "More detail. ".repeat(500));
    repo.emit_event("handoff --stage beta --next 'backfill the orders'", &body);

    let html = fetch_project_page(&repo, "");
    html.assert_contains("<dd>beta</dd>");
    get_section(&html, "charter").assert_contains("<strong>Goal:</strong> sell online");
    get_section(&html, "timeline").assert_contains("<svg");
    let section = get_section(&html, "workstreams");
    section.assert_contains(&body).assert_contains("backfill the orders");
    assert_eq!(list_action_names(section), ["complete"]);
}

#[test]
fn overview_counts_omitted_entries_and_lists_reach_them() {
    let repo = TestEnvironment::with_adopted_repo();
    let item_ids = append_events(&repo, "open-item", "api", 0, 70);
    let decision_ids = append_events(&repo, "decision", "api", 100, 120);
    let server = UiServer::start(&repo);

    let html = server.fetch_page(&format_project_path(""));
    get_section(&html, "open-items").assert_contains("/open-items\">62 more");
    get_section(&html, "decisions").assert_contains("/decisions\">112 more");
    let all_ids = [decision_ids.clone(), item_ids.clone()].concat();
    for (suffix, list_name, expected_ids) in [
        ("/open-items", "item", item_ids),
        ("/decisions", "decision", decision_ids),
        ("/history", "event", all_ids),
    ] {
        let pages = fetch_all_pages(&server, &format_project_path(suffix));
        assert_eq!(list_entry_ids(&pages.concat(), list_name), expected_ids, "{suffix}");
    }
}

#[test]
fn area_page_lists_area_in_any_case() {
    let repo = TestEnvironment::with_adopted_repo();
    let older_ids = append_events(&repo, "decision", "R&D / é", 0, 40);
    append_events(&repo, "decision", "billing", 100, 3);
    let newer_ids = append_events(&repo, "decision", "r&d / É", 200, 20);
    let id_without_area = repo.emit_event("decision", "Use tabs.");
    let server = UiServer::start(&repo);

    let area_path = format_project_path("/decisions?area=r%26d%20%2F%20%C3%A9");
    let overview_html = server.fetch_page(&format_project_path(""));
    overview_html.assert_contains(&format!("{area_path}\">R&amp;D / é <span class=count>60<"));
    let pages = fetch_all_pages(&server, &area_path);
    assert_eq!(list_entry_ids(&pages.concat(), "decision"), [newer_ids, older_ids].concat());
    let html = server.fetch_page(&format_project_path("/decisions?area="));
    assert_eq!(list_entry_ids(&html, "decision"), [id_without_area]);
}

#[test]
fn overview_lists_old_pinned_decision_first() {
    let repo = TestEnvironment::with_adopted_repo();
    let oldest_id = append_events(&repo, "decision", "api", 0, 20).pop().unwrap();
    repo.capture_stdout(&format!("pin {oldest_id}"));

    let html = fetch_project_page(&repo, "");
    let section = get_section(&html, "decisions");
    assert_eq!(list_entry_ids(section, "decision")[0], oldest_id);
    assert_eq!(list_action_names(section)[..2], ["unpin", "pin"]);
}

#[test]
fn resume_point_of_unlisted_workstream_is_reachable() {
    let repo = TestEnvironment::with_adopted_repo();
    let ids = append_events(&repo, "handoff", "api", 0, 1);
    let server = UiServer::start(&repo);
    let path = format_project_path("/resume-points");
    server.fetch_page(&format_project_path("/workstreams")).assert_contains(&path);
    assert_eq!(list_entry_ids(&server.fetch_page(&path), "handoff"), ids);
}

#[test]
fn triage_findings_of_large_project_are_only_on_own_page() {
    let repo = TestEnvironment::with_adopted_repo();
    let body = "Rotate the signing keys of the billing service every ninety days";
    for index in [1000, 1001] {
        repo.append_to_log(format_event_line(
            &create_id_at(1_700_000_000, index),
            "decision",
            json!({"body": body}),
        ));
    }
    let server = UiServer::start(&repo);
    get_section(&server.fetch_page(&format_project_path("")), "triage").assert_contains(body);

    append_events(&repo, "open-item", "api", 0, 300);
    get_section(&server.fetch_page(&format_project_path("")), "triage")
        .assert_contains("Check for stale entries");
    let pages = fetch_all_pages(&server, &format_project_path("/triage"));
    pages.concat().assert_contains(&format!("“{body}”</a>")).assert_contains("director retract ");
}

#[test]
fn unknown_subject_is_not_found() {
    let repo = TestEnvironment::with_adopted_repo();
    let server = UiServer::start(&repo);
    for path in [
        "/nothing".to_owned(),
        "/projects/unknown".to_owned(),
        "/search?q=a&project=unknown".to_owned(),
        format_project_path("/events/01J00000000000000000000000"),
        format_project_path("/history?page=0"),
    ] {
        server
            .build_request("GET", &path)
            .send_request()
            .assert_status(404)
            .body
            .assert_contains("Page not found");
    }
}
