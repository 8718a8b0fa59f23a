//! `.git/director.json`, the pins in `.director/`, and `origin.json`.

use std::fs;

use serde_json::json;

use super::fixture::{MAIN_WORKSTREAM_ID, read_fixture, read_fixture_json, restore_checkout, restore_hub};
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

#[test]
fn identity_cache_gives_project_key_and_workstream_id() {
    let repo = restore_hub();
    fs::remove_dir_all(repo.resolve_path(".director")).unwrap();
    repo.run_git("remote set-url origin https://git.example/acme/unrelated");

    let open_items = repo.run_director("open-items --json").parse_json();
    assert_eq!(open_items["project"], TEST_PROJECT_KEY);
    assert_eq!(open_items["workstream"], MAIN_WORKSTREAM_ID);
}

#[test]
fn identity_cache_gives_replaced_workstream_ids() {
    restore_hub().capture_stdout("open-items").assert_contains("Written under the replaced id");
}

#[test]
fn identity_cache_gives_pin_trust() {
    // The pin is untracked here, so only the cached result can mark it as untrusted.
    let repo = restore_hub().create_repo("web");
    restore_checkout(&repo, "web");
    repo.read_file(".director/workstream-id").assert_contains("planted-main-");
    repo.adopt_and_get_workstream_id().assert_contains("web-main-");
}

#[test]
fn new_branch_preserves_identity_cache() {
    let repo = restore_hub();
    repo.run_git("switch -qc topic");
    let topic_workstream_id = repo.adopt_and_get_workstream_id();

    let mut expected_cache = read_fixture_json(&repo, "checkouts/api/director.json");
    expected_cache["workstreams"]["topic"] = json!(topic_workstream_id);
    expected_cache["verdicts"][MAIN_WORKSTREAM_ID] = json!(true);
    let cache = repo.read_json(".git/director.json");
    expected_cache["location"] = cache["location"].clone();
    assert_eq!(cache["location"]["path"], json!(repo.resolve_path(".git")));
    assert_eq!(cache, expected_cache);
}

#[test]
fn pins_give_project_key_and_workstream_id() {
    let repo = restore_hub();
    fs::remove_file(repo.resolve_path(".git/director.json")).unwrap();
    repo.run_git("remote set-url origin https://git.example/acme/unrelated");

    let open_items = repo.run_director("open-items --json").parse_json();
    assert_eq!(open_items["project"], TEST_PROJECT_KEY);
    assert_eq!(open_items["workstream"], MAIN_WORKSTREAM_ID);
}

#[test]
fn adopt_writes_stored_pins() {
    let repo = restore_hub();
    fs::remove_dir_all(repo.resolve_path(".director")).unwrap();
    repo.adopt_repo();
    for pin_name in ["repo-key", "workstream-id"] {
        let expected_pin = read_fixture(&repo, &format!("checkouts/api/pins/{pin_name}"));
        assert_eq!(repo.read_file(format!(".director/{pin_name}")), expected_pin);
    }
}

#[test]
fn origin_remotes_map_clone_to_project() {
    let clone = restore_hub().create_repo("api-renamed");
    assert_eq!(clone.run_director("render --json").parse_json()["project"], TEST_PROJECT_KEY);
}

#[test]
fn origin_path_maps_repo_without_remote_to_project() {
    let repo = restore_hub().create_repo_without_remote("scratch");
    assert_eq!(repo.run_director("render --json").parse_json()["project"], "scratch");
}

#[test]
fn adopt_writes_stored_origin_format() {
    let api_repo = TestEnvironment::with_adopted_repo();
    api_repo.run_git("remote set-url origin https://git.example/acme/api-renamed.git");
    api_repo.adopt_repo();
    let scratch_repo = api_repo.create_repo_without_remote("scratch");
    scratch_repo.write_file(".director/repo-key", "scratch\n");
    scratch_repo.adopt_repo();

    for project_key in [TEST_PROJECT_KEY, "scratch"] {
        let origin_path = format!("projects/{project_key}/origin.json");
        let expected_origin = read_fixture_json(&api_repo, &format!("hub/{origin_path}"));
        let origin = api_repo.read_json(api_repo.get_hub_path(&origin_path));
        for stored_key in ["remotes", "path"] {
            assert_eq!(origin[stored_key], expected_origin[stored_key]);
        }
    }
}
