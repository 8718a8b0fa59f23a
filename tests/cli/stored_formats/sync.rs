//! Sync state, the failure record, and the files in the remote.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::fixture::{
    GONE_WORKSTREAM_ID, MAIN_WORKSTREAM_ID, assert_equal_except, compute_sha256_hex, find_event_id,
    get_workstream_status, list_key_paths, read_fixture, read_fixture_json, restore_checkout,
    restore_directory, restore_file, restore_hub,
};
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

const CHARTER_WARNING_POINTER: &str = "/projects/git.example-acme-web/charter_trouble";

/// The directory's name is the first 8 hex digits of the SHA-256 of the hub's path.
fn get_sync_path(repo: &TestEnvironment, relative_path: &str) -> PathBuf {
    let hub_hash = compute_sha256_hex(repo.get_home_path(".director").to_str().unwrap());
    repo.get_home_path(".local/share/director/sync").join(&hub_hash[..8]).join(relative_path)
}

fn restore_remote(environment: &TestEnvironment) {
    let home = environment.with_home_directory();
    home.write_config("[sync]\nauto = false\n");
    home.run_git("init -q --bare remote.git");
    home.with_stdin(read_fixture(&home, "sync/remote.fast-export"))
        .run_git("-C remote.git fast-import --quiet");
}

/// Restores the hub, all of its checkouts, the remote and the sync directory, as they were after a sync.
fn restore_connected_hub() -> TestEnvironment {
    let repo = restore_hub();
    restore_checkout(&repo.create_repo("web"), "web");
    repo.create_repo_without_remote("scratch");
    repo.create_worktree("finished");
    restore_remote(&repo);
    restore_directory(&repo, "sync/state", &get_sync_path(&repo, ""));

    let mirror_path = get_sync_path(&repo, "repo.git");
    repo.run_git(&format!("init -q --bare '{}'", mirror_path.display()));
    restore_file(&repo, "sync/mirror.gitconfig", mirror_path.join("config"));
    repo.run_git(&format!("--git-dir '{}' fetch -q origin", mirror_path.display()));
    repo
}

fn run_remote_git(repo: &TestEnvironment, command_line: &str) -> String {
    repo.with_home_directory().run_git(&format!("-C remote.git {command_line}"))
}

fn read_remote_json(repo: &TestEnvironment, remote_path: &str) -> Value {
    serde_json::from_str(&run_remote_git(repo, &format!("show director-sync:{remote_path}"))).unwrap()
}

/// Omits the record of what each `origin.json` contains, which is rebuilt under another key.
fn read_stored_state(repo: &TestEnvironment) -> Value {
    let mut state = read_fixture_json(repo, "sync/state/state.json");
    state.as_object_mut().unwrap().remove("remotes").unwrap();
    state
}

fn read_current_state(repo: &TestEnvironment) -> Value {
    let mut state = repo.read_json(get_sync_path(repo, "state.json"));
    state.as_object_mut().unwrap().remove("origins").unwrap();
    state
}

#[test]
fn sync_transfers_only_origin_evidence_with_stored_state() {
    let repo = restore_connected_hub();
    let stored_state = read_stored_state(&repo);
    for _ in 0..2 {
        assert_eq!(repo.capture_stdout("sync"), "up to date\n");
    }
    assert_eq!(run_remote_git(&repo, "rev-parse director-sync~").trim(), stored_state["commit"]);
    let changed_paths = run_remote_git(&repo, "diff --name-only director-sync~ director-sync");
    assert!(changed_paths.lines().all(|path| path.ends_with("/origin.json")), "{changed_paths}");
    assert_equal_except(&read_current_state(&repo), &stored_state, &["/commit", CHARTER_WARNING_POINTER]);
}

#[test]
fn sync_sends_only_new_event_with_stored_state() {
    let repo = restore_connected_hub();
    repo.emit_event("note", "new");
    repo.capture_stdout("sync").assert_contains("sent 1 event(s)").assert_not_contains("received");

    let stored_state = read_stored_state(&repo);
    let machine_id = stored_state["machine"].as_str().unwrap();
    run_remote_git(&repo, "diff --name-only director-sync~ director-sync")
        .assert_contains(&format!("projects/{TEST_PROJECT_KEY}/events/{machine_id}/"));
    let variable_pointers = [
        "/commit",
        "/activity",
        "/projects/git.example-acme-api/bytes",
        "/projects/git.example-acme-api/checksum",
        CHARTER_WARNING_POINTER,
    ];
    assert_equal_except(&read_current_state(&repo), &stored_state, &variable_pointers);
}

