//! Resolves the projects, workstreams and events that a request names.

use itertools::Itertools;

use super::child_repos::list_child_repos;
use super::workstream_status::WorkstreamStatus;
use super::workstreams::list_all_workstreams;
use crate::model::event_id::EventIdPrefix;
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::model::row::EventRow;
use crate::model::scope::Scope;
use crate::service::snapshot::{HubSnapshot, ProjectLedger};
use crate::service::workspace::Workspace;
use crate::store::ledger::select::find_row_by_prefix;
use crate::store::project::merges::is_merged_project;
use crate::util::error::{Error, ErrorKind, Result};
use crate::util::suggestion::format_suggestion;
use crate::util::text::to_single_line;

#[derive(Debug)]
pub(crate) struct LocatedEvent {
    pub(crate) project: ProjectLedger,
    pub(crate) row: EventRow,
}

/// Returns the requested project, or else the checkout's. Any project but the checkout's must be in the hub.
pub(crate) fn resolve_project(workspace: &Workspace, requested_project: Option<&str>) -> Result<ProjectKey> {
    if let Some(checkout) = workspace.get_checkout()
        && requested_project.is_none_or(|input| input == checkout.identity.project_key.as_str())
    {
        return Ok(checkout.identity.project_key.clone());
    }
    if let Some(input) = requested_project {
        return workspace.get_hub().require_project(input);
    }
    let directory = workspace.get_working_directory().display();
    let mut error =
        Error::new(format!("{directory} is not in a git repo")).with_kind(ErrorKind::ProjectRequired);
    let child_repos = list_child_repos(workspace);
    if !child_repos.is_empty() {
        let mut names = child_repos.iter().map(|repo| to_single_line(&repo.directory_name));
        error = error.with_hint(format!("it contains these adopted repos: {}", names.join(", ")));
    }
    Err(error)
}

/// Returns the requested project, or else the hub.
pub(crate) fn resolve_scope(workspace: &Workspace, requested_project: Option<&str>) -> Result<Scope> {
    if requested_project.is_none() {
        return Ok(Scope::Hub);
    }
    Ok(Scope::Project(resolve_project(workspace, requested_project)?))
}

/// As [`resolve_scope`], but in a repo that is in the hub or has pending writes, the default is its project.
pub(crate) fn resolve_scope_or_current(
    workspace: &Workspace,
    snapshot: &HubSnapshot,
    requested_project: Option<&str>,
) -> Result<Scope> {
    if requested_project.is_none()
        && let Some(checkout) = workspace.get_checkout()
        && has_history(snapshot, &checkout.identity.project_key)
    {
        return Ok(Scope::Project(checkout.identity.project_key.clone()));
    }
    resolve_scope(workspace, requested_project)
}

pub(crate) fn has_history(snapshot: &HubSnapshot, project_key: &ProjectKey) -> bool {
    snapshot.get_hub().has_project(project_key)
        || snapshot.get_ledger(project_key).is_ok_and(|ledger| ledger.get_byte_length() > 0)
}

/// Finds the event whose id starts with `id_input`, for a request that reads it.
pub(crate) fn resolve_event(
    workspace: &Workspace,
    snapshot: &HubSnapshot,
    id_input: &str,
    requested_project: Option<&str>,
) -> Result<LocatedEvent> {
    let prefix = EventIdPrefix::parse(id_input)?;
    let event = find_event_by_prefix(workspace, snapshot, &prefix, requested_project)?;
    event.ok_or_else(|| create_not_found_error(&prefix, requested_project))
}

/// Returns the project that contains the first of `prefixes`, for a request that writes to it.
pub(crate) fn resolve_project_for_ids(
    workspace: &Workspace,
    prefixes: &[EventIdPrefix],
    requested_project: Option<&str>,
) -> Result<ProjectKey> {
    let Some(prefix) = prefixes.first() else {
        return Err(Error::new_usage("no id was given").with_hint("copy one from `director render`"));
    };
    match find_event_by_prefix(workspace, &HubSnapshot::open(workspace), prefix, requested_project)? {
        Some(event) => Ok(event.project.project_key),
        None => Err(create_not_found_error(prefix, requested_project).with_kind(ErrorKind::Usage)),
    }
}

