//! Reminders from the tool and stop hooks.

use serde_json::{Value, json};

use super::{create_claude_tool_payload, start_interactive_session};
use crate::support::{TestEnvironment, TextAssertions};

const DECISION_MESSAGE: &str = "I decided to use cursors.";

fn is_stop_blocked(repo: &TestEnvironment, message: &str) -> bool {
    let payload =
        json!({"hook_event_name": "Stop", "stop_hook_active": false, "last_assistant_message": message});
    repo.run_hook("stop", payload)["decision"] == "block"
}

/// Returns the session as `claude -p` runs its hooks.
fn start_non_interactive_session() -> TestEnvironment {
    start_interactive_session().with_env("CLAUDE_CODE_SESSION_ATTENDED", "0")
}

/// Ends the turn `t2`. The transcript records the start of each turn in `triggers_by_turn`.
fn run_codex_stop_hook(repo: &TestEnvironment, triggers_by_turn: &[(&str, &str)]) -> Value {
    let mut transcript = String::new();
    for (turn_id, trigger) in triggers_by_turn {
        let event = json!({"type": "task_started", "turn_id": turn_id, "turn_attribution": {"turn_trigger": trigger}});
        transcript.push_str(&format!("{}\n", json!({"type": "event_msg", "payload": event})));
    }
    repo.write_file("transcript", transcript);
    let payload = json!({
        "session_id": "codex",
        "turn_id": "t2",
        "transcript_path": repo.resolve_path("transcript"),
        "last_assistant_message": DECISION_MESSAGE,
    });
    repo.run_hook("stop", payload)
}

#[test]
fn stop_hook_defers_reminder_of_non_interactive_turn_to_next_tool_call() {
    let repo = start_non_interactive_session();
    assert_eq!(repo.run_hook("stop", json!({"last_assistant_message": DECISION_MESSAGE})), Value::Null);
    assert_eq!(repo.run_hook("posttooluse", json!({"agent_id": "a1"})), Value::Null);
    repo.run_hook("posttooluse", json!({})).to_string().assert_contains("director emit --type decision");
    assert_eq!(repo.run_hook("posttooluse", json!({})), Value::Null);
}

#[test]
fn deferred_reminder_is_dropped_after_turn_that_writes_event() {
    let repo = start_non_interactive_session();
    assert!(!is_stop_blocked(&repo, DECISION_MESSAGE));
    repo.emit_event("decision", "Use cursors");
    assert!(!is_stop_blocked(&repo, "Recorded."));
    assert_eq!(repo.run_hook("posttooluse", json!({})), Value::Null);
}

#[test]
fn stop_hook_does_not_block_unknown_client() {
    assert!(!is_stop_blocked(&TestEnvironment::with_adopted_repo(), DECISION_MESSAGE));
}

#[test]
fn stop_hook_ignores_variables_inherited_from_other_session() {
    assert!(!is_stop_blocked(
        &start_interactive_session().with_interactive_session("parent"),
        DECISION_MESSAGE
    ));
}

#[test]
fn stop_hook_blocks_codex_turn_that_user_started() {
    let response =
        run_codex_stop_hook(&TestEnvironment::with_adopted_repo(), &[("t1", "exec"), ("t2", "user")]);
    assert_eq!(response["decision"], "block");
}

#[test]
fn stop_hook_does_not_block_other_codex_turns() {
    let transcripts: [&[(&str, &str)]; 3] = [&[("t1", "user"), ("t2", "exec")], &[("t1", "user")], &[]];
    for triggers_by_turn in transcripts {
        assert_eq!(
            run_codex_stop_hook(&start_interactive_session(), triggers_by_turn),
            Value::Null,
            "{triggers_by_turn:?}"
        );
    }
}

#[test]
fn stop_hook_ignores_phrases_in_code_blocks() {
    assert!(!is_stop_blocked(
        &start_interactive_session(),
        "The tests pass.\n```\n// TODO: quoted code\n```"
    ));
}

#[test]
fn stop_hook_blocks_on_unrecorded_decision() {
    assert!(is_stop_blocked(&start_interactive_session(), "**Decision:** we’ll use Postgres."));
}

#[test]
fn stop_hook_does_not_block_turn_that_it_continued() {
    let payload = json!({"stop_hook_active": true, "last_assistant_message": "Decision: still"});
    assert_eq!(start_interactive_session().run_hook("stop", payload), Value::Null);
}

#[test]
fn stop_hook_backs_off_until_event_is_written() {
    let repo = start_interactive_session();
    let blocked_turns: Vec<bool> =
        (0..7).map(|_| is_stop_blocked(&repo, "I deferred the cleanup.")).collect();
    assert_eq!(blocked_turns, [true, false, true, false, false, false, true]);

    repo.emit_event("decision", "Postgres");
    assert!(!is_stop_blocked(&repo, "Decision: recorded."));
    assert!(is_stop_blocked(&repo, "We decided something else too."));
}

fn create_claude_usage_record(token_count: u32) -> Value {
    let usage = json!({
        "input_tokens": 0,
        "cache_creation_input_tokens": 100,
        "cache_read_input_tokens": token_count - 100,
    });
    json!({"type": "assistant", "message": {"usage": usage}})
}

fn create_codex_usage_record(token_count: u32) -> Value {
    let info = json!({
        "total_token_usage": {"input_tokens": 99_999},
        "last_token_usage": {"input_tokens": token_count},
    });
    json!({"type": "event_msg", "payload": {"type": "token_count", "info": info}})
}

/// Asserts that the reminder is sent at the threshold, and again only after a drop below half of it.
fn assert_token_reminder_sequence(create_usage_record: fn(u32) -> Value) {
    let repo = TestEnvironment::with_adopted_repo().with_env("DIRECTOR_HANDOFF_NUDGE_TOKENS", "1000");
    let outdated_record = create_usage_record(5000);
    let large_record = json!({"type": "user", "text": "x".repeat(100_000)});
    let mut reminded_indexes = Vec::new();
    for (index, token_count) in [900, 1100, 1200, 600, 1100, 400, 1000].into_iter().enumerate() {
        let current_record = create_usage_record(token_count);
        repo.write_file("transcript", format!("{outdated_record}\n{current_record}\n{large_record}\n"));
        let response =
            repo.run_hook("posttooluse", json!({"transcript_path": repo.resolve_path("transcript")}));
        if !response.is_null() {
            reminded_indexes.push(index);
        }
    }
    assert_eq!(reminded_indexes, [1, 6]);
}

#[test]
fn token_reminder_follows_claude_transcript() {
    assert_token_reminder_sequence(create_claude_usage_record);
}

#[test]
fn token_reminder_follows_codex_transcript() {
    assert_token_reminder_sequence(create_codex_usage_record);
}

#[test]
fn periodic_reminder_counts_failed_calls_but_not_subagent_calls() {
    let repo = TestEnvironment::with_adopted_repo().with_env("DIRECTOR_FLUSH_NUDGE_EVERY", "2");
    assert_eq!(repo.run_hook("posttooluse", create_claude_tool_payload()), Value::Null);
    let subagent_payload = json!({"agent_id": "a1", "agent_type": "general-purpose"});
    assert_eq!(repo.run_hook("posttooluse", subagent_payload), Value::Null);

    let failure_payload = json!({"hook_event_name": "PostToolUseFailure", "error": "Exit code 3"});
    let response = repo.run_hook("posttooluse", failure_payload);
    assert_eq!(response["hookSpecificOutput"]["hookEventName"], "PostToolUseFailure");
}
