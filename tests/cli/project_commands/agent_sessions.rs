use super::create_two_projects;
use crate::support::TextAssertions;

#[test]
fn agent_cannot_archive_merge_or_detach() {
    let (api, _) = create_two_projects();
    let agent = api.with_env("DIRECTOR_SESSION_ID", "s1");
    for command_line in ["project archive web", "project merge web api", "project detach"] {
        agent.run_director(command_line).assert_failure(2, "an agent's session cannot");
    }
    let project_list = api.capture_stdout("project list");
    project_list
        .assert_not_contains("archived")
        .assert_not_contains("merged")
        .assert_not_contains("detached");
}

#[test]
fn agent_can_preview_merge_and_restore() {
    let (api, _) = create_two_projects();
    let agent = api.with_env("DIRECTOR_SESSION_ID", "s1");
    agent.capture_stdout("project merge web api --dry-run").assert_contains("would merge");
    api.run_director("project archive web").assert_success();
    agent.capture_stdout("project restore web").assert_contains("restored web");
}
