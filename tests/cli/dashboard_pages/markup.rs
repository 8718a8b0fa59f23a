//! What holds for every page.

use std::collections::BTreeSet;

use serde_json::json;

use super::{format_project_path, list_fragments};
use crate::support::events::{create_id_seconds_ago, format_event_line};
use crate::support::ui_server::UiServer;
use crate::support::{TestEnvironment, TextAssertions};

const MARKUP: &str = "\"'></textarea></title><xmp title=x>";

/// Returns every page of a project that has `MARKUP` in each text field.
fn fetch_pages_with_markup() -> Vec<String> {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file(repo.get_charter_path(), format!("# {MARKUP}\n- **{MARKUP}**\n{MARKUP}"));
    repo.capture_stdout("register");
    let mut suffixes =
        ["", "/workstreams", "/resume-points", "/open-items", "/decisions", "/history", "/mail"]
            .map(str::to_owned)
            .to_vec();
    for (index, event_type) in
        ["decision", "decision", "open-item", "handoff", "note"].into_iter().enumerate()
    {
        let id = create_id_seconds_ago(100 - index as i64);
        let fields = json!({
            "workstream": MARKUP, "body": format!("needle {MARKUP}"), "area": MARKUP, "risk": "escalate",
            "stage": MARKUP, "next": format!("{MARKUP}\u{1b}"), "paths": [MARKUP], "cites": [MARKUP],
            "mail": true, "addressed_to": "human", MARKUP: MARKUP,
        });
        repo.append_to_log(format_event_line(&id, event_type, fields));
        suffixes.push(format!("/events/{id}"));
    }
    let encoded_markup: String =
        form_urlencoded::byte_serialize(format!("{MARKUP}\u{1b}").as_bytes()).collect();
    suffixes.extend(["/triage", "/session", "/views"].map(str::to_owned));
    suffixes.push(format!("/decisions?area={encoded_markup}"));
    suffixes.push(format!("/session?workstream={encoded_markup}"));

    let server = UiServer::start(&repo);
    let mut pages =
        vec![server.fetch_page("/"), server.fetch_page(&format!("/search?q=needle+{encoded_markup}"))];
    for suffix in suffixes {
        pages.push(server.fetch_page(&format_project_path(&suffix)));
    }
    pages
}

#[test]
fn ledger_text_and_query_stay_text() {
    let pages = fetch_pages_with_markup();
    pages[0].assert_contains("&quot;'&gt;&lt;/textarea&gt;&lt;/title&gt;&lt;xmp title=x&gt;");
    for html in pages {
        html.assert_not_contains("<xmp").assert_not_contains("\"'");
    }
}

#[test]
fn page_has_one_heading_unique_ids_and_no_inline_style() {
    for html in fetch_pages_with_markup() {
        assert_eq!(html.matches("<h1>").count(), 1, "{html}");
        html.assert_not_contains("<style").assert_not_contains(" style=");
        let mut ids = BTreeSet::new();
        for fragment in list_fragments(&html, " id=", ">") {
            assert!(ids.insert(fragment.split(' ').next().unwrap()), "duplicate id {fragment} in:\n{html}");
        }
        for attribute in [" for=", " aria-describedby=", " aria-labelledby="] {
            for fragment in list_fragments(&html, attribute, ">") {
                assert!(
                    ids.contains(fragment.split(' ').next().unwrap()),
                    "no element {fragment} in:\n{html}"
                );
            }
        }
    }
}
