//! The server's entry in each client's configuration.

use serde_json::{Value, json};

use crate::support::{TestEnvironment, TextAssertions};

const CLAUDE_PATH: &str = ".claude.json";
const CODEX_PATH: &str = ".codex/config.toml";
const JSON_ENTRIES: [(&str, &str); 4] = [
    (CLAUDE_PATH, "/mcpServers/director/args/0"),
    (".config/opencode/opencode.json", "/mcp/director/command/1"),
    (".gemini/settings.json", "/mcpServers/director/args/0"),
    (".copilot/mcp-config.json", "/mcpServers/director/args/0"),
];

#[test]
fn install_registers_every_client_and_uninstall_removes_new_files() {
    let home = TestEnvironment::new();
    home.capture_stdout("install --all --mcp").assert_contains("registered the MCP server");
    for (path, pointer) in JSON_ENTRIES {
        assert_eq!(home.read_json(path).pointer(pointer), Some(&json!("mcp")), "{path}");
    }
    let config: Value = toml::from_str(&home.read_file(CODEX_PATH)).unwrap();
    let entry = &config["mcp_servers"]["director"];
    assert_eq!(entry["env_vars"][0], "DIRECTOR_HUB");
    assert!(home.resolve_path(entry["command"].as_str().unwrap()).exists());

    home.run_director("uninstall --all").assert_success();
    for (path, _) in JSON_ENTRIES {
        assert!(!home.resolve_path(path).exists(), "{path}");
    }
    assert!(!home.resolve_path(CODEX_PATH).exists());
}

#[test]
fn registration_ignores_types_of_unrelated_keys() {
    let home = TestEnvironment::new();
    let path = ".config/opencode/opencode.json";
    let text = r#"{"permissions": [{"action": "shell", "resource": "*", "effect": "ask"}]}"#;
    home.write_file(path, text);
    home.run_director("install --opencode --mcp").assert_success();
    assert_eq!(home.read_json(path)["mcp"]["director"]["type"], "local");
    home.run_director("uninstall --opencode").assert_success();
    assert_eq!(home.read_file(path), text);
}

#[test]
fn install_without_flag_registers_nothing() {
    let home = TestEnvironment::new();
    home.run_director("install").assert_success();
    assert!(!home.resolve_path(CLAUDE_PATH).exists());
}

#[test]
fn uninstall_restores_original_bytes() {
    let home = TestEnvironment::new();
    for (json_text, toml_text) in [
        ("", ""),
        ("{ }", "model = 'a' # no line ending"),
        ("{\r\n\t\"mcpServers\": { }\r\n}", "# comment\r\n[mcp_servers]\r\n\r\n"),
        (r#"{"mcpServers":{"a":{"command":"a"}},"b":1.0}"#, "[mcp_servers.a]\ncommand = 'a'\n# end\n"),
    ] {
        home.write_file(CLAUDE_PATH, json_text);
        home.write_file(CODEX_PATH, toml_text);
        for _ in 0..2 {
            home.run_director("install --claude --codex --mcp").assert_success();
        }
        home.read_file(CLAUDE_PATH).assert_contains("\"director\"");
        home.read_file(CODEX_PATH).assert_contains("[mcp_servers.director]");
        home.run_director("uninstall --claude --codex").assert_success();
        assert_eq!(home.read_file(CLAUDE_PATH), json_text);
        assert_eq!(home.read_file(CODEX_PATH), toml_text);
    }
}

#[test]
fn uninstall_keeps_tables_that_were_added_later() {
    let home = TestEnvironment::new();
    home.write_file(CODEX_PATH, "model = 'a'\n");
    home.run_director("install --codex --mcp").assert_success();
    let subtable = "\n[mcp_servers.director.tools.emit]\napproval_mode = 'approve'\n";
    let other_table = "\n# trusted\n[projects.a]\ntrust_level = 'trusted'\n";
    home.write_file(CODEX_PATH, home.read_file(CODEX_PATH) + subtable + other_table);
    home.run_director("uninstall --codex").assert_success();
    assert_eq!(home.read_file(CODEX_PATH), format!("model = 'a'\n{other_table}"));
}

#[test]
fn own_entry_of_the_user_is_never_changed() {
    let home = TestEnvironment::new();
    let json_text = r#"{"mcpServers":{"director":{"command":"director","args":["mcp"]}}}"#;
    let toml_text = "[mcp_servers.director]\ncommand = 'other'\n";
    home.write_file(CLAUDE_PATH, json_text);
    home.write_file(CODEX_PATH, toml_text);
    let output = home.run_director("install --claude --codex --mcp").assert_success();
    output.stderr.assert_contains("your own MCP server");
    output.stdout.assert_not_contains("registered");
    home.run_director("uninstall --claude --codex").assert_success();
    assert_eq!(home.read_file(CLAUDE_PATH), json_text);
    assert_eq!(home.read_file(CODEX_PATH), toml_text);
}

#[test]
fn uninstall_with_flag_keeps_hooks() {
    let home = TestEnvironment::new();
    home.run_director("install --mcp").assert_success();
    home.run_director("uninstall --mcp").assert_success();
    assert!(!home.resolve_path(CLAUDE_PATH).exists());
    home.read_file(".claude/settings.json").assert_contains("SessionStart");
}

#[test]
fn file_that_cannot_be_edited_leaves_all_files_unchanged() {
    let home = TestEnvironment::new();
    for toml_text in ["model = ", "mcp_servers = { a = { command = 'a' } }\n"] {
        home.write_file(CODEX_PATH, toml_text);
        home.run_director("install --claude --codex --mcp").assert_failure(1, "config.toml");
        assert_eq!(home.read_file(CODEX_PATH), toml_text);
        assert!(!home.resolve_path(CLAUDE_PATH).exists());
        assert!(!home.resolve_path(".claude/settings.json").exists());
    }
}

#[test]
fn uninstall_restores_file_that_also_has_hooks_and_comments() {
    let home = TestEnvironment::new();
    let path = ".gemini/settings.json";
    let original_text = "{\n  // mine\n  \"theme\": \"dark\" // last\n}\n";
    home.write_file(path, original_text);
    home.run_director("install --gemini --mcp").assert_success();
    home.read_file(path).assert_contains("mcpServers").assert_contains("SessionStart");
    home.run_director("uninstall --gemini").assert_success();
    assert_eq!(home.read_file(path), original_text);
}
