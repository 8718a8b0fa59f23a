//! The search of one project, as views request it.

use super::query::SearchQuery;
use super::ranking::{IndexUsage, SearchRanking};
use crate::model::names::ProjectKey;
use crate::model::row::EventRow;
use crate::model::scope::Scope;
use crate::service::snapshot::HubSnapshot;
use crate::store::ledger::RowFilter;
use crate::util::error::{Error, Result};
use crate::util::limits::KIB;

/// A view may pass the body of an event as its query.
const MAX_TEXT_BYTES: usize = 16 * KIB;
const MAX_TOTAL_PATH_BYTES: usize = 4 * KIB;

#[derive(Debug)]
pub(crate) struct RowSearchRequest<'a> {
    pub(crate) text: &'a str,
    pub(crate) paths: &'a [String],
    pub(crate) filter: RowFilter,
    pub(crate) max_row_count: usize,
    pub(crate) index_usage: IndexUsage,
}

#[derive(Debug)]
pub(crate) struct RowSearchResults {
    /// Best first.
    pub(crate) rows: Vec<EventRow>,
    /// A measure of the work of the search, which does not depend on the state of the index.
    pub(crate) posting_count: usize,
}

pub(crate) fn search_rows(
    snapshot: &HubSnapshot,
    project_key: &ProjectKey,
    request: &RowSearchRequest,
) -> Result<RowSearchResults> {
    let path_byte_count: usize = request.paths.iter().map(|path| path.len() + 1).sum();
    if path_byte_count > MAX_TOTAL_PATH_BYTES {
        return Err(Error::new(format!("the paths of a search exceed {MAX_TOTAL_PATH_BYTES} bytes in all")));
    }
    let text = &request.text[..request.text.floor_char_boundary(MAX_TEXT_BYTES)];
    let query = SearchQuery::new(text, request.paths);
    let projects = snapshot.get_ledgers(&Scope::Project(project_key.clone()))?;
    let diagnostics = snapshot.get_hub().get_diagnostics();
    let mut ranking = SearchRanking::new(&projects, &query, request.index_usage, diagnostics)?;
    let mut rows = Vec::new();
    while rows.len() < request.max_row_count
        && let Some((_, row)) = ranking.find_next_row()?
    {
        if request.filter.matches(&row) {
            rows.push(row);
        }
    }
    Ok(RowSearchResults { rows, posting_count: ranking.count_postings() })
}
