//! An agent's write that overrules the human opens an escalation, which only `reply` closes.

use serde_json::{Value, json};

use crate::support::events::{create_id_seconds_ago, format_event_line};
use crate::support::{TestEnvironment, TextAssertions};

struct AnsweredQuestion {
    human: TestEnvironment,
    agent: TestEnvironment,
    question_id: String,
    answer_id: String,
}

fn create_answered_question() -> AnsweredQuestion {
    let human = TestEnvironment::with_adopted_repo();
    let agent = human.with_env("CLAUDE_CODE_SESSION_ID", "s1");
    let question_id = agent.emit_escalation("Which tax provider?");
    let answer_id = human.run_director(&format!("reply {question_id} Never B")).parse_event_id();
    AnsweredQuestion { human, agent, question_id, answer_id }
}

#[track_caller]
fn get_only_escalation(repo: &TestEnvironment) -> Value {
    let state = repo.run_director("render --json").parse_json();
    let items = state["open_items"].as_array().unwrap();
    assert_eq!(items.len(), 1, "{items:?}");
    assert_eq!(items[0]["event"]["risk"], "escalate");
    items[0]["event"].clone()
}

fn get_text<'a>(event: &'a Value, field_name: &str) -> &'a str {
    event[field_name].as_str().unwrap()
}

#[test]
fn superseding_answer_opens_escalation_that_quotes_both() {
    let AnsweredQuestion { human, agent, question_id, answer_id } = create_answered_question();
    let output =
        agent.run_director(&format!("emit --type decision --refs {answer_id} Use B")).assert_success();
    let escalation = get_only_escalation(&human);
    assert_eq!(
        escalation["body"],
        "Do you approve \"Use B\"?\nIt retires your answer \"Never B\" to \"Which tax provider?\"."
    );
    assert_eq!(escalation["copied_from"], json!([output.parse_event_id(), answer_id, question_id]));
    output.stderr.assert_contains(get_text(&escalation, "id"));
}

#[test]
fn promoting_answer_opens_escalation() {
    let AnsweredQuestion { human, agent, answer_id, .. } = create_answered_question();
    agent.run_director(&format!("promote {answer_id} --to docs/tax.md")).assert_success();
    get_text(&get_only_escalation(&human), "body").assert_contains("docs/tax.md").assert_contains("Never B");
}

#[test]
fn superseding_promote_marker_of_answer_opens_escalation() {
    let AnsweredQuestion { human, agent, answer_id, .. } = create_answered_question();
    let marker_id = human.run_director(&format!("promote {answer_id} --to docs/tax.md")).parse_event_id();
    agent.emit_event(&format!("decision --refs {marker_id}"), "Use B");
    get_text(&get_only_escalation(&human), "body").assert_contains("Never B");
}

#[test]
fn redacting_answer_opens_escalation_without_its_text() {
    let AnsweredQuestion { human, agent, answer_id, .. } = create_answered_question();
    agent.run_director(&format!("redact {answer_id}")).assert_success();
    get_text(&get_only_escalation(&human), "body").assert_contains(&answer_id);
    human.read_log().assert_not_contains("Never B");
}

#[test]
fn redacting_quoted_answer_erases_it_from_escalation() {
    let AnsweredQuestion { human, agent, answer_id, .. } = create_answered_question();
    agent.emit_event(&format!("decision --refs {answer_id}"), "Use B");
    human.run_director(&format!("redact {answer_id}")).assert_success();
    human.read_log().assert_not_contains("Never B").assert_contains("Use B");
}

#[test]
fn pending_write_opens_escalation() {
    let AnsweredQuestion { human, agent, answer_id, .. } = create_answered_question();
    human.with_read_only_hub(|| agent.emit_event(&format!("decision --refs {answer_id}"), "Use B"));
    get_text(&get_only_escalation(&human), "body").assert_contains("Never B");
}

