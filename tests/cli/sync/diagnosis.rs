//! What sync says about a failure that it cannot repair.

use serde_json::json;

use super::{create_machine, create_machines, get_remote_path, take_remote_offline};
use crate::support::{TestEnvironment, TextAssertions};

const CATCH_UP_PROMISE: &str = "it will catch up";

/// Connects as `user` through a script in place of ssh. It prints `~/ssh-error` and fails once that exists.
fn connect_through_mock_ssh(user: &str) -> TestEnvironment {
    let machine = create_machine("laptop");
    let home = machine.with_home_directory();
    home.run_git("init -q --bare remote.git");
    home.write_script(
        "mock-ssh",
        "[ -e ~/ssh-error ] || exec sh -c \"$2\"\nsed \"s/DESTINATION/$1/\" ~/ssh-error >&2\nexit 255",
    );
    home.run_git("config --global core.sshCommand \"$HOME/mock-ssh\"");
    home.run_git("config --global ssh.variant simple");
    let url = format!("ssh://{user}@git.example{}", get_remote_path(&machine).display());
    machine.run_director(&format!("sync init '{url}'")).assert_success();
    machine
}

/// Returns the stderr of a sync that fails because ssh prints `ssh_error`.
#[track_caller]
fn capture_ssh_failure(machine: &TestEnvironment, ssh_error: &str) -> String {
    machine.write_file(machine.get_home_path("ssh-error"), format!("{ssh_error}\r\n"));
    machine.run_director("sync").assert_failure(1, "sync failed").stderr
}

#[test]
fn authentication_failure_is_shown_after_warnings_and_banner() {
    let machine = connect_through_mock_ssh("git");
    let preamble = "** WARNING: weak key exchange\n".repeat(3) + &"Authorized users only\n".repeat(20);
    capture_ssh_failure(&machine, &format!("{preamble}DESTINATION: Permission denied (publickey)."))
        .assert_contains("git@git.example: Permission denied (publickey).")
        .assert_contains("hint: give git credentials")
        .assert_not_contains(CATCH_UP_PROMISE);
    machine.get_doctor_findings("sync").assert_contains("Permission denied").assert_contains("credentials");
}

#[test]
fn unreachable_network_is_temporary() {
    let machine = connect_through_mock_ssh("git");
    capture_ssh_failure(&machine, "ssh: connect to host git.example port 22: Network is unreachable")
        .assert_contains("Network is unreachable")
        .assert_contains(CATCH_UP_PROMISE);
}

#[test]
fn unknown_failure_is_not_temporary() {
    let machine = connect_through_mock_ssh("git");
    capture_ssh_failure(&machine, "This account is suspended")
        .assert_contains("This account is suspended")
        .assert_contains("hint: ")
        .assert_not_contains(CATCH_UP_PROMISE);
}

#[test]
fn failure_omits_password_of_remote_url() {
    let password = format!("p{}", fastrand::u32(1_000_000..));
    let machine = connect_through_mock_ssh(&format!("git:{password}"));
    capture_ssh_failure(&machine, "DESTINATION: Permission denied (publickey).")
        .assert_contains("git.example: Permission denied")
        .assert_not_contains(&password);
    machine.capture_stderr("status").assert_contains("Permission denied").assert_not_contains(&password);
}

#[test]
fn missing_repository_is_not_temporary() {
    let [laptop] = create_machines(["laptop"]);
    take_remote_offline(&laptop);
    let streams = laptop.run_director("sync").assert_failure(1, "does not appear to be a git repository");
    streams.stderr.assert_contains("director sync init REMOTE").assert_not_contains(CATCH_UP_PROMISE);
}

#[test]
fn rejection_by_hook_is_not_temporary() {
    let [laptop] = create_machines(["laptop"]);
    let hook_path = get_remote_path(&laptop).join("hooks/pre-receive");
    laptop.write_script(hook_path, "echo 'policy check: connection timed out' >&2; exit 1");
    laptop.emit_event("note", "rejected");
    let streams = laptop.run_director("sync").assert_failure(1, "policy check");
    streams.stderr.assert_contains("branch rules").assert_not_contains(CATCH_UP_PROMISE);
}

#[test]
fn stale_lock_in_remote_is_not_temporary() {
    let [laptop] = create_machines(["laptop"]);
    for lock_path in ["refs/heads/director-sync.lock", "reftable/tables.list.lock"] {
        let lock_path = get_remote_path(&laptop).join(lock_path);
        if lock_path.parent().unwrap().is_dir() {
            laptop.write_file(lock_path, "");
        }
    }
    laptop.emit_event("note", "blocked");
    laptop.run_director("sync").assert_failure(1, "lock").stderr.assert_not_contains(CATCH_UP_PROMISE);
}

#[test]
fn repeatedly_lost_race_is_temporary() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    let desktop_home = desktop.home_directory.display();
    let script = format!(
        "[ \"$HOME\" = '{desktop_home}' ] && exit 0
         cd '{}' && env -i HOME='{desktop_home}' PATH=\"$PATH\" sh -c 'director emit --type note $$ && director sync'",
        desktop.working_directory.display()
    );
    laptop.write_script(get_remote_path(&laptop).join("hooks/pre-receive"), &script);
    laptop.emit_event("note", "always second");
    laptop.run_director("sync").assert_failure(1, "pushed first").stderr.assert_contains(CATCH_UP_PROMISE);
}

fn with_other_data_directory(machine: &TestEnvironment) -> TestEnvironment {
    machine.with_env("XDG_DATA_HOME", machine.get_home_path("editor-data"))
}

#[test]
fn doctor_reports_session_with_other_data_directory() {
    let [terminal] = create_machines(["laptop"]);
    terminal.get_session_context();
    terminal.get_doctor_findings("hooks").assert_not_contains("sync is off");

    with_other_data_directory(&terminal).run_hook("sessionstart", json!({}));
    terminal.get_doctor_findings("hooks").assert_contains("sync is off").assert_contains("editor-data");
}

#[test]
fn commands_name_cause_with_other_data_directory() {
    let [terminal] = create_machines(["laptop"]);
    let editor = with_other_data_directory(&terminal);
    editor.get_doctor_findings("sync").assert_contains("warn ").assert_contains("XDG_DATA_HOME");
    editor.run_director("sync").assert_failure(2, "XDG_DATA_HOME");
    editor.run_director("sync disconnect").assert_failure(2, "XDG_DATA_HOME");
}

#[test]
fn other_data_directory_causes_no_warning_after_disconnect() {
    let [terminal] = create_machines(["laptop"]);
    terminal.run_director("sync disconnect").assert_success();
    assert_eq!(with_other_data_directory(&terminal).capture_stderr("status"), "");
}
