//! `retract`, `amend`, `reopen` of any entry, `emit --cites`, `reply --keep-open` and `--to each`.

mod amend;
mod ask_back;
mod citations;
mod guards;
mod notices;
mod placeholders;
mod restore;
mod retract;

use serde_json::{Value, json};

use crate::support::TestEnvironment;

const LIVE_VIEW_COMMANDS: [&str; 13] = [
    "render",
    "render --json",
    "brief",
    "brief --json",
    "status",
    "status --json",
    "board",
    "board --json",
    "inbox",
    "inbox --json",
    "open-items",
    "statusline",
    "open",
];

/// Returns the output of every live view, and the text that a new session gets.
#[track_caller]
fn read_live_views(repo: &TestEnvironment) -> String {
    let mut text = repo.get_session_context();
    for command_line in LIVE_VIEW_COMMANDS {
        text.push_str(&repo.capture_stdout(command_line));
    }
    text
}

/// Runs a write, and returns the id that it prints.
#[track_caller]
fn write_event(repo: &TestEnvironment, command_line: &str) -> String {
    repo.run_director(command_line).parse_event_id()
}

#[track_caller]
fn read_record(repo: &TestEnvironment, id: &str) -> Value {
    repo.run_director(&format!("show --json {id}")).parse_json()["record"].take()
}

/// `list_name` is a list of `render --json`.
#[track_caller]
fn list_live_ids(repo: &TestEnvironment, list_name: &str) -> Vec<String> {
    let state = repo.run_director("render --json").parse_json();
    let records = state[list_name].as_array().unwrap();
    records.iter().map(|record| record["event"]["id"].as_str().unwrap().to_owned()).collect()
}

fn with_agent_session(repo: &TestEnvironment) -> TestEnvironment {
    repo.with_env("CLAUDE_CODE_SESSION_ID", "s1")
}

/// Returns the ids of the question and of the answer.
fn create_answered_question(repo: &TestEnvironment) -> (String, String) {
    let question_id = repo.emit_escalation("Which region?");
    let answer_id = write_event(repo, &format!("reply {question_id} Frankfurt"));
    (question_id, answer_id)
}

/// Returns an empty string if the hook adds no context.
fn submit_prompt(repo: &TestEnvironment, prompt: &str) -> String {
    repo.get_hook_context("userpromptsubmit", json!({"prompt": prompt}))
}
