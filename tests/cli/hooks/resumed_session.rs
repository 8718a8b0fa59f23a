//! A resumed session gets its context again only if that has changed.

use serde_json::json;
use sha2::{Digest, Sha256};

use super::session_start::append_open_items;
use crate::support::events::{SECONDS_PER_HOUR, create_id_seconds_ago, format_event_line};
use crate::support::files::list_files_with_extension;
use crate::support::{TestEnvironment, TextAssertions};

/// Starts and ends session `s1`, and returns both parts of its context.
fn run_session(repo: &TestEnvironment, source: &str) -> [String; 2] {
    let payload = json!({"source": source, "transcript_path": repo.get_home_path("transcript.jsonl")});
    let parts =
        ["sessionstart", "sessionstartoverflow"].map(|name| repo.get_hook_context(name, payload.clone()));
    repo.run_hook("sessionend", json!({}));
    parts
}

fn create_repo_with_two_parts() -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("handoff", "paused");
    append_open_items(&repo, 100, &"detail ".repeat(40));
    repo
}

#[test]
fn unchanged_context_is_not_repeated() {
    let repo = create_repo_with_two_parts();
    assert!(run_session(&repo, "startup").iter().all(|part| !part.is_empty()));
    for _ in 0..2 {
        assert_eq!(run_session(&repo, "resume"), ["", ""]);
    }
    let response = repo.run_hook("sessionstart", json!({"source": "resume"}));
    response["systemMessage"].as_str().unwrap().assert_contains("100 open-item(s)");
}

#[test]
fn grown_age_of_resume_point_is_no_change() {
    let repo = TestEnvironment::new().create_repo("api");
    let fields = json!({"workstream": repo.adopt_and_get_workstream_id(), "body": "paused"});
    repo.append_to_log(format_event_line(&create_id_seconds_ago(5 * SECONDS_PER_HOUR), "handoff", fields));
    let [context, _] = run_session(&repo, "startup");
    context.assert_contains("5h ago");

    // The receipt of a start three hours earlier.
    let receipt_path = list_files_with_extension(&repo.get_hub_path("fleet"), "context1").remove(0);
    let mut receipt = repo.read_json(&receipt_path);
    receipt["time"] = json!(receipt["time"].as_i64().unwrap() - 3 * SECONDS_PER_HOUR);
    receipt["sha256"] = json!(hex::encode(Sha256::digest(context.replace("5h ago", "2h ago"))));
    repo.write_file(&receipt_path, receipt.to_string());
    assert_eq!(run_session(&repo, "resume"), ["", ""]);
}

#[test]
fn changed_context_is_sent_again() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("handoff", "paused");
    run_session(&repo, "startup");

    repo.emit_event("decision", "use cursors");
    run_session(&repo, "resume")[0].assert_contains("use cursors");
    repo.write_file(repo.get_charter_path(), "Goal: ship");
    run_session(&repo, "resume")[0].assert_contains("Goal: ship");
    repo.run_git("commit -q --allow-empty -m work");
    run_session(&repo, "resume")[0].assert_contains("HEAD has gained 1 commit(s)");
}

#[test]
fn every_other_source_gets_context() {
    let repo = create_repo_with_two_parts();
    for source in ["startup", "compact", "clear", "fork", "startup", ""] {
        assert!(run_session(&repo, source).iter().all(|part| !part.is_empty()), "{source}");
    }
}

#[test]
fn session_that_never_got_context_gets_it_on_resume() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.run_hook("sessionstart", json!({"session_id": "other", "source": "startup"}));
    repo.run_hook("sessionend", json!({"session_id": "other"}));
    run_session(&repo, "resume")[0].assert_contains("authoritative");
}

#[test]
fn context_is_sent_again_unless_transcript_has_grown() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file(repo.get_home_path("transcript.jsonl"), "{}\n");
    run_session(&repo, "resume");
    run_session(&repo, "resume")[0].assert_contains("authoritative");
    repo.write_file(repo.get_home_path("transcript.jsonl"), "{}\n{}\n");
    assert_eq!(run_session(&repo, "resume"), ["", ""]);
}

#[test]
fn handoff_of_resumed_session_replaces_resume_point() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("handoff", "first position");
    run_session(&repo, "startup");
    assert_eq!(repo.get_hook_context("sessionstart", json!({"source": "resume"})), "");
    repo.with_env("DIRECTOR_SESSION_ID", "s1").emit_event("handoff", "second position");
    repo.capture_stdout("render").assert_contains("second position").assert_not_contains("first position");
}
