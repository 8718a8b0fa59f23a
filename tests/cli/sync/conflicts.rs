//! Replies and reopened items that two machines wrote before they synced.

use super::{create_machines, sync_machines};
use crate::support::{TestEnvironment, TextAssertions};

fn create_machines_with_question<const COUNT: usize>(
    names: [&str; COUNT],
) -> ([TestEnvironment; COUNT], String) {
    let machines = create_machines(names);
    let question_id = machines[0].emit_escalation("Delete the bucket?");
    sync_machines(&machines.each_ref());
    (machines, question_id)
}

#[track_caller]
fn reply_to_question(machine: &TestEnvironment, question_id: &str, body: &str) {
    machine.run_director(&format!("reply {question_id} {body}")).assert_success();
}

/// `list_name` is a list of `render --json`, and `field_name` a field of its events.
fn list_event_fields(machine: &TestEnvironment, list_name: &str, field_name: &str) -> Vec<String> {
    let state = machine.run_director("render --json").parse_json();
    let records = state[list_name].as_array().unwrap();
    records.iter().map(|record| record["event"][field_name].as_str().unwrap().to_owned()).collect()
}

fn read_sorted_log(machine: &TestEnvironment) -> Vec<String> {
    let mut lines: Vec<String> = machine.read_log().lines().map(str::to_owned).collect();
    lines.sort();
    lines
}

/// Makes `machine` receive and reconcile, while the remote rejects what it sends.
fn sync_without_push(machine: &TestEnvironment, remote_host: &TestEnvironment) {
    let hook_path = remote_host.get_home_path("remote.git/hooks/pre-receive");
    remote_host.write_script(&hook_path, "exit 1");
    machine.run_director("sync").assert_exit_code(1);
    std::fs::remove_file(hook_path).unwrap();
}

#[test]
fn different_replies_go_back_to_human_until_next_reply() {
    let ([laptop, desktop], question_id) = create_machines_with_question(["laptop", "desktop"]);
    reply_to_question(&laptop, &question_id, "Yes");
    reply_to_question(&desktop, &question_id, "No");
    sync_machines(&[&laptop, &desktop, &laptop]);
    assert_eq!(
        list_event_fields(&laptop, "open_items", "body"),
        ["Conflicting answers to \"Delete the bucket?\". Which applies?\n- \"Yes\"\n- \"No\""]
    );
    laptop.capture_stdout("status").assert_contains("blocked(1)");

    let conflict_id = &list_event_fields(&laptop, "open_items", "id")[0];
    laptop.run_director(&format!("resolve {conflict_id}")).assert_failure(2, "director reply");
    reply_to_question(&laptop, conflict_id, "Archive it");
    sync_machines(&[&laptop, &desktop]);
    assert_eq!(list_event_fields(&desktop, "decisions", "body"), ["Archive it"]);
    assert!(list_event_fields(&desktop, "open_items", "id").is_empty());
}

#[test]
fn equal_replies_open_no_escalation() {
    let ([laptop, desktop], question_id) = create_machines_with_question(["laptop", "desktop"]);
    reply_to_question(&laptop, &question_id, "Yes");
    reply_to_question(&desktop, &question_id, "Yes");
    sync_machines(&[&laptop, &desktop, &laptop]);
    assert!(list_event_fields(&laptop, "open_items", "id").is_empty());
}

#[test]
fn machines_that_reconcile_independently_write_identical_lines() {
    let ([laptop, desktop], question_id) = create_machines_with_question(["laptop", "desktop"]);
    reply_to_question(&laptop, &question_id, "Yes");
    reply_to_question(&desktop, &question_id, "No");
    // A third machine starts from a copy of the desktop's log, so it finds the same conflict.
    let desktop_lines = desktop.read_log();
    sync_machines(&[&laptop]);
    sync_without_push(&desktop, &laptop);
    let observer = super::create_machine("observer");
    observer.write_log(desktop_lines);
    super::connect_to_remote(&observer, &laptop);
    assert_eq!(list_event_fields(&observer, "open_items", "id").len(), 1);
    assert_eq!(read_sorted_log(&observer), read_sorted_log(&desktop));
}

#[test]
fn three_different_replies_converge_on_one_escalation() {
    let ([laptop, desktop, server], question_id) =
        create_machines_with_question(["laptop", "desktop", "server"]);
    reply_to_question(&laptop, &question_id, "Yes");
    reply_to_question(&desktop, &question_id, "No");
    reply_to_question(&server, &question_id, "Later");
    sync_machines(&[&laptop]);
    sync_without_push(&desktop, &laptop);
    sync_machines(&[&server, &desktop, &laptop, &server]);
    for machine in [&laptop, &desktop, &server] {
        let bodies = list_event_fields(machine, "open_items", "body");
        assert_eq!(bodies.len(), 1, "{bodies:?}");
        bodies[0].assert_contains("\"Yes\"\n- \"No\"\n- \"Later\"");
    }
}

#[test]
fn item_reopened_on_two_machines_is_one_open_item() {
    let ([laptop, desktop], question_id) = create_machines_with_question(["laptop", "desktop"]);
    laptop.run_director(&format!("resolve {question_id}")).assert_success();
    sync_machines(&[&laptop, &desktop]);
    let first_id = laptop.run_director(&format!("reopen {question_id} --why early")).parse_event_id();
    desktop.run_director(&format!("reopen {question_id} --why wrong")).assert_success();
    sync_machines(&[&laptop, &desktop, &laptop]);
    for machine in [&laptop, &desktop] {
        assert_eq!(list_event_fields(machine, "open_items", "id"), [first_id.as_str()]);
    }
}

#[test]
fn different_replies_to_separately_reopened_items_go_back_to_human() {
    let ([laptop, desktop], question_id) = create_machines_with_question(["laptop", "desktop"]);
    reply_to_question(&laptop, &question_id, "Later");
    sync_machines(&[&laptop, &desktop]);
    for (machine, body) in [(&laptop, "Yes"), (&desktop, "No")] {
        let reopened_id = machine.run_director(&format!("reopen {question_id}")).parse_event_id();
        reply_to_question(machine, &reopened_id, body);
    }
    sync_machines(&[&laptop, &desktop, &laptop]);
    let bodies = list_event_fields(&laptop, "open_items", "body");
    assert_eq!(bodies.len(), 1, "{bodies:?}");
    bodies[0].assert_contains("\"Yes\"\n- \"No\"").assert_not_contains("Later");
}
