//! The use cases that list, rename, archive, merge and detach projects.

pub(crate) mod archive;
pub(crate) mod detach;
pub(super) mod forwarding;
pub(crate) mod list;
pub(crate) mod merge;
mod merged_charter;
pub(crate) mod rename;
mod resume_points;

use super::query::resolve::resolve_project;
use super::workspace::Workspace;
use super::write::operation::SubmitResult;
use super::write::transaction::WriteResult;
use crate::model::names::ProjectKey;
use crate::util::error::{Error, Result};

#[derive(Debug)]
pub(crate) struct ProjectChange {
    pub(crate) project_key: ProjectKey,
    /// `None` if the project was already as requested.
    pub(crate) submit_result: Option<SubmitResult>,
}

impl ProjectChange {
    fn new_unchanged(project_key: ProjectKey) -> Self {
        Self { project_key, submit_result: None }
    }

    fn from_write_result(result: WriteResult) -> Self {
        let submit_result = if result.is_pending {
            SubmitResult::Pending
        } else {
            SubmitResult::Applied { archived_session_count: 0 }
        };
        Self { project_key: result.project_key, submit_result: Some(submit_result) }
    }
}

/// Returns the requested project, or else the checkout's. Either must be in the hub.
fn require_adopted_project(workspace: &Workspace, requested_project: Option<&str>) -> Result<ProjectKey> {
    let project_key = resolve_project(workspace, requested_project)?;
    workspace.get_hub().require_project(project_key.as_str())
}

/// Refuses `subcommand` in an agent's session, since it changes what the human or every session sees.
fn reject_agent_session(workspace: &Workspace, subcommand: &str) -> Result<()> {
    if workspace.get_agent_session_id().is_none() {
        return Ok(());
    }
    Err(Error::new_usage(format!("an agent's session cannot {subcommand} a project")).with_hint(format!(
        "the human runs `director project {subcommand}` in a terminal outside the session"
    )))
}
