//! `emit --cites`.

use super::{list_live_ids, read_record};
use crate::support::events::create_id_seconds_ago;
use crate::support::{TestEnvironment, TextAssertions};

#[test]
fn citation_retires_nothing() {
    let repo = TestEnvironment::with_adopted_repo();
    let cited_id = repo.emit_event("decision", "Use cursors");
    let handoff_id = repo.emit_event("handoff", "halfway");
    let citing_id = repo.emit_event(&format!("decision --cites {cited_id}"), "100 rows a page");
    repo.emit_event(&format!("note --cites {handoff_id}"), "a remark");
    assert_eq!(list_live_ids(&repo, "decisions"), [cited_id, citing_id]);
    assert_eq!(read_record(&repo, &handoff_id)["lifecycle"], "resumable");
}

#[test]
fn why_follows_citation_in_both_directions() {
    let repo = TestEnvironment::with_adopted_repo();
    let cited_id = repo.emit_event("decision", "Use cursors");
    let citing_id = repo.emit_event(&format!("decision --cites {cited_id}"), "100 rows a page");
    repo.capture_stdout(&format!("show {citing_id}")).assert_contains(&format!("cites: {cited_id}"));
    repo.capture_stdout(&format!("why {citing_id}")).assert_contains("Use cursors");
    repo.capture_stdout(&format!("why {cited_id}")).assert_contains("100 rows a page");
}

#[test]
fn emit_rejects_unknown_citation() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = create_id_seconds_ago(1);
    repo.run_director(&format!("emit --type note --cites {id} one")).assert_failure(2, "has no event");
}
