//! The pre-push hook: where it acts, what it lets through, and hook managers.

use std::fs;

use super::{assert_push_is_rejected, create_commit, create_gated_repo};
use crate::support::{TestEnvironment, TextAssertions};

const GATE_IS_GONE: &str = "warn the gate was installed, but is gone";

fn create_repo_with_uncovered_commit() -> TestEnvironment {
    let repo = create_gated_repo();
    create_commit(&repo, "uncovered", 0);
    assert_push_is_rejected(&repo, "touch uncovered");
    repo
}

#[track_caller]
fn push_and_capture_stderr(repo: &TestEnvironment) -> String {
    repo.run_shell("git push -q backup main").assert_success().stderr
}

/// Writes the files that husky 9 regenerates on each install.
fn install_husky(repo: &TestEnvironment) {
    repo.write_file(
        ".husky/_/h",
        "script=$(dirname \"$0\")/../pre-push\n[ ! -f \"$script\" ] || sh -e \"$script\" \"$@\"\n",
    );
    repo.write_script(".husky/_/pre-push", ". \"$(dirname \"$0\")/h\"");
    repo.run_git("config core.hooksPath .husky/_");
}

#[test]
fn push_of_notes_passes() {
    let repo = create_repo_with_uncovered_commit();
    repo.run_git("notes add -m reviewed");
    repo.run_git("push -q backup 'refs/notes/*'");
}

#[test]
fn push_of_branch_and_tag_lists_commit_once() {
    let repo = create_repo_with_uncovered_commit();
    repo.run_git("tag -a v1 -m v1");
    repo.run_shell("git push -q backup v1").assert_failure(1, "covers 1 commit");
    repo.run_shell("git push -q backup main v1").assert_failure(1, "covers 1 commit");
}

#[test]
fn push_from_linked_worktree_is_gated() {
    let worktree = create_repo_with_uncovered_commit().create_worktree("feature");
    assert_push_is_rejected(&worktree, "touch uncovered");
}

#[test]
fn push_passes_without_hub() {
    let repo = create_repo_with_uncovered_commit();
    fs::remove_dir_all(repo.get_hub_path("")).unwrap();
    assert_eq!(push_and_capture_stderr(&repo), "");
}

#[test]
fn push_passes_with_unreadable_log() {
    let repo = create_repo_with_uncovered_commit();
    fs::create_dir(repo.get_log_path()).unwrap();
    push_and_capture_stderr(&repo).assert_contains("the gate was skipped");
}

#[test]
fn push_passes_without_binary() {
    let repo = create_repo_with_uncovered_commit();
    fs::remove_file(repo.get_home_path("bin/director")).unwrap();
    push_and_capture_stderr(&repo).assert_contains("the gate was skipped");
}

#[test]
fn push_passes_with_invalid_config() {
    for text in ["[gate", "[gate]\npaths = 1\n", "[gate]\npaths = [\"../outside\"]\n"] {
        let repo = create_repo_with_uncovered_commit();
        repo.write_file(".director.toml", text);
        push_and_capture_stderr(&repo).assert_contains("the gate");
    }
}

#[test]
fn global_hook_acts_only_in_repo_of_installation() {
    let repo = create_repo_with_uncovered_commit();
    repo.run_git("config --global core.hooksPath ~/hooks");
    repo.capture_stdout("gate --install").assert_contains("/home/hooks/pre-push");
    assert_push_is_rejected(&repo, "touch uncovered");

    repo.create_adopted_repo("web").run_git("push -q ~/remote.git main:web");
    repo.run_git("clone -q --bare . ~/bare.git");
    repo.run_git("-C ~/bare.git push -q ~/remote.git main:bare");
}

#[test]
fn tracked_hook_is_inactive_in_clone_without_director() {
    let repo = create_gated_repo();
    repo.run_git("config core.hooksPath .githooks");
    repo.run_director("gate --install").assert_success();
    repo.read_file(".githooks/pre-push").assert_not_contains(repo.home_directory.to_str().unwrap());
    repo.run_shell("git add .githooks && git commit -qm hooks").assert_success();
    assert_push_is_rejected(&repo, "hooks");

    fs::remove_file(repo.get_home_path("bin/director")).unwrap();
    repo.run_git("clone -q -c core.hooksPath=.githooks . ~/clone");
    assert_eq!(repo.run_shell("git -C ~/clone push -q ~/remote.git main").assert_success().stderr, "");
}

#[test]
fn gate_survives_husky_install_and_keeps_its_script() {
    let repo = create_repo_with_uncovered_commit();
    install_husky(&repo);
    repo.get_doctor_findings("this repo").assert_contains(GATE_IS_GONE);

    repo.write_file(".husky/pre-push", "cat > ~/recorded\n");
    repo.capture_stdout("gate --install").assert_contains(".husky/pre-push");
    install_husky(&repo);
    repo.get_doctor_findings("this repo").assert_not_contains("gate");
    assert_push_is_rejected(&repo, "touch uncovered");

    repo.emit_event("handoff", "paused");
    repo.run_git("push -q backup main");
    repo.read_file(repo.get_home_path("recorded")).assert_contains("refs/heads/main ");
}

#[test]
fn doctor_reports_gate_that_lefthook_replaced() {
    let repo = create_repo_with_uncovered_commit();
    repo.write_script(".git/hooks/pre-push", "call_lefthook() { :; }");
    repo.get_doctor_findings("this repo").assert_contains(GATE_IS_GONE);

    repo.capture_stderr("gate --install").assert_contains("lefthook");
    repo.get_doctor_findings("this repo").assert_not_contains("gate");
    assert_push_is_rejected(&repo, "touch uncovered");
}
