//! An acknowledged event is never lost, and a failed write leaves no partial event.

use std::collections::HashMap;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use fastrand::Rng;
use serde_json::json;

use crate::support::events::{create_id_at, format_event_line, get_unix_seconds};
use crate::support::{TestEnvironment, TextAssertions};

fn spawn_with_piped_stdout(mut command: Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
}

fn spawn_director(environment: &TestEnvironment, command_line: &str) -> Child {
    spawn_with_piped_stdout(environment.build_director_command(command_line))
}

/// Returns `None` if the writer did not print a complete id.
fn read_printed_id(writer: Child) -> Option<String> {
    let stdout = String::from_utf8(writer.wait_with_output().unwrap().stdout).unwrap();
    stdout.strip_suffix('\n').map(str::to_owned)
}

fn read_bodies_by_id(repo: &TestEnvironment) -> HashMap<String, String> {
    let log = repo.run_director("log --json").parse_json();
    let mut bodies_by_id = HashMap::new();
    for record in log["records"].as_array().unwrap() {
        let id = record["event"]["id"].as_str().unwrap();
        let body = record["event"]["body"].as_str().unwrap();
        bodies_by_id.insert(id.to_owned(), body.to_owned());
    }
    bodies_by_id
}

/// Returns 60,000 bytes that repeat `serial_number`, so that any mix of two bodies is detectable.
fn generate_large_body(serial_number: usize) -> String {
    format!("{serial_number:05}.").repeat(10_000)
}

/// If `GO_DIRECTOR` is the path of Go Director's binary, it writes concurrently too.
#[test]
fn concurrent_writers_unlocked_appends_and_repairs_lose_no_event() {
    let repo = TestEnvironment::with_adopted_repo();
    let mut writers = Vec::new();
    let mut repair_processes = Vec::new();
    let mut expected_bodies = HashMap::new();
    for serial_number in 0..64 {
        let body = generate_large_body(serial_number);
        writers.push((spawn_director(&repo.with_stdin(&body), "emit --type note -"), body.clone()));
        if let Some(go_binary) = std::env::var_os("GO_DIRECTOR") {
            let mut command = repo.build_command(go_binary);
            command.args(["emit", "--type", "note", &body]);
            writers.push((spawn_with_piped_stdout(command), body.clone()));
        }
        let id = create_id_at(get_unix_seconds(), serial_number as u128);
        repo.append_to_log(format_event_line(&id, "note", json!({"body": body})));
        expected_bodies.insert(id, body);
        if serial_number.is_multiple_of(16) {
            repo.append_to_log("not an event\n");
            repair_processes.push(spawn_director(&repo, "repair"));
        }
    }
    for (writer, body) in writers {
        expected_bodies.insert(read_printed_id(writer).unwrap(), body);
    }
    for mut repair_process in repair_processes {
        assert!(repair_process.wait().unwrap().success());
    }

    // `assert_eq` would print megabytes.
    assert!(read_bodies_by_id(&repo) == expected_bodies);
    repo.capture_stderr("render --verify").assert_not_contains("log.ndjson:");
}

#[test]
fn killed_writers_lose_no_acknowledged_event() {
    let repo = TestEnvironment::with_adopted_repo();
    let mut rng = Rng::with_seed(1);
    let mut serial_numbers_by_id = HashMap::new();
    let mut kill_delay = Duration::from_millis(3);
    for serial_number in 0..1000 {
        let mut writer =
            spawn_director(&repo.with_stdin(generate_large_body(serial_number)), "emit --type note -");
        std::thread::sleep(kill_delay.mul_f64(0.5 + rng.f64()));
        writer.kill().unwrap();
        // Adapting the delay keeps the kills near the moment of the write on any machine.
        if let Some(id) = read_printed_id(writer) {
            serial_numbers_by_id.insert(id, serial_number);
            kill_delay = kill_delay.mul_f64(0.9);
        } else {
            kill_delay = kill_delay.mul_f64(1.05);
        }
    }
    let acknowledged_count = serial_numbers_by_id.len();
    assert!((50..950).contains(&acknowledged_count), "{acknowledged_count} writes were acknowledged");

    let bodies_by_id = read_bodies_by_id(&repo);
    for (id, serial_number) in serial_numbers_by_id {
        assert!(bodies_by_id.get(&id) == Some(&generate_large_body(serial_number)), "{id} is lost");
    }
    for (id, body) in bodies_by_id {
        assert!(body == generate_large_body(body[..5].parse().unwrap()), "{id} is corrupt");
    }
    repo.run_director("render --verify").assert_success();
}

