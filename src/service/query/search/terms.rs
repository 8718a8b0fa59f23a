//! Turns the text of a query or a prompt into terms.

use super::vocabulary::{is_generic_term, is_stop_word};
use crate::store::search::analyzer::{WordKind, stem_word, visit_words};

#[derive(Debug)]
pub(in crate::service::query) struct QueryTerm {
    pub(in crate::service::query) text: String,
    pub(in crate::service::query) kind: WordKind,
    /// The word occurs in any text, so it is ignored beside other words.
    pub(in crate::service::query) is_stop_word: bool,
}

impl QueryTerm {
    /// Returns whether the term can identify a subject, unlike "fix" or "2".
    pub(in crate::service::query) fn is_specific(&self) -> bool {
        !self.is_stop_word && !is_generic_term(&self.text)
    }
}

/// Returns the first `max_term_count` distinct terms of `text`.
pub(in crate::service::query) fn extract_terms(text: &str, max_term_count: usize) -> Vec<QueryTerm> {
    let mut terms: Vec<QueryTerm> = Vec::new();
    visit_words(text, |word| {
        if word.kind == WordKind::Character || terms.len() >= max_term_count {
            return;
        }
        let text = stem_word(word.text);
        let is_stop_word = is_stop_word(word.text);
        match terms.iter_mut().find(|term| term.text == text) {
            Some(term) => term.is_stop_word &= is_stop_word,
            None => terms.push(QueryTerm { text: text.into_owned(), kind: word.kind, is_stop_word }),
        }
    });
    terms
}
