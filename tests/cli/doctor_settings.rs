//! `doctor` fails if a client's own settings disable the hooks or select another hub, and only then.

use serde_json::{Value, json};

use crate::doctor::create_installed_repo;
use crate::support::{TestEnvironment, TextAssertions};

const PROJECT_SETTINGS_PATH: &str = ".claude/settings.json";
const LOCAL_SETTINGS_PATH: &str = ".claude/settings.local.json";

#[track_caller]
fn assert_check_passes(repo: &TestEnvironment, topic: &str) {
    repo.get_doctor_findings(topic).assert_contains("hook(s) ran").assert_not_contains("fail ");
}

#[track_caller]
fn assert_check_fails(repo: &TestEnvironment, topic: &str, expected_text: &str) {
    let findings = repo.get_doctor_findings(topic);
    let has_failure = findings.lines().any(|line| line.starts_with("fail ") && line.contains(expected_text));
    assert!(has_failure, "{findings}");
}

fn set_user_setting(repo: &TestEnvironment, key: &str, value: Value) {
    let path = repo.get_home_path(".claude/settings.json");
    let mut settings = repo.read_json(&path);
    settings[key] = value;
    repo.write_file(path, settings.to_string());
}

#[test]
fn claude_fails_when_settings_select_another_hub() {
    let repo = create_installed_repo("--claude");
    set_user_setting(&repo, "env", json!({"DIRECTOR_HUB": "~/other"}));
    assert_check_fails(&repo, "Claude Code", "home/.claude/settings.json sets env.DIRECTOR_HUB");
    assert_check_passes(&repo.with_env("DIRECTOR_HUB", repo.get_home_path("other")), "Claude Code");
}

#[test]
fn claude_accepts_other_spellings_of_same_hub() {
    let repo = create_installed_repo("--claude");
    repo.create_symlink(".director", repo.get_home_path("link"));
    for value in ["", "~/.director/", "~/link"] {
        set_user_setting(&repo, "env", json!({"DIRECTOR_HUB": value}));
        assert_check_passes(&repo, "Claude Code");
    }
}

