//! Closes out workstreams: concludes their resume points, and removes them from `status`.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::handoff::is_unseen_live_resume_point;
use super::operation::{SubmitResult, apply_or_enqueue};
use super::transaction::{Effect, EventBatch, Transaction, WriteResult, run_transaction};
use super::validation::validate_field;
use crate::model::event::Event;
use crate::model::event_id::EventId;
use crate::model::event_values::EventKind;
use crate::model::lifecycle::LiveSet;
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::model::row::{EventRow, collect_ids};
use crate::service::query::completion_targets::{CompletionTarget, list_completion_targets};
use crate::service::query::workstream_status::WorkstreamStatus;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::store::fleet::completion::WorkstreamCompleter;
use crate::store::ledger::Ledger;
use crate::store::outbox::HubOperation;
use crate::util::error::{Error, Result};
use crate::util::secrets::SecretPolicy;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum WorkOutcome {
    Completed,
    Abandoned,
}

impl WorkOutcome {
    /// Starts the body of the note.
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Completed => "completed",
            Self::Abandoned => "abandoned",
        }
    }
}

#[derive(Debug)]
pub(crate) struct CompleteRequest<'a> {
    pub(crate) project: Option<&'a str>,
    pub(crate) target: CompletionTarget<'a>,
    pub(crate) outcome: WorkOutcome,
    pub(crate) reason: Option<&'a str>,
    pub(crate) secret_policy: SecretPolicy,
}

#[derive(Debug, Default)]
pub(crate) struct CompletedWorkstream {
    pub(crate) workstream_id: WorkstreamId,
    pub(crate) concluded_handoffs: Vec<Event>,
    pub(crate) open_items: Vec<Event>,
    /// Empty unless the workstream was abandoned.
    pub(crate) active_decisions: Vec<Event>,
}

#[derive(Debug)]
pub(crate) struct CompleteResult {
    pub(crate) workstreams: Vec<CompletedWorkstream>,
    pub(crate) submit_result: SubmitResult,
}

/// The live rows of one workstream, under its id and its aliases.
#[derive(Debug)]
struct WorkstreamRows {
    status: WorkstreamStatus,
    resume_points: Vec<EventRow>,
    open_items: Vec<EventRow>,
    active_decisions: Vec<EventRow>,
}

/// Each project's notes are one transaction. If a later step fails, a repeated request carries out the rest.
pub(crate) fn complete_workstreams(
    workspace: &Workspace,
    request: &CompleteRequest,
) -> Result<CompleteResult> {
    let reason = validate_field("why", request.reason)?;
    let snapshot = HubSnapshot::open(workspace);
    let targets = list_completion_targets(workspace, &snapshot, request.target, request.project)?;
    let mut targets_by_project: BTreeMap<Option<ProjectKey>, Vec<WorkstreamStatus>> = BTreeMap::new();
    for status in targets {
        targets_by_project.entry(status.project_key.clone()).or_default().push(status);
    }

    let mut workstreams = Vec::new();
    let mut submit_result = SubmitResult::Applied { archived_session_count: 0 };
    for (project_key, mut statuses) in targets_by_project {
        if let Some(project_key) = project_key {
            let ledger = snapshot.get_ledger(&project_key)?;
            let all_rows = collect_workstream_rows(&ledger, &statuses);
            if let Some(result) = write_notes(workspace, project_key, &all_rows, request, reason.as_deref())?
            {
                include_own_notes(&mut statuses, &result.batch.events);
            }
            for rows in &all_rows {
                workstreams.push(read_completed_workstream(&ledger, rows, request.outcome)?);
            }
        } else {
            for status in &statuses {
                workstreams.push(CompletedWorkstream {
                    workstream_id: status.id.clone(),
                    ..CompletedWorkstream::default()
                });
            }
        }
        if archive_workstreams(workspace, statuses)? == SubmitResult::Pending {
            submit_result = SubmitResult::Pending;
        }
    }
    Ok(CompleteResult { workstreams, submit_result })
}

fn collect_workstream_rows(ledger: &Ledger, statuses: &[WorkstreamStatus]) -> Vec<WorkstreamRows> {
    let mut resume_points = group_live_rows(ledger, LiveSet::ResumePoints);
    let mut open_items = group_live_rows(ledger, LiveSet::OpenItems);
    let mut active_decisions = group_live_rows(ledger, LiveSet::ActiveDecisions);
    let mut all_rows = Vec::new();
    for status in statuses {
        all_rows.push(WorkstreamRows {
            status: status.clone(),
            resume_points: take_rows(&mut resume_points, status),
            open_items: take_rows(&mut open_items, status),
            active_decisions: take_rows(&mut active_decisions, status),
        });
    }
    all_rows
}

type RowsByWorkstream = HashMap<WorkstreamId, Vec<EventRow>>;

fn group_live_rows(ledger: &Ledger, set: LiveSet) -> RowsByWorkstream {
    ledger.get_live_rows(set).into_iter().into_group_map_by(|row| ledger.get_workstream_id(row).clone())
}

fn take_rows(rows_by_workstream: &mut RowsByWorkstream, status: &WorkstreamStatus) -> Vec<EventRow> {
    let mut rows = Vec::new();
    for workstream_id in status.get_id_and_aliases() {
        rows.extend(rows_by_workstream.remove(&workstream_id).unwrap_or_default());
    }
    rows.sort_by_key(|row| row.id);
    rows
}

