//! A plugin's description, version and typed options.

use super::install_template;
use crate::support::{TestEnvironment, TextAssertions};

const TEMPLATE: &str = r#"{#- manifest
description = "The last days"
version = "1.2.0"
[options]
days = { default = 7, description = "The length of the period" }
short = { default = true }
-#}
{{ options.days * 2 }} {{ "short" if options.short else "long" }}"#;

fn create_repo_with_plugin() -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    install_template(&repo, "week", TEMPLATE);
    repo
}

#[test]
fn options_have_declared_types_and_defaults() {
    let repo = create_repo_with_plugin();
    assert_eq!(repo.capture_stdout("view week"), "14 short");
    assert_eq!(repo.capture_stdout("view week --set days=3 --set short=false"), "6 long");
}

#[test]
fn unknown_option_is_refused_with_suggestion() {
    let streams =
        create_repo_with_plugin().run_director("view week --set dayz=3").assert_failure(2, "\"dayz\"");
    streams.stderr.assert_contains("days");
}

#[test]
fn option_of_wrong_type_is_refused() {
    create_repo_with_plugin().run_director("view week --set days=many").assert_failure(2, "integer");
}

#[test]
fn builtin_view_accepts_no_host_data_as_option() {
    TestEnvironment::with_adopted_repo()
        .run_director("view inbox --set ids=1")
        .assert_failure(2, "unknown option");
}

#[test]
fn help_shows_manifest() {
    create_repo_with_plugin()
        .capture_stdout("view week --help")
        .assert_contains("week 1.2.0: The last days")
        .assert_contains("days=<integer> The length of the period [default: 7]");
}

#[test]
fn plugin_list_shows_manifest() {
    let repo = create_repo_with_plugin();
    repo.capture_stdout("plugin list").assert_contains("1.2.0 · The last days · options days=7, short=true");
    repo.capture_stdout("plugin list --json").assert_contains("The length of the period");
}

#[test]
fn invalid_manifest_is_reported() {
    let repo = TestEnvironment::with_adopted_repo();
    install_template(&repo, "bad", "{# manifest\ndescriptoin = 'x'\n#}");
    repo.run_director("view bad").assert_failure(1, "descriptoin");
}
