//! Selects the events to push into a session for a prompt, or for the files that the agent touches.

mod candidates;
mod file;
mod prompt;

use std::collections::BinaryHeap;

use self::candidates::CandidateSet;
use self::file::FileQuery;
use self::prompt::PromptQuery;
use super::search::indexing::find_matches_for_hook;
use super::search::scoring::OrderedScore;
use crate::model::event_id::EventId;
use crate::model::event_values::EventKind;
use crate::model::names::ProjectKey;
use crate::model::row::{EventRow, RowFlags};
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::store::ledger::{FoldedEvent, Ledger};
use crate::store::search::document::DocumentSummary;
use crate::store::search::matches::TermMatches;
use crate::util::clock::SECONDS_PER_DAY;
use crate::util::error::Result;

/// The number of files of one tool call that are looked up.
const MAX_FILE_COUNT: usize = 20;
const MAX_RESULT_COUNT: usize = 15;
/// Events that are younger than this count as almost equally recent.
const RECENCY_OFFSET_DAYS: f32 = 2.0;

pub(crate) struct RelevanceQuery<'a> {
    /// May be empty.
    pub(crate) prompt: &'a str,
    /// Relative to the repo's root. May be empty.
    pub(crate) paths: &'a [String],
    /// Returns whether the session already has the event.
    pub(crate) is_known: &'a dyn Fn(EventId) -> bool,
}

/// Returns the live decisions, open items and notes worth pushing, best first. Empty for small talk or an
/// unrelated file.
pub(crate) fn find_relevant_events(
    workspace: &Workspace,
    snapshot: &HubSnapshot,
    project_key: &ProjectKey,
    query: &RelevanceQuery,
) -> Result<Vec<FoldedEvent>> {
    let mut patterns = Vec::new();
    let prompt_query = PromptQuery::new(query.prompt, &mut patterns);
    let mut file_queries = Vec::new();
    for path in query.paths.iter().take(MAX_FILE_COUNT) {
        file_queries.push(FileQuery::new(path, &mut patterns));
    }
    if patterns.is_empty() {
        return Ok(Vec::new());
    }
    let ledger = snapshot.get_ledger(project_key)?;
    let matches = find_matches_for_hook(workspace, project_key, &ledger, patterns)?;
    let candidates = CandidateSet::new(&ledger, &matches)?;
    let ranker = Ranker { ledger: &ledger, matches, candidates, unix_seconds: snapshot.get_unix_seconds() };
    let mut rankings = vec![prompt_query.select_rows(&ranker)?];
    for file_query in &file_queries {
        rankings.push(file_query.select_rows(&ranker)?);
    }

    // Known events are removed after the selection, or each repetition would push weaker matches.
    let mut rows = interleave_rankings(&rankings);
    rows.retain(|row| !(query.is_known)(row.id));
    rows.truncate(MAX_RESULT_COUNT);
    ledger.read_events(&rows)
}

/// Returns the best row of each ranking, then the second best of each, and so on, without duplicates.
fn interleave_rankings(rankings: &[Vec<EventRow>]) -> Vec<EventRow> {
    let mut rows = Vec::new();
    for rank in 0..rankings.iter().map(Vec::len).max().unwrap_or(0) {
        for row in rankings.iter().filter_map(|ranking| ranking.get(rank)) {
            if !rows.contains(row) {
                rows.push(*row);
            }
        }
    }
    rows
}

/// Of two candidates with the same score, the later one in the log is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    score: OrderedScore,
    document_index: u32,
}

impl Candidate {
    fn new(document_index: u32, score: f32) -> Self {
        Self { score: OrderedScore::new(score), document_index }
    }
}

/// Documents are numbered as in the postings of `candidates`.
struct Ranker<'a> {
    ledger: &'a Ledger,
    matches: TermMatches,
    candidates: CandidateSet,
    unix_seconds: i64,
}

impl Ranker<'_> {
    fn get_summary(&self, document_index: u32) -> DocumentSummary {
        self.matches.get_summary(self.candidates.document_indexes[document_index as usize])
    }

    /// Returns a factor that falls with the age to the power of `exponent`, so it suits a history of any length.
    fn compute_recency(&self, summary: DocumentSummary, exponent: f32) -> f32 {
        let age_seconds = (self.unix_seconds - i64::from(summary.unix_seconds)).max(0);
        (RECENCY_OFFSET_DAYS + age_seconds as f32 / SECONDS_PER_DAY as f32).powf(-exponent)
    }

    /// Returns the rows of the best `max_count` of `candidates` that may be pushed. Omits those whose score is
    /// below `min_score_ratio` of the best one's.
    fn select_best_rows(
        &self,
        candidates: Vec<Candidate>,
        max_count: usize,
        min_score_ratio: f32,
    ) -> Result<Vec<EventRow>> {
        let mut heap = BinaryHeap::from(candidates);
        let mut rows = Vec::new();
        let mut min_score = 0.0;
        while rows.len() < max_count
            && let Some(candidate) = heap.pop()
            && candidate.score.get_value() >= min_score
        {
            if let Some(row) = self.find_pushable_row(candidate.document_index)? {
                min_score = min_score.max(candidate.score.get_value() * min_score_ratio);
                rows.push(row);
            }
        }
        Ok(rows)
    }

    fn find_pushable_row(&self, document_index: u32) -> Result<Option<EventRow>> {
        let index_in_ledger = self.candidates.document_indexes[document_index as usize];
        let id = self.matches.get_event_id(index_in_ledger);
        let row = match self.get_summary(document_index).get_guidance_kind() {
            None => None,
            Some(EventKind::Note) => self.ledger.find_row(id)?,
            Some(_) => self.ledger.find_live_row(id),
        };
        Ok(row.filter(|row| {
            row.get_retired_by().is_none()
                && !row.has_flag(RowFlags::IS_REDACTED)
                && self.matches.is_document_of_row(index_in_ledger, row)
        }))
    }
}
