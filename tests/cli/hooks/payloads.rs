//! A hook exits 0 with JSON or nothing, whatever its input.

use std::process::Stdio;

use fastrand::Rng;
use serde_json::{Value, json};

use super::create_claude_tool_payload;
use crate::support::fuzz::{get_seed_range, mutate_bytes};
use crate::support::{HOOK_NAMES, TestEnvironment, TextAssertions, wait_until};

fn read_hook_log(repo: &TestEnvironment) -> String {
    repo.read_file(repo.get_hub_path("health/hook.log"))
}

#[track_caller]
fn assert_every_hook_tolerates(repo: &TestEnvironment, payload: &[u8]) {
    let client = repo.with_stdin(payload);
    for hook_name in HOOK_NAMES {
        let streams = client.run_director(&format!("_hook {hook_name}")).assert_success();
        assert_eq!(streams.stderr, "", "{hook_name}");
        if !streams.stdout.is_empty() {
            assert!(streams.parse_json().is_object(), "{hook_name}");
        }
    }
    // A hook that panics also exits 0, and only this entry shows it.
    read_hook_log(repo).assert_not_contains("\tcrash\t");
}

#[test]
fn hooks_tolerate_malformed_payloads() {
    let repo = TestEnvironment::with_adopted_repo();
    for payload in ["", "null", "[]", "{\"session_id\":7}", &"[".repeat(100_000)] {
        assert_every_hook_tolerates(&repo, payload.as_bytes());
    }
}

#[test]
fn hooks_log_oversized_payload() {
    let repo = TestEnvironment::with_adopted_repo();
    assert_every_hook_tolerates(&repo, " ".repeat(65 << 20).as_bytes());
    assert_eq!(read_hook_log(&repo).lines().filter(|line| line.contains("limit")).count(), HOOK_NAMES.len());
}

#[test]
fn hooks_tolerate_fuzzed_payloads() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.get_session_context();
    let mut payload = create_claude_tool_payload();
    payload["session_id"] = json!("../s");
    payload["cwd"] = json!(repo.working_directory);
    payload["prompt"] = json!("Read @a.rs");
    payload["last_assistant_message"] = json!("Decision: x");
    for seed in get_seed_range(100) {
        assert_every_hook_tolerates(
            &repo,
            &mutate_bytes(&mut Rng::with_seed(seed), payload.to_string().as_bytes()),
        );
    }
}

#[test]
fn unknown_hook_exits_zero_and_logs_failure() {
    let repo = TestEnvironment::with_adopted_repo();
    assert_eq!(repo.run_hook("unknown", json!({})), Value::Null);
    read_hook_log(&repo).assert_contains("\tunknown\tok=false\t");
}

#[test]
fn hook_responds_when_stdin_stays_open() {
    let repo = TestEnvironment::with_adopted_repo();
    let mut command = repo.build_director_command("_hook sessionstart");
    let mut hook = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    // If the wait times out, the panic closes this pipe, which ends the hook.
    let _open_stdin = hook.stdin.take();
    wait_until(|| hook.try_wait().unwrap().is_some());

    let output = hook.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap().assert_contains("authoritative");
}
