//! Corrections of one entry that two machines made before they synced.

use super::{create_machines, sync_machines};
use crate::support::{TestEnvironment, TextAssertions};

/// Runs one command on each machine, with `ID` replaced by the id of a shared event, and syncs until both agree.
fn run_concurrently(type_and_flags: &str, command_lines: [&str; 2]) -> (TestEnvironment, [String; 2]) {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    let id = laptop.emit_event(type_and_flags, "original");
    sync_machines(&[&laptop, &desktop]);
    let laptop_id = laptop.run_director(&command_lines[0].replace("ID", &id)).parse_event_id();
    let desktop_id = desktop.run_director(&command_lines[1].replace("ID", &id)).parse_event_id();
    sync_machines(&[&laptop, &desktop, &laptop]);
    assert_eq!(laptop.capture_stdout("render --json"), desktop.capture_stdout("render --json"));
    (laptop, [laptop_id, desktop_id])
}

fn read_lifecycle(machine: &TestEnvironment, id: &str) -> String {
    let response = machine.run_director(&format!("show --json {id}")).parse_json();
    response["record"]["lifecycle"].as_str().unwrap().to_owned()
}

#[test]
fn different_amendments_leave_older_one_and_an_item_that_names_both() {
    for (kind, live_lifecycle) in
        [("decision", "active"), ("open-item", "open"), ("handoff", "resumable"), ("note", "recorded")]
    {
        let (laptop, [older_id, newer_id]) = run_concurrently(kind, ["amend ID zebra", "amend ID okapi"]);
        assert_eq!(read_lifecycle(&laptop, &older_id), live_lifecycle);
        assert_eq!(read_lifecycle(&laptop, &newer_id), "superseded");
        let digest = laptop.capture_stdout("render");
        assert_eq!(digest.matches(&format!("{older_id} is live, and {newer_id} is retired")).count(), 1);
    }
}

#[test]
fn equal_amendments_leave_one_entry() {
    let (laptop, _) = run_concurrently("decision", ["amend ID zebra", "amend ID zebra"]);
    let digest = laptop.capture_stdout("render");
    assert_eq!(digest.matches("zebra").count(), 1);
    digest.assert_not_contains("Two machines");
}

#[test]
fn amendment_outlasts_concurrent_retraction() {
    let (laptop, _) = run_concurrently("open-item", ["retract ID --why wrong", "amend ID zebra"]);
    laptop.capture_stdout("render").assert_contains("zebra").assert_not_contains("original");
}

#[test]
fn answer_closes_concurrently_amended_question() {
    for command_lines in [["reply ID Yes", "amend ID zebra"], ["amend ID zebra", "reply ID Yes"]] {
        let (laptop, _) = run_concurrently("open-item --risk escalate", command_lines);
        laptop.capture_stdout("render").assert_contains("Yes").assert_not_contains("zebra");
    }
}
