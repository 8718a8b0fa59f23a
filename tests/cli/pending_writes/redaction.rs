//! Redaction reaches the text of pending events.

use serde_json::json;

use super::{clear_temp_directory, find_written_files_containing};
use crate::support::{TestEnvironment, TextAssertions};

const BODY: &str = "confidential customer name";

#[track_caller]
fn assert_redacted_everywhere(repo: &TestEnvironment, event_id: &str) {
    repo.capture_stdout(&format!("show {event_id}")).assert_contains("[redacted]");
    let paths = find_written_files_containing(repo, BODY);
    assert!(paths.is_empty(), "unexpected text in {paths:#?}");
}

#[test]
fn pending_redaction_of_pending_event_leaves_no_text() {
    let repo = TestEnvironment::with_adopted_repo();
    let event_id = repo.with_read_only_hub(|| {
        let event_id = repo.emit_escalation(BODY);
        repo.run_director(&format!("redact {event_id}")).assert_success();
        repo.capture_stdout(&format!("show {event_id}")).assert_not_contains(BODY);
        event_id
    });
    repo.with_home_directory().run_hook("posttooluse", json!({}));
    assert_redacted_everywhere(&repo, &event_id);
}

#[test]
fn copy_restored_after_redaction_is_removed() {
    let repo = TestEnvironment::with_adopted_repo();
    let event_id = repo.with_read_only_hub(|| repo.emit_event("decision", BODY));
    repo.run_git("stash -q --all");
    repo.with_home_directory().run_director(&format!("redact {event_id}")).assert_success();
    repo.run_git("stash pop -q");
    assert_redacted_everywhere(&repo, &event_id);
}

#[test]
fn redaction_that_is_delivered_before_its_target_applies() {
    let repo = TestEnvironment::with_adopted_repo();
    let event_id = repo.with_read_only_hub(|| {
        let event_id = repo.emit_event("decision", BODY);
        repo.run_director(&format!("redact {event_id}")).assert_success();
        event_id
    });
    clear_temp_directory(&repo);
    repo.run_shell("mkdir ../saved && mv $(ls .director/pending/*.json | head -n 1) ../saved")
        .assert_success();
    repo.run_director("status").assert_success();
    repo.read_log().assert_contains(&format!("redacted {event_id}"));
    repo.run_shell("mv ../saved/* .director/pending").assert_success();
    assert_redacted_everywhere(&repo, &event_id);
}
