//! Finds the live events that are probably stale. It writes no event.

mod branches;
mod duplicates;
mod files;
mod path_lookup;
mod similarity;

use std::collections::HashSet;
use std::path::Path;

use serde::{Serialize, Serializer};

use super::response::EventResponse;
use crate::model::event_id::EventId;
use crate::model::field;
use crate::model::lifecycle::LiveSet;
use crate::model::names::ProjectKey;
use crate::model::row::RowFlags;
use crate::model::scope::Scope;
use crate::service::snapshot::{HubSnapshot, ProjectLedger};
use crate::service::workspace::Workspace;
use crate::store::ledger::{FoldedEvent, Ledger};
use crate::util::clock::SECONDS_PER_DAY;
use crate::util::error::Result;

const DEFAULT_MIN_AGE_SECONDS: i64 = 14 * SECONDS_PER_DAY;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reason {
    Duplicate,
    EndedBranch,
    RenamedFiles,
    MissingFiles,
}

impl Reason {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Duplicate => "duplicate",
            Self::EndedBranch => "ended-branch",
            Self::RenamedFiles => "renamed-files",
            Self::MissingFiles => "missing-files",
        }
    }
}

impl Serialize for Reason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Finding {
    #[serde(rename = "id")]
    pub(crate) event_id: EventId,
    pub(crate) reason: Reason,
    /// For a near-duplicate, the event that stays live.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) related_id: Option<EventId>,
    /// One line, neither masked nor escaped.
    pub(crate) evidence: String,
    /// One line for a shell, which masking and escaping leave unchanged.
    pub(crate) command: String,
}

#[derive(Debug)]
pub(crate) struct ProjectTriage {
    /// Sorted by reason and then by id. An event has at most one.
    pub(crate) findings: Vec<Finding>,
    /// Why the files of the decisions were not checked.
    pub(crate) skipped_check: Option<String>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TriageOptions<'a> {
    /// An event from before this time, in Unix seconds, is old. The default is two weeks ago.
    pub(crate) cutoff_time: Option<i64>,
    /// Where the user will run the commands. Without it, they work in any directory.
    pub(crate) command_directory: Option<&'a Path>,
}

/// The inputs of the checks of one project.
struct TriageContext<'a> {
    workspace: &'a Workspace,
    snapshot: &'a HubSnapshot,
    project_key: &'a ProjectKey,
    cutoff_time: i64,
    command_directory: Option<&'a Path>,
}

impl TriageContext<'_> {
    /// Formats `resolve` or `retract`. `reason` must contain no text of the user's.
    fn format_retiring_command(&self, subcommand: &str, id: EventId, reason: &str) -> String {
        let mut command = format!("director {subcommand} {id} --why '{reason}'");
        if self.command_directory.is_none()
            || self.workspace.get_checkout_for_project(self.project_key).is_none()
        {
            command.push_str(&format!(" --project {}", self.project_key));
        }
        command
    }
}

pub(crate) fn triage_project(
    workspace: &Workspace,
    snapshot: &HubSnapshot,
    project_key: &ProjectKey,
    options: TriageOptions,
) -> Result<ProjectTriage> {
    let context = TriageContext {
        workspace,
        snapshot,
        project_key,
        cutoff_time: options.cutoff_time.unwrap_or(snapshot.get_unix_seconds() - DEFAULT_MIN_AGE_SECONDS),
        command_directory: options.command_directory,
    };
    let ledger = snapshot.get_ledger(project_key)?;
    // One kind of event is in memory at a time.
    let items = read_candidates(&ledger, LiveSet::OpenItems)?;
    let mut findings = branches::find_items_of_ended_branches(&context, &items)?;
    add_duplicate_findings(&context, items, &mut findings);

    let decisions = read_candidates(&ledger, LiveSet::ActiveDecisions)?;
    let mut skipped_check = None;
    match files::find_decisions_without_files(&context, &decisions) {
        Ok(file_findings) => findings.extend(file_findings),
        Err(error) => skipped_check = Some(error.to_string()),
    }
    add_duplicate_findings(&context, decisions, &mut findings);
    findings.sort_by_key(|finding| (finding.reason, finding.event_id));
    Ok(ProjectTriage { findings, skipped_check })
}

fn add_duplicate_findings(
    context: &TriageContext,
    mut events: Vec<FoldedEvent>,
    findings: &mut Vec<Finding>,
) {
    // An event with a finding cannot be the one that stays live in place of its duplicate.
    let stale_ids: HashSet<EventId> = findings.iter().map(|finding| finding.event_id).collect();
    events.retain(|event| !stale_ids.contains(&event.row.id));
    findings.extend(duplicates::find_duplicates(context, events));
}

/// Omits markers, the human's answers, and the questions that only `reply` closes.
fn read_candidates(ledger: &Ledger, set: LiveSet) -> Result<Vec<FoldedEvent>> {
    let mut rows = ledger.get_live_rows(set);
    rows.retain(|row| !row.has_flag(RowFlags::IS_PROMOTE_MARKER) && !row.has_flag(RowFlags::IS_REDACTED));
    let mut events = ledger.read_events(&rows)?;
    events.retain(|FoldedEvent { event, .. }| {
        event.get_field(field::ANSWERS).is_none() && !event.is_reply_required()
    });
    Ok(events)
}

#[derive(Debug, Serialize)]
pub(crate) struct TriageResponse {
    projects: Vec<ProjectTriageResponse>,
}

#[derive(Debug, Serialize)]
struct ProjectTriageResponse {
    #[serde(rename = "project")]
    project_key: ProjectKey,
    findings: Vec<FindingResponse>,
    #[serde(rename = "files_not_checked", skip_serializing_if = "Option::is_none")]
    skipped_check: Option<String>,
}

#[derive(Debug, Serialize)]
struct FindingResponse {
    #[serde(flatten)]
    finding: Finding,
    record: Option<EventResponse>,
    #[serde(skip_serializing_if = "Option::is_none")]
    related_record: Option<EventResponse>,
}

pub(crate) fn build_triage_response(
    workspace: &Workspace,
    snapshot: &HubSnapshot,
    scope: &Scope,
    options: TriageOptions,
) -> Result<TriageResponse> {
    let mut projects = Vec::new();
    for ProjectLedger { project_key, ledger } in snapshot.get_ledgers(scope)? {
        let triage = triage_project(workspace, snapshot, &project_key, options)?;
        let mut findings = Vec::new();
        for finding in triage.findings {
            let record = read_record(&ledger, Some(finding.event_id))?;
            let related_record = read_record(&ledger, finding.related_id)?;
            findings.push(FindingResponse { finding, record, related_record });
        }
        projects.push(ProjectTriageResponse { project_key, findings, skipped_check: triage.skipped_check });
    }
    Ok(TriageResponse { projects })
}

fn read_record(ledger: &Ledger, id: Option<EventId>) -> Result<Option<EventResponse>> {
    if let Some(id) = id
        && let Some(event) = ledger.find_event(id)?
    {
        return Ok(Some(EventResponse::new(ledger, event)?));
    }
    Ok(None)
}
