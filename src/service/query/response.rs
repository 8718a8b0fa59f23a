//! The JSON shapes of `docs/hub.md`. No plugin changes them.

use serde::Serialize;

use super::display::TextForm;
use super::retraction::find_retraction_reason;
use super::workstream_status::Liveness;
use crate::git::commits::Commit;
use crate::model::event::{Event, SCHEMA_VERSION};
use crate::model::event_id::EventId;
use crate::model::names::{ProjectKey, WorkstreamId, optional_project_key};
use crate::model::row::EventRow;
use crate::service::snapshot::ProjectLedger;
use crate::store::ledger::{FoldedEvent, Ledger};
use crate::util::error::Result;

#[derive(Serialize)]
struct VersionedResponse<'a, T> {
    schema_version: u64,
    #[serde(flatten)]
    response: &'a T,
}

/// Serializes `response` as an indented object that starts with `schema_version`, with a final line feed.
pub(crate) fn serialize_response(response: &impl Serialize) -> Result<String> {
    let mut json =
        serde_json::to_string_pretty(&VersionedResponse { schema_version: SCHEMA_VERSION, response })?;
    json.push('\n');
    Ok(json)
}

#[derive(Debug, Serialize)]
pub(crate) struct EventResponse {
    /// Set in lists that can span projects.
    #[serde(rename = "project", skip_serializing_if = "Option::is_none")]
    project_key: Option<ProjectKey>,
    lifecycle: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    retired_by: Option<EventId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    promoted_to: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    retraction_reason: Option<String>,
    #[serde(rename = "pinned", skip_serializing_if = "std::ops::Not::not")]
    is_pinned: bool,
    event: Event,
}

impl EventResponse {
    pub(super) fn new(ledger: &Ledger, folded_event: FoldedEvent) -> Result<Self> {
        let FoldedEvent { row, event } = folded_event;
        Ok(Self {
            project_key: None,
            lifecycle: row.get_lifecycle().as_str(),
            retired_by: row.get_retired_by(),
            promoted_to: ledger.get_promotion_target(&row)?,
            retraction_reason: find_retraction_reason(ledger, &row, TextForm::Exact)?,
            is_pinned: row.is_pinned(),
            event,
        })
    }

    pub(super) fn new_with_project(project: &ProjectLedger, folded_event: FoldedEvent) -> Result<Self> {
        let response = Self::new(&project.ledger, folded_event)?;
        Ok(Self { project_key: Some(project.project_key.clone()), ..response })
    }

    pub(super) fn from_rows(ledger: &Ledger, rows: &[EventRow]) -> Result<Vec<Self>> {
        ledger.filter_map_events(rows, |_, _| true, |event| Ok(Some(Self::new(ledger, event)?)))
    }

    pub(super) fn from_rows_with_project(project: &ProjectLedger, rows: &[EventRow]) -> Result<Vec<Self>> {
        project.ledger.filter_map_events(
            rows,
            |_, _| true,
            |event| Ok(Some(Self::new_with_project(project, event)?)),
        )
    }
}

/// The response of `render`.
#[derive(Debug, Serialize)]
pub(crate) struct ProjectStateResponse {
    #[serde(rename = "project")]
    pub(super) project_key: ProjectKey,
    /// Set only by `brief`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) charter: Option<String>,
    pub(super) decisions: Vec<EventResponse>,
    pub(super) open_items: Vec<EventResponse>,
    #[serde(rename = "resume_handoffs")]
    pub(super) resume_points: Vec<ResumePointsResponse>,
}

#[derive(Debug, Serialize)]
pub(super) struct ResumePointsResponse {
    #[serde(rename = "workstream")]
    pub(super) workstream_id: WorkstreamId,
    pub(super) handoffs: Vec<EventResponse>,
}

#[derive(Debug, Serialize)]
pub(crate) struct BriefResponse {
    pub(super) projects: Vec<ProjectStateResponse>,
}

#[derive(Debug, Serialize)]
pub(crate) struct CharterResponse {
    #[serde(rename = "project")]
    pub(super) project_key: ProjectKey,
    pub(crate) charter: Option<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct BoardResponse {
    pub(super) projects: Vec<ProjectStatusResponse>,
}

#[derive(Debug, Serialize)]
pub(super) struct ProjectStatusResponse {
    #[serde(rename = "project")]
    pub(super) project_key: ProjectKey,
    #[serde(rename = "name")]
    pub(super) short_name: String,
    pub(super) stage: Option<String>,
    #[serde(rename = "next")]
    pub(super) next_action: Option<String>,
    #[serde(rename = "updated")]
    pub(super) last_handoff_time: Option<String>,
    #[serde(rename = "needs_you")]
    pub(super) escalation_count: u32,
    #[serde(rename = "stale")]
    pub(super) is_stale: bool,
    #[serde(rename = "stale_commits")]
    pub(super) stale_commit_count: u32,
}

#[derive(Debug, Serialize)]
pub(crate) struct StatusResponse {
    pub(super) workstreams: Vec<WorkstreamResponse>,
}

#[derive(Debug, Serialize)]
pub(super) struct WorkstreamResponse {
    #[serde(rename = "workstream")]
    pub(super) workstream_id: WorkstreamId,
    #[serde(rename = "project", serialize_with = "optional_project_key::serialize")]
    pub(super) project_key: Option<ProjectKey>,
    #[serde(rename = "state")]
    pub(super) liveness: Liveness,
    #[serde(rename = "sessions")]
    pub(super) session_count: u32,
    #[serde(rename = "last_active")]
    pub(super) last_activity_time: String,
    #[serde(rename = "machine")]
    pub(super) machine_name: Option<String>,
    #[serde(rename = "open_items")]
    pub(super) open_item_count: u32,
    pub(super) escalations: Vec<EventResponse>,
    /// The human's answers that no session has acknowledged.
    pub(super) waiting_answers: Vec<EventResponse>,
}

#[derive(Debug, Serialize)]
pub(crate) struct OpenItemsResponse {
    #[serde(rename = "project")]
    pub(super) project_key: Option<ProjectKey>,
    #[serde(rename = "workstream")]
    pub(super) workstream_id: Option<WorkstreamId>,
    pub(super) open_items: Vec<EventResponse>,
}

#[derive(Debug, Serialize)]
pub(crate) struct InboxResponse {
    pub(super) mail: Vec<EventResponse>,
}

#[derive(Debug, Serialize)]
pub(crate) struct ShowResponse {
    #[serde(rename = "project")]
    pub(super) project_key: ProjectKey,
    #[serde(rename = "record")]
    pub(super) event: EventResponse,
}

#[derive(Debug, Serialize)]
pub(crate) struct WhyResponse {
    #[serde(flatten)]
    pub(super) subject: ShowResponse,
    #[serde(rename = "earlier")]
    pub(super) predecessors: Vec<EventResponse>,
    #[serde(rename = "later")]
    pub(super) successors: Vec<EventResponse>,
    pub(super) other_branches: Vec<EventResponse>,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct GateResponse {
    pub(crate) commits: Vec<CommitResponse>,
    #[serde(rename = "contract_diverged")]
    pub(crate) has_diverged_instructions: bool,
}

#[derive(Debug, Serialize)]
pub(crate) struct CommitResponse {
    pub(crate) sha: String,
    #[serde(rename = "authored")]
    author_time: i64,
    pub(crate) subject: String,
}

impl From<Commit> for CommitResponse {
    fn from(commit: Commit) -> Self {
        Self { sha: commit.sha, author_time: commit.author_time, subject: commit.subject }
    }
}
