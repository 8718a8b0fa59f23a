//! `reopen`.

use crate::support::{TestEnvironment, TextAssertions};

fn create_closed_item(repo: &TestEnvironment) -> String {
    let item_id = repo.emit_event("open-item", "one");
    repo.run_director(&format!("resolve {item_id}")).assert_success();
    item_id
}

#[test]
fn reopen_creates_copy_that_references_closed_item() {
    let repo = TestEnvironment::with_adopted_repo();
    let item_id = create_closed_item(&repo);
    let copy_id = repo.run_director(&format!("reopen {item_id}")).parse_event_id();
    assert_eq!(repo.capture_stdout("open-items"), format!("{copy_id} one\n"));
    repo.capture_stdout(&format!("show {copy_id}")).assert_contains(&format!("refs: {item_id}"));
}

#[test]
fn reopen_rejects_item_that_was_already_reopened() {
    let repo = TestEnvironment::with_adopted_repo();
    let item_id = create_closed_item(&repo);
    let copy_id = repo.run_director(&format!("reopen {item_id}")).parse_event_id();
    repo.run_director(&format!("reopen {item_id}")).assert_failure(2, &copy_id);
}

#[test]
fn reopen_rejects_open_item() {
    let repo = TestEnvironment::with_adopted_repo();
    let item_id = repo.emit_event("open-item", "one");
    repo.run_director(&format!("reopen {item_id}")).assert_failure(2, &item_id);
}

#[test]
fn reopen_withdraws_unacknowledged_answer() {
    let repo = TestEnvironment::with_adopted_repo();
    let question_id = repo.emit_escalation("Which tax provider?");
    repo.run_director(&format!("reply {question_id} the cheap one")).assert_success();
    let copy_id = repo.run_director(&format!("reopen {question_id}")).parse_event_id();
    assert_eq!(repo.capture_stdout("inbox"), "(none)\n");

    repo.run_director(&format!("reply {copy_id} the good one")).assert_success();
    repo.get_session_context().assert_contains("A> the good one").assert_not_contains("cheap");
}

/// Returns the ids of a reopened question and of its withdrawn answer, which had been acknowledged.
fn reopen_answered_question(repo: &TestEnvironment) -> (String, String) {
    let question_id = repo.emit_escalation("Which tax provider?");
    let answer_id = repo.run_director(&format!("reply {question_id} the cheap one")).parse_event_id();
    repo.run_director(&format!("ack {answer_id}")).assert_success();
    (repo.run_director(&format!("reopen {question_id}")).parse_event_id(), answer_id)
}

#[test]
fn withdrawn_answer_leaves_live_views() {
    let repo = TestEnvironment::with_adopted_repo();
    let (_, answer_id) = reopen_answered_question(&repo);
    for command_line in ["render", "brief", "brief --since 7d", "open"] {
        repo.capture_stdout(command_line).assert_contains("Which tax provider?").assert_not_contains("cheap");
    }
    repo.capture_stdout(&format!("show {answer_id}")).assert_contains("reason: its question was reopened");
}

#[test]
fn next_answer_references_withdrawn_answer() {
    let repo = TestEnvironment::with_adopted_repo();
    let (question_id, answer_id) = reopen_answered_question(&repo);
    let new_answer_id = repo.run_director(&format!("reply {question_id} the good one")).parse_event_id();
    repo.capture_stdout(&format!("show {new_answer_id}"))
        .assert_contains(&format!("refs: {question_id} {answer_id}"));
}

#[test]
fn restoring_withdrawn_answer_closes_reopened_question() {
    let repo = TestEnvironment::with_adopted_repo();
    let (_, answer_id) = reopen_answered_question(&repo);
    repo.run_director(&format!("reopen {answer_id}")).assert_success();
    repo.capture_stdout("render").assert_contains("the cheap one");
    assert_eq!(repo.capture_stdout("open-items"), "(none)\n");
}
