//! `doctor` fails whenever a session would get no digest, and names the fix.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::json;

use crate::support::events::{SECONDS_PER_DAY, create_id_seconds_ago, format_event_line, get_unix_seconds};
use crate::support::files::list_files;
use crate::support::{TestEnvironment, TextAssertions};

pub(crate) fn create_installed_repo(install_flags: &str) -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    repo.run_director(&format!("install {install_flags}")).assert_success();
    repo
}

/// Asserts that `doctor` fails, and returns its `FAIL` lines.
#[track_caller]
fn run_failing_doctor(environment: &TestEnvironment) -> String {
    let stdout = environment.run_director("doctor").assert_exit_code(1).stdout;
    stdout.split_inclusive('\n').filter(|line| line.starts_with("FAIL")).collect()
}

/// Reads the files of the hub and of the checkout, including `.git`. Omits the caches, which any read may fill.
fn read_hub_and_repo_files(repo: &TestEnvironment) -> BTreeMap<PathBuf, String> {
    let mut contents_by_path = BTreeMap::new();
    for directory in [&repo.get_hub_path(""), &repo.working_directory] {
        for path in list_files(directory) {
            if path.starts_with(repo.get_hub_path("cache")) {
                continue;
            }
            let content = fs::read(&path).unwrap().escape_ascii().to_string();
            contents_by_path.insert(path, content);
        }
    }
    contents_by_path
}

#[test]
fn doctor_passes_valid_install() {
    let repo = create_installed_repo("--claude --opencode");
    repo.get_session_context();
    repo.capture_stdout("doctor")
        .assert_contains("ok   Claude Code: 9 hook")
        .assert_contains("ok   OpenCode")
        .assert_contains("1 session")
        .assert_not_contains("FAIL");
}

#[test]
fn doctor_smoke_test_modifies_neither_hub_nor_repo() {
    let repo = create_installed_repo("--claude --opencode");
    repo.emit_event("decision", "x");
    repo.get_session_context();
    let original_files = read_hub_and_repo_files(&repo);
    repo.run_director("doctor").assert_success();
    assert_eq!(read_hub_and_repo_files(&repo), original_files);
}

#[test]
fn doctor_fails_without_install() {
    run_failing_doctor(&TestEnvironment::new()).assert_contains("director install");
}

#[test]
fn doctor_fails_when_hooks_are_disabled_by_environment() {
    let repo = create_installed_repo("").with_env("DIRECTOR_DISABLE", "1");
    run_failing_doctor(&repo).assert_contains("DIRECTOR_DISABLE");
}

#[test]
fn doctor_fails_when_client_config_directory_moved() {
    let repo = create_installed_repo("");
    run_failing_doctor(&repo.with_env("CLAUDE_CONFIG_DIR", repo.get_home_path("moved")))
        .assert_contains("moved/settings.json")
        .assert_contains(".claude/settings.json");
}

#[test]
fn doctor_fails_when_binary_override_is_missing() {
    let repo = create_installed_repo("");
    let missing_path = repo.get_home_path("missing-binary");
    run_failing_doctor(&repo.with_env("DIRECTOR_BIN", missing_path))
        .assert_contains("missing-binary")
        .assert_contains("FAIL Claude Code");
}

#[test]
fn doctor_fails_when_binary_override_is_outdated() {
    let repo = create_installed_repo("");
    repo.write_script("old", "[ \"$1\" = version ] && echo director 1.11.0; exit 0");
    let repo = repo.with_env("DIRECTOR_BIN", repo.resolve_path("old"));
    run_failing_doctor(&repo).assert_contains("FAIL Claude Code");
    repo.get_doctor_findings("binary").assert_contains("warn ").assert_contains("director 1.11.0");
}

