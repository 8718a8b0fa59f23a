//! Finds the best documents for a search without scoring those that cannot be among them (MaxScore).
//!
//! Documents are scored one window at a time, so memory does not depend on the size of the ledger.

use std::ops::Range;

use super::query::SearchQuery;
use super::scoring::{OrderedScore, TermScorer};
use crate::store::search::matches::TermMatches;
use crate::store::search::postings::{Posting, PostingCursor};

const WINDOW_DOCUMENT_COUNT: u32 = 2048;
/// Covers the rounding errors of a sum of scores.
const SCORE_BOUND_FACTOR: f32 = 1.001;
/// Looking up a document costs as much as scanning this many postings.
const POSTINGS_PER_LOOKUP: usize = 2;

/// Of two documents with the same score, the later one in the log is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ScoredDocument {
    pub(super) score: OrderedScore,
    pub(super) document_index: u32,
    pub(super) project_index: u32,
}

#[derive(Debug)]
struct WeightedTerm {
    pattern_index: usize,
    weight: f32,
    scorer: TermScorer,
    posting_count: usize,
    /// An upper bound for the sum of the scores of this term and the following ones.
    remaining_score_bound: f32,
}

impl WeightedTerm {
    fn compute_score(&self, posting: Posting) -> f32 {
        self.weight * self.scorer.compute_score(posting)
    }

    fn compute_max_score(&self) -> f32 {
        self.weight * self.scorer.get_max_score()
    }
}

#[derive(Debug)]
pub(super) struct QueryScorer {
    /// The most selective one is first. Scores are always summed in this order, so rounding is reproducible.
    terms: Vec<WeightedTerm>,
    path_patterns: Range<usize>,
    is_text_blank: bool,
}

impl QueryScorer {
    /// `all_matches` has the matches of `query` for each project.
    pub(super) fn new(query: &SearchQuery, all_matches: &[TermMatches]) -> Self {
        let mut terms = Vec::new();
        for (pattern_index, &(_, weight)) in query.word_patterns.iter().enumerate() {
            let lists = all_matches.iter().map(|matches| &matches.posting_lists[pattern_index]);
            let posting_count = lists.map(|list| list.get_document_count()).sum();
            if posting_count > 0 {
                let scorer = TermScorer::new(all_matches, pattern_index);
                terms.push(WeightedTerm {
                    pattern_index,
                    weight,
                    scorer,
                    posting_count,
                    remaining_score_bound: 0.0,
                });
            }
        }
        terms.sort_by(|left, right| right.compute_max_score().total_cmp(&left.compute_max_score()));
        let mut score_bound = 0.0;
        for term in terms.iter_mut().rev() {
            score_bound += term.compute_max_score();
            term.remaining_score_bound = score_bound;
        }
        let path_start = query.word_patterns.len();
        let path_patterns = path_start..path_start + query.path_patterns.len();
        Self { terms, path_patterns, is_text_blank: query.is_text_blank }
    }

    /// Returns how many leading terms to scan. The others are looked up only for the documents that remain.
    fn count_scanned_terms(&self, min_score: f32) -> usize {
        let mut posting_count = 0;
        for (term_index, term) in self.terms.iter().enumerate() {
            // A document that has only terms that are not essential cannot reach `min_score`.
            let is_essential = term.remaining_score_bound >= min_score;
            // While most of the score is unknown, most documents remain.
            let is_scan_cheaper = term.remaining_score_bound >= min_score / 2.0
                && term.posting_count <= POSTINGS_PER_LOOKUP * posting_count;
            if !is_essential && !is_scan_cheaper {
                return term_index;
            }
            posting_count += term.posting_count;
        }
        self.terms.len()
    }

