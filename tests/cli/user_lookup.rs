//! Lookups in the password database, which crash a binary that links glibc statically.
//!
//! The crash needs a user that is not in `/etc/passwd` and a second NSS source, such as
//! `passwd: files systemd`.

use std::process::Command;

use crate::support::{CommandOutput, TestEnvironment, TextAssertions, run_to_completion};

/// Runs `command` without `HOME`. Every directory is overridden, so the real home is not used.
fn run_without_home(repo: &TestEnvironment, mut command: Command) -> CommandOutput {
    command.env_remove("HOME").env("DIRECTOR_HUB", repo.get_hub_path(""));
    for (name, directory) in [
        ("XDG_CONFIG_HOME", ".config"),
        ("XDG_CACHE_HOME", ".cache"),
        ("XDG_DATA_HOME", ".local/share"),
        ("XDG_STATE_HOME", ".local/state"),
        ("GIT_CONFIG_GLOBAL", ".gitconfig"),
    ] {
        command.env(name, repo.get_home_path(directory));
    }
    run_to_completion(command)
}

/// Runs director without `HOME`, under a uid that has no entry in the password database.
#[cfg(target_os = "linux")]
fn run_as_unknown_user(repo: &TestEnvironment, arguments: &[&str]) -> CommandOutput {
    let mut command = repo.build_command("unshare");
    command.args(["--user", "--map-user=54321", "director"]).args(arguments);
    run_without_home(repo, command)
}

#[track_caller]
fn assert_status_succeeded_or_requires_home(output: CommandOutput) {
    if output.get_exit_code() == 0 {
        output.assert_success().stdout.assert_contains("api-main-");
    } else {
        output.assert_failure(1, "HOME");
    }
}

#[test]
fn status_exits_normally_without_home() {
    let repo = TestEnvironment::with_adopted_repo();
    assert_status_succeeded_or_requires_home(run_without_home(&repo, repo.build_director_command("status")));
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs unshare and a user namespace"]
fn status_exits_normally_without_home_as_unknown_user() {
    let repo = TestEnvironment::with_adopted_repo();
    assert_status_succeeded_or_requires_home(run_as_unknown_user(&repo, &["status"]));
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs unshare and a user namespace"]
fn hook_exits_zero_without_home_as_unknown_user() {
    let repo = TestEnvironment::with_adopted_repo().with_stdin("{}");
    run_as_unknown_user(&repo, &["_hook", "sessionstart"]).assert_success();
}

#[test]
fn render_succeeds_with_unknown_user_in_gitconfig_condition() {
    // The repo is not adopted, so director reads the git config to find the remote.
    let repo = TestEnvironment::new().create_repo("api");
    repo.run_git("config --global 'includeIf.gitdir:~unknownuser/work/.path' work.gitconfig");
    repo.capture_stdout("render").assert_contains("git.example-acme-api");
}

#[test]
fn render_exits_normally_with_unknown_user_in_gitconfig_path() {
    let repo = TestEnvironment::new().create_repo("api");
    repo.run_git("config --global include.path '~unknownuser/work.gitconfig'");
    // Git itself rejects this file, so an error is acceptable.
    let exit_code = repo.run_director("render").get_exit_code();
    assert!(exit_code <= 1, "exit code {exit_code}");
}
