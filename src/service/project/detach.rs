//! Gives the current repo a new, empty ledger. Its events so far stay with the project that it leaves.

use std::path::Path;

use super::rename::list_name_users;
use super::{reject_agent_session, require_adopted_project};
use crate::model::charter::CharterTemplate;
use crate::model::event::serialize_events;
use crate::model::event_id::EventId;
use crate::model::field;
use crate::model::lifecycle::LiveSet;
use crate::model::names::ProjectKey;
use crate::model::row::collect_ids;
use crate::service::adopt::adopt_repo;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::service::write::project_note::ProjectNote;
use crate::store::hub::Hub;
use crate::store::identity::own_project::{assign_project, create_own_project};
use crate::store::project::settings::read_settings;
use crate::util::error::Result;

#[derive(Debug)]
pub(crate) struct DetachResult {
    pub(crate) project_key: ProjectKey,
    /// `None` if the repo was detached already.
    pub(crate) previous_key: Option<ProjectKey>,
    /// The checkout's resume points, which stay in the previous project.
    pub(crate) resume_point_ids: Vec<EventId>,
}

pub(crate) fn detach_checkout(workspace: &Workspace) -> Result<DetachResult> {
    reject_agent_session(workspace, "detach")?;
    let hub = workspace.get_hub();
    let checkout = workspace.require_checkout()?;
    let previous_key = require_adopted_project(workspace, None)?;
    if previous_key == checkout.repo_key && read_settings(hub, &previous_key).is_detached {
        return Ok(DetachResult {
            project_key: previous_key,
            previous_key: None,
            resume_point_ids: Vec::new(),
        });
    }
    let resume_point_ids = list_own_resume_point_ids(workspace, &previous_key)?;
    let short_name = choose_unused_name(hub, &checkout.worktree.get_repo_name())?;
    let project_key = create_own_project(hub, checkout, &short_name)?;
    let note = ProjectNote {
        body: format!("detached from {previous_key}"),
        field_name: field::PROJECT_DETACHED_FROM,
        value: previous_key.as_str().into(),
    };
    let mut note = note.to_event(workspace, &project_key);
    // A machine with director 2.0.0 does not keep the name in the origin.
    note.set_field(field::PROJECT_NAME, short_name);
    // The note comes first, since it keeps the repo's remotes out of the new project's origin.
    let lines = serialize_events(&[note])?;
    workspace.lock_log(&project_key)?.append_lines(&lines)?;
    assign_project(hub, &checkout.worktree, &project_key)?;
    adopt_repo(&workspace.open_at(Path::new("."))?, CharterTemplate::Plain)?;
    Ok(DetachResult { project_key, previous_key: Some(previous_key), resume_point_ids })
}

fn list_own_resume_point_ids(workspace: &Workspace, project_key: &ProjectKey) -> Result<Vec<EventId>> {
    let workstream_ids = workspace.require_checkout()?.get_own_workstream_ids();
    let ledger = HubSnapshot::open(workspace).get_ledger(project_key)?;
    let mut rows = ledger.get_live_rows(LiveSet::ResumePoints);
    rows.retain(|row| workstream_ids.contains(ledger.get_workstream_id(row)));
    Ok(collect_ids(&rows))
}

/// Returns `base_name`, with a number appended if a project has that name.
fn choose_unused_name(hub: &Hub, base_name: &str) -> Result<String> {
    let mut name = base_name.to_owned();
    let mut number = 1;
    while !list_name_users(hub, &name)?.is_empty() {
        number += 1;
        name = format!("{base_name}-{number}");
    }
    Ok(name)
}
