//! Which workstreams count as merged, and what follows from that.

use serde_json::json;

use crate::support::{TestEnvironment, TextAssertions, wait_until};

const SQUASH_MERGE: &str = "git merge -q --squash topic && git commit -qm 'Add the topic'";

#[track_caller]
pub(crate) fn commit_file(repo: &TestEnvironment, path: &str, content: &str) {
    repo.write_file(path, format!("{content}\n"));
    repo.run_shell(&format!("git add '{path}' && git commit -qm 'Change {path}'")).assert_success();
}

/// Adds a worktree on the new `branch`, with two commits and then a handoff.
pub(crate) fn create_finished_branch(repo: &TestEnvironment, branch: &str) -> TestEnvironment {
    let worktree = repo.create_worktree(branch);
    commit_file(&worktree, &format!("{branch}.txt"), "draft");
    commit_file(&worktree, &format!("{branch}.txt"), "final");
    worktree.emit_event("handoff", &format!("review the {branch} changes"));
    worktree
}

/// Returns the state that `status` shows for the only workstream that was created on `branch`.
#[track_caller]
pub(crate) fn get_state(repo: &TestEnvironment, branch: &str) -> String {
    let response = repo.run_director("status --json").parse_json();
    let mut workstreams = response["workstreams"].as_array().unwrap().clone();
    workstreams
        .retain(|workstream| workstream["workstream"].as_str().unwrap().contains(&format!("-{branch}-")));
    assert_eq!(workstreams.len(), 1, "{response}");
    workstreams[0]["state"].as_str().unwrap().to_owned()
}

#[track_caller]
fn assert_script_merges_topic(merge_script: &str) {
    let repo = TestEnvironment::with_adopted_repo();
    create_finished_branch(&repo, "topic");
    assert_eq!(get_state(&repo, "topic"), "active");
    repo.run_shell(merge_script).assert_success();
    commit_file(&repo, "topic.txt", "changed after the merge");
    assert_eq!(get_state(&repo, "topic"), "merged");
    assert_eq!(get_state(&repo, "main"), "active");

    repo.run_shell("git worktree remove ../topic && git branch -qD topic && rm -r ~/.director/cache")
        .assert_success();
    assert_eq!(get_state(&repo, "topic"), "merged");
}

/// Returns `repo` with a `git` that appends a line to `~/git-calls` for each call.
fn count_git_calls(repo: &TestEnvironment) -> TestEnvironment {
    repo.write_file(repo.get_home_path("git-calls"), "");
    let script = "echo \"$*\" >> \"$HOME/git-calls\"\nPATH=${PATH#*:} exec git \"$@\"";
    repo.write_script(repo.get_home_path("bin/git"), script);
    repo.with_home_directory()
}

#[test]
fn merge_commit_is_detected() {
    assert_script_merges_topic("git merge -q --no-ff --no-edit topic");
}

#[test]
fn fast_forward_is_detected() {
    assert_script_merges_topic("git merge -q --ff-only topic");
}

#[test]
fn rebase_merge_is_detected() {
    assert_script_merges_topic("git commit -q --allow-empty -m other && git cherry-pick topic~ topic");
}

#[test]
fn squash_merge_is_detected() {
    assert_script_merges_topic(SQUASH_MERGE);
}

#[test]
fn squash_merge_is_detected_after_both_branches_changed_one_file() {
    let repo = TestEnvironment::with_adopted_repo();
    commit_file(&repo, "list.txt", "a\nb\nc\nd");
    let worktree = create_finished_branch(&repo, "topic");
    commit_file(&repo, "other.txt", "text");
    worktree.run_git("merge -q --no-edit main");
    commit_file(&worktree, "list.txt", "a\nb\nc\nD");
    commit_file(&repo, "list.txt", "first\na\nB\nc\nd");
    repo.run_shell(SQUASH_MERGE).assert_success();
    assert_eq!(get_state(&repo, "topic"), "merged");
}

#[test]
fn merge_is_detected_in_remote_tracking_branch() {
    let repo = TestEnvironment::with_adopted_repo();
    create_finished_branch(&repo, "topic");
    repo.run_shell(&format!("git switch -q --detach && {SQUASH_MERGE}")).assert_success();
    repo.run_shell("git update-ref refs/remotes/origin/main HEAD && git switch -q main").assert_success();
    repo.run_git("pack-refs --all");
    assert_eq!(get_state(&repo, "topic"), "merged");
}

