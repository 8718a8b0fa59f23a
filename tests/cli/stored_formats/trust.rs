//! `trust.json`.

use super::fixture::{read_fixture_json, restore_file, restore_hub};
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

fn restore_repo_view() -> TestEnvironment {
    let repo = restore_hub();
    restore_file(&repo, "trust/director.toml", ".director.toml");
    restore_file(&repo, "trust/team.j2", "team.j2");
    repo
}

#[test]
fn brief_runs_repo_view_with_stored_trust() {
    let repo = restore_repo_view();
    let expected_text = format!("Team brief of {TEST_PROJECT_KEY}");
    repo.capture_stdout("brief").assert_not_contains(&expected_text);

    restore_file(&repo, "trust/trust.json", repo.get_config_path("trust.json"));
    repo.capture_stdout("brief").assert_contains(&expected_text);
    // Outside the repo, the checkout is found by its stored path.
    repo.with_home_directory().capture_stdout("brief").assert_contains(&expected_text);
}

#[test]
fn plugin_trust_writes_stored_format() {
    let repo = restore_repo_view();
    repo.run_director("plugin trust").assert_success();
    assert_eq!(
        repo.read_json(repo.get_config_path("trust.json")),
        read_fixture_json(&repo, "trust/trust.json")
    );
}
