//! The `paths` of an event: from `--path`, from its body, and from the session's edits.

use serde_json::{Value, json};

use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

fn read_paths(repo: &TestEnvironment, id: &str) -> Value {
    let response: Value = serde_json::from_str(&repo.capture_stdout(&format!("show --json {id}"))).unwrap();
    response["record"]["event"]["paths"].clone()
}

fn emit_and_read_paths(repo: &TestEnvironment, type_and_flags: &str, body: &str) -> Value {
    read_paths(repo, &repo.emit_event(type_and_flags, body))
}

fn start_session() -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo().with_interactive_session("s1");
    repo.get_session_context();
    repo
}

fn edit_file(repo: &TestEnvironment, path: &str) {
    repo.write_file(path, "text");
    let tool_input = json!({"file_path": repo.resolve_path(path)});
    repo.run_hook("posttooluse", json!({"tool_name": "Edit", "tool_input": tool_input}));
}

#[test]
fn explicit_paths_become_relative_to_root_and_need_not_exist() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file("src/lib.rs", "");
    let absolute_path = repo.resolve_path("new/file.rs");
    let flags =
        format!("decision --path lib.rs --path ../docs/ --path . --path '{}'", absolute_path.display());
    let paths = emit_and_read_paths(&repo.with_directory("src"), &flags, "Rule");
    assert_eq!(paths, json!(["src/lib.rs", "docs", "src", "new/file.rs"]));
}

#[test]
fn explicit_path_can_reach_repo_through_symlink() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.create_symlink(&repo.working_directory, repo.get_home_path("link"));
    let flags = format!("note --path '{}'", repo.get_home_path("link/src/new.rs").display());
    assert_eq!(emit_and_read_paths(&repo, &flags, "Fact"), json!(["src/new.rs"]));
}

#[test]
fn explicit_path_outside_repo_is_refused() {
    let repo = TestEnvironment::with_adopted_repo();
    let cases =
        [("../api-other/a.rs", "outside the repo"), ("/etc", "outside the repo"), (".", "root of the repo")];
    for (path, expected) in cases {
        let output = repo.run_director(&format!("emit --type note --path {path} Fact"));
        output.assert_exit_code(2).stderr.assert_contains(expected);
    }
    repo.capture_stdout("log").assert_not_contains("Fact");
}

#[test]
fn event_for_other_project_has_no_paths_of_working_directory() {
    let web_repo = TestEnvironment::with_adopted_repo().create_adopted_repo("web");
    web_repo.write_file("a.rs", "");
    let flags = format!("note --project {TEST_PROJECT_KEY}");
    assert_eq!(emit_and_read_paths(&web_repo, &flags, "See a.rs"), Value::Null);
    let output = web_repo.run_director(&format!("emit --type {flags} --path a.rs Fact"));
    output.assert_exit_code(2).stderr.assert_contains("not in a checkout of");
}

#[test]
fn body_yields_existing_files_of_repo_only() {
    let repo = TestEnvironment::with_adopted_repo();
    for path in ["src/a.rs", "src/b.rs", "docs/user guide.md", "../outside.rs"] {
        repo.write_file(path, "");
    }
    let body = "In `src/a.rs:12` and (b.rs), not src/missing.rs, docs/, ../../outside.rs or .git/config. \
        See \"docs/user guide.md\".";
    let paths = emit_and_read_paths(&repo.with_directory("src"), "decision", body);
    assert_eq!(paths, json!(["src/a.rs", "src/b.rs", "docs/user guide.md"]));
}

#[test]
fn explicit_path_replaces_inferred_paths() {
    let repo = start_session();
    edit_file(&repo, "a.rs");
    assert_eq!(emit_and_read_paths(&repo, "decision --path b.rs", "See a.rs"), json!(["b.rs"]));
}

#[test]
fn edited_files_go_to_next_event_only() {
    let repo = start_session();
    edit_file(&repo, "a.rs");
    edit_file(&repo, "b.rs");
    assert_eq!(emit_and_read_paths(&repo, "decision", "First"), json!(["b.rs", "a.rs"]));
    assert_eq!(emit_and_read_paths(&repo, "decision", "Second"), Value::Null);
    edit_file(&repo, "c.rs");
    assert_eq!(emit_and_read_paths(&repo, "decision", "Third"), json!(["c.rs"]));
}

#[test]
fn edited_files_go_to_next_pending_event_only() {
    let repo = start_session();
    edit_file(&repo, "a.rs");
    let [first_id, second_id] =
        repo.with_read_only_hub(|| ["First", "Second"].map(|body| repo.emit_event("decision", body)));
    assert_eq!(read_paths(&repo, &first_id), json!(["a.rs"]));
    assert_eq!(read_paths(&repo, &second_id), Value::Null);
}

#[test]
fn other_session_neither_gets_nor_clears_edited_files() {
    let repo = start_session();
    edit_file(&repo, "a.rs");
    assert_eq!(emit_and_read_paths(&repo.with_interactive_session("s2"), "note", "Other"), Value::Null);
    edit_file(&repo, "b.rs");
    assert_eq!(emit_and_read_paths(&repo, "note", "Own"), json!(["b.rs", "a.rs"]));
}

#[test]
fn inferred_paths_are_limited_and_start_with_named_files() {
    let repo = start_session();
    edit_file(&repo, "edited.rs");
    let names: Vec<String> = (0..25).map(|index| format!("file{index}.rs")).collect();
    for name in &names {
        repo.write_file(name, "");
    }
    assert_eq!(emit_and_read_paths(&repo, "note", &names.join(" ")), json!(names[..20]));
}

#[test]
fn repeated_open_item_is_new_only_with_new_explicit_path() {
    let repo = start_session();
    let item_id = repo.emit_event("open-item", "Flaky test");
    edit_file(&repo, "a.rs");
    assert_eq!(repo.emit_event("open-item", "Flaky test"), item_id);
    assert_eq!(emit_and_read_paths(&repo, "open-item --path b.rs", "Flaky test"), json!(["b.rs"]));
}

#[test]
fn show_prints_paths_that_reopen_has_carried() {
    let repo = TestEnvironment::with_adopted_repo();
    let item_id = repo.emit_event("open-item --path a.rs --path 'b c.md'", "Flaky test");
    repo.run_director(&format!("resolve {item_id}")).assert_success();
    let reopened_id = repo.run_director(&format!("reopen {item_id}")).parse_event_id();
    repo.capture_stdout(&format!("show {reopened_id}")).assert_contains("\npaths: a.rs \"b c.md\"\n");
}
