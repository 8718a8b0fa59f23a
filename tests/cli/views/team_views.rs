//! Named views and options in `.director.toml`, what trust covers, and checks without trust.

use super::install_template;
use crate::support::{TestEnvironment, TextAssertions};

const BRIEF_CONFIG: &str = "[projections]\nbrief = 'team.j2'\n";
const NAMED_VIEW_CONFIG: &str = "[views.week]\npath = 'team.j2'\noptions = { days = 7 }\n";

fn create_repo(config: &str, template: &str) -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file(".director.toml", config);
    repo.write_file("team.j2", template);
    repo
}

fn create_trusted_repo(config: &str, template: &str) -> TestEnvironment {
    let repo = create_repo(config, template);
    repo.run_director("plugin trust").assert_success();
    repo
}

fn create_fresh_clone(config: &str, template: &str) -> TestEnvironment {
    let repo = TestEnvironment::new().create_repo("api");
    repo.write_file(".director.toml", config);
    repo.write_file("team.j2", template);
    repo
}

#[test]
fn named_view_runs_with_its_options_only_after_trust() {
    let repo = create_repo(NAMED_VIEW_CONFIG, "days: {{ options.days }}");
    repo.run_director("view week").assert_failure(2, "director plugin trust");
    repo.capture_stdout("plugin trust").assert_contains("trusted week");
    assert_eq!(repo.capture_stdout("view week"), "days: 7");
    assert_eq!(repo.capture_stdout("view week --set days=1"), "days: 1");
    repo.capture_stdout("plugin list").assert_contains("week · repo, trusted");
}

#[test]
fn named_view_cannot_read_hub() {
    let repo = create_trusted_repo(NAMED_VIEW_CONFIG, "x");
    repo.run_director("view week --all-projects").assert_failure(2, "not installed");
}

#[test]
fn named_view_does_not_shadow_users_replacement() {
    let repo = create_trusted_repo(NAMED_VIEW_CONFIG, "TEAM");
    install_template(&repo, "week", "MINE");
    repo.write_config("[projections]\nrender = 'week'\n");
    assert_eq!(repo.capture_stdout("render"), "MINE");
}

#[test]
fn replacement_gets_options_and_loses_trust_when_they_change() {
    let repo = create_trusted_repo(
        &format!("{BRIEF_CONFIG}[views.brief.options]\ntitle = 'A'"),
        "={{ options.title }}=",
    );
    repo.capture_stdout("brief").assert_contains("=A=");
    repo.write_file(".director.toml", format!("{BRIEF_CONFIG}[views.brief.options]\ntitle = 'B'"));
    repo.capture_stdout("brief").assert_contains("## outlook");
}

#[test]
fn repo_replaces_session_view() {
    let repo = create_trusted_repo("[projections]\nsession = 'team.j2'\n", "TEAM");
    assert_eq!(repo.get_session_context(), "TEAM");
}

#[test]
fn limit_of_named_view_is_ignored_with_warning() {
    let repo = create_trusted_repo(&format!("{NAMED_VIEW_CONFIG}fuel = 1\n"), "TEAM");
    assert_eq!(repo.capture_stdout("view week"), "TEAM");
    repo.get_doctor_findings("this repo").assert_contains("views.week.fuel");
}

#[test]
fn trust_survives_line_endings_comments_and_gate_edit() {
    let repo = create_trusted_repo(BRIEF_CONFIG, "TEAM\nbrief\n");
    repo.write_file("team.j2", "TEAM\r\nbrief\r\n");
    repo.write_file(
        ".director.toml",
        "# ours\r\n[gate]\r\npaths = ['src']\r\n[projections]\r\nbrief = \"team.j2\"\r\n",
    );
    repo.capture_stdout("brief").assert_contains("TEAM\nbrief\n");
}

#[test]
fn editing_included_file_revokes_trust() {
    let repo = create_repo(BRIEF_CONFIG, "{% include 'part.j2' %}");
    repo.write_file("part.j2", "TEAM old\n");
    repo.run_director("plugin trust").assert_success();
    repo.capture_stdout("brief").assert_contains("TEAM old");
    repo.write_file("part.j2", "TEAM new\n");
    repo.capture_stdout("brief").assert_not_contains("TEAM");
    repo.capture_stdout("plugin trust").assert_contains("+++ b/part.j2\n@@ -1 +1 @@\n-TEAM old\n+TEAM new\n");
}

#[test]
fn trust_prints_changes_of_settings_and_template() {
    let repo = create_trusted_repo(NAMED_VIEW_CONFIG, "old\n");
    repo.capture_stdout("plugin trust").assert_not_contains("+++");
    repo.write_file(".director.toml", NAMED_VIEW_CONFIG.replace('7', "3"));
    repo.write_file("team.j2", "new\n");
    repo.capture_stdout("plugin trust")
        .assert_contains("+options.\"days\" = 3\n")
        .assert_contains("-old\n+new\n");
}

#[test]
fn trust_rejects_view_that_fails_on_sample_data() {
    let repo = create_repo(BRIEF_CONFIG, "{% for entry in %}");
    repo.run_director("plugin trust").assert_failure(1, "syntax error");
    assert!(!repo.get_config_path("trust.json").exists());
}

#[test]
fn users_brief_gets_hub_whatever_repos_configure() {
    let repo = create_trusted_repo(BRIEF_CONFIG, "TEAM");
    repo.create_adopted_repo("web");
    install_template(&repo, "mine", "MINE {{ projects | length }}");
    repo.write_config("[projections]\nbrief = 'mine'\n");
    assert_eq!(repo.capture_stdout("brief"), "MINE 2");
}

#[test]
fn verify_checks_untrusted_view_without_hub_and_prints_none_of_its_output() {
    let repo = create_fresh_clone("[projections]\nrender = 'team.j2'\n", "TEAM {{ open_items[0].body }}");
    let streams = repo.run_director("render --verify").assert_success();
    streams
        .stderr
        .assert_contains("verify team.j2 (not trusted, on sample data): ok")
        .assert_not_contains("TEAM");
    streams.stdout.assert_not_contains("TEAM");
    assert!(!repo.get_config_path("trust.json").exists());
}

#[test]
fn verify_fails_for_faulty_untrusted_view() {
    let config = "[projections]\nrender = 'team.j2'\n";
    create_fresh_clone(config, "{{ 'x' * 9900 }}")
        .run_director("render --verify")
        .assert_failure(1, "budget");
    let repo = create_fresh_clone("[projections]\nbrief = 'absent.j2'\n", "");
    repo.run_director("render --verify").assert_failure(1, "verify .director.toml");
}