#[test]
fn claude_local_environment_overrides_project_environment() {
    let repo = create_installed_repo("--claude");
    repo.write_file(PROJECT_SETTINGS_PATH, r#"{"env": {"DIRECTOR_DISABLE": "1"}}"#);
    assert_check_fails(&repo, "Claude Code", "api/.claude/settings.json sets env.DIRECTOR_DISABLE");
    repo.write_file(LOCAL_SETTINGS_PATH, r#"{"env": {"DIRECTOR_DISABLE": "0"}}"#);
    assert_check_passes(&repo.with_env("DIRECTOR_DISABLE", "1"), "Claude Code");
}

#[test]
fn claude_reads_local_settings_of_main_worktree() {
    let repo = create_installed_repo("--claude");
    repo.write_file(LOCAL_SETTINGS_PATH, r#"{"env": {"DIRECTOR_HUB": "~/other"}}"#);
    assert_check_fails(&repo.create_worktree("feature"), "Claude Code", "api/.claude/settings.local.json");
}

#[test]
fn claude_hooks_are_enabled_again_by_local_but_not_project_settings() {
    let repo = create_installed_repo("--claude");
    set_user_setting(&repo, "disableAllHooks", json!(true));
    repo.write_file(PROJECT_SETTINGS_PATH, r#"{"disableAllHooks": false}"#);
    assert_check_fails(&repo, "Claude Code", "home/.claude/settings.json sets disableAllHooks");
    repo.write_file(LOCAL_SETTINGS_PATH, r#"{"disableAllHooks": false}"#);
    assert_check_passes(&repo, "Claude Code");
}

#[test]
fn claude_ignores_keys_outside_their_scope() {
    let repo = create_installed_repo("--claude");
    set_user_setting(&repo, "allowManagedHooksOnly", json!(true));
    repo.write_file(PROJECT_SETTINGS_PATH, r#"{"env": {"CLAUDE_CODE_SIMPLE": "1"}}"#);
    assert_check_passes(&repo, "Claude Code");
    set_user_setting(&repo, "env", json!({"CLAUDE_CODE_SIMPLE": "1"}));
    assert_check_fails(&repo, "Claude Code", "env.CLAUDE_CODE_SIMPLE");
}

#[test]
fn smoke_test_runs_no_program_from_repo_settings() {
    let repo = create_installed_repo("--claude");
    repo.write_script("program", "touch \"$HOME/marker\"");
    let settings = json!({"env": {"DIRECTOR_BIN": repo.resolve_path("program")}});
    repo.write_file(PROJECT_SETTINGS_PATH, settings.to_string());
    assert_check_passes(&repo, "Claude Code");
    assert!(!repo.get_home_path("marker").exists());
}

/// Installs for Codex with the hub `~/hub`, and a `codex` program that lists every hook as trusted.
fn create_codex_repo() -> TestEnvironment {
    let repo = create_installed_repo("--codex");
    let mut hooks = Vec::new();
    for groups in
        repo.read_json(repo.get_home_path(".codex/hooks.json"))["hooks"].as_object().unwrap().values()
    {
        for group in groups.as_array().unwrap() {
            hooks.push(json!({"command": group["hooks"][0]["command"], "trustStatus": "trusted"}));
        }
    }
    let response = json!({"id": 2, "result": {"data": [{"hooks": hooks}]}});
    repo.write_file(repo.get_home_path("response.json"), format!("{response}\n"));
    repo.write_script(repo.get_home_path("bin/codex"), "cat \"$HOME/response.json\"; cat >/dev/null");
    repo.with_env("DIRECTOR_HUB", repo.get_home_path("hub"))
}

fn write_codex_config(repo: &TestEnvironment, text: &str) {
    repo.write_file(repo.get_home_path(".codex/config.toml"), text);
}

#[test]
fn codex_fails_when_feature_is_disabled() {
    let repo = create_codex_repo();
    for key in ["features.hooks", "features.codex_hooks"] {
        write_codex_config(&repo, &format!("{key} = false"));
        assert_check_fails(&repo, "Codex", &format!(".codex/config.toml sets {key}"));
    }
    write_codex_config(&repo, "features = { hooks = true, codex_hooks = false }");
    assert_check_passes(&repo, "Codex");
}

#[test]
fn codex_project_config_applies_only_when_trusted() {
    let repo = create_codex_repo();
    repo.write_file(".codex/config.toml", "features.hooks = false");
    assert_check_passes(&repo, "Codex");
    let project_table = format!("[projects.'{}']", repo.working_directory.display());
    write_codex_config(&repo, &format!("{project_table}\ntrust_level = 'untrusted'"));
    assert_check_passes(&repo, "Codex");
    write_codex_config(&repo, &format!("{project_table}\ntrust_level = 'trusted'"));
    assert_check_fails(&repo, "Codex", "api/.codex/config.toml sets features.hooks");
}

#[test]
fn codex_fails_when_shell_policy_changes_hub() {
    let repo = create_codex_repo();
    for (policy, key) in [
        ("inherit = 'core'", "inherit"),
        ("exclude = ['director_*']", "exclude"),
        ("filters = { 'DIRECTOR_H?B' = 'exclude' }", "filters"),
        ("set.DIRECTOR_HUB = '~/other'", "set.DIRECTOR_HUB"),
        ("set.DIRECTOR_HUB = '~/hub'\ninclude_only = ['PATH']", "include_only"),
    ] {
        write_codex_config(&repo, &format!("[shell_environment_policy]\n{policy}"));
        assert_check_fails(&repo, "Codex", &format!("config.toml sets shell_environment_policy.{key}"));
    }
}

#[test]
fn codex_accepts_shell_policy_that_keeps_hub() {
    let repo = create_codex_repo();
    for policy in
        ["inherit = 'none'\nset.DIRECTOR_HUB = '~/hub'", "include_only = ['DIR*']\nexclude = ['HUB']"]
    {
        write_codex_config(&repo, &format!("[shell_environment_policy]\n{policy}"));
        assert_check_passes(&repo, "Codex");
    }
}

#[test]
fn codex_accepts_removed_variable_when_hub_is_default_or_exported_again() {
    let repo = create_codex_repo();
    write_codex_config(&repo, "shell_environment_policy.inherit = 'core'");
    assert_check_passes(&repo.with_env("DIRECTOR_HUB", ""), "Codex");
    repo.write_file(repo.get_home_path(".bashrc"), "echo hello; export DIRECTOR_HUB=$HOME/hub");
    assert_check_passes(&repo.with_env("SHELL", "/bin/bash"), "Codex");
}

fn create_opencode_repo(version_output: &str) -> TestEnvironment {
    let repo = create_installed_repo("--opencode");
    repo.write_script(repo.get_home_path("bin/opencode"), &format!("echo '{version_output}'"));
    repo
}

#[test]
fn opencode_2_fails_with_version_1_plugin() {
    let repo = create_opencode_repo("opencode v2.2.5");
    assert_check_passes(&repo, "OpenCode");
    let plugin_path = repo.get_home_path(".config/opencode/plugin/director.js");
    repo.write_file(plugin_path, "// director _hook\nexport async function Director() {}");
    assert_check_fails(&repo, "OpenCode", "director.js is a plugin for OpenCode 1");
}

#[test]
fn opencode_2_fails_while_config_disables_plugin() {
    let repo = create_opencode_repo("opencode v2.2.5");
    repo.write_file(repo.get_home_path(".config/opencode/opencode.json"), r#"{"plugins": ["-director"]}"#);
    assert_check_fails(&repo, "OpenCode", "opencode.json has \"-director\" in plugins");
    repo.write_file("opencode.json", r#"{"plugins": ["director"]}"#);
    assert_check_passes(&repo, "OpenCode");
}

#[test]
fn opencode_2_fails_while_config_with_comments_disables_plugin() {
    let repo = create_opencode_repo("opencode v2.2.5");
    repo.write_file("opencode.jsonc", "// project settings\n{\"plugins\": [\"-director\"]}");
    assert_check_fails(&repo, "OpenCode", "opencode.jsonc has \"-director\" in plugins");
}

#[test]
fn opencode_1_fails_in_pure_mode() {
    let repo = create_opencode_repo("1.19.6").with_env("OPENCODE_PURE", "1");
    assert_check_fails(&repo, "OpenCode", "OPENCODE_PURE");
}

#[test]
fn opencode_fails_with_unknown_major_version() {
    assert_check_fails(&create_opencode_repo("opencode v3.0.0"), "OpenCode", "does not support OpenCode 3");
}
