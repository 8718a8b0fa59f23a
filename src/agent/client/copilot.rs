//! Copilot CLI: a hook file of director's own, and skills as commands.

mod dialect;
mod settings;
mod transcript;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use self::settings::ensure_hooks_enabled;
use self::transcript::parse_session_record;
use super::AgentClient;
use super::dialect::HookDialect;
use super::inspection::layers::read_commented_json;
use super::inspection::{HookCommand, Inspection};
use super::tool_call::{ToolCall, ToolInput};
use crate::agent::hook::HOOK_SUBCOMMAND;
use crate::agent::hook::event::{Hook, HookEvent};
use crate::agent::install::mcp::McpEntry;
use crate::agent::install::plan::{ClientPlan, ManagedFile};
use crate::agent::install::receipts::InstallRecord;
use crate::agent::install::target::InstallTarget;
use crate::agent::install::templates::{CommandSyntax, generate_all_skills};
use crate::config::dirs::AppDirectories;
use crate::util::diagnostics::Diagnostics;
use crate::util::env::get_env_path;
use crate::util::error::{Error, Result};
use crate::util::fs::read_text;
use crate::util::limits::MAX_SETTINGS_BYTES;

const COMMAND_SYNTAX: CommandSyntax =
    CommandSyntax { complete_command: "/director-complete", arguments_placeholder: "" };
/// Has no event before a tool call, whose hook would deny the call by failing.
const HOOK_EVENTS: [HookEvent; 8] = [
    HookEvent::SessionStart,
    HookEvent::SessionStartOverflow,
    HookEvent::UserPromptSubmit,
    HookEvent::SubagentStart,
    HookEvent::PostToolUse,
    HookEvent::PostToolUseFailure,
    HookEvent::Stop,
    HookEvent::SessionEnd,
];
const GENERATED_PROMPT_PREFIXES: [&str; 2] = ["/director-", "<skill-context"];
/// The argument under which a patch is passed on. Copilot CLI sends it instead of an object.
const PATCH_ARGUMENT: &str = "patch";

#[derive(Debug)]
pub(super) struct CopilotCli;

impl AgentClient for CopilotCli {
    fn get_id(&self) -> &'static str {
        "copilot"
    }

    fn get_display_name(&self) -> &'static str {
        "Copilot CLI"
    }

    fn get_install_notice(&self) -> Option<&'static str> {
        Some(
            "Copilot CLI has no setting that approves single subcommands, so it asks before it runs director",
        )
    }

    fn get_session_id_variable(&self) -> Option<&'static str> {
        Some("COPILOT_AGENT_SESSION_ID")
    }

    fn get_hook_shell(&self) -> &'static str {
        "bash"
    }

    fn get_hook_dialect(&self) -> Option<&'static dyn HookDialect> {
        Some(&CopilotCli)
    }

    fn list_hook_events(&self) -> &'static [HookEvent] {
        &HOOK_EVENTS
    }

    fn get_settings_path(&self, directories: &AppDirectories) -> PathBuf {
        get_config_directory(directories).join("hooks/director.json")
    }

    fn generate_mcp_entry(&self, directories: &AppDirectories, command: &str) -> McpEntry {
        McpEntry::new_standard(get_config_directory(directories).join("mcp-config.json"), command)
    }

    fn generate_managed_files(&self, target: &InstallTarget) -> Vec<ManagedFile> {
        let skill_directory = get_config_directory(&target.paths.directories).join("skills");
        let mut files = generate_all_skills(&skill_directory, &COMMAND_SYNTAX);
        files.push(generate_hook_file(target));
        files
    }

    fn plan_install(&self, target: &InstallTarget, record: &mut InstallRecord) -> Result<ClientPlan> {
        record.is_custom_path = target.is_custom_path;
        ClientPlan::for_hook_file_install(target, "hook file")
    }

    fn plan_uninstall(&self, target: &InstallTarget, _record: Option<&InstallRecord>) -> Result<ClientPlan> {
        Ok(ClientPlan::for_hook_file_uninstall(target))
    }

    fn has_managed_hooks(&self, target: &InstallTarget) -> bool {
        let Ok(Some(text)) = read_text(&target.settings_path, MAX_SETTINGS_BYTES) else {
            return false;
        };
        let hook_name = Hook::SessionStart.as_str();
        text.contains(&format!("{HOOK_SUBCOMMAND} {hook_name} {}", self.get_id()))
    }

    fn inspect_installation(
        &self,
        target: &InstallTarget,
        worktree_root: Option<&Path>,
        _problems: &Diagnostics,
    ) -> Result<Inspection> {
        ensure_hooks_enabled(target, worktree_root)?;
        let hook_file = read_commented_json(&target.settings_path)?;
        let mut inspection = Inspection::default();
        for event in HOOK_EVENTS {
            let event_name = self.get_event_name(event);
            let index = usize::from(event == HookEvent::SessionStartOverflow);
            let Some(command_line) = hook_file["hooks"][event_name][index]["command"].as_str() else {
                let message = format!("{} lacks a {event_name} hook", target.settings_path.display());
                return Err(Error::new(message).with_hint(target.format_install_hint()));
            };
            inspection.hook_commands.push(HookCommand { event, command_line: command_line.to_owned() });
        }
        Ok(inspection)
    }

    fn parse_tool_call(&self, tool_name: &str, input: &ToolInput) -> Option<ToolCall> {
        match tool_name {
            "view" => Some(ToolCall::Read { path: input.get_text("path")? }),
            "edit" | "create" => Some(ToolCall::Edit { path: input.get_text("path")? }),
            "apply_patch" => Some(ToolCall::Patch { text: input.get_text(PATCH_ARGUMENT)? }),
            "bash" => {
                Some(ToolCall::Shell { command_line: input.get_text("command")?, directory: String::new() })
            }
            _ => None,
        }
    }

    fn is_generated_prompt(&self, prompt: &str) -> bool {
        GENERATED_PROMPT_PREFIXES.iter().any(|prefix| prompt.starts_with(prefix))
    }

    fn parse_token_count(&self, line: &[u8]) -> Option<u64> {
        parse_session_record(line, "session.usage_record")?["data"]["usage"]["inputTokens"].as_u64()
    }
}

fn get_config_directory(directories: &AppDirectories) -> PathBuf {
    get_env_path("COPILOT_HOME").unwrap_or_else(|| directories.home_directory.join(".copilot"))
}

fn generate_hook_file(target: &InstallTarget) -> ManagedFile {
    let mut root = json!({"version": 1, "hooks": {}});
    for event in HOOK_EVENTS {
        let entry = json!({"type": "command", "command": target.format_hook_command(event.get_hook())});
        match &mut root["hooks"][CopilotCli.get_event_name(event)] {
            Value::Array(entries) => entries.push(entry),
            entries => *entries = json!([entry]),
        }
    }
    ManagedFile { path: target.settings_path.clone(), text: format!("{root:#}\n") }
}
