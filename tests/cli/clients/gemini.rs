//! Gemini CLI's hooks and its shell tool.

use serde_json::{Value, json};

use super::{append_transcript_record, run_hook_command};
use crate::support::TestEnvironment;

const TRANSCRIPT_PATH: &str = "chat.jsonl";

fn create_repo() -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    repo.run_director("install --gemini").assert_success();
    repo.write_file(repo.get_home_path(TRANSCRIPT_PATH), "");
    repo
}

fn get_command_line(repo: &TestEnvironment, event_name: &str) -> String {
    let settings = repo.read_json(repo.get_home_path(".gemini/settings.json"));
    settings["hooks"][event_name][0]["hooks"][0]["command"].as_str().unwrap().to_owned()
}

fn build_payload(repo: &TestEnvironment, event_name: &str, mut fields: Value) -> Value {
    fields["session_id"] = json!("s1");
    fields["cwd"] = json!(repo.working_directory);
    fields["hook_event_name"] = json!(event_name);
    fields["transcript_path"] = json!(repo.get_home_path(TRANSCRIPT_PATH));
    fields
}

fn fire_event(repo: &TestEnvironment, event_name: &str, fields: Value) -> Value {
    run_hook_command(repo, &get_command_line(repo, event_name), &build_payload(repo, event_name, fields))
}

