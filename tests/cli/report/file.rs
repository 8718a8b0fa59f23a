//! The file that `report --open` writes.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use crate::support::{TestEnvironment, TextAssertions};

/// Returns a repo whose browser command does nothing, and the path of its report.
fn create_repo_with_browser() -> (TestEnvironment, PathBuf) {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_script(repo.get_home_path("bin/xdg-open"), "exit 0");
    let report_path = repo.get_home_path("director-report.html");
    (repo, report_path)
}

#[test]
fn open_replaces_private_file_in_home_directory() {
    let (repo, report_path) = create_repo_with_browser();
    assert_eq!(repo.capture_stdout("report --open"), format!("{}\n", report_path.display()));
    repo.emit_event("decision", "Use cursors");
    repo.run_director("report --open").assert_success();
    repo.read_file(&report_path).assert_contains("Use cursors");
    assert_eq!(report_path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn open_and_redact_keep_unrelated_file() {
    let (repo, report_path) = create_repo_with_browser();
    repo.write_file(&report_path, "<!doctype html>\nmy own page");
    repo.run_director("report --open").assert_failure(1, "is not a report file");
    let event_id = repo.emit_event("decision", "Use cursors");
    repo.run_director(&format!("redact {event_id}")).assert_success();
    assert_eq!(repo.read_file(&report_path), "<!doctype html>\nmy own page");
}

#[test]
fn open_does_not_follow_symlink() {
    let (repo, report_path) = create_repo_with_browser();
    let target_path = repo.get_home_path("target.html");
    repo.create_symlink(&target_path, &report_path);
    repo.run_director("report --open").assert_failure(1, "is not a report file");
    assert!(report_path.is_symlink());
    assert!(!target_path.exists());
}

#[test]
fn redact_removes_report_of_earlier_release() {
    let repo = TestEnvironment::with_adopted_repo();
    let event_id = repo.emit_event("decision", "Use cursors");
    let old_path = repo.get_home_path(".cache/director/report.html");
    repo.write_file(&old_path, "Use cursors");
    repo.run_director(&format!("redact {event_id}")).assert_success();
    assert!(!old_path.exists());
}
