//! A session that makes commits and writes no event.

use serde_json::{Value, json};

use super::start_interactive_session;
use crate::support::{TestEnvironment, TextAssertions};

const NOTICE: &str = "recorded nothing";

fn create_commit(repo: &TestEnvironment) {
    repo.run_git("commit -q --allow-empty -m change");
}

/// Returns an empty string if the turn ends.
fn get_stop_reason(repo: &TestEnvironment) -> String {
    repo.run_hook("stop", json!({}))["reason"].as_str().unwrap_or_default().to_owned()
}

fn start_other_session(repo: &TestEnvironment, session_id: &str) -> String {
    let response = repo.run_hook("sessionstart", json!({"session_id": session_id}));
    response["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_owned()
}

#[test]
fn interactive_session_is_reminded_once_at_end_of_turn() {
    let repo = start_interactive_session();
    create_commit(&repo);
    assert_eq!(repo.run_hook("posttooluse", json!({})), Value::Null);
    create_commit(&repo);
    repo.run_git("commit -q --allow-empty --amend -m amended");
    get_stop_reason(&repo).assert_contains("has made 2 commit(s)");
    create_commit(&repo);
    assert_eq!(get_stop_reason(&repo), "");
}

#[test]
fn non_interactive_session_is_reminded_once_after_tool_call() {
    let repo = start_interactive_session().with_env("CLAUDE_CODE_SESSION_ATTENDED", "0");
    create_commit(&repo);
    assert_eq!(get_stop_reason(&repo), "");
    assert_eq!(repo.run_hook("posttooluse", json!({"agent_id": "a1"})), Value::Null);
    repo.run_hook("posttooluse", json!({})).to_string().assert_contains("has made 1 commit(s)");
    assert_eq!(repo.run_hook("posttooluse", json!({})), Value::Null);
}

#[test]
fn checkout_pull_and_rebase_are_not_commits() {
    let repo = TestEnvironment::with_adopted_repo().with_interactive_session("s1");
    let script = "git switch -q -c upstream && echo a > file && git add file && git commit -q -m a && \
        git switch -q -c topic main && echo b > file && git add file && git commit -q -m b && git switch -q main";
    repo.run_shell(script).assert_success();
    repo.get_session_context();
    repo.run_git("pull -q --ff-only . upstream");
    repo.run_git("switch -q topic");
    repo.run_shell("git rebase main").assert_exit_code(1);
    repo.run_shell("echo c > file && git commit -q -a -m resolved").assert_success();
    assert_eq!(get_stop_reason(&repo), "");
    repo.run_git("rebase --continue");
    assert_eq!(get_stop_reason(&repo), "");
    create_commit(&repo);
    get_stop_reason(&repo).assert_contains("has made 1 commit(s)");
}

#[test]
fn commit_between_turns_is_not_attributed_to_session() {
    let repo = start_interactive_session();
    assert_eq!(get_stop_reason(&repo), "");
    create_commit(&repo);
    repo.run_hook("userpromptsubmit", json!({"prompt": "thanks"}));
    assert_eq!(get_stop_reason(&repo), "");
    create_commit(&repo);
    repo.run_hook("sessionend", json!({}));
    start_other_session(&repo, "s2").assert_not_contains(NOTICE);
}

#[test]
fn commit_on_new_branch_counts() {
    let repo = start_interactive_session();
    repo.run_git("switch -q -c feature");
    create_commit(&repo);
    get_stop_reason(&repo).assert_contains("has made 1 commit(s)");
    repo.run_git("switch -q main");
    assert_eq!(get_stop_reason(&repo), "");
}

#[test]
fn commit_in_reftable_repo_counts() {
    let home = TestEnvironment::new();
    let init_output = home.run_shell("git init -q --ref-format=reftable table");
    if init_output.get_exit_code() != 0 {
        // Git before 2.45 has no reftable support. Any other failure fails the test.
        init_output.assert_failure(129, "ref-format");
        return;
    }
    let repo = home.with_directory("table").with_interactive_session("s1");
    create_commit(&repo);
    repo.adopt_repo();
    repo.get_session_context();
    repo.run_git("switch -q -c feature");
    assert_eq!(get_stop_reason(&repo), "");
    create_commit(&repo);
    get_stop_reason(&repo).assert_contains("has made 1 commit(s)");
}

#[test]
fn own_event_suppresses_reminder_even_if_it_was_pending() {
    let repo = start_interactive_session();
    repo.with_read_only_hub(|| repo.emit_event("decision", "Use cursors"));
    create_commit(&repo);
    assert_eq!(get_stop_reason(&repo), "");
}

#[test]
fn event_without_session_id_suppresses_reminder() {
    let repo = start_interactive_session();
    create_commit(&repo);
    repo.with_env("CLAUDE_CODE_SESSION_ID", "").emit_event("decision", "Use cursors");
    assert_eq!(get_stop_reason(&repo), "");
}

#[test]
fn event_of_other_session_suppresses_no_reminder() {
    let repo = start_interactive_session();
    let other_session = repo.with_interactive_session("s2");
    other_session.emit_event("decision", "Use offsets");
    let response = repo.run_hook("stop", json!({"last_assistant_message": "I decided to use cursors."}));
    assert_eq!(response["decision"], "block");
    create_commit(&repo);
    other_session.emit_event("note", "Unrelated");
    get_stop_reason(&repo).assert_contains("has made 1 commit(s)");
}

#[test]
fn only_next_session_of_workstream_is_told() {
    let repo = start_interactive_session();
    create_commit(&repo);
    repo.run_hook("sessionend", json!({}));
    start_other_session(&repo.create_worktree("side"), "side").assert_not_contains(NOTICE);
    start_other_session(&repo, "s2").assert_contains(NOTICE);
    start_other_session(&repo, "s3").assert_not_contains(NOTICE);
}

#[test]
fn next_session_is_told_although_session_did_not_end() {
    let repo = start_interactive_session();
    create_commit(&repo);
    repo.run_hook("posttooluse", json!({}));
    start_other_session(&repo, "s2").assert_contains(NOTICE);
}

#[test]
fn next_session_is_not_told_after_late_event() {
    let repo = start_interactive_session();
    create_commit(&repo);
    get_stop_reason(&repo).assert_contains(NOTICE);
    repo.emit_event("note", "Outcome");
    start_other_session(&repo, "s2").assert_not_contains(NOTICE);
}
