//! `sync` between hubs, through real git and a local bare remote.

mod branches;
mod charters;
mod conflicts;
mod corrections;
mod diagnosis;
mod events;
mod failures;
mod first_sync;
mod imports;
mod manual_edits;
mod projects;
mod purge;
mod recovery;
mod redaction;
mod redaction_model;
mod secrets;
mod sessions;
mod status;
mod workstreams;

use std::fs;
use std::path::PathBuf;

use crate::support::files::assert_no_file_contains;
use crate::support::{TEST_REMOTE_URL, TestEnvironment, TextAssertions};

/// Creates a connected machine for each name, with a checkout of one repo in a directory of that name.
/// The remote is in the first machine's home directory.
fn create_machines<const COUNT: usize>(names: [&str; COUNT]) -> [TestEnvironment; COUNT] {
    let machines = names.map(create_machine);
    machines[0].with_home_directory().run_git("init -q --bare remote.git");
    for machine in &machines {
        connect_to_remote(machine, &machines[0]);
    }
    machines
}

fn create_machine(name: &str) -> TestEnvironment {
    let machine = TestEnvironment::new()
        .with_env("DIRECTOR_MACHINE", name)
        .create_repo_with_remote(name, TEST_REMOTE_URL);
    machine.adopt_repo();
    machine.write_config("[sync]\nauto = false\n");
    machine
}

fn get_remote_path(remote_host: &TestEnvironment) -> PathBuf {
    remote_host.get_home_path("remote.git")
}

#[track_caller]
fn connect_to_remote(machine: &TestEnvironment, remote_host: &TestEnvironment) {
    machine.run_director(&format!("sync init '{}'", get_remote_path(remote_host).display())).assert_success();
}

#[track_caller]
fn sync_machines(machines: &[&TestEnvironment]) {
    for machine in machines {
        machine.run_director("sync").assert_success();
    }
}

fn find_mirror_path(machine: &TestEnvironment) -> String {
    let streams = machine.run_shell("ls -d \"$HOME\"/.local/share/director/sync/*/repo.git").assert_success();
    streams.stdout.trim().to_owned()
}

fn read_remote_history(remote_host: &TestEnvironment) -> String {
    remote_host.with_home_directory().run_git("-C remote.git log -p director-sync")
}

fn read_remote_head(remote_host: &TestEnvironment) -> String {
    remote_host.with_home_directory().run_git("-C remote.git grep -h -e '' director-sync")
}

/// Returns every object of the machine's mirror, reachable or not.
fn read_mirror_objects(machine: &TestEnvironment) -> String {
    machine.run_git("--git-dir ~/.local/share/director/sync/*/repo.git cat-file --batch-all-objects --batch")
}

#[track_caller]
fn assert_machine_lacks_text(machine: &TestEnvironment, text: &str) {
    for directory in [".director", ".local/share/director"] {
        assert_no_file_contains(&machine.get_home_path(directory), text);
    }
    read_mirror_objects(machine).assert_not_contains(text);
}

fn take_remote_offline(remote_host: &TestEnvironment) {
    let remote_path = get_remote_path(remote_host);
    if remote_path.exists() {
        fs::rename(remote_path, remote_host.get_home_path("offline.git")).unwrap();
    }
}

fn bring_remote_online(remote_host: &TestEnvironment) {
    let offline_path = remote_host.get_home_path("offline.git");
    if offline_path.exists() {
        fs::rename(offline_path, get_remote_path(remote_host)).unwrap();
    }
}
