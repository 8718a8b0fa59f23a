//! Reads facts about a session from the end of its transcript.

use std::path::Path;

use crate::agent::client::{AgentClient, list_clients};
use crate::util::fs::{open_regular_file, read_byte_range};
use crate::util::limits::{KIB, MIB};

/// Tried in order, since one large tool result can follow the record.
const TAIL_READ_SIZES: [u64; 2] = [64 * KIB as u64, 2 * MIB as u64];
/// Bounds the cost of a hook that follows very large tool results.
const MAX_SCAN_BYTES: u64 = 4 * MIB as u64;

/// Returns the last token count in the transcript at `path`, or `None` if it has none or is unreadable.
pub(super) fn read_context_token_count(path: &Path) -> Option<u64> {
    read_last_value(path, |client, line| client.parse_token_count(line))
}

/// Returns whether the transcript at `path` records that a person started the turn `turn_id`.
pub(super) fn is_turn_started_by_user(path: &Path, turn_id: &str) -> bool {
    read_last_value(path, |client, line| client.parse_turn_interactivity(line, turn_id)) == Some(true)
}

/// Returns the task of the subagent `agent_id`, from the start of its own transcript.
pub(super) fn read_subagent_task(session_transcript_path: &Path, agent_id: &str) -> Option<String> {
    list_clients().iter().find_map(|client| client.read_subagent_task(session_transcript_path, agent_id))
}

/// Tries `parse_line` with every client, since a payload does not identify its client.
fn read_last_value<T>(path: &Path, parse_line: impl Fn(&dyn AgentClient, &[u8]) -> Option<T>) -> Option<T> {
    find_last_record(path, |line| list_clients().iter().find_map(|client| parse_line(*client, line)))
}

/// Returns the last value that `parse_line` gives for a line near the end of the transcript at `path`.
pub(crate) fn find_last_record<T>(path: &Path, parse_line: impl Fn(&[u8]) -> Option<T>) -> Option<T> {
    let (file, metadata) = open_regular_file(path).ok()?;
    for max_bytes in TAIL_READ_SIZES {
        let byte_count = max_bytes.min(metadata.len());
        let tail = read_byte_range(&file, metadata.len() - byte_count..metadata.len()).ok()?;
        for line in tail.rsplit(|&byte| byte == b'\n') {
            if let Some(value) = parse_line(line) {
                return Some(value);
            }
        }
        if byte_count == metadata.len() {
            break;
        }
    }
    None
}

/// Returns whether the lines after `offset` contain `marker`, and moves `offset` past them.
///
/// If `offset` is unknown or past the end, no line counts as new.
pub(super) fn scan_appended_records(path: &Path, offset: &mut Option<u64>, marker: &str) -> bool {
    let Ok((file, metadata)) = open_regular_file(path) else {
        return false;
    };
    let length = metadata.len();
    let start_offset = offset.unwrap_or(length).clamp(length.saturating_sub(MAX_SCAN_BYTES), length);
    let Ok(bytes) = read_byte_range(&file, start_offset..length) else {
        return false;
    };
    // The client may still be writing the last line.
    let complete_length = memchr::memrchr(b'\n', &bytes).map_or(0, |index| index + 1);
    *offset = Some(start_offset + complete_length as u64);
    memchr::memmem::find(&bytes[..complete_length], marker.as_bytes()).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn format_record(token_count: u64) -> String {
        format!(r#"{{"type":"assistant","message":{{"usage":{{"input_tokens":{token_count}}}}}}}"#)
    }

    #[test]
    fn last_count_is_found_before_large_tool_result() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let text = format!("{}\n{}\n{}\n", format_record(1), format_record(2), "x".repeat(100 * KIB));
        std::fs::write(&file, text).unwrap();
        assert_eq!(read_context_token_count(file.path()), Some(2));
    }

    #[test]
    fn missing_transcript_has_no_count() {
        assert_eq!(read_context_token_count(Path::new("")), None);
    }
}
