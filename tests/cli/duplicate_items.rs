//! An open item with the same body as one that is still open.

use crate::support::{TestEnvironment, TextAssertions, wait_until};

#[test]
fn exact_repetition_warns_and_returns_existing_item() {
    let repo = TestEnvironment::with_adopted_repo();
    for body in ["Which \"region\"?\nIt is <urgent>", "どの地域？"] {
        let id = repo.emit_escalation(body);
        let expected_log = repo.read_log();
        let output =
            repo.with_stdin(body).run_director("emit --type open-item --risk escalate -").assert_success();
        assert_eq!(output.parse_event_id(), id);
        output.stderr.assert_contains(&format!("already open, as {id}"));
        assert_eq!(repo.read_log(), expected_log);
    }
}

#[test]
fn repetition_from_another_workstream_warns_and_is_recorded() {
    let repo = TestEnvironment::with_adopted_repo();
    let first_id = repo.emit_event("open-item", "fix it");
    let worktree = repo.create_worktree("billing");
    let output = worktree.run_director("emit --type open-item fix it").assert_success();
    output.stderr.assert_contains(&format!("already open, as {first_id}"));
    assert_eq!(worktree.collect_listed_ids("open-items"), [output.parse_event_id()]);
}

#[test]
fn repetition_of_closed_item_is_new() {
    let repo = TestEnvironment::with_adopted_repo();
    let closed_id = repo.emit_event("open-item", "fix it");
    repo.run_director(&format!("resolve {closed_id}")).assert_success();
    let output = repo.run_director("emit --type open-item fix it").assert_success();
    output.stderr.assert_not_contains("already");
    assert_ne!(output.parse_event_id(), closed_id);
}

#[test]
fn only_first_escalation_with_one_body_notifies() {
    let repo = TestEnvironment::with_adopted_repo();
    let notifications_path = repo.get_home_path("notifications");
    repo.write_file(&notifications_path, "");
    repo.write_config("[notify]\ncommand = ['sh', '-c', 'cat >> notifications']\n");
    repo.emit_event("open-item", "Which region?");
    repo.emit_escalation("Which region?");
    repo.emit_escalation("Which region?");
    repo.create_worktree("billing").emit_escalation("Which region?");
    // Notifications are delivered in order.
    repo.emit_escalation("Last question?");
    wait_until(|| repo.read_file(&notifications_path).contains("Last question?"));
    assert_eq!(repo.read_file(&notifications_path).matches("Which region?").count(), 1);
}
