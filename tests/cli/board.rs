//! `board`.

use serde_json::json;

use crate::merged::create_finished_branch;
use crate::support::events::{SECONDS_PER_DAY, create_id_seconds_ago, format_event_line};
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

/// Returns the board of a repo with two commits since a handoff of this age.
fn capture_board_after_handoff(age_days: i64) -> String {
    let repo = TestEnvironment::with_adopted_repo();
    let handoff_id = create_id_seconds_ago(age_days * SECONDS_PER_DAY);
    repo.append_to_log(format_event_line(&handoff_id, "handoff", json!({"body": "two\nlines"})));
    repo.run_git("commit -q --allow-empty -m more");
    let board = repo.with_home_directory().capture_stdout("board");
    assert_eq!(board.lines().count(), 1, "{board}");
    board
}

#[test]
fn board_shows_latest_next_action_and_carries_stage_over() {
    let api_repo = TestEnvironment::with_adopted_repo();
    let web_repo = api_repo.create_adopted_repo("web");
    web_repo.run_director("emit --type handoff --stage design --next 'draw the checkout'").assert_success();
    api_repo.emit_event("handoff --stage rollout --next 'book Frankfurt'", "region settled");
    api_repo.emit_event("handoff --next 'migrate the data'", "booked");
    assert_eq!(
        api_repo.with_home_directory().capture_stdout("board"),
        format!(
            "{TEST_PROJECT_KEY} · stage: rollout · next: migrate the data · updated just now · name: api\n\
             git.example-acme-web · stage: design · next: draw the checkout · updated just now · name: web\n"
        )
    );
}

#[test]
fn board_marks_project_stale_after_commits_since_old_handoff() {
    capture_board_after_handoff(8).assert_contains("stale: 2 commit(s)");
}

#[test]
fn stale_commit_count_follows_branch_changes() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.append_to_log(format_event_line(&create_id_seconds_ago(8 * SECONDS_PER_DAY), "handoff", json!({})));
    let steps = [
        ("status", 1),
        ("commit -q --allow-empty -m second", 2),
        ("checkout -q -b team/topic && git commit -q --allow-empty -m third && git pack-refs --all", 3),
        ("checkout -q main && git branch -qD team/topic", 2),
    ];
    for (git_arguments, commit_count) in steps {
        repo.run_git(git_arguments);
        // The second run reads the cache.
        for _ in 0..2 {
            repo.capture_stdout("board").assert_contains(&format!("stale: {commit_count} commit(s)"));
        }
    }
}

#[test]
fn board_does_not_mark_project_stale_within_week_of_handoff() {
    capture_board_after_handoff(6).assert_not_contains("stale");
}

#[test]
fn board_returns_to_live_work_after_branch_is_completed() {
    let repo = TestEnvironment::with_adopted_repo();
    let fields = json!({"stage": "beta", "next": "backfill"});
    repo.append_to_log(format_event_line(&create_id_seconds_ago(3 * SECONDS_PER_DAY), "handoff", fields));
    repo.create_worktree("spike").emit_event("handoff --stage spike --next 'drop the column'", "tried it");
    repo.capture_stdout("board").assert_contains("stage: spike · next: drop the column · updated just now");
    repo.run_director("complete spike --abandoned").assert_success();
    repo.capture_stdout("board").assert_contains("stage: beta · next: backfill · updated 3d ago");
}

#[test]
fn board_skips_merged_branch() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("handoff --stage beta --next backfill", "main work");
    create_finished_branch(&repo, "topic").emit_event("handoff --stage review --next 'merge it'", "done");
    repo.run_git("merge -q topic");
    repo.capture_stdout("board").assert_contains("stage: beta · next: backfill");
}

#[test]
fn board_keeps_stage_of_work_that_was_taken_over() {
    let repo = TestEnvironment::with_adopted_repo();
    let handoff_id = repo.create_worktree("spike").emit_event("handoff --stage pilot", "started");
    repo.emit_event(&format!("handoff --refs {handoff_id} --next finish"), "continued");
    repo.capture_stdout("board").assert_contains("stage: pilot · next: finish");
}

#[test]
fn board_keeps_stage_of_concluded_default_branch() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("handoff --stage shipped", "released");
    repo.run_director("complete main").assert_success();
    repo.capture_stdout("board").assert_contains("stage: shipped · next: — · updated just now");
}
