//! The format of Copilot CLI's hook payloads and responses.

use serde_json::value::to_raw_value;
use serde_json::{Value, json};

use super::transcript::parse_assistant_message;
use super::{CopilotCli, PATCH_ARGUMENT, get_config_directory};
use crate::agent::client::dialect::HookDialect;
use crate::agent::hook::event::{Hook, HookEvent};
use crate::agent::hook::payload::HookPayload;
use crate::agent::hook::response::HookResponse;
use crate::agent::hook::transcript::find_last_record;
use crate::config::dirs::AppDirectories;
use crate::util::error::Result;

const RENAMED_KEYS: [(&str, &str); 6] = [
    ("sessionId", "session_id"),
    ("parentAgentId", "session_id"),
    ("agentId", "agent_id"),
    ("transcriptPath", "transcript_path"),
    ("toolName", "tool_name"),
    ("toolArgs", "tool_input"),
];

impl HookDialect for CopilotCli {
    fn get_event_name(&self, event: HookEvent) -> &'static str {
        match event {
            HookEvent::SessionStart | HookEvent::SessionStartOverflow => "sessionStart",
            HookEvent::UserPromptSubmit => "userPromptSubmitted",
            HookEvent::PreToolUse => "preToolUse",
            HookEvent::SubagentStart => "subagentStart",
            HookEvent::PostToolUse => "postToolUse",
            HookEvent::PostToolUseFailure => "postToolUseFailure",
            HookEvent::Stop => "agentStop",
            HookEvent::SessionEnd => "sessionEnd",
        }
    }

    fn list_renamed_keys(&self) -> &'static [(&'static str, &'static str)] {
        &RENAMED_KEYS
    }

    fn normalize_payload(
        &self,
        hook: Hook,
        payload: &mut HookPayload,
        directories: &AppDirectories,
    ) -> Result<bool> {
        if payload.transcript_path.as_os_str().is_empty() {
            let relative_path = format!("session-state/{}/events.jsonl", payload.session_id);
            payload.transcript_path = get_config_directory(directories).join(relative_path);
        }
        match hook {
            // On a resume, the new context replaces the earlier one, so it must not be withheld.
            Hook::SessionStart | Hook::SessionStartOverflow => payload.source = "startup".to_owned(),
            Hook::UserPromptSubmit if payload.is_from_subagent() => payload.remove_own_prompt_prefix()?,
            Hook::PostToolUse => normalize_tool_payload(payload)?,
            Hook::Stop | Hook::SessionEnd if payload.is_from_subagent() => return Ok(false),
            Hook::Stop if payload.last_assistant_message.is_none() => {
                if let Some(message) = find_last_record(&payload.transcript_path, parse_assistant_message) {
                    payload.last_assistant_message = Some(to_raw_value(&message)?);
                }
            }
            _ => {}
        }
        Ok(true)
    }

    fn format_response(&self, response: &HookResponse) -> Result<Value> {
        match response.get_model_text() {
            Some(text) => Ok(json!({"additionalContext": text})),
            None => Ok(serde_json::to_value(response)?),
        }
    }

    fn parse_response(&self, output: Value) -> HookResponse {
        if let Some(text) = output["additionalContext"].as_str() {
            return HookResponse::new_context(HookEvent::SessionStart, text.to_owned());
        }
        // Copilot CLI drops a nested context.
        if output.get("hookSpecificOutput").is_some() {
            return HookResponse::default();
        }
        serde_json::from_value(output).unwrap_or_default()
    }

    /// `preCompact` comes too early, since an automatic compaction finishes some requests later.
    fn get_compaction_marker(&self) -> &'static str {
        r#""type":"session.compaction_complete","data":{"success":true"#
    }

    fn allows_large_prompt_response(&self) -> bool {
        true
    }

    fn reports_direct_parent(&self) -> bool {
        true
    }

    /// Copilot CLI also runs a repo's Claude Code hooks.
    fn get_hook_marker_variable(&self) -> Option<&'static str> {
        Some("COPILOT_PROJECT_DIR")
    }
}

fn normalize_tool_payload(payload: &mut HookPayload) -> Result<()> {
    if payload.error.is_some() {
        payload.event_name = HookEvent::PostToolUseFailure.as_str().to_owned();
    }
    if let Some(arguments) = &payload.tool_input
        && arguments.get().starts_with('"')
    {
        let json = format!(r#"{{"{PATCH_ARGUMENT}":{arguments}}}"#);
        payload.tool_input = Some(serde_json::from_str(&json)?);
    }
    Ok(())
}
