//! OpenCode: a JavaScript plugin that calls the hooks, slash commands, and a skill.

mod plugin_loading;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use self::plugin_loading::{ensure_plugin_loads, parse_major_version};
use super::AgentClient;
use super::inspection::{HookCommand, Inspection};
use super::tool_call::{ToolCall, ToolInput};
use crate::agent::hook::{BINARY_VARIABLE, HOOK_SUBCOMMAND};
use crate::agent::install::mcp::{MCP_SUBCOMMAND, McpEntry};
use crate::agent::install::paths::InstallPaths;
use crate::agent::install::plan::{ClientPlan, ManagedFile};
use crate::agent::install::receipts::InstallRecord;
use crate::agent::install::target::InstallTarget;
use crate::agent::install::templates::{
    CommandSyntax, SLASH_COMMANDS, generate_protocol_skill, is_command_text,
};
use crate::config::dirs::AppDirectories;
use crate::util::diagnostics::Diagnostics;
use crate::util::env::get_env_path;
use crate::util::error::{Context, Error, Result};
use crate::util::fs::{format_read_error, read_text};
use crate::util::limits::MAX_SETTINGS_BYTES;
use crate::util::process::{find_executable, query_version, quote_shell_path};

const PLUGIN_TEMPLATE: &str = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/hooks/opencode.js"));
const COMMAND_SYNTAX: CommandSyntax =
    CommandSyntax { complete_command: "/director-complete", arguments_placeholder: "$ARGUMENTS" };

#[derive(Debug)]
pub(super) struct OpenCode;

impl AgentClient for OpenCode {
    fn get_id(&self) -> &'static str {
        "opencode"
    }

    fn get_display_name(&self) -> &'static str {
        "OpenCode"
    }

    /// OpenCode 2 sets this. In OpenCode 1, the plugin exports `DIRECTOR_SESSION_ID`.
    fn get_session_id_variable(&self) -> Option<&'static str> {
        Some("OPENCODE_SESSION_ID")
    }

    fn get_settings_path(&self, directories: &AppDirectories) -> PathBuf {
        get_env_path("DIRECTOR_OPENCODE_PLUGIN_PATH")
            .unwrap_or_else(|| get_config_directory(directories).join("plugin/director.js"))
    }

    fn generate_mcp_entry(&self, directories: &AppDirectories, command: &str) -> McpEntry {
        McpEntry {
            path: get_config_directory(directories).join("opencode.json"),
            container_key: "mcp",
            value: serde_json::json!({"type": "local", "command": [command, MCP_SUBCOMMAND]}),
        }
    }

    fn generate_managed_files(&self, target: &InstallTarget) -> Vec<ManagedFile> {
        let config_directory = get_config_directory(&target.paths.directories);
        let command_directory = get_env_path("DIRECTOR_OPENCODE_COMMANDS_DIR")
            .unwrap_or_else(|| config_directory.join("command"));
        let mut files = Vec::new();
        for command in SLASH_COMMANDS {
            let path = command_directory.join(format!("director-{}.md", command.name));
            files.push(ManagedFile { path, text: command.render_text(&COMMAND_SYNTAX) });
        }
        files.push(generate_protocol_skill(&config_directory.join("skills")));
        files.push(generate_plugin(target));
        files
    }

    fn plan_install(&self, target: &InstallTarget, _record: &mut InstallRecord) -> Result<ClientPlan> {
        ClientPlan::for_hook_file_install(target, "plugin")
    }

    fn plan_uninstall(&self, target: &InstallTarget, _record: Option<&InstallRecord>) -> Result<ClientPlan> {
        Ok(ClientPlan::for_hook_file_uninstall(target))
    }

    /// Also recognizes Go Director's plugin.
    fn has_managed_hooks(&self, target: &InstallTarget) -> bool {
        let Ok(Some(plugin)) = read_text(&target.settings_path, MAX_SETTINGS_BYTES) else {
            return false;
        };
        plugin.contains(HOOK_SUBCOMMAND) && plugin.contains("director")
    }

    fn inspect_installation(
        &self,
        target: &InstallTarget,
        worktree_root: Option<&Path>,
        problems: &Diagnostics,
    ) -> Result<Inspection> {
        let path = &target.settings_path;
        let plugin = fs::read_to_string(path).with_context(|| format_read_error(path))?;
        if !plugin.contains("export ") {
            let message = format!("{} is not a plugin", path.display());
            return Err(Error::new(message).with_hint(target.format_install_hint()));
        }
        if let Some(executable) = find_executable(self.get_executable_name())
            && let Some(version) = problems.ignore_failure(query_version(&executable, "--version"))
            && let Some(major_version) = parse_major_version(&version)
        {
            ensure_plugin_loads(major_version, &plugin, target, worktree_root)?;
        }
        let binary = quote_shell_path(&find_plugin_binary(&target.paths));
        let mut inspection = Inspection::default();
        for &event in self.list_hook_events() {
            let command_line = format!("{binary} {HOOK_SUBCOMMAND} {}", event.get_hook().as_str());
            inspection.hook_commands.push(HookCommand { event, command_line });
        }
        Ok(inspection)
    }

    /// OpenCode 2 renamed `apply_patch` to `patch`, and `bash` to `shell`.
    fn parse_tool_call(&self, tool_name: &str, input: &ToolInput) -> Option<ToolCall> {
        match tool_name {
            "read" => Some(ToolCall::Read { path: get_file_path(input)? }),
            "edit" | "write" => Some(ToolCall::Edit { path: get_file_path(input)? }),
            "apply_patch" | "patch" => Some(ToolCall::Patch { text: input.get_text("patchText")? }),
            "bash" | "shell" => Some(ToolCall::Shell {
                command_line: input.get_text("command")?,
                directory: input.get_text("workdir").unwrap_or_default(),
            }),
            _ => None,
        }
    }

    /// OpenCode submits the text of a command as the prompt. The plugin omits the synthetic parts.
    fn is_generated_prompt(&self, prompt: &str) -> bool {
        is_command_text(prompt)
    }
}

fn get_config_directory(directories: &AppDirectories) -> PathBuf {
    get_env_path("OPENCODE_CONFIG_DIR")
        .unwrap_or_else(|| directories.config_directory.with_file_name("opencode"))
}

/// OpenCode 2 renamed `filePath` to `path`.
fn get_file_path(input: &ToolInput) -> Option<String> {
    input.get_text("filePath").or_else(|| input.get_text("path"))
}

fn generate_plugin(target: &InstallTarget) -> ManagedFile {
    let symlink_literal = Value::from(target.paths.get_binary_symlink_path().to_string_lossy()).to_string();
    ManagedFile {
        path: target.settings_path.clone(),
        text: PLUGIN_TEMPLATE.replace("\"@LINK@\"", &symlink_literal),
    }
}

/// Returns the binary that the plugin would run.
fn find_plugin_binary(paths: &InstallPaths) -> PathBuf {
    let symlink_path = paths.get_binary_symlink_path();
    if symlink_path.exists() {
        return symlink_path;
    }
    get_env_path(BINARY_VARIABLE).unwrap_or_else(|| PathBuf::from("director"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_text_of_own_commands_is_generated_prompt() {
        for command in SLASH_COMMANDS {
            let text = command.render_text(&COMMAND_SYNTAX);
            let (_, body) = text.split_once("\n---\n").unwrap();
            assert!(OpenCode.is_generated_prompt(body), "{}", command.name);
        }
        assert!(!OpenCode.is_generated_prompt("Hand off the invoices to the billing service"));
    }
}
