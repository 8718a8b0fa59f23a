//! One branch is one workstream on every machine.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;

use super::{create_machines, sync_machines};
use crate::support::files::list_files;
use crate::support::{TEST_REMOTE_URL, TestEnvironment, TextAssertions};

#[test]
fn sync_gives_branch_first_published_workstream_id() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    let workstream_id = laptop.adopt_and_get_workstream_id();
    workstream_id.assert_contains("laptop-main-");
    assert_eq!(desktop.adopt_and_get_workstream_id(), workstream_id);
}

#[test]
fn sync_preserves_concurrent_handoffs_with_common_predecessor() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    laptop.emit_event("handoff", "the common start");
    sync_machines(&[&laptop, &desktop]);
    laptop.emit_event("handoff", "on the train");
    desktop.emit_event("handoff", "at the desk");
    sync_machines(&[&laptop, &desktop, &laptop]);
    laptop
        .capture_stdout("render")
        .assert_contains("on the train")
        .assert_contains("at the desk")
        .assert_contains("2 parallel positions")
        .assert_not_contains("common start");
}

#[test]
fn sync_preserves_concurrent_handoffs_without_refs() {
    for first_index in [0, 1] {
        let machines = create_machines(["one", "other"]);
        machines[0].emit_event("handoff", "the older");
        machines[1].emit_event("handoff", "the newer");
        sync_machines(&[&machines[first_index], &machines[1 - first_index], &machines[first_index]]);

        let digest = machines[0].capture_stdout("render");
        digest.assert_contains("the older").assert_contains("the newer").assert_contains("2 parallel");
        assert_eq!(machines[1].capture_stdout("render"), digest);
    }
}

#[test]
fn status_names_machine_that_was_last_active() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    let workstream_id = laptop.adopt_and_get_workstream_id();
    laptop.emit_event("note", "first");
    desktop.emit_event("note", "second");
    sync_machines(&[&laptop, &desktop, &laptop]);
    assert_eq!(
        laptop.capture_stdout("status"),
        format!("{workstream_id} · active · just now on desktop · ok\n")
    );
}

#[test]
fn status_does_not_mark_worktree_of_other_machine_gone() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    desktop.create_worktree("side").emit_escalation("asked on the desktop");
    sync_machines(&[&desktop, &laptop]);
    laptop
        .capture_stdout("status")
        .assert_contains("on desktop · blocked(1): asked on the desktop")
        .assert_not_contains("gone");
}

/// Two machines with their own ids for the branch `topic`. Only the laptop's has been published.
struct ConflictingIds {
    laptop: TestEnvironment,
    desktop: TestEnvironment,
    published_id: String,
    replaced_id: String,
}

fn create_conflicting_ids() -> ConflictingIds {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    laptop.run_git("switch -qc topic");
    desktop.run_git("switch -qc topic");
    let published_id = laptop.adopt_and_get_workstream_id();
    let replaced_id = desktop.adopt_and_get_workstream_id();
    sync_machines(&[&laptop]);
    ConflictingIds { laptop, desktop, published_id, replaced_id }
}

#[test]
fn sync_replaces_unpublished_workstream_id() {
    let ConflictingIds { laptop: _laptop, desktop, published_id, replaced_id } = create_conflicting_ids();
    desktop.capture_stdout("sync").assert_contains(&format!("{replaced_id} is now {published_id}"));
    assert_eq!(desktop.adopt_and_get_workstream_id(), published_id);
}

#[test]
fn sync_keeps_id_of_second_clone_on_same_machine() {
    let [_laptop, desktop] = create_machines(["laptop", "desktop"]);
    let second_clone = desktop.create_repo_with_remote("second-clone", TEST_REMOTE_URL);
    let workstream_id = second_clone.adopt_and_get_workstream_id();
    sync_machines(&[&desktop]);
    assert_eq!(second_clone.adopt_and_get_workstream_id(), workstream_id);
}

#[test]
fn escalation_under_replaced_id_belongs_to_published_workstream() {
    let ConflictingIds { laptop, desktop, published_id, replaced_id } = create_conflicting_ids();
    let item_id = desktop.emit_escalation("mine");
    sync_machines(&[&desktop, &laptop]);

    desktop.capture_stdout("open-items").assert_contains(&item_id);
    for machine in [&laptop, &desktop] {
        let status = machine.capture_stdout("status");
        status.assert_not_contains(&replaced_id);
        status.lines().find(|line| line.starts_with(&published_id)).unwrap().assert_contains("blocked(1)");
    }
}

#[test]
fn handoff_under_replaced_id_is_resumable_until_next_handoff() {
    let ConflictingIds { laptop: _laptop, desktop, .. } = create_conflicting_ids();
    let handoff_id = desktop.emit_event("handoff", "earlier handoff");
    sync_machines(&[&desktop]);
    desktop.get_session_context().assert_contains(&format!("Your own resume point is {handoff_id}"));

    desktop.emit_event("handoff", "moved on");
    desktop.capture_stdout("render").assert_not_contains("earlier handoff");
}

#[test]
fn machine_name_adds_no_line_to_commit_message() {
    let [laptop] = create_machines(["laptop"]);
    laptop.emit_event("note", "text");
    sync_machines(&[&laptop.with_env("DIRECTOR_MACHINE", "laptop\n\nSigned-off-by: other")]);
    let message = laptop.with_home_directory().run_git("-C remote.git log -1 --format=%B director-sync");
    assert_eq!(message.trim_end(), "Sync from laptop  Signed-off-by: other");
}

/// Returns three machines and their workstream's id. The second has synced a heartbeat from one hour ahead.
fn create_machines_with_clock_skew() -> ([TestEnvironment; 3], String) {
    let [laptop, desktop, server] = create_machines(["laptop", "desktop", "server"]);
    desktop.emit_event("note", "text");
    for record_path in list_files(&desktop.get_hub_path("fleet/workstreams")) {
        let mut record = desktop.read_json(&record_path);
        record["heartbeat"] = json!(Timestamp::now() + Duration::from_hours(1));
        desktop.write_file(record_path, record.to_string());
    }
    sync_machines(&[&desktop, &laptop]);
    let workstream_id = laptop.adopt_and_get_workstream_id();
    ([laptop, desktop, server], workstream_id)
}

#[test]
fn done_completes_workstream_with_heartbeat_from_clock_that_is_ahead() {
    let ([laptop, desktop, _server], workstream_id) = create_machines_with_clock_skew();
    laptop.run_director(&format!("done --workstream {workstream_id}")).assert_success();
    sync_machines(&[&laptop, &desktop]);
    for machine in [&laptop, &desktop] {
        assert_eq!(machine.capture_stdout("status"), "(no live workstreams)\n");
    }
}

#[test]
fn activity_reactivates_workstream_that_was_completed_under_clock_skew() {
    let ([laptop, _desktop, server], workstream_id) = create_machines_with_clock_skew();
    laptop.run_director(&format!("done --workstream {workstream_id}")).assert_success();
    server.get_session_context();
    sync_machines(&[&server, &laptop]);
    laptop.capture_stdout("status").assert_contains(&workstream_id);
}
