//! Runs one session through a client's installed hook commands, with a temporary repo and hub.

use std::collections::BTreeMap;
use std::process::Command;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::agent::client::AgentClient;
use crate::agent::client::dialect::HookDialect;
use crate::agent::client::inspection::{HookCommand, Inspection};
use crate::agent::hook::THROWAWAY_VARIABLE;
use crate::agent::hook::event::{Hook, HookEvent};
use crate::agent::hook::response::HookResponse;
use crate::config::dirs::AppDirectories;
use crate::git::command::GitRunner;
use crate::model::event::{Event, serialize_events};
use crate::model::event_values::{EventKind, Status};
use crate::model::names::{SessionId, WorkstreamId};
use crate::service::workspace::Workspace;
use crate::service::write::operation::register_workstream;
use crate::store::fleet::sessions::{SessionRecord, read_session};
use crate::store::fleet::workstreams::HeartbeatUpdate;
use crate::util::diagnostics::Diagnostics;
use crate::util::error::{Context, Error, Result};
use crate::util::fs::{create_private_directory, write_atomic};
use crate::util::limits::MAX_SESSION_CONTEXT_BYTES;
use crate::util::process::run_with_timeout;
use crate::util::text::format_headline;

/// The body of the only open item in the temporary hub, which the digest must contain.
const SENTINEL_TEXT: &str = "SMOKE-TEST";
/// The body of the only note, which `PROMPT_TEXT` must push.
const NOTE_TEXT: &str = "The thumbnail cache evicts portraits hourly";
const PROMPT_TEXT: &str = "Change when the thumbnail cache evicts portraits";
const RISK_LINE: &str = "Risk line: releases";
/// The argument that has the task, in the call that starts a subagent.
const TASK_ARGUMENT: &str = "prompt";
const TEST_SESSION_ID: &str = "doctor";
const HOOK_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_STDERR_CHARS: usize = 200;

pub(super) fn run_smoke_test(
    workspace: &Workspace,
    client: &dyn AgentClient,
    inspection: &Inspection,
) -> Result<()> {
    let temp_directory =
        tempfile::tempdir().context("cannot create a temporary directory to test the hooks in")?;
    let smoke_test = SmokeTest {
        client,
        environment: &inspection.environment,
        workspace: create_test_workspace(workspace, &temp_directory)?,
        temp_directory,
    };
    for hook_command in &inspection.hook_commands {
        smoke_test.check_hook(hook_command)?;
    }
    Ok(())
}

/// Creates an adopted repo with a risk line, one open item and one note.
fn create_test_workspace(workspace: &Workspace, temp_directory: &TempDir) -> Result<Workspace> {
    let root = std::fs::canonicalize(temp_directory).context("cannot resolve the temporary directory")?;
    let worktree_root = root.join("repo");
    create_private_directory(&worktree_root)?;
    GitRunner::for_worktree(&worktree_root).run_for_text(["init", "--quiet", "--template="])?;

    let directories =
        AppDirectories { hub_directory: root.join("hub"), ..workspace.get_directories().clone() };
    let clock = workspace.get_clock();
    let test_workspace = Workspace::open(
        directories,
        &worktree_root,
        workspace.get_lock_timeout(),
        clock,
        Diagnostics::default(),
    )?;
    let identity = &test_workspace.require_checkout()?.identity;
    register_workstream(&test_workspace, identity, HeartbeatUpdate::Always)?;

    // From another workstream, since an event of the session's own could suppress the stop reminder.
    let mut open_item = Event::new(EventKind::OpenItem, WorkstreamId::new("other"), clock.get_time(), []);
    open_item.body = SENTINEL_TEXT.to_owned();
    open_item.status = Some(Status::Open);
    let mut note = Event::new(EventKind::Note, WorkstreamId::new("other"), clock.get_time(), [open_item.id]);
    note.body = NOTE_TEXT.to_owned();
    let hub = test_workspace.get_hub();
    write_atomic(&hub.get_log_paths(&identity.project_key).log_path, &serialize_events(&[open_item, note])?)?;
    write_atomic(&hub.get_charter_path(&identity.project_key), RISK_LINE.as_bytes())?;
    Ok(test_workspace)
}

#[derive(Debug)]
struct SmokeTest<'a> {
    client: &'a dyn AgentClient,
    environment: &'a BTreeMap<String, String>,
    workspace: Workspace,
    temp_directory: TempDir,
}