/// Returns the text that the hook adds to the context.
fn collect_context(repo: &TestEnvironment, event_name: &str, fields: Value) -> String {
    let response = fire_event(repo, event_name, fields);
    response["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
}

fn start_session(repo: &TestEnvironment, source: &str) -> String {
    collect_context(repo, "SessionStart", json!({"source": source}))
}

fn read_file(repo: &TestEnvironment, path: &str) -> String {
    collect_context(repo, "AfterTool", json!({"tool_name": "read_file", "tool_input": {"file_path": path}}))
}

fn build_subagent_call(task: &str) -> Value {
    json!({"tool_name": "invoke_agent", "tool_input": {"agent_name": "generalist", "prompt": task}})
}

#[test]
fn session_start_gives_protocol_without_here_document() {
    let context = start_session(&create_repo(), "startup");
    assert!(context.contains("--area AREA 'What was chosen"), "{context}");
    assert!(!context.contains("<<"), "{context}");
}

#[test]
fn resume_delivers_unchanged_context_again() {
    let repo = create_repo();
    repo.emit_event("open-item", "Add the index");
    start_session(&repo, "startup");
    append_transcript_record(&repo, TRANSCRIPT_PATH, &json!({"type": "user"}));
    assert!(start_session(&repo, "resume").contains("Add the index"));
}

#[test]
fn first_prompt_after_clear_gets_context() {
    let repo = create_repo();
    repo.emit_event("open-item", "Add the index");
    start_session(&repo, "clear");
    assert!(collect_context(&repo, "BeforeAgent", json!({"prompt": "Go on"})).contains("Add the index"));
    assert_eq!(collect_context(&repo, "BeforeAgent", json!({"prompt": "Go on"})), "");
}

#[test]
fn first_hook_after_compaction_gets_context() {
    let repo = create_repo();
    repo.emit_event("open-item", "Add the index");
    start_session(&repo, "startup");
    let record =
        json!({"type": "gemini", "content": [{"text": "Got it. Thanks for the additional context!"}]});
    // Neither a removed status message nor a tool result that quotes the record is a compaction.
    append_transcript_record(&repo, TRANSCRIPT_PATH, &json!({"$patch": {"removeIds": ["a"]}}));
    append_transcript_record(&repo, TRANSCRIPT_PATH, &json!({"content": record.to_string()}));
    assert_eq!(read_file(&repo, "a.rs"), "");
    append_transcript_record(&repo, TRANSCRIPT_PATH, &record);
    assert!(read_file(&repo, "a.rs").contains("Add the index"));
    assert_eq!(read_file(&repo, "a.rs"), "");
}

#[test]
fn prompt_after_session_context_triggers_push() {
    let repo = create_repo();
    repo.emit_event("note", "The thumbnail cache evicts portraits hourly");
    repo.emit_event("note", "Kerberos keytab rotation runs weekly");
    let prompt =
        "<hook_context>Kerberos keytab rotation</hook_context>\n\nFix the thumbnail cache for portraits";
    let context = collect_context(&repo, "BeforeAgent", json!({"prompt": prompt}));
    assert!(context.contains("evicts portraits") && !context.contains("Kerberos"), "{context}");
}

#[test]
fn subagent_task_gets_rules_and_related_events_without_decision_on_approval() {
    let repo = create_repo();
    repo.emit_event("decision --pin", "Never force-push");
    repo.emit_event("note", "The thumbnail cache evicts portraits hourly");
    start_session(&repo, "startup");
    let response =
        fire_event(&repo, "BeforeTool", build_subagent_call("Fix the thumbnail cache for portraits"));
    let input = &response["hookSpecificOutput"]["tool_input"];
    let task = input["prompt"].as_str().unwrap();
    assert!(task.contains("Never force-push") && task.contains("evicts portraits"), "{task}");
    assert_eq!(input["agent_name"], "generalist");
    assert_eq!(response.get("decision"), None);
}

#[test]
fn subagent_takes_neither_reply_nor_push_from_session() {
    let repo = create_repo();
    repo.write_file("tax.rs", "");
    repo.emit_event("note --path tax.rs", "Round half to even");
    let question_id = repo.emit_escalation("Which region?");
    start_session(&repo, "startup");
    fire_event(&repo, "BeforeTool", build_subagent_call("Review"));
    repo.run_director(&format!("reply {question_id} Frankfurt")).assert_success();

    let subagent_context = read_file(&repo, "tax.rs");
    assert!(subagent_context.contains("Round half") && !subagent_context.contains("Frankfurt"));
    assert!(collect_context(&repo, "AfterTool", build_subagent_call("Review")).contains("Frankfurt"));
    assert!(read_file(&repo, "tax.rs").contains("Round half"));
}

#[test]
fn reminder_of_non_interactive_turn_waits_for_next_prompt() {
    let repo = create_repo();
    start_session(&repo, "startup");
    assert_eq!(
        fire_event(&repo, "AfterAgent", json!({"prompt_response": "I decided to wait."})),
        Value::Null
    );
    assert!(collect_context(&repo, "BeforeAgent", json!({"prompt": "Go on"})).contains("an earlier turn"));
}

#[test]
fn failing_or_missing_binary_does_not_deny_tool_call() {
    let repo = create_repo();
    let link_path = repo.get_home_path(".claude/director/bin/director");
    std::fs::remove_file(&link_path).unwrap();
    std::fs::remove_file(repo.get_home_path("bin/director")).unwrap();
    assert_eq!(fire_event(&repo, "BeforeTool", build_subagent_call("Review")), Value::Null);
    repo.write_script(&link_path, "echo failure >&2; exit 2");
    assert_eq!(fire_event(&repo, "BeforeTool", build_subagent_call("Review")), Value::Null);
}

#[test]
fn shell_tool_cannot_reply_even_if_no_hook_ran() {
    let repo = TestEnvironment::with_adopted_repo();
    let question_id = repo.emit_escalation("Which region?");
    let output = repo.with_env("GEMINI_CLI", "1").run_director(&format!("reply {question_id} Frankfurt"));
    assert_ne!(output.get_exit_code(), 0);
    repo.run_director(&format!("reply {question_id} Dublin")).assert_success();
    assert!(!repo.read_log().contains("Frankfurt"));
}

#[test]
fn handoff_retires_only_resume_point_that_its_client_process_was_given() {
    let repo = create_repo();
    repo.emit_event("handoff", "given position");
    // The outer shell stands for the client, which is the parent of its hooks and of its shell tool.
    let script = r#"sh -c "$HOOK" >/dev/null &&
        DIRECTOR_SESSION_ID=other director emit --type handoff 'parallel position' &&
        GEMINI_CLI=1 sh -c "director emit --type handoff 'own position'; true" && true"#;
    let payload = build_payload(&repo, "SessionStart", json!({"source": "startup"}));
    let client = repo.with_env("HOOK", get_command_line(&repo, "SessionStart"));
    client.with_stdin(payload.to_string()).run_shell(script).assert_success();

    let digest = repo.capture_stdout("render");
    assert!(digest.contains("parallel position") && digest.contains("own position"), "{digest}");
    assert!(!digest.contains("given position"), "{digest}");
}

#[test]
fn handoff_of_unidentified_session_retires_nothing() {
    let repo = TestEnvironment::with_adopted_repo();
    let agent = repo.with_env("GEMINI_CLI", "1");
    agent.emit_event("handoff", "first position");
    agent.emit_event("handoff", "second position");
    assert!(repo.capture_stdout("render").contains("first position"));
}
