//! A large batch of events, and the first sync of the machine that receives it.

use serde_json::json;

use super::{
    connect_to_remote, create_machine, create_machines, find_mirror_path, get_remote_path, sync_machines,
};
use crate::support::events::{create_id_seconds_ago, format_event_line};
use crate::support::log_generator::LogSpec;
use crate::support::{TestEnvironment, TextAssertions};

/// The log of this many events exceeds the size from which a batch is split.
const LARGE_EVENT_COUNT: usize = 3000;
/// Sync appends this many events to the log in more than one write.
const MULTIPLE_WRITE_EVENT_COUNT: usize = 11_000;
/// The unit of `ulimit -f`.
const FILE_LIMIT_BLOCK_BYTES: usize = 512;

fn create_machine_with_large_log() -> TestEnvironment {
    let [laptop] = create_machines(["laptop"]);
    LogSpec::new(LARGE_EVENT_COUNT, 1).write_log(&laptop.get_log_path());
    laptop
}

fn read_sorted_lines(machine: &TestEnvironment) -> Vec<String> {
    let mut lines: Vec<String> = machine.read_log().lines().map(str::to_owned).collect();
    lines.sort();
    lines
}

fn list_remote_segments(remote_host: &TestEnvironment) -> Vec<String> {
    let listing =
        remote_host.with_home_directory().run_git("-C remote.git ls-tree -r --name-only director-sync");
    listing.lines().filter(|path| path.ends_with(".ndjson")).map(str::to_owned).collect()
}

/// Makes git run the command for a URL `server:PATH` on this machine, and record it in `~/ssh-commands`.
fn install_mock_ssh(machine: &TestEnvironment) {
    let script_path = machine.get_home_path("mock-ssh");
    machine.write_script(&script_path, "echo \"$2\" >> ~/ssh-commands\nexec sh -c \"$2\"");
    machine.run_git(&format!("config --global core.sshCommand '{}'", script_path.display()));
    machine.run_git("config --global ssh.variant simple");
}

#[test]
fn remote_stores_large_batch_as_one_pack() {
    let laptop = create_machine_with_large_log();
    sync_machines(&[&laptop]);
    let home = laptop.with_home_directory();
    home.run_git("-C remote.git count-objects -v").assert_contains("\npacks: 1\n");
    assert!(list_remote_segments(&laptop).len() >= 100);
}

#[test]
fn small_batch_is_one_segment() {
    let [laptop] = create_machines(["laptop"]);
    LogSpec::new(300, 1).write_log(&laptop.get_log_path());
    sync_machines(&[&laptop]);
    assert_eq!(list_remote_segments(&laptop).len(), 1);
}

#[test]
fn first_sync_receives_each_line_of_large_batch_and_sends_only_its_own() {
    let laptop = create_machine_with_large_log();
    sync_machines(&[&laptop]);
    let desktop = create_machine("desktop");
    desktop.emit_event("decision", "from the desktop");

    desktop
        .capture_stdout(&format!("sync init '{}'", get_remote_path(&laptop).display()))
        .assert_contains(&format!("received {LARGE_EVENT_COUNT} event(s)"))
        .assert_contains("sent 1 event(s)");
    sync_machines(&[&laptop]);
    assert_eq!(read_sorted_lines(&desktop), read_sorted_lines(&laptop));
}

#[test]
fn first_sync_that_fails_in_last_write_records_nothing_until_it_is_repeated() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    LogSpec::new(MULTIPLE_WRITE_EVENT_COUNT, 1).write_log(&laptop.get_log_path());
    sync_machines(&[&laptop]);
    let block_count = laptop.read_log().len() / FILE_LIMIT_BLOCK_BYTES - 1;

    desktop
        .run_shell(&format!("ulimit -f {block_count}; director sync"))
        .assert_failure(1, "nothing was recorded");
    assert!(desktop.read_log() == "\n".repeat(block_count * FILE_LIMIT_BLOCK_BYTES));

    desktop
        .capture_stdout("sync")
        .assert_contains(&format!("received {MULTIPLE_WRITE_EVENT_COUNT} event(s)"))
        .assert_not_contains("sent");
    let mut received_lines = read_sorted_lines(&desktop);
    received_lines.retain(|line| !line.is_empty());
    assert!(received_lines == read_sorted_lines(&laptop));
}

#[test]
fn first_sync_keeps_fetched_pack() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    for (machine, expected_count) in [(&laptop, "\npacks: 0\n"), (&desktop, "\npacks: 1\n")] {
        let mirror_path = find_mirror_path(machine);
        machine
            .run_git(&format!("--git-dir '{mirror_path}' count-objects -v"))
            .assert_contains(expected_count);
    }
}

#[test]
fn first_sync_disables_delta_search_in_local_remote() {
    let [laptop] = create_machines(["laptop"]);
    for (name, scheme) in [("desktop", ""), ("server", "file://")] {
        let machine = create_machine(name);
        let hook_path = machine.get_home_path("pack-objects");
        machine.write_script(&hook_path, "git config pack.window > ~/window\nexec \"$@\"");
        machine.run_git(&format!("config --global uploadpack.packObjectsHook '{}'", hook_path.display()));
        let url = format!("{scheme}{}", get_remote_path(&laptop).display());
        machine.run_director(&format!("sync init '{url}'")).assert_success();
        assert_eq!(machine.read_file(machine.get_home_path("window")), "0\n");
    }
}

#[test]
fn first_sync_sends_standard_command_to_server_that_replaces_local_path() {
    let [laptop] = create_machines(["laptop"]);
    let event_id = laptop.emit_event("decision", "from the laptop");
    sync_machines(&[&laptop]);
    let desktop = create_machine("desktop");
    install_mock_ssh(&desktop);
    let remote_path = get_remote_path(&laptop).display().to_string();
    desktop.run_git(&format!("config --global 'url.server:{remote_path}.insteadOf' '{remote_path}'"));

    connect_to_remote(&desktop, &laptop);
    desktop.read_log().assert_contains(&event_id);
    desktop
        .read_file(desktop.get_home_path("ssh-commands"))
        .assert_contains("git-upload-pack")
        .assert_not_contains("pack.window");
}

#[test]
fn error_of_rejected_push_omits_progress_of_git() {
    let [laptop] = create_machines(["laptop"]);
    laptop.write_script(get_remote_path(&laptop).join("hooks/pre-receive"), "echo over quota >&2\nexit 1");
    laptop.emit_event("decision", "rejected");
    laptop
        .run_director("sync")
        .assert_exit_code(1)
        .stderr
        .assert_contains("git push failed: remote: over quota")
        .assert_not_contains("objects:");
}

#[test]
fn line_with_unusual_syntax_is_sent_and_received() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    let line = format_event_line(&create_id_seconds_ago(0), "note", json!({"cost": {"amount": 1.5}}));
    laptop.append_to_log(&line);
    sync_machines(&[&laptop, &desktop]);
    assert_eq!(desktop.read_log(), line);
}

#[test]
fn sync_after_truncated_last_line_sends_only_local_event() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    laptop.emit_event("decision", "from the laptop");
    sync_machines(&[&laptop]);
    desktop.emit_event("decision", "from the desktop");
    // The event is complete, but its line has no terminator until sync appends.
    desktop.write_log(desktop.read_log().trim_end());

    desktop.capture_stdout("sync").assert_contains("received 1 event(s)").assert_contains("sent 1 event(s)");
    sync_machines(&[&laptop]);
    assert_eq!(read_sorted_lines(&laptop), read_sorted_lines(&desktop));
}