    /// Returns the best `max_count` documents that rank below `after`, in no particular order.
    pub(super) fn find_best_documents(
        &self,
        all_matches: &[TermMatches],
        after: Option<ScoredDocument>,
        max_count: usize,
    ) -> Vec<ScoredDocument> {
        let mut collector = BestDocuments { documents: Vec::new(), after, max_count, min_score: 0.0 };
        for (project_index, matches) in (0..).zip(all_matches) {
            let mut window_scorer = WindowScorer::new(self, matches);
            for start_index in (0..matches.document_count).step_by(WINDOW_DOCUMENT_COUNT as usize) {
                let window = start_index..matches.document_count.min(start_index + WINDOW_DOCUMENT_COUNT);
                window_scorer.score_window(window, collector.min_score);
                for &(document_index, score) in &window_scorer.candidates {
                    let score = OrderedScore::new(score);
                    collector.add_document(ScoredDocument { score, document_index, project_index });
                }
            }
        }
        collector.discard_excess();
        collector.documents
    }
}

struct WindowScorer<'a> {
    query: &'a QueryScorer,
    /// One for each pattern.
    cursors: Vec<PostingCursor<'a>>,
    /// The result for the last window: document indexes in order, each with its score.
    candidates: Vec<(u32, f32)>,
    /// For each document of the window. All are 0 between windows.
    partial_scores: Vec<f32>,
    postings: Vec<Posting>,
}

impl<'a> WindowScorer<'a> {
    fn new(query: &'a QueryScorer, matches: &'a TermMatches) -> Self {
        Self {
            query,
            cursors: matches.posting_lists.iter().map(|list| list.create_cursor()).collect(),
            candidates: Vec::new(),
            partial_scores: vec![0.0; WINDOW_DOCUMENT_COUNT as usize],
            postings: Vec::new(),
        }
    }

    /// Sets `candidates` to the matching documents of `window`. May omit those that score below `min_score`.
    fn score_window(&mut self, window: Range<u32>, min_score: f32) {
        self.candidates.clear();
        let min_score = min_score / SCORE_BOUND_FACTOR;
        let mut terms = self.query.terms.as_slice();
        if self.query.path_patterns.is_empty() {
            let scanned_terms;
            (scanned_terms, terms) = terms.split_at(self.query.count_scanned_terms(min_score));
            let remaining_score_bound = terms.first().map_or(0.0, |term| term.remaining_score_bound);
            self.select_by_terms(window, scanned_terms, min_score - remaining_score_bound);
        } else {
            self.select_by_paths(window);
        }
        for term in terms {
            self.candidates.retain(|&(_, score)| score + term.remaining_score_bound >= min_score);
            let cursor = &mut self.cursors[term.pattern_index];
            for (document_index, score) in &mut self.candidates {
                if let Some(posting) = cursor.find_posting(*document_index) {
                    *score += term.compute_score(posting);
                }
            }
        }
        self.candidates.retain(|&(_, score)| score > 0.0 && score >= min_score);
    }

    fn select_by_terms(&mut self, window: Range<u32>, terms: &[WeightedTerm], min_partial_score: f32) {
        let mut matched_bits = [0u64; (WINDOW_DOCUMENT_COUNT / u64::BITS) as usize];
        for term in terms {
            self.cursors[term.pattern_index].read_postings(window.clone(), &mut self.postings);
            for &posting in &self.postings {
                let offset = posting.document_index - window.start;
                self.partial_scores[offset as usize] += term.compute_score(posting);
                matched_bits[(offset / u64::BITS) as usize] |= 1 << (offset % u64::BITS);
            }
        }
        for (word_index, mut bits) in (0..).zip(matched_bits) {
            while bits != 0 {
                let offset = word_index * u64::BITS + bits.trailing_zeros();
                let score = std::mem::take(&mut self.partial_scores[offset as usize]);
                if score >= min_partial_score {
                    self.candidates.push((window.start + offset, score));
                }
                // Clears the lowest set bit.
                bits &= bits - 1;
            }
        }
    }

    fn select_by_paths(&mut self, window: Range<u32>) {
        let score = if self.query.is_text_blank { 1.0 } else { 0.0 };
        for cursor in &mut self.cursors[self.query.path_patterns.clone()] {
            cursor.read_postings(window.clone(), &mut self.postings);
            self.candidates.extend(self.postings.iter().map(|posting| (posting.document_index, score)));
        }
        self.candidates.sort_by_key(|&(document_index, _)| document_index);
        self.candidates.dedup_by_key(|&mut (document_index, _)| document_index);
    }
}

