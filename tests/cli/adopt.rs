//! `adopt`, and repos that have not been adopted.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::{HOOK_NAMES, TestEnvironment, TextAssertions};

#[test]
fn adopt_creates_hub_accessible_only_to_owner() {
    let repo = TestEnvironment::with_adopted_repo();
    let mode = std::fs::metadata(repo.get_hub_path("")).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o700);
}

#[test]
fn adopt_fails_outside_git_repo() {
    TestEnvironment::new().run_director("adopt").assert_failure(1, "git init");
}

#[test]
fn adopt_direction_writes_role_table_to_charter() {
    let repo = TestEnvironment::new().create_repo("api");
    repo.run_director("adopt --direction").assert_success();
    repo.read_file(repo.get_charter_path())
        .assert_contains("| Role | Decides alone | Records where | Never decides |")
        .assert_contains("| Builders |")
        .assert_contains("would end");
}

#[test]
fn adopt_direction_links_to_existing_instruction_file() {
    let repo = TestEnvironment::new().create_repo("api");
    repo.write_file("AGENTS.md", "our rules\n");
    repo.run_director("adopt --direction").assert_success();
    assert!(repo.resolve_path("CLAUDE.md").is_symlink());
    assert_eq!(repo.read_file("CLAUDE.md"), "our rules\n");
}

#[test]
fn adopt_direction_keeps_edited_charter_and_prints_missing_sections() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file(repo.get_charter_path(), "edited\n");
    repo.capture_stderr("adopt --direction").assert_contains("## Who decides what");
    assert_eq!(repo.read_file(repo.get_charter_path()), "edited\n");
}

#[test]
fn queries_and_hooks_write_nothing_for_unadopted_repo() {
    let repo = TestEnvironment::new().create_repo("api");
    let original_listing = repo.run_shell("find .").assert_success().stdout;
    for subcommand in ["render", "status", "brief", "open-items", "log", "inbox", "board"] {
        repo.run_director(subcommand).assert_success();
    }
    for hook_name in HOOK_NAMES {
        assert_eq!(repo.run_hook(hook_name, json!({})), Value::Null);
    }
    assert_eq!(repo.run_shell("find .").assert_success().stdout, original_listing);
    assert!(!repo.get_hub_path("").exists());
}
