//! `installed.json`, the clients' hook entries, the shims and the pre-push hook.

use std::fs;

use serde_json::json;

use super::fixture::{read_fixture, read_fixture_json, restore_file, restore_hub};
use crate::support::{TestEnvironment, TextAssertions};

const INSTALL_RECORDS: &str = ".local/share/director/installed.json";
const CLAUDE_SETTINGS: &str = ".claude/settings.json";
const CUSTOM_SETTINGS: &str = "custom.json";
const CODEX_HOOKS: &str = ".codex/hooks.json";
const OPENCODE_PLUGIN: &str = ".config/opencode/plugin/director.js";

/// Each fixture path, with its destination in the home directory.
const INSTALLED_SETTINGS: [(&str, &str); 3] = [
    ("install/installed/claude-settings.json", CLAUDE_SETTINGS),
    ("install/installed/custom-settings.json", CUSTOM_SETTINGS),
    ("install/installed/codex-hooks.json", CODEX_HOOKS),
];
const ORIGINAL_SETTINGS: [(&str, &str); 2] = [
    ("install/original/claude-settings.json", CLAUDE_SETTINGS),
    ("install/original/custom-settings.json", CUSTOM_SETTINGS),
];

/// Restores the hub and the installation, and returns the home directory.
fn restore_installation() -> TestEnvironment {
    let home = restore_hub().with_home_directory();
    for (fixture_path, destination) in INSTALLED_SETTINGS {
        restore_file(&home, fixture_path, destination);
    }
    restore_file(&home, "install/installed/opencode-plugin.js", OPENCODE_PLUGIN);
    restore_file(&home, "install/installed.json", INSTALL_RECORDS);
    for hook_name in ["sessionstart", "posttooluse", "stop", "sessionend"] {
        let shim = read_fixture(&home, &format!("install/shims/{hook_name}.sh"));
        home.write_executable(format!(".claude/director/hooks/{hook_name}.sh"), &shim);
    }
    home.create_symlink(home.get_home_path("bin/director"), ".claude/director/bin/director");
    home
}

fn install_stored_clients(home: &TestEnvironment) {
    home.run_director("install --claude --codex --opencode").assert_success();
    home.run_director(&format!("install --settings {CUSTOM_SETTINGS}")).assert_success();
}

/// Later versions add hook entries and rules, but each stored entry keeps its index and its contents.
#[track_caller]
fn assert_matches_stored_installation(home: &TestEnvironment) {
    for (fixture_path, destination) in INSTALLED_SETTINGS {
        let settings = home.read_json(destination);
        let stored_settings = read_fixture_json(home, fixture_path);
        for (event_name, stored_groups) in stored_settings["hooks"].as_object().unwrap() {
            for (index, stored_group) in stored_groups.as_array().unwrap().iter().enumerate() {
                assert_eq!(settings["hooks"][event_name][index], *stored_group, "{destination}");
            }
        }
        for rule in stored_settings["permissions"]["allow"].as_array().into_iter().flatten() {
            assert!(settings["permissions"]["allow"].as_array().unwrap().contains(rule), "{rule}");
        }
    }
    assert_eq!(home.read_json(INSTALL_RECORDS), read_fixture_json(home, "install/installed.json"));
}

#[test]
fn install_writes_stored_settings_and_records() {
    let home = TestEnvironment::new();
    for (fixture_path, destination) in ORIGINAL_SETTINGS {
        restore_file(&home, fixture_path, destination);
    }
    install_stored_clients(&home);
    assert_matches_stored_installation(&home);
}

/// Codex revokes its trust in a hook whose command line changes.
#[test]
fn install_preserves_stored_settings_and_records() {
    let home = restore_installation();
    install_stored_clients(&home);
    assert_matches_stored_installation(&home);
}

#[test]
fn uninstall_restores_original_settings_from_stored_records() {
    assert_uninstall_restores_original_settings(&restore_installation());
}

#[test]
fn uninstall_restores_original_settings_after_upgrade() {
    let home = restore_installation();
    install_stored_clients(&home);
    home.read_file(CODEX_HOOKS).assert_contains("UserPromptSubmit");
    assert_uninstall_restores_original_settings(&home);
}

#[track_caller]
fn assert_uninstall_restores_original_settings(home: &TestEnvironment) {
    home.run_director("uninstall --all").assert_success();
    home.run_director(&format!("uninstall --settings {CUSTOM_SETTINGS}")).assert_success();

    for (fixture_path, destination) in ORIGINAL_SETTINGS {
        assert_eq!(home.read_file(destination), read_fixture(home, fixture_path), "{destination}");
    }
    for removed_path in [CODEX_HOOKS, OPENCODE_PLUGIN, ".claude/director"] {
        assert!(!home.resolve_path(removed_path).exists(), "{removed_path}");
    }
}

