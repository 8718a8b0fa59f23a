//! The clients whose hooks have a format of their own, through the command lines that `install` writes.

mod copilot;
mod gemini;
mod gemini_settings;

use std::fs::File;
use std::io::Write;

use serde_json::Value;

use crate::support::TestEnvironment;

/// Runs `command_line` as a client does, asserts that it succeeds silently, and returns its response or null.
#[track_caller]
fn run_hook_command(repo: &TestEnvironment, command_line: &str, payload: &Value) -> Value {
    let streams = repo.with_stdin(payload.to_string()).run_shell(command_line).assert_success();
    assert_eq!(streams.stderr, "");
    if streams.stdout.is_empty() { Value::Null } else { streams.parse_json() }
}

fn append_transcript_record(repo: &TestEnvironment, relative_path: &str, record: &Value) {
    let mut transcript = File::options().append(true).open(repo.get_home_path(relative_path)).unwrap();
    writeln!(transcript, "{record}").unwrap();
}

/// Emits enough open items that a session's context needs both parts, and returns the marker of each.
fn emit_many_open_items(repo: &TestEnvironment) -> Vec<String> {
    let mut markers = Vec::new();
    for index in 0..100 {
        let marker = format!("ITEM-{index:03}");
        repo.emit_event("open-item", &format!("{marker} {}", "retry the webhook after a timeout ".repeat(6)));
        markers.push(marker);
    }
    markers
}
