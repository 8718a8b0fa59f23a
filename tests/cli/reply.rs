//! `reply`.

use std::process::Stdio;

use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

#[test]
fn reply_records_decision_authored_by_human() {
    let repo = TestEnvironment::with_adopted_repo();
    let question_id = repo.emit_escalation("Frankfurt or Dublin?");
    let home = repo.with_home_directory();
    let answer_id = home.run_director(&format!("reply {question_id} Frankfurt")).parse_event_id();
    home.capture_stdout(&format!("show {answer_id}"))
        .assert_contains("decision")
        .assert_contains("author: human");
}

#[test]
fn reply_mails_question_and_answer_until_acknowledged() {
    let repo = TestEnvironment::with_adopted_repo();
    let question_id = repo.emit_escalation("Frankfurt or Dublin?\nDublin is cheaper.");
    let home = repo.with_home_directory();
    let answer_id =
        home.run_director(&format!("reply {question_id} 'Frankfurt: \"latency\" wins'")).parse_event_id();

    repo.get_session_context().assert_contains(
        "Q> Frankfurt or Dublin?\n  Q> Dublin is cheaper.\n  A> Frankfurt: \"latency\" wins",
    );
    repo.run_director(&format!("ack {answer_id}")).assert_success();
    assert_eq!(home.capture_stdout("inbox"), "(none)\n");
}

#[test]
fn views_list_answer_with_its_question() {
    let repo = TestEnvironment::with_adopted_repo();
    let question_id = repo.emit_escalation("Which tax provider?");
    repo.run_director(&format!("reply {question_id} the cheap one")).assert_success();
    for text in [
        repo.get_session_context(),
        repo.capture_stdout("brief"),
        repo.capture_stdout("search tax --type decision"),
    ] {
        text.assert_contains("[author:human] the cheap one (answer to \"Which tax provider?\")");
    }
}

#[test]
fn reply_notifies_home_project_of_asker() {
    let api_repo = TestEnvironment::with_adopted_repo();
    let web_repo = api_repo.create_adopted_repo("web");
    let question_id =
        web_repo.emit_event(&format!("open-item --risk escalate --project {TEST_PROJECT_KEY}"), "may we?");
    let answer_id = api_repo.run_director(&format!("reply {question_id} yes")).parse_event_id();
    web_repo.get_session_context().assert_contains(&format!("director why {answer_id}"));
}

#[test]
fn concurrent_replies_each_answer_their_own_question() {
    let repo = TestEnvironment::with_adopted_repo();
    let question_ids: Vec<String> =
        (0..12).map(|index| repo.emit_escalation(&format!("question {index}"))).collect();
    let mut children = Vec::new();
    for (index, question_id) in question_ids.iter().enumerate() {
        let mut command =
            repo.with_home_directory().build_director_command(&format!("reply {question_id} answer {index}"));
        children.push(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    }
    for mut child in children {
        assert!(child.wait().unwrap().success());
    }

    let inbox = repo.capture_stdout("inbox");
    for index in 0..question_ids.len() {
        inbox.assert_contains(&format!("Q> question {index}\n  A> answer {index}\n"));
    }
    assert_eq!(repo.capture_stdout("open-items"), "(none)\n");
}
