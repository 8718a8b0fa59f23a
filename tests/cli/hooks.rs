//! `_hook`, with payloads like those that the clients send.

mod environment;
mod mail;
mod payloads;
mod pushes;
mod reminders;
mod resume_point;
mod resumed_session;
mod session_guarantees;
mod session_start;
mod subagents;
mod unrecorded_commits;

use serde_json::{Value, json};

use crate::support::TestEnvironment;

const TAX_FILE: &str = "src/billing/tax.rs";
const TAX_DECISION: &str = "Round half to even, because auditors require it";
const KEYTAB_NOTE: &str = "Kerberos keytab rotation runs weekly, because tickets expire in 8 days";
const KEYTAB_PROMPT: &str = "Change the schedule of the Kerberos keytab rotation.";

/// Creates a repo in which session `s1` has started. Only a push can deliver the two events written after that.
fn create_repo_with_unseen_events() -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file(TAX_FILE, "");
    repo.get_session_context();
    repo.emit_event(&format!("decision --path {TAX_FILE}"), TAX_DECISION);
    repo.emit_event("note", KEYTAB_NOTE);
    repo
}

fn start_interactive_session() -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo().with_interactive_session("s1");
    repo.get_session_context();
    repo
}

/// Returns both parts of the context of a new session. The second is empty if its hook has no response.
#[track_caller]
fn get_context_parts(repo: &TestEnvironment) -> [String; 2] {
    let second_part = repo.get_hook_context("sessionstartoverflow", json!({}));
    assert!(second_part.len() <= 10_000, "the second part has {} bytes", second_part.len());
    [repo.get_session_context(), second_part]
}

fn create_read_payload(repo: &TestEnvironment, path: &str) -> Value {
    json!({"tool_name": "Read", "tool_input": {"file_path": repo.resolve_path(path)}})
}

fn create_claude_tool_payload() -> Value {
    json!({
        "transcript_path": "/nowhere/s1.jsonl",
        "prompt_id": "p1",
        "permission_mode": "default",
        "effort": {"level": "medium"},
        "hook_event_name": "PostToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": "ls"},
        "tool_response": {"stdout": "README.md", "stderr": "", "interrupted": false},
        "tool_use_id": "toolu_1",
        "duration_ms": 9,
    })
}
