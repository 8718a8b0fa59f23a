//! `log --grep`.

use serde_json::{Value, json};

use crate::support::events::{create_id_seconds_ago, format_event_line};
use crate::support::log_generator::LogSpec;
use crate::support::{TestEnvironment, TextAssertions};

/// Emits a superseded decision whose distinctive words come after 3,500 bytes, and returns its id.
fn emit_long_decision(repo: &TestEnvironment) -> String {
    let body = format!("{} the ΟΔΟΣ to Москва, on the\nStraße to İzmir", "filler ".repeat(500));
    let decision_id = repo.emit_event("decision", &body);
    repo.emit_event(&format!("decision --refs {decision_id}"), "replacement");
    decision_id
}

#[test]
fn grep_matches_whole_body_with_unicode_case_folding() {
    let repo = TestEnvironment::with_adopted_repo();
    let decision_id = emit_long_decision(&repo);
    for terms in ["οδος", "МОСКВА --grep filler", "STRASSE", "izmir", "'the straße'"] {
        assert_eq!(
            repo.collect_listed_ids(&format!("log --grep {terms}")),
            [decision_id.as_str()],
            "{terms}"
        );
    }
}

#[test]
fn grep_matches_json_escaped_text() {
    let repo = TestEnvironment::with_adopted_repo();
    let note_id = create_id_seconds_ago(9);
    let line = format_event_line(&note_id, "note", json!({"body": "CAFÉ <b> \"x\" a/b"}));
    repo.append_to_log(line.replace('É', "\\u00c9").replace('<', "\\u003c").replace('/', "\\/"));
    repo.emit_event("note", "unrelated");
    for terms in ["café", "'<B>'", "'\"x\"'", "a/b"] {
        assert_eq!(repo.collect_listed_ids(&format!("log --grep {terms}")), [note_id.as_str()], "{terms}");
    }
}

#[test]
fn grep_prints_lifecycle_and_excerpt_around_match() {
    let repo = TestEnvironment::with_adopted_repo();
    emit_long_decision(&repo);
    repo.capture_stdout("log --grep москва").assert_contains("superseded …").assert_contains("Москва");
}

#[test]
fn grep_requires_every_term_in_one_event() {
    let repo = TestEnvironment::with_adopted_repo();
    emit_long_decision(&repo);
    repo.emit_event("note", "café");
    assert_eq!(repo.capture_stdout("log --grep москва --grep café"), "(none)\n");
}

#[test]
fn grep_ignores_json_keys_and_regex_syntax() {
    let repo = TestEnvironment::with_adopted_repo();
    emit_long_decision(&repo);
    for terms in ["workstream", "'.*'"] {
        assert_eq!(repo.capture_stdout(&format!("log --grep {terms}")), "(none)\n", "{terms}");
    }
}

#[test]
fn grep_finds_every_match_in_long_log() {
    let repo = TestEnvironment::with_adopted_repo();
    LogSpec::new(4000, 3).write_log(&repo.get_log_path());
    let mut expected_ids = Vec::new();
    for line in repo.read_log().lines().rev() {
        let event: Value = serde_json::from_str(line).unwrap();
        if event["body"].as_str().is_some_and(|body| body.contains("quota")) {
            expected_ids.push(event["id"].as_str().unwrap().to_owned());
        }
    }
    assert!(expected_ids.len() > 1000);
    assert_eq!(repo.collect_listed_ids("log --grep QUOTA"), expected_ids);
}

#[test]
fn grep_matches_text_that_starts_with_hyphen() {
    let repo = TestEnvironment::with_adopted_repo();
    let note_id = repo.emit_event("note", "never push with --force");
    repo.emit_event("note", "force a rebuild");
    assert_eq!(repo.collect_listed_ids("log --grep --force"), [note_id]);
}
