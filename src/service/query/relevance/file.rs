//! Ranks events for a file: those whose `paths` cover it, and those that mention its name.

use std::collections::HashMap;
use std::ops::Range;

use super::{Candidate, Ranker};
use crate::model::event_values::EventKind;
use crate::model::row::EventRow;
use crate::service::query::search::scoring::TermScorer;
use crate::service::query::search::terms::{QueryTerm, extract_terms};
use crate::store::search::analyzer::WordKind;
use crate::store::search::document::{HEADLINE_WEIGHT, list_covering_path_terms};
use crate::store::search::matches::TermPattern;
use crate::store::search::postings::Posting;
use crate::util::error::Result;

const MAX_EVENT_COUNT: usize = 5;
/// This many decisions are selected by their paths alone, so that newer events cannot displace an old rule.
const FILE_RULE_COUNT: usize = 2;
const DIRECTORY_RULE_COUNT: usize = 1;

const RECENCY_EXPONENT: f32 = 0.3;
/// An event with many paths says little about each.
const PATH_COUNT_EXPONENT: f32 = 0.3;
/// The weight of a mention by an event whose paths are other files.
const OTHER_FILE_WEIGHT: f32 = 0.5;
const MAX_NAME_TERM_COUNT: usize = 8;
/// Names that describe a project's layout, and not the subject of a file.
const CONVENTIONAL_NAMES: &str = "__init__ __main__ app bin cmd common doc docs helpers index internal lib main \
    mod notes pkg source src test tests types util utils";

#[derive(Debug)]
pub(super) struct FileQuery {
    /// The patterns of the file, and then those of its directories, innermost first.
    path_patterns: Range<usize>,
    name_patterns: Range<usize>,
}

impl FileQuery {
    /// Appends the patterns that the query needs to `patterns`.
    pub(super) fn new(path: &str, patterns: &mut Vec<TermPattern>) -> Self {
        let path_start = patterns.len();
        patterns.extend(list_covering_path_terms(path).into_iter().map(TermPattern::Exact));
        let name_start = patterns.len();
        patterns.extend(extract_name_terms(path).into_iter().map(|term| TermPattern::Exact(term.text)));
        Self { path_patterns: path_start..name_start, name_patterns: name_start..patterns.len() }
    }

    pub(super) fn select_rows(&self, ranker: &Ranker) -> Result<Vec<EventRow>> {
        let (file_postings, directory_postings) =
            ranker.candidates.postings[self.path_patterns.clone()].split_at(1);
        let mut rows = select_rules(ranker, file_postings, FILE_RULE_COUNT)?;
        let directory_rules = select_rules(ranker, directory_postings, DIRECTORY_RULE_COUNT)?;
        let best_rows = ranker.select_best_rows(self.list_candidates(ranker), MAX_EVENT_COUNT, 0.0)?;
        for row in directory_rules.into_iter().chain(best_rows) {
            if rows.len() < MAX_EVENT_COUNT && !rows.contains(&row) {
                rows.push(row);
            }
        }
        Ok(rows)
    }

    fn list_candidates(&self, ranker: &Ranker) -> Vec<Candidate> {
        let mut scores = HashMap::new();
        for (distance, postings) in ranker.candidates.postings[self.path_patterns.clone()].iter().enumerate()
        {
            for posting in postings {
                let path_count = f32::from(ranker.get_summary(posting.document_index).path_count);
                let score = path_count.powf(-PATH_COUNT_EXPONENT) / (1 + distance) as f32;
                scores.entry(posting.document_index).or_insert(score);
            }
        }
        for mention in self.find_mentions(ranker) {
            if let Some(score) = scores.get_mut(&mention.document_index) {
                *score += mention.prominence;
            } else if ranker.get_summary(mention.document_index).path_count == 0 {
                scores.insert(mention.document_index, mention.prominence);
            } else if mention.is_in_headline {
                scores.insert(mention.document_index, mention.prominence * OTHER_FILE_WEIGHT);
            }
        }
        let mut candidates = Vec::with_capacity(scores.len());
        for (document_index, score) in scores {
            let recency = ranker.compute_recency(ranker.get_summary(document_index), RECENCY_EXPONENT);
            candidates.push(Candidate::new(document_index, score * recency));
        }
        candidates
    }

