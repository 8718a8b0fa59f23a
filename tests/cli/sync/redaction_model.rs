//! A property test: random writes, copies, redactions and syncs on three machines.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::json;

use super::{
    assert_machine_lacks_text, create_machines, read_remote_head, read_remote_history, sync_machines,
};
use crate::support::events::{SECONDS_PER_DAY, create_id_seconds_ago, format_event_line};
use crate::support::fuzz::get_seed_range;
use crate::support::{TestEnvironment, TextAssertions};

const STEP_COUNT: usize = 45;
/// Unrelated events have this body, so that a redaction by text would erase them.
const COMMON_BODY: &str = "see the plan";

#[derive(Default)]
struct Model {
    written_markers: Vec<String>,
    redacted_markers: BTreeSet<String>,
}

impl Model {
    /// Returns a text that identifies one original event and its copies.
    fn create_marker(&mut self) -> String {
        self.written_markers.push_mut(format!("marker-{}-end", self.written_markers.len())).clone()
    }

    fn run_random_step(&mut self, rng: &mut Rng, machine: &TestEnvironment) {
        match rng.u8(..12) {
            0 => self.write_closed_item(machine),
            1 => self.write_handoff(machine),
            2 => self.write_implicit_handoff(rng, machine),
            3 => self.write_answered_question(machine),
            4 | 5 => reopen_random_item(rng, machine),
            6 | 7 => self.redact_random_event(rng, machine),
            8 => create_repair_backup(machine),
            _ => sync_machines(&[machine]),
        }
    }

    fn write_closed_item(&mut self, machine: &TestEnvironment) {
        let item_id = machine.emit_event("open-item", &self.create_marker());
        machine.run_director(&format!("resolve {item_id}")).assert_success();
    }

    fn write_handoff(&mut self, machine: &TestEnvironment) {
        machine.emit_event(&format!("handoff --next {}", self.create_marker()), COMMON_BODY);
    }

    /// Writes as Go Director does, which makes sync copy a concurrent handoff.
    fn write_implicit_handoff(&mut self, rng: &mut Rng, machine: &TestEnvironment) {
        let id = create_id_seconds_ago(rng.i64(0..SECONDS_PER_DAY));
        machine.append_to_log(format_event_line(&id, "handoff", json!({"body": self.create_marker()})));
    }

    fn write_answered_question(&mut self, machine: &TestEnvironment) {
        let marker = self.create_marker();
        let question_id = machine.emit_event(&format!("open-item --risk escalate --area {marker}"), &marker);
        machine.run_director(&format!("reply {question_id} {}", self.create_marker())).assert_success();
    }

    fn redact_random_event(&mut self, rng: &mut Rng, machine: &TestEnvironment) {
        let mut candidates = Vec::new();
        for record in list_records(machine) {
            for field_name in ["body", "next"] {
                if let Some(text) = record["event"][field_name].as_str()
                    && self.written_markers.iter().any(|marker| marker == text)
                {
                    candidates.push((record["event"]["id"].as_str().unwrap().to_owned(), text.to_owned()));
                }
            }
        }
        // Ids are random, so only this order makes a seed repeatable.
        candidates.sort_by(|left, right| left.1.cmp(&right.1));
        let Some((event_id, marker)) = rng.choice(candidates) else {
            return;
        };
        let flags = if rng.u8(..4) == 0 { "--purge" } else { "" };
        machine.run_director(&format!("redact {event_id} {flags}")).assert_success();
        self.redacted_markers.insert(marker);
    }
}

fn list_records(machine: &TestEnvironment) -> Vec<serde_json::Value> {
    machine.run_director("log --json --limit 1000").parse_json()["records"].as_array().unwrap().clone()
}

fn reopen_random_item(rng: &mut Rng, machine: &TestEnvironment) {
    let mut items = list_records(machine);
    items.retain(|record| record["lifecycle"] == "closed");
    items.sort_by_key(|record| record["event"]["body"].to_string());
    let Some(item) = rng.choice(items) else {
        return;
    };
    let output = machine.run_director(&format!("reopen {}", item["event"]["id"].as_str().unwrap()));
    if output.get_exit_code() != 0 {
        output.assert_failure(2, "reopened");
    }
}

fn create_repair_backup(machine: &TestEnvironment) {
    machine.append_to_log("not an event\n");
    machine.run_director("repair").assert_success();
}

#[test]
#[expect(clippy::print_stderr, reason = "a failure must show its seed")]
fn converged_machines_lack_redacted_text_and_keep_all_other_text() {
    for seed in get_seed_range(3) {
        eprintln!("seed {seed}");
        let mut rng = Rng::with_seed(seed);
        let machines = create_machines(["laptop", "desktop", "server"]);
        let mut model = Model::default();
        for _ in 0..STEP_COUNT {
            let machine = &machines[rng.usize(..machines.len())];
            model.run_random_step(&mut rng, machine);
        }
        model.write_closed_item(&machines[0]);
        model.redact_random_event(&mut rng, &machines[0]);
        for _ in 0..2 {
            sync_machines(&machines.each_ref());
        }

        let remote_head = read_remote_head(&machines[0]);
        for marker in &model.written_markers {
            if model.redacted_markers.contains(marker) {
                remote_head.assert_not_contains(marker);
                for machine in &machines {
                    assert_machine_lacks_text(machine, marker);
                }
                continue;
            }
            for machine in &machines {
                machine.read_log().assert_contains(marker);
            }
        }

        machines[1].run_director("redact --purge").assert_success();
        sync_machines(&machines.each_ref());
        let remote_history = read_remote_history(&machines[0]);
        for marker in &model.written_markers {
            assert_eq!(remote_history.contains(marker), !model.redacted_markers.contains(marker), "{marker}");
        }
    }
}
