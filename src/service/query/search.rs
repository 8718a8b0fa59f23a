//! Ranks events by their relevance to a query.

pub(crate) mod indexing;
mod pruning;
pub(crate) mod query;
pub(crate) mod ranking;
pub(crate) mod rows;
pub(super) mod scoring;
pub(super) mod terms;
mod vocabulary;

use self::query::SearchQuery;
use self::ranking::{IndexUsage, SearchRanking};
use super::history::HistoryQuery;
use super::matcher::validate_query_length;
use crate::model::scope::Scope;
use crate::service::snapshot::ProjectLedger;
use crate::service::workspace::Workspace;
use crate::service::write::paths::resolve_repo_path;
use crate::store::ledger::FoldedEvent;
use crate::util::error::{Error, Result};

#[derive(Debug)]
pub(crate) struct SearchResults<'a> {
    /// Best first.
    pub(crate) events: Vec<(&'a ProjectLedger, FoldedEvent)>,
    /// Whether more events match than the limit allows.
    pub(crate) is_truncated: bool,
}

/// Yields the events that match a query and pass its filters, best first. Events are read on demand.
#[derive(Debug)]
pub(crate) struct SearchMatches<'a> {
    filters: &'a HistoryQuery,
    ranking: SearchRanking<'a>,
}

impl<'a> SearchMatches<'a> {
    pub(crate) fn new(workspace: &Workspace, filters: &'a HistoryQuery, query: &SearchQuery) -> Result<Self> {
        let diagnostics = workspace.get_diagnostics();
        let ranking = SearchRanking::new(&filters.ledgers, query, IndexUsage::ReadAndUpdate, diagnostics)?;
        Ok(Self { filters, ranking })
    }

    fn find_next_match(&mut self) -> Result<Option<(&'a ProjectLedger, FoldedEvent)>> {
        while let Some((project, row)) = self.ranking.find_next_row()? {
            if !self.filters.matches_row(&project.ledger, &row) {
                continue;
            }
            let folded_event = project.ledger.read_event(&row)?;
            if self.filters.matches_event(&project.ledger, &folded_event)? {
                return Ok(Some((project, folded_event)));
            }
        }
        Ok(None)
    }
}

impl<'a> Iterator for SearchMatches<'a> {
    type Item = Result<(&'a ProjectLedger, FoldedEvent)>;

    fn next(&mut self) -> Option<Self::Item> {
        self.find_next_match().transpose()
    }
}

/// Builds the query for a user's `text` and `paths`. The text may be empty if there is a path.
pub(crate) fn parse_search_query(
    workspace: &Workspace,
    scope: &Scope,
    text: &str,
    paths: &[String],
) -> Result<SearchQuery> {
    if paths.is_empty() || !text.is_empty() {
        validate_query_length(text.trim().len())?;
    }
    let checkout = match scope {
        Scope::Project(project_key) => workspace.get_checkout_for_project(project_key),
        Scope::Hub => workspace.get_adopted_checkout(),
    };
    let mut repo_paths = Vec::new();
    for path in paths {
        if path.trim().is_empty() {
            return Err(Error::new_invalid_parameter("path", "the path is empty"));
        }
        // Outside the project's checkouts, a path can only be relative to the repo's root.
        repo_paths.push(match checkout {
            Some(checkout) => {
                resolve_repo_path(&checkout.worktree.root, workspace.get_working_directory(), path)?
            }
            None => path.clone(),
        });
    }
    Ok(SearchQuery::new(text, &repo_paths))
}

/// Returns the best `max_event_count` events that match `query` and pass `filters`.
pub(crate) fn search_events<'a>(
    workspace: &Workspace,
    filters: &'a HistoryQuery,
    query: &SearchQuery,
    max_event_count: usize,
) -> Result<SearchResults<'a>> {
    let mut matches = SearchMatches::new(workspace, filters, query)?;
    let events = matches.by_ref().take(max_event_count).collect::<Result<_>>()?;
    Ok(SearchResults { events, is_truncated: matches.find_next_match()?.is_some() })
}
