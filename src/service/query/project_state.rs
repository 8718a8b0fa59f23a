//! A project's charter and live events, as data.

use super::resolve::resolve_project;
use super::response::{
    BriefResponse, CharterResponse, EventResponse, ProjectStateResponse, ResumePointsResponse,
};
use crate::model::lifecycle::LiveSet;
use crate::model::names::ProjectKey;
use crate::model::scope::Scope;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::util::error::Result;

pub(crate) fn build_project_state_response(
    snapshot: &HubSnapshot,
    project_key: &ProjectKey,
) -> Result<ProjectStateResponse> {
    let ledger = snapshot.get_ledger(project_key)?;
    let mut handoff_rows = ledger.get_live_rows(LiveSet::ResumePoints);
    handoff_rows.sort_by_key(|row| ledger.get_workstream_id(row));
    let mut resume_points = Vec::new();
    for rows in handoff_rows.chunk_by(|left, right| left.workstream_index == right.workstream_index) {
        resume_points.push(ResumePointsResponse {
            workstream_id: ledger.get_workstream_id(&rows[0]).clone(),
            handoffs: EventResponse::from_rows(&ledger, rows)?,
        });
    }
    Ok(ProjectStateResponse {
        project_key: project_key.clone(),
        charter: None,
        decisions: EventResponse::from_rows(&ledger, &ledger.get_live_rows(LiveSet::ActiveDecisions))?,
        open_items: EventResponse::from_rows(&ledger, &ledger.get_live_rows(LiveSet::OpenItems))?,
        resume_points,
    })
}

pub(crate) fn build_brief_response(snapshot: &HubSnapshot, scope: &Scope) -> Result<BriefResponse> {
    let mut projects = Vec::new();
    for project_key in snapshot.list_projects(scope)? {
        let mut state = build_project_state_response(snapshot, &project_key)?;
        state.charter = snapshot.get_charter(&project_key);
        projects.push(state);
    }
    Ok(BriefResponse { projects })
}

pub(crate) fn build_charter_response(
    workspace: &Workspace,
    requested_project: Option<&str>,
) -> Result<CharterResponse> {
    let snapshot = HubSnapshot::open(workspace);
    let project_key = resolve_project(workspace, requested_project)?;
    snapshot.ensure_project_exists(&project_key)?;
    Ok(CharterResponse { charter: snapshot.read_charter(&project_key)?, project_key })
}
