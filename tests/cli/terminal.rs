//! Output on a terminal, and failed writes to stdout.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use crate::support::log_generator::LogSpec;
use crate::support::{TestEnvironment, TextAssertions};

/// Sets the window title, clears the screen, and reverses the text direction.
const CONTROL_SEQUENCES: &str = "a\x1b]0;title\x07b\u{9b}2J\u{202e}c";

/// Runs director with a pseudoterminal as stdout, and returns what it printed.
fn run_in_pty(environment: &TestEnvironment, command_line: &str) -> String {
    let pty_controller = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&pty_controller).unwrap();
    unlockpt(&pty_controller).unwrap();
    let device_path = ptsname(&pty_controller, Vec::new()).unwrap();
    let device_flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let mut pty_device = File::from(rustix::fs::open(device_path, device_flags, Mode::empty()).unwrap());

    let mut command = environment.with_env("TERM", "xterm").build_director_command(command_line);
    assert!(command.stdout(pty_device.try_clone().unwrap()).status().unwrap().success());
    // Children of other tests may hold the device open, so a NUL byte marks the end instead of EOF.
    pty_device.write_all(b"\0").unwrap();
    let mut output = Vec::new();
    BufReader::new(File::from(pty_controller)).read_until(b'\0', &mut output).unwrap();
    output.pop();
    String::from_utf8(output).unwrap().replace("\r\n", "\n")
}

/// Creates a hub whose `status` has an escalation, and two workstream ids of different lengths.
fn create_repo_with_two_workstreams() -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_escalation("which Region?");
    repo.create_adopted_repo("a-much-longer-name");
    repo
}

fn emit_control_sequences(repo: &TestEnvironment) -> String {
    repo.emit_event(&format!("open-item --risk escalate --area '{CONTROL_SEQUENCES}'"), CONTROL_SEQUENCES)
}

#[test]
fn terminal_output_colors_escalations_and_matches() {
    let repo = create_repo_with_two_workstreams();
    run_in_pty(&repo, "status").assert_contains("\x1b[31mblocked(1)");
    run_in_pty(&repo, "search region").assert_contains("mRegion\x1b[0m");
}

#[test]
fn terminal_output_is_aligned_without_color_under_no_color() {
    let status = run_in_pty(&create_repo_with_two_workstreams().with_env("NO_COLOR", "1"), "status");
    status.assert_not_contains("\x1b");
    let separator_offsets: Vec<usize> = status.lines().map(|line| line.find('·').unwrap()).collect();
    assert_eq!(separator_offsets[0], separator_offsets[1]);
}

#[test]
fn piped_output_has_no_color_or_alignment() {
    let repo = create_repo_with_two_workstreams();
    for command_line in ["status", "search region", "render", "--help"] {
        repo.capture_stdout(command_line).assert_not_contains("\x1b").assert_not_contains("  ·");
    }
}

#[test]
fn terminal_output_contains_no_control_sequence_from_events() {
    let repo = TestEnvironment::with_adopted_repo().with_env("NO_COLOR", "1");
    let item_id = emit_control_sequences(&repo);
    for command_line in [
        "render",
        "status",
        "brief",
        "log",
        "search title",
        "open-items",
        "render --json",
        &format!("show {item_id}"),
        &format!("why {item_id}"),
    ] {
        run_in_pty(&repo, command_line)
            .assert_contains("title")
            .assert_not_contains("\x1b")
            .assert_not_contains("\u{9b}")
            .assert_not_contains("\u{202e}");
    }
}

#[test]
fn show_prints_exact_body_to_pipe() {
    let repo = TestEnvironment::with_adopted_repo();
    let item_id = emit_control_sequences(&repo);
    repo.capture_stdout(&format!("show {item_id}")).assert_contains(CONTROL_SEQUENCES);
}

#[test]
fn stderr_contains_no_control_sequence_from_events() {
    let repo = TestEnvironment::with_adopted_repo();
    let item_id = emit_control_sequences(&repo);
    repo.capture_stderr(&format!("resolve {item_id}")).assert_contains("title").assert_not_contains("\x1b");
}

#[test]
fn closed_pipe_ends_command_quietly() {
    let repo = TestEnvironment::with_adopted_repo();
    LogSpec::new(3000, 1).write_log(&repo.get_log_path());
    let streams = repo.run_shell("{ director log; echo \"exit $?\" >&2; } | head -n 1").assert_success();
    assert_eq!(streams.stderr, "exit 0\n");
}

#[cfg(target_os = "linux")]
#[test]
fn failed_stdout_write_is_error() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.run_shell("director render > /dev/full").assert_failure(1, "No space left");
}

#[cfg(target_os = "linux")]
#[test]
fn emit_names_recorded_id_when_stdout_write_fails() {
    let repo = TestEnvironment::with_adopted_repo();
    let streams = repo.run_shell("director emit --type note x > /dev/full").assert_exit_code(1);
    let recorded_ids = repo.collect_listed_ids("log");
    assert_eq!(recorded_ids.len(), 1);
    streams.stderr.assert_contains(&recorded_ids[0]);
}
