//! `--help`, `completions` and `man`.

use crate::support::{TestEnvironment, TextAssertions};

#[test]
fn help_groups_commands_and_has_examples() {
    TestEnvironment::new()
        .capture_stdout("--help")
        .assert_contains("Search the history:\n  log")
        .assert_contains("Examples:");
}

#[test]
fn missing_subcommand_prints_usage() {
    TestEnvironment::new().run_director("").assert_failure(2, "Usage:");
}

#[test]
fn unknown_subcommand_error_suggests_nearest() {
    TestEnvironment::new().run_director("stauts").assert_failure(2, "status");
}

#[test]
fn completions_include_flags_but_not_internal_commands() {
    let home = TestEnvironment::new();
    for shell in ["bash", "zsh", "fish"] {
        home.capture_stdout(&format!("completions {shell}"))
            .assert_contains("older-than")
            .assert_not_contains("_notify");
    }
}

#[test]
fn bash_completions_have_valid_syntax() {
    let home = TestEnvironment::new();
    home.with_stdin(home.capture_stdout("completions bash")).run_shell("bash -n").assert_success();
}

#[test]
fn man_page_includes_subcommand_flags() {
    TestEnvironment::new()
        .capture_stdout("man")
        .assert_contains(".TH director 1")
        .assert_contains("older\\-than");
}
