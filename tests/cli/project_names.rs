//! Short project names, and branch names as recipients.

use serde_json::json;

use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

#[test]
fn project_option_accepts_short_name_in_any_case() {
    let repo = TestEnvironment::with_adopted_repo();
    let stderr = repo.with_home_directory().capture_stderr("emit --type decision --project API 'by name'");
    stderr.assert_contains(&format!("→ {TEST_PROJECT_KEY} · "));
    repo.capture_stdout("render").assert_contains("by name");
}

#[test]
fn ambiguous_name_lists_candidates() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.create_repo_with_remote("other", "https://git.example/globex/api").adopt_repo();
    let stderr = repo.run_director("render --project api").assert_failure(2, "ambiguous").stderr;
    stderr.assert_contains(TEST_PROJECT_KEY).assert_contains("git.example-globex-api");
}

#[test]
fn stored_name_overrides_derived_name() {
    let repo = TestEnvironment::with_adopted_repo();
    let origin_path = repo.get_hub_path(&format!("projects/{TEST_PROJECT_KEY}/origin.json"));
    let mut origin = repo.read_json(&origin_path);
    origin["name"] = json!("back\nend");
    repo.write_file(&origin_path, origin.to_string());
    repo.emit_event("note", "x");
    assert_eq!(repo.run_director("board --json").parse_json()["projects"][0]["name"], "back end");
}

#[test]
fn non_ascii_name_is_shown_and_accepted() {
    let repo = TestEnvironment::new().create_repo_without_remote("商店");
    repo.run_git("switch -qc 支付");
    repo.emit_event("decision", "in the shop");
    let home = repo.with_home_directory();
    home.capture_stdout("status").assert_contains(" · ok · 商店 on 支付\n");
    home.capture_stdout("board").assert_contains(" · name: 商店\n");
    home.capture_stdout("brief --project 商店")
        .assert_contains("\nname: 商店\n")
        .assert_contains("in the shop");
    repo.run_hook("sessionstart", json!({}))["systemMessage"].as_str().unwrap().assert_contains("商店");
}

#[test]
fn first_write_reports_new_project() {
    let repo = TestEnvironment::new().create_repo("api");
    let notice = format!("created the project api ({TEST_PROJECT_KEY})");
    repo.capture_stderr("emit --type note first").assert_contains(&notice);
    repo.capture_stderr("emit --type note second").assert_not_contains("created");
}

#[test]
fn mail_to_branch_reaches_only_its_workstream() {
    let repo = TestEnvironment::with_adopted_repo();
    let worktree = repo.create_worktree("side");
    worktree.adopt_repo();
    repo.emit_event("note --to side", "from main");
    repo.with_home_directory().emit_event("note --project api --to side", "from outside");
    worktree.capture_stdout("inbox").assert_contains("from main").assert_contains("from outside");
    repo.capture_stdout("inbox").assert_not_contains("from main").assert_not_contains("from outside");
}

#[test]
fn open_items_of_workstream_come_from_requested_project() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.create_adopted_repo("billing");
    repo.emit_event("open-item", "own item");
    repo.emit_event("open-item --project billing", "billing item");
    let workstream_id = repo.adopt_and_get_workstream_id();
    repo.capture_stdout(&format!("open-items --workstream {workstream_id} --project billing"))
        .assert_contains("billing item")
        .assert_not_contains("own item");
}