#[test]
fn merge_is_detected_in_reftable_repo() {
    let repo =
        TestEnvironment::new().with_env("GIT_DEFAULT_REF_FORMAT", "reftable").create_adopted_repo("api");
    create_finished_branch(&repo, "topic");
    repo.run_git("merge -q --ff-only topic");
    assert_eq!(get_state(&repo, "topic"), "merged");
}

#[test]
fn commits_after_last_write_count_for_deleted_branch() {
    for (merge_script, expected_state) in [(SQUASH_MERGE, "merged"), ("git merge -q topic~", "gone")] {
        let repo = TestEnvironment::with_adopted_repo();
        repo.run_git("switch -qc topic");
        commit_file(&repo, "one.txt", "text");
        repo.emit_event("handoff", "add the second file");
        commit_file(&repo, "two.txt", "text");
        repo.run_shell(&format!("git switch -q main && {merge_script} && git branch -qD topic"))
            .assert_success();
        assert_eq!(get_state(&repo, "topic"), expected_state);
    }
}

#[test]
fn stop_hook_records_tip_of_worktree_that_is_then_removed() {
    let repo = TestEnvironment::with_adopted_repo();
    let worktree = repo.create_worktree("topic");
    worktree.get_session_context();
    commit_file(&worktree, "one.txt", "text");
    worktree.run_hook("stop", json!({}));
    worktree.run_hook("sessionend", json!({}));
    repo.run_shell(&format!("{SQUASH_MERGE} && git worktree remove ../topic && git branch -qD topic"))
        .assert_success();
    assert_eq!(get_state(&repo, "topic"), "merged");
}

#[test]
fn branch_without_own_commits_is_not_merged() {
    let repo = TestEnvironment::with_adopted_repo();
    let topic = create_finished_branch(&repo, "topic");
    topic.create_worktree("stacked").emit_event("handoff", "start here");
    let follower = repo.create_worktree("follower");
    let discarded = create_finished_branch(&repo, "discarded");
    repo.run_git("merge -q --no-ff --no-edit topic");
    follower.run_git("merge -q --ff-only main");
    follower.emit_event("note", "up to date");
    discarded.run_git("reset -q --hard main");
    commit_file(&repo, "other.txt", "text");
    for branch in ["stacked", "follower", "discarded"] {
        assert_eq!(get_state(&repo, branch), "active", "{branch}");
    }
}

#[test]
fn partly_merged_branch_is_not_merged() {
    let repo = TestEnvironment::with_adopted_repo();
    create_finished_branch(&repo, "topic");
    repo.run_shell("git commit -q --allow-empty -m other && git cherry-pick topic~").assert_success();
    assert_eq!(get_state(&repo, "topic"), "active");
    repo.run_git("cherry-pick topic");
    assert_eq!(get_state(&repo, "topic"), "merged");
}

#[test]
fn branch_that_repeats_reverted_change_is_not_merged() {
    let repo = TestEnvironment::with_adopted_repo();
    commit_file(&repo, "topic.txt", "final");
    repo.run_git("revert --no-edit HEAD");
    create_finished_branch(&repo, "topic");
    assert_eq!(get_state(&repo, "topic"), "active");
}

#[test]
fn work_after_merge_ends_merged_state() {
    let repo = TestEnvironment::with_adopted_repo();
    for branch in ["handoff", "commit", "session"] {
        create_finished_branch(&repo, branch);
        repo.run_git(&format!("merge -q --no-ff --no-edit {branch}"));
        assert_eq!(get_state(&repo, branch), "merged");
        let worktree = repo.with_directory(repo.get_home_path(branch));
        match branch {
            "handoff" => drop(worktree.emit_event("handoff", "do the follow-up")),
            "commit" => commit_file(&worktree, "more.txt", "text"),
            _ => drop(worktree.get_session_context()),
        }
        assert_eq!(get_state(&repo, branch), "active", "{branch}");
    }
}

#[test]
fn reset_of_default_branch_undoes_merge() {
    let repo = TestEnvironment::with_adopted_repo();
    create_finished_branch(&repo, "topic");
    repo.run_shell(SQUASH_MERGE).assert_success();
    assert_eq!(get_state(&repo, "topic"), "merged");
    repo.run_git("reset -q --hard HEAD~");
    assert_eq!(get_state(&repo, "topic"), "active");
}

#[test]
fn renamed_branch_is_judged_by_its_current_tip() {
    let repo = TestEnvironment::with_adopted_repo();
    let worktree = create_finished_branch(&repo, "topic");
    repo.run_git("merge -q topic");
    worktree.run_git("branch -m renamed");
    commit_file(&worktree, "more.txt", "text");
    assert_eq!(get_state(&repo, "topic"), "active");
    repo.run_git("merge -q renamed");
    assert_eq!(get_state(&repo, "topic"), "merged");
}

