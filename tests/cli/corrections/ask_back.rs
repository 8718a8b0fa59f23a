//! `reply --keep-open`.

use super::{list_live_ids, submit_prompt, with_agent_session, write_event};
use crate::support::{TestEnvironment, TextAssertions};

#[test]
fn reply_reaches_session_and_keeps_question_open() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.get_session_context();
    let question_id = with_agent_session(&repo).emit_escalation("Which region?");
    write_event(&repo, &format!("reply {question_id} --keep-open 'At what cost?'"));
    submit_prompt(&repo, "continue")
        .assert_contains(&format!("[author:human] asks back about {question_id}"))
        .assert_contains("Q> Which region?\n  A> At what cost?");
    assert_eq!(list_live_ids(&repo, "open_items"), [question_id]);
    assert!(list_live_ids(&repo, "decisions").is_empty());
}

#[test]
fn agent_can_neither_write_nor_change_reply() {
    let repo = TestEnvironment::with_adopted_repo();
    let agent = with_agent_session(&repo);
    let question_id = agent.emit_escalation("Which region?");
    let command_line = format!("reply {question_id} --keep-open Why?");
    agent.run_director(&command_line).assert_failure(2, "cannot reply");
    let reply_id = write_event(&repo, &command_line);
    agent.run_director(&format!("amend {reply_id} Approved")).assert_failure(2, "the human's mail");
    agent.run_director(&format!("retract {reply_id} --why done")).assert_failure(2, "the human's mail");
}

#[test]
fn retracting_question_withdraws_reply() {
    let repo = TestEnvironment::with_adopted_repo();
    let question_id = repo.emit_escalation("Which region?");
    write_event(&repo, &format!("reply {question_id} --keep-open Why?"));
    let amended_id = write_event(&repo, &format!("amend {question_id} --area hosting"));
    write_event(&repo, &format!("retract {amended_id} --why obsolete"));
    assert_eq!(repo.capture_stdout("inbox"), "(none)\n");
}
