//! Copilot CLI's installation and hooks.

use serde_json::{Value, json};

use super::{append_transcript_record, emit_many_open_items, run_hook_command};
use crate::support::TestEnvironment;

const HOOK_FILE_PATH: &str = ".copilot/hooks/director.json";
const TRANSCRIPT_PATH: &str = ".copilot/session-state/s1/events.jsonl";
const MAX_TOOL_CONTEXT_CHARS: usize = 10_240;

fn create_repo() -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    repo.run_director("install --copilot").assert_success();
    repo.write_file(repo.get_home_path(TRANSCRIPT_PATH), "");
    repo
}

/// Returns the responses of all the event's hooks.
fn fire_event(repo: &TestEnvironment, event_name: &str, mut payload: Value) -> Vec<Value> {
    payload["cwd"] = json!(repo.working_directory);
    if payload["sessionId"].is_null() {
        payload["sessionId"] = json!("s1");
    }
    let client = repo.with_env("COPILOT_PROJECT_DIR", &repo.working_directory);
    let mut responses = Vec::new();
    for entry in repo.read_json(repo.get_home_path(HOOK_FILE_PATH))["hooks"][event_name].as_array().unwrap() {
        responses.push(run_hook_command(&client, entry["command"].as_str().unwrap(), &payload));
    }
    responses
}

fn collect_context(repo: &TestEnvironment, event_name: &str, payload: Value) -> String {
    let responses = fire_event(repo, event_name, payload);
    responses.iter().filter_map(|response| response["additionalContext"].as_str()).collect()
}

fn start_session(repo: &TestEnvironment, source: &str) -> String {
    collect_context(repo, "sessionStart", json!({"source": source}))
}

fn run_shell_tool(repo: &TestEnvironment) -> String {
    collect_context(repo, "postToolUse", json!({"toolName": "bash", "toolArgs": {"command": "true"}}))
}

fn build_subagent_payload(mut fields: Value) -> Value {
    fields["sessionId"] = json!("child");
    fields["agentId"] = json!("child");
    fields["parentAgentId"] = json!("s1");
    fields
}

#[test]
fn resume_delivers_unchanged_context_again() {
    let repo = create_repo();
    repo.emit_event("open-item", "Add the index");
    assert!(start_session(&repo, "new").contains("Add the index"));
    append_transcript_record(&repo, TRANSCRIPT_PATH, &json!({"type": "user.message"}));
    assert!(start_session(&repo, "resume").contains("Add the index"));
}

#[test]
fn both_parts_arrive_within_size_limit_after_compaction_completes() {
    let repo = create_repo();
    let markers = emit_many_open_items(&repo);
    start_session(&repo, "new");
    append_transcript_record(&repo, TRANSCRIPT_PATH, &json!({"type": "session.compaction_start"}));
    assert_eq!(run_shell_tool(&repo), "");

    let record = json!({"type": "session.compaction_complete", "data": {"success": true}});
    append_transcript_record(&repo, TRANSCRIPT_PATH, &record);
    let parts = [run_shell_tool(&repo), run_shell_tool(&repo)];
    assert!(parts.iter().all(|part| (1..=MAX_TOOL_CONTEXT_CHARS).contains(&part.len())));
    assert!(markers.iter().all(|marker| parts.concat().contains(marker)));
    assert_eq!(run_shell_tool(&repo), "");
}

#[test]
fn patch_as_string_triggers_push() {
    let repo = create_repo();
    repo.write_file("tax.rs", "");
    repo.emit_event("note --path tax.rs", "Round half to even");
    let patch = "*** Begin Patch\n*** Update File: tax.rs\n*** End Patch\n";
    let context =
        collect_context(&repo, "postToolUse", json!({"toolName": "apply_patch", "toolArgs": patch}));
    assert!(context.contains("Round half"), "{context}");
}

#[test]
fn subagent_gets_rules_and_then_push_for_its_task() {
    let repo = create_repo();
    repo.emit_event("decision --pin", "Never force-push");
    repo.emit_event("note", "The thumbnail cache evicts portraits hourly");
    start_session(&repo, "new");
    let rules = collect_context(&repo, "subagentStart", json!({"agentId": "child", "parentAgentId": "s1"}));
    assert!(rules.contains("Never force-push"), "{rules}");
    let payload = json!({"prompt": format!("{rules}\n\nFix the thumbnail cache for portraits")});
    let push = collect_context(&repo, "userPromptSubmitted", build_subagent_payload(payload));
    assert!(push.contains("evicts portraits"), "{push}");
}

#[test]
fn reminder_for_transcript_message_waits_for_next_prompt_and_ignores_subagent() {
    let repo = create_repo();
    start_session(&repo, "new");
    let message = json!({"type": "assistant.message", "data": {"content": "I decided to wait."}});
    append_transcript_record(&repo, TRANSCRIPT_PATH, &message);
    fire_event(&repo, "agentStop", build_subagent_payload(json!({})));
    assert_eq!(run_shell_tool(&repo), "");
    assert_eq!(fire_event(&repo, "agentStop", json!({})), [Value::Null]);
    let context = collect_context(&repo, "userPromptSubmitted", json!({"prompt": "Go on"}));
    assert!(context.contains("an earlier turn"), "{context}");
}

#[test]
fn claude_code_hook_that_copilot_runs_does_not_take_reply() {
    let repo = create_repo();
    let question_id = repo.emit_escalation("Which region?");
    start_session(&repo, "new");
    repo.run_director(&format!("reply {question_id} Frankfurt")).assert_success();
    let client = repo.with_env("COPILOT_PROJECT_DIR", &repo.working_directory);
    assert_eq!(client.run_hook("posttooluse", json!({})), Value::Null);
    assert!(run_shell_tool(&repo).contains("Frankfurt"));
}

#[test]
fn claude_code_in_shell_tool_of_copilot_gets_context() {
    let repo = TestEnvironment::with_adopted_repo().with_env("COPILOT_CLI", "1");
    assert!(repo.get_session_context().starts_with("# Director"));
}

#[test]
fn no_hook_runs_before_tool_call() {
    let repo = create_repo();
    assert!(!repo.read_file(repo.get_home_path(HOOK_FILE_PATH)).contains("preToolUse"));
}

#[test]
fn install_and_uninstall_keep_foreign_hook_file() {
    let home = TestEnvironment::new();
    home.write_file(HOOK_FILE_PATH, "{}");
    home.run_director("install --copilot").assert_failure(1, "is not director's hook file");
    home.run_director("uninstall --copilot").assert_success();
    assert_eq!(home.read_file(HOOK_FILE_PATH), "{}");
}

#[test]
fn uninstall_removes_every_file() {
    let home = TestEnvironment::new();
    home.run_director("install --copilot").assert_success();
    home.run_director("uninstall --copilot").assert_success();
    assert_eq!(home.run_shell("find .copilot .claude ! -type d").assert_success().stdout, "");
}

#[test]
fn doctor_runs_hooks() {
    assert_eq!(create_repo().get_doctor_findings("Copilot CLI"), "ok 8 hook(s) ran and passed the test\n");
}

#[test]
fn doctor_reports_disabled_hooks() {
    let repo = create_repo();
    repo.write_file(repo.get_home_path(".copilot/settings.json"), "// mine\n{\"disableAllHooks\": true}");
    let findings = repo.get_doctor_findings("Copilot CLI");
    assert!(findings.starts_with("fail ") && findings.contains("disableAllHooks"), "{findings}");
}