#[test]
fn deleted_branch_stays_gone_when_its_name_is_reused() {
    let repo = TestEnvironment::with_adopted_repo();
    let old_id = create_finished_branch(&repo, "topic").adopt_and_get_workstream_id();
    repo.run_shell("git worktree remove ../topic && git branch -qD topic").assert_success();
    commit_file(&repo, "other.txt", "text");
    let worktree = repo.create_worktree("topic");
    commit_file(&worktree, "new.txt", "text");
    let new_id = worktree.adopt_and_get_workstream_id();
    repo.run_git("merge -q topic");
    repo.capture_stdout("status")
        .assert_contains(&format!("{old_id} · gone"))
        .assert_contains(&format!("{new_id} · merged"));
}

#[test]
fn status_suggests_completing_merged_workstream() {
    let repo = TestEnvironment::with_adopted_repo();
    let workstream_id = create_finished_branch(&repo, "topic").adopt_and_get_workstream_id();
    repo.run_git("merge -q topic");
    repo.capture_stdout("status").assert_contains(&format!(
        "{workstream_id} · merged · just now · 0 open item(s) — /director:complete {workstream_id}\n"
    ));
}

#[test]
fn merged_handoff_leaves_only_other_sessions_context() {
    let repo = TestEnvironment::with_adopted_repo();
    let worktree = create_finished_branch(&repo, "topic");
    repo.get_session_context().assert_contains("review the topic changes");
    repo.run_shell(SQUASH_MERGE).assert_success();
    // On a slow machine, a hook leaves the check to a background job.
    assert_eq!(get_state(&repo, "topic"), "merged");
    repo.get_session_context().assert_not_contains("review the topic changes");
    worktree.get_session_context().assert_contains("review the topic changes");
}

#[test]
fn session_start_detects_merge_without_status() {
    let repo = TestEnvironment::with_adopted_repo();
    create_finished_branch(&repo, "topic");
    repo.run_shell(SQUASH_MERGE).assert_success();
    wait_until(|| !repo.get_session_context().contains("review the topic changes"));
}

#[test]
fn unmoved_branches_start_no_git_process() {
    let repo = TestEnvironment::with_adopted_repo();
    create_finished_branch(&repo, "topic");
    create_finished_branch(&repo, "unmerged");
    repo.run_shell(SQUASH_MERGE).assert_success();
    let home = count_git_calls(&repo);
    assert_eq!(get_state(&repo, "topic"), "merged");
    home.read_file("git-calls").assert_contains("diff-tree");

    home.write_file("git-calls", "");
    assert_eq!(get_state(&repo, "topic"), "merged");
    repo.get_session_context();
    assert_eq!(home.read_file("git-calls"), "");
}

#[test]
fn corrupt_cache_changes_no_state() {
    let repo = TestEnvironment::with_adopted_repo();
    create_finished_branch(&repo, "topic");
    repo.run_git("merge -q topic");
    assert_eq!(get_state(&repo, "topic"), "merged");
    let cache_path = repo.get_index_path().with_extension("merges");
    let mut bytes = std::fs::read(&cache_path).unwrap();
    bytes.truncate(bytes.len() / 2);
    repo.write_file(cache_path, bytes);
    assert_eq!(get_state(&repo, "topic"), "merged");
}

#[test]
fn session_lists_unmerged_handoff_that_is_older_than_merged_one() {
    let repo = TestEnvironment::with_adopted_repo();
    create_finished_branch(&repo, "unmerged");
    create_finished_branch(&repo, "topic");
    repo.run_shell(SQUASH_MERGE).assert_success();
    assert_eq!(get_state(&repo, "topic"), "merged");
    repo.get_session_context()
        .assert_contains("review the unmerged changes")
        .assert_not_contains("the topic");
}

#[test]
fn session_plugin_is_told_which_resume_points_are_merged() {
    let repo = TestEnvironment::with_adopted_repo();
    create_finished_branch(&repo, "unmerged");
    create_finished_branch(&repo, "topic");
    repo.run_shell(SQUASH_MERGE).assert_success();
    assert_eq!(get_state(&repo, "topic"), "merged");
    let template = "{% for fact in facts if fact.name == 'merged-resume-point' %}{{ find(fact.subject).body }}{% endfor %}";
    repo.write_file(repo.get_config_path("plugins/mine.j2"), template);
    repo.write_config("[projections]\nsession = 'mine'\n");
    // A hook does not compile the template engine, so a command has to do that first.
    repo.run_director("view mine").assert_success();
    assert_eq!(repo.get_session_context(), "review the topic changes");
}
