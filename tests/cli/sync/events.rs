//! Events converge to the union of all logs.

use serde_json::json;

use super::{connect_to_remote, create_machines, read_remote_history, sync_machines};
use crate::support::events::{SECONDS_PER_DAY, create_id_seconds_ago, format_event_line};
use crate::support::log_generator::LogSpec;
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

/// Writes 301 events on the laptop, one of a type that this version does not know, and 1 on the desktop.
fn create_machines_with_events() -> [TestEnvironment; 2] {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    LogSpec::new(300, 1).write_log(&laptop.get_log_path());
    laptop.append_to_log(format_event_line(
        &create_id_seconds_ago(0),
        "idea",
        json!({"body": "a newer type"}),
    ));
    desktop.emit_event("decision", "from the desktop");
    [laptop, desktop]
}

#[test]
fn sync_transfers_each_event_once_in_both_directions() {
    let [laptop, desktop] = create_machines_with_events();
    laptop.capture_stdout("sync").assert_contains(&format!("{TEST_PROJECT_KEY}: sent 301 event(s)"));
    desktop
        .capture_stdout("sync")
        .assert_contains("received 301 event(s)")
        .assert_contains("sent 1 event(s)");
    sync_machines(&[&laptop, &desktop]);
    assert_eq!(laptop.capture_stdout("sync"), "up to date\n");

    let digest = laptop.capture_stdout("render");
    digest.assert_contains("from the desktop");
    assert_eq!(desktop.capture_stdout("render"), digest);
    assert_eq!(read_remote_history(&laptop).matches("\n+{\"id\"").count(), 302);
}

#[test]
fn sync_sends_no_cache_health_file_or_local_path() {
    let [laptop, _desktop] = create_machines_with_events();
    laptop.run_director("render").assert_success();
    sync_machines(&[&laptop]);
    read_remote_history(&laptop)
        .assert_contains("a newer type")
        .assert_not_contains(".index")
        .assert_not_contains("health")
        .assert_not_contains(laptop.home_directory.to_str().unwrap());
}

#[test]
fn sync_restores_deleted_project_without_resending() {
    let [laptop, desktop] = create_machines_with_events();
    sync_machines(&[&laptop, &desktop]);
    std::fs::remove_dir_all(desktop.get_log_path().parent().unwrap()).unwrap();
    desktop.capture_stdout("sync").assert_contains("received 302 event(s)").assert_not_contains("sent 302");
}

#[test]
fn sync_converges_on_smaller_of_two_lines_with_one_id() {
    for (other_body, expected_body) in [("use a", "use a"), ("use z", "use m")] {
        let [laptop, desktop] = create_machines(["laptop", "desktop"]);
        laptop.emit_event("decision", "use m");
        sync_machines(&[&laptop, &desktop]);
        laptop.append_to_log(laptop.read_log().replace("use m", other_body));
        sync_machines(&[&laptop, &desktop]);

        let digest = laptop.capture_stdout("render");
        digest.assert_contains(expected_body);
        assert_eq!(desktop.capture_stdout("render"), digest);
    }
}

#[test]
fn repair_after_disconnect_keeps_only_synced_future_ids() {
    let [laptop] = create_machines(["laptop"]);
    let synced_id = create_id_seconds_ago(-400 * SECONDS_PER_DAY);
    let local_id = create_id_seconds_ago(-500 * SECONDS_PER_DAY);
    laptop.append_to_log(format_event_line(&synced_id, "decision", json!({"body": "synced"})));
    sync_machines(&[&laptop]);
    laptop.run_director("sync disconnect").assert_success();
    laptop.get_doctor_findings("logs").assert_contains("cannot change");

    laptop.append_to_log(format_event_line(&local_id, "decision", json!({"body": "local"})));
    laptop.capture_stdout("repair").assert_contains(&local_id).assert_not_contains(&synced_id);
    connect_to_remote(&laptop, &laptop);
    assert_eq!(laptop.collect_listed_ids("log").len(), 2);
}
