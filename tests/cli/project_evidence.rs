//! Which evidence makes two repos one project.

use serde_json::{Value, json};

use crate::support::{TEST_PROJECT_KEY, TEST_REMOTE_URL, TestEnvironment, TextAssertions};

const DECISION: &str = "decided in the first repo";
const OTHER_URL: &str = "https://git.example/globex/blog";

fn create_repo_with_decision() -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("decision", DECISION);
    repo
}

fn copy_repo(repo: &TestEnvironment) -> TestEnvironment {
    repo.run_shell("cp -a . ../copy").assert_success();
    repo.with_directory(repo.get_home_path("copy"))
}

fn clone_repo(
    repo: &TestEnvironment,
    directory: &str,
    origin_url: &str,
    upstream_url: &str,
) -> TestEnvironment {
    repo.run_git(&format!("clone -q . ../{directory}"));
    let clone = repo.with_directory(repo.get_home_path(directory));
    clone.run_git(&format!("remote set-url origin {origin_url}"));
    clone.run_git(&format!("remote add upstream {upstream_url}"));
    clone
}

/// Removes what director 2.0.0 did not store.
fn downgrade_to_format_1(repo: &TestEnvironment) {
    let mut cache = repo.read_json(".git/director.json");
    cache.as_object_mut().unwrap().remove("location").unwrap();
    repo.write_file(".git/director.json", cache.to_string());
    let origin_path = repo.get_hub_path(&format!("projects/{}/origin.json", cache["key"].as_str().unwrap()));
    repo.write_file(&origin_path, json!({"remotes": repo.read_json(&origin_path)["remotes"]}).to_string());
}

#[track_caller]
fn assert_shares_ledger(repo: &TestEnvironment) {
    repo.adopt_repo();
    repo.capture_stdout("render").assert_contains(DECISION);
}

#[track_caller]
fn assert_has_own_ledger(repo: &TestEnvironment) {
    assert_eq!(repo.run_hook("sessionstart", json!({})), Value::Null);
    repo.emit_event("decision", "decided in the second repo");
    repo.capture_stdout("render").assert_contains("the second repo").assert_not_contains(DECISION);
}

#[test]
fn copy_with_new_origin_gets_own_project_and_pins() {
    let repo = create_repo_with_decision();
    let copy = copy_repo(&repo);
    copy.get_session_context().assert_contains(DECISION);
    copy.run_git(&format!("remote set-url origin {OTHER_URL}"));

    assert_has_own_ledger(&copy);
    assert_eq!(copy.read_file(".director/repo-key"), "git.example-globex-blog\n");
    assert!(copy.read_file(".director/workstream-id").starts_with("copy-main-"));
    repo.capture_stdout("render").assert_contains(DECISION).assert_not_contains("the second repo");
}

#[test]
fn copy_of_format_1_checkout_with_new_origin_gets_own_project() {
    let repo = create_repo_with_decision();
    downgrade_to_format_1(&repo);
    let copy = copy_repo(&repo);
    copy.run_git(&format!("remote set-url origin {OTHER_URL}"));
    assert_has_own_ledger(&copy);
}

#[test]
fn copy_with_new_git_directory_gets_own_project() {
    let copy = copy_repo(&create_repo_with_decision());
    copy.run_shell("rm -rf .git && git init -q").assert_success();
    assert_has_own_ledger(&copy);
}

#[test]
fn copy_that_has_written_keeps_project_when_remote_is_renamed() {
    let copy = copy_repo(&create_repo_with_decision());
    copy.emit_event("note", "x");
    copy.run_git(&format!("remote set-url origin {OTHER_URL}"));
    assert_shares_ledger(&copy);
}

#[test]
fn moved_repo_keeps_project_when_remote_is_renamed() {
    let repo = create_repo_with_decision();
    repo.run_git(&format!("remote set-url origin {OTHER_URL}"));
    repo.with_home_directory().run_shell("mv api moved").assert_success();
    assert_shares_ledger(&repo.with_directory(repo.get_home_path("moved")));
}

#[test]
fn fork_joins_project_of_its_upstream() {
    let repo = create_repo_with_decision();
    assert_shares_ledger(&clone_repo(&repo, "fork", "https://git.example/me/api", TEST_REMOTE_URL));
}

