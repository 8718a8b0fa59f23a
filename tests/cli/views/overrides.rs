//! Plugins that replace built-in views through `[projections]` in the user's config.

use serde_json::json;

use super::install_template;
use crate::support::files::list_files_with_extension;
use crate::support::{TestEnvironment, TextAssertions, wait_until};

/// Creates a repo with one open item, in which `template` replaces all three replaceable views.
fn create_repo_with_override(template: &str) -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("open-item", "an open item");
    repo.write_config("[projections]\nrender = 'mine'\nstatus = 'mine'\nbrief = 'mine'\n");
    install_template(&repo, "mine", template);
    // A hook does not compile the template engine, so a command has to do that first.
    repo.write_file("warm-up.j2", "x");
    repo.run_director("view ./warm-up.j2").assert_success();
    repo
}

#[test]
fn override_replaces_command_output() {
    let repo = create_repo_with_override("MINE {{ open_items | length }}");
    for subcommand in ["render", "status", "brief"] {
        assert_eq!(repo.capture_stdout(subcommand), "MINE 1");
    }
}

#[test]
fn override_replaces_digest_in_session_context() {
    let repo = create_repo_with_override("MINE {{ open_items | length }}");
    repo.get_session_context().assert_contains("MINE 1").assert_not_contains("## open-items");
}

#[test]
fn override_does_not_affect_json() {
    let repo = create_repo_with_override("MINE");
    repo.capture_stdout("render --json").assert_contains("an open item").assert_not_contains("MINE");
}

#[test]
fn plugin_list_names_replaced_views() {
    create_repo_with_override("MINE")
        .capture_stdout("plugin list")
        .assert_contains("replaces render, brief, status")
        .assert_contains("board · built-in");
}

#[test]
fn plugin_remove_rejects_active_override() {
    let repo = create_repo_with_override("MINE");
    repo.run_director("plugin remove mine").assert_failure(2, "render");
    assert!(repo.get_config_path("plugins/mine.j2").exists());
}

#[test]
fn session_start_uses_builtin_digest_when_override_exceeds_budget() {
    create_repo_with_override("{{ 'x' * 20000 }}")
        .get_session_context()
        .assert_contains("mine")
        .assert_contains("budget")
        .assert_contains("an open item");
}

#[test]
fn failing_override_fails_render_and_is_reported_at_session_start() {
    let repo = create_repo_with_override("{{ nothing }}");
    repo.run_director("render").assert_failure(1, "mine.j2");
    let response = repo.run_hook("sessionstart", json!({}));
    response["systemMessage"].as_str().unwrap().assert_contains("mine.j2");
    response["hookSpecificOutput"].to_string().assert_contains("an open item");
}

#[test]
fn invalid_config_fails_render_but_not_session_start() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_config("[projections]\n\nrendr = \"x\"\n");
    let streams = repo.run_director("render").assert_failure(1, "config.toml");
    streams.stderr.assert_contains("line 3").assert_contains("rendr");
    repo.get_session_context().assert_contains("config.toml").assert_contains("## open-items");
}

#[test]
fn session_start_compiles_large_override_in_background() {
    let repo = TestEnvironment::with_adopted_repo();
    let cache_directory = repo.get_home_path("empty-cache");
    let repo = repo.with_env("XDG_CACHE_HOME", &cache_directory);
    repo.write_config("[projections]\nrender = 'mine'\n");
    install_template(&repo, "mine", "MINE");

    repo.get_session_context().assert_contains("compil").assert_contains("## open-items");
    // The built-in digest and the template engine.
    wait_until(|| list_files_with_extension(&cache_directory, "cwasm").len() == 2);
    repo.get_session_context().assert_contains("MINE");
}
