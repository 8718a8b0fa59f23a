//! What an agent's session cannot do through a correction.

use super::{
    create_answered_question, list_live_ids, read_live_views, read_record, with_agent_session, write_event,
};
use crate::support::{TestEnvironment, TextAssertions};

#[track_caller]
fn read_only_review_body(repo: &TestEnvironment) -> String {
    let [review_id] = list_live_ids(repo, "open_items").try_into().unwrap();
    let review = read_record(repo, &review_id)["event"].take();
    assert_eq!(review["requires_reply"], true);
    review["body"].as_str().unwrap().to_owned()
}

#[test]
fn agent_amendment_of_answer_is_its_own_decision_under_review() {
    let repo = TestEnvironment::with_adopted_repo();
    let (_, answer_id) = create_answered_question(&repo);
    let new_id = write_event(&with_agent_session(&repo), &format!("amend {answer_id} Dublin"));
    let event = read_record(&repo, &new_id)["event"].take();
    for name in ["author", "answers", "mail"] {
        assert_eq!(event.get(name), None, "{name}");
    }
    read_only_review_body(&repo).assert_contains("\"Dublin\"").assert_contains("your answer \"Frankfurt\"");
    let restored_id = write_event(&repo, &format!("reopen {answer_id}"));
    assert_eq!(read_record(&repo, &restored_id)["event"]["author"], "human");
}

#[test]
fn agent_retraction_of_answer_opens_review() {
    let repo = TestEnvironment::with_adopted_repo();
    let (_, answer_id) = create_answered_question(&repo);
    write_event(&with_agent_session(&repo), &format!("retract {answer_id} --why 'no such region'"));
    read_only_review_body(&repo)
        .assert_contains("no such region")
        .assert_contains("your answer \"Frankfurt\"");
}

#[test]
fn agent_cannot_restore_answer() {
    let repo = TestEnvironment::with_adopted_repo();
    let (_, answer_id) = create_answered_question(&repo);
    write_event(&repo, &format!("retract {answer_id} --why wrong"));
    with_agent_session(&repo).run_director(&format!("reopen {answer_id}")).assert_failure(2, "the human");
}

#[test]
fn agent_cannot_change_review() {
    let agent = with_agent_session(&TestEnvironment::with_adopted_repo());
    agent.emit_event("decision --risk escalate", "Drop the table");
    let [review_id] = list_live_ids(&agent, "open_items").try_into().unwrap();
    for arguments in ["amend ID harmless", "amend ID --risk low", "retract ID --why done"] {
        agent.run_director(&arguments.replace("ID", &review_id)).assert_failure(2, "director reply");
    }
}

#[test]
fn escalated_decision_is_reviewed_again_only_if_body_changes() {
    let agent = with_agent_session(&TestEnvironment::with_adopted_repo());
    let first_id = agent.emit_event("decision --risk escalate", "Drop the table");
    let second_id = write_event(&agent, &format!("amend {first_id} --area db"));
    assert_eq!(list_live_ids(&agent, "open_items").len(), 1);
    write_event(&agent, &format!("amend {second_id} 'Drop all tables' --risk low"));
    assert_eq!(list_live_ids(&agent, "open_items").len(), 2);
}

#[test]
fn only_human_retraction_removes_review() {
    let repo = TestEnvironment::with_adopted_repo();
    let agent = with_agent_session(&repo);
    let kept_id = agent.emit_event("decision --risk escalate", "Drop okapi");
    let removed_id = agent.emit_event("decision --risk escalate", "Drop zebra");
    write_event(&agent, &format!("retract {kept_id} --why wrong"));
    write_event(&repo, &format!("retract {removed_id} --why wrong"));
    read_only_review_body(&repo).assert_contains("okapi");
    read_live_views(&repo).assert_not_contains("zebra");
}

#[test]
fn agent_cannot_retract_pinned_decision() {
    let agent = with_agent_session(&TestEnvironment::with_adopted_repo());
    let id = agent.emit_event("decision --pin", "Never force-push");
    agent.run_director(&format!("retract {id} --why inconvenient")).assert_failure(2, "pinned");
}
