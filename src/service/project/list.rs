//! Lists every project of the hub, including those that other views leave out.

use serde::Serialize;

use crate::model::lifecycle::LiveSet;
use crate::model::names::ProjectKey;
use crate::service::snapshot::HubSnapshot;
use crate::store::origin::read_origin;
use crate::store::origin::short_name::read_short_name;
use crate::store::project::merges::resolve_merges;
use crate::store::project::settings::read_settings;
use crate::util::clock::format_timestamp;
use crate::util::diagnostics::Code;
use crate::util::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) enum ProjectState {
    #[serde(rename = "active")]
    Active,
    #[serde(rename = "archived")]
    Archived,
    #[serde(rename = "merged")]
    Merged,
}

#[derive(Debug, Serialize)]
pub(crate) struct ProjectSummary {
    #[serde(rename = "project")]
    pub(crate) project_key: ProjectKey,
    #[serde(rename = "name")]
    pub(crate) short_name: String,
    #[serde(rename = "remote")]
    pub(crate) remote: Option<String>,
    #[serde(rename = "state")]
    pub(crate) state: ProjectState,
    #[serde(rename = "merged_into")]
    pub(crate) target_key: Option<ProjectKey>,
    #[serde(rename = "detached")]
    pub(crate) is_detached: bool,
    #[serde(rename = "events")]
    pub(crate) event_count: u64,
    #[serde(rename = "decisions")]
    pub(crate) decision_count: usize,
    #[serde(rename = "open_items")]
    pub(crate) open_item_count: usize,
    #[serde(rename = "needs_you")]
    pub(crate) escalation_count: usize,
    #[serde(rename = "last_active")]
    last_activity_timestamp: Option<String>,
    /// In Unix seconds.
    #[serde(skip)]
    pub(crate) last_activity_time: Option<i64>,
}

#[derive(Debug, Serialize)]
pub(crate) struct ProjectListResponse {
    #[serde(rename = "projects")]
    pub(crate) projects: Vec<ProjectSummary>,
}

/// Sorted by key. A project whose log cannot be read is reported and left out.
pub(crate) fn build_project_list(snapshot: &HubSnapshot) -> Result<ProjectListResponse> {
    let mut projects = Vec::new();
    for project_key in snapshot.list_stored_projects()? {
        match summarize_project(snapshot, project_key) {
            Ok(summary) => projects.push(summary),
            Err(error) => snapshot.get_hub().get_diagnostics().add_error(Code::Read, &error),
        }
    }
    Ok(ProjectListResponse { projects })
}

fn summarize_project(snapshot: &HubSnapshot, project_key: ProjectKey) -> Result<ProjectSummary> {
    let hub = snapshot.get_hub();
    let ledger = snapshot.get_ledger(&project_key)?;
    let settings = read_settings(hub, &project_key);
    let workstreams = ledger.get_summary().iter_nonempty_workstreams();
    let last_activity_time = workstreams.map(|workstream| workstream.last_event_time).max();
    let mut summary = ProjectSummary {
        short_name: read_short_name(hub, &project_key),
        remote: read_origin(hub, &project_key).remotes.into_iter().next(),
        state: if settings.is_archived { ProjectState::Archived } else { ProjectState::Active },
        target_key: None,
        is_detached: settings.is_detached,
        event_count: ledger.get_summary().event_count,
        decision_count: 0,
        open_item_count: 0,
        escalation_count: 0,
        last_activity_timestamp: last_activity_time.map(format_timestamp),
        last_activity_time,
        project_key,
    };
    let target_key = resolve_merges(hub, &summary.project_key);
    if target_key != summary.project_key {
        // Only the target's ledger shows which of the events are still live.
        return Ok(ProjectSummary { state: ProjectState::Merged, target_key: Some(target_key), ..summary });
    }
    summary.decision_count = ledger.count_live_rows(LiveSet::ActiveDecisions);
    summary.open_item_count = ledger.count_live_rows(LiveSet::OpenItems);
    summary.escalation_count = ledger.count_live_rows(LiveSet::OpenEscalations);
    Ok(summary)
}
