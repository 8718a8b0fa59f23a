//! `why`.

use crate::support::{TestEnvironment, TextAssertions};

/// Emits three decisions that supersede one another, promotes the last, and returns their ids.
fn emit_decision_chain(repo: &TestEnvironment) -> [String; 3] {
    let first_id = repo.emit_event("decision", "offsets");
    let second_id = repo.emit_event(&format!("decision --refs {first_id}"), "cursors, as offsets skip rows");
    let third_id = repo.emit_event(&format!("decision --refs {second_id}"), "signed cursors");
    repo.run_director(&format!("promote {third_id} --to docs/paging.md")).assert_success();
    [first_id, second_id, third_id]
}

#[test]
fn why_lists_predecessors_and_successors_from_other_repo() {
    let repo = TestEnvironment::with_adopted_repo();
    let [_, second_id, _] = emit_decision_chain(&repo);
    let stdout = repo.create_repo("web").capture_stdout(&format!("why {second_id}"));
    let (predecessors, successors) = stdout.split_once("## what became of it").unwrap();
    predecessors.assert_contains("> offsets");
    successors.assert_contains("> signed cursors").assert_contains("promoted → docs/paging.md");
}

#[test]
fn why_follows_references_transitively() {
    let repo = TestEnvironment::with_adopted_repo();
    let [_, _, third_id] = emit_decision_chain(&repo);
    repo.capture_stdout(&format!("why {third_id}")).assert_contains("> offsets");
}

#[test]
fn why_lists_reasons_for_closing_and_reopening() {
    let repo = TestEnvironment::with_adopted_repo();
    let item_id = repo.emit_event("open-item", "flaky test");
    repo.run_director(&format!("resolve {item_id} --why 'fixed the clock'")).assert_success();
    repo.run_director(&format!("reopen {item_id} --why 'it is back'")).assert_success();
    repo.capture_stdout(&format!("why {item_id}"))
        .assert_contains("fixed the clock")
        .assert_contains("it is back");
}

#[test]
fn why_lists_implicitly_replaced_handoff() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("handoff", "older handoff");
    let newer_id = repo.emit_event("handoff", "newer handoff");
    repo.capture_stdout(&format!("why {newer_id}")).assert_contains("older handoff");
}

/// Returns the ids of a decision, its successor, and two decisions that both supersede that successor.
fn emit_forked_chain(repo: &TestEnvironment) -> [String; 4] {
    let root_id = repo.emit_event("decision", "offsets");
    let fork_id = repo.emit_event(&format!("decision --refs {root_id}"), "cursors");
    let left_id = repo.emit_event(&format!("decision --refs {fork_id}"), "page numbers");
    let right_id = repo.emit_event(&format!("decision --refs {fork_id}"), "infinite scroll");
    repo.emit_event(&format!("decision --refs {right_id}"), "virtual list");
    [root_id, fork_id, left_id, right_id]
}

#[test]
fn why_lists_successors_on_every_branch() {
    let repo = TestEnvironment::with_adopted_repo();
    let [root_id, ..] = emit_forked_chain(&repo);
    repo.capture_stdout(&format!("why {root_id}"))
        .assert_contains("> page numbers")
        .assert_contains("> infinite scroll")
        .assert_contains("> virtual list")
        .assert_not_contains("## other branches");
}

#[test]
fn why_lists_other_branches_separately() {
    let repo = TestEnvironment::with_adopted_repo();
    let [_, _, left_id, _] = emit_forked_chain(&repo);
    let stdout = repo.capture_stdout(&format!("why {left_id}"));
    let (own_branch, other_branches) = stdout.split_once("## other branches").unwrap();
    own_branch.assert_not_contains("infinite scroll");
    other_branches.assert_contains("> infinite scroll").assert_contains("> virtual list");
    other_branches.assert_not_contains("> cursors");
}

#[test]
fn why_lists_citation_without_following_its_chain() {
    let repo = TestEnvironment::with_adopted_repo();
    let [_, second_id, _] = emit_decision_chain(&repo);
    let citing_id = repo.emit_event(&format!("decision --cites {second_id}"), "cache each page");
    repo.emit_event(&format!("decision --refs {citing_id}"), "cache nothing");

    repo.capture_stdout(&format!("why {second_id}"))
        .assert_contains("> cache each page")
        .assert_not_contains("cache nothing");
    repo.capture_stdout(&format!("why {citing_id}"))
        .assert_contains("> cursors, as offsets skip rows")
        .assert_not_contains("> offsets")
        .assert_not_contains("signed cursors");
}