fn create_not_found_error(prefix: &EventIdPrefix, requested_project: Option<&str>) -> Error {
    Error::new(format!("{} has no event {prefix}", requested_project.unwrap_or("the hub")))
        .with_hint("`director log` and `director search` list ids")
}

/// Searches the requested project, or else the checkout's project and then the whole hub.
fn find_event_by_prefix(
    workspace: &Workspace,
    snapshot: &HubSnapshot,
    prefix: &EventIdPrefix,
    requested_project: Option<&str>,
) -> Result<Option<LocatedEvent>> {
    if requested_project.is_some() || workspace.get_checkout().is_some() {
        let scope = Scope::Project(resolve_project(workspace, requested_project)?);
        let event = find_event_in_ledgers(snapshot.get_ledgers(&scope)?, prefix)?;
        if event.is_some() || requested_project.is_some() {
            return Ok(event);
        }
    }
    if let Some(event) = find_event_in_ledgers(snapshot.get_ledgers_with_archived()?, prefix)? {
        return Ok(Some(event));
    }
    find_event_in_ledgers(list_merged_ledgers(snapshot)?, prefix)
}

/// A merged project's log has the only copy of its own project notes.
fn list_merged_ledgers(snapshot: &HubSnapshot) -> Result<Vec<ProjectLedger>> {
    let mut ledgers = Vec::new();
    for project_key in snapshot.list_stored_projects()? {
        if is_merged_project(snapshot.get_hub(), &project_key) {
            ledgers.push(ProjectLedger { ledger: snapshot.get_ledger(&project_key)?, project_key });
        }
    }
    Ok(ledgers)
}

fn find_event_in_ledgers(
    ledgers: Vec<ProjectLedger>,
    prefix: &EventIdPrefix,
) -> Result<Option<LocatedEvent>> {
    let mut candidates = Vec::new();
    for project in ledgers {
        if let Some(row) = find_row_by_prefix(&project.ledger, prefix)? {
            candidates.push(LocatedEvent { project, row });
        }
    }
    if candidates.len() <= 1 {
        return Ok(candidates.pop());
    }
    let mut message = format!("{prefix} is ambiguous. It starts these ids:");
    for candidate in candidates {
        message.push_str(&format!("\n  {} in {}", candidate.row.id, candidate.project.project_key));
    }
    Err(Error::new_usage(message).with_hint("give more of the id, or name the project"))
}

/// Finds the workstream in `scope` that has `input` as its id or as an alias.
pub(crate) fn resolve_workstream(
    workspace: &Workspace,
    snapshot: &HubSnapshot,
    input: &str,
    scope: &Scope,
) -> Result<WorkstreamStatus> {
    let workstream_id = WorkstreamId::new(input);
    let workstreams = list_all_workstreams(snapshot, scope)?;
    if let Some(workstream) = workstreams.iter().find(|workstream| workstream.has_id(&workstream_id)) {
        return Ok(workstream.clone());
    }
    // The caller's own workstream has no record before its first write.
    if let Some(checkout) = workspace.get_checkout()
        && checkout.identity.workstream_id == workstream_id
    {
        let project_key = Some(checkout.identity.project_key.clone());
        return Ok(WorkstreamStatus { id: workstream_id, project_key, ..WorkstreamStatus::default() });
    }
    let candidates = workstreams.iter().map(|workstream| workstream.id.as_str());
    let hint = format_suggestion(input, candidates, "`director status` lists the workstreams");
    Err(Error::new_usage(format!("there is no workstream {input}")).with_hint(hint))
}
