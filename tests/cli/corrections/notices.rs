//! `emit --to each`.

use serde_json::json;

use super::{read_record, submit_prompt, write_event};
use crate::support::events::{SECONDS_PER_DAY, create_id_seconds_ago, format_event_line};
use crate::support::{TestEnvironment, TextAssertions};

#[test]
fn each_workstream_acknowledges_separately() {
    let sender = TestEnvironment::with_adopted_repo();
    let first = sender.create_worktree("first");
    let notice_id = sender.emit_event("note --to each", "Freeze on Friday");
    assert_eq!(sender.capture_stdout("inbox"), "(none)\n");
    first.capture_stdout("inbox").assert_contains("Freeze on Friday");
    let acknowledgment_id = write_event(&first, &format!("ack {notice_id}"));
    assert_eq!(first.capture_stdout("inbox"), "(none)\n");
    first.run_director(&format!("ack {notice_id}")).assert_failure(2, "already been acknowledged");
    // Older readers would remove the notice from every inbox.
    assert_eq!(read_record(&first, &acknowledgment_id)["event"].get("acks"), None);

    sender.create_worktree("later").get_session_context().assert_contains("Freeze on Friday");
    sender.capture_stdout("inbox --all").assert_contains("Freeze on Friday");
}

#[test]
fn running_session_gets_notice_once() {
    let sender = TestEnvironment::with_adopted_repo();
    let reader = sender.create_worktree("reader");
    reader.get_session_context();
    sender.emit_event("note --to each", "Freeze on Friday");
    submit_prompt(&reader, "continue").assert_contains("Freeze on Friday");
    sender.emit_event("note --to all", "Other mail");
    submit_prompt(&reader, "continue").assert_contains("Other mail").assert_not_contains("Freeze");
}

#[test]
fn acknowledgment_by_older_release_counts_only_for_its_workstream() {
    let sender = TestEnvironment::with_adopted_repo();
    let first = sender.create_worktree("first");
    let first_id = first.adopt_and_get_workstream_id();
    let notice_id = create_id_seconds_ago(60);
    append_notice(&sender, &notice_id);
    let fields = json!({"workstream": first_id, "acks": notice_id});
    sender.append_to_log(format_event_line(&create_id_seconds_ago(30), "note", fields));
    assert_eq!(first.capture_stdout("inbox"), "(none)\n");
    sender.capture_stdout("inbox").assert_contains(&notice_id);
}

fn append_notice(repo: &TestEnvironment, id: &str) {
    let fields = json!({"addressed_to": "each", "mail": true, "to_each": true, "body": "Freeze"});
    repo.append_to_log(format_event_line(id, "note", fields));
}

#[test]
fn notice_expires_after_14_days() {
    let repo = TestEnvironment::with_adopted_repo();
    let expired_id = create_id_seconds_ago(14 * SECONDS_PER_DAY + 600);
    let current_id = create_id_seconds_ago(14 * SECONDS_PER_DAY - 600);
    append_notice(&repo, &expired_id);
    assert_eq!(repo.capture_stdout("inbox"), "(none)\n");
    append_notice(&repo, &current_id);
    repo.capture_stdout("inbox").assert_contains(&current_id).assert_not_contains(&expired_id);
    repo.run_director(&format!("ack {expired_id}")).assert_failure(2, "expired");
}

#[test]
fn amended_notice_replaces_original_until_it_is_retracted() {
    let sender = TestEnvironment::with_adopted_repo();
    let reader = sender.create_worktree("reader");
    let old_id = sender.emit_event("note --to each", "Freeze on Friday");
    let new_id = write_event(&sender, &format!("amend {old_id} Freeze on Monday"));
    reader.capture_stdout("inbox").assert_contains("Monday").assert_not_contains("Friday");
    write_event(&sender, &format!("retract {new_id} --why cancelled"));
    assert_eq!(reader.capture_stdout("inbox"), "(none)\n");
}

#[test]
fn only_note_can_be_notice() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.run_director("emit --type decision --to each one").assert_failure(2, "only to the type note");
}
