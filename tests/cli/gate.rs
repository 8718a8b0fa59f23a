//! `gate`.

mod hook;
mod merges;

use serde_json::json;

use crate::support::events::{SECONDS_PER_DAY, create_id_seconds_ago, format_event_line, get_unix_seconds};
use crate::support::{TestEnvironment, TextAssertions};

const RECORDING_HOOK: &str = "echo \"$1\" >> ~/recorded; cat >> ~/recorded";

/// Commits `path` with the subject `touch <path>`, authored `offset_minutes` from now.
fn create_commit(repo: &TestEnvironment, path: &str, offset_minutes: i64) {
    repo.write_file(path, offset_minutes.to_string());
    repo.run_git(&format!("add {path}"));
    let author_time = get_unix_seconds() + offset_minutes * 60;
    repo.run_git(&format!("commit -qm 'touch {path}' --date '@{author_time} +0000'"));
}

/// Creates an adopted repo with the gate installed, whose `main` has been pushed to the remote `backup`.
fn create_gated_repo() -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    repo.run_shell("git init -q --bare ~/remote.git && git remote add backup ~/remote.git").assert_success();
    repo.run_git("push -q backup main");
    repo.run_director("gate --install").assert_success();
    repo
}

#[track_caller]
fn assert_push_is_rejected(repo: &TestEnvironment, subject: &str) {
    let streams = repo.run_shell("git push -q backup main").assert_failure(1, "no handoff covers 1 commit");
    streams.stdout.assert_contains(subject);
}

/// Asserts that the gate fails and lists exactly one commit, with this subject.
#[track_caller]
fn assert_one_uncovered_commit(repo: &TestEnvironment, subject: &str) {
    let streams = repo.run_director("gate").assert_failure(1, "handoff");
    streams.stdout.assert_contains(subject);
    assert_eq!(streams.stdout.lines().count(), 1, "{}", streams.stdout);
}

#[test]
fn gate_fails_without_handoff() {
    assert_one_uncovered_commit(&TestEnvironment::with_adopted_repo(), "start");
}

#[test]
fn gate_covers_commits_for_ten_minutes_after_handoff() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("handoff", "paused");
    create_commit(&repo, "covered", 9);
    repo.run_director("gate").assert_success();
    create_commit(&repo, "late", 11);
    assert_one_uncovered_commit(&repo, "touch late");
}

#[test]
fn gate_passes_after_rebase_onto_newer_trunk() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.run_git("switch -qc work");
    repo.emit_event("handoff", "paused");
    create_commit(&repo, "covered", 9);
    repo.run_git("switch -q main");
    create_commit(&repo, "trunk", 60);
    repo.run_git("switch -q work");
    repo.with_env("GIT_COMMITTER_DATE", format!("@{} +0000", get_unix_seconds() + 7200))
        .run_git("rebase -q main");
    repo.run_director("gate").assert_success();

    create_commit(&repo, "late", 11);
    assert_one_uncovered_commit(&repo, "touch late");
}

#[test]
fn gate_checks_only_configured_paths() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file(".director.toml", "[gate]\npaths = [\"src\"]\n");
    repo.emit_event("handoff", "paused");
    create_commit(&repo, "docs/a", 30);
    repo.run_director("gate").assert_success();
    create_commit(&repo, "src/a", 30);
    assert_one_uncovered_commit(&repo.with_directory("docs"), "src/a");
}

/// Installs the gate twice over `RECORDING_HOOK`, and pushes a covered and an uncovered branch.
fn assert_pre_push_gate_keeps_existing_hook(repo: &TestEnvironment) {
    repo.run_shell("git init -q --bare ~/remote.git && git remote add backup ~/remote.git").assert_success();
    repo.run_director("gate --install").assert_success();
    repo.run_director("gate --install").assert_success();
    repo.emit_event("handoff", "paused");
    repo.run_git("switch -qc stale");
    create_commit(repo, "late", 30);

    // The gate checks the pushed branch, not the current one.
    repo.run_git("push -q backup main");
    let recorded_input = repo.read_file(repo.get_home_path("recorded"));
    recorded_input.assert_contains("backup\nrefs/heads/main ");
    assert_eq!(recorded_input.lines().count(), 2);

    repo.run_git("switch -q main");
    repo.run_shell("git push -q backup stale")
        .assert_failure(1, "handoff")
        .stdout
        .assert_contains("touch late");
}

#[test]
fn gate_install_extends_existing_shell_hook() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_script(".git/hooks/pre-push", RECORDING_HOOK);
    assert_pre_push_gate_keeps_existing_hook(&repo);
}

#[test]
fn gate_install_chains_to_symlinked_hook() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_script("user-hook", RECORDING_HOOK);
    repo.create_symlink("../../user-hook", ".git/hooks/pre-push");
    assert_pre_push_gate_keeps_existing_hook(&repo);
}

#[test]
fn gate_and_doctor_report_diverged_instruction_files() {
    let repo = TestEnvironment::new().create_repo("api");
    repo.run_director("adopt --direction").assert_success();
    repo.emit_event("handoff", "paused");
    repo.run_director("gate").assert_success();

    repo.run_shell("rm CLAUDE.md && echo other rules > CLAUDE.md").assert_success();
    repo.run_director("gate").assert_failure(1, "CLAUDE.md");
    repo.get_doctor_findings("this repo").assert_contains("CLAUDE.md");
}

