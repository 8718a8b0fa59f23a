//! `install` and `uninstall`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::files::list_files;
use crate::support::fuzz::{get_seed_range, mutate_bytes};
use crate::support::{DIRECTOR_BINARY, TestEnvironment, TextAssertions};

const CLAUDE_SETTINGS: &str = ".claude/settings.json";
const CODEX_HOOKS: &str = ".codex/hooks.json";
const USER_SETTINGS: &str = r#"{
    "model": "opus",   "big": 1.50e3,
    "hooks": {
        "Stop": [ {"hooks": [{"type": "command", "command": "/usr/bin/env custom --x /opt/director/hooks/stop.sh"}]} ],
        "SessionEnd": [ ]
    },
    "permissions": {"allow": ["Bash(director show:*)"], "deny": ["caf\u00e9"]}
}"#;

fn list_hook_commands(settings: &Value, event_name: &str) -> Vec<String> {
    let mut commands = Vec::new();
    for group in settings["hooks"][event_name].as_array().unwrap() {
        for entry in group["hooks"].as_array().unwrap() {
            commands.push(entry["command"].as_str().unwrap().to_owned());
        }
    }
    commands
}

fn format_windows_settings() -> String {
    format!("\u{feff}{}\r\n", USER_SETTINGS.replace('\n', "\r\n").replace("    ", "\t"))
}

#[test]
fn install_is_idempotent_and_uninstall_restores_bytes() {
    let home = TestEnvironment::new();
    for original_text in [
        USER_SETTINGS,
        &format_windows_settings(),
        "{}",
        "{ }\n",
        "",
        "\n",
        r#"{"a":1}"#,
        "{\"hooks\":{\n},\"permissions\":{\"allow\":[]}}",
    ] {
        home.write_file(CLAUDE_SETTINGS, original_text);
        home.run_director("install").assert_success();
        let installed_text = home.read_file(CLAUDE_SETTINGS);
        assert_eq!(list_hook_commands(&home.read_json(CLAUDE_SETTINGS), "SessionStart").len(), 2);

        home.run_director("install").assert_success();
        assert_eq!(home.read_file(CLAUDE_SETTINGS), installed_text);
        home.run_director("uninstall").assert_success();
        assert_eq!(home.read_file(CLAUDE_SETTINGS), original_text);
    }
}

#[test]
fn pre_tool_hook_is_installed_only_for_claude_subagent_calls() {
    let home = TestEnvironment::new();
    home.run_director("install --claude --codex").assert_success();
    let groups = home.read_json(CLAUDE_SETTINGS)["hooks"]["PreToolUse"].take();
    assert_eq!(groups.as_array().unwrap().len(), 1);
    assert_eq!(groups[0]["matcher"], "Agent");
    assert_eq!(home.read_json(CODEX_HOOKS)["hooks"]["PreToolUse"], Value::Null);
}

#[test]
fn prompt_and_subagent_hooks_follow_user_entries_and_uninstall_restores_bytes() {
    let user_group = r#"[ {"matcher": "Agent", "hooks": [{"type": "command", "command": "mine"}]} ]"#;
    let original_text = format!(
        r#"{{"hooks": {{"UserPromptSubmit": {user_group}, "PreToolUse": {user_group}, "SubagentStart": {user_group}}}}}"#
    );
    for (flag, path) in [("--claude", CLAUDE_SETTINGS), ("--codex", CODEX_HOOKS)] {
        let home = TestEnvironment::new();
        home.write_file(path, &original_text);
        home.run_director(&format!("install {flag}")).assert_success();
        for event_name in ["UserPromptSubmit", "SubagentStart"] {
            let commands = list_hook_commands(&home.read_json(path), event_name);
            assert_eq!(commands[0], "mine");
            commands[1].assert_contains(&format!("_hook {}", event_name.to_lowercase()));
        }
        home.run_director(&format!("uninstall {flag}")).assert_success();
        assert_eq!(home.read_file(path), original_text);
    }
}

#[test]
fn doctor_reports_prompt_and_subagent_hooks_that_do_nothing() {
    let home = TestEnvironment::new();
    home.run_director("install").assert_success();
    home.get_doctor_findings("Claude Code").assert_contains("ran and passed the test");
    let settings = home.read_json(CLAUDE_SETTINGS);
    for event_name in ["UserPromptSubmit", "PreToolUse", "SubagentStart"] {
        let mut broken_settings = settings.clone();
        broken_settings["hooks"][event_name][0]["hooks"][0]["command"] = json!("true");
        home.write_file(CLAUDE_SETTINGS, broken_settings.to_string());
        home.get_doctor_findings("Claude Code").assert_contains(&format!("the {event_name} hook"));
    }
}

#[test]
fn install_preserves_crlf_line_endings() {
    let home = TestEnvironment::new();
    home.write_file(CLAUDE_SETTINGS, format_windows_settings());
    home.run_director("install").assert_success();
    home.read_file(CLAUDE_SETTINGS)
        .replace("\r\n", "")
        .assert_contains("SessionStart")
        .assert_not_contains("\n");
}