#[test]
fn escalated_decision_opens_escalation() {
    let agent = TestEnvironment::with_adopted_repo().with_env("CODEX_SESSION_ID", "s1");
    agent.emit_event("decision --risk escalate", "Dropped the orders table");
    agent.capture_stdout("status").assert_contains("blocked(1)").assert_contains("Dropped the orders table");
}

#[test]
fn escalation_does_not_repeat_credential() {
    let agent = TestEnvironment::with_adopted_repo().with_env("CODEX_SESSION_ID", "s1");
    let mut random = fastrand::Rng::with_seed(1);
    let token = format!("ghp_{}", (0..36).map(|_| random.alphanumeric()).collect::<String>());
    let answer_id = create_id_seconds_ago(1);
    let fields = json!({"answers": create_id_seconds_ago(2), "author": "human", "body": token});
    agent.append_to_log(format_event_line(&answer_id, "decision", fields));
    agent.emit_event(&format!("decision --refs {answer_id}"), "Use the vault");
    get_text(&get_only_escalation(&agent), "body").assert_contains(&answer_id);
    assert_eq!(agent.read_log().matches(&token).count(), 1);
}

#[test]
fn only_reply_by_human_closes_escalation() {
    let AnsweredQuestion { human, agent, answer_id, .. } = create_answered_question();
    let decision_id = agent.emit_event(&format!("decision --refs {answer_id}"), "Use B");
    let escalation = get_only_escalation(&human);
    let id = get_text(&escalation, "id");
    agent.run_director(&format!("resolve {id}")).assert_failure(2, "director reply");
    human.run_director(&format!("resolve {id}")).assert_failure(2, "director reply");
    agent.run_director(&format!("reply {id} yes")).assert_failure(2, "human");

    human.run_director(&format!("reply {id} yes")).assert_success();
    assert_eq!(human.capture_stdout("open-items"), "(none)\n");
    human.capture_stdout("render").assert_contains(&format!("- {decision_id} Use B"));

    let reopened_id = human.run_director(&format!("reopen {id}")).parse_event_id();
    agent.run_director(&format!("resolve {reopened_id}")).assert_failure(2, "director reply");
}

#[test]
fn agent_cannot_answer_its_own_question() {
    let agent = TestEnvironment::with_adopted_repo().with_env("DIRECTOR_SESSION_ID", "s1");
    let question_id = agent.emit_escalation("May I drop the table?");
    agent.run_director(&format!("reply {question_id} yes")).assert_failure(2, "human");
    assert_eq!(get_only_escalation(&agent)["id"], question_id);
}

#[test]
fn reopen_by_agent_leaves_answer_in_force() {
    let AnsweredQuestion { human, agent, question_id, answer_id } = create_answered_question();
    let reopened_id = agent.run_director(&format!("reopen {question_id}")).parse_event_id();
    agent.run_director(&format!("resolve {reopened_id}")).assert_success();
    human.capture_stdout("inbox").assert_contains(&answer_id);
    human.capture_stdout("render").assert_contains(&answer_id);
}

#[test]
fn writes_that_do_not_overrule_human_open_no_escalation() {
    let AnsweredQuestion { human, agent, answer_id, .. } = create_answered_question();
    agent.run_director(&format!("ack {answer_id}")).assert_success();
    agent.emit_event(&format!("note --refs {answer_id}"), "following it");
    let decision_id = human.emit_event(&format!("decision --refs {answer_id}"), "Use B after all");
    agent.emit_event(&format!("decision --refs {decision_id},{answer_id}"), "Use C");
    assert_eq!(human.capture_stdout("open-items"), "(none)\n");
}

#[test]
fn restoring_answer_closes_review_of_its_retraction() {
    let AnsweredQuestion { human, agent, answer_id, .. } = create_answered_question();
    agent.run_director(&format!("retract {answer_id} --why outdated")).assert_success();
    get_only_escalation(&human);
    human.run_director(&format!("reopen {answer_id}")).assert_success();
    assert_eq!(human.capture_stdout("open-items"), "(none)\n");
}