impl SmokeTest<'_> {
    fn check_hook(&self, hook_command: &HookCommand) -> Result<()> {
        let previous_heartbeat = self.read_heartbeat()?;
        let response = self.run_hook_command(hook_command)?;
        let heartbeat = self.read_heartbeat()?;
        let failure = match hook_command.event.get_hook() {
            Hook::SessionStart if !has_valid_digest(&response) => "returned no valid digest",
            Hook::UserPromptSubmit if !has_model_text(&response, NOTE_TEXT) => "pushed no related event",
            Hook::PreToolUse if !has_note_in_task(&response) => "added no related event to a subagent's task",
            Hook::SubagentStart if !has_model_text(&response, RISK_LINE) => "returned no risk line",
            Hook::PostToolUse if heartbeat <= previous_heartbeat => "wrote no heartbeat",
            Hook::Stop if !response.is_stop_blocked() && !self.has_deferred_reminder()? => {
                "returned no reminder"
            }
            Hook::SessionEnd if heartbeat.is_some() => "did not archive the session",
            _ => return Ok(()),
        };
        Err(Error::new(format!("the {} hook {failure}", hook_command.event)))
    }

    /// Returns an empty response if the command prints no valid one.
    fn run_hook_command(&self, hook_command: &HookCommand) -> Result<HookResponse> {
        let event = hook_command.event;
        let working_directory = self.workspace.get_working_directory();
        let mut payload = json!({
            "session_id": TEST_SESSION_ID,
            "cwd": working_directory.to_string_lossy(),
            "hook_event_name": event,
            "source": "startup",
            "stop_hook_active": false,
            "last_assistant_message": "Decision: we'll use this.",
            "prompt": PROMPT_TEXT,
            "tool_name": self.client.get_hook_matcher(event),
            "tool_input": {TASK_ARGUMENT: PROMPT_TEXT},
        });
        if event == HookEvent::SubagentStart {
            payload["agent_id"] = json!("subagent");
        }
        let dialect = self.client.get_hook_dialect();
        if let Some(dialect) = dialect {
            payload["hook_event_name"] = json!(dialect.get_event_name(event));
            rename_payload_keys(&mut payload, dialect);
        }
        let mut command = Command::new(self.client.get_hook_shell());
        command.args(["-c", &hook_command.command_line]).current_dir(working_directory);
        command.envs(self.environment).env_remove(THROWAWAY_VARIABLE);
        command.env("DIRECTOR_HUB", self.workspace.get_hub().get_root());
        // Hides the user's plugins, which the repo check runs on the real hub.
        command.env("XDG_CONFIG_HOME", self.temp_directory.path());
        let output = run_with_timeout(&mut command, payload.to_string().as_bytes(), HOOK_TIMEOUT)
            .with_context(|| format!("the {event} hook did not run"))?;
        if !output.status.success() {
            let stderr = format_headline(&String::from_utf8_lossy(&output.stderr), MAX_STDERR_CHARS);
            return Err(Error::new(format!("the {event} hook ended with {}: {stderr}", output.status)));
        }
        match dialect {
            Some(dialect) => {
                Ok(dialect.parse_response(serde_json::from_slice(&output.stdout).unwrap_or_default()))
            }
            None => Ok(serde_json::from_slice(&output.stdout).unwrap_or_default()),
        }
    }

    fn read_heartbeat(&self) -> Result<Option<Timestamp>> {
        Ok(self.read_session_record()?.map(|record| record.last_heartbeat))
    }

    fn has_deferred_reminder(&self) -> Result<bool> {
        let record = self.read_session_record()?.unwrap_or_default();
        Ok(record.reminder_state.deferred_event_type.is_some())
    }

    fn read_session_record(&self) -> Result<Option<SessionRecord>> {
        let workstream_id = &self.workspace.require_checkout()?.identity.workstream_id;
        Ok(read_session(self.workspace.get_hub(), workstream_id, &SessionId::new(TEST_SESSION_ID)))
    }
}

fn rename_payload_keys(payload: &mut Value, dialect: &dyn HookDialect) {
    let Some(fields) = payload.as_object_mut() else {
        return;
    };
    for &(client_key, standard_key) in dialect.list_renamed_keys() {
        if let Some(value) = fields.remove(standard_key) {
            fields.insert(client_key.to_owned(), value);
        }
    }
}

fn has_model_text(response: &HookResponse, expected_text: &str) -> bool {
    response.get_model_text().is_some_and(|text| text.contains(expected_text))
}

fn has_note_in_task(response: &HookResponse) -> bool {
    let task = response.get_tool_input().and_then(|input| input.get_text(TASK_ARGUMENT));
    task.is_some_and(|task| task.contains(NOTE_TEXT))
}

fn has_valid_digest(response: &HookResponse) -> bool {
    let text = response.get_model_text().unwrap_or_default();
    text.contains(SENTINEL_TEXT) && text.len() <= MAX_SESSION_CONTEXT_BYTES
}