#[test]
fn install_and_uninstall_preserve_symlink_and_mode() {
    let home = TestEnvironment::new();
    let target_path = home.resolve_path("dotfiles/settings.json");
    home.write_file(&target_path, USER_SETTINGS);
    fs::set_permissions(&target_path, fs::Permissions::from_mode(0o640)).unwrap();
    home.create_symlink("../dotfiles/settings.json", CLAUDE_SETTINGS);

    home.run_director("install").assert_success();
    home.read_file(&target_path).assert_contains("SessionStart");
    home.run_director("uninstall").assert_success();
    assert_eq!(home.read_file(&target_path), USER_SETTINGS);
    assert!(home.resolve_path(CLAUDE_SETTINGS).is_symlink());
    assert_eq!(fs::metadata(target_path).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn install_and_uninstall_preserve_later_edits_to_untagged_entries() {
    let home = TestEnvironment::new();
    home.write_file(CLAUDE_SETTINGS, USER_SETTINGS);
    home.run_director("install").assert_success();
    // Claude Code drops the tag when it rewrites the file.
    let edited_text = home
        .read_file(CLAUDE_SETTINGS)
        .replace("opus", "sonnet")
        .replace(r#""_managedBy": "director""#, r#""timeout": 5"#)
        .replace(r#""_managedBy":"director""#, r#""timeout":5"#);
    edited_text.assert_not_contains("_managedBy");
    home.write_file(CLAUDE_SETTINGS, &edited_text);

    home.run_director("install").assert_success();
    assert_eq!(home.read_file(CLAUDE_SETTINGS), edited_text);
    home.run_director("uninstall").assert_success();
    assert_eq!(home.read_file(CLAUDE_SETTINGS), USER_SETTINGS.replace("opus", "sonnet"));
}

#[test]
fn install_replaces_go_director_entries_without_duplicates() {
    let home = TestEnvironment::new();
    let shim_entry =
        json!({"type": "command", "command": home.resolve_path(".claude/director/hooks/sessionstart.sh")});
    let tagged_entry = json!({"_managedBy": "director", "type": "command", "command": "/old/stop.sh"});
    let user_entry = json!({"type": "command", "command": "user-hook"});
    let go_settings = json!({"hooks": {
        "SessionStart": [{"matcher": "", "hooks": [shim_entry]}, {"matcher": "compact", "hooks": [shim_entry]}],
        "Stop": [{"matcher": "", "hooks": [user_entry, tagged_entry]}],
    }});
    home.write_file(CLAUDE_SETTINGS, go_settings.to_string());

    home.run_director("install").assert_success();
    let settings = home.read_json(CLAUDE_SETTINGS);
    assert_eq!(list_hook_commands(&settings, "SessionStart").len(), 2);
    assert_eq!(list_hook_commands(&settings, "Stop").len(), 2);

    home.run_director("uninstall").assert_success();
    assert_eq!(
        home.read_json(CLAUDE_SETTINGS),
        json!({"hooks": {"Stop": [{"matcher": "", "hooks": [user_entry]}]}})
    );
}

#[test]
fn install_allows_only_unprivileged_subcommands() {
    let home = TestEnvironment::new();
    home.run_director("install").assert_success();
    let permissions = home.read_json(CLAUDE_SETTINGS)["permissions"].to_string();
    permissions.assert_contains("director emit:");
    for subcommand in ["install", "plugin", "sync", "reply"] {
        permissions.assert_not_contains(subcommand);
    }
}

#[test]
fn install_changes_no_client_when_one_file_is_malformed() {
    let home = TestEnvironment::new();
    for malformed_text in ["{\"a\":1,}", "[]", "{\"hooks\":[]}", "{\"hooks\":{\"Stop\":{}}}", "// note\n{}"] {
        home.write_file(CODEX_HOOKS, malformed_text);
        home.run_director("install --all").assert_failure(1, "hooks.json");
        assert_eq!(home.read_file(CODEX_HOOKS), malformed_text);
        assert!(!home.resolve_path(".claude").exists());
    }
}

/// A client in a home whose path needs quoting, without director on its `PATH`.
struct InstalledClient {
    environment: TestEnvironment,
    session_start_command: String,
}

fn install_client_in_unusual_home() -> InstalledClient {
    let repo = TestEnvironment::with_home_name("it's a \"$home\" `x`").create_adopted_repo("api");
    repo.run_director("install --codex").assert_success();
    let settings = repo.read_json(repo.get_home_path(CODEX_HOOKS));
    let payload = json!({"session_id": "s", "cwd": repo.working_directory});
    InstalledClient {
        environment: repo.with_env("PATH", "/usr/bin:/bin").with_stdin(payload.to_string()),
        session_start_command: list_hook_commands(&settings, "SessionStart").remove(0),
    }
}

#[test]
fn installed_command_quotes_home_path() {
    let InstalledClient { environment, session_start_command } = install_client_in_unusual_home();
    environment
        .run_shell(&session_start_command)
        .assert_success()
        .stdout
        .assert_contains("additionalContext");
}

#[test]
fn installed_command_falls_back_to_binary_override() {
    let InstalledClient { environment, session_start_command } = install_client_in_unusual_home();
    fs::remove_file(environment.get_home_path("bin/director")).unwrap();
    let streams = environment
        .with_env("DIRECTOR_BIN", DIRECTOR_BINARY)
        .run_shell(&session_start_command)
        .assert_success();
    streams.stdout.assert_contains("additionalContext");
}

#[test]
fn installed_command_is_silent_without_binary_or_shims() {
    let InstalledClient { environment, session_start_command } = install_client_in_unusual_home();
    for removal_script in ["rm bin/director", "rm -r .claude"] {
        environment.with_home_directory().run_shell(removal_script).assert_success();
        let streams = environment.run_shell(&session_start_command).assert_success();
        assert_eq!(streams.stdout, "");
        assert_eq!(streams.stderr, "");
    }
}

#[test]
fn install_writes_commands_and_skills_in_each_client_syntax() {
    let home = TestEnvironment::new();
    home.run_director("install --all").assert_success();
    home.read_file(".claude/commands/director/handoff.md").assert_contains("`/director:complete`");
    home.read_file(".agents/skills/director-handoff/SKILL.md")
        .assert_contains("name: director-handoff")
        .assert_contains("`$director-complete`");
    home.read_file(".config/opencode/command/director-complete.md").assert_contains("$ARGUMENTS");
    home.read_file(".claude/skills/director-protocol/SKILL.md").assert_contains("Never edit the log");
}

#[test]
fn uninstall_keeps_other_clients_working() {
    let home = TestEnvironment::new();
    home.run_director("install --all").assert_success();
    home.run_director("uninstall --claude --codex").assert_success();
    home.capture_stdout("doctor").assert_contains("ok   OpenCode").assert_not_contains("Claude");
}

#[test]
fn uninstall_of_last_client_leaves_only_user_files() {
    let home = TestEnvironment::new();
    home.write_file(".codex/config.toml", "model = 'x'\n");
    for command_line in
        ["install --all", "uninstall --claude --codex", "uninstall --opencode --gemini --copilot"]
    {
        home.run_director(command_line).assert_success();
    }
    let mut remaining_paths = Vec::new();
    for directory in [".claude", ".codex", ".agents", ".config", ".gemini", ".copilot"] {
        remaining_paths.extend(list_files(&home.resolve_path(directory)));
    }
    assert_eq!(remaining_paths, [home.resolve_path(".codex/config.toml")]);
    assert_eq!(home.read_file(".codex/config.toml"), "model = 'x'\n");
}

#[test]
fn install_uses_directories_from_environment() {
    // Each variable, its value, and a file that it relocates.
    let overrides = [
        ("CLAUDE_CONFIG_DIR", "a", "a/settings.json"),
        ("DIRECTOR_HOOKS_DIR", "b/hooks", "b/hooks/stop.sh"),
        ("DIRECTOR_COMMANDS_DIR", "c", "c/adopt.md"),
        ("CODEX_HOME", "d", "d/hooks.json"),
        ("DIRECTOR_CODEX_SKILLS_DIR", "e", "e/director-adopt/SKILL.md"),
        ("OPENCODE_CONFIG_DIR", "f", "f/plugin/director.js"),
    ];
    let mut home = TestEnvironment::new();
    for (variable_name, directory, _) in overrides {
        home = home.with_env(variable_name, home.resolve_path(directory));
    }
    home.run_director("install --all").assert_success();
    home.run_director("install --settings project.json").assert_success();

    for (variable_name, _, expected_path) in overrides {
        assert!(home.resolve_path(expected_path).exists(), "{variable_name}");
    }
    assert!(!home.resolve_path(".claude").exists());
    home.read_file("project.json").assert_contains("b/bin/director");
}

#[test]
fn fuzzed_settings_file_is_restored_or_rejected_unchanged() {
    let home = TestEnvironment::new();
    let mut accepted_count = 0;
    for seed in get_seed_range(120) {
        let original_bytes = mutate_bytes(&mut Rng::with_seed(seed), USER_SETTINGS.as_bytes());
        home.write_file(CLAUDE_SETTINGS, &original_bytes);
        let install_output = home.run_director("install");
        if install_output.get_exit_code() == 0 {
            accepted_count += 1;
            assert_eq!(list_hook_commands(&home.read_json(CLAUDE_SETTINGS), "PostToolUse").len(), 1);
            home.run_director("uninstall").assert_success();
        } else {
            install_output.assert_failure(1, "settings.json");
        }
        assert_eq!(fs::read(home.resolve_path(CLAUDE_SETTINGS)).unwrap(), original_bytes, "seed {seed}");
    }
    assert!(accepted_count > 3);
}
