//! Ranks events for a prompt.

use super::{Candidate, Ranker};
use crate::model::row::EventRow;
use crate::service::query::search::scoring::TermScorer;
use crate::service::query::search::terms::extract_terms;
use crate::store::search::document::HEADLINE_WEIGHT;
use crate::store::search::matches::TermPattern;
use crate::util::error::Result;
use crate::util::limits::KIB;

const MAX_EVENT_COUNT: usize = 12;
const MIN_SCORE_RATIO: f32 = 0.4;
const RECENCY_EXPONENT: f32 = 0.12;
const GENERIC_TERM_WEIGHT: f32 = 0.5;
/// Scores are relative, so this is what rejects an unrelated prompt in a ledger of any size: an event needs two
/// of the prompt's specific terms, or one that is in its headline or repeated.
const MIN_EVIDENCE: u8 = 2;
const MAX_PROMPT_BYTES: usize = 16 * KIB;
const MAX_TERM_COUNT: usize = 96;

#[derive(Debug)]
pub(super) struct PromptQuery {
    terms: Vec<PromptTerm>,
}

#[derive(Debug)]
struct PromptTerm {
    pattern_index: usize,
    is_specific: bool,
}

impl PromptQuery {
    /// Appends the patterns that the query needs to `patterns`. Small talk needs none.
    pub(super) fn new(prompt: &str, patterns: &mut Vec<TermPattern>) -> Self {
        let prompt = &prompt[..prompt.floor_char_boundary(MAX_PROMPT_BYTES)];
        let mut query_terms = extract_terms(prompt, MAX_TERM_COUNT);
        query_terms.retain(|term| !term.is_stop_word);
        let mut terms = Vec::new();
        if query_terms.iter().any(|term| term.is_specific()) {
            for term in query_terms {
                terms.push(PromptTerm { pattern_index: patterns.len(), is_specific: term.is_specific() });
                patterns.push(TermPattern::Exact(term.text));
            }
        }
        Self { terms }
    }

    pub(super) fn select_rows(&self, ranker: &Ranker) -> Result<Vec<EventRow>> {
        if self.terms.is_empty() {
            return Ok(Vec::new());
        }
        let mut scores = vec![0.0; ranker.candidates.document_indexes.len()];
        let mut evidence_counts = vec![0u8; scores.len()];
        for term in &self.terms {
            let scorer = TermScorer::new(std::slice::from_ref(&ranker.matches), term.pattern_index);
            let weight = if term.is_specific { 1.0 } else { GENERIC_TERM_WEIGHT };
            for &posting in &ranker.candidates.postings[term.pattern_index] {
                let index = posting.document_index as usize;
                scores[index] += weight * scorer.compute_score(posting);
                if term.is_specific {
                    let evidence = if posting.frequency >= HEADLINE_WEIGHT { MIN_EVIDENCE } else { 1 };
                    evidence_counts[index] = evidence_counts[index].saturating_add(evidence);
                }
            }
        }
        let mut candidates = Vec::new();
        for (document_index, evidence_count) in (0..).zip(evidence_counts) {
            if evidence_count >= MIN_EVIDENCE {
                let recency = ranker.compute_recency(ranker.get_summary(document_index), RECENCY_EXPONENT);
                candidates.push(Candidate::new(document_index, scores[document_index as usize] * recency));
            }
        }
        ranker.select_best_rows(candidates, MAX_EVENT_COUNT, MIN_SCORE_RATIO)
    }
}
