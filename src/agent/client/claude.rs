//! Claude Code: hooks and permission rules in `settings.json`, slash commands, and a skill.

mod settings;
mod status_line;

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;

use self::settings::{ClaudeSettings, MANAGED_DIRECTORY};
use self::status_line::{add_status_line, remove_status_line};
use super::AgentClient;
use super::inspection::Inspection;
use super::tool_call::{ToolCall, ToolInput};
use crate::agent::hook::DISABLE_VARIABLE;
use crate::agent::hook::event::HookEvent;
use crate::agent::install::hook_settings::HookSettings;
use crate::agent::install::mcp::McpEntry;
use crate::agent::install::permission_rules::{add_permission_rules, remove_permission_rules};
use crate::agent::install::plan::{ClientPlan, ManagedFile};
use crate::agent::install::receipts::InstallRecord;
use crate::agent::install::target::InstallTarget;
use crate::agent::install::templates::{
    ALLOWED_SUBCOMMANDS, CommandSyntax, SLASH_COMMANDS, generate_protocol_skill,
};
use crate::config::dirs::AppDirectories;
use crate::model::names::SessionId;
use crate::util::diagnostics::Diagnostics;
use crate::util::env::{get_env_path, get_env_string, is_env_flag_set};
use crate::util::error::Result;
use crate::util::fs::open_regular_file;
use crate::util::limits::MAX_LINE_BYTES;

const COMMAND_SYNTAX: CommandSyntax =
    CommandSyntax { complete_command: "/director:complete", arguments_placeholder: "$ARGUMENTS" };
const SESSION_ID_VARIABLE: &str = "CLAUDE_CODE_SESSION_ID";
/// Claude Code sets this to 1 in its TUI, and to 0 in `claude -p`.
const ATTENDED_VARIABLE: &str = "CLAUDE_CODE_SESSION_ATTENDED";
const SUBAGENT_TOOL: &str = "Agent";
const GENERATED_PROMPT_PREFIXES: [&str; 2] = ["<task-notification>", "/director:"];
const INPUT_TOKEN_KEYS: [&str; 3] =
    ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];

#[derive(Debug)]
pub(super) struct ClaudeCode;

