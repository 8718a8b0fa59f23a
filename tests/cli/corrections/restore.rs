//! `reopen` of entries that were not closed.

use super::{create_answered_question, list_live_ids, read_live_views, read_record, write_event};
use crate::support::{TestEnvironment, TextAssertions};

#[test]
fn reopen_restores_superseded_decision_beside_its_successor() {
    let repo = TestEnvironment::with_adopted_repo();
    let old_id = repo.emit_event("decision --pin --area api", "Use cursors");
    let successor_id = repo.emit_event(&format!("decision --refs {old_id}"), "100 rows a page");
    let copy_id = write_event(&repo, &format!("reopen {old_id} --why 'only cited'"));
    assert_eq!(list_live_ids(&repo, "decisions"), [successor_id, copy_id.clone()]);
    let record = read_record(&repo, &copy_id);
    assert_eq!(record["pinned"], true);
    assert_eq!(record["event"]["body"], "Use cursors");
    assert_eq!(record["event"]["area"], "api");
    repo.capture_stdout(&format!("why {copy_id}")).assert_contains("only cited");
}

#[test]
fn reopen_restores_retracted_entry_once() {
    let repo = TestEnvironment::with_adopted_repo();
    let mut copy_ids = Vec::new();
    for type_and_flags in ["decision", "open-item", "note --to all", "handoff"] {
        let id = repo.emit_event(type_and_flags, "one");
        write_event(&repo, &format!("retract {id} --why wrong"));
        let copy_id = write_event(&repo, &format!("reopen {id}"));
        repo.run_director(&format!("reopen {id}")).assert_failure(2, &copy_id);
        copy_ids.push(copy_id);
    }
    let views = read_live_views(&repo);
    for id in &copy_ids {
        views.assert_contains(id);
    }
}

#[test]
fn restored_answer_supersedes_later_answer() {
    let repo = TestEnvironment::with_adopted_repo();
    let (question_id, answer_id) = create_answered_question(&repo);
    let reopened_id = write_event(&repo, &format!("reopen {question_id}"));
    write_event(&repo, &format!("reply {reopened_id} Dublin"));
    let copy_id = write_event(&repo, &format!("reopen {answer_id}"));
    assert_eq!(list_live_ids(&repo, "decisions"), [copy_id]);
    repo.capture_stdout("inbox").assert_contains("A> Frankfurt").assert_not_contains("Dublin");
}

#[test]
fn reopen_rejects_active_decision() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_event("decision", "one");
    repo.run_director(&format!("reopen {id}")).assert_failure(2, "is still active");
}