#[test]
fn uninstall_recognizes_entry_by_stored_tag() {
    let home = restore_installation();
    home.write_file(CODEX_HOOKS, home.read_file(CODEX_HOOKS).replace("_hook", "edited"));
    home.run_director("uninstall --codex").assert_success();
    assert!(!home.resolve_path(CODEX_HOOKS).exists());
}

#[test]
fn doctor_reads_stored_client_names() {
    let home = restore_installation();
    for path in [CLAUDE_SETTINGS, CUSTOM_SETTINGS, CODEX_HOOKS, OPENCODE_PLUGIN] {
        fs::remove_file(home.resolve_path(path)).unwrap();
    }
    for client_name in ["Claude Code", "Codex", "OpenCode"] {
        home.get_doctor_findings(client_name).assert_contains("fail ");
    }
}

#[test]
fn doctor_follows_stored_custom_settings_path() {
    let home = restore_installation();
    fs::remove_file(home.resolve_path(CLAUDE_SETTINGS)).unwrap();
    home.get_doctor_findings("Claude Code").assert_contains("ok ").assert_not_contains("fail ");
}

/// Runs the stored Codex entries for one session, and checks the effect of each.
fn assert_stored_hook_commands_work(home: &TestEnvironment) {
    let hooks = home.read_json(CODEX_HOOKS)["hooks"].take();
    let payload = json!({
        "session_id": "s1",
        "cwd": home.resolve_path("api"),
        "last_assistant_message": "Decision: x",
    });
    let session = home.with_interactive_session("s1");
    let client = session.with_env("DIRECTOR_FLUSH_NUDGE_EVERY", "1").with_stdin(payload.to_string());
    for (event_name, expected_text) in
        [("SessionStart", "Cursor pagination"), ("PostToolUse", "director emit"), ("Stop", "\"block\"")]
    {
        let command = hooks[event_name][0]["hooks"][0]["command"].as_str().unwrap();
        client.run_shell(command).assert_success().stdout.assert_contains(expected_text);
    }
    client.run_shell(hooks["SessionEnd"][0]["hooks"][0]["command"].as_str().unwrap()).assert_success();
    home.read_file(home.get_hub_path("health/hook.log")).assert_contains("sessionend\tok=true\tsession=s1");
}

#[test]
fn stored_hook_commands_run_binary() {
    assert_stored_hook_commands_work(&restore_installation());
}

#[test]
fn stored_shims_run_binary_without_symlink() {
    let home = restore_installation();
    fs::remove_file(home.resolve_path(".claude/director/bin/director")).unwrap();
    assert_stored_hook_commands_work(&home);
}

#[test]
fn gate_install_replaces_block_of_stored_pre_push_hook() {
    let repo = restore_hub();
    let stored_hook = read_fixture(&repo, "install/pre-push");
    repo.write_executable(".git/hooks/pre-push", &stored_hook);
    repo.run_director("gate --install").assert_success();
    let hook = repo.read_file(".git/hooks/pre-push");
    assert_eq!(hook.matches("gate --pre-push").count(), 1);
    hook.assert_contains("director.gateBinary");
}

#[test]
fn stored_pre_push_hook_runs_gate() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_executable(".git/hooks/pre-push", &read_fixture(&repo, "install/pre-push"));
    repo.run_git("init -q --bare ../backup.git");
    repo.run_shell("git push -q ../backup.git main").assert_exit_code(1).stdout.assert_contains("start");
    repo.emit_event("handoff", "paused");
    repo.run_git("push -q ../backup.git main");
}

#[test]
fn stored_global_pre_push_hook_passes_other_repos() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_executable(repo.get_home_path("hooks/pre-push"), &read_fixture(&repo, "install/pre-push"));
    repo.run_git("config --global core.hooksPath ~/hooks");
    repo.run_git("init -q --bare ~/backup.git");
    repo.run_shell("git push -q ~/backup.git main").assert_failure(1, "no handoff covers");
    repo.create_repo("unadopted").run_git("push -q ~/backup.git main:unadopted");

    // This bare repo is inside the adopted worktree.
    repo.run_git("clone -q --bare . nested.git");
    repo.run_git("-C nested.git push -q ~/backup.git main:bare");

    repo.capture_stderr("gate --install").assert_contains("other repos");
    repo.create_adopted_repo("web").run_git("push -q ~/backup.git main:web");
    repo.run_shell("git push -q ~/backup.git main").assert_failure(1, "no handoff covers");
}

#[test]
fn doctor_reports_displaced_stored_pre_push_hook() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_executable(".git/hooks/pre-push", &read_fixture(&repo, "install/pre-push"));
    repo.get_doctor_findings("this repo").assert_not_contains("gate");
    repo.run_git("config core.hooksPath .husky/_");
    repo.get_doctor_findings("this repo").assert_contains("warn the gate was installed, but is gone");
}
