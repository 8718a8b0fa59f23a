//! `view --budget`, `--now`, `--debug` and `--watch`.

use std::fs::File;
use std::process::Child;

use crate::support::{TestEnvironment, TextAssertions, wait_until};

/// Ends the process even if an assertion fails.
struct WatchProcess(Child);

impl Drop for WatchProcess {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

fn create_repo_with_draft(template: &str) -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file("draft.j2", template);
    repo
}

/// Returns after the first run.
fn start_watch(repo: &TestEnvironment) -> WatchProcess {
    let output_file = File::create(repo.get_home_path("watch.txt")).unwrap();
    let mut command = repo.build_director_command("view draft.j2 --watch");
    command.stdout(output_file.try_clone().unwrap()).stderr(output_file);
    let process = WatchProcess(command.spawn().unwrap());
    wait_for_output(repo, "watching draft");
    process
}

fn wait_for_output(repo: &TestEnvironment, expected_text: &str) {
    wait_until(|| repo.read_file(repo.get_home_path("watch.txt")).contains(expected_text));
}

#[test]
fn budget_is_passed_to_view_and_enforced() {
    let repo = create_repo_with_draft("budget {{ budget }}\n");
    assert_eq!(repo.capture_stdout("view draft.j2 --budget 100"), "budget 100\n");
    repo.run_director("view draft.j2 --budget 5").assert_failure(1, "budget");
}

#[test]
fn now_is_passed_to_view() {
    let repo = create_repo_with_draft("{{ now }}\n");
    assert_eq!(repo.capture_stdout("view draft.j2 --now 1970-01-02T00:01"), "86460\n");
}

#[test]
fn invalid_time_is_rejected() {
    let repo = create_repo_with_draft("{{ now }}\n");
    for time in ["soon", "1969-01-01"] {
        repo.run_director(&format!("view draft.j2 --now {time}")).assert_failure(2, "--now");
    }
}

#[test]
fn debug_reports_output_size_on_stderr() {
    let streams = create_repo_with_draft("text\n").run_director("view draft.j2 --debug").assert_success();
    assert_eq!(streams.stdout, "text\n");
    streams.stderr.assert_contains("output: 5 bytes, fuel: ");
}

#[test]
fn watch_reruns_after_edit_and_survives_error() {
    let repo = create_repo_with_draft("first\n");
    let _process = start_watch(&repo);
    repo.write_file("draft.j2", "{% broken %}");
    wait_for_output(&repo, "syntax error");
    repo.write_file("draft.j2", "repaired\n");
    wait_for_output(&repo, "repaired");
}

#[test]
fn watch_reruns_after_new_event() {
    let repo = create_repo_with_draft("{% for item in open_items %}{{ item.body }}{% endfor %}\n");
    let _process = start_watch(&repo);
    repo.emit_event("open-item", "a new item");
    wait_for_output(&repo, "a new item");
}

#[test]
fn watch_reruns_after_edit_of_included_file() {
    let repo = create_repo_with_draft("{% include 'parts/item.j2' %}\n");
    repo.write_file("parts/item.j2", "first");
    let _process = start_watch(&repo);
    repo.write_file("parts/item.j2", "edited part");
    wait_for_output(&repo, "edited part");
}
