//! Matches literal text case-insensitively, for `log --grep`.

use std::ops::Range;

use itertools::Itertools;
use regex::bytes::{Regex, RegexBuilder};

use crate::model::event::Event;
use crate::util::error::{Error, Result};

const MAX_QUERY_BYTES: usize = 1024;

/// Locates what a query matched, for excerpts and highlighting.
pub(crate) trait MatchFinder: Sync {
    /// Returns byte ranges of `text`, in order and without overlap.
    fn find_match_ranges(&self, text: &str) -> Vec<Range<usize>>;
}

#[derive(Debug)]
pub(crate) struct TermMatcher {
    terms: Vec<SearchTerm>,
    /// Matches any one of the terms.
    combined_pattern: Regex,
}

#[derive(Debug)]
struct SearchTerm {
    pattern: Regex,
    /// The prefixes of the JSON escapes that could encode a part of the term in a raw line.
    escape_prefixes: &'static [&'static str],
}

impl TermMatcher {
    pub(super) fn new(inputs: &[String]) -> Result<Self> {
        let texts: Vec<&str> =
            inputs.iter().map(|input| input.trim()).filter(|text| !text.is_empty()).collect();
        validate_query_length(texts.iter().map(|text| text.len()).sum())?;
        Ok(Self {
            combined_pattern: compile_pattern(&texts.iter().map(|text| build_pattern(text)).join("|"))?,
            terms: texts.into_iter().map(SearchTerm::new).try_collect()?,
        })
    }

    /// Rejects most lines that do not match, without parsing them.
    pub(super) fn may_match_raw_line(&self, line: &[u8]) -> bool {
        self.terms.iter().all(|term| term.may_match_raw_line(line))
    }

    /// Returns whether every term occurs in `event` or in the body of the `question` that it answers.
    pub(super) fn matches_event(&self, event: &Event, question: Option<&Event>) -> bool {
        let question_text = question.map(|question| question.body.as_str());
        self.terms.iter().all(|term| {
            let mut texts = event.iter_text_fields().chain(question_text);
            texts.any(|text| term.pattern.is_match(text.as_bytes()))
        })
    }
}

impl MatchFinder for TermMatcher {
    fn find_match_ranges(&self, text: &str) -> Vec<Range<usize>> {
        self.combined_pattern.find_iter(text.as_bytes()).map(|found| found.range()).collect()
    }
}

impl SearchTerm {
    fn new(text: &str) -> Result<Self> {
        let escape_prefixes: &[&str] = if text.contains(has_short_json_escape) {
            &["\\"]
        } else if text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)) {
            // Of the characters that JSON writers escape, only `ß` and `İ` match ASCII letters.
            &["\\u00d", "\\u00D", "\\u0130"]
        } else {
            &["\\u"]
        };
        Ok(Self { pattern: compile_pattern(&build_pattern(text))?, escape_prefixes })
    }

    fn may_match_raw_line(&self, line: &[u8]) -> bool {
        if self.pattern.is_match(line) {
            return true;
        }
        for offset in memchr::memchr_iter(b'\\', line) {
            if self.escape_prefixes.iter().any(|prefix| line[offset..].starts_with(prefix.as_bytes())) {
                return true;
            }
        }
        false
    }
}

pub(super) fn validate_query_length(byte_count: usize) -> Result<()> {
    if !(1..=MAX_QUERY_BYTES).contains(&byte_count) {
        let message =
            format!("the search words must have 1 to {MAX_QUERY_BYTES} bytes in all, not {byte_count}");
        return Err(Error::new_usage(message));
    }
    Ok(())
}

/// Whitespace counts, since it matches a line feed or a tab.
fn has_short_json_escape(character: char) -> bool {
    character.is_whitespace() || character.is_control() || matches!(character, '"' | '\\' | '/')
}

/// The library folds case one letter at a time, so this adds the common letters that fold otherwise.
fn build_pattern(term: &str) -> String {
    let folded_term = term.replace('İ', "i").to_lowercase().replace('ß', "ss");
    let pattern = folded_term.split_whitespace().map(regex::escape).join("[ \t\r\n]+");
    pattern.replace("ss", "(?:ss|ß)").replace('i', "[iİ]")
}

fn compile_pattern(pattern: &str) -> Result<Regex> {
    Ok(RegexBuilder::new(pattern).case_insensitive(true).build()?)
}
