//! The supported agent clients. A new client is one module here and one entry in `CLIENTS`.

mod claude;
mod codex;
mod copilot;
pub(crate) mod dialect;
mod gemini;
pub(crate) mod inspection;
mod opencode;
pub(crate) mod tool_call;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use self::dialect::HookDialect;
use self::inspection::Inspection;
use self::tool_call::{ToolCall, ToolInput};
use super::hook::event::HookEvent;
use super::install::hook_settings::{HookSettings, may_have_managed_hooks};
use super::install::mcp::McpEntry;
use super::install::plan::{ClientPlan, ManagedFile};
use super::install::receipts::InstallRecord;
use super::install::target::InstallTarget;
use crate::config::dirs::AppDirectories;
use crate::model::event_id::EventId;
use crate::model::names::SessionId;
use crate::store::fleet::client_process::find_ancestor_session;
use crate::store::hub::Hub;
use crate::util::clock::Clock;
use crate::util::diagnostics::Diagnostics;
use crate::util::env::{get_env_string, is_env_flag_set};
use crate::util::error::Result;

/// The first entry is the default client.
static CLIENTS: &[&dyn AgentClient] =
    &[&claude::ClaudeCode, &codex::Codex, &opencode::OpenCode, &gemini::GeminiCli, &copilot::CopilotCli];

/// Stands for an agent session that cannot be identified. It is unique, so it has seen no resume point.
static UNIDENTIFIED_SESSION_ID: LazyLock<SessionId> =
    LazyLock::new(|| SessionId::new(EventId::generate(Clock::System.get_time()).to_string()));

pub(crate) trait AgentClient: fmt::Debug + Sync {
    /// Returns the name of the client's flag on `install` and `uninstall`.
    fn get_id(&self) -> &'static str;

    /// `installed.json` stores this value, so it must not change.
    fn get_display_name(&self) -> &'static str;

