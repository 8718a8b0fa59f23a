//! The response of a hook, in the standard format.

use serde::{Deserialize, Serialize};

use super::event::HookEvent;
use crate::agent::client::tool_call::ToolInput;

/// What a hook writes to standard output. A client may reject a key that it does not know.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct HookResponse {
    #[serde(rename = "hookSpecificOutput", skip_serializing_if = "Option::is_none")]
    model_context: Option<ModelContext>,
    #[serde(rename = "systemMessage", skip_serializing_if = "Option::is_none")]
    user_message: Option<String>,
    #[serde(rename = "decision", skip_serializing_if = "Option::is_none")]
    stop_decision: Option<StopDecision>,
    #[serde(rename = "reason", skip_serializing_if = "Option::is_none")]
    stop_reason: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
struct ModelContext {
    #[serde(rename = "hookEventName")]
    event: HookEvent,
    #[serde(rename = "additionalContext", default, skip_serializing_if = "String::is_empty")]
    text: String,
    #[serde(rename = "updatedInput", skip_serializing_if = "Option::is_none")]
    tool_input: Option<ToolInput>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum StopDecision {
    #[serde(rename = "block")]
    Block,
}

impl HookResponse {
    /// Adds `text` to the model's context.
    pub(crate) fn new_context(event: HookEvent, text: String) -> Self {
        Self { model_context: Some(ModelContext { event, text, tool_input: None }), ..Self::default() }
    }

    /// Replaces the arguments of the tool call, and leaves its approval to the client.
    pub(crate) fn new_tool_input(tool_input: ToolInput) -> Self {
        let context =
            ModelContext { event: HookEvent::PreToolUse, text: String::new(), tool_input: Some(tool_input) };
        Self { model_context: Some(context), ..Self::default() }
    }

    pub(super) fn new_session_start(model_text: String, user_message: String) -> Self {
        Self { user_message: Some(user_message), ..Self::new_context(HookEvent::SessionStart, model_text) }
    }

    pub(super) fn new_user_message(user_message: String) -> Self {
        Self { user_message: Some(user_message), ..Self::default() }
    }

    /// Continues the turn, with `reason` as the model's next input.
    pub(super) fn new_blocked_stop(reason: String) -> Self {
        Self { stop_decision: Some(StopDecision::Block), stop_reason: Some(reason), ..Self::default() }
    }

    pub(crate) fn get_event(&self) -> Option<HookEvent> {
        Some(self.model_context.as_ref()?.event)
    }

    pub(crate) fn get_model_text(&self) -> Option<&str> {
        Some(&self.model_context.as_ref()?.text)
    }

    pub(crate) fn get_tool_input(&self) -> Option<&ToolInput> {
        self.model_context.as_ref()?.tool_input.as_ref()
    }

    pub(crate) fn is_stop_blocked(&self) -> bool {
        self.stop_decision == Some(StopDecision::Block)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn responses_serialize_to_standard_format() {
        let cases = [
            (
                HookResponse::new_session_start("a".to_owned(), "b".to_owned()),
                r#"{"hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"a"},"systemMessage":"b"}"#,
            ),
            (
                HookResponse::new_context(HookEvent::PostToolUse, "a".to_owned()),
                r#"{"hookSpecificOutput":{"hookEventName":"PostToolUse","additionalContext":"a"}}"#,
            ),
            (HookResponse::new_blocked_stop("a".to_owned()), r#"{"decision":"block","reason":"a"}"#),
        ];
        for (response, expected) in cases {
            assert_eq!(serde_json::to_string(&response).unwrap(), expected);
        }
    }
}