    /// Returns the documents that contain every term of the name.
    fn find_mentions(&self, ranker: &Ranker) -> Vec<Mention> {
        let name_postings = &ranker.candidates.postings[self.name_patterns.clone()];
        let Some(rarest_postings) = name_postings.iter().min_by_key(|postings| postings.len()) else {
            return Vec::new();
        };
        let mut mentions = Vec::new();
        for &Posting { document_index, .. } in rarest_postings {
            mentions.push(Mention { document_index, prominence: 0.0, is_in_headline: true });
        }
        for (pattern_index, postings) in self.name_patterns.clone().zip(name_postings) {
            let scorer = TermScorer::new(std::slice::from_ref(&ranker.matches), pattern_index);
            mentions.retain_mut(|mention| {
                let search_result =
                    postings.binary_search_by_key(&mention.document_index, |posting| posting.document_index);
                let Ok(index) = search_result else {
                    return false;
                };
                mention.prominence += scorer.compute_prominence(postings[index]) / name_postings.len() as f32;
                mention.is_in_headline &= postings[index].frequency >= HEADLINE_WEIGHT;
                true
            });
        }
        mentions
    }
}

struct Mention {
    document_index: u32,
    prominence: f32,
    is_in_headline: bool,
}

/// Returns the decisions of `postings_by_distance` with the fewest paths, and of those the nearest.
fn select_rules(
    ranker: &Ranker,
    postings_by_distance: &[Vec<Posting>],
    max_count: usize,
) -> Result<Vec<EventRow>> {
    let mut candidates = Vec::new();
    for (distance, postings) in postings_by_distance.iter().enumerate() {
        for posting in postings {
            let summary = ranker.get_summary(posting.document_index);
            if summary.get_guidance_kind() == Some(EventKind::Decision) {
                let rank = usize::from(summary.path_count) * postings_by_distance.len() + distance;
                candidates.push(Candidate::new(posting.document_index, 1.0 / rank as f32));
            }
        }
    }
    ranker.select_best_rows(candidates, max_count, 0.0)
}

/// Returns the terms by which a text refers to the file at `path`.
fn extract_name_terms(path: &str) -> Vec<QueryTerm> {
    let mut components = path.rsplit('/');
    let file_name = components.next().unwrap_or_default();
    let base_name = file_name.trim_start_matches('.').split('.').next().unwrap_or_default();
    let terms = extract_subject_terms(base_name);
    if terms.iter().any(QueryTerm::is_specific) {
        return terms;
    }
    // `billing/mod.rs` is about billing.
    if is_conventional_name(base_name) {
        let terms = extract_subject_terms(components.next().unwrap_or_default());
        if terms.iter().any(QueryTerm::is_specific) {
            return terms;
        }
    }
    // A name such as `error.rs` identifies a file only together with its extension.
    let mut terms = extract_terms(file_name, MAX_NAME_TERM_COUNT);
    if terms.len() < 2 || !terms.iter().any(QueryTerm::is_specific) {
        terms.clear();
    }
    terms
}

fn extract_subject_terms(name: &str) -> Vec<QueryTerm> {
    if is_conventional_name(name) {
        return Vec::new();
    }
    let mut terms = extract_terms(name, MAX_NAME_TERM_COUNT);
    // The parts of `rate_limit` also match "rate limit".
    if terms.iter().any(|term| term.kind == WordKind::IdentifierPart) {
        terms.retain(|term| term.kind == WordKind::IdentifierPart);
    }
    terms
}

fn is_conventional_name(name: &str) -> bool {
    CONVENTIONAL_NAMES.split(' ').any(|conventional_name| conventional_name.eq_ignore_ascii_case(name))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn name_terms_describe_the_subject_of_the_file() {
        let cases = [
            ("src/rate_limit.rs", "rate limit"),
            ("web/Checkout.test.tsx", "checkout"),
            ("src/billing/mod.rs", "bill"),
            ("src/main.rs", "main rs"),
            ("src/billing/error.rs", "error rs"),
            (".gitignore", "gitignor"),
            ("bin/test", ""),
            ("", ""),
        ];
        for (path, expected) in cases {
            assert_eq!(
                extract_name_terms(path).into_iter().map(|term| term.text).join(" "),
                expected,
                "{path}"
            );
        }
    }
}
