//! Decisions whose files were renamed or deleted.

use serde_json::json;

use super::{list_finding_ids, list_findings, run_suggested_commands};
use crate::support::events::{SECONDS_PER_DAY, create_id_seconds_ago, format_event_line};
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

fn commit_files(checkout: &TestEnvironment, paths: &[&str]) {
    for path in paths {
        checkout.write_file(path, format!("the content of {path}\n"));
    }
    checkout.run_git("add .");
    checkout.run_git("commit -q -m add");
}

fn commit_change(checkout: &TestEnvironment, git_command: &str) {
    checkout.run_git(git_command);
    checkout.run_git("commit -q -m change");
}

/// Returns the id of a 30-day-old decision.
fn append_decision(repo: &TestEnvironment, paths: &[&str]) -> String {
    let id = create_id_seconds_ago(30 * SECONDS_PER_DAY);
    repo.append_to_log(format_event_line(&id, "decision", json!({"body": "retry twice", "paths": paths})));
    id
}

#[test]
fn decision_is_listed_once_its_last_file_is_deleted() {
    let repo = TestEnvironment::with_adopted_repo();
    commit_files(&repo, &["client.rs", "legacy/retry.rs"]);
    repo.emit_event("decision --path client.rs --path legacy", "retry twice");
    commit_change(&repo, "rm -q client.rs");
    assert!(list_findings(&repo, "").is_empty());

    commit_change(&repo, "rm -qr legacy");
    let sha = repo.run_git("rev-parse HEAD");
    repo.capture_stdout("triage").assert_contains(&format!("legacy was deleted in commit {}", &sha[..7]));
    run_suggested_commands(&repo);
}

#[test]
fn suggested_amendment_follows_renames_from_any_directory() {
    for directory in ["api", "api/docs", "."] {
        let repo = TestEnvironment::with_adopted_repo();
        commit_files(&repo, &["old.rs", "docs/guide.md", "lib/first.rs", "lib/second.rs"]);
        append_decision(&repo, &["old.rs", "docs/guide.md", "lib"]);
        commit_change(&repo, "mv old.rs interim.rs");
        commit_change(&repo, "mv -- interim.rs \"-it's \\$new.rs\"");
        commit_change(&repo, "mv lib core");

        run_suggested_commands(&repo.with_home_directory().with_directory(directory));
        let digest = repo.run_director("render --json").parse_json();
        assert_eq!(
            digest["decisions"][0]["event"]["paths"],
            json!(["-it's $new.rs", "docs/guide.md", "core"])
        );
    }
}

#[test]
fn rename_to_name_with_line_break_gets_no_amendment() {
    let repo = TestEnvironment::with_adopted_repo();
    commit_files(&repo, &["old.rs"]);
    let decision_id = append_decision(&repo, &["old.rs"]);
    commit_change(&repo, "mv old.rs 'two\nlines.rs'");
    repo.capture_stdout("triage").assert_contains(&format!("  run: director show {decision_id}"));
}

#[test]
fn file_on_unmerged_branch_is_not_missing() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.run_git("switch -qc topic");
    commit_files(&repo, &["new.rs"]);
    repo.run_git("switch -q main");
    let decision_id = append_decision(&repo, &["new.rs"]);
    assert!(list_findings(&repo, "").is_empty());

    repo.run_git("branch -D topic");
    assert_eq!(list_finding_ids(&repo, ""), [decision_id]);
}

#[test]
fn file_deleted_only_on_current_branch_is_not_missing() {
    let repo = TestEnvironment::with_adopted_repo();
    commit_files(&repo, &["client.rs"]);
    append_decision(&repo, &["client.rs"]);
    repo.run_git("switch -qc topic");
    commit_change(&repo, "rm -q client.rs");
    assert!(list_findings(&repo, "").is_empty());
}

#[test]
fn file_outside_sparse_checkout_is_not_missing() {
    let repo = TestEnvironment::with_adopted_repo();
    commit_files(&repo, &["client/main.rs", "server/main.rs"]);
    append_decision(&repo, &["server/main.rs"]);
    repo.run_git("sparse-checkout set client");
    assert!(!repo.resolve_path("server").exists());
    assert!(list_findings(&repo, "").is_empty());
}

#[test]
fn deletion_counts_although_outdated_refs_have_file() {
    let repo = TestEnvironment::with_adopted_repo();
    commit_files(&repo, &["client.rs"]);
    let decision_id = append_decision(&repo, &["client.rs"]);
    repo.run_git("branch outdated");
    repo.run_git("update-ref refs/remotes/origin/main HEAD");
    commit_change(&repo, "rm -q client.rs");
    assert_eq!(list_finding_ids(&repo, ""), [decision_id]);
}

#[test]
fn recent_decision_about_planned_file_is_not_listed() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("decision --path planned.rs", "parse in one pass");
    assert!(list_findings(&repo, "").is_empty());
}

#[test]
fn missing_checkout_is_reported_in_place_of_findings() {
    let repo = TestEnvironment::with_adopted_repo();
    append_decision(&repo, &["client.rs"]);
    std::fs::remove_dir_all(&repo.working_directory).unwrap();
    repo.with_home_directory()
        .capture_stdout(&format!("triage --project {TEST_PROJECT_KEY}"))
        .assert_contains("(no findings)")
        .assert_contains("not checked: the project has no checkout");
}
