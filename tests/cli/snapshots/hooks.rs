//! Hook responses, and `open`, which prints the same session context.

use serde_json::json;

use super::sample_hub::{check_output, create_sample_transcript};

#[test]
fn open_output_matches_snapshot() {
    check_output("open", &["open"]);
}

#[test]
fn session_start_response_matches_snapshot() {
    let mut transcript = create_sample_transcript();
    transcript.record_hook("sessionstart", json!({"hook_event_name": "SessionStart", "source": "startup"}));
    transcript.assert_output_snapshot("hook_session_start");
}

#[test]
fn tool_use_responses_match_snapshot() {
    let mut transcript = create_sample_transcript();
    transcript.environment = transcript
        .environment
        .with_env("DIRECTOR_FLUSH_NUDGE_EVERY", "2")
        .with_env("DIRECTOR_HANDOFF_NUDGE_TOKENS", "1000");
    transcript.record_hook("posttooluse", json!({}));
    transcript.record_hook("posttooluse", json!({"hook_event_name": "PostToolUseFailure"}));
    transcript.record_hook("posttooluse", json!({"context_tokens": 1500}));
    transcript.assert_output_snapshot("hook_tool_use");
}

#[test]
fn stop_responses_match_snapshot() {
    let mut transcript = create_sample_transcript();
    transcript.environment = transcript.environment.with_interactive_session("s1");
    transcript.environment.get_session_context();
    for message in ["The tests pass.", "We decided on cursors.", "I deferred it.", "I deferred it."] {
        transcript.record_hook("stop", json!({"last_assistant_message": message}));
    }
    transcript.record_hook("sessionend", json!({}));
    transcript.assert_output_snapshot("hook_stop");
}
