//! Verifies each page that reads the ledger.

use super::route::{Page, ProjectPage, Route};
use super::search::add_result_facts;
use super::{create_page_view, create_request, format_event_path, prepare_page, set_option};
use crate::model::lifecycle::LiveSet;
use crate::model::names::ProjectKey;
use crate::model::row::{EventRow, collect_ids};
use crate::model::scope::Scope;
use crate::service::query::search::query::SearchQuery;
use crate::service::query::session_facts::SessionFact;
use crate::service::snapshot::ProjectLedger;
use crate::util::error::{Context, Result};
use crate::util::threads::map_in_workers;
use crate::view::catalog::{BuiltinView, View};
use crate::view::renderer::ViewRenderer;
use crate::view::triage::list_sample_facts;
use crate::view::verify::verify_view;

/// The pages of a session and of a user's view only quote another view, which is verified by itself.
const PROJECT_PATH_SUFFIXES: [&str; 8] =
    ["", "/open-items", "/decisions", "/workstreams", "/resume-points", "/mail", "/history", "/triage"];
const SAMPLED_SETS: [LiveSet; 3] = [LiveSet::ActiveDecisions, LiveSet::OpenItems, LiveSet::ResumePoints];

#[derive(Debug)]
struct SampledPage {
    path: String,
    view: View,
}

/// Verifies the home page and the project's pages in parallel, and returns them joined.
pub(in crate::view) fn verify_dashboard_pages(
    renderer: &ViewRenderer,
    project_key: &ProjectKey,
) -> Result<String> {
    // Otherwise each thread would load or compile the component.
    renderer.precompile_view(&View::from_builtin(BuiltinView::Dashboard))?;
    let pages = list_sampled_pages(renderer, project_key)?;
    let request = create_request(renderer);
    let results = map_in_workers(&pages, |page| verify_view(renderer, &page.view, &request));
    let mut html = String::new();
    for (page, result) in pages.iter().zip(results) {
        html.push_str(&result.context(page.path.as_str())?.text);
    }
    Ok(html)
}

fn list_sampled_pages(renderer: &ViewRenderer, project_key: &ProjectKey) -> Result<Vec<SampledPage>> {
    let snapshot = renderer.get_snapshot();
    let mut pages = vec![sample_page(renderer, "/", &[])?];
    // A project that is not in the hub, or is archived, has no pages.
    if !snapshot.is_in_scope(project_key, &Scope::Hub)? {
        return Ok(pages);
    }
    let project =
        ProjectLedger { project_key: project_key.clone(), ledger: snapshot.get_ledger(project_key)? };
    let mut rows = Vec::new();
    for set in SAMPLED_SETS {
        rows.extend(project.ledger.get_live_rows(set).pop());
    }

    let triage_facts = list_sample_facts(project_key, &collect_ids(&rows));
    for suffix in PROJECT_PATH_SUFFIXES {
        pages.push(sample_page(renderer, &format!("/projects/{project_key}{suffix}"), &triage_facts)?);
    }
    for row in &rows {
        pages.push(sample_page(renderer, &format_event_path(project_key, row.id), &[])?);
    }
    pages.push(SampledPage { path: "/search".to_owned(), view: create_search_view(&project, &rows)? });
    Ok(pages)
}

fn sample_page(renderer: &ViewRenderer, path: &str, extra_facts: &[SessionFact]) -> Result<SampledPage> {
    let route = Route::parse(path, &[]).with_context(|| format!("{path} is not a valid path"))?;
    let mut view = prepare_page(renderer, &route)?.with_context(|| format!("{path} does not exist"))?;
    view.facts.extend_from_slice(extra_facts);
    if let Page::Project { project_key, page: ProjectPage::Overview } = route.page {
        // Each pass then computes the timeline from its own fold.
        view.activity_scope = Some(Scope::Project(project_key));
    }
    Ok(SampledPage { path: path.to_owned(), view })
}

/// `rows` take the role of ranked results, so that verification builds no full-text index.
fn create_search_view(project: &ProjectLedger, rows: &[EventRow]) -> Result<View> {
    const QUERY_TEXT: &str = "the";
    let mut view = create_page_view("search");
    set_option(&mut view, "query", QUERY_TEXT);
    let query = SearchQuery::new(QUERY_TEXT, &[]);
    for row in rows {
        add_result_facts(&mut view, project, row, &query)?;
    }
    Ok(view)
}
