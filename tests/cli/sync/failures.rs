//! Missing remotes, races and killed processes.

use std::process::{Child, Stdio};
use std::time::Duration;

use fastrand::Rng;
use serde_json::json;

use super::{
    bring_remote_online, create_machines, find_mirror_path, get_remote_path, read_remote_history,
    sync_machines, take_remote_offline,
};
use crate::support::events::{SECONDS_PER_HOUR, create_id_at, format_event_line, get_unix_seconds};
use crate::support::fuzz::get_seed_range;
use crate::support::{TestEnvironment, TextAssertions};

/// A file in the home directory. The script from `format_one_time_git_script` removes it when it runs.
const TRIGGER_FILE: &str = "trigger";
const CLOCK_SKEW_SECONDS: [i64; 3] = [-2 * SECONDS_PER_HOUR, 0, 2 * SECONDS_PER_HOUR];

#[test]
fn sync_fails_when_not_connected() {
    TestEnvironment::new().run_director("sync").assert_failure(2, "sync init");
}

#[test]
fn sync_init_fails_for_missing_remote_and_stays_disconnected() {
    let home = TestEnvironment::new();
    home.run_director("sync init missing.git").assert_failure(1, "missing.git");
    home.run_director("sync").assert_failure(2, "sync init");
}

#[test]
fn sync_retries_push_that_loses_race() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    laptop.emit_event("decision", "slow");
    desktop.emit_event("decision", "quick");
    // The desktop syncs in the middle of the laptop's first push.
    let desktop_home = desktop.home_directory.display();
    let script = format!(
        "[ -e raced ] && exit 0
         touch raced
         cd '{desktop_home}' && env -i HOME='{desktop_home}' PATH=\"$PATH\" director sync"
    );
    laptop.write_script(get_remote_path(&laptop).join("hooks/pre-receive"), &script);

    laptop.capture_stdout("sync").assert_contains("received 1 event(s)").assert_contains("sent 1 event(s)");
    read_remote_history(&laptop).assert_contains("slow").assert_contains("quick");
}

/// Returns a script that runs git in the mirror once, as a process left by a killed sync would.
fn format_one_time_git_script(machine: &TestEnvironment, git_arguments: &str) -> String {
    let mirror_path = find_mirror_path(machine);
    format!("! rm \"$HOME/{TRIGGER_FILE}\" 2>/dev/null || git --git-dir '{mirror_path}' {git_arguments}")
}

/// Syncs with the one-time script enabled, asserts that it ran, and returns stdout.
fn sync_with_trigger(machine: &TestEnvironment) -> String {
    let trigger_path = machine.get_home_path(TRIGGER_FILE);
    machine.write_file(&trigger_path, "");
    let stdout = machine.capture_stdout("sync");
    assert!(!trigger_path.exists());
    stdout
}

#[test]
fn sync_succeeds_when_orphaned_fetch_finishes_during_its_fetch() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    desktop.emit_event("decision", "first");
    sync_machines(&[&desktop, &laptop]);
    desktop.emit_event("decision", "second");
    sync_machines(&[&desktop]);

    let hook_path = laptop.get_home_path("pack-objects");
    let fetch_script = format_one_time_git_script(&laptop, "fetch --quiet origin");
    laptop.write_script(&hook_path, &format!("{fetch_script} </dev/null\nexec \"$@\""));
    laptop.run_git(&format!("config --global uploadpack.packObjectsHook '{}'", hook_path.display()));
    sync_with_trigger(&laptop).assert_contains("received 1 event(s)");
}

#[test]
fn sync_succeeds_when_orphaned_commit_moves_ref_before_its_push() {
    let [laptop] = create_machines(["laptop"]);
    laptop.emit_event("decision", "must be pushed");
    let overwrite_script =
        format_one_time_git_script(&laptop, "update-ref refs/outgoing origin/director-sync");
    laptop.write_script(
        format!("{}/hooks/reference-transaction", find_mirror_path(&laptop)),
        &format!("[ \"$1\" = committed ] || exit 0\n{overwrite_script}"),
    );
    sync_with_trigger(&laptop).assert_contains("sent 1 event(s)");
    read_remote_history(&laptop).assert_contains("must be pushed");
}

