//! How the remote's projects are matched to the hub's.

use super::{connect_to_remote, create_machines, sync_machines};
use crate::support::files::{assert_no_file_contains, find_files_containing};
use crate::support::{TestEnvironment, TextAssertions};

const EARLY_DECISION: &str = "before the remote";

#[test]
fn sync_keeps_repos_with_same_default_key_separate() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    let first_url = "https://git.example/acme/api-web";
    let second_url = "https://git.example/acme-api/web";
    laptop.create_repo_with_remote("one", first_url).emit_event("decision", "of the first");
    desktop.create_repo_with_remote("other", second_url).emit_event("decision", "of the second");
    sync_machines(&[&laptop, &desktop, &laptop]);

    for machine in [&laptop, &desktop] {
        let first_digest = machine.create_repo_with_remote("a", first_url).capture_stdout("render");
        first_digest.assert_contains("of the first").assert_not_contains("second");
        let second_digest = machine.create_repo_with_remote("b", second_url).capture_stdout("render");
        second_digest.assert_contains("of the second").assert_not_contains("first");
    }
}

/// Two checkouts of the repo `web` that have synced as two projects, since the original has no remote.
struct SplitProject {
    original: TestEnvironment,
    clone: TestEnvironment,
    early_decision_id: String,
}

impl SplitProject {
    fn new() -> Self {
        let [laptop, desktop] = create_machines(["laptop", "desktop"]);
        let original = laptop.create_repo_without_remote("web");
        let clone = desktop.create_repo("web");
        let early_decision_id = original.emit_event("decision", EARLY_DECISION);
        clone.emit_event("decision", "in the clone");
        sync_machines(&[&original, &clone]);
        Self { original, clone, early_decision_id }
    }

    fn add_remote_and_sync(&self) {
        self.original.run_git("remote add origin https://git.example/acme/web");
        sync_machines(&[&self.clone, &self.original, &self.clone, &self.original]);
    }
}

#[test]
fn sync_merges_projects_after_remote_is_added() {
    let project = SplitProject::new();
    project.add_remote_and_sync();
    for repo in [&project.original, &project.clone] {
        repo.capture_stdout("render").assert_contains(EARLY_DECISION).assert_contains("in the clone");
        assert_eq!(repo.capture_stdout("board").lines().count(), 2);
    }
}

#[test]
fn redact_reaches_backup_of_merged_project() {
    let project = SplitProject::new();
    project.add_remote_and_sync();
    let hub_directory = project.clone.get_hub_path("");
    assert_eq!(find_files_containing(&hub_directory, EARLY_DECISION).len(), 2);
    project.clone.run_director(&format!("redact {}", project.early_decision_id)).assert_success();
    assert_no_file_contains(&hub_directory, EARLY_DECISION);
}

#[test]
fn project_merge_and_redact_keep_user_subdirectories() {
    let project = SplitProject::new();
    let hub_directory = project.clone.get_hub_path("");
    for entry in std::fs::read_dir(hub_directory.join("projects")).unwrap() {
        project.clone.write_file(entry.unwrap().path().join("notes/a.md"), "my own notes");
    }
    assert_eq!(find_files_containing(&hub_directory, "my own notes").len(), 3);

    project.add_remote_and_sync();
    project.clone.run_director(&format!("redact {}", project.early_decision_id)).assert_success();
    assert_eq!(find_files_containing(&hub_directory, "my own notes").len(), 3);
}

#[test]
fn sync_joins_clones_if_only_one_has_upstream() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    let fork = laptop.create_repo("shop");
    fork.run_git("remote add upstream https://git.example/vendor/shop");
    fork.emit_event("decision", "with upstream");
    let clone = desktop.create_repo("shop");
    clone.emit_event("decision", "without upstream");
    sync_machines(&[&fork, &clone, &fork]);
    for repo in [&fork, &clone] {
        repo.capture_stdout("render").assert_contains("with upstream").assert_contains("without upstream");
        assert_eq!(repo.capture_stdout("board").lines().count(), 2);
    }
}

#[test]
fn sync_joins_azure_devops_ssh_and_https_clones() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    let ssh_clone = laptop.create_repo_with_remote("shop", "git@ssh.dev.azure.com:v3/acme/web/shop");
    ssh_clone.emit_event("decision", "over ssh");
    let https_clone = desktop.create_repo_with_remote("shop", "https://dev.azure.com/acme/web/_git/shop");
    https_clone.adopt_repo();
    sync_machines(&[&ssh_clone, &https_clone]);
    https_clone.capture_stdout("render").assert_contains("over ssh");
}

/// Creates a repo without a remote under the key that the path `/workspace` has on every machine.
fn create_workspace_repo(machine: &TestEnvironment, root_subject: &str) -> TestEnvironment {
    let commit_date = "2026-01-01T00:00:00Z";
    let repo = machine
        .with_env("GIT_AUTHOR_DATE", commit_date)
        .with_env("GIT_COMMITTER_DATE", commit_date)
        .create_repo_without_remote("workspace");
    repo.run_git(&format!("commit -q --amend --allow-empty -m {root_subject}"));
    repo.write_file(".director/repo-key", "path-workspace-.git\n");
    repo
}

#[test]
fn sync_joins_repos_with_same_path_key_only_if_root_is_same() {
    let [laptop, desktop, server] = create_machines(["laptop", "desktop", "server"]);
    let original = create_workspace_repo(&laptop, "first");
    let unrelated = create_workspace_repo(&desktop, "second");
    let copy = create_workspace_repo(&server, "first");
    original.emit_event("decision", "of the original");
    unrelated.emit_event("decision", "of the unrelated");
    copy.adopt_repo();
    sync_machines(&[&original, &unrelated, &copy, &original]);
    for repo in [&original, &copy] {
        repo.capture_stdout("render").assert_contains("of the original").assert_not_contains("unrelated");
    }
    unrelated.capture_stdout("render").assert_contains("of the unrelated").assert_not_contains("original");
}

#[test]
fn reconnection_recognizes_project_of_unborn_repo() {
    let [laptop] = create_machines(["laptop"]);
    laptop.run_git("init -q ../unborn");
    laptop.with_directory("../unborn").emit_event("note", "x");
    sync_machines(&[&laptop]);
    connect_to_remote(&laptop, &laptop);
    sync_machines(&[&laptop]);
    assert_eq!(laptop.capture_stdout("board").lines().count(), 2);
}

#[test]
fn sync_does_not_record_origin_of_detached_copy() {
    let [laptop] = create_machines(["laptop"]);
    laptop.emit_event("decision", EARLY_DECISION);
    laptop.run_shell("cp -a . ../copy").assert_success();
    let copy = laptop.with_directory(laptop.get_home_path("copy"));
    copy.get_session_context();
    copy.run_git("remote set-url origin https://git.example/globex/blog");
    sync_machines(&[&laptop]);
    copy.capture_stdout("render").assert_not_contains(EARLY_DECISION);
}
