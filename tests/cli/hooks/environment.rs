//! How environment variables and the state of the hub affect the hooks.

use serde_json::{Value, json};

use crate::support::{HOOK_NAMES, TestEnvironment, TextAssertions};

fn count_live_sessions(repo: &TestEnvironment) -> u64 {
    repo.run_director("status --json").parse_json()["workstreams"][0]["sessions"].as_u64().unwrap()
}

#[test]
fn failed_tool_call_registers_session() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.run_hook("posttooluse", json!({"hook_event_name": "PostToolUseFailure", "error": "Exit code 3"}));
    assert_eq!(count_live_sessions(&repo), 1);
}

#[test]
fn hook_does_nothing_when_disabled() {
    let repo = TestEnvironment::with_adopted_repo();
    assert_eq!(repo.with_env("DIRECTOR_DISABLE", "1").run_hook("sessionstart", json!({})), Value::Null);
    assert_eq!(count_live_sessions(&repo), 0);
}

#[test]
fn throwaway_session_gets_context_without_registering() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.with_env("DIRECTOR_HOOK_THROWAWAY", "1").get_session_context().assert_contains("authoritative");
    assert_eq!(count_live_sessions(&repo), 0);
}

#[test]
fn hook_delegates_to_binary_override_without_looping() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_script("wrapper", "touch ~/wrapped; exec director \"$@\"");
    repo.with_env("DIRECTOR_BIN", repo.resolve_path("wrapper")).get_session_context();
    assert!(repo.get_home_path("wrapped").exists());
}

#[test]
fn hook_responds_with_nothing_when_binary_override_is_missing() {
    let repo = TestEnvironment::with_adopted_repo();
    let client = repo.with_env("DIRECTOR_BIN", repo.get_home_path("missing"));
    assert_eq!(client.run_hook("sessionstart", json!({})), Value::Null);
    assert_eq!(count_live_sessions(&repo), 0);
}

#[test]
fn hooks_deliver_state_and_record_failure_with_read_only_hub() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("decision", "still here");
    repo.with_read_only_hub(|| {
        repo.get_session_context().assert_contains("still here");
        for hook_name in HOOK_NAMES {
            repo.run_hook(hook_name, json!({}));
        }
    });
    repo.get_doctor_findings("hooks").assert_contains("warn ").assert_contains("hook.log");
}

#[test]
fn hook_log_rotation_bounds_total_size() {
    let repo = TestEnvironment::with_adopted_repo();
    for initial_size in [300_000, 5_000_000] {
        repo.write_file(repo.get_hub_path("health/hook.log"), "x".repeat(initial_size));
        repo.get_session_context();

        let mut total_size = 0;
        for file_name in ["health/hook.log", "health/hook.log.1"] {
            if let Ok(metadata) = repo.get_hub_path(file_name).metadata() {
                total_size += metadata.len();
            }
        }
        assert!((1..600_000).contains(&total_size), "the hook logs have {total_size} bytes");
        assert!(repo.get_hub_path("health/hook.log.1").exists());
    }
}

#[test]
fn hook_records_failure_of_binary_override() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_script("failing", "exit 2");
    assert_eq!(
        repo.with_env("DIRECTOR_BIN", repo.resolve_path("failing")).run_hook("stop", json!({})),
        Value::Null
    );
    repo.get_doctor_findings("hooks").assert_contains("DIRECTOR_BIN").assert_contains("exit status: 2");
}

#[test]
fn shim_succeeds_and_records_failure_of_binary_override() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.run_director("install").assert_success();
    repo.write_script("failing", "exit 2");
    let client = repo.with_env("DIRECTOR_BIN", repo.resolve_path("failing"));
    assert_eq!(client.run_shell("~/.claude/director/hooks/stop.sh").assert_success().stdout, "");
    repo.get_doctor_findings("hooks").assert_contains("DIRECTOR_BIN").assert_contains("exit status 2");
}