#[test]
fn doctor_fails_when_settings_edit_breaks_hooks() {
    let repo = create_installed_repo("");
    let settings_path = repo.get_home_path(".claude/settings.json");
    let settings = repo.read_file(&settings_path);
    for (edited_settings, keyword) in [
        (settings.replacen('{', "{\"disableAllHooks\": true,", 1), "disableAllHooks"),
        (settings.replacen('{', "{\"env\": {\"DIRECTOR_DISABLE\": \"1\"},", 1), "DIRECTOR_DISABLE"),
        (settings.replace("SessionStart", "Other"), "SessionStart"),
        (settings.replace("_hook posttooluse", "version"), "heartbeat"),
        ("{}".to_owned(), ".claude/settings.json"),
    ] {
        repo.write_file(&settings_path, edited_settings);
        run_failing_doctor(&repo).assert_contains(keyword);
    }
}

/// Installs for Codex, with a `codex` program that fails, so that `doctor` reads the config file.
fn create_codex_repo() -> TestEnvironment {
    let repo = create_installed_repo("--codex");
    repo.write_script(repo.get_home_path("bin/codex"), "exit 1");
    repo
}

fn trust_codex_hooks(repo: &TestEnvironment) {
    let hooks_path = repo.get_home_path(".codex/hooks.json");
    let mut config = String::new();
    let entries = [
        "session_start:0",
        "session_start:1",
        "user_prompt_submit:0",
        "subagent_start:0",
        "post_tool_use:0",
        "stop:0",
        "session_end:0",
    ];
    for entry in entries {
        let hook_key = format!("{}:{entry}:0", hooks_path.display());
        config.push_str(&format!("[hooks.state.'{hook_key}']\ntrusted_hash = 'sha256:0'\n"));
    }
    repo.write_file(repo.get_home_path(".codex/config.toml"), config);
}

#[test]
fn doctor_fails_until_codex_hooks_are_trusted() {
    let repo = create_codex_repo();
    run_failing_doctor(&repo).assert_contains("SessionStart").assert_contains("/hooks");
    trust_codex_hooks(&repo);
    repo.run_director("doctor").assert_success();
}

#[test]
fn doctor_fails_when_codex_reports_modified_hooks() {
    let repo = create_codex_repo();
    trust_codex_hooks(&repo);
    let response = r#"{"id":2,"result":{"data":[{"hooks":[{"trustStatus":"modified"}]}]}}"#;
    // A server that exits before it has read the three requests can make writing them fail.
    repo.write_script(repo.get_home_path("bin/codex"), &format!("head -n 3 >/dev/null; echo '{response}'"));
    run_failing_doctor(&repo).assert_contains("FAIL Codex").assert_contains("trust");
}

#[test]
fn doctor_lists_commits_made_outside_sessions() {
    let repo = create_installed_repo("");
    // The first event dates the adoption.
    let first_id = create_id_seconds_ago(5 * SECONDS_PER_DAY);
    repo.append_to_log(format_event_line(&first_id, "note", json!({"body": "first"})));
    repo.capture_stdout("open").assert_contains("authoritative");
    repo.run_git("commit -q --allow-empty -m covered-commit");
    let author_time = get_unix_seconds() - 3 * SECONDS_PER_DAY;
    repo.run_git(&format!("commit -q --allow-empty -m uncovered-change --date '@{author_time} +0000'"));
    repo.capture_stdout("doctor")
        .assert_contains("uncovered-change")
        .assert_not_contains("covered-commit")
        .assert_contains("1 session");
}

#[test]
fn doctor_follows_custom_settings_path() {
    let repo = create_installed_repo("--settings .claude/settings.json");
    repo.capture_stdout("doctor").assert_contains("ok   Claude Code");
}

#[test]
fn doctor_fails_when_repo_settings_disable_hooks() {
    let repo = create_installed_repo("--settings .claude/settings.json");
    repo.write_file(".claude/settings.local.json", "{\"disableAllHooks\": true}");
    run_failing_doctor(&repo).assert_contains("settings.local.json").assert_contains("disableAllHooks");
}
