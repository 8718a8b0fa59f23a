//! `retract`.

use super::{
    create_answered_question, list_live_ids, read_live_views, read_record, submit_prompt, write_event,
};
use crate::support::{TestEnvironment, TextAssertions};

#[test]
fn retracted_entry_leaves_every_live_view() {
    let repo = TestEnvironment::with_adopted_repo();
    let mut ids = Vec::new();
    for type_and_flags in [
        "decision",
        "decision --pin",
        "open-item",
        "open-item --risk escalate",
        "note --to all",
        "handoff --stage zebra",
    ] {
        ids.push(repo.emit_event(type_and_flags, &format!("zebra {type_and_flags}")));
    }
    let views = read_live_views(&repo);
    for id in &ids {
        views.assert_contains(id);
        write_event(&repo, &format!("retract {id} --why okapi"));
        assert_eq!(read_record(&repo, id)["lifecycle"], "retracted");
    }
    let views = read_live_views(&repo);
    views.assert_not_contains("zebra").assert_not_contains("okapi");
    for id in &ids {
        views.assert_not_contains(id);
    }
    repo.run_director("render --verify").assert_success();
}

#[test]
fn retracted_answer_leaves_every_live_view() {
    let repo = TestEnvironment::with_adopted_repo();
    let (question_id, answer_id) = create_answered_question(&repo);
    let stderr = repo.capture_stderr(&format!("retract {answer_id} --why mistake"));
    stderr.assert_contains(&format!("`director reopen {question_id}`"));
    read_live_views(&repo).assert_not_contains("Frankfurt").assert_not_contains(&answer_id);
}

#[test]
fn neither_retracted_note_nor_retraction_is_pushed() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.get_session_context();
    let note_id = repo.emit_event("note", "Kerberos keytab rotation runs hourly");
    write_event(&repo, &format!("retract {note_id} --why 'Kerberos keytab rotation is never hourly'"));
    repo.emit_event("note", "Kerberos keytab rotation runs weekly");
    submit_prompt(&repo, "Change the Kerberos keytab rotation.")
        .assert_contains("weekly")
        .assert_not_contains("hourly");
}

#[test]
fn history_shows_retraction_and_reason() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_event("open-item", "Add a zebra index");
    let note_id = write_event(&repo, &format!("retract {id} --why 'it exists'"));
    for command in ["show", "why"] {
        let expected = format!("lifecycle: retracted by {note_id}\nreason: it exists\n");
        repo.capture_stdout(&format!("{command} {id}")).assert_contains(&expected);
    }
    for command_line in ["log", "search zebra"] {
        repo.capture_stdout(command_line)
            .assert_contains("Add a zebra index — retracted: it exists")
            .assert_not_contains("closed");
    }
    assert_eq!(read_record(&repo, &id)["retraction_reason"], "it exists");
}

#[test]
fn retracting_superseding_decision_revives_nothing() {
    let repo = TestEnvironment::with_adopted_repo();
    let old_id = repo.emit_event("decision", "Use offsets");
    let new_id = repo.emit_event(&format!("decision --refs {old_id}"), "Use cursors");
    let stderr = repo.capture_stderr(&format!("retract {new_id} --why wrong"));
    stderr.assert_contains(&format!("`director reopen {old_id}` restores it"));
    assert!(list_live_ids(&repo, "decisions").is_empty());
}

#[test]
fn retracting_handoff_keeps_older_parallel_one() {
    let repo = TestEnvironment::with_adopted_repo();
    let older_id = repo.with_env("CLAUDE_CODE_SESSION_ID", "s1").emit_event("handoff", "first");
    let newer_id = repo.with_env("CLAUDE_CODE_SESSION_ID", "s2").emit_event("handoff", "second");
    write_event(&repo, &format!("retract {newer_id} --why wrong"));
    repo.capture_stdout("render").assert_contains(&older_id).assert_not_contains(&newer_id);
}

#[test]
fn retract_rejects_markers_and_bookkeeping_notes() {
    let repo = TestEnvironment::with_adopted_repo();
    let item_id = repo.emit_event("open-item", "one");
    let decision_id = repo.emit_event("decision", "two");
    let note_id = repo.emit_event("note", "three");
    for (command_line, description) in [
        (format!("resolve {item_id}"), "a close marker"),
        (format!("pin {decision_id}"), "a bookkeeping note"),
        (format!("promote {decision_id} --to docs/a.md"), "a promote marker"),
        (format!("retract {note_id} --why wrong"), "a retraction"),
    ] {
        let id = write_event(&repo, &command_line);
        repo.run_director(&format!("retract {id} --why wrong")).assert_failure(2, description);
    }
}

#[test]
fn retract_rejects_blank_reason_and_retired_entry() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_event("decision", "one");
    repo.run_director(&format!("retract {id} --why ' '")).assert_failure(2, "the reason is empty");
    let note_id = write_event(&repo.with_home_directory(), &format!("retract {id} --why wrong"));
    repo.run_director(&format!("retract {id} --why again")).assert_failure(2, &note_id);
}

#[test]
fn retracting_amended_entry_does_not_suggest_its_earlier_version() {
    let repo = TestEnvironment::with_adopted_repo();
    let original_id = repo.emit_event("decision", "use tabs");
    let version_id = repo.run_director(&format!("amend {original_id} always use tabs")).parse_event_id();
    repo.capture_stderr(&format!("retract {version_id} --why wrong")).assert_not_contains(&original_id);
}
