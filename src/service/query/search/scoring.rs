//! BM25, over one ledger or several.

use crate::store::search::matches::TermMatches;
use crate::store::search::postings::Posting;

/// BM25's `k1`: how quickly repetitions of a term stop counting.
const SATURATION: f32 = 1.2;
/// BM25's `b`: how much a long document is penalized.
const LENGTH_NORMALIZATION: f32 = 0.4;

/// Scores the postings of one term.
#[derive(Clone, Copy, Debug)]
pub(in crate::service::query) struct TermScorer {
    inverse_document_frequency: f32,
    inverse_average_length: f32,
}

impl TermScorer {
    /// Every element of `all_matches` must derive from the same patterns.
    pub(in crate::service::query) fn new(all_matches: &[TermMatches], pattern_index: usize) -> Self {
        let mut document_count = 0;
        let mut total_length = 0;
        let mut match_count = 0;
        for matches in all_matches {
            document_count += matches.document_count;
            total_length += matches.total_length;
            match_count += matches.posting_lists[pattern_index].get_document_count();
        }
        let odds = (document_count as f32 - match_count as f32 + 0.5) / (match_count as f32 + 0.5);
        Self {
            inverse_document_frequency: odds.ln_1p(),
            inverse_average_length: document_count as f32 / total_length.max(1) as f32,
        }
    }

    pub(in crate::service::query) fn compute_score(self, posting: Posting) -> f32 {
        self.inverse_document_frequency * self.compute_prominence(posting)
    }

    /// Returns an upper bound for `compute_score`.
    pub(super) fn get_max_score(self) -> f32 {
        self.inverse_document_frequency
    }

    /// Returns a value between 0 and 1, which grows with the term's share of the document.
    pub(in crate::service::query) fn compute_prominence(self, posting: Posting) -> f32 {
        let relative_length = f32::from(posting.document_length) * self.inverse_average_length;
        let length_factor = 1.0 - LENGTH_NORMALIZATION + LENGTH_NORMALIZATION * relative_length;
        let frequency = f32::from(posting.frequency);
        frequency / (frequency + SATURATION * length_factor)
    }
}

/// A score that is not negative, in a form that has a total order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::service::query) struct OrderedScore(u32);

impl OrderedScore {
    pub(in crate::service::query) fn new(score: f32) -> Self {
        Self(score.to_bits())
    }

    pub(in crate::service::query) fn get_value(self) -> f32 {
        f32::from_bits(self.0)
    }
}
