//! The format of Gemini CLI's hook payloads and responses.

use serde_json::{Value, json};

use super::GeminiCli;
use super::here_documents::{HERE_DOCUMENT_RULE, replace_here_documents};
use crate::agent::client::dialect::HookDialect;
use crate::agent::hook::event::{Hook, HookEvent};
use crate::agent::hook::payload::HookPayload;
use crate::agent::hook::response::HookResponse;
use crate::config::dirs::AppDirectories;
use crate::util::error::Result;

const CONTEXT_START_TAG: &str = "<hook_context>";
const CONTEXT_END_TAG: &str = "</hook_context>";

impl HookDialect for GeminiCli {
    fn get_event_name(&self, event: HookEvent) -> &'static str {
        match event {
            HookEvent::UserPromptSubmit => "BeforeAgent",
            HookEvent::PreToolUse => "BeforeTool",
            HookEvent::PostToolUse => "AfterTool",
            HookEvent::Stop => "AfterAgent",
            _ => event.as_str(),
        }
    }

    fn list_renamed_keys(&self) -> &'static [(&'static str, &'static str)] {
        &[("prompt_response", "last_assistant_message")]
    }

    fn normalize_payload(
        &self,
        hook: Hook,
        payload: &mut HookPayload,
        _directories: &AppDirectories,
    ) -> Result<bool> {
        payload.is_start_context_dropped = payload.source == "clear";
        // A resumed history lacks each prompt that started with a hook's context.
        if payload.source == "resume" {
            payload.source = "clear".to_owned();
        }
        // `gemini -p` puts the session's context before the prompt.
        if hook == Hook::UserPromptSubmit {
            let prompt = payload.get_prompt();
            if prompt.starts_with(CONTEXT_START_TAG)
                && let Some((_, user_text)) = prompt.split_once(CONTEXT_END_TAG)
            {
                payload.set_prompt(user_text)?;
            }
        }
        Ok(true)
    }

    fn format_response(&self, response: &HookResponse) -> Result<Value> {
        let mut output = serde_json::to_value(response)?;
        if let Some(event) = response.get_event() {
            let mut fields = json!({"hookEventName": self.get_event_name(event)});
            let text = response.get_model_text().unwrap_or_default();
            if let Some(tool_input) = response.get_tool_input() {
                fields["tool_input"] = serde_json::to_value(tool_input)?;
            } else if text.contains(HERE_DOCUMENT_RULE) {
                fields["additionalContext"] = json!(replace_here_documents(text));
            } else {
                fields["additionalContext"] = json!(text);
            }
            output["hookSpecificOutput"] = fields;
        }
        Ok(output)
    }

    fn parse_response(&self, output: Value) -> HookResponse {
        let fields = &output["hookSpecificOutput"];
        if let Ok(tool_input) = serde_json::from_value(fields["tool_input"].clone()) {
            return HookResponse::new_tool_input(tool_input);
        }
        match fields["additionalContext"].as_str() {
            Some(text) => HookResponse::new_context(HookEvent::SessionStart, text.to_owned()),
            None => serde_json::from_value(output).unwrap_or_default(),
        }
    }

    /// The message that follows a summary. `PreCompress` is no signal, since it fires before every request.
    fn get_compaction_marker(&self) -> &'static str {
        r#""content":[{"text":"Got it. Thanks for the additional context!"}]"#
    }

    fn allows_large_prompt_response(&self) -> bool {
        true
    }

    fn has_anonymous_subagents(&self) -> bool {
        true
    }
}
