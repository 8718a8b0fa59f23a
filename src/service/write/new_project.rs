//! Reports a write that adds a repo to the hub, since its author may have expected an existing project.

use crate::model::names::ProjectKey;
use crate::service::workspace::Workspace;
use crate::store::origin::short_name::read_short_name;
use crate::util::diagnostics::{Code, Diagnostic, Level};
use crate::util::error::Result;

/// Runs `write`, and adds a notice if it succeeds and the hub did not have the project before.
pub(super) fn run_and_report_new_project<T>(
    workspace: &Workspace,
    project_key: &ProjectKey,
    write: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let hub = workspace.get_hub();
    if hub.has_project(project_key) {
        return write();
    }
    let result = write()?;
    let message = if hub.has_project(project_key) {
        format!("created the project {} ({project_key})", read_short_name(hub, project_key))
    } else {
        format!("this write will create the project {project_key}")
    };
    workspace.get_diagnostics().add(Diagnostic::new(Level::Notice, Code::NewProject, message));
    Ok(result)
}
