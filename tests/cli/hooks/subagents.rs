//! What a subagent gets at its start, and the pushes that it gets of its own.

use serde_json::{Value, json};

use super::{
    KEYTAB_NOTE, KEYTAB_PROMPT, TAX_DECISION, TAX_FILE, create_read_payload, create_repo_with_unseen_events,
};
use crate::support::{TestEnvironment, TextAssertions};

/// An empty `agent_id` selects the session itself.
#[track_caller]
fn read_tax_file(repo: &TestEnvironment, agent_id: &str) -> String {
    let mut payload = create_read_payload(repo, TAX_FILE);
    payload["agent_id"] = json!(agent_id);
    payload["transcript_path"] = json!(repo.get_home_path("transcripts/s1.jsonl"));
    repo.get_hook_context("posttooluse", payload)
}

#[track_caller]
fn call_agent_tool(repo: &TestEnvironment, task: &str) -> Value {
    let input = json!({"prompt": task, "subagent_type": "Explore", "run_in_background": false});
    repo.run_hook("pretooluse", json!({"tool_name": "Agent", "tool_input": input}))
}

#[test]
fn subagent_starts_with_risk_line_and_pinned_decisions() {
    let repo = create_repo_with_unseen_events();
    repo.write_file(repo.get_charter_path(), "- **Goal:** invoices\n- **Risk line:** any refund\n");
    repo.emit_event("decision --pin", "Never log card numbers");
    let response = repo.run_hook("subagentstart", json!({"agent_id": "a1"}));
    assert_eq!(response["hookSpecificOutput"]["hookEventName"], "SubagentStart");
    let context = response["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
    context.assert_contains("\n> - **Risk line:** any refund\n").assert_contains("Never log card numbers");
    context.assert_not_contains("invoices").assert_not_contains(TAX_DECISION);
}

#[test]
fn subagent_gets_nothing_at_start_without_rules() {
    let repo = create_repo_with_unseen_events();
    assert_eq!(repo.run_hook("subagentstart", json!({"agent_id": "a1"})), Value::Null);
}

#[test]
fn pinned_decision_is_not_pushed_again() {
    let repo = create_repo_with_unseen_events();
    repo.emit_event(&format!("decision --pin --path {TAX_FILE}"), "Never log card numbers");
    call_agent_tool(&repo, &format!("Review {TAX_FILE}"))
        .to_string()
        .assert_contains(TAX_DECISION)
        .assert_not_contains("card");
    repo.get_hook_context("subagentstart", json!({"agent_id": "a1"})).assert_contains("card numbers");
    read_tax_file(&repo, "a1").assert_contains(TAX_DECISION).assert_not_contains("card numbers");
}

#[test]
fn task_gains_related_events_without_approval_of_call() {
    let repo = create_repo_with_unseen_events();
    let mut response = call_agent_tool(&repo, KEYTAB_PROMPT);
    let task = response["hookSpecificOutput"]["updatedInput"]["prompt"].take();
    let push = task.as_str().unwrap().strip_prefix(KEYTAB_PROMPT).unwrap();
    push.assert_contains(KEYTAB_NOTE);
    let input = json!({"prompt": null, "subagent_type": "Explore", "run_in_background": false});
    assert_eq!(
        response,
        json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": input}})
    );
}

#[test]
fn unrelated_task_is_unchanged() {
    let repo = create_repo_with_unseen_events();
    assert_eq!(call_agent_tool(&repo, "Write a haiku about autumn"), Value::Null);
}

#[test]
fn event_in_task_is_not_pushed_again() {
    let repo = create_repo_with_unseen_events();
    let response = call_agent_tool(&repo, &format!("Review {TAX_FILE}"));
    let task = &response["hookSpecificOutput"]["updatedInput"]["prompt"];
    let record = json!({"type": "user", "message": {"role": "user", "content": task}});
    repo.write_file(repo.get_home_path("transcripts/s1/subagents/agent-a1.jsonl"), format!("{record}\n"));
    assert_eq!(read_tax_file(&repo, "a1"), "");
    read_tax_file(&repo, "").assert_contains(TAX_DECISION);
}

#[test]
fn subagent_prompt_pushes_what_session_already_has() {
    let repo = create_repo_with_unseen_events();
    for agent_id in ["", "a1"] {
        let payload = json!({"prompt": KEYTAB_PROMPT, "agent_id": agent_id});
        repo.get_hook_context("userpromptsubmit", payload).assert_contains(KEYTAB_NOTE);
    }
}

#[test]
fn each_subagent_has_own_memory() {
    let repo = create_repo_with_unseen_events();
    for agent_id in ["a1", "", "a2"] {
        read_tax_file(&repo, agent_id).assert_contains(TAX_DECISION);
        assert_eq!(read_tax_file(&repo, agent_id), "");
    }
}

#[test]
fn mail_arrives_on_prompt_of_session_and_never_in_subagent() {
    let repo = create_repo_with_unseen_events();
    let question_id = repo.emit_escalation("Which region do we deploy to?");
    repo.run_director(&format!("reply {question_id} Frankfurt")).assert_success();
    read_tax_file(&repo, "a1").assert_contains(TAX_DECISION).assert_not_contains("Frankfurt");
    assert_eq!(repo.get_hook_context("userpromptsubmit", json!({"prompt": "yes", "agent_id": "a1"})), "");
    repo.get_hook_context("userpromptsubmit", json!({"prompt": "yes"})).assert_contains("Frankfurt");
}
