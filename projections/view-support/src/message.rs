//! The layout of one inbox message.

use crate::Entry;
use crate::escape::{HUMAN_TAG, append_quoted_lines, format_name};
use crate::format::append_date;
use crate::text::format_headline;

const MAX_ADDRESS_CHARS: usize = 100;
const MIN_HEADLINE_CHARS: usize = 40;

#[derive(Debug)]
pub struct Message {
    id: String,
    heading: String,
    /// The body of the escalation, if this message answers one.
    question: Option<String>,
    body: String,
}

impl Message {
    /// `project_suffix` is appended to the heading.
    pub fn new(entry: Entry, question: Option<Entry>, project_suffix: &str) -> Self {
        let recipient = entry.get_field("addressed_to").unwrap_or("all");
        let recipient = format_name(recipient, MAX_ADDRESS_CHARS);
        let description = match &question {
            Some(question) if entry.kind == "note" => {
                format!("{HUMAN_TAG} asks back about {}, without closing it, for {recipient}", question.id)
            }
            Some(question) => format!("{HUMAN_TAG} answer to {}, for {recipient}", question.id),
            None => format!("from {} to {recipient}", format_name(&entry.workstream, MAX_ADDRESS_CHARS)),
        };

        let mut heading = format!("- {} ", entry.id);
        append_date(&mut heading, &entry);
        heading.extend([&description, project_suffix, "\n"]);
        Self { id: entry.id, heading, question: question.map(|question| question.body), body: entry.body }
    }

    pub fn is_answer(&self) -> bool {
        self.question.is_some()
    }

    pub fn format_complete(&self) -> String {
        self.format_message(&str::to_owned)
    }

    /// Formats the message in at most `max_bytes`, truncating it down to `MIN_HEADLINE_CHARS` if necessary.
    pub fn format_within_budget(&self, max_bytes: usize) -> Option<String> {
        let complete_text = self.format_complete();
        if complete_text.len() <= max_bytes {
            return Some(complete_text);
        }
        let mut max_headline_chars = max_bytes;
        while max_headline_chars >= MIN_HEADLINE_CHARS {
            let truncated_text = self.format_truncated(max_headline_chars);
            if truncated_text.len() <= max_bytes {
                return Some(truncated_text);
            }
            max_headline_chars = max_headline_chars * 3 / 4;
        }
        None
    }

    pub fn format_shortest(&self) -> String {
        self.format_truncated(MIN_HEADLINE_CHARS)
    }

    /// Formats the body and the question as headlines, followed by the command that shows the rest.
    fn format_truncated(&self, max_headline_chars: usize) -> String {
        let mut text = self.format_message(&|body| format_headline(body, max_headline_chars));
        text.extend(["  (cut: `director why ", &self.id, "`)\n"]);
        text
    }

    /// Every line has a prefix that tells its origin, so that no line of a body can imitate another's.
    fn format_message(&self, format_body: &dyn Fn(&str) -> String) -> String {
        let mut text = self.heading.clone();
        let mut body_prefix = "  >";
        if let Some(question) = &self.question {
            append_quoted_lines(&mut text, "  Q>", &format_body(question));
            body_prefix = "  A>";
        }
        append_quoted_lines(&mut text, body_prefix, &format_body(&self.body));
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::create_entry;

    #[test]
    fn every_body_line_is_quoted() {
        let message = Message::new(create_entry(1, "note", "first\n## heading\n- item"), None, " in shop");
        let expected = "- 0000000001ABCDEFGHJKMNPQRS (2026-03-20) from main to all in shop\n  \
                        > first\n  > ## heading\n  > - item\n";
        assert_eq!(message.format_complete(), expected);
    }

    #[test]
    fn answer_includes_question_and_recipient() {
        let question = create_entry(1, "open-item", "which region?");
        let mut answer = create_entry(2, "decision", "eu-west");
        answer.extra.push(("addressed_to".to_owned(), "\"spike\"".to_owned()));
        let expected = "- 0000000002ABCDEFGHJKMNPQRS (2026-03-20) [author:human] answer to \
                        0000000001ABCDEFGHJKMNPQRS, for spike\n  Q> which region?\n  A> eu-west\n";
        assert_eq!(Message::new(answer, Some(question), "").format_complete(), expected);
    }
}
