//! Redaction across machines.

use serde_json::json;

use super::{
    assert_machine_lacks_text, create_machines, read_mirror_objects, read_remote_head, sync_machines,
};
use crate::support::events::{create_id_seconds_ago, format_event_line};
use crate::support::{TestEnvironment, TextAssertions};

const SECRET: &str = "swordfish";

#[track_caller]
fn assert_secret_is_gone(machines: [&TestEnvironment; 2]) {
    read_remote_head(machines[0]).assert_not_contains(SECRET);
    for machine in machines {
        assert_machine_lacks_text(machine, SECRET);
        assert_eq!(machine.capture_stderr("status"), "");
    }
}

#[test]
fn redaction_of_pushed_event_reaches_every_hub_and_mirror() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    let event_id = laptop.emit_event("decision", SECRET);
    sync_machines(&[&laptop, &desktop]);
    read_remote_head(&laptop).assert_contains(SECRET);
    read_mirror_objects(&laptop).assert_contains(SECRET);

    desktop
        .capture_stderr(&format!("redact {event_id}"))
        .assert_contains("rotate")
        .assert_contains("--purge");
    sync_machines(&[&desktop, &laptop]);
    assert_secret_is_gone([&laptop, &desktop]);
    laptop.capture_stdout("render").assert_contains(&format!("{event_id} [redacted]"));
}

#[test]
fn redaction_after_disconnect_advises_rotation_only_for_synced_event() {
    let [laptop] = create_machines(["laptop"]);
    let synced_id = laptop.emit_event("decision", SECRET);
    sync_machines(&[&laptop]);
    laptop.run_director("sync disconnect").assert_success();
    let local_id = laptop.emit_event("decision", SECRET);

    laptop.capture_stderr(&format!("redact {synced_id}")).assert_contains("rotate");
    laptop.capture_stderr(&format!("redact {local_id}")).assert_not_contains("rotate");
}

#[test]
fn redaction_reaches_item_that_other_machine_reopened_concurrently() {
    for reopener_syncs_first in [true, false] {
        let [laptop, desktop] = create_machines(["laptop", "desktop"]);
        let item_id = laptop.emit_event("open-item", SECRET);
        laptop.run_director(&format!("resolve {item_id}")).assert_success();
        sync_machines(&[&laptop, &desktop]);
        laptop.run_director(&format!("redact {item_id}")).assert_success();
        desktop.run_director(&format!("reopen {item_id}")).assert_success();

        if reopener_syncs_first {
            sync_machines(&[&desktop]);
        }
        sync_machines(&[&laptop, &desktop, &laptop]);
        assert_secret_is_gone([&laptop, &desktop]);
    }
}

#[test]
fn redaction_reaches_handoff_that_sync_copied_on_other_machine() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    let handoff_id = create_id_seconds_ago(20);
    laptop.append_to_log(format_event_line(&handoff_id, "handoff", json!({"body": SECRET})));
    desktop.append_to_log(format_event_line(&create_id_seconds_ago(10), "handoff", json!({"body": "kept"})));
    sync_machines(&[&laptop, &desktop]);
    assert_eq!(desktop.read_log().matches(SECRET).count(), 2);

    laptop.run_director(&format!("redact {handoff_id}")).assert_success();
    sync_machines(&[&laptop, &desktop]);
    assert_secret_is_gone([&laptop, &desktop]);
    desktop.capture_stdout("render").assert_contains("kept");
}

#[test]
fn redaction_removes_text_that_rejected_push_left_in_mirror() {
    let [laptop] = create_machines(["laptop"]);
    laptop.write_script(laptop.get_home_path("remote.git/hooks/pre-receive"), "exit 1");
    let event_id = laptop.emit_event("decision", SECRET);
    laptop.run_director("sync").assert_exit_code(1);
    read_mirror_objects(&laptop).assert_contains(SECRET);

    laptop.run_director(&format!("redact {event_id}")).assert_success();
    assert_machine_lacks_text(&laptop, SECRET);
}

#[test]
fn redaction_fails_without_pruning_if_sync_lock_is_unavailable() {
    let [laptop] = create_machines(["laptop"]);
    let event_id = laptop.emit_event("decision", SECRET);
    laptop.run_shell("chmod 000 ~/.local/share/director/sync/*.lock").assert_success();

    laptop.run_director(&format!("redact {event_id}")).assert_failure(1, "mirror");
    laptop.read_log().assert_not_contains(SECRET);
    laptop.run_git("--git-dir ~/.local/share/director/sync/*/repo.git show-ref refs/outgoing");
}