    fn get_flag_help(&self) -> &'static str {
        self.get_display_name()
    }

    fn get_executable_name(&self) -> &'static str {
        self.get_id()
    }

    /// Returns what the user must do after `install` before the hooks run.
    fn get_install_notice(&self) -> Option<&'static str> {
        None
    }

    /// Returns the environment variable in which the client's shell tool has the session id.
    fn get_session_id_variable(&self) -> Option<&'static str> {
        None
    }

    /// Returns the flag that is set in the client's shell tool, if that has no session id.
    fn get_shell_marker_variable(&self) -> Option<&'static str> {
        None
    }

    /// Returns `None` if the client's hooks have the standard format.
    fn get_hook_dialect(&self) -> Option<&'static dyn HookDialect> {
        None
    }

    fn allows_settings_comments(&self) -> bool {
        false
    }

    /// Returns whether `install --statusline` applies to this client.
    fn supports_status_line(&self) -> bool {
        false
    }

    /// Returns the shell that runs a hook's command line.
    fn get_hook_shell(&self) -> &'static str {
        "sh"
    }

    fn list_hook_events(&self) -> &'static [HookEvent] {
        &HookEvent::COMMON
    }

    /// Returns the only tool for which the hook of `event` should run.
    fn get_hook_matcher(&self, _event: HookEvent) -> Option<&'static str> {
        None
    }

    /// Returns the file from which the client loads director's hooks.
    fn get_settings_path(&self, directories: &AppDirectories) -> PathBuf;

    /// Returns the files whose whole contents belong to director.
    fn generate_managed_files(&self, target: &InstallTarget) -> Vec<ManagedFile>;

    /// Returns the entry that makes the client start `command` as an MCP server.
    fn generate_mcp_entry(&self, directories: &AppDirectories, command: &str) -> McpEntry {
        McpEntry::new_standard(self.get_settings_path(directories), command)
    }

    /// Plans an installation without writing, and notes in `record` what is needed to undo it.
    fn plan_install(&self, target: &InstallTarget, record: &mut InstallRecord) -> Result<ClientPlan> {
        let mut settings = HookSettings::load(target)?;
        settings.add_hooks(target, record)?;
        Ok(ClientPlan {
            managed_files: self.generate_managed_files(target),
            settings_change: settings.file.plan_change(None)?,
        })
    }

    /// Plans a removal without writing. `record` is `None` if `installed.json` has no entry for `target`.
    fn plan_uninstall(&self, target: &InstallTarget, record: Option<&InstallRecord>) -> Result<ClientPlan> {
        let mut settings = HookSettings::load(target)?;
        settings.remove_hooks(&target.paths, record)?;
        Ok(ClientPlan {
            managed_files: self.generate_managed_files(target),
            settings_change: settings.file.plan_change(record)?,
        })
    }

    /// Returns whether the settings file of `target` calls director's hooks, or might once it is repaired.
    fn has_managed_hooks(&self, target: &InstallTarget) -> bool {
        may_have_managed_hooks(target)
    }

    /// Returns how the client would run the hooks in a session at `worktree_root`.
    ///
    /// A problem that leaves other hooks runnable is added to `problems` instead of being returned.
    fn inspect_installation(
        &self,
        target: &InstallTarget,
        worktree_root: Option<&Path>,
        problems: &Diagnostics,
    ) -> Result<Inspection>;

    /// Returns `None` unless `tool_name` is a tool of this client that touches files or starts a subagent.
    fn parse_tool_call(&self, tool_name: &str, input: &ToolInput) -> Option<ToolCall>;

    /// Returns whether `prompt` is one of director's commands, or a message that the client itself submits.
    fn is_generated_prompt(&self, prompt: &str) -> bool;

    /// Returns the task of a subagent, if this client has a hook add events to it before the subagent starts.
    fn read_subagent_task(&self, _session_transcript_path: &Path, _agent_id: &str) -> Option<String> {
        None
    }

    /// Returns whether this client runs the hook for `session_id`, and says that a person attends that session.
    fn is_session_interactive(&self, _session_id: &SessionId) -> bool {
        false
    }

    /// Returns whether a person started the turn `turn_id`, if `line` is the transcript's record of its start.
    fn parse_turn_interactivity(&self, _line: &[u8], _turn_id: &str) -> Option<bool> {
        None
    }

    /// Returns the context size in tokens, if `line` is a record of this client's transcript that has one.
    fn parse_token_count(&self, _line: &[u8]) -> Option<u64> {
        None
    }
}

pub(crate) fn list_clients() -> &'static [&'static dyn AgentClient] {
    CLIENTS
}

pub(crate) fn get_default_client() -> &'static dyn AgentClient {
    CLIENTS[0]
}

pub(crate) fn find_client_by_display_name(display_name: &str) -> Option<&'static dyn AgentClient> {
    CLIENTS.iter().copied().find(|client| client.get_display_name() == display_name)
}

/// Returns the id of the agent session that runs this process.
pub(crate) fn get_session_id() -> SessionId {
    if let Some(session_id) = get_env_string("DIRECTOR_SESSION_ID") {
        return SessionId::new(session_id);
    }
    for client in CLIENTS {
        if let Some(variable) = client.get_session_id_variable()
            && let Some(session_id) = get_env_string(variable)
        {
            return SessionId::new(session_id);
        }
    }
    if CLIENTS.iter().any(|client| client.get_shell_marker_variable().is_some_and(is_env_flag_set)) {
        return find_client_process_session().unwrap_or_else(|| UNIDENTIFIED_SESSION_ID.clone());
    }
    SessionId::new_manual()
}

fn find_client_process_session() -> Option<SessionId> {
    let directories = AppDirectories::from_env().ok()?;
    find_ancestor_session(&Hub::new(&directories.hub_directory, Clock::System, Diagnostics::default()))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn ids_and_display_names_are_unique() {
        assert!(CLIENTS.iter().map(|client| client.get_id()).all_unique());
        assert!(CLIENTS.iter().map(|client| client.get_display_name()).all_unique());
    }
}
