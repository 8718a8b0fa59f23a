//! `complete`.

use serde_json::{Value, json};

use crate::merged::{create_finished_branch, get_state};
use crate::support::{TestEnvironment, TextAssertions};

fn read_last_event(repo: &TestEnvironment) -> Value {
    serde_json::from_str(repo.read_log().lines().last().unwrap()).unwrap()
}

#[test]
fn complete_concludes_archives_and_lists_open_items() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("handoff", "continue on main");
    let worktree = repo.create_worktree("topic");
    let workstream_id = worktree.adopt_and_get_workstream_id();
    let handoff_id = worktree.emit_event("handoff", "review it");
    let item_id = worktree.emit_event("open-item", "add\ndocs");
    worktree.emit_event("decision", "use a trie");

    assert_eq!(
        repo.with_home_directory().capture_stdout("complete topic --why shipped"),
        format!(
            "completed {workstream_id}\n  concluded {handoff_id} review it\n  still open {item_id} add docs\n"
        )
    );
    let note = read_last_event(&repo);
    assert_eq!((&note["type"], &note["refs"]), (&json!("note"), &json!([handoff_id])));
    assert_eq!(note["body"], format!("completed {workstream_id}: shipped"));
    repo.capture_stdout("status").assert_not_contains(&workstream_id);
    repo.capture_stdout("render")
        .assert_contains("continue on main")
        .assert_contains(&item_id)
        .assert_not_contains(&handoff_id);
}

#[test]
fn complete_in_own_session_stays_completed() {
    let repo = TestEnvironment::with_adopted_repo();
    let worktree = create_finished_branch(&repo, "topic").with_interactive_session("s1");
    worktree.get_session_context();
    worktree.capture_stdout("complete").assert_contains("concluded");
    for hook_name in ["posttooluse", "stop", "sessionend"] {
        worktree.run_hook(hook_name, json!({}));
    }
    repo.capture_stdout("status").assert_not_contains("topic");
}

#[test]
fn repeated_complete_writes_nothing() {
    let repo = TestEnvironment::with_adopted_repo();
    let workstream_id = create_finished_branch(&repo, "topic").adopt_and_get_workstream_id();
    repo.run_director("complete topic --why shipped").assert_success();
    let log = repo.read_log();
    for name in ["topic", &workstream_id] {
        assert_eq!(
            repo.capture_stdout(&format!("complete {name} --why shipped")),
            format!("completed {workstream_id}\n")
        );
    }
    assert_eq!(repo.read_log(), log);
}

#[test]
fn complete_in_sandbox_is_delivered_once() {
    let repo = TestEnvironment::with_adopted_repo();
    let worktree = create_finished_branch(&repo, "topic");
    worktree.with_read_only_hub(|| {
        for _ in 0..2 {
            worktree.capture_stderr("complete --why shipped").assert_contains("pending");
        }
    });
    repo.capture_stdout("status").assert_not_contains("topic");
    assert_eq!(repo.read_log().matches("shipped").count(), 1);
    repo.capture_stdout("render").assert_not_contains("review the topic changes");
}

#[test]
fn complete_merged_selects_only_merged_workstreams() {
    let repo = TestEnvironment::with_adopted_repo();
    for branch in ["one", "two", "unmerged"] {
        create_finished_branch(&repo, branch);
    }
    repo.run_git("merge -q --no-edit one two");
    let output = repo.capture_stdout("complete --merged");
    output.assert_contains("completed api-one-").assert_contains("completed api-two-");
    repo.capture_stdout("status").assert_not_contains("api-one").assert_not_contains("api-two");
    assert_eq!(get_state(&repo, "unmerged"), "active");
    repo.capture_stdout("render")
        .assert_contains("review the unmerged changes")
        .assert_not_contains("review the one");
    assert_eq!(repo.capture_stdout("complete --merged"), "(no merged workstreams)\n");
}

#[test]
fn complete_abandoned_lists_active_decisions_of_branch() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("decision", "use Postgres");
    let worktree = repo.create_worktree("spike");
    let workstream_id = worktree.adopt_and_get_workstream_id();
    let old_id = worktree.emit_event("decision", "use a list");
    let decision_id = worktree.emit_event(&format!("decision --refs {old_id}"), "use a trie");
    assert_eq!(
        repo.capture_stdout("complete spike --abandoned"),
        format!("abandoned {workstream_id}\n  review decision {decision_id} use a trie\n")
    );
    repo.capture_stdout("render").assert_contains(&decision_id);
}

#[test]
fn complete_requires_name_on_default_branch() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("handoff", "continue on main");
    repo.run_director("complete").assert_exit_code(2).stderr.assert_contains("default branch");
    repo.capture_stdout("complete main").assert_contains("continue on main");
}

#[test]
fn complete_refuses_unknown_and_ambiguous_names() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.create_adopted_repo("web");
    let home = repo.with_home_directory();
    home.run_director("complete nothing").assert_exit_code(2).stderr.assert_contains("no workstream nothing");
    home.run_director("complete main")
        .assert_exit_code(2)
        .stderr
        .assert_contains("api-main-")
        .assert_contains("web-main-");
    repo.capture_stdout("complete main").assert_contains("completed api-main-");
}

#[test]
fn agent_cannot_complete_work_of_another_live_session() {
    let repo = TestEnvironment::with_adopted_repo();
    let worktree = repo.create_worktree("topic").with_interactive_session("s1");
    worktree.get_session_context();
    let handoff_id = worktree.emit_event("handoff", "halfway");
    let other_session = repo.with_interactive_session("s2");
    other_session.run_director("complete topic").assert_exit_code(2).stderr.assert_contains(&handoff_id);
    worktree.run_hook("sessionend", json!({}));
    other_session.capture_stdout("complete topic").assert_contains(&handoff_id);
}