#[test]
fn sync_uses_stored_charter_merge_base() {
    let repo = restore_connected_hub();
    let base_path = get_sync_path(&repo, &format!("charters/{TEST_PROJECT_KEY}.md"));
    repo.write_file(repo.get_charter_path(), "Goal: edited\n");
    repo.run_director("sync").assert_success();
    assert_eq!(repo.read_file(repo.get_charter_path()), "Goal: edited\n");
    assert_eq!(repo.read_file(base_path), "Goal: edited\n");
}

#[test]
fn status_reports_stored_withheld_event_and_charter_conflict() {
    let repo = restore_connected_hub();
    repo.capture_stderr("status")
        .assert_contains(&find_event_id(&repo, "https://app:hunter2@db.example"))
        .assert_contains("git.example-acme-web/CHARTER.md");
}

#[test]
fn status_reports_stored_sync_failure() {
    let repo = restore_connected_hub();
    restore_file(&repo, "sync/failing.json", get_sync_path(&repo, "failing.json"));
    repo.capture_stderr("status").assert_contains("does not appear to be a git repository");
}

#[test]
fn failed_sync_preserves_stored_failure_time() {
    let repo = restore_connected_hub();
    let failure_path = get_sync_path(&repo, "failing.json");
    let mut stored_failure = read_fixture_json(&repo, "sync/failing.json");
    stored_failure["error"] = json!("an earlier error");
    repo.write_file(&failure_path, stored_failure.to_string());
    fs::remove_dir_all(repo.get_home_path("remote.git")).unwrap();
    repo.run_director("sync").assert_failure(1, "remote.git");

    let failure = repo.read_json(&failure_path);
    assert_equal_except(&failure, &stored_failure, &["/error"]);
    assert_ne!(failure["error"], stored_failure["error"]);
}

#[test]
fn sync_init_reads_stored_remote() {
    // Only the remote's `origin.json` links this URL to the project.
    let repo = TestEnvironment::new().create_repo("api-renamed");
    restore_remote(&repo);
    repo.run_director("sync init ../remote.git").assert_success();

    repo.capture_stdout("render")
        .assert_contains("Decided on the laptop")
        .assert_contains("Cursor pagination");
    repo.capture_stdout("charter").assert_contains("ship the API");
    assert_eq!(repo.adopt_and_get_workstream_id(), MAIN_WORKSTREAM_ID);
    let status = get_workstream_status(&repo, GONE_WORKSTREAM_ID);
    assert_eq!(status["machine"], "laptop");
    assert_eq!(status["state"], "gone");
}

/// Lists the remote's paths, with each generated id replaced by `ID`.
fn list_remote_path_patterns(repo: &TestEnvironment) -> BTreeSet<String> {
    let id_pattern = regex::Regex::new(r"\b[0-9A-Z]{26}\b|\b[0-9][0-9A-Z]{3}\b").unwrap();
    let listing = run_remote_git(repo, "ls-tree -r --name-only director-sync");
    listing.lines().map(|path| id_pattern.replace_all(path, "ID").into_owned()).collect()
}

#[test]
fn sync_writes_stored_remote_format() {
    let repo = restore_connected_hub();
    let machine_id = read_stored_state(&repo)["machine"].as_str().unwrap().to_owned();
    let json_paths = [
        format!("machines/{machine_id}.json"),
        format!("projects/{TEST_PROJECT_KEY}/origin.json"),
        format!("projects/{TEST_PROJECT_KEY}/workstreams.json"),
    ];
    let stored_files = json_paths.each_ref().map(|path| read_remote_json(&repo, path));
    let stored_path_patterns = list_remote_path_patterns(&repo);

    // An empty remote makes the hub publish everything again.
    run_remote_git(&repo, "update-ref -d refs/heads/director-sync");
    repo.run_director("sync").assert_success();

    let mut path_patterns = list_remote_path_patterns(&repo);
    // Readers of format version 1 ignore this file.
    path_patterns.retain(|path| !path.ends_with("/charter-revisions.json"));
    assert_eq!(path_patterns, stored_path_patterns);
    let [activity, origin, workstream_ids] = json_paths.each_ref().map(|path| read_remote_json(&repo, path));
    let [stored_activity, stored_origin, stored_workstream_ids] = stored_files;
    assert_eq!(activity, stored_activity);
    assert!(list_key_paths(&origin).is_superset(&list_key_paths(&stored_origin)));
    assert_eq!(workstream_ids["main"], stored_workstream_ids["main"]);
}
