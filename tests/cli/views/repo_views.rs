//! Views that a repo's `.director.toml` declares, and `plugin trust`.

use super::install_template;
use crate::components::ComponentSpec;
use crate::support::{TestEnvironment, TextAssertions};

/// Creates a repo with an untrusted view, in a hub with a second project and a user's own override.
fn create_repo_with_view() -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    repo.create_repo("web").emit_event("decision", "the other project");
    install_template(&repo, "mine", "MINE");
    repo.write_config("[projections]\nrender = 'mine'\n");
    repo.write_file(".director.toml", "[projections]\nbrief = './tools/team.j2'\nrender = 'tools/team.j2'\n");
    repo.write_file("tools/team.j2", "TEAM sees {{ projects | length }}");
    repo
}

fn create_repo_with_trusted_view() -> TestEnvironment {
    let repo = create_repo_with_view();
    repo.with_directory("tools")
        .capture_stdout("plugin trust")
        .assert_contains("trusted brief = tools/team.j2");
    // A hook does not compile the template engine, so a command has to do that first.
    repo.capture_stdout("render").assert_contains("TEAM");
    repo
}

#[test]
fn untrusted_repo_view_is_ignored_with_hint() {
    let repo = create_repo_with_view();
    let streams = repo.run_director("render").assert_success();
    assert_eq!(streams.stdout, "MINE");
    streams.stderr.assert_contains("director plugin trust");
    repo.get_session_context().assert_not_contains("TEAM");
}

#[test]
fn trusted_repo_view_takes_precedence_in_session_context() {
    create_repo_with_trusted_view().get_session_context().assert_contains("TEAM sees 1");
}

#[test]
fn trusted_repo_view_renders_only_its_project_in_hub_brief() {
    create_repo_with_trusted_view()
        .with_home_directory()
        .capture_stdout("brief")
        .assert_contains("# director brief — fleet\n\nTEAM sees 1\n")
        .assert_contains("the other project");
}

#[test]
fn render_verify_includes_trusted_repo_view() {
    create_repo_with_trusted_view()
        .capture_stderr("render --verify")
        .assert_contains("verify tools/team.j2: ok");
}

#[test]
fn editing_repo_template_revokes_trust() {
    let repo = create_repo_with_trusted_view();
    repo.write_file("tools/team.j2", "TEAM changed");
    repo.get_session_context().assert_not_contains("TEAM");
    repo.with_home_directory().capture_stdout("brief").assert_not_contains("TEAM");
}

#[test]
fn editing_repo_component_revokes_trust_despite_same_size_and_time() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file("team.wasm", ComponentSpec::from_output("old").build());
    repo.write_file(".director.toml", "[projections]\nrender = './team.wasm'\n");
    repo.run_director("plugin trust").assert_success();
    // The second run uses the cached hash.
    for _ in 0..2 {
        assert_eq!(repo.capture_stdout("render").trim(), "old");
    }

    repo.write_file("new", ComponentSpec::from_output("new").build());
    repo.run_shell("touch -r team.wasm new && cp -p new team.wasm").assert_success();
    let streams = repo.run_director("render").assert_success();
    streams.stdout.assert_contains("# director render");
    streams.stderr.assert_contains("director plugin trust");
}

#[track_caller]
fn assert_repo_config_ignored(repo: &TestEnvironment, config: &str, keyword: &str) {
    repo.write_file(".director.toml", config);
    repo.run_director("plugin trust").assert_failure(2, "no views");
    repo.get_doctor_findings("this repo").assert_contains(keyword);
    repo.capture_stdout("brief").assert_contains("## outlook");
}

#[test]
fn repo_config_cannot_set_limits_commands_or_status_view() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file("team.j2", "x");
    assert_repo_config_ignored(&repo, "[plugins.x]\nfuel = 1", "plugins");
    assert_repo_config_ignored(&repo, "[notify]\ncommand = ['x']", "notify");
    assert_repo_config_ignored(&repo, "[projections]\nstatus = 'team.j2'", "projections.status");
}

#[test]
fn repo_config_cannot_name_file_outside_repo() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file("../external.j2", "x");
    repo.create_symlink("../external.j2", "link.j2");
    for path in ["../external.j2", "link.j2"] {
        for table in ["[projections]\nbrief", "[views.week]\npath"] {
            repo.write_file(".director.toml", format!("{table} = '{path}'"));
            repo.run_director("plugin trust").assert_failure(1, &format!("{path} is outside the repo"));
            repo.capture_stdout("brief").assert_contains("## outlook");
        }
    }
}
