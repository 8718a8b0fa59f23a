//! Links to the pages of `director ui`.

use super::workspace::Workspace;
use crate::model::event_id::EventId;
use crate::model::names::ProjectKey;
use crate::store::server_records::find_server_origin;

pub(crate) fn format_project_path(project_key: &ProjectKey) -> String {
    format!("/projects/{project_key}")
}

pub(crate) fn format_event_path(project_key: &ProjectKey, id: EventId) -> String {
    format!("{}/events/{id}", format_project_path(project_key))
}

/// Returns the event's URL while `director ui --listen` runs. It has no token, so the browser needs its cookie.
pub(super) fn find_event_url(workspace: &Workspace, project_key: &ProjectKey, id: EventId) -> Option<String> {
    let origin =
        workspace.get_diagnostics().ignore_failure(find_server_origin(workspace.get_directories()))??;
    Some(origin + &format_event_path(project_key, id))
}
