//! Mail and answers that arrive while a session runs.

use std::thread;

use serde_json::{Value, json};

use crate::support::{TestEnvironment, TextAssertions};

fn start_session() -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    repo.get_session_context();
    repo
}

fn get_tool_context(repo: &TestEnvironment) -> String {
    repo.get_hook_context("posttooluse", json!({}))
}

fn ask_and_answer(repo: &TestEnvironment) -> String {
    let question_id = repo.with_interactive_session("s1").emit_escalation("Which region?");
    repo.run_director(&format!("reply {question_id} Frankfurt")).parse_event_id()
}

#[test]
fn answer_arrives_once_at_next_prompt_or_tool_call() {
    for hook_name in ["posttooluse", "userpromptsubmit"] {
        let repo = start_session();
        ask_and_answer(&repo);
        repo.get_hook_context(hook_name, json!({})).assert_contains("  Q> Which region?\n  A> Frankfurt");
        repo.emit_event("note", "The log grows");
        assert_eq!(get_tool_context(&repo), "");
    }
}

#[test]
fn mail_of_session_start_is_not_repeated() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("note --to all", "Older mail");
    repo.get_session_context().assert_contains("Older mail");
    assert_eq!(get_tool_context(&repo), "");
    repo.emit_event("note --to all", "Newer mail");
    get_tool_context(&repo).assert_contains("Newer mail").assert_not_contains("Older mail");
}

#[test]
fn mail_skips_subagent_and_still_reaches_its_session() {
    let repo = start_session();
    repo.emit_event("note --to all", "Freeze");
    assert_eq!(repo.get_hook_context("posttooluse", json!({"agent_id": "a1"})), "");
    get_tool_context(&repo).assert_contains("Freeze");
}

#[test]
fn mail_reaches_each_session_except_its_sender() {
    let repo = start_session();
    for session_id in ["s2", "s3"] {
        repo.run_hook("sessionstart", json!({"session_id": session_id}));
    }
    repo.with_interactive_session("s1").emit_event("note --to all", "Freeze");
    assert_eq!(get_tool_context(&repo), "");
    for session_id in ["s2", "s3"] {
        repo.get_hook_context("posttooluse", json!({"session_id": session_id})).assert_contains("Freeze");
    }
}

#[test]
fn acknowledged_mail_and_mail_for_other_workstream_do_not_arrive() {
    let repo = start_session();
    let other_id = repo.create_worktree("side").adopt_and_get_workstream_id();
    repo.emit_event(&format!("note --to {other_id}"), "For the side");
    let mail_id = repo.emit_event("note --to all", "Handled");
    repo.run_director(&format!("ack {mail_id}")).assert_success();
    assert_eq!(get_tool_context(&repo), "");
}

#[test]
fn mail_is_not_repeated_after_branch_switch() {
    let repo = start_session();
    repo.emit_event("note --to all", "Freeze");
    repo.run_git("switch -q -c feature");
    get_tool_context(&repo).assert_contains("Freeze");
    repo.run_git("switch -q main");
    assert_eq!(get_tool_context(&repo), "");
}

#[test]
fn mail_over_budget_arrives_at_following_hooks() {
    let repo = start_session();
    let mail_ids: Vec<String> =
        (0..8).map(|_| repo.emit_event("note --to all", &"word ".repeat(300))).collect();
    let contexts: Vec<String> = (0..4).map(|_| get_tool_context(&repo)).collect();
    contexts[0].assert_not_contains(&mail_ids[7]);
    for mail_id in mail_ids {
        assert_eq!(contexts.concat().matches(&format!("- {mail_id} ")).count(), 1);
    }
}

#[test]
fn parallel_hooks_deliver_mail_once() {
    let repo = start_session();
    repo.emit_event("note --to all", "Freeze");
    let client = repo.with_stdin(json!({"session_id": "s1"}).to_string());
    let mut handles = Vec::new();
    for _ in 0..8 {
        let mut command = client.build_director_command("_hook posttooluse");
        handles.push(thread::spawn(move || String::from_utf8(command.output().unwrap().stdout).unwrap()));
    }
    let output: String = handles.into_iter().map(|handle| handle.join().unwrap()).collect();
    assert_eq!(output.matches("Freeze").count(), 1);
}

#[test]
fn answer_continues_interactive_turn_once() {
    let repo = start_session();
    ask_and_answer(&repo);
    let session = repo.with_interactive_session("s1");
    let response = session.run_hook("stop", json!({}));
    assert_eq!(response["decision"], "block");
    response["reason"].as_str().unwrap().assert_contains("A> Frankfurt");
    assert_eq!(session.run_hook("stop", json!({"stop_hook_active": true})), Value::Null);
}

#[test]
fn answer_does_not_continue_non_interactive_turn() {
    let repo = start_session();
    ask_and_answer(&repo);
    assert_eq!(repo.run_hook("stop", json!({})), Value::Null);
    get_tool_context(&repo).assert_contains("A> Frankfurt");
}

#[test]
fn status_shows_answer_until_it_is_acknowledged() {
    let repo = start_session();
    let answer_id = ask_and_answer(&repo);
    repo.emit_event("note --to all", "No answer");
    let other_worktree = repo.create_worktree("side");
    other_worktree.adopt_repo();
    for command_line in ["status", "status --project git.example-acme-api"] {
        let stdout = other_worktree.capture_stdout(command_line);
        stdout.assert_contains(&format!(" · ok · 1 answer(s) not picked up: {answer_id}\n"));
        assert_eq!(stdout.matches("not picked up").count(), 1);
    }
    let response: Value = serde_json::from_str(&repo.capture_stdout("status --json")).unwrap();
    assert_eq!(response["workstreams"][0]["waiting_answers"][0]["event"]["id"], answer_id);
    assert_eq!(response["workstreams"][1]["waiting_answers"], json!([]));

    repo.run_director(&format!("ack {answer_id}")).assert_success();
    repo.capture_stdout("status").assert_not_contains("not picked up");
}