struct BestDocuments {
    documents: Vec<ScoredDocument>,
    after: Option<ScoredDocument>,
    /// Is not 0.
    max_count: usize,
    /// At least `max_count` of `documents` have this score or a higher one, unless it is 0.
    min_score: f32,
}

impl BestDocuments {
    fn add_document(&mut self, document: ScoredDocument) {
        if document.score.get_value() < self.min_score || self.after.is_some_and(|after| document >= after) {
            return;
        }
        self.documents.push(document);
        if self.documents.len() > self.max_count.saturating_add(self.max_count / 2) {
            self.discard_excess();
        }
    }

    fn discard_excess(&mut self) {
        if self.documents.len() > self.max_count {
            let last_index = self.max_count - 1;
            self.documents.select_nth_unstable_by(last_index, |left, right| right.cmp(left));
            self.documents.truncate(self.max_count);
            self.min_score = self.documents[last_index].score.get_value();
        }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::store::search::SearchIndex;
    use crate::store::search::tests::{create_indexed_ledger, generate_word};
    use crate::util::diagnostics::Diagnostics;

    /// Scores every posting, and returns the matching documents, best first.
    fn rank_exhaustively(scorer: &QueryScorer, all_matches: &[TermMatches]) -> Vec<ScoredDocument> {
        let mut documents = Vec::new();
        for (project_index, matches) in (0..).zip(all_matches) {
            let all_indexes = 0..matches.document_count;
            let mut scores = vec![if scorer.is_text_blank { 1.0 } else { 0.0 }; all_indexes.len()];
            for term in &scorer.terms {
                for posting in matches.posting_lists[term.pattern_index].read_postings(all_indexes.clone()) {
                    scores[posting.document_index as usize] += term.compute_score(posting);
                }
            }
            let mut has_path = vec![scorer.path_patterns.is_empty(); scores.len()];
            for list in &matches.posting_lists[scorer.path_patterns.clone()] {
                for posting in list.read_postings(all_indexes.clone()) {
                    has_path[posting.document_index as usize] = true;
                }
            }
            for (document_index, score) in all_indexes.zip(scores) {
                if score > 0.0 && has_path[document_index as usize] {
                    let score = OrderedScore::new(score);
                    documents.push(ScoredDocument { score, document_index, project_index });
                }
            }
        }
        documents.sort_by(|left, right| right.cmp(left));
        documents
    }

    fn generate_query(random: &mut Rng) -> SearchQuery {
        let words: Vec<String> = (0..random.usize(..7)).map(|_| generate_word(random)).collect();
        let mut paths = Vec::new();
        if words.is_empty() || random.u8(..4) == 0 {
            paths.push(format!("d{}", random.u8(..3)));
            paths.push(format!("d{}/f{}", random.u8(..3), random.u8(..30)));
        }
        SearchQuery::new(&words.join(" "), &paths)
    }

    #[test]
    fn pruned_batches_equal_exhaustive_ranking() {
        let directory = tempfile::tempdir().unwrap();
        let diagnostics = Diagnostics::default();
        let mut random = Rng::with_seed(3);
        let ledger = create_indexed_ledger(directory.path(), &mut random);
        for _ in 0..40 {
            let query = generate_query(&mut random);
            // The second project has the same documents, so each score is tied.
            let mut all_matches = Vec::new();
            for _ in 0..random.usize(1..=2) {
                let index = SearchIndex::open(&ledger, &diagnostics);
                all_matches.push(index.find_matches(query.list_patterns()).unwrap());
            }
            let scorer = QueryScorer::new(&query, &all_matches);
            let expected = rank_exhaustively(&scorer, &all_matches);
            assert!(!expected.is_empty(), "{query:?}");

            let mut documents = Vec::new();
            for max_count in [1, random.usize(2..20), random.usize(20..300), usize::MAX] {
                let mut batch =
                    scorer.find_best_documents(&all_matches, documents.last().copied(), max_count);
                batch.sort_by(|left, right| right.cmp(left));
                assert_eq!(batch.len(), max_count.min(expected.len() - documents.len()), "{query:?}");
                documents.append(&mut batch);
            }
            assert!(documents == expected, "{query:?}");
        }
    }
}
