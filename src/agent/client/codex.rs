//! Codex: hooks in `hooks.json`, which it skips until the user trusts them, and skills as commands.

mod app_server;
mod config;
mod shell_policy;
mod trust;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use self::config::{CodexConfig, SYSTEM_DIRECTORY};
use self::shell_policy::ensure_same_hub;
use self::trust::ensure_hooks_trusted;
use super::AgentClient;
use super::inspection::Inspection;
use super::tool_call::{ToolCall, ToolInput};
use crate::agent::install::hook_settings::{HookSettings, MANAGED_BY_KEY};
use crate::agent::install::mcp::{MCP_SUBCOMMAND, McpEntry};
use crate::agent::install::plan::ManagedFile;
use crate::agent::install::target::InstallTarget;
use crate::agent::install::templates::{CommandSyntax, generate_all_skills};
use crate::config::dirs::AppDirectories;
use crate::util::diagnostics::{Code, Diagnostics};
use crate::util::env::get_env_path;
use crate::util::error::{Error, Result};

const COMMAND_SYNTAX: CommandSyntax =
    CommandSyntax { complete_command: "$director-complete", arguments_placeholder: "" };

#[derive(Debug)]
pub(super) struct Codex;

impl AgentClient for Codex {
    fn get_id(&self) -> &'static str {
        "codex"
    }

    fn get_display_name(&self) -> &'static str {
        "Codex"
    }

    fn get_install_notice(&self) -> Option<&'static str> {
        Some("Codex skips hooks until you trust them: start it and run /hooks")
    }

    fn get_session_id_variable(&self) -> Option<&'static str> {
        Some("CODEX_SESSION_ID")
    }

    fn get_hook_shell(&self) -> &'static str {
        "bash"
    }

    fn get_settings_path(&self, directories: &AppDirectories) -> PathBuf {
        get_env_path("DIRECTOR_CODEX_HOOKS_PATH")
            .unwrap_or_else(|| get_config_directory(directories).join("hooks.json"))
    }

    fn generate_mcp_entry(&self, directories: &AppDirectories, command: &str) -> McpEntry {
        // Codex removes every other variable from a server's environment.
        let variables = [
            "DIRECTOR_HUB",
            "DIRECTOR_MACHINE",
            "DIRECTOR_TMPDIR",
            "XDG_CACHE_HOME",
            "XDG_CONFIG_HOME",
            "XDG_DATA_HOME",
        ];
        McpEntry {
            path: get_config_directory(directories).join("config.toml"),
            container_key: "mcp_servers",
            value: json!({"command": command, "args": [MCP_SUBCOMMAND], "env_vars": variables}),
        }
    }

    fn generate_managed_files(&self, target: &InstallTarget) -> Vec<ManagedFile> {
        let skill_directory = get_env_path("DIRECTOR_CODEX_SKILLS_DIR")
            .unwrap_or_else(|| target.paths.directories.home_directory.join(".agents/skills"));
        generate_all_skills(&skill_directory, &COMMAND_SYNTAX)
    }

    fn inspect_installation(
        &self,
        target: &InstallTarget,
        worktree_root: Option<&Path>,
        problems: &Diagnostics,
    ) -> Result<Inspection> {
        let settings = HookSettings::load(target)?;
        let inspection = Inspection::from_settings_file(&settings, target, problems)?;
        if settings.file.parse_value()?.get(MANAGED_BY_KEY).is_some() {
            let path = target.settings_path.display();
            let message = format!("Codex ignores {path}, which has {MANAGED_BY_KEY} at its top level");
            return Err(Error::new(message).with_hint("remove that key"));
        }
        let directories = &target.paths.directories;
        let user_directory = get_config_directory(directories);
        let config = CodexConfig::load(Path::new(SYSTEM_DIRECTORY), &user_directory, worktree_root);
        config.ensure_hooks_enabled()?;
        if let Err(error) = ensure_same_hub(&config.layers, directories) {
            problems.add_error(Code::Hook, &error);
        }
        if let Err(error) = ensure_hooks_trusted(&settings, target, worktree_root, problems) {
            problems.add_error(Code::Hook, &error);
        }
        Ok(inspection)
    }

    /// Codex has no tool that reads a file, and a payload's working directory is that of the call.
    fn parse_tool_call(&self, tool_name: &str, input: &ToolInput) -> Option<ToolCall> {
        match tool_name {
            "apply_patch" => Some(ToolCall::Patch { text: input.get_text("command")? }),
            "Bash" => {
                Some(ToolCall::Shell { command_line: input.get_text("command")?, directory: String::new() })
            }
            _ => None,
        }
    }

    fn is_generated_prompt(&self, prompt: &str) -> bool {
        prompt.starts_with("$director-")
    }

    /// The trigger is per turn, so it is also right when `codex exec` resumes a session of the TUI.
    fn parse_turn_interactivity(&self, line: &[u8], turn_id: &str) -> Option<bool> {
        memchr::memmem::find(line, b"\"task_started\"")?;
        let record: Value = serde_json::from_slice(line).ok()?;
        let event = &record["payload"];
        if event["type"] != "task_started" || event["turn_id"] != turn_id {
            return None;
        }
        Some(event["turn_attribution"]["turn_trigger"] == "user")
    }

    fn parse_token_count(&self, line: &[u8]) -> Option<u64> {
        memchr::memmem::find(line, b"\"last_token_usage\":")?;
        let record: Value = serde_json::from_slice(line).ok()?;
        // The input count includes cached tokens.
        record["payload"]["info"]["last_token_usage"]["input_tokens"].as_u64()
    }
}

fn get_config_directory(directories: &AppDirectories) -> PathBuf {
    get_env_path("CODEX_HOME").unwrap_or_else(|| directories.home_directory.join(".codex"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn token_count_is_input_of_last_request() {
        let line = br#"{"payload":{"info":{"total_token_usage":{"input_tokens":900},
            "last_token_usage":{"input_tokens":70,"cached_input_tokens":50}}}}"#;
        assert_eq!(Codex.parse_token_count(line), Some(70));
        assert_eq!(Codex.parse_token_count(br#"{"payload":{"info":null}}"#), None);
    }
}
