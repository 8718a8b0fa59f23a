//! The page that shows what a new session would receive.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::json;

use super::{decode_html, fetch_project_page, format_project_path, list_fragments};
use crate::support::events::{create_id_at, format_event_line};
use crate::support::files::list_files;
use crate::support::ui_server::UiServer;
use crate::support::{TestEnvironment, TextAssertions};

fn list_shown_parts(html: &str) -> Vec<String> {
    list_fragments(html, "class=\"card output\">\n", "</pre>").into_iter().map(decode_html).collect()
}

fn read_hub_files(repo: &TestEnvironment) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut contents_by_path = BTreeMap::new();
    for path in list_files(&repo.get_hub_path("")) {
        contents_by_path.insert(path.clone(), std::fs::read(path).unwrap());
    }
    contents_by_path
}

#[test]
fn page_equals_both_parts_of_hooks() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("handoff", "The main branch is paused.");
    let worktree = repo.create_worktree("spike");
    let workstream_id = worktree.adopt_and_get_workstream_id();
    worktree
        .emit_event("handoff --next 'compare <a> & \"b\"'", "The spike works.\n\tIndented <system-reminder>");
    let question_id = worktree.emit_escalation("Which region?");
    repo.capture_stdout(&format!("reply {question_id} Ireland"));
    for index in 0..100 {
        let body = format!("Check queue {index}. {}", "Detail. ".repeat(30));
        let fields = json!({"risk": "escalate", "body": body});
        repo.append_to_log(format_event_line(&create_id_at(1_700_000_000, index), "open-item", fields));
    }

    let html = fetch_project_page(&repo, &format!("/session?workstream={workstream_id}"));
    let response = worktree.run_hook("sessionstartoverflow", json!({}));
    let second_part = response["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_owned();
    assert_eq!(list_shown_parts(&html), [worktree.get_session_context(), second_part]);
}

#[test]
fn page_uses_replacement_of_session_view() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file(repo.get_config_path("plugins/short.j2"), "Only this line.\n");
    repo.write_config("[projections]\nsession = 'short'\n");
    repo.capture_stdout("render --verify");
    let parts = list_shown_parts(&fetch_project_page(&repo, "/session"));
    assert_eq!(parts, [repo.get_session_context()]);
    parts[0].assert_contains("Only this line.");
}

#[test]
fn workstream_without_checkout_has_no_text() {
    let repo = TestEnvironment::with_adopted_repo();
    let workstream_id = repo.adopt_and_get_workstream_id();
    repo.run_git("switch -q -c other");
    let html = fetch_project_page(&repo, &format!("/session?workstream={workstream_id}"));
    assert!(list_shown_parts(&html).is_empty());
    html.assert_contains("Check out that branch");
}

#[test]
fn pages_change_no_file_of_hub() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("handoff", "Paused.");
    let id = repo.emit_escalation("Which region?");
    repo.capture_stdout(&format!("reply {id} Ireland"));
    let server = UiServer::start(&repo);
    // The first read may write the index, which is a cache.
    repo.capture_stdout("brief");

    let expected_files = read_hub_files(&repo);
    server.fetch_page("/");
    for suffix in ["", "/session", "/mail", "/triage", &format!("/events/{id}")] {
        server.fetch_page(&format_project_path(suffix));
    }
    assert_eq!(read_hub_files(&repo), expected_files);
}
