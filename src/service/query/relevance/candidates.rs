//! Selects a bounded set of documents for a hook to rank, so that its cost does not grow with the history.
//!
//! A candidate gets the score that it would get among all documents.

use crate::model::lifecycle::Lifecycle;
use crate::store::ledger::{Ledger, RowFilter, SortOrder};
use crate::store::search::matches::TermMatches;
use crate::store::search::postings::{Posting, PostingList};
use crate::util::error::Result;

/// This many of the newest documents are always candidates.
const RECENT_DOCUMENT_COUNT: u32 = 2000;
/// This many of the newest active decisions before those are candidates too, and as many open items.
const MAX_LIVE_DOCUMENT_COUNT: usize = 500;
/// The patterns share this many further candidates: all matches of a rare one, and the newest of a common one.
const MAX_OLDER_POSTING_COUNT: usize = 3000;

#[derive(Debug)]
pub(super) struct CandidateSet {
    /// Sorted.
    pub(super) document_indexes: Vec<u32>,
    /// For each pattern, the postings of the candidates. Their `document_index` is an index in `document_indexes`.
    pub(super) postings: Vec<Vec<Posting>>,
}

impl CandidateSet {
    pub(super) fn new(ledger: &Ledger, matches: &TermMatches) -> Result<Self> {
        let recent_start = matches.document_count.saturating_sub(RECENT_DOCUMENT_COUNT);
        let mut document_indexes = Vec::new();
        if recent_start > 0 {
            document_indexes = list_older_matches(matches, recent_start);
            for lifecycle in [Lifecycle::Active, Lifecycle::Open] {
                document_indexes.extend(list_live_documents(ledger, matches, lifecycle, recent_start)?);
            }
            document_indexes.sort_unstable();
            document_indexes.dedup();
        }
        let mut postings = Vec::new();
        for list in &matches.posting_lists {
            postings.push(read_candidate_postings(list, &document_indexes, recent_start));
        }
        document_indexes.extend(recent_start..matches.document_count);
        Ok(Self { document_indexes, postings })
    }
}

/// Returns the postings of `older_indexes` and of the documents from `recent_start` on, numbered in that order.
fn read_candidate_postings(list: &PostingList, older_indexes: &[u32], recent_start: u32) -> Vec<Posting> {
    if list.get_document_count() == 0 {
        return Vec::new();
    }
    let mut cursor = list.create_cursor();
    let mut postings = Vec::new();
    for (candidate_index, &document_index) in (0..).zip(older_indexes) {
        if let Some(posting) = cursor.find_posting(document_index) {
            postings.push(Posting { document_index: candidate_index, ..posting });
        }
    }
    let mut recent_postings = Vec::new();
    cursor.read_postings(recent_start..recent_start + RECENT_DOCUMENT_COUNT, &mut recent_postings);
    for posting in &mut recent_postings {
        posting.document_index = posting.document_index - recent_start + older_indexes.len() as u32;
    }
    postings.append(&mut recent_postings);
    postings
}

/// Returns the newest matches of each pattern before `end_index`, unsorted and with duplicates.
fn list_older_matches(matches: &TermMatches, end_index: u32) -> Vec<u32> {
    let mut lists: Vec<&PostingList> = matches.posting_lists.iter().collect();
    lists.retain(|list| list.get_document_count() > 0);
    // What a rare pattern leaves of its share goes to the more common ones.
    lists.sort_by_key(|list| list.get_document_count());
    let mut document_indexes = Vec::new();
    for (list_index, list) in lists.iter().enumerate() {
        let remaining_count = MAX_OLDER_POSTING_COUNT - document_indexes.len();
        let mut max_count = remaining_count / (lists.len() - list_index);
        // A good match usually has one of the rarest terms, so only a complete list finds it at any age.
        if list.get_document_count() <= remaining_count * 3 / 4 {
            max_count = max_count.max(list.get_document_count());
        }
        let postings = read_newest_postings(list, end_index, max_count);
        document_indexes.extend(postings.iter().map(|posting| posting.document_index));
    }
    document_indexes
}

/// Returns the last `max_count` postings before `end_index`, unsorted.
fn read_newest_postings(list: &PostingList, mut end_index: u32, max_count: usize) -> Vec<Posting> {
    // A cursor cannot move backward, so this reads ranges of increasing length, starting with an estimate.
    let average_gap = end_index.div_ceil(list.get_document_count() as u32);
    let mut range_length = average_gap.saturating_mul(max_count as u32);
    let mut postings = Vec::new();
    while postings.len() < max_count && end_index > 0 {
        let start_index = end_index.saturating_sub(range_length);
        let missing_count = max_count - postings.len();
        postings.extend(list.read_postings(start_index..end_index).iter().rev().take(missing_count));
        end_index = start_index;
        range_length = range_length.saturating_mul(2);
    }
    postings
}

/// Returns the newest documents before `end_index` that have `lifecycle`.
fn list_live_documents(
    ledger: &Ledger,
    matches: &TermMatches,
    lifecycle: Lifecycle,
    end_index: u32,
) -> Result<Vec<u32>> {
    let end_offset = matches.get_line_offset(end_index);
    let filter = RowFilter { lifecycle: Some(lifecycle), ..RowFilter::default() };
    let mut document_indexes = Vec::new();
    ledger.visit_rows(filter, None, SortOrder::NewestFirst, |row| {
        if row.line_offset < end_offset {
            document_indexes.extend(matches.find_document_index(row.line_offset));
        }
        document_indexes.len() < MAX_LIVE_DOCUMENT_COUNT
    })?;
    Ok(document_indexes)
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::store::search::SearchIndex;
    use crate::store::search::matches::TermPattern;
    use crate::store::search::tests::{create_indexed_ledger, generate_word};
    use crate::util::diagnostics::Diagnostics;

    #[test]
    fn candidates_have_exact_postings_and_include_recent_live_and_rare_matches() {
        let directory = tempfile::tempdir().unwrap();
        let diagnostics = Diagnostics::default();
        let mut random = Rng::with_seed(4);
        let ledger = create_indexed_ledger(directory.path(), &mut random);
        let mut omitted_count = 0;
        for pattern_count in 1..16 {
            let patterns =
                (0..pattern_count).map(|_| TermPattern::Exact(generate_word(&mut random))).collect();
            let matches = SearchIndex::open(&ledger, &diagnostics).find_matches(patterns).unwrap();
            let candidates = CandidateSet::new(&ledger, &matches).unwrap();
            let recent_start = matches.document_count - RECENT_DOCUMENT_COUNT;

            for (list, postings) in matches.posting_lists.iter().zip(&candidates.postings) {
                let is_rare = list.get_document_count() <= MAX_OLDER_POSTING_COUNT / pattern_count;
                let mut expected_postings = Vec::new();
                for posting in list.read_postings(0..matches.document_count) {
                    if let Ok(index) = candidates.document_indexes.binary_search(&posting.document_index) {
                        expected_postings.push(Posting { document_index: index as u32, ..posting });
                        continue;
                    }
                    let is_live =
                        ledger.find_live_row(matches.get_event_id(posting.document_index)).is_some();
                    assert!(!is_rare && !is_live && posting.document_index < recent_start, "{matches:?}");
                    omitted_count += 1;
                }
                assert!(*postings == expected_postings, "{matches:?}");
            }
        }
        assert!(omitted_count > 0);
    }
}
