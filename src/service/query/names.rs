//! The names that people use in place of project keys and workstream ids.

use itertools::Itertools;

use super::display::to_display_text;
use super::workstream_status::Liveness;
use super::workstreams::list_visible_workstreams;
use crate::model::event::{ALL_RECIPIENTS, EACH_RECIPIENT};
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::model::scope::Scope;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::store::fleet::workstreams::{WorkstreamRecord, read_workstream};
use crate::store::hub::Hub;
use crate::store::origin::short_name::read_short_name;
use crate::util::error::{Error, Result};

/// Returns the project's short name, masked and escaped for a view or a session.
pub(crate) fn read_project_name(hub: &Hub, project_key: &ProjectKey) -> String {
    to_display_text(read_short_name(hub, project_key))
}

/// Returns the workstream's record on this machine, or else on another one.
pub(crate) fn find_workstream_record<'a>(
    snapshot: &'a HubSnapshot,
    workstream_id: &WorkstreamId,
) -> Result<Option<&'a WorkstreamRecord>> {
    let fleet = snapshot.get_fleet_state()?;
    if let Some(record) = fleet.local_workstreams.get(workstream_id) {
        return Ok(Some(record));
    }
    let mut remote_records = fleet.remote_machines.iter().flat_map(|machine| &machine.workstreams);
    Ok(remote_records.find(|record| record.workstream_id == *workstream_id))
}

/// Returns the id of the project's workstream on the branch `recipient`, or else `recipient` unchanged.
pub(in crate::service) fn resolve_recipient(
    workspace: &Workspace,
    project_key: &ProjectKey,
    recipient: &str,
) -> Result<String> {
    let is_workstream_id = read_workstream(workspace.get_hub(), &WorkstreamId::new(recipient)).is_some();
    if recipient == ALL_RECIPIENTS || recipient == EACH_RECIPIENT || is_workstream_id {
        return Ok(recipient.to_owned());
    }
    if let Some(checkout) = workspace.get_checkout_for_project(project_key)
        && let Some(workstream_ids) = checkout.get_workstream_ids_for_branch(recipient)
    {
        return Ok(workstream_ids[0].to_string());
    }
    match list_workstreams_on_branch(&HubSnapshot::open(workspace), project_key, recipient)?.as_slice() {
        [] => Ok(recipient.to_owned()),
        [workstream_id] => Ok(workstream_id.to_string()),
        workstream_ids => {
            let candidates = workstream_ids.iter().join("\n  ");
            let message = format!("{recipient} is the branch of these workstreams:\n  {candidates}");
            Err(Error::new_invalid_parameter("to", message).with_hint("give one of the ids"))
        }
    }
}

/// Omits workstreams that are gone or completed, since those cannot read mail.
fn list_workstreams_on_branch(
    snapshot: &HubSnapshot,
    project_key: &ProjectKey,
    branch: &str,
) -> Result<Vec<WorkstreamId>> {
    let mut workstream_ids = Vec::new();
    for status in list_visible_workstreams(snapshot, &Scope::Project(project_key.clone()))? {
        if status.liveness != Liveness::Gone
            && let Some(record) = find_workstream_record(snapshot, &status.id)?
            && record.project_key.as_ref() == Some(project_key)
            && record.branch == branch
        {
            workstream_ids.push(status.id);
        }
    }
    Ok(workstream_ids)
}