/// Three machines that write, sync, crash and go offline at random.
struct Simulation {
    machines: [TestEnvironment; 3],
    rng: Rng,
    acknowledged_ids: Vec<String>,
    sync_processes: Vec<Child>,
}

impl Simulation {
    fn new(seed: u64) -> Self {
        Self {
            machines: create_machines(["a", "b", "c"]),
            rng: Rng::with_seed(seed),
            acknowledged_ids: Vec::new(),
            sync_processes: Vec::new(),
        }
    }

    fn run_step(&mut self, step: u128) {
        let machine_index = self.rng.usize(..3);
        let machine = self.machines[machine_index].clone();
        let event_type = self.rng.choice(["decision", "open-item", "handoff", "note"]).unwrap();
        match self.rng.u8(..14) {
            0..3 => self.acknowledged_ids.push(machine.emit_event(event_type, &format!("step {step}"))),
            3..6 => self.reference_random_event(&machine, event_type),
            6..8 => {
                let id = create_id_at(get_unix_seconds() + CLOCK_SKEW_SECONDS[machine_index], step);
                let fields =
                    json!({"workstream": machine.adopt_and_get_workstream_id(), "body": "skewed clock"});
                machine.append_to_log(format_event_line(&id, event_type, fields));
                self.acknowledged_ids.push(id);
            }
            8 if self.rng.u8(..3) == 0 => take_remote_offline(&self.machines[0]),
            8 => bring_remote_online(&self.machines[0]),
            9..11 => self.spawn_sync(&machine).kill().unwrap(),
            _ => {
                self.spawn_sync(&machine);
            }
        }
    }

    fn reference_random_event(&mut self, machine: &TestEnvironment, event_type: &str) {
        let Some(target_id) = self.rng.choice(&self.acknowledged_ids) else { return };
        let command_lines = [
            format!("emit --type {event_type} --refs {target_id} referencing"),
            format!("resolve {target_id}"),
            format!("redact {target_id}"),
        ];
        let output = machine.run_director(&self.rng.choice(command_lines).unwrap());
        if output.get_exit_code() == 0 {
            self.acknowledged_ids.push(output.parse_event_id());
        } else {
            // The target has the wrong type, or has not reached this machine.
            output.assert_exit_code(2);
        }
    }

    /// Starts a sync, and lets it run for a random time.
    fn spawn_sync(&mut self, machine: &TestEnvironment) -> &mut Child {
        let mut command = machine.build_director_command("sync");
        let process = self
            .sync_processes
            .push_mut(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        std::thread::sleep(Duration::from_millis(self.rng.u64(..80)));
        process
    }

    /// Waits for the running syncs, which may fail, and then syncs until every machine has everything.
    fn finish(&mut self) {
        for process in &mut self.sync_processes {
            process.wait().unwrap();
        }
        bring_remote_online(&self.machines[0]);
        let [first, second, third] = &self.machines;
        sync_machines(&[first, second, third, first, second]);
    }
}

fn capture_state(machine: &TestEnvironment) -> String {
    machine.capture_stdout("render") + &machine.capture_stdout("log --json")
}

#[test]
fn three_hubs_converge_after_random_writes_and_failures() {
    for seed in get_seed_range(2) {
        let mut simulation = Simulation::new(seed);
        for step in 0..120 {
            simulation.run_step(step);
        }
        simulation.finish();

        let expected_state = capture_state(&simulation.machines[0]);
        for machine in &simulation.machines[1..] {
            assert_eq!(capture_state(machine), expected_state, "seed {seed}");
        }
        for id in &simulation.acknowledged_ids {
            expected_state.assert_contains(&format!("\"id\": \"{id}\""));
        }
    }
}
