//! Sessions that share a checkout. A write retires only the resume points that its writer has seen.

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{TestEnvironment, TextAssertions};

/// Runs the session-start hook, and returns the environment of that session's shell tool.
fn start_session(repo: &TestEnvironment, session_id: &str) -> TestEnvironment {
    repo.run_hook("sessionstart", json!({"session_id": session_id}));
    repo.with_env("CLAUDE_CODE_SESSION_ID", session_id)
}

fn read_record(repo: &TestEnvironment, id: &str) -> Value {
    repo.run_director(&format!("show {id} --json")).parse_json()["record"].clone()
}

#[track_caller]
fn assert_resume_points(repo: &TestEnvironment, expected_bodies: &[&str]) {
    let state = repo.run_director("render --json").parse_json();
    let mut bodies = Vec::new();
    for workstream in state["resume_handoffs"].as_array().unwrap() {
        for handoff in workstream["handoffs"].as_array().unwrap() {
            bodies.push(handoff["event"]["body"].as_str().unwrap());
        }
    }
    assert_eq!(bodies, expected_bodies);
}

#[test]
fn handoff_keeps_and_names_resume_point_of_parallel_session() {
    let repo = TestEnvironment::with_adopted_repo();
    let [first, second] = ["s1", "s2"].map(|session_id| start_session(&repo, session_id));
    let first_id = first.emit_event("handoff", "tax");
    second
        .capture_stderr("emit --type handoff login")
        .assert_contains(&format!("kept the parallel resume point {first_id}"));
    assert_resume_points(&repo, &["tax", "login"]);
}

#[test]
fn handoff_replaces_what_its_session_was_given_or_wrote() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("handoff", "root");
    let [first, second] = ["s1", "s2"].map(|session_id| start_session(&repo, session_id));
    first.run_hook("posttooluse", json!({}));
    first.run_director("heartbeat").assert_success();
    first.emit_event("handoff", "tax 1");
    second.emit_event("handoff", "login");
    first.emit_event("handoff", "tax 2");
    assert_resume_points(&repo, &["login", "tax 2"]);

    start_session(&repo, "s3").emit_event("handoff", "joined");
    assert_resume_points(&repo, &["joined"]);
}

#[test]
fn handoff_replaces_resume_point_that_open_printed() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("handoff", "root");
    let session = repo.with_env("DIRECTOR_SESSION_ID", "s1");
    session.run_director("open").assert_success();
    repo.with_env("CODEX_SESSION_ID", "s2").emit_event("handoff", "parallel");
    session.emit_event("handoff", "continued");
    assert_resume_points(&repo, &["parallel", "continued"]);
}

#[test]
fn handoff_replaces_unseen_resume_point_in_refs() {
    let repo = TestEnvironment::with_adopted_repo();
    let [first, second] = ["s1", "s2"].map(|session_id| start_session(&repo, session_id));
    let first_id = first.emit_event("handoff", "tax");
    second.emit_event(&format!("handoff --refs {first_id}"), "taken over");
    assert_resume_points(&repo, &["taken over"]);
}

#[test]
fn pending_handoffs_replace_only_their_own_sessions() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("handoff", "root");
    let [first, second] = ["s1", "s2"].map(|session_id| start_session(&repo, session_id));
    repo.with_read_only_hub(|| {
        first.emit_event("handoff", "tax 1");
        second.emit_event("handoff", "login");
        first.emit_event("handoff", "tax 2");
    });
    assert_resume_points(&repo, &["login", "tax 2"]);
}

#[test]
fn parallel_handoff_references_retired_handoff_for_older_readers() {
    let repo = TestEnvironment::with_adopted_repo();
    let root_id = repo.emit_event("handoff", "root");
    let [first, second] = ["s1", "s2"].map(|session_id| start_session(&repo, session_id));
    first.emit_event("handoff", "tax");
    let second_id = second.emit_event("handoff", "login");
    assert_eq!(read_record(&repo, &second_id)["event"]["refs"], json!([root_id]));
}

#[test]
fn handoff_without_session_keeps_resume_point_only_while_its_session_is_live() {
    let repo = TestEnvironment::with_adopted_repo();
    start_session(&repo, "s1").emit_event("handoff", "tax");
    repo.emit_event("handoff", "manual 1");
    assert_resume_points(&repo, &["tax", "manual 1"]);

    repo.run_hook("sessionend", json!({}));
    repo.emit_event("handoff", "manual 2");
    assert_resume_points(&repo, &["manual 2"]);
}

#[test]
fn note_with_handoff_in_refs_is_refused() {
    let repo = TestEnvironment::with_adopted_repo();
    let handoff_id = repo.create_worktree("billing").emit_event("handoff", "backfill");
    repo.run_director(&format!("emit --type note --refs {handoff_id} related"))
        .assert_failure(2, "--conclude");
    assert_resume_points(&repo, &["backfill"]);
}

#[test]
fn conclude_requires_naming_older_resume_point_of_parallel_session() {
    let repo = TestEnvironment::with_adopted_repo();
    let [first, second] = ["s1", "s2"].map(|session_id| start_session(&repo, session_id));
    let first_id = first.emit_event("handoff", "tax");
    let second_id = second.emit_event("handoff", "login");
    second
        .run_director(&format!("emit --type note --conclude {second_id} done"))
        .assert_failure(2, &first_id);
    assert_resume_points(&repo, &["tax", "login"]);

    second.emit_event(&format!("note --conclude {first_id},{second_id}"), "done");
    assert_resume_points(&repo, &[]);
}

#[test]
fn concurrent_tool_hooks_of_one_session_are_all_counted() {
    const HOOK_COUNT: u64 = 40;
    let repo = TestEnvironment::with_adopted_repo().with_env("DIRECTOR_FLUSH_NUDGE_EVERY", "1000");
    let payload = json!({"session_id": "s1", "cwd": repo.working_directory}).to_string();
    let mut children = Vec::new();
    for _ in 0..HOOK_COUNT {
        let mut command = repo.with_stdin(&payload).build_director_command("_hook posttooluse");
        children.push(command.stdout(Stdio::null()).spawn().unwrap());
    }
    for mut child in children {
        assert!(child.wait().unwrap().success());
    }

    let mut counts = Vec::new();
    for entry in fs::read_dir(repo.get_hub_path("fleet")).unwrap() {
        let path = entry.unwrap().path();
        if path.is_file() {
            counts.push(repo.read_json(path)["nudges"]["tool_calls"].clone());
        }
    }
    assert_eq!(counts, [json!(HOOK_COUNT)]);
}
