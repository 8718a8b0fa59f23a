//! Background sync at the start and end of sessions.

use serde_json::{Value, json};

use super::{bring_remote_online, create_machines, read_remote_history, sync_machines, take_remote_offline};
use crate::support::{TextAssertions, wait_until};

#[test]
fn background_sync_failure_is_reported_until_next_success() {
    let [laptop] = create_machines(["laptop"]);
    laptop.write_config("");
    laptop.emit_event("decision", "made offline");
    take_remote_offline(&laptop);
    laptop.get_session_context().assert_contains("made offline");
    wait_until(|| laptop.capture_stderr("status").contains("remote.git"));
    laptop.capture_stderr("status").assert_contains("just now");
    laptop.get_doctor_findings("sync").assert_contains("warn ").assert_contains("remote.git");

    bring_remote_online(&laptop);
    laptop.run_hook("sessionend", json!({}));
    wait_until(|| laptop.capture_stderr("status").is_empty());
    read_remote_history(&laptop).assert_contains("made offline");
}

#[test]
fn session_start_does_not_sync_when_auto_is_off() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    laptop.emit_event("decision", "from the laptop");
    sync_machines(&[&laptop]);
    desktop.get_session_context();
    desktop.capture_stdout("sync").assert_contains("received 1 event(s)");
}

#[test]
fn running_session_is_reminded_once_of_received_events() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    laptop.emit_event("handoff --stage beta --next backfill", "from the laptop");
    desktop.get_session_context().assert_contains("no resume point");
    sync_machines(&[&laptop, &desktop]);

    desktop.run_hook("posttooluse", json!({})).to_string().assert_contains("director open");
    assert_eq!(desktop.run_hook("posttooluse", json!({})), Value::Null);
    desktop
        .capture_stdout("open")
        .assert_contains("Your next action: backfill")
        .assert_contains("stage: beta");
}
