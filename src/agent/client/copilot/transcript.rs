//! The records in Copilot CLI's transcript.

use serde_json::Value;

/// Returns `None` for a record of another type, or of a subagent.
pub(super) fn parse_session_record(line: &[u8], record_type: &str) -> Option<Value> {
    let type_text = line.strip_prefix(br#"{"type":""#)?;
    type_text.strip_prefix(record_type.as_bytes())?.strip_prefix(b"\"")?;
    let record: Value = serde_json::from_slice(line).ok()?;
    if record.get("agentId").is_some() {
        return None;
    }
    Some(record)
}

/// A prompt counts as an empty message, so that a search does not reach the previous turn.
pub(super) fn parse_assistant_message(line: &[u8]) -> Option<String> {
    if parse_session_record(line, "user.message").is_some() {
        return Some(String::new());
    }
    Some(parse_session_record(line, "assistant.message")?["data"]["content"].as_str()?.to_owned())
}
