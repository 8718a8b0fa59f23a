//! Which events a prompt or a file selects.

use serde_json::{Value, json};

use super::append_events;
use crate::support::events::{SECONDS_PER_DAY, create_id_seconds_ago, format_event_line};
use crate::support::{TestEnvironment, TextAssertions};

#[track_caller]
fn submit_prompt(repo: &TestEnvironment, prompt: &str) -> String {
    repo.get_hook_context("userpromptsubmit", json!({"prompt": prompt}))
}

#[track_caller]
fn read_path(repo: &TestEnvironment, path: &str) -> String {
    let payload = json!({"tool_name": "Read", "tool_input": {"file_path": repo.resolve_path(path)}});
    repo.get_hook_context("posttooluse", payload)
}

fn append_old_decision(repo: &TestEnvironment, age_days: i64, fields: Value) {
    repo.append_to_log(format_event_line(
        &create_id_seconds_ago(age_days * SECONDS_PER_DAY),
        "decision",
        fields,
    ));
}

#[test]
fn prompt_selects_only_event_of_ledger_by_its_subject() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("decision", "Pagination uses cursors, because offsets skip rows");
    submit_prompt(&repo, "add pagination to the invoices endpoint").assert_contains("offsets skip rows");
}

#[test]
fn small_talk_selects_nothing_although_its_words_match() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("decision", "Commit the second change, and try again if the diff looks good");
    for prompt in ["commit it", "try the second one again", "thanks, the diff looks good", "changes?"] {
        assert_eq!(submit_prompt(&repo, prompt), "", "{prompt}");
    }
}

#[test]
fn prompt_selects_no_retired_event_marker_handoff_or_bookkeeping_note() {
    let repo = TestEnvironment::with_adopted_repo();
    let decision_id = repo.emit_event("decision", "Keytab policy superseded");
    repo.emit_event(&format!("decision --refs {decision_id}"), "Keytab policy active");
    let item_id = repo.emit_event("open-item", "Keytab item");
    repo.append_to_log(format_event_line(
        &create_id_seconds_ago(-1),
        "open-item",
        json!({"status": "closed", "refs": [item_id], "body": "Keytab marker"}),
    ));
    repo.emit_event("handoff", "Keytab handoff");
    let note_id = repo.emit_event("note", "Keytab note");
    repo.capture_stdout(&format!("redact {note_id} --why 'Keytab leak'"));
    let context = submit_prompt(&repo, "keytab");
    context.assert_contains("Keytab policy active");
    assert_eq!(context.matches("Keytab").count(), 1, "{context}");
}

#[test]
fn old_rules_for_file_and_directory_outrank_hundreds_of_newer_events() {
    let repo = TestEnvironment::with_adopted_repo();
    append_old_decision(&repo, 900, json!({"body": "Round half to even", "paths": ["src/billing/tax.rs"]}));
    append_old_decision(&repo, 901, json!({"body": "Amounts are integers", "paths": ["src/billing"]}));
    append_events(
        &repo,
        "decision",
        300,
        |_| json!({"body": "tax", "paths": ["src/billing/tax.rs", "a.rs"]}),
    );
    append_events(&repo, "note", 300, |_| json!({"body": "tax", "paths": ["src/billing/tax.rs"]}));
    read_path(&repo, "src/billing/tax.rs").assert_contains("half to even").assert_contains("are integers");
}

#[test]
fn repeated_read_or_prompt_selects_no_weaker_matches() {
    let repo = TestEnvironment::with_adopted_repo();
    append_events(
        &repo,
        "note",
        40,
        |index| json!({"body": format!("Rounding {index}"), "paths": ["tax.rs"]}),
    );
    read_path(&repo, "tax.rs").assert_contains("Rounding 39");
    submit_prompt(&repo, "rounding").assert_contains("Rounding 30");
    assert_eq!(read_path(&repo, "tax.rs"), "");
    assert_eq!(submit_prompt(&repo, "rounding"), "");
}

#[test]
fn file_selects_event_without_paths_that_mentions_its_name() {
    let repo = TestEnvironment::with_adopted_repo();
    append_old_decision(&repo, 9, json!({"body": "The rate limit is per tenant"}));
    read_path(&repo, "src/rate_limit.rs").assert_contains("per tenant");
}

#[test]
fn similar_path_selects_nothing() {
    let repo = TestEnvironment::with_adopted_repo();
    append_old_decision(&repo, 9, json!({"body": "Merge to main", "paths": ["src/tax", "web/config.ts"]}));
    append_old_decision(&repo, 8, json!({"body": "The main branch has a rate of one release a day"}));
    for path in ["src/taxi/fare.rs", "api/config.ts", "src/main.rs", "src/rate_limit.rs"] {
        assert_eq!(read_path(&repo, path), "", "{path}");
    }
}

#[test]
fn conclusion_note_is_selected_only_with_reason() {
    let repo = TestEnvironment::with_adopted_repo();
    let handoff_id = repo.emit_event("handoff", "state");
    append_events(&repo, "note", 3, |index| {
        let bodies = ["completed api-keytab-1", "continued in keytab", "abandoned api-keytab-2: too slow"];
        json!({"body": bodies[index], "refs": [handoff_id]})
    });
    let context = submit_prompt(&repo, "keytab");
    context.assert_contains("too slow").assert_not_contains("completed").assert_not_contains("continued");
}

#[test]
fn long_history_hides_neither_old_active_decision_nor_old_note_with_rare_word() {
    let repo = TestEnvironment::with_adopted_repo();
    append_old_decision(&repo, 4, json!({"body": "Quota budget: quota before budget", "paths": ["tax.rs"]}));
    append_events(&repo, "note", 4500, |index| match index {
        0 => json!({"body": "Keytab rotation is manual"}),
        _ => json!({"body": "Filler\nquota budget", "paths": ["tax.rs"]}),
    });
    submit_prompt(&repo, "keytab quota").assert_contains("is manual");
    read_path(&repo, "tax.rs").assert_contains("quota before budget");
    let payload = json!({"prompt": "quota budget", "session_id": "second"});
    repo.get_hook_context("userpromptsubmit", payload).assert_contains("quota before budget");
}