#[test]
fn emit_leaves_no_partial_event_at_file_size_limit() {
    let repo = TestEnvironment::with_adopted_repo();
    let before_id = repo.emit_event("note", "before");
    let writer = repo.with_stdin(generate_large_body(1));
    for _ in 0..2 {
        let streams =
            writer.run_shell("ulimit -f 16; director emit --type note -").assert_failure(1, "log.ndjson");
        assert_eq!(streams.stdout, "");
    }
    let after_id = repo.emit_event("note", "after");

    let expected_bodies = HashMap::from([(before_id, "before".to_owned()), (after_id, "after".to_owned())]);
    assert_eq!(read_bodies_by_id(&repo), expected_bodies);
    assert_eq!(repo.capture_stderr("render"), "");
}

#[test]
#[ignore = "needs unshare and a tmpfs mount"]
fn emit_leaves_no_partial_event_on_full_disk() {
    let repo = TestEnvironment::new().create_repo("api");
    repo.write_file("body", generate_large_body(1));
    repo.write_script(
        "fill-disk",
        "mkdir ~/.director && mount -t tmpfs -o size=256k none ~/.director || exit 9
         while director emit --type note - < body >> acknowledged; do :; done
         director log 2> warnings | cut -c1-26 | sort > listed
         cp ~/.director/projects/*/log.ndjson log",
    );
    let streams = repo.run_shell("unshare --mount --map-root-user ./fill-disk").assert_success();
    streams.stderr.assert_contains("log.ndjson");
    assert_eq!(repo.read_file("warnings"), "");

    let acknowledged_ids = repo.read_file("acknowledged");
    assert!(acknowledged_ids.lines().count() >= 3);
    assert_eq!(repo.read_file("listed"), acknowledged_ids);
    assert_eq!(repo.read_file("log").split_whitespace().count(), acknowledged_ids.lines().count());
}

#[test]
fn exactly_one_of_concurrent_retirements_succeeds() {
    let repo = TestEnvironment::with_adopted_repo();
    for command_line in [
        format!("resolve {}", repo.emit_event("open-item", "x")),
        format!("reply {} yes", repo.emit_escalation("y")),
        format!("promote {} --to a.md", repo.emit_event("decision", "z")),
    ] {
        let children: Vec<Child> = (0..12).map(|_| spawn_director(&repo, &command_line)).collect();
        let mut exit_codes = Vec::new();
        for mut child in children {
            exit_codes.push(child.wait().unwrap().code().unwrap());
        }
        exit_codes.sort_unstable();
        assert_eq!(exit_codes[0], 0, "{command_line}");
        assert_eq!(exit_codes[1..], [2; 11], "{command_line}");
    }
}

#[test]
fn session_start_responds_while_log_lock_is_held() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("note", "x");
    repo.with_read_only_hub(|| repo.emit_event("decision", "pending decision"));
    let lock_holder = std::fs::File::open(repo.get_log_path()).unwrap();
    lock_holder.lock().unwrap();

    repo.get_session_context().assert_contains("pending decision");
    repo.read_file(repo.get_hub_path("health/hook.log"))
        .assert_contains("ok=false")
        .assert_contains("log.ndjson");

    lock_holder.unlock().unwrap();
    repo.run_hook("stop", json!({}));
    repo.read_log().assert_contains("pending decision");
}
