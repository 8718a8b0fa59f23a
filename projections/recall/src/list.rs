//! One line for each event, with a shared allowance of text.

use view_support::Entry;
use view_support::escape::{ESCALATION_TAG, HUMAN_TAG, format_question_suffix};
use view_support::format::{append_date, append_tag};
use view_support::text::format_headline;

use crate::excerpt::{MIN_EXCERPT_CHARS, format_excerpt, join_lines};

const MAX_AREA_CHARS: usize = 30;

pub(crate) struct ListItem {
    prefix: String,
    /// The body as a single line.
    text: String,
    /// The question, if the event is the human's answer.
    suffix: String,
}

impl ListItem {
    pub(crate) fn new(short_id: &str, entry: &Entry, question: Option<&Entry>) -> Self {
        let mut prefix = format!("- {short_id} ");
        append_date(&mut prefix, entry);
        prefix.extend([&entry.kind, ": "]);
        if entry.is_escalation() {
            prefix.extend([ESCALATION_TAG, " "]);
        }
        if let Some(area) = &entry.area {
            append_tag(&mut prefix, &format_headline(area, MAX_AREA_CHARS));
        }
        if entry.is_from_human() {
            prefix.extend([HUMAN_TAG, " "]);
        }
        let suffix = match question {
            Some(question) => format_question_suffix(&question.body),
            None => String::new(),
        };
        Self { prefix, text: join_lines(&entry.body), suffix }
    }
}

/// Appends the leading `items` that keep `output` within `max_bytes`, and returns their number.
///
/// Their texts have `text_chars` characters in all, unless that leaves one below `MIN_EXCERPT_CHARS`.
pub(crate) fn append_items(
    output: &mut String,
    items: &[ListItem],
    text_chars: usize,
    max_bytes: usize,
) -> usize {
    let text_lengths = items.iter().map(|item| item.text.chars().count()).collect();
    let max_chars = compute_length_limit(text_lengths, text_chars).max(MIN_EXCERPT_CHARS);
    for (index, item) in items.iter().enumerate() {
        let line = format!("{}{}{}\n", item.prefix, format_excerpt(&item.text, max_chars), item.suffix);
        if output.len() + line.len() > max_bytes {
            return index;
        }
        output.push_str(&line);
    }
    items.len()
}

/// Returns the highest limit at which the truncated `lengths` sum to at most `total_length`.
fn compute_length_limit(mut lengths: Vec<usize>, total_length: usize) -> usize {
    lengths.sort_unstable();
    let mut remaining_length = total_length;
    for (index, &length) in lengths.iter().enumerate() {
        let equal_share = remaining_length / (lengths.len() - index);
        if length > equal_share {
            return equal_share;
        }
        remaining_length -= length;
    }
    total_length
}

#[cfg(test)]
mod tests {
    use view_support::testing::create_entry;

    use super::*;

    fn format_line(entry: &Entry, question: Option<&Entry>) -> String {
        let mut output = String::new();
        append_items(&mut output, &[ListItem::new("ID", entry, question)], 300, usize::MAX);
        output
    }

    #[test]
    fn short_texts_leave_their_share_to_long_ones() {
        assert_eq!(compute_length_limit(vec![900, 50, 900], 650), 300);
        assert_eq!(compute_length_limit(vec![10, 20], 650), 650);
    }

    #[test]
    fn item_is_one_line_with_date_kind_and_area() {
        let mut entry = create_entry(1, "note", "first\n\n- second");
        entry.area = Some("public\napi".to_owned());
        assert_eq!(format_line(&entry, None), "- ID (2026-03-20) note: [public api] first - second\n");
    }

    #[test]
    fn answer_has_human_tag_and_question() {
        let mut answer = create_entry(2, "decision", "yes");
        answer.extra.push(("author".to_owned(), "\"human\"".to_owned()));
        assert_eq!(
            format_line(&answer, Some(&create_entry(1, "open-item", "Drop v1?"))),
            "- ID (2026-03-20) decision: [author:human] yes (answer to \"Drop v1?\")\n"
        );
    }
}
