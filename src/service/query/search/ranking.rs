//! Yields the rows that match a search, best first.

use std::collections::BinaryHeap;

use super::indexing::open_updated_index;
use super::pruning::{QueryScorer, ScoredDocument};
use super::query::SearchQuery;
use super::scoring::OrderedScore;
use crate::model::lifecycle::Lifecycle;
use crate::model::row::{EventRow, RowFlags};
use crate::service::snapshot::ProjectLedger;
use crate::store::search::SearchIndex;
use crate::store::search::matches::TermMatches;
use crate::util::diagnostics::Diagnostics;
use crate::util::error::Result;

/// The factor for the score of a retired event or a marker.
const RETIRED_WEIGHT: f32 = 0.5;
/// Most searches need only the first batch of candidates. Each further one reads the postings again.
const FIRST_BATCH_SIZE: usize = 256;
const BATCH_GROWTH_FACTOR: usize = 16;

#[derive(Clone, Copy, Debug)]
pub(crate) enum IndexUsage {
    ReadAndUpdate,
    /// Analyzes the raw log, to verify a result that used the index.
    Ignore,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    document: ScoredDocument,
    /// Whether the score includes [`RETIRED_WEIGHT`].
    is_demoted: bool,
}

#[derive(Debug)]
pub(crate) struct SearchRanking<'a> {
    projects: &'a [ProjectLedger],
    /// One for each project.
    all_matches: Vec<TermMatches>,
    scorer: QueryScorer,
    candidates: BinaryHeap<Candidate>,
    /// The worst document of the last batch, unless that batch had all the remaining ones.
    batch_boundary: Option<ScoredDocument>,
    batch_size: usize,
}

impl<'a> SearchRanking<'a> {
    pub(crate) fn new(
        projects: &'a [ProjectLedger],
        query: &SearchQuery,
        index_usage: IndexUsage,
        diagnostics: &Diagnostics,
    ) -> Result<Self> {
        let mut all_matches = Vec::new();
        for project in projects {
            let index = match index_usage {
                IndexUsage::ReadAndUpdate => open_updated_index(&project.ledger, diagnostics),
                IndexUsage::Ignore => SearchIndex::new_empty(&project.ledger, diagnostics),
            };
            all_matches.push(index.find_matches(query.list_patterns())?);
        }
        let mut ranking = Self {
            projects,
            scorer: QueryScorer::new(query, &all_matches),
            all_matches,
            candidates: BinaryHeap::new(),
            batch_boundary: None,
            batch_size: FIRST_BATCH_SIZE,
        };
        ranking.add_next_batch();
        Ok(ranking)
    }

    pub(crate) fn count_postings(&self) -> usize {
        let lists = self.all_matches.iter().flat_map(|matches| &matches.posting_lists);
        lists.map(|list| list.get_document_count()).sum()
    }

    /// Returns the next best row. A lifecycle is read only when its candidate reaches the top.
    pub(crate) fn find_next_row(&mut self) -> Result<Option<(&'a ProjectLedger, EventRow)>> {
        while let Some(Candidate { document, is_demoted }) = self.pop_candidate() {
            let project = &self.projects[document.project_index as usize];
            let matches = &self.all_matches[document.project_index as usize];
            let Some(row) = project.ledger.find_row(matches.get_event_id(document.document_index))? else {
                continue;
            };
            if row.has_flag(RowFlags::IS_REDACTED)
                || !matches.is_document_of_row(document.document_index, &row)
            {
                continue;
            }
            if is_demoted || is_in_effect(&row) {
                return Ok(Some((project, row)));
            }
            let score = OrderedScore::new(document.score.get_value() * RETIRED_WEIGHT);
            self.candidates
                .push(Candidate { document: ScoredDocument { score, ..document }, is_demoted: true });
        }
        Ok(None)
    }

    fn pop_candidate(&mut self) -> Option<Candidate> {
        // A demoted candidate can rank below documents of a later batch.
        while let Some(boundary) = self.batch_boundary
            && self.candidates.peek().is_none_or(|candidate| candidate.document < boundary)
        {
            self.batch_size = self.batch_size.saturating_mul(BATCH_GROWTH_FACTOR);
            self.add_next_batch();
        }
        self.candidates.pop()
    }

    /// Adds the best of the documents that have not been candidates yet.
    fn add_next_batch(&mut self) {
        let documents =
            self.scorer.find_best_documents(&self.all_matches, self.batch_boundary, self.batch_size);
        let is_last_batch = documents.len() < self.batch_size;
        self.batch_boundary = if is_last_batch { None } else { documents.iter().min().copied() };
        self.candidates
            .extend(documents.into_iter().map(|document| Candidate { document, is_demoted: false }));
    }
}

fn is_in_effect(row: &EventRow) -> bool {
    let lifecycle = row.get_lifecycle();
    lifecycle.is_live() || (lifecycle == Lifecycle::Recorded && row.get_retired_by().is_none())
}
