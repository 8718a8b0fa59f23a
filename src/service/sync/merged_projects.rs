//! Completes merges during a sync. The source and the target each keep their own directory in the remote.

use super::attempt::SyncAttempt;
use super::events::sync_events;
use crate::model::names::ProjectKey;
use crate::service::project::forwarding::complete_merges;
use crate::service::workspace::Workspace;
use crate::store::hub::Hub;
use crate::store::project::merges::{is_merged_project, resolve_merges};
use crate::store::project::settings::read_settings;
use crate::store::receive_marker::update_receive_marker;
use crate::util::error::Result;

/// Lists merged projects first, so that a target has their events and redactions before it stages its own.
pub(super) fn list_projects_in_sync_order(hub: &Hub) -> Result<Vec<ProjectKey>> {
    let mut project_keys = hub.list_projects()?;
    project_keys.sort_by_cached_key(|project_key| !is_merged_project(hub, project_key));
    Ok(project_keys)
}

pub(super) fn forward_merged_events(workspace: &Workspace, project_key: &ProjectKey) -> Result<()> {
    let hub = workspace.get_hub();
    if complete_merges(workspace, project_key)? > 0 {
        update_receive_marker(hub, &resolve_merges(hub, project_key))?;
    }
    Ok(())
}

/// Stages what follows from a merge or a redaction that this attempt has received.
pub(super) fn sync_forwarded_events(attempt: &mut SyncAttempt) -> Result<()> {
    let hub = attempt.workspace.get_hub();
    for project_key in hub.list_projects()? {
        if read_settings(hub, &project_key).has_merge_notes() {
            forward_merged_events(attempt.workspace, &project_key)?;
            sync_events(attempt, &project_key)?;
        }
    }
    Ok(())
}
