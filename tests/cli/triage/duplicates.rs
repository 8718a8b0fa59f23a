//! Near-duplicates.

use serde_json::json;

use super::{list_finding_ids, list_findings, run_suggested_commands};
use crate::support::events::{create_id_at, format_event_line, get_unix_seconds};
use crate::support::{TestEnvironment, TextAssertions};

/// Returns the number of findings in a log of decisions with `bodies`.
fn count_duplicates(repo: &TestEnvironment, bodies: &[impl AsRef<str>]) -> usize {
    let now = get_unix_seconds();
    let mut log = String::new();
    for (index, body) in bodies.iter().enumerate() {
        log.push_str(&format_event_line(
            &create_id_at(now, index as u128),
            "decision",
            json!({"body": body.as_ref()}),
        ));
    }
    repo.write_log(log);
    list_findings(repo, "").len()
}

#[test]
fn similar_texts_are_listed() {
    let repo = TestEnvironment::with_adopted_repo();
    for bodies in [
        ["use port 80", "use port 443"],
        ["Store times in UTC.", "store time in utc"],
        ["Add retry logic to the payment webhook", "add retries to payment webhooks"],
        [
            "Add exponential backoff retries to the Stripe payment webhook handler queue",
            "Implement exponential backoff retries for the Stripe payment webhook handler queue",
        ],
        ["Cache the session tokens in Redis", "Never cache the session tokens in Redis"],
        ["時刻はすべて協定世界時で保存する", "時刻はすべて協定世界時で保存すること"],
    ] {
        assert_eq!(count_duplicates(&repo, &bodies), 1, "{bodies:?}");
    }
}

#[test]
fn texts_about_different_subjects_are_not_listed() {
    let repo = TestEnvironment::with_adopted_repo();
    for bodies in [
        ["use Postgres", "use tabs"],
        ["Add tests for login", "Add tests for logout"],
        ["Fix the crash in #12", "Fix the crash in #13"],
        ["Fix the crash in OPS-12", "Fix the crash in OPS-13"],
        [
            "Mark the unused local functions of http.c static",
            "Mark the unused local functions of url.c static",
        ],
        [
            "Deprecate the low level IDEA functions\n\nTheir use has long been discouraged, so call the high level interface",
            "Deprecate the low level DES functions\n\nTheir use has long been discouraged, so call the high level interface",
        ],
        ["Translate 5 new messages from the template", "Translate 99 messages from the template"],
        ["step 1", "step 2"],
        ["👍", "👎"],
    ] {
        assert_eq!(count_duplicates(&repo, &bodies), 0, "{bodies:?}");
    }
}

#[test]
fn numbered_series_has_only_its_exact_repetition_listed() {
    let mut bodies: Vec<String> =
        (0..2000).map(|number| format!("migrate the tables of shard {number}")).collect();
    bodies.push("Migrate tables of shard 7.".to_owned());
    assert_eq!(count_duplicates(&TestEnvironment::with_adopted_repo(), &bodies), 1);
}

#[test]
fn evidence_names_differing_numbers() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("decision", "require Python 3.3");
    let newer_id = repo.emit_event("decision", "require Python 3.12");
    repo.capture_stdout("triage").assert_contains(&format!("different numbers than {newer_id}"));
}

#[test]
fn similar_decisions_of_different_areas_are_not_listed() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("decision --area admin", "use port 80");
    repo.emit_event("decision --area shop", "use port 443");
    assert!(list_findings(&repo, "").is_empty());
}

#[test]
fn identical_answers_to_different_questions_are_not_listed() {
    let repo = TestEnvironment::with_adopted_repo();
    for question in ["drop the table?", "raise the price?"] {
        let question_id = repo.emit_escalation(question);
        repo.run_director(&format!("reply {question_id} yes, go ahead")).assert_success();
    }
    assert!(list_findings(&repo, "").is_empty());
}

#[test]
fn escalation_stays_open_in_place_of_newer_duplicate() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_escalation("choose the deployment region");
    let item_id = repo.emit_event("open-item", "Choose a deployment region");
    assert_eq!(list_finding_ids(&repo, ""), [item_id]);
}

#[test]
fn suggested_commands_leave_newest_of_each_group() {
    let repo = TestEnvironment::with_adopted_repo();
    for body in ["use port 80", "use port 8080", "use port 443"] {
        repo.emit_event("decision", body);
    }
    repo.emit_event("open-item", "Add retry logic to the payment webhook");
    repo.emit_event("open-item", "add retries to payment webhooks");
    run_suggested_commands(&repo.with_home_directory());
    repo.capture_stdout("render")
        .assert_contains("use port 443")
        .assert_contains("add retries")
        .assert_not_contains("port 80")
        .assert_not_contains("retry logic");
}
