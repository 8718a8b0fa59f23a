//! `statusline` prints at most one line, and `install --statusline` never replaces the user's status line.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::json;

use crate::support::files::list_files;
use crate::support::{TestEnvironment, TextAssertions};

const SETTINGS_PATH: &str = ".claude/settings.json";
const USER_STATUS_LINE: &str =
    r#"{"statusLine": {"type": "command", "command": "director statusline; date"}}"#;

/// Returns an adopted repo and its workstream id.
fn create_repo() -> (TestEnvironment, String) {
    let repo = TestEnvironment::new().create_repo("api");
    let workstream_id = repo.adopt_and_get_workstream_id();
    (repo, workstream_id)
}

#[track_caller]
fn run_statusline(environment: &TestEnvironment) -> String {
    let streams = environment.run_director("statusline").assert_success();
    assert_eq!(streams.stderr, "");
    streams.stdout
}

/// Omits the caches, which any read may fill.
fn read_stored_files(repo: &TestEnvironment) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut contents_by_path = BTreeMap::new();
    for directory in [&repo.get_hub_path(""), &repo.working_directory] {
        for path in list_files(directory) {
            if !path.starts_with(repo.get_hub_path("cache")) {
                contents_by_path.insert(path.clone(), fs::read(path).unwrap());
            }
        }
    }
    contents_by_path
}

#[test]
fn statusline_counts_open_escalations_of_every_project() {
    let (repo, workstream_id) = create_repo();
    repo.emit_event("open-item", "not a question");
    assert_eq!(run_statusline(&repo), format!("{workstream_id}\n"));
    let question_id = repo.emit_escalation("Which region?");
    repo.create_adopted_repo("web").emit_escalation("Which font?");
    assert_eq!(run_statusline(&repo), format!("{workstream_id} · 2 questions waiting\n"));
    repo.run_director(&format!("resolve {question_id}")).assert_success();
    assert_eq!(run_statusline(&repo), format!("{workstream_id} · 1 question waiting\n"));
}

#[test]
fn statusline_prints_only_count_outside_adopted_repo() {
    let (repo, _) = create_repo();
    assert_eq!(run_statusline(&repo.with_home_directory()), "");
    repo.emit_escalation("Which region?");
    let missing_directory = repo.with_stdin(json!({"cwd": repo.get_home_path("deleted")}).to_string());
    for environment in [repo.with_home_directory(), repo.create_repo("web"), missing_directory] {
        assert_eq!(run_statusline(&environment), "1 question waiting\n");
    }
}

#[test]
fn statusline_prints_and_creates_nothing_without_hub() {
    let repo = TestEnvironment::new().create_repo("api");
    assert_eq!(run_statusline(&repo), "");
    assert!(!repo.get_hub_path("").exists());
    assert!(!repo.resolve_path(".director").exists());
}

#[test]
fn statusline_uses_directory_of_payload() {
    let (repo, workstream_id) = create_repo();
    let payload = json!({"session_id": "s1", "cwd": repo.working_directory, "model": {"id": "m"}});
    let home = repo.with_home_directory().with_stdin(payload.to_string());
    assert_eq!(run_statusline(&home), format!("{workstream_id}\n"));
}

#[test]
fn statusline_ignores_invalid_input() {
    let (repo, workstream_id) = create_repo();
    for input in [&b"{\"cwd\":"[..], b"{\"cwd\": 7}", b"null", b"\xff\x00"] {
        assert_eq!(run_statusline(&repo.with_stdin(input)), format!("{workstream_id}\n"));
    }
}

#[test]
fn statusline_exits_while_stdin_stays_open() {
    let (repo, workstream_id) = create_repo();
    for input in ["", "{}"] {
        let (reader, mut writer) = std::io::pipe().unwrap();
        writer.write_all(input.as_bytes()).unwrap();
        let output = repo.build_director_command("statusline").stdin(Stdio::from(reader)).output().unwrap();
        assert!(output.status.success());
        assert_eq!(output.stdout, format!("{workstream_id}\n").as_bytes());
    }
}

#[test]
fn statusline_on_new_branch_is_prompt_safe_and_modifies_no_file() {
    let (repo, _) = create_repo();
    repo.run_git("switch -q -c '$(id)`id`%F!'");
    let original_files = read_stored_files(&repo);
    let line = run_statusline(&repo);
    assert!(line.starts_with("api-id-id-F-"), "{line}");
    assert_eq!(read_stored_files(&repo), original_files);
}

#[test]
fn statusline_reports_unreadable_log_instead_of_partial_count() {
    let (repo, _) = create_repo();
    fs::create_dir_all(repo.get_hub_path("projects/other/log.ndjson")).unwrap();
    assert_eq!(run_statusline(&repo), "cannot read the hub: run director doctor\n");
}

#[test]
fn install_sets_status_line_only_with_flag() {
    let (repo, workstream_id) = create_repo();
    let settings_path = repo.get_home_path(SETTINGS_PATH);
    repo.run_director("install").assert_success();
    repo.read_file(&settings_path).assert_not_contains("statusLine");
    for command_line in ["install --statusline", "install --statusline", "install"] {
        repo.run_director(command_line).assert_success();
    }
    let settings = repo.read_json(&settings_path);
    let streams = repo.run_shell(settings["statusLine"]["command"].as_str().unwrap()).assert_success();
    assert_eq!(streams.stdout, format!("{workstream_id}\n"));
}

#[test]
fn uninstall_restores_settings_after_status_line() {
    let home = TestEnvironment::new();
    for original_text in ["{ }", "\n", "{\r\n\t\"model\": \"opus\"\r\n}", r#"{"hooks":{},"env":{}}"#] {
        home.write_file(SETTINGS_PATH, original_text);
        home.run_director("install --statusline").assert_success();
        home.run_director("uninstall").assert_success();
        assert_eq!(home.read_file(SETTINGS_PATH), original_text);
    }
}

#[test]
fn install_neither_replaces_nor_overrides_user_status_line() {
    let home = TestEnvironment::new();
    home.write_file(SETTINGS_PATH, USER_STATUS_LINE);
    for command_line in ["install --statusline", "install --statusline --settings api/.claude/settings.json"]
    {
        home.run_director(command_line).assert_failure(2, "already sets statusLine");
    }
    home.run_director("install").assert_success();
    home.run_director("uninstall").assert_success();
    assert_eq!(home.read_file(SETTINGS_PATH), USER_STATUS_LINE);
}

#[test]
fn install_rejects_status_line_for_other_client() {
    TestEnvironment::new().run_director("install --codex --statusline").assert_failure(2, "only Claude Code");
}
