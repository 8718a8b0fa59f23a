//! Writes that wait in the outbox while the hub is read-only.

mod charters;
mod redaction;
mod temp_copies;

use std::path::PathBuf;

use serde_json::json;

use crate::support::files::list_files;
use crate::support::{TEST_REMOTE_URL, TestEnvironment, TextAssertions};

/// Runs four write commands against a read-only hub, and returns the id of the escalation among them.
fn queue_four_writes(repo: &TestEnvironment) -> String {
    let item_id = repo.emit_event("open-item", "earlier");
    repo.with_read_only_hub(|| {
        let streams = repo.run_director("emit --type open-item --risk escalate asked").assert_success();
        streams.stderr.assert_contains("pending");
        repo.capture_stderr(&format!("resolve {item_id}")).assert_contains("pending");
        repo.with_stdin("# Goal: ship").capture_stderr("charter --set").assert_contains("pending");
        repo.capture_stderr("heartbeat").assert_contains("pending");
        streams.parse_event_id()
    })
}

/// Leaves only the worktree's copies, as a reboot does.
fn clear_temp_directory(repo: &TestEnvironment) {
    std::fs::remove_dir_all(repo.get_temp_path()).unwrap();
}

/// Searches the whole home directory, except the symlinks to the binary and the compile cache.
fn find_written_files_containing(repo: &TestEnvironment, text: &str) -> Vec<PathBuf> {
    let mut paths = list_files(&repo.home_directory);
    paths.retain(|path| !path.is_symlink() && repo.read_file(path).contains(text));
    paths
}

#[test]
fn pending_writes_leave_log_and_git_status_unchanged() {
    let repo = TestEnvironment::with_adopted_repo();
    queue_four_writes(&repo);
    repo.read_log().assert_not_contains("asked");
    assert_eq!(repo.run_git("status --porcelain"), "");
}

#[test]
fn status_includes_pending_events() {
    let repo = TestEnvironment::with_adopted_repo();
    queue_four_writes(&repo);
    repo.with_read_only_hub(|| repo.capture_stdout("status")).assert_contains("blocked(1): asked");
}

#[test]
fn resolve_rejects_item_closed_by_pending_write() {
    let repo = TestEnvironment::with_adopted_repo();
    let item_id = repo.emit_event("open-item", "earlier");
    repo.with_read_only_hub(|| {
        let marker_id = repo.run_director(&format!("resolve {item_id}")).parse_event_id();
        repo.run_director(&format!("resolve {item_id}")).assert_failure(2, &marker_id);
    });
}

#[test]
fn doctor_reports_pending_writes_and_read_only_hub() {
    let repo = TestEnvironment::with_adopted_repo();
    queue_four_writes(&repo);
    repo.with_read_only_hub(|| {
        repo.get_doctor_findings("pending").assert_contains("warn ").assert_contains(" 4 ");
        repo.get_doctor_findings("hub").assert_contains("fail ").assert_contains("writable");
    });
}

#[test]
fn pending_writes_are_applied_once_when_delivery_repeats() {
    let repo = TestEnvironment::with_adopted_repo();
    let question_id = queue_four_writes(&repo);
    repo.run_shell("mkdir ../links && ln .director/pending/*.json ../links").assert_success();
    repo.run_hook("posttooluse", json!({}));
    assert_eq!(repo.read_log().lines().count(), 3);

    // Simulates a delivery that was killed before it wrote the receipts.
    repo.run_shell("mv ../links/* .director/pending && rm -r ~/.director/delivered").assert_success();
    assert_eq!(repo.capture_stdout("open-items"), format!("{question_id} [risk:escalate] asked\n"));
    assert_eq!(repo.read_log().lines().count(), 3);
    assert_eq!(repo.read_file(repo.get_charter_path()), "# Goal: ship");
}

#[test]
fn pending_write_checked_out_from_git_is_ignored() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.with_read_only_hub(|| repo.emit_event("decision", "planted"));
    clear_temp_directory(&repo);
    repo.run_shell("git add -f .director && git commit -qm plant && git clone -q . ../clone")
        .assert_success();
    repo.run_git("rm -rq .director/pending");
    let clone = repo.with_directory("../clone");
    clone.run_git(&format!("remote set-url origin {TEST_REMOTE_URL}"));

    clone.get_session_context().assert_not_contains("planted");
    clone.capture_stdout("render").assert_not_contains("planted");
    clone.get_doctor_findings("pending").assert_contains("warn ").assert_contains("clone/.director/pending");
}

#[test]
fn tool_hook_delivers_pending_write_of_other_worktree() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.run_git("worktree add -q side");
    repo.with_read_only_hub(|| repo.with_directory("side").emit_escalation("from the side"));
    clear_temp_directory(&repo);
    repo.run_hook("posttooluse", json!({}));
    repo.read_log().assert_contains("from the side");
}

#[test]
fn stop_hook_delivers_pending_write_of_other_repo() {
    let repo = TestEnvironment::with_adopted_repo();
    let web_repo = repo.create_adopted_repo("web");
    repo.with_read_only_hub(|| web_repo.emit_escalation("from the web"));
    clear_temp_directory(&repo);
    repo.run_hook("stop", json!({}));
    repo.capture_stdout("status").assert_contains("from the web");
}

#[test]
fn failed_delivery_does_not_delay_other_project() {
    let repo = TestEnvironment::with_adopted_repo();
    let web_repo = repo.create_adopted_repo("web");
    web_repo.emit_event("note", "earlier");
    repo.with_read_only_hub(|| {
        web_repo.emit_event("decision", "blocked");
        repo.emit_event("decision", "independent");
    });
    let lock_holder =
        std::fs::File::open(repo.get_hub_path("projects/git.example-acme-web/log.ndjson")).unwrap();
    lock_holder.lock().unwrap();
    repo.run_hook("posttooluse", json!({}));
    repo.read_log().assert_contains("independent");
    repo.get_doctor_findings("pending").assert_contains("1 write(s)").assert_contains("/web ");
}

#[test]
fn concurrent_commands_deliver_each_write_once() {
    let repo = TestEnvironment::with_adopted_repo();
    queue_four_writes(&repo);
    repo.with_home_directory().run_shell("seq 8 | xargs -P 8 -I N director log --json").assert_success();
    assert_eq!(repo.read_log().lines().count(), 3);
    assert_eq!(repo.get_doctor_findings("pending"), "");
}

#[test]
fn open_prints_digest_if_session_cannot_be_recorded() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("decision", "use postgres");
    // Like a full disk, this fails the write without denying access.
    repo.run_shell("rm -rf ~/.director/health && touch ~/.director/health").assert_success();
    let streams = repo.run_director("open").assert_success();
    streams.stdout.assert_contains("use postgres");
    streams.stderr.assert_contains("not recorded");
}
