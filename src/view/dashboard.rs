//! The pages of `director ui`. The host finds the subject of a page, and the `dashboard` view lays it out.
//!
//! Every page covers the hub, since its navigation lists all projects. Rendering changes nothing in the hub.

mod overview;
mod route;
mod search;
mod session;
mod user_views;
pub(super) mod verify;

use self::route::{Page, ProjectPage, Route};
use super::catalog::{BuiltinView, View};
use super::renderer::{RenderRequest, ViewRenderer};
use super::triage::list_triage_facts;
use crate::model::event_id::{EventId, EventIdPrefix};
use crate::model::names::ProjectKey;
use crate::model::scope::Scope;
use crate::service::query::display::to_display_text;
use crate::service::query::session_facts::describe_charter;
use crate::service::server_links::format_event_path;
use crate::store::ledger::select::find_row_by_prefix;
use crate::util::diagnostics::{Code, Level};
use crate::util::error::{Error, ErrorKind, Result};
use crate::util::sanitize::sanitize_text;

#[derive(Debug)]
pub(crate) struct RenderedPage {
    pub(crate) html: String,
    /// False if `html` says that the path names nothing.
    pub(crate) is_found: bool,
}

/// `path` is the raw path of the URL, and `query` its decoded parameters.
///
/// The page shows the warnings in the workspace's diagnostics, so each request needs its own.
pub(crate) fn render_dashboard_page(
    renderer: &ViewRenderer,
    path: &str,
    query: &[(String, String)],
) -> Result<RenderedPage> {
    let mut found_view = None;
    if let Some(route) = Route::parse(path, query)
        && let Some(mut view) = prepare_page(renderer, &route)?
    {
        add_costly_facts(renderer, &mut view, &route.page)?;
        found_view = Some(view);
    }
    let is_found = found_view.is_some();
    let mut view = found_view.unwrap_or_else(|| create_page_view("not-found"));
    add_warning_facts(renderer, &mut view)?;
    Ok(RenderedPage { html: renderer.render_text(&view, &create_request(renderer))?, is_found })
}

pub(crate) fn render_dashboard_stylesheet(renderer: &ViewRenderer) -> Result<String> {
    renderer.render_text(&create_page_view("stylesheet"), &create_request(renderer))
}

fn create_request(renderer: &ViewRenderer) -> RenderRequest {
    RenderRequest::for_scope(renderer.get_workspace(), Scope::Hub)
}

fn create_page_view(page_name: &str) -> View {
    let mut view = View::from_builtin(BuiltinView::Dashboard);
    // Only the host sets the options, so none is declared.
    view.manifest.options = None;
    set_option(&mut view, "page", page_name);
    view
}

/// The view may print `value`, and its output must not contain a control character.
fn set_option(view: &mut View, name: &str, value: impl ToString) {
    view.options.insert(name.to_owned(), sanitize_text(value.to_string()));
}

/// Reports on the page why its content is missing.
fn add_error_fact(view: &mut View, error: &Error) {
    view.add_fact("error", None, to_display_text(error.format_with_hints()));
}

/// Returns the view with the options and facts of `route`, or `None` if its subject does not exist.
fn prepare_page(renderer: &ViewRenderer, route: &Route) -> Result<Option<View>> {
    let mut view = create_page_view(route.page.get_name());
    set_option(&mut view, "page-number", route.page_number);
    if let Some(project_key) = route.page.get_project_key() {
        if !renderer.get_snapshot().is_in_scope(project_key, &Scope::Hub)? {
            return Ok(None);
        }
        set_option(&mut view, "project", project_key);
    }
    match &route.page {
        Page::Home => {}
        Page::Search { text, scope } => {
            search::add_search_facts(renderer, &mut view, text, scope, route.page_number)?;
        }
        Page::ViewList { scope } => user_views::add_view_list_facts(renderer, &mut view, scope),
        Page::ViewOutput { name, scope } => {
            return user_views::prepare_output_page(renderer, view, name, scope);
        }
        Page::Project { project_key, page } => {
            return prepare_project_page(renderer, view, project_key, page);
        }
    }
    Ok(Some(view))
}

fn prepare_project_page(
    renderer: &ViewRenderer,
    mut view: View,
    project_key: &ProjectKey,
    page: &ProjectPage,
) -> Result<Option<View>> {
    match page {
        ProjectPage::Overview => view.facts.extend(describe_charter(renderer.get_snapshot(), project_key)),
        ProjectPage::Decisions { area: Some(area) } => set_option(&mut view, "area", area),
        ProjectPage::Event { id_prefix } => {
            let Some(id) = find_event_id(renderer, project_key, id_prefix)? else {
                return Ok(None);
            };
            set_option(&mut view, "id", id);
            // An implicit handoff names no predecessor, and the interface has no query for it.
            for row in renderer.get_snapshot().get_ledger(project_key)?.find_retired_handoffs(id)? {
                view.add_fact("retired-handoff", None, row.id.to_string());
            }
        }
        ProjectPage::Session { workstream_id } => {
            session::add_session_facts(renderer, &mut view, project_key, workstream_id.as_ref())?;
        }
        ProjectPage::Decisions { area: None }
        | ProjectPage::OpenItems
        | ProjectPage::Workstreams
        | ProjectPage::ResumePoints
        | ProjectPage::Mail
        | ProjectPage::History
        | ProjectPage::Triage => {}
    }
    Ok(Some(view))
}

/// Adds the facts that verification obtains in another way.
fn add_costly_facts(renderer: &ViewRenderer, view: &mut View, page: &Page) -> Result<()> {
    match page {
        Page::Project { project_key, page: ProjectPage::Overview } => {
            overview::add_overview_facts(renderer, view, project_key)?;
        }
        Page::Project { project_key, page: ProjectPage::Triage } => {
            view.facts.extend(list_triage_facts(
                renderer.get_workspace(),
                renderer.get_snapshot(),
                project_key,
            )?);
        }
        _ => {}
    }
    Ok(())
}

/// Returns `None` unless `prefix` starts exactly one id.
fn find_event_id(
    renderer: &ViewRenderer,
    project_key: &ProjectKey,
    prefix: &EventIdPrefix,
) -> Result<Option<EventId>> {
    let ledger = renderer.get_snapshot().get_ledger(project_key)?;
    match find_row_by_prefix(&ledger, prefix) {
        Ok(row) => Ok(row.map(|row| row.id)),
        Err(error) if error.get_kind() == ErrorKind::Usage => Ok(None),
        Err(error) => Err(error),
    }
}

fn add_warning_facts(renderer: &ViewRenderer, view: &mut View) -> Result<()> {
    // Loading a log reports its damaged lines.
    renderer.get_snapshot().list_projects(&Scope::Hub)?;
    for diagnostic in renderer.get_workspace().get_diagnostics().list() {
        if diagnostic.level >= Level::Warning || diagnostic.code == Code::SkippedLine {
            view.add_fact("warning", None, to_display_text(diagnostic.format_with_hints()));
        }
    }
    Ok(())
}
