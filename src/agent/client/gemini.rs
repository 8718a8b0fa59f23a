//! Gemini CLI: hooks in `settings.json`, a policy file, commands in TOML, and a skill.

mod dialect;
mod here_documents;
mod settings;

use std::path::{Path, PathBuf};

use serde_json::Value;

use self::here_documents::replace_here_documents;
use self::settings::{ensure_hooks_run, ensure_same_hub, read_env_file};
use super::AgentClient;
use super::dialect::HookDialect;
use super::inspection::Inspection;
use super::tool_call::{ToolCall, ToolInput};
use crate::agent::hook::event::HookEvent;
use crate::agent::install::hook_settings::HookSettings;
use crate::agent::install::plan::ManagedFile;
use crate::agent::install::target::InstallTarget;
use crate::agent::install::templates::{
    ALLOWED_SUBCOMMANDS, CommandSyntax, SLASH_COMMANDS, SlashCommand, generate_protocol_skill,
    is_command_text,
};
use crate::config::dirs::AppDirectories;
use crate::util::diagnostics::Diagnostics;
use crate::util::env::get_env_path;
use crate::util::error::Result;

const COMMAND_SYNTAX: CommandSyntax =
    CommandSyntax { complete_command: "/director:complete", arguments_placeholder: "{{args}}" };
const HOOK_EVENTS: [HookEvent; 7] = [
    HookEvent::SessionStart,
    HookEvent::SessionStartOverflow,
    HookEvent::UserPromptSubmit,
    HookEvent::PreToolUse,
    HookEvent::PostToolUse,
    HookEvent::Stop,
    HookEvent::SessionEnd,
];
const SUBAGENT_TOOL: &str = "invoke_agent";

#[derive(Debug)]
pub(super) struct GeminiCli;

impl AgentClient for GeminiCli {
    fn get_id(&self) -> &'static str {
        "gemini"
    }

    fn get_display_name(&self) -> &'static str {
        "Gemini CLI"
    }

    fn get_install_notice(&self) -> Option<&'static str> {
        Some("Gemini CLI runs hooks only in directories that you trust")
    }

    fn get_shell_marker_variable(&self) -> Option<&'static str> {
        Some("GEMINI_CLI")
    }

    fn get_hook_shell(&self) -> &'static str {
        "bash"
    }

    fn get_hook_dialect(&self) -> Option<&'static dyn HookDialect> {
        Some(&GeminiCli)
    }

    fn list_hook_events(&self) -> &'static [HookEvent] {
        &HOOK_EVENTS
    }

    fn get_hook_matcher(&self, event: HookEvent) -> Option<&'static str> {
        match event {
            HookEvent::PreToolUse => Some(SUBAGENT_TOOL),
            _ => None,
        }
    }

    fn get_settings_path(&self, directories: &AppDirectories) -> PathBuf {
        get_config_directory(directories).join("settings.json")
    }

    fn allows_settings_comments(&self) -> bool {
        true
    }

    fn generate_managed_files(&self, target: &InstallTarget) -> Vec<ManagedFile> {
        let config_directory = get_config_directory(&target.paths.directories);
        let mut files = Vec::new();
        for command in SLASH_COMMANDS {
            let path = config_directory.join(format!("commands/director/{}.toml", command.name));
            files.push(ManagedFile { path, text: format_command(&command) });
        }
        let skill = generate_protocol_skill(&config_directory.join("skills"));
        files.push(ManagedFile { text: replace_here_documents(&skill.text), ..skill });
        files.push(ManagedFile {
            path: config_directory.join("policies/director.toml"),
            text: format_policy(),
        });
        files
    }

    fn inspect_installation(
        &self,
        target: &InstallTarget,
        worktree_root: Option<&Path>,
        problems: &Diagnostics,
    ) -> Result<Inspection> {
        let settings = HookSettings::load(target)?;
        let mut inspection = Inspection::from_settings_file(&settings, target, problems)?;
        ensure_hooks_run(target, worktree_root, &inspection)?;
        let directories = &target.paths.directories;
        inspection.environment = read_env_file(worktree_root, directories)?;
        ensure_same_hub(&inspection.environment, directories)?;
        Ok(inspection)
    }

    fn parse_tool_call(&self, tool_name: &str, input: &ToolInput) -> Option<ToolCall> {
        match tool_name {
            "read_file" => Some(ToolCall::Read { path: input.get_text("file_path")? }),
            "replace" | "write_file" => Some(ToolCall::Edit { path: input.get_text("file_path")? }),
            "run_shell_command" => Some(ToolCall::Shell {
                command_line: input.get_text("command")?,
                directory: input.get_text("dir_path").unwrap_or_default(),
            }),
            SUBAGENT_TOOL => Some(ToolCall::Subagent { prompt_argument: "prompt" }),
            _ => None,
        }
    }

    /// Gemini CLI submits the text of a command as the prompt.
    fn is_generated_prompt(&self, prompt: &str) -> bool {
        is_command_text(prompt)
    }

    fn parse_token_count(&self, line: &[u8]) -> Option<u64> {
        memchr::memmem::find(line, b"\"tokens\":")?;
        let record: Value = serde_json::from_slice(line).ok()?;
        if record["type"] != "gemini" {
            return None;
        }
        record["tokens"]["input"].as_u64()
    }
}

fn get_home_directory(directories: &AppDirectories) -> PathBuf {
    get_env_path("GEMINI_CLI_HOME").unwrap_or_else(|| directories.home_directory.clone())
}

fn get_config_directory(directories: &AppDirectories) -> PathBuf {
    get_home_directory(directories).join(".gemini")
}

fn format_command(command: &SlashCommand) -> String {
    let text = replace_here_documents(&command.render_text(&COMMAND_SYNTAX));
    let (front_matter, prompt) = text.split_once("\n---\n").unwrap_or_default();
    let description = front_matter.lines().find_map(|line| line.strip_prefix("description: "));
    let description = toml::Value::from(description.unwrap_or_default());
    format!("description = {description}\nprompt = {}\n", toml::Value::from(prompt))
}

/// Omits `allowRedirection` and `allowCommandSubstitution`, with which a command could write any file.
fn format_policy() -> String {
    let prefixes = ALLOWED_SUBCOMMANDS.map(|subcommand| format!("director {subcommand}"));
    format!(
        "# Written by `director install`.\n[[rule]]\ntoolName = \"run_shell_command\"\n\
        commandPrefix = {}\ndecision = \"allow\"\npriority = 100\n",
        toml::Value::from(prefixes.to_vec())
    )
}
