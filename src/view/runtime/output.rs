//! Checks and formats the text that a component produces.

use super::error::ViewError;
use super::guest_log::GuestLog;
use super::metering::ResourceLimits;
use crate::util::limits::KIB;
use crate::util::sanitize::contains_control_character;
use crate::util::text::{format_headline, is_unsafe_character};

const MAX_STDERR_TAIL_BYTES: usize = 4 * KIB;
/// The part of that limit that keeps the start of the output.
const STDERR_HEAD_BYTES: usize = KIB;
const MAX_ERROR_LINE_COUNT: usize = 12;
const LEADING_ERROR_LINE_COUNT: usize = 4;
const MAX_ERROR_LINE_CHARS: usize = 400;

/// The start and the end of what a component wrote to standard error or passed to `explain`.
#[derive(Debug, Default)]
pub(super) struct StderrTail {
    bytes: Vec<u8>,
    pub(super) guest_log: Option<GuestLog>,
}

impl StderrTail {
    pub(super) fn append_bytes(&mut self, bytes: &[u8]) {
        if let Some(guest_log) = &self.guest_log {
            guest_log.append_bytes(bytes);
        }
        self.bytes.extend_from_slice(bytes);
        let excess_byte_count = self.bytes.len().saturating_sub(MAX_STDERR_TAIL_BYTES);
        if excess_byte_count > 0 {
            self.bytes.drain(STDERR_HEAD_BYTES..STDERR_HEAD_BYTES + excess_byte_count);
            self.bytes[STDERR_HEAD_BYTES] = b'\n';
        }
    }

    pub(super) fn format_error_excerpt(&self) -> String {
        format_error_excerpt(&String::from_utf8_lossy(&self.bytes))
    }
}

/// Formats the first and the last lines of `text` for an error message. JavaScript puts the cause before a
/// stack trace, and Python after it.
pub(super) fn format_error_excerpt(text: &str) -> String {
    let mut nonblank_lines = text.lines().filter(|line| !line.trim().is_empty());
    let omitted_count = nonblank_lines.clone().count().saturating_sub(MAX_ERROR_LINE_COUNT);
    let mut lines = Vec::new();
    for line in nonblank_lines.by_ref().take(LEADING_ERROR_LINE_COUNT) {
        lines.push(format_headline(line, MAX_ERROR_LINE_CHARS));
    }
    if omitted_count > 0 {
        lines.push("…".to_owned());
    }
    for line in nonblank_lines.skip(omitted_count) {
        lines.push(format_headline(line, MAX_ERROR_LINE_CHARS));
    }
    lines.join("\n  ")
}

/// Returns `text` with CRLF converted to line feeds. It must be plain text, as terminals and agents get it.
pub(super) fn validate_output(
    mut text: String,
    limits: ResourceLimits,
    budget_bytes: Option<usize>,
) -> Result<String, ViewError> {
    if text.len() > limits.output_bytes {
        return Err(ViewError::OutputLimitExceeded { max_bytes: limits.output_bytes });
    }
    if contains_control_character(&text) {
        text = text.replace("\r\n", "\n");
        ensure_no_control_character(&text)?;
    }
    if let Some(max_bytes) = budget_bytes
        && text.len() > max_bytes
    {
        return Err(ViewError::BudgetExceeded { byte_count: text.len(), max_bytes });
    }
    Ok(text)
}

fn ensure_no_control_character(text: &str) -> Result<(), ViewError> {
    for (line_index, line) in text.split('\n').enumerate() {
        if let Some(character) = line.chars().find(|&character| is_unsafe_character(character)) {
            return Err(ViewError::ControlCharacterInOutput { line_number: line_index + 1, character });
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;

    const LIMITS: ResourceLimits = ResourceLimits { output_bytes: 10, ..ResourceLimits::PLUGIN_DEFAULT };

    #[test]
    fn validate_output_converts_crlf_and_keeps_tabs() {
        assert_eq!(validate_output("a\tb\r\n".into(), LIMITS, Some(4)).unwrap(), "a\tb\n");
    }

    #[test]
    fn validate_output_reports_line_of_control_character() {
        let error = validate_output("ok\n\x1b[2J".into(), LIMITS, None).unwrap_err();
        assert_eq!(error.to_string(), "line 2 of the output contains the control character U+001B");
    }

    #[test]
    fn validate_output_rejects_text_over_limit_or_budget() {
        assert_matches!(
            validate_output("x".repeat(11), LIMITS, None),
            Err(ViewError::OutputLimitExceeded { .. })
        );
        assert_matches!(
            validate_output("x".repeat(5), LIMITS, Some(4)),
            Err(ViewError::BudgetExceeded { .. })
        );
    }

    #[test]
    fn format_error_excerpt_drops_blank_and_middle_lines() {
        let text = format!("first\n{}\n \nlast\n", "middle\n".repeat(50));
        let expected = format!("first\n  {}…\n  {}last", "middle\n  ".repeat(3), "middle\n  ".repeat(7));
        assert_eq!(format_error_excerpt(&text), expected);
    }

    #[test]
    fn stderr_tail_keeps_first_and_last_bytes() {
        let mut tail = StderrTail::default();
        tail.append_bytes(b"start");
        tail.append_bytes(&[b'x'; 2 * MAX_STDERR_TAIL_BYTES]);
        tail.append_bytes(b"end");
        assert_eq!(tail.bytes.len(), MAX_STDERR_TAIL_BYTES);
        assert!(tail.bytes.starts_with(b"startx") && tail.bytes.ends_with(b"xend"));
    }
}
