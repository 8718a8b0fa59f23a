//! The selection of a call's project.

use serde_json::json;

use crate::support::mcp_client::McpClient;
use crate::support::{TestEnvironment, TextAssertions};

fn format_root_uri(repo: &TestEnvironment) -> String {
    format!("file://{}", repo.working_directory.display())
}

#[test]
fn current_root_overrides_working_directory() {
    let home = TestEnvironment::new();
    let api_repo = home.create_adopted_repo("api");
    let web_repo = home.create_adopted_repo("web");
    let mut client = McpClient::connect(&api_repo);
    let api_id = client.emit_event(json!({"type": "note", "body": "first"}));
    client.root_uris = vec![format_root_uri(&web_repo)];
    let web_id = client.emit_event(json!({"type": "note", "body": "second"}));
    assert_eq!(api_repo.collect_listed_ids("log"), [api_id]);
    assert_eq!(web_repo.collect_listed_ids("log"), [web_id]);
}

#[test]
fn several_roots_require_project() {
    let home = TestEnvironment::new();
    let api_repo = home.create_adopted_repo("api");
    let web_repo = home.create_adopted_repo("web");
    let mut client = McpClient::connect(&api_repo);
    client.root_uris = vec![format_root_uri(&api_repo), format_root_uri(&web_repo)];
    client
        .call_failing_tool("emit", json!({"type": "note", "body": "x"}))
        .assert_contains("several roots")
        .assert_contains("api (")
        .assert_contains("web (");
    let id = client.emit_event(json!({"type": "note", "body": "x", "project": "web"}));
    assert_eq!(web_repo.collect_listed_ids("log"), [id]);
}

#[test]
fn unadopted_repo_is_an_error_that_lists_projects() {
    let home = TestEnvironment::new();
    home.create_adopted_repo("api");
    McpClient::connect(&home.create_repo("web"))
        .call_failing_tool("emit", json!({"type": "note", "body": "x"}))
        .assert_contains("not in an adopted repo")
        .assert_contains("api (");
    home.capture_stdout("board").assert_not_contains("web");
}

#[test]
fn project_name_selects_its_only_checkout() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("decision", "Cursor pagination");
    let mut client = McpClient::connect(&repo.with_home_directory());
    client.call_tool("open", json!({"project": "api"})).assert_contains("Cursor pagination");
    client.call_tool("search", json!({"query": "cursor", "all_projects": true})).assert_contains("Cursor");
}

#[test]
fn project_with_several_checkouts_requires_a_path() {
    let repo = TestEnvironment::with_adopted_repo();
    let worktree = repo.create_worktree("feature");
    worktree.run_director("register").assert_success();
    let mut client = McpClient::connect(&repo.with_home_directory());
    let path = worktree.working_directory.to_str().unwrap();
    client.call_failing_tool("open", json!({"project": "api"})).assert_contains(path);
    client
        .call_tool("emit", json!({"type": "note", "body": "x", "project": path}))
        .assert_contains("feature");
}

#[test]
fn each_call_sees_the_current_branch() {
    let repo = TestEnvironment::with_adopted_repo();
    let mut client = McpClient::connect(&repo);
    client.call_tool("emit", json!({"type": "note", "body": "x"})).assert_not_contains("feature");
    repo.run_git("switch -c feature");
    client.call_tool("emit", json!({"type": "note", "body": "x"})).assert_contains("feature");
}
