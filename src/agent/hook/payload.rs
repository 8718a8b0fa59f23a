//! The payload of a hook, read from the standard format or from a dialect.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{self, PathBuf};
use std::{env, fs};

use serde::de::IgnoredAny;
use serde::de::value::MapDeserializer;
use serde::{Deserialize, Deserializer};
use serde_json::value::{RawValue, to_raw_value};

use super::caller::HookCaller;
use super::event::HookEvent;
use crate::agent::client::dialect::HookDialect;
use crate::agent::client::list_clients;
use crate::agent::client::tool_call::{ToolCall, ToolInput, decode_json_string};
use crate::model::names::SessionId;
use crate::util::error::{Context, Error, Result};
use crate::util::limits::{KIB, MAX_FIELD_BYTES, MAX_HOOK_PAYLOAD_BYTES};
use crate::util::sanitize::trim_line;

const INITIAL_PAYLOAD_CAPACITY_BYTES: usize = 8 * KIB;
/// The start of a reminder or a push, and of the session's context.
const OWN_TEXT_PREFIXES: [&str; 2] = ["Director: ", "# Director\n"];

/// What a client writes to a hook's standard input. A missing, null or empty string is read as empty.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct HookPayload {
    #[serde(deserialize_with = "deserialize_nullable")]
    pub(crate) session_id: SessionId,
    /// Sent by Codex only.
    #[serde(deserialize_with = "deserialize_nullable")]
    pub(super) turn_id: String,
    #[serde(rename = "cwd", deserialize_with = "deserialize_nullable")]
    working_directory: PathBuf,
    #[serde(rename = "hook_event_name", deserialize_with = "deserialize_nullable")]
    pub(crate) event_name: String,
    #[serde(deserialize_with = "deserialize_nullable")]
    pub(crate) transcript_path: PathBuf,
    #[serde(deserialize_with = "deserialize_nullable")]
    agent_id: String,
    /// Why the session starts.
    #[serde(deserialize_with = "deserialize_nullable")]
    pub(crate) source: String,
    /// Left as JSON, as `last_assistant_message` is. It must never be stored or logged.
    prompt: Option<Box<RawValue>>,
    #[serde(deserialize_with = "deserialize_nullable")]
    tool_name: String,
    pub(crate) tool_input: Option<Box<RawValue>>,
    /// Present if the tool call failed.
    pub(crate) error: Option<IgnoredAny>,
    /// Left as JSON: a client that truncates the message can leave half a surrogate pair, which is no `String`.
    pub(crate) last_assistant_message: Option<Box<RawValue>>,
    /// Whether a stop hook has already extended this turn.
    #[serde(rename = "stop_hook_active", deserialize_with = "deserialize_nullable")]
    pub(super) is_stop_hook_active: bool,
    /// Sent by a plugin that knows that a person attends the turn.
    #[serde(rename = "interactive", deserialize_with = "deserialize_nullable")]
    pub(super) is_interactive: bool,
    /// Sent by a client that has no transcript.
    #[serde(rename = "context_tokens")]
    pub(super) context_token_count: Option<u64>,
    /// `None` for a client whose hooks have the standard format.
    #[serde(skip)]
    pub(super) caller: Option<HookCaller>,
    /// Whether the client discards the context with which this session start responds.
    #[serde(skip)]
    pub(crate) is_start_context_dropped: bool,
    /// Replaces `agent_id` for a client that sends none. It is known once the session's record is read.
    #[serde(skip)]
    inferred_agent_id: OnceCell<String>,
}

impl HookPayload {
    #[cfg(test)]
    pub(super) fn read(input: impl Read) -> Result<Self> {
        Self::read_from_caller(input, None)
    }

    pub(super) fn read_from_caller(input: impl Read, caller: Option<HookCaller>) -> Result<Self> {
        let mut bytes = Vec::with_capacity(INITIAL_PAYLOAD_CAPACITY_BYTES);
        let mut limited_input = input.take(MAX_HOOK_PAYLOAD_BYTES as u64 + 1);
        limited_input.read_to_end(&mut bytes).context("cannot read the payload")?;
        if bytes.len() > MAX_HOOK_PAYLOAD_BYTES {
            return Err(Error::new(format!(
                "the payload is over the limit of {MAX_HOOK_PAYLOAD_BYTES} bytes"
            )));
        }
        let parse_result = match caller {
            Some(caller) => Self::parse_dialect(trim_line(&bytes), caller),
            None => serde_json::from_slice(trim_line(&bytes)),
        };
        let payload = parse_result.map_err(create_parse_error)?;
        if payload.session_id.as_str().len() > MAX_FIELD_BYTES {
            return Err(Error::new(format!("the session id is over the limit of {MAX_FIELD_BYTES} bytes")));
        }
        Ok(payload)
    }

    fn parse_dialect(json: &[u8], caller: HookCaller) -> serde_json::Result<Self> {
        let mut fields: BTreeMap<String, &RawValue> = serde_json::from_slice(json)?;
        for &(client_key, standard_key) in caller.dialect.list_renamed_keys() {
            if let Some(value) = fields.remove(client_key)
                && value.get() != "null"
            {
                fields.insert(standard_key.to_owned(), value);
            }
        }
        let payload = Self::deserialize(MapDeserializer::new(fields.into_iter()))?;
        Ok(Self { caller: Some(caller), ..payload })
    }

    /// Returns the payload of the session start that a client without a dialect sends after a compaction.
    pub(super) fn to_compaction_start(&self) -> Self {
        Self {
            session_id: self.session_id.clone(),
            working_directory: self.working_directory.clone(),
            source: "compact".to_owned(),
            ..Self::default()
        }
    }

