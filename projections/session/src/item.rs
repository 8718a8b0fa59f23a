//! The text of one event at a given size, which is the number of bytes of its body that are shown.

use std::cell::OnceCell;
use std::rc::Rc;

use view_support::escape::append_quoted_lines;
use view_support::format::{LineFormat, append_date, append_entry};
use view_support::message::Message;
use view_support::text::{format_headline, to_single_line};
use view_support::{Entry, ledger};

/// At this size, a line is the one that `director render` prints, and any other item is complete.
pub(crate) const FULL_SIZE: usize = usize::MAX;

const MAX_AREA_CHARS: usize = 60;
const MAX_PIN_CHARS: usize = 2000;
const QUOTE_PREFIX: &str = "  >";
/// A body of many short lines is joined into one, so that its prefixes cannot displace other items.
const MAX_QUOTING_OVERHEAD_BYTES: usize = 600;

pub(crate) struct Item {
    pub(crate) id: String,
    pub(crate) guaranteed_size: usize,
    content: Content,
}

enum Content {
    Line(Line),
    Quotation(Entry),
    Message(Message),
}

struct Line {
    /// Its body is a single line.
    entry: Entry,
    max_chars: usize,
    project_key: Rc<str>,
    /// Computed on first use, since it costs a host call.
    short_id: OnceCell<String>,
}

impl Item {
    pub(crate) fn from_list_entry(entry: Entry, project_key: &Rc<str>, guaranteed_size: usize) -> Self {
        let max_chars = LineFormat::for_entry(&entry).max_headline_chars;
        Self::from_line(entry, max_chars, project_key, guaranteed_size)
    }

    pub(crate) fn from_pin(entry: Entry, project_key: &Rc<str>, guaranteed_size: usize) -> Self {
        Self::from_line(entry, MAX_PIN_CHARS, project_key, guaranteed_size)
    }

    fn from_line(mut entry: Entry, max_chars: usize, project_key: &Rc<str>, guaranteed_size: usize) -> Self {
        entry.area = entry.area.map(|area| format_headline(&area, MAX_AREA_CHARS));
        // One more character than any line shows, so that the line still ends in an ellipsis.
        entry.body = format_headline(&entry.body, max_chars + 1);
        let id = entry.id.clone();
        let line = Line { entry, max_chars, project_key: Rc::clone(project_key), short_id: OnceCell::new() };
        Self { id, guaranteed_size, content: Content::Line(line) }
    }

    pub(crate) fn from_resume_point(entry: Entry, guaranteed_size: usize) -> Self {
        Self { id: entry.id.clone(), guaranteed_size, content: Content::Quotation(entry) }
    }

    pub(crate) fn from_mail(entry: Entry, question: Option<Entry>, guaranteed_size: usize) -> Self {
        let id = entry.id.clone();
        Self { id, guaranteed_size, content: Content::Message(Message::new(entry, question, "")) }
    }

    /// Returns the time of a resume point, in Unix seconds.
    pub(crate) fn get_resume_point_time(&self) -> Option<u32> {
        match &self.content {
            Content::Quotation(entry) => Some(entry.time),
            Content::Line(_) | Content::Message(_) => None,
        }
    }

    pub(crate) fn is_answer(&self) -> bool {
        matches!(&self.content, Content::Message(message) if message.is_answer())
    }

    pub(crate) fn format_text(&self, size: usize) -> String {
        match &self.content {
            Content::Line(line) => line.format_text(size),
            Content::Quotation(entry) => format_quotation(entry, size),
            Content::Message(message) => {
                message.format_within_budget(size).unwrap_or_else(|| message.format_shortest())
            }
        }
    }
}

impl Line {
    fn format_text(&self, size: usize) -> String {
        let entry = &self.entry;
        let mut format = LineFormat { max_headline_chars: self.max_chars, ..LineFormat::for_entry(entry) };
        if size != FULL_SIZE {
            format.id = self.short_id.get_or_init(|| ledger::short_id(&self.project_key, &entry.id));
            format.has_date = false;
            format.max_headline_chars = count_covering_chars(&entry.body, size).min(self.max_chars);
        }
        let mut text = String::new();
        append_entry(&mut text, entry, format);
        text
    }
}

/// Returns the number of characters in the shortest prefix that has `min_bytes` bytes even when it is trimmed.
fn count_covering_chars(text: &str, min_bytes: usize) -> usize {
    let mut char_count = 0;
    for (offset, character) in text.char_indices() {
        char_count += 1;
        if offset + character.len_utf8() >= min_bytes && !character.is_whitespace() {
            break;
        }
    }
    char_count
}

fn format_quotation(entry: &Entry, size: usize) -> String {
    let body = &entry.body[..entry.body.ceil_char_boundary(size)];
    let mut text = format!("- {} ", entry.id);
    append_date(&mut text, entry);
    text.truncate(text.trim_end().len());
    text.push('\n');
    if body.lines().count() * (QUOTE_PREFIX.len() + " ".len()) > MAX_QUOTING_OVERHEAD_BYTES {
        append_quoted_lines(&mut text, QUOTE_PREFIX, &to_single_line(body));
    } else {
        append_quoted_lines(&mut text, QUOTE_PREFIX, body);
    }
    if body.len() < entry.body.len() {
        text.extend(["  (cut: `director show ", &entry.id, "`)\n"]);
    }
    text
}

#[cfg(test)]
mod tests {
    use view_support::testing::create_entry;

    use super::*;

    #[test]
    fn covering_prefix_has_min_bytes_after_trimming() {
        assert_eq!(count_covering_chars("abcdef", 3), 3);
        assert_eq!(count_covering_chars("ab  cd", 3), 5);
        assert_eq!(count_covering_chars("東京大阪", 4), 2);
        assert_eq!(count_covering_chars("ab", 3), 2);
    }

    #[test]
    fn quotation_prefixes_each_line() {
        let entry = create_entry(1, "handoff", "task\n## Dead ends");
        let expected = format!("- {} (2026-03-20)\n  > task\n  > ## Dead ends\n", entry.id);
        assert_eq!(format_quotation(&entry, FULL_SIZE), expected);
    }

    #[test]
    fn truncated_quotation_names_command_that_shows_it() {
        let entry = create_entry(1, "handoff", "東京大阪");
        let expected_suffix = format!("  > 東京\n  (cut: `director show {}`)\n", entry.id);
        assert!(format_quotation(&entry, 4).ends_with(&expected_suffix));
    }

    #[test]
    fn quotation_joins_many_short_lines() {
        let text = format_quotation(&create_entry(1, "handoff", &"x\n".repeat(1500)), FULL_SIZE);
        assert_eq!(text.lines().count(), 2);
        assert_eq!(text.matches('x').count(), 1500);
    }
}
