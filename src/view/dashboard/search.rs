//! The facts of the search page. The host ranks, since the interface searches only one project at a time.

use itertools::Itertools;

use super::{add_error_fact, set_option};
use crate::model::event::Event;
use crate::model::event_id::EventIdPrefix;
use crate::model::row::EventRow;
use crate::model::scope::Scope;
use crate::service::query::display::to_display_event;
use crate::service::query::matcher::MatchFinder;
use crate::service::query::search::parse_search_query;
use crate::service::query::search::query::SearchQuery;
use crate::service::query::search::ranking::{IndexUsage, SearchRanking};
use crate::service::snapshot::ProjectLedger;
use crate::store::ledger::select::find_row_by_prefix;
use crate::util::error::Result;
use crate::util::sanitize::sanitize_text;
use crate::view::catalog::View;
use crate::view::renderer::ViewRenderer;

const PAGE_RESULT_COUNT: usize = 20;

pub(super) fn add_search_facts(
    renderer: &ViewRenderer,
    view: &mut View,
    text: &str,
    scope: &Scope,
    page_number: usize,
) -> Result<()> {
    set_option(view, "query", text);
    if text.is_empty() {
        return Ok(());
    }
    let workspace = renderer.get_workspace();
    let query = match parse_search_query(workspace, scope, text, &[]) {
        Ok(query) => query,
        Err(error) => {
            add_error_fact(view, &error);
            return Ok(());
        }
    };
    if query.has_only_symbols() {
        view.add_fact("only-symbols", None, "");
    }

    let projects = renderer.get_snapshot().get_ledgers(scope)?;
    let mut results = list_id_matches(&projects, text);
    let end_index = page_number * PAGE_RESULT_COUNT;
    let mut ranking =
        SearchRanking::new(&projects, &query, IndexUsage::ReadAndUpdate, workspace.get_diagnostics())?;
    let matched_ids: Vec<_> = results.iter().map(|(_, row)| row.id).collect();
    while results.len() <= end_index
        && let Some((project, row)) = ranking.find_next_row()?
    {
        if !matched_ids.contains(&row.id) {
            results.push((project, row));
        }
    }
    if results.len() > end_index {
        view.add_fact("more-results", None, "");
    }
    for (project, row) in results.iter().take(end_index).skip(end_index - PAGE_RESULT_COUNT) {
        add_result_facts(view, project, row, &query)?;
    }
    Ok(())
}

/// Returns the events that `text` names, if it is an id or a unique prefix of one.
fn list_id_matches<'a>(projects: &'a [ProjectLedger], text: &str) -> Vec<(&'a ProjectLedger, EventRow)> {
    let Ok(prefix) = EventIdPrefix::parse(text) else {
        return Vec::new();
    };
    let mut matches = Vec::new();
    for project in projects {
        if let Ok(Some(row)) = find_row_by_prefix(&project.ledger, &prefix) {
            matches.push((project, row));
        }
    }
    matches
}

pub(super) fn add_result_facts(
    view: &mut View,
    project: &ProjectLedger,
    row: &EventRow,
    query: &SearchQuery,
) -> Result<()> {
    view.add_fact("search-result", Some(row.id.to_string()), project.project_key.as_str());
    let event = project.ledger.read_event(row)?.event;
    // An answer is also found by the words of its question.
    if let Some(question) = project.ledger.find_answered_question(&event)? {
        add_match_ranges(view, question, query);
    }
    add_match_ranges(view, event, query);
    Ok(())
}

/// The ranges are byte offsets in the body as the view receives it.
fn add_match_ranges(view: &mut View, event: Event, query: &SearchQuery) {
    let id = event.id.to_string();
    let body = sanitize_text(to_display_event(event).body);
    let ranges = query.find_match_ranges(&body);
    let text = ranges.iter().map(|range| format!("{}-{}", range.start, range.end)).join(" ");
    view.add_fact("match-ranges", Some(id), text);
}
