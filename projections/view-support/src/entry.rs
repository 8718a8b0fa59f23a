//! Accessors for the generated `Entry` record.

use crate::escape::format_question_suffix;
use crate::format::MAX_DECISION_CHARS;
use crate::text::format_headline;
use crate::{Entry, find_value, ledger};

impl Entry {
    pub fn is_escalation(&self) -> bool {
        self.risk.as_deref() == Some("escalate")
    }

    pub fn is_from_human(&self) -> bool {
        self.get_field("author") == Some("human")
    }

    /// Returns the extra string field `name` without its quotes. JSON escapes are not decoded.
    pub fn get_field(&self, name: &str) -> Option<&str> {
        let json = find_value(&self.extra, name)?;
        Some(json.trim_matches('"'))
    }

    /// Returns the question, if this entry is the human's answer to one.
    pub fn find_question(&self, project_key: &str) -> Option<Self> {
        if !self.is_from_human() {
            return None;
        }
        ledger::find(project_key, self.get_field("answers")?)
    }

    /// Shortens an answer's body to a headline that ends in its question, because a bare "yes" is
    /// meaningless in a list.
    pub fn with_question(mut self, project_key: &str) -> Self {
        if let Some(question) = self.find_question(project_key) {
            let suffix = format_question_suffix(&question.body);
            let max_answer_chars = MAX_DECISION_CHARS - suffix.chars().count() - "…".chars().count();
            self.body = format_headline(&self.body, max_answer_chars) + &suffix;
        }
        self
    }
}
