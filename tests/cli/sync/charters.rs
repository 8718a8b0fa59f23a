//! Three-way merges of charters.

use super::{connect_to_remote, create_machines, sync_machines};
use crate::support::{TestEnvironment, TextAssertions};

const BASE_CHARTER: &str = "goal\n\nscope\n\nrisk\n";

fn read_charter(machine: &TestEnvironment) -> String {
    machine.read_file(machine.get_charter_path())
}

fn write_charter(machine: &TestEnvironment, text: &str) {
    machine.write_file(machine.get_charter_path(), text);
}

fn edit_charter(machine: &TestEnvironment, old_text: &str, new_text: &str) {
    let charter = read_charter(machine);
    charter.assert_contains(old_text);
    write_charter(machine, &charter.replace(old_text, new_text));
}

fn create_machines_with_charter() -> [TestEnvironment; 2] {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    write_charter(&laptop, BASE_CHARTER);
    sync_machines(&[&desktop, &laptop, &desktop]);
    [laptop, desktop]
}

#[test]
fn sync_prefers_edited_charter_to_template() {
    let [_laptop, desktop] = create_machines_with_charter();
    let unsynced_repo = TestEnvironment::with_adopted_repo();
    write_charter(&desktop, &read_charter(&unsynced_repo));
    sync_machines(&[&desktop]);
    assert_eq!(read_charter(&desktop), BASE_CHARTER);
}

#[test]
fn sync_merges_edits_to_different_charter_lines() {
    let [laptop, desktop] = create_machines_with_charter();
    edit_charter(&laptop, "goal", "new goal");
    edit_charter(&desktop, "risk", "new risk");
    sync_machines(&[&laptop, &desktop, &laptop]);
    assert_eq!(read_charter(&laptop), "new goal\n\nscope\n\nnew risk\n");
}

#[test]
fn charter_conflict_keeps_both_texts_and_warns_until_edited() {
    let [laptop, desktop] = create_machines_with_charter();
    edit_charter(&laptop, "scope", "wide");
    edit_charter(&desktop, "scope", "narrow");
    sync_machines(&[&laptop]);
    desktop.capture_stderr("sync").assert_contains("CHARTER.md").assert_contains("conflict");
    sync_machines(&[&laptop]);
    laptop.capture_stderr("status").assert_contains("CHARTER.md").assert_contains("conflict");
    read_charter(&laptop).assert_contains("wide").assert_contains("narrow");

    write_charter(&laptop, "resolved\n");
    sync_machines(&[&laptop, &desktop]);
    assert_eq!(read_charter(&desktop), "resolved\n");
    assert_eq!(desktop.capture_stderr("status"), "");
}

#[test]
fn connecting_to_other_remote_keeps_both_charters() {
    let [laptop] = create_machines(["laptop"]);
    let [desktop] = create_machines(["desktop"]);
    write_charter(&laptop, "# Charter\n\n- **Goal:** <ship by March>\n");
    write_charter(&desktop, "the desktop's\n");
    sync_machines(&[&laptop, &desktop]);
    connect_to_remote(&laptop, &desktop);
    read_charter(&laptop).assert_contains("ship by March").assert_contains("the desktop's");
}

#[test]
fn rolled_back_remote_gets_events_again_and_does_not_overwrite_charter() {
    let [desktop] = create_machines(["desktop"]);
    let home = desktop.with_home_directory();
    write_charter(&desktop, "before the backup\n");
    sync_machines(&[&desktop]);
    home.run_shell("cp -R remote.git backup.git").assert_success();
    write_charter(&desktop, "after the backup\n");
    desktop.emit_event("decision", "after the backup");
    sync_machines(&[&desktop]);

    home.run_shell("rm -rf remote.git && mv backup.git remote.git").assert_success();
    desktop.capture_stdout("sync").assert_contains("sent 1 event(s)");
    assert_eq!(read_charter(&desktop), "after the backup\n");
}

#[test]
fn removed_charter_line_stays_removed_after_remote_branch_is_deleted() {
    for first_index in [0, 1] {
        let machines = create_machines_with_charter();
        let [laptop, desktop] = &machines;
        edit_charter(laptop, "scope\n", "");
        sync_machines(&[laptop]);
        laptop.run_git("-C ~/remote.git update-ref -d refs/heads/director-sync");

        sync_machines(&[&machines[first_index], laptop, desktop, laptop]);
        assert_eq!(read_charter(laptop), "goal\n\n\nrisk\n");
        assert_eq!(read_charter(desktop), "goal\n\n\nrisk\n");
    }
}
