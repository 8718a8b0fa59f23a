//! What the pages of `director ui` show. `dashboard` tests its server.

mod event;
mod home;
mod markup;
mod project;
mod search;
mod session;
mod views;

use crate::support::ui_server::UiServer;
use crate::support::{TEST_PROJECT_KEY, TestEnvironment};

/// `suffix` is empty or starts with a slash.
fn format_project_path(suffix: &str) -> String {
    format!("/projects/{TEST_PROJECT_KEY}{suffix}")
}

#[track_caller]
fn fetch_project_page(repo: &TestEnvironment, suffix: &str) -> String {
    UiServer::start(repo).fetch_page(&format_project_path(suffix))
}

/// Returns the text between each `start` and the next `end`.
fn list_fragments<'a>(html: &'a str, start: &str, end: &str) -> Vec<&'a str> {
    html.split(start).skip(1).map(|text| text.split(end).next().unwrap()).collect()
}

#[track_caller]
fn get_section<'a>(html: &'a str, element_id: &str) -> &'a str {
    let sections = list_fragments(html, &format!("<section id={element_id} "), "</section>");
    assert_eq!(sections.len(), 1, "section {element_id} in:\n{html}");
    sections[0]
}

/// Returns the event id of each container whose element id is `<list_name>-<event id>`.
fn list_entry_ids<'a>(html: &'a str, list_name: &str) -> Vec<&'a str> {
    list_fragments(html, &format!("<li id={list_name}-"), " ")
}

fn list_action_names(html: &str) -> Vec<&str> {
    list_fragments(html, " action=/actions/", ">")
}

fn decode_html(html: &str) -> String {
    html.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&amp;", "&")
}

/// Returns the page at `path` and each page after it.
fn fetch_all_pages(server: &UiServer, path: &str) -> Vec<String> {
    let mut pages = vec![server.fetch_page(path)];
    while let Some(url) = list_fragments(pages.last().unwrap(), "rel=next href=\"", "\"").pop() {
        pages.push(server.fetch_page(&decode_html(url)));
    }
    pages
}
