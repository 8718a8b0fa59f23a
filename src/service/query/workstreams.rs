//! Lists the workstreams of a scope.

use std::collections::BTreeMap;

use super::mail::group_waiting_answers;
use super::merged::get_merge_times;
use super::response::{EventResponse, StatusResponse, WorkstreamResponse};
use super::workstream_status::{Liveness, WorkstreamStatus, compute_workstream_statuses};
use crate::model::lifecycle::LiveSet;
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::model::scope::{Scope, WorkstreamFilter};
use crate::service::snapshot::HubSnapshot;
use crate::store::fleet::scan::scan_fleet;
use crate::util::clock::format_timestamp;
use crate::util::error::Result;

/// Includes the workstreams that `status` does not list.
pub(super) fn list_all_workstreams(snapshot: &HubSnapshot, scope: &Scope) -> Result<Vec<WorkstreamStatus>> {
    let ledgers = snapshot.get_ledgers(scope)?;
    let mut workstreams = Vec::new();
    for status in
        compute_workstream_statuses(snapshot.get_fleet_state()?, &ledgers, snapshot.get_unix_seconds())
    {
        if is_workstream_in_scope(snapshot, &status, scope)? {
            workstreams.push(status);
        }
    }
    Ok(workstreams)
}

fn is_workstream_in_scope(snapshot: &HubSnapshot, status: &WorkstreamStatus, scope: &Scope) -> Result<bool> {
    // Only ledgers in scope are counted, so the workstream has written to one, whatever its own project is.
    if status.open_item_count > 0 {
        return Ok(true);
    }
    let Some(project_key) = &status.project_key else {
        return Ok(*scope == Scope::Hub && !snapshot.has_archived_events(&status.id)?);
    };
    // A project with an unreadable log is not in scope, since its workstreams would wrongly read `ok`.
    if snapshot.is_in_scope(project_key, scope)? {
        return Ok(true);
    }
    Ok(*scope == Scope::Hub && !snapshot.get_hub().has_project(project_key))
}

/// Lists the workstreams that `status` shows.
pub(crate) fn list_visible_workstreams(
    snapshot: &HubSnapshot,
    scope: &Scope,
) -> Result<Vec<WorkstreamStatus>> {
    let mut workstreams = list_all_workstreams(snapshot, scope)?;
    workstreams.retain(|status| status.is_visible);
    for status in &mut workstreams {
        if is_merged(snapshot, status, scope)? {
            status.liveness = Liveness::Merged;
        }
    }
    Ok(workstreams)
}

fn is_merged(snapshot: &HubSnapshot, status: &WorkstreamStatus, scope: &Scope) -> Result<bool> {
    if status.session_count == 0
        && let Some(project_key) = &status.project_key
        && snapshot.is_in_scope(project_key, scope)?
    {
        return Ok(
            get_merge_times(snapshot, project_key)?.is_merged_after(&status.id, status.last_handoff_id)
        );
    }
    Ok(false)
}

/// Lists those of the project's visible workstreams that have one of `workstream_ids` as their id or an alias.
///
/// It reads only their records, which suits a hook. A merged workstream has its other liveness here.
pub(crate) fn list_selected_workstreams(
    snapshot: &HubSnapshot,
    project_key: &ProjectKey,
    workstream_ids: Vec<WorkstreamId>,
) -> Result<Vec<WorkstreamStatus>> {
    let fleet = scan_fleet(snapshot.get_hub(), &WorkstreamFilter::Only(workstream_ids))?;
    let ledgers = snapshot.get_ledgers(&Scope::Project(project_key.clone()))?;
    let mut workstreams = compute_workstream_statuses(&fleet, &ledgers, snapshot.get_unix_seconds());
    workstreams.retain(|status| {
        status.is_visible && (status.open_item_count > 0 || status.project_key.as_ref() == Some(project_key))
    });
    Ok(workstreams)
}

pub(crate) fn build_status_response(snapshot: &HubSnapshot, scope: &Scope) -> Result<StatusResponse> {
    let mut escalations_by_writer: BTreeMap<WorkstreamId, Vec<EventResponse>> = BTreeMap::new();
    for project in snapshot.get_ledgers(scope)? {
        let ledger = &project.ledger;
        for escalation in ledger.read_events(&ledger.get_live_rows(LiveSet::OpenEscalations))? {
            let escalations =
                escalations_by_writer.entry(escalation.event.workstream_id.clone()).or_default();
            escalations.push(EventResponse::new_with_project(&project, escalation)?);
        }
    }
    let mut answers_by_recipient = group_waiting_answers(snapshot, scope)?;
    let mut workstreams = Vec::new();
    for status in list_visible_workstreams(snapshot, scope)? {
        let mut escalations = Vec::new();
        let mut waiting_answers = Vec::new();
        for writer_id in status.aliases.iter().chain([&status.id]) {
            escalations.extend(escalations_by_writer.remove(writer_id).unwrap_or_default());
            waiting_answers.extend(answers_by_recipient.remove(writer_id).unwrap_or_default());
        }
        workstreams.push(WorkstreamResponse {
            workstream_id: status.id,
            project_key: status.project_key,
            liveness: status.liveness,
            session_count: status.session_count,
            last_activity_time: format_timestamp(status.last_activity_time),
            machine_name: status.machine_name,
            open_item_count: status.open_item_count,
            escalations,
            waiting_answers,
        });
    }
    Ok(StatusResponse { workstreams })
}
