//! Plugins in a session start: a replacement of `session`, the fallbacks, and the timeout.

use serde_json::json;

use super::install_template;
use crate::components::ComponentSpec;
use crate::support::log_generator::LogSpec;
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

const SECOND_PART_HOOK: &str = "sessionstartoverflow";

fn create_repo_with_override(builtin_name: &str, template: &str) -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_escalation("which region?");
    repo.write_config(&format!("[projections]\n{builtin_name} = 'mine'\n"));
    install_template(&repo, "mine", template);
    // A hook does not compile the template engine, so a command has to do that first.
    repo.write_file("warm-up.j2", "x");
    repo.run_director("view ./warm-up.j2").assert_success();
    repo
}

/// Creates a repo whose digest is the component `spec`, with so much fuel that only the timeout stops it.
fn create_repo_with_endless_digest(spec: &ComponentSpec) -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_escalation("which region?");
    repo.write_file(repo.get_config_path("plugins/endless.wasm"), spec.build());
    repo.write_config("[projections]\nrender = 'endless'\n[plugins.endless]\nfuel = 1_000_000_000_000_000\n");
    repo
}

/// Mail makes the hook of the second part load the views.
fn require_second_part(repo: &TestEnvironment) {
    repo.emit_event("note --to all", "a message");
}

#[track_caller]
fn assert_fallback(repo: &TestEnvironment, keyword: &str) {
    let response = repo.run_hook("sessionstart", json!({}));
    response["systemMessage"].as_str().unwrap().assert_contains("fell back").assert_contains(keyword);
    response["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .unwrap()
        .assert_contains("This is the built-in")
        .assert_contains("which region?");
}

#[test]
fn replacement_renders_whole_session_context() {
    assert_eq!(create_repo_with_override("session", "MINE").get_session_context(), "MINE");
}

#[test]
fn replacement_can_edit_builtin_session_view() {
    create_repo_with_override("session", "{{ view('session') | replace('## Charter', '## Goals') }}")
        .get_session_context()
        .assert_contains("## Goals")
        .assert_contains("director emit")
        .assert_contains("which region?");
}

#[test]
fn replacement_that_ignores_part_is_delivered_once() {
    let repo = create_repo_with_override("session", "MINE");
    require_second_part(&repo);
    assert_eq!(repo.get_session_context(), "MINE");
    assert!(repo.run_hook(SECOND_PART_HOOK, json!({})).is_null());
}

#[test]
fn failing_session_replacement_falls_back() {
    assert_fallback(&create_repo_with_override("session", "{{ missing }}"), "mine.j2");
}

#[test]
fn empty_replacement_falls_back_and_is_reported_by_doctor() {
    for builtin_name in ["render", "session"] {
        let repo = create_repo_with_override(builtin_name, " \n");
        assert_fallback(&repo, "the output is empty");
        repo.get_doctor_findings("this repo").assert_contains("the output is empty");
    }
}

#[test]
fn timeout_interrupts_host_call_loop() {
    let mut spec = ComponentSpec::from_charter_call(TEST_PROJECT_KEY);
    spec.body = format!("(loop {} (br 0))", spec.body);
    assert_fallback(&create_repo_with_endless_digest(&spec), "timeout of 900 ms");
}

#[test]
fn timeout_is_divided_between_two_parts() {
    let repo = create_repo_with_endless_digest(&ComponentSpec::from_body("(loop (br 0))"));
    require_second_part(&repo);
    assert_fallback(&repo, "timeout of 450 ms");
    assert!(repo.run_hook(SECOND_PART_HOOK, json!({})).is_null());
}

#[test]
fn timeout_interrupts_composed_view() {
    let repo = create_repo_with_override("session", "{{ view('endless') }}");
    repo.write_file(
        repo.get_config_path("plugins/endless.wasm"),
        ComponentSpec::from_body("(loop (br 0))").build(),
    );
    let fuel = "fuel = 1_000_000_000_000_000";
    repo.write_config(&format!(
        "[projections]\nsession = 'mine'\n[plugins.mine]\n{fuel}\n[plugins.endless]\n{fuel}\n"
    ));
    assert_fallback(&repo, "timeout of 900 ms");
}

#[test]
fn plugin_does_not_build_large_search_index_at_session_start() {
    let repo = create_repo_with_override("render", "{{ search('cache') | length }}");
    LogSpec::new(6000, 1).write_log(&repo.get_log_path());
    let response = repo.run_hook("sessionstart", json!({}));
    response["systemMessage"].as_str().unwrap().assert_contains("the search index is still being built");
}
