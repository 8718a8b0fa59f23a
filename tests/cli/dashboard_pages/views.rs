//! The user's views, and the verification of the pages' own view.

use super::format_project_path;
use crate::support::ui_server::UiServer;
use crate::support::{TestEnvironment, TextAssertions};

#[test]
fn plugin_is_listed_and_its_output_stays_text() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file(repo.get_config_path("plugins/dashboard.j2"), "<h1>{{ 6 * 7 }}</h1>");
    let server = UiServer::start(&repo);
    for list_path in ["/views".to_owned(), format_project_path("/views")] {
        let path = format!("{list_path}/dashboard");
        server.fetch_page(&list_path).assert_contains(&format!("href=\"{path}\""));
        server.fetch_page(&path).assert_contains("&lt;h1&gt;42&lt;/h1&gt;");
    }
}

#[test]
fn failing_plugin_has_its_error_on_page() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file(repo.get_config_path("plugins/broken.j2"), "{% if %}");
    UiServer::start(&repo)
        .fetch_page("/views/broken")
        .assert_contains("page-error")
        .assert_contains("plugin broken");
}

#[test]
fn repo_view_runs_only_when_trusted() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file("weekly.j2", "week {{ 6 * 7 }}");
    repo.write_file(".director.toml", "[views.weekly]\npath = './weekly.j2'\n");
    let server = UiServer::start(&repo);
    let path = format_project_path("/views/weekly");
    server.build_request("GET", &path).send_request().assert_status(404);
    let list_html = server.fetch_page(&format_project_path("/views"));
    list_html.assert_contains("director plugin trust").assert_not_contains("weekly");

    repo.capture_stdout("plugin trust");
    server.fetch_page(&path).assert_contains("week 42");
}

#[test]
fn url_cannot_name_view_file() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file("local.j2", "text");
    let server = UiServer::start(&repo);
    for path in ["/views/local.j2", "/views/.%2Flocal.j2"] {
        server.build_request("GET", path).send_request().assert_status(404);
    }
}

#[test]
fn verify_covers_pages() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_event("decision --area db", "Use MySQL.");
    repo.emit_event(&format!("decision --area db --refs {id}"), "Use the Postgres cluster.");
    repo.emit_escalation("Which region?");
    for number in 0..10 {
        repo.emit_event("handoff", &format!("Step {number} is done."));
    }
    let streams = repo.run_director("render --verify").assert_success();
    (streams.stdout + &streams.stderr).assert_contains("verify dashboard: ok");
}