/// Returns `None` if there is nothing to record.
fn write_notes(
    workspace: &Workspace,
    project_key: ProjectKey,
    all_rows: &[WorkstreamRows],
    request: &CompleteRequest,
    reason: Option<&str>,
) -> Result<Option<WriteResult>> {
    let pending_ids = list_pending_completions(workspace);
    let mut noted_rows = Vec::new();
    for rows in all_rows {
        let is_repeated = rows.status.is_completed || pending_ids.contains(&rows.status.id);
        let has_text = reason.is_some() || request.outcome == WorkOutcome::Abandoned;
        if !rows.resume_points.is_empty() || (has_text && !is_repeated) {
            noted_rows.push(rows);
        }
    }
    if noted_rows.is_empty() {
        return Ok(None);
    }
    let result = run_transaction(workspace, project_key, request.secret_policy, |transaction| {
        build_notes(transaction, &noted_rows, request.outcome, reason)
    })?;
    Ok(Some(result))
}

fn list_pending_completions(workspace: &Workspace) -> Vec<WorkstreamId> {
    let mut workstream_ids = Vec::new();
    for pending in workspace.get_outbox().read_contents().pending_operations {
        if let HubOperation::CompleteWorkstream { workstream_id, .. } = pending.operation {
            workstream_ids.push(workstream_id);
        }
    }
    workstream_ids
}

fn build_notes(
    transaction: &Transaction,
    all_rows: &[&WorkstreamRows],
    outcome: WorkOutcome,
    reason: Option<&str>,
) -> Result<EventBatch> {
    let mut current_resume_points = group_live_rows(transaction.get_ledger()?, LiveSet::ResumePoints);
    let mut batch = EventBatch { events: Vec::new(), affected_events: Vec::new() };
    for rows in all_rows {
        let handoff_ids = collect_ids(&rows.resume_points);
        for row in take_rows(&mut current_resume_points, &rows.status) {
            if !handoff_ids.contains(&row.id) || is_unseen_live_resume_point(transaction, &row)? {
                return Err(create_unseen_error(&rows.status.id, row.id));
            }
        }
        let mut note = transaction.create_event(EventKind::Note, handoff_ids.iter().copied());
        // Every reader takes a note's `refs` as a conclusion, whereas older ones ignore `retires`.
        note.refs = handoff_ids;
        note.body = format!("{} {}", outcome.as_str(), rows.status.id);
        if let Some(reason) = reason {
            note.body.extend([": ", reason]);
        }
        batch.events.push(note);
        batch
            .affected_events
            .extend(transaction.read_affected_events(Effect::Concluded, &rows.resume_points)?);
    }
    Ok(batch)
}

fn create_unseen_error(workstream_id: &WorkstreamId, handoff_id: EventId) -> Error {
    Error::new_usage(format!("another session is working on {workstream_id}, and wrote the resume point {handoff_id}"))
        .with_hint(format!(
            "read it with `director show`; if its work is finished, first run `director emit --type note --conclude {handoff_id} TEXT`"
        ))
}

/// Keeps the notes that a workstream writes about its own completion from reactivating it.
fn include_own_notes(statuses: &mut [WorkstreamStatus], notes: &[Event]) {
    let Some(last_note) = notes.iter().max_by_key(|note| note.id) else {
        return;
    };
    for status in statuses {
        if status.has_id(&last_note.workstream_id) {
            status.last_event_id = status.last_event_id.max(last_note.id);
        }
    }
}

fn archive_workstreams(workspace: &Workspace, statuses: Vec<WorkstreamStatus>) -> Result<SubmitResult> {
    let mut completer = WorkstreamCompleter::new(workspace.get_hub())?;
    let mut submit_result = SubmitResult::Applied { archived_session_count: 0 };
    for WorkstreamStatus { id, project_key, last_event_id, .. } in statuses {
        match completer.complete_workstream(&id, project_key.as_ref(), last_event_id) {
            Ok(_) => {}
            Err(error) if error.is_write_denied() => {
                let operation =
                    HubOperation::CompleteWorkstream { workstream_id: id, project_key, last_event_id };
                submit_result = apply_or_enqueue(workspace, &operation)?;
            }
            Err(error) => return Err(error),
        }
    }
    Ok(submit_result)
}

fn read_completed_workstream(
    ledger: &Ledger,
    rows: &WorkstreamRows,
    outcome: WorkOutcome,
) -> Result<CompletedWorkstream> {
    let mut active_decisions = Vec::new();
    if outcome == WorkOutcome::Abandoned {
        active_decisions = read_events(ledger, &rows.active_decisions)?;
    }
    Ok(CompletedWorkstream {
        workstream_id: rows.status.id.clone(),
        concluded_handoffs: read_events(ledger, &rows.resume_points)?,
        open_items: read_events(ledger, &rows.open_items)?,
        active_decisions,
    })
}

fn read_events(ledger: &Ledger, rows: &[EventRow]) -> Result<Vec<Event>> {
    Ok(ledger.read_events(rows)?.into_iter().map(|folded_event| folded_event.event).collect())
}
