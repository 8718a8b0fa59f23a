//! What a search looks for. Its text has no syntax: every word is optional, and adds to the score.

use std::ops::Range;

use super::terms::{QueryTerm, extract_terms};
use crate::service::query::matcher::MatchFinder;
use crate::store::search::analyzer::{WordKind, stem_word, visit_words};
use crate::store::search::document::{format_path_term, list_covering_path_terms};
use crate::store::search::matches::TermPattern;

const MAX_TERM_COUNT: usize = 128;
/// A longer query is a sentence, whose words are complete.
const MAX_EXPANDED_TERM_COUNT: usize = 4;
const MIN_PREFIX_BYTES: usize = 3;
const MIN_TRUNCATED_STEM_BYTES: usize = 5;
const MAX_SUFFIX_BYTES: usize = 4;
const PARTIAL_MATCH_WEIGHT: f32 = 0.2;

#[derive(Debug)]
pub(crate) struct SearchQuery {
    /// Each with its weight.
    pub(super) word_patterns: Vec<(TermPattern, f32)>,
    /// An event must match one of these, unless there is none.
    pub(super) path_patterns: Vec<TermPattern>,
    /// Whether the query lists all events of its paths.
    pub(super) is_text_blank: bool,
}

impl SearchQuery {
    /// `paths` are files or directories, relative to the repo's root.
    pub(crate) fn new(text: &str, paths: &[String]) -> Self {
        let mut terms = extract_terms(text, MAX_TERM_COUNT);
        // The fragments of a hash or a version would match unrelated events.
        terms.retain(|term| term.kind != WordKind::IdentifierPart || !is_fragment(term));
        if !terms.iter().all(|term| term.is_stop_word) {
            terms.retain(|term| !term.is_stop_word);
        }
        let mut word_patterns = Vec::new();
        for term in &terms {
            word_patterns.push((TermPattern::Exact(term.text.clone()), 1.0));
            if terms.len() <= MAX_EXPANDED_TERM_COUNT && term.kind == WordKind::Whole {
                for pattern in list_partial_patterns(&term.text) {
                    word_patterns.push((pattern, PARTIAL_MATCH_WEIGHT));
                }
            }
        }
        let mut path_patterns = Vec::new();
        for path in paths {
            path_patterns.push(TermPattern::Prefix(format_path_term(path)));
            path_patterns.extend(list_covering_path_terms(path).into_iter().skip(1).map(TermPattern::Exact));
        }
        Self { word_patterns, path_patterns, is_text_blank: text.trim().is_empty() }
    }

    /// Returns whether the text consists of punctuation or symbols, which the index does not contain.
    pub(crate) fn has_only_symbols(&self) -> bool {
        self.word_patterns.is_empty() && !self.is_text_blank
    }

    fn matches_word(&self, word: &str) -> bool {
        // Stemming is slow, and keeps the first byte.
        self.word_patterns.iter().any(|(pattern, _)| {
            pattern.get_first_byte() == word.bytes().next() && pattern.matches(&stem_word(word))
        })
    }

    /// Returns the word patterns, followed by the path patterns.
    pub(super) fn list_patterns(&self) -> Vec<TermPattern> {
        let word_patterns = self.word_patterns.iter().map(|(pattern, _)| pattern);
        word_patterns.chain(&self.path_patterns).cloned().collect()
    }
}

impl MatchFinder for SearchQuery {
    fn find_match_ranges(&self, text: &str) -> Vec<Range<usize>> {
        let mut ranges: Vec<Range<usize>> = Vec::new();
        visit_words(text, |word| {
            if !self.matches_word(word.text) {
                return;
            }
            match ranges.last_mut() {
                Some(last_range) if word.range.start <= last_range.end => {
                    last_range.end = last_range.end.max(word.range.end);
                }
                _ => ranges.push(word.range.clone()),
            }
        });
        ranges
    }
}

fn is_fragment(term: &QueryTerm) -> bool {
    term.text.len() == 1 || term.text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Returns the patterns that match if `term` is only the start of a word.
fn list_partial_patterns(term: &str) -> Vec<TermPattern> {
    let mut patterns = Vec::new();
    if term.len() >= MIN_PREFIX_BYTES {
        patterns.push(TermPattern::Prefix(term.to_owned()));
    }
    // "paginat" is longer than the stem of "pagination".
    if term.bytes().all(|byte| byte.is_ascii_lowercase()) {
        let min_length = term.len().saturating_sub(MAX_SUFFIX_BYTES).max(MIN_TRUNCATED_STEM_BYTES);
        patterns.extend((min_length..term.len()).map(|length| TermPattern::Exact(term[..length].to_owned())));
    }
    patterns
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn match_ranges_cover_whole_words_and_do_not_overlap() {
        let text = "Caching by rateLimit: 缓存策略 build";
        let ranges = SearchQuery::new("cache rate_limit 缓存策 ui", &[]).find_match_ranges(text);
        let matched_texts: Vec<&str> = ranges.into_iter().map(|range| &text[range]).collect();
        assert_eq!(matched_texts, ["Caching", "rateLimit", "缓存策"]);
    }
}