impl AgentClient for ClaudeCode {
    fn get_id(&self) -> &'static str {
        "claude"
    }

    fn get_display_name(&self) -> &'static str {
        "Claude Code"
    }

    fn get_flag_help(&self) -> &'static str {
        "Claude Code, which is the default"
    }

    fn supports_status_line(&self) -> bool {
        true
    }

    fn get_session_id_variable(&self) -> Option<&'static str> {
        Some(SESSION_ID_VARIABLE)
    }

    /// A failed tool call fires `PostToolUseFailure` instead of `PostToolUse`.
    fn list_hook_events(&self) -> &'static [HookEvent] {
        &HookEvent::ALL
    }

    /// Only the call that starts a subagent contains its task.
    fn get_hook_matcher(&self, event: HookEvent) -> Option<&'static str> {
        match event {
            HookEvent::PreToolUse => Some(SUBAGENT_TOOL),
            _ => None,
        }
    }

    fn get_settings_path(&self, directories: &AppDirectories) -> PathBuf {
        get_env_path("DIRECTOR_SETTINGS_PATH")
            .unwrap_or_else(|| get_config_directory(directories).join("settings.json"))
    }

    fn generate_mcp_entry(&self, directories: &AppDirectories, command: &str) -> McpEntry {
        let directory =
            get_env_path("CLAUDE_CONFIG_DIR").unwrap_or_else(|| directories.home_directory.clone());
        McpEntry::new_standard(directory.join(".claude.json"), command)
    }

    fn generate_managed_files(&self, target: &InstallTarget) -> Vec<ManagedFile> {
        let config_directory = get_config_directory(&target.paths.directories);
        let command_directory = get_env_path("DIRECTOR_COMMANDS_DIR")
            .unwrap_or_else(|| config_directory.join("commands/director"));
        let mut files = Vec::new();
        for command in SLASH_COMMANDS {
            let path = command_directory.join(format!("{}.md", command.name));
            files.push(ManagedFile { path, text: command.render_text(&COMMAND_SYNTAX) });
        }
        files.push(generate_protocol_skill(&config_directory.join("skills")));
        files
    }

    fn plan_install(&self, target: &InstallTarget, record: &mut InstallRecord) -> Result<ClientPlan> {
        let mut settings = HookSettings::load(target)?;
        settings.add_hooks(target, record)?;
        add_permission_rules(&mut settings.file, &list_permission_rules(), record)?;
        if target.includes_status_line {
            add_status_line(&mut settings.file, target, &self.get_settings_path(&target.paths.directories))?;
        }
        Ok(ClientPlan {
            managed_files: self.generate_managed_files(target),
            settings_change: settings.file.plan_change(None)?,
        })
    }

    fn plan_uninstall(&self, target: &InstallTarget, record: Option<&InstallRecord>) -> Result<ClientPlan> {
        let mut settings = HookSettings::load(target)?;
        remove_status_line(&mut settings.file, target)?;
        settings.remove_hooks(&target.paths, record)?;
        // Without a record, the rules may be the user's own.
        if let Some(record) = record {
            remove_permission_rules(&mut settings.file, &list_permission_rules(), record)?;
        }
        Ok(ClientPlan {
            managed_files: self.generate_managed_files(target),
            settings_change: settings.file.plan_change(record)?,
        })
    }

    fn inspect_installation(
        &self,
        target: &InstallTarget,
        worktree_root: Option<&Path>,
        problems: &Diagnostics,
    ) -> Result<Inspection> {
        let settings = HookSettings::load(target)?;
        let directories = &target.paths.directories;
        let user_path = self.get_settings_path(directories);
        let mut merged_settings =
            ClaudeSettings::load(Path::new(MANAGED_DIRECTORY), user_path, worktree_root);
        merged_settings.add_custom_file(&target.settings_path);
        merged_settings.ensure_hooks_enabled()?;
        merged_settings.ensure_same_hub(directories)?;
        let mut inspection = Inspection::from_settings_file(&settings, target, problems)?;
        // The smoke test gets no other variable from a repo's settings, since one could run the repo's code.
        if let Some(value) = merged_settings.get_variable_value(DISABLE_VARIABLE) {
            inspection.environment.insert(DISABLE_VARIABLE.to_owned(), value);
        }
        Ok(inspection)
    }

    fn parse_tool_call(&self, tool_name: &str, input: &ToolInput) -> Option<ToolCall> {
        match tool_name {
            "Read" => Some(ToolCall::Read { path: input.get_text("file_path")? }),
            "Edit" | "Write" => Some(ToolCall::Edit { path: input.get_text("file_path")? }),
            "NotebookEdit" => Some(ToolCall::Edit { path: input.get_text("notebook_path")? }),
            "Bash" => {
                Some(ToolCall::Shell { command_line: input.get_text("command")?, directory: String::new() })
            }
            SUBAGENT_TOOL => Some(ToolCall::Subagent { prompt_argument: "prompt" }),
            _ => None,
        }
    }

    fn is_generated_prompt(&self, prompt: &str) -> bool {
        GENERATED_PROMPT_PREFIXES.iter().any(|prefix| prompt.starts_with(prefix))
    }

    fn read_subagent_task(&self, session_transcript_path: &Path, agent_id: &str) -> Option<String> {
        let path =
            session_transcript_path.with_extension("").join(format!("subagents/agent-{agent_id}.jsonl"));
        let (file, _) = open_regular_file(&path).ok()?;
        for line in BufReader::new(file.take(MAX_LINE_BYTES as u64)).lines() {
            let record: Value = serde_json::from_str(&line.ok()?).ok()?;
            if record["type"] == "user" {
                return Some(record["message"]["content"].as_str()?.to_owned());
            }
        }
        None
    }

    fn is_session_interactive(&self, session_id: &SessionId) -> bool {
        // Another client that runs in Claude Code's shell tool inherits both variables.
        is_env_flag_set(ATTENDED_VARIABLE)
            && get_env_string(SESSION_ID_VARIABLE).as_deref() == Some(session_id.as_str())
    }

    fn parse_token_count(&self, line: &[u8]) -> Option<u64> {
        memchr::memmem::find(line, b"\"usage\":")?;
        let record: Value = serde_json::from_slice(line).ok()?;
        if record["type"] != "assistant" || record["isSidechain"] == true {
            return None;
        }
        let mut token_count: u64 = 0;
        for key in INPUT_TOKEN_KEYS {
            token_count = token_count.saturating_add(record["message"]["usage"][key].as_u64().unwrap_or(0));
        }
        // A synthetic message, which Claude Code writes without calling the model, counts zero.
        if token_count == 0 {
            return None;
        }
        Some(token_count)
    }
}

fn get_config_directory(directories: &AppDirectories) -> PathBuf {
    get_env_path("CLAUDE_CONFIG_DIR").unwrap_or_else(|| directories.home_directory.join(".claude"))
}

fn list_permission_rules() -> Vec<String> {
    ALLOWED_SUBCOMMANDS.iter().map(|subcommand| format!("Bash(director {subcommand}:*)")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn token_count_sums_input_and_cache_counts() {
        let line = br#"{"type":"assistant","message":{"usage":{"input_tokens":1,
            "cache_creation_input_tokens":20,"cache_read_input_tokens":300,"output_tokens":4000}}}"#;
        assert_eq!(ClaudeCode.parse_token_count(line), Some(321));
    }

    #[test]
    fn token_count_ignores_subagent_synthetic_and_truncated_records() {
        let lines = [
            r#"{"type":"assistant","isSidechain":true,"message":{"usage":{"input_tokens":5}}}"#,
            r#"{"type":"assistant","message":{"usage":{"input_tokens":0}}}"#,
            r#"{"type":"user","message":{"usage":{"input_tokens":5}}}"#,
            r#""message":{"usage":{"input_tokens":5}}}"#,
        ];
        for line in lines {
            assert_eq!(ClaudeCode.parse_token_count(line.as_bytes()), None, "{line}");
        }
    }
}