#[test]
fn repo_with_same_upstream_and_other_root_gets_own_project() {
    let other = create_repo_with_decision().create_repo_with_remote("other", "https://git.example/me/api");
    other.run_git("commit -q --amend --allow-empty -m unrelated");
    other.run_git(&format!("remote add upstream {TEST_REMOTE_URL}"));
    assert_has_own_ledger(&other);
}

fn create_first_product(template: &TestEnvironment) -> TestEnvironment {
    let product = clone_repo(template, "one", "https://git.example/one/app", TEST_REMOTE_URL);
    product.emit_event("decision", DECISION);
    product
}

#[test]
fn products_cloned_from_one_template_get_separate_projects() {
    let template = TestEnvironment::new().create_repo("api");
    create_first_product(&template);
    assert_has_own_ledger(&clone_repo(&template, "two", "https://git.example/two/app", TEST_REMOTE_URL));
}

#[test]
fn format_1_project_admits_its_own_clone_but_no_other_product() {
    let template = TestEnvironment::new().create_repo("api");
    downgrade_to_format_1(&create_first_product(&template));
    assert_has_own_ledger(&clone_repo(&template, "two", "https://git.example/two/app", TEST_REMOTE_URL));
    assert_shares_ledger(&clone_repo(&template, "again", "https://git.example/one/app", TEST_REMOTE_URL));
}

#[test]
fn each_new_repo_at_reused_path_gets_own_project() {
    let home = TestEnvironment::new();
    for _ in 0..3 {
        home.run_shell("rm -rf api && git init -q api").assert_success();
        let repo = home.with_directory("api");
        assert_has_own_ledger(&repo);
        repo.emit_event("decision", DECISION);
    }
}

#[test]
fn repo_without_remote_keeps_project_after_loss_of_stored_identity() {
    let repo = TestEnvironment::new().create_repo_without_remote("api");
    repo.emit_event("decision", DECISION);
    repo.run_shell("rm -r .director .git/director.json").assert_success();
    assert_shares_ledger(&repo);
}

#[test]
fn remotes_that_differ_in_case_share_project() {
    assert_shares_ledger(
        &create_repo_with_decision().create_repo_with_remote("b", "git@git.example:Acme/API"),
    );
}

#[test]
fn remote_rewritten_to_host_alias_shares_project() {
    let clone = create_repo_with_decision().create_repo_with_remote("clone", TEST_REMOTE_URL);
    clone.run_git("config url.git@work-alias:.insteadOf https://git.example/");
    assert_shares_ledger(&clone);
}

#[test]
fn git_failure_does_not_mark_pin_untrusted_permanently() {
    let repo = TestEnvironment::new().create_repo("api");
    repo.write_file(".director/workstream-id", "pinned-main-00000000\n");
    repo.write_script(
        repo.get_home_path("bin/git"),
        "echo 'fatal: detected dubious ownership' >&2; exit 128",
    );
    repo.emit_event("note", "x");
    std::fs::remove_file(repo.get_home_path("bin/git")).unwrap();
    assert_eq!(repo.adopt_and_get_workstream_id(), "pinned-main-00000000");
}

#[test]
fn adopted_repo_starts_no_git_process() {
    let repo = create_repo_with_decision();
    repo.write_script(repo.get_home_path("bin/git"), "touch \"$HOME/git-started\"; exit 1");
    repo.emit_event("note", "x");
    repo.capture_stdout("render").assert_contains(TEST_PROJECT_KEY);
    assert!(!repo.get_home_path("git-started").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn path_and_branch_that_are_not_utf8_are_not_gone() {
    let home = TestEnvironment::new();
    let script = r#"name=$(printf 'caf\351') && git init -q "$name" && cd "$name" &&
        git commit -q --allow-empty -m start && git switch -qc "$name" && director adopt &&
        git switch -q main && git worktree add -q ../task && cd ../task && director emit --type note x"#;
    home.run_shell(script).assert_success();
    let status = home.capture_stdout("status");
    assert_eq!(status.matches(" · active · ").count(), 2, "{status}");
}
