//! `resolve`.

use crate::support::{TestEnvironment, TextAssertions};

#[test]
fn resolve_closes_several_items_by_lowercase_prefix_outside_repo() {
    let repo = TestEnvironment::with_adopted_repo();
    let first_id = repo.emit_event("open-item", "one");
    let second_id = repo.emit_event("open-item", "two");
    let command_line = format!("resolve {} {second_id} --why shipped", first_id[..20].to_lowercase());
    let streams = repo.with_home_directory().run_director(&command_line).assert_success();

    streams
        .stderr
        .assert_contains(&format!("closed {first_id} one"))
        .assert_contains(&format!("closed {second_id} two"));
    let marker_id = streams.parse_event_id();
    repo.capture_stdout(&format!("show {first_id}"))
        .assert_contains(&format!("lifecycle: closed by {marker_id}\n\none\n"));
    assert_eq!(repo.capture_stdout("open-items"), "(none)\n");
}

#[test]
fn resolve_closes_nothing_when_one_target_is_not_open_item() {
    let repo = TestEnvironment::with_adopted_repo();
    let item_id = repo.emit_event("open-item", "one");
    let note_id = repo.emit_event("note", "x");
    repo.run_director(&format!("resolve {item_id} {note_id}")).assert_failure(2, &note_id);
    repo.capture_stdout("open-items").assert_contains(&item_id);
}

#[test]
fn resolve_rejects_closed_item() {
    let repo = TestEnvironment::with_adopted_repo();
    let item_id = repo.emit_event("open-item", "one");
    let marker_id = repo.run_director(&format!("resolve {item_id}")).parse_event_id();
    repo.run_director(&format!("resolve {item_id}")).assert_failure(2, &marker_id);
}

#[test]
fn resolve_rejects_close_marker() {
    let repo = TestEnvironment::with_adopted_repo();
    let item_id = repo.emit_event("open-item", "one");
    let marker_id = repo.run_director(&format!("resolve {item_id}")).parse_event_id();
    repo.run_director(&format!("resolve {marker_id}")).assert_failure(2, &marker_id);
}
