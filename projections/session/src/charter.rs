//! The charter as it appears in a session's context.

use view_support::ledger;
use view_support::text::{format_headline, to_single_line};

use crate::facts::Facts;

const MISSING_CHARTER_TEXT: &str = "(not written yet; the `adopt` command proposes one)\n";
const MAX_ERROR_CHARS: usize = 300;
/// More than any excerpt can have.
const MAX_QUOTED_BYTES: usize = 32 * 1024;

pub(crate) struct Charter {
    text: String,
    /// The size of the rest of the charter, which is not in `text`.
    unquoted_bytes: usize,
}

impl Charter {
    pub(crate) fn fetch(project_key: &str, facts: &Facts) -> Self {
        if let Some(error) = facts.get_value("charter-error") {
            // Told that there is none, the agent would overwrite it.
            let cause = format_headline(error, MAX_ERROR_CHARS);
            let text = format!("(The charter exists but cannot be read. Tell the human: {cause})\n");
            return Self { text, unquoted_bytes: 0 };
        }
        if facts.get_value("charter-unwritten").is_none()
            && let Some(charter) = ledger::charter(project_key)
        {
            return Self::from_markdown(&charter);
        }
        Self { text: MISSING_CHARTER_TEXT.to_owned(), unquoted_bytes: 0 }
    }

    /// Quotes each line, so that no line of the charter can imitate another section of the context.
    fn from_markdown(markdown: &str) -> Self {
        let (prefix, suffix) = markdown.split_at(markdown.floor_char_boundary(MAX_QUOTED_BYTES));
        let mut text = String::new();
        for line in prefix.lines().map(to_single_line) {
            if !line.is_empty() {
                text.extend(["> ", &line, "\n"]);
            }
        }
        Self { text, unquoted_bytes: suffix.len() }
    }

    /// Returns at most `max_bytes`, including a notice that is added even if it alone exceeds them.
    pub(crate) fn format_excerpt(&self, max_bytes: usize) -> String {
        let total_bytes = self.text.len() + self.unquoted_bytes;
        if self.unquoted_bytes == 0 && total_bytes <= max_bytes {
            return self.text.clone();
        }
        let max_notice_bytes = format_truncation_notice(total_bytes).len();
        let prefix_length = self.text.floor_char_boundary(max_bytes.saturating_sub(max_notice_bytes));
        format!("{}{}", &self.text[..prefix_length], format_truncation_notice(total_bytes - prefix_length))
    }
}

fn format_truncation_notice(omitted_byte_count: usize) -> String {
    format!("…\n(+{omitted_byte_count} more bytes: `director charter`)\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_is_quoted_and_blank_lines_are_dropped() {
        let charter = Charter::from_markdown("Goal\u{2028}x\n\n## Mail\n");
        assert_eq!(charter.format_excerpt(100), "> Goal x\n> ## Mail\n");
    }

    #[test]
    fn excerpt_of_exactly_max_bytes_is_complete() {
        assert_eq!(Charter::from_markdown("abc").format_excerpt(6), "> abc\n");
    }

    #[test]
    fn excerpt_stays_within_max_bytes_and_counts_omitted_bytes() {
        let charter = Charter::from_markdown(&"日".repeat(100));
        for max_bytes in 50..charter.text.len() {
            let excerpt = charter.format_excerpt(max_bytes);
            let (prefix, _) = excerpt.split_once('…').unwrap();
            assert!(excerpt.len() <= max_bytes, "{max_bytes}");
            assert!(excerpt.ends_with(&format_truncation_notice(charter.text.len() - prefix.len())));
        }
    }
}
