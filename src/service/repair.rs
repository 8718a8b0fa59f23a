//! Repairs the logs of one project or of the whole hub.

use super::workspace::Workspace;
use crate::model::names::ProjectKey;
use crate::model::scope::Scope;
use crate::store::last_sync::read_last_synced_byte_count;
use crate::store::log::repair::{RepairReport, repair_log};
use crate::util::diagnostics::Code;
use crate::util::error::Result;

#[derive(Debug, Default)]
pub(crate) struct RepairResult {
    /// Only the projects whose log was changed.
    pub(crate) reports: Vec<(ProjectKey, RepairReport)>,
    /// The number of logs that could not be repaired. Each has an error diagnostic.
    pub(crate) failure_count: usize,
}

pub(crate) fn repair_logs(workspace: &Workspace, scope: Scope) -> Result<RepairResult> {
    let hub = workspace.get_hub();
    let project_keys = match scope {
        Scope::Hub => hub.list_projects()?,
        Scope::Project(project_key) => vec![project_key],
    };
    let mut result = RepairResult::default();
    for project_key in project_keys {
        match repair_project(workspace, &project_key) {
            Ok(Some(report)) => result.reports.push((project_key, report)),
            Ok(None) => {}
            Err(error) => {
                workspace.get_diagnostics().add_error(Code::Repair, &error);
                result.failure_count += 1;
            }
        }
    }
    Ok(result)
}

fn repair_project(workspace: &Workspace, project_key: &ProjectKey) -> Result<Option<RepairReport>> {
    if !workspace.get_hub().get_log_paths(project_key).log_path.exists() {
        return Ok(None);
    }
    let synced_byte_count = get_synced_byte_count(workspace, project_key);
    repair_log(&workspace.lock_log(project_key)?, synced_byte_count, workspace.get_clock().get_time())
}

/// Returns the length of the log's prefix whose ids must not change, because other machines can have them.
pub(crate) fn get_synced_byte_count(workspace: &Workspace, project_key: &ProjectKey) -> u64 {
    if workspace.get_sync_store().is_connected() {
        return u64::MAX;
    }
    read_last_synced_byte_count(workspace.get_hub(), project_key)
}