    /// Returns an empty string for the session itself.
    pub(super) fn get_agent_id(&self) -> &str {
        self.inferred_agent_id.get().unwrap_or(&self.agent_id)
    }

    pub(super) fn set_inferred_agent_id(&self, agent_id: &str) {
        self.inferred_agent_id.get_or_init(|| agent_id.to_owned());
    }

    pub(crate) fn is_from_subagent(&self) -> bool {
        !self.get_agent_id().is_empty()
    }

    /// Returns `None` for a client whose hooks have the standard format.
    pub(super) fn get_dialect(&self) -> Option<&'static dyn HookDialect> {
        Some(self.caller?.dialect)
    }

    pub(super) fn has_anonymous_subagents(&self) -> bool {
        self.get_dialect().is_some_and(HookDialect::has_anonymous_subagents)
    }

    pub(super) fn is_subagent_call(&self) -> bool {
        matches!(self.parse_tool_call(&self.parse_tool_input()), Some(ToolCall::Subagent { .. }))
    }

    pub(crate) fn get_prompt(&self) -> String {
        self.prompt.as_deref().and_then(decode_json_string).unwrap_or_default()
    }

    pub(crate) fn set_prompt(&mut self, prompt: &str) -> Result<()> {
        self.prompt = Some(to_raw_value(prompt)?);
        Ok(())
    }

    /// Removes the paragraph of director's own that a client has put before the prompt.
    pub(crate) fn remove_own_prompt_prefix(&mut self) -> Result<()> {
        let prompt = self.get_prompt();
        if is_own_text(&prompt)
            && let Some((_, remaining_text)) = prompt.split_once("\n\n")
        {
            self.set_prompt(remaining_text)?;
        }
        Ok(())
    }

    /// Returns whether the context has lost all that it was given before this start.
    pub(super) fn is_context_reset(&self) -> bool {
        matches!(self.source.as_str(), "compact" | "clear")
    }

    /// Returns an empty string if a client or director generated the prompt.
    pub(super) fn get_authored_prompt(&self) -> String {
        let prompt = self.get_prompt();
        let prompt = prompt.trim();
        if is_own_text(prompt) || list_clients().iter().any(|client| client.is_generated_prompt(prompt)) {
            return String::new();
        }
        prompt.to_owned()
    }

    pub(super) fn parse_tool_input(&self) -> ToolInput {
        self.tool_input.as_deref().map(ToolInput::parse).unwrap_or_default()
    }

    /// Tries every client, since a payload does not identify its client.
    pub(super) fn parse_tool_call(&self, input: &ToolInput) -> Option<ToolCall> {
        list_clients().iter().find_map(|client| client.parse_tool_call(&self.tool_name, input))
    }

    pub(super) fn is_tool_failure(&self) -> bool {
        self.event_name == HookEvent::PostToolUseFailure.as_str()
    }

    /// Returns which of the two events after a tool call was fired, since the response must name it.
    pub(super) fn get_tool_event(&self) -> HookEvent {
        if self.is_tool_failure() {
            return HookEvent::PostToolUseFailure;
        }
        HookEvent::PostToolUse
    }

    /// Returns the session's working directory, or its nearest existing ancestor if it has been removed.
    pub(super) fn resolve_working_directory(&self) -> Option<PathBuf> {
        let directory = if self.working_directory.as_os_str().is_empty() {
            env::current_dir()
        } else {
            path::absolute(&self.working_directory)
        };
        directory.ok()?.ancestors().find_map(|ancestor| fs::canonicalize(ancestor).ok())
    }
}

fn is_own_text(text: &str) -> bool {
    OWN_TEXT_PREFIXES.iter().any(|prefix| text.starts_with(prefix))
}

fn deserialize_nullable<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

/// Omits the parser's message, which could quote a secret from the session.
fn create_parse_error(error: serde_json::Error) -> Error {
    Error::new(format!(
        "the payload is not a hook's JSON, at line {} column {}",
        error.line(),
        error.column()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_payload(json: &str) -> Result<HookPayload> {
        HookPayload::read(json.as_bytes())
    }

    #[test]
    fn payload_accepts_nulls_unknown_keys_and_byte_order_mark() {
        let json = "\u{feff}{\"session_id\":null,\"cwd\":null,\"agent_id\":null,\"stop_hook_active\":null,\"x\":[1]}\n";
        let payload = parse_payload(json).unwrap();
        assert_eq!(payload.session_id, SessionId::default());
        assert!(!payload.is_from_subagent());
        assert!(!payload.is_stop_hook_active);
    }

    #[test]
    fn payload_accepts_unpaired_surrogate_in_message() {
        let payload = parse_payload(r#"{"session_id":"s","last_assistant_message":"cut \ud83d"}"#).unwrap();
        assert_eq!(payload.session_id.as_str(), "s");
    }

    #[test]
    fn parse_error_does_not_quote_payload() {
        let error = parse_payload(r#"{"context_tokens":"secret"}"#).unwrap_err();
        assert_eq!(error.to_string(), "the payload is not a hook's JSON, at line 1 column 26");
    }

    #[test]
    fn payload_rejects_session_id_over_limit() {
        let json = format!(r#"{{"session_id":"{}"}}"#, "a".repeat(MAX_FIELD_BYTES + 1));
        assert_eq!(
            parse_payload(&json).unwrap_err().to_string(),
            "the session id is over the limit of 4096 bytes"
        );
    }

    #[test]
    fn tool_event_defaults_to_post_tool_use() {
        let failure_payload = parse_payload(r#"{"hook_event_name":"PostToolUseFailure"}"#).unwrap();
        assert_eq!(failure_payload.get_tool_event(), HookEvent::PostToolUseFailure);
        assert_eq!(parse_payload("{}").unwrap().get_tool_event(), HookEvent::PostToolUse);
    }
}
