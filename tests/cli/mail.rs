//! Mail: `emit --to`, `inbox` and `ack`.

use serde_json::json;

use crate::support::events::{create_id_seconds_ago, format_event_line};
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

#[test]
fn mail_reaches_only_its_project_until_acknowledged() {
    let api_repo = TestEnvironment::with_adopted_repo();
    let web_repo = api_repo.create_adopted_repo("web");
    let home = api_repo.with_home_directory();
    let mail_id =
        home.emit_event(&format!("note --project {TEST_PROJECT_KEY} --to all"), "Ship the EU first");

    web_repo.get_session_context().assert_not_contains("Ship the EU first");
    api_repo.get_session_context().assert_contains("Ship the EU first");
    // Reading mail does not acknowledge it.
    api_repo.get_session_context().assert_contains(&mail_id);
    api_repo.run_director(&format!("ack {mail_id}")).assert_success();
    api_repo.get_session_context().assert_not_contains("Ship the EU first");
}

#[test]
fn mail_for_known_workstream_reaches_only_that_workstream() {
    let repo = TestEnvironment::with_adopted_repo();
    let worktree = repo.create_worktree("side");
    repo.emit_event(&format!("note --to {}", worktree.adopt_and_get_workstream_id()), "for the side");
    repo.capture_stdout("inbox").assert_not_contains("for the side");
    worktree.get_session_context().assert_contains("for the side");
}

#[test]
fn mail_for_unknown_recipient_reaches_every_workstream() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("note --to nobody-we-know", "for anyone");
    repo.capture_stdout("inbox").assert_contains("for anyone");
    repo.create_worktree("side").get_session_context().assert_contains("for anyone");
}

#[test]
fn mail_for_gone_workstream_reaches_other_workstreams() {
    let repo = TestEnvironment::with_adopted_repo();
    let workstream_id = repo.create_worktree("side").adopt_and_get_workstream_id();
    repo.emit_event(&format!("note --to {workstream_id}"), "for the side");
    repo.run_git("worktree remove ../side");
    repo.capture_stdout("inbox").assert_contains("for the side");
}

#[test]
fn addressed_note_without_mail_field_is_not_mail() {
    let repo = TestEnvironment::with_adopted_repo();
    let fields = json!({"addressed_to": "all", "body": "from Go Director"});
    repo.append_to_log(format_event_line(&create_id_seconds_ago(99), "note", fields));
    assert_eq!(repo.capture_stdout("inbox"), "(none)\n");
    repo.get_session_context().assert_not_contains("from Go Director");
}