#[test]
fn gate_accepts_every_form_of_shared_instructions() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("handoff", "paused");
    repo.write_file("AGENTS.md", "Run the tests.\n");
    repo.write_file("docs/index.md", "@../CLAUDE.md\n@../AGENTS.md\n");
    let texts = [
        "@./AGENTS.md",
        "Follow @AGENTS.md.\nUse plan mode.\n",
        "@~/api/AGENTS.md\n",
        "@docs/index.md\n",
        "\u{feff}Run the tests.\r\n\r\n",
        "AGENTS.md",
    ];
    for text in texts {
        repo.write_file("CLAUDE.md", text);
        assert_eq!(repo.run_director("gate").get_exit_code(), 0, "{text}");
    }
    repo.write_file("CLAUDE.md", "Run the tests.\n");
    repo.write_file("AGENTS.md", "@CLAUDE.md\n");
    repo.run_director("gate").assert_success();
}

#[test]
fn gate_rejects_text_that_only_resembles_import() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("handoff", "paused");
    repo.write_file("AGENTS.md", "Run the tests.\n");
    repo.write_file("docs/AGENTS.md", "Other rules.\n");
    for text in ["@docs/AGENTS.md\n", "@AGENTS.md.bak\n", "Type ` @AGENTS.md `.\n", "```\n@AGENTS.md\n```\n"]
    {
        repo.write_file("CLAUDE.md", text);
        repo.run_director("gate").assert_failure(1, "CLAUDE.md");
    }
}

#[test]
fn gate_reports_unknown_config_keys_and_applies_known_ones() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file(".director.toml", "[future]\nenabled = true\n[gate]\npaths = [\"src\"]\ngrace = 5\n");
    repo.capture_stderr("gate").assert_contains("ignored: future, gate.grace");
    repo.get_doctor_findings("this repo").assert_contains("ignored: future, gate.grace");
    create_commit(&repo, "src/a", 30);
    assert_one_uncovered_commit(&repo, "src/a");
}

#[test]
fn gate_passes_in_unadopted_repo() {
    TestEnvironment::new().create_repo("api").capture_stderr("gate").assert_contains("not in the hub");
}

#[test]
fn gate_passes_on_unborn_branch() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.run_git("switch -q --orphan unborn");
    repo.run_director("gate").assert_success();
}

#[test]
fn gate_excludes_commits_of_default_branch() {
    let scripts = [
        "git branch -m develop",
        "git branch -m develop && git pack-refs --all",
        "git branch -m stable && git config init.defaultBranch stable",
        "git update-ref refs/remotes/origin/stable HEAD && git remote set-head origin stable",
        "git branch -m trunk && git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/deleted",
    ];
    for script in scripts {
        let repo = TestEnvironment::with_adopted_repo();
        repo.run_git("switch -qc work");
        create_commit(&repo, "inherited", 0);
        repo.run_shell(&format!("git branch -qD main && {script}")).assert_success();
        repo.run_git("switch -qc feature");
        create_commit(&repo, "own", 0);
        assert_one_uncovered_commit(&repo, "touch own");
    }
}

#[test]
fn gate_prefers_remote_head_in_reftable_repo() {
    let home = TestEnvironment::new().with_env("GIT_DEFAULT_REF_FORMAT", "reftable");
    let repo = home.create_adopted_repo("api");
    repo.run_git("switch -qc feature");
    create_commit(&repo, "inherited", 0);
    repo.run_git("update-ref refs/remotes/origin/stable HEAD");
    repo.run_git("remote set-head origin stable");
    create_commit(&repo, "own", 0);
    assert_one_uncovered_commit(&repo, "touch own");
}

#[test]
fn gate_and_doctor_accept_file_named_head() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("handoff", "paused");
    create_commit(&repo, "HEAD", 30);
    assert_one_uncovered_commit(&repo, "touch HEAD");
    repo.get_doctor_findings("this repo").assert_contains("touch HEAD").assert_not_contains("fail ");
}

#[test]
fn gate_ignores_literal_pathspec_variable() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file(".director.toml", "[gate]\npaths = [\"*.rs\"]\n");
    create_commit(&repo, "main.rs", 0);
    assert_one_uncovered_commit(&repo.with_env("GIT_LITERAL_PATHSPECS", "1"), "touch main.rs");
}

#[test]
fn gate_ignores_pushed_commits_of_others_without_user_email() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.run_git("update-ref refs/remotes/origin/main HEAD");
    create_commit(&repo, "unpushed", 0);
    repo.run_git("config --global --unset user.email");
    assert_one_uncovered_commit(&repo, "touch unpushed");
    repo.with_env("EMAIL", "dev@git.example").run_director("gate").assert_failure(1, "2 commit(s)");
}

#[test]
fn doctor_lists_only_commits_after_adoption() {
    let repo = TestEnvironment::new().create_repo("api");
    create_commit(&repo, "earlier", -30);
    repo.adopt_repo();
    repo.get_doctor_findings("this repo").assert_not_contains("recent commit");
    create_commit(&repo, "later", 30);
    repo.get_doctor_findings("this repo").assert_contains("1 recent commit").assert_contains("touch later");
}

#[test]
fn retracted_handoff_covers_no_commit() {
    let repo = TestEnvironment::with_adopted_repo();
    let handoff_id = repo.emit_event("handoff", "written in the wrong repo");
    repo.run_director("gate").assert_success();
    repo.run_director(&format!("retract {handoff_id} --why 'wrong repo'")).assert_success();
    assert_one_uncovered_commit(&repo, "start");
}

#[test]
fn restoring_old_handoff_keeps_coverage_of_newer_one() {
    let repo = TestEnvironment::with_adopted_repo();
    let old_id = create_id_seconds_ago(SECONDS_PER_DAY);
    let fields = json!({"workstream": repo.adopt_and_get_workstream_id(), "body": "yesterday's state"});
    repo.append_to_log(format_event_line(&old_id, "handoff", fields));
    repo.emit_event("handoff", "today's state");
    repo.run_director(&format!("reopen {old_id}")).assert_success();
    assert_eq!(repo.capture_stdout("gate"), "");
}
