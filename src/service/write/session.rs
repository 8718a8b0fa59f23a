//! Records sessions in the fleet, and completes workstreams.

use super::activity::ActivityTracker;
use super::new_project::run_and_report_new_project;
use super::operation::{SubmitResult, apply_or_enqueue};
use crate::model::event_id::EventId;
use crate::model::lifecycle::LiveSet;
use crate::model::names::SessionId;
use crate::model::scope::Scope;
use crate::service::query::resolve::{has_history, resolve_workstream};
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::store::fleet::sessions::{LockedSession, SessionRecord};
use crate::store::fleet::workstreams::update_moved_worktree;
use crate::store::identity::Checkout;
use crate::store::outbox::HubOperation;
use crate::util::error::{Error, Result};

#[derive(Debug)]
pub(crate) struct CompletionResult {
    pub(crate) submit_result: SubmitResult,
    /// The items that the workstream leaves open.
    pub(crate) open_item_count: u32,
}

/// Returns the checkout if its project is in the hub or has pending writes.
pub(crate) fn require_adopted_checkout<'a>(
    workspace: &'a Workspace,
    snapshot: &HubSnapshot,
) -> Result<&'a Checkout> {
    let checkout = workspace.require_checkout()?;
    if !has_history(snapshot, &checkout.identity.project_key) {
        return Err(Error::new_usage("this repo is not in the hub").with_hint("run `director adopt` first"));
    }
    Ok(checkout)
}

/// Records the start of a session in a client that has no hooks.
pub(crate) fn open_session(workspace: &Workspace, mut session_id: SessionId) -> Result<SubmitResult> {
    if session_id.is_manual() {
        // `doctor` counts sessions by id.
        session_id = SessionId::new(EventId::generate(workspace.get_clock().get_time()).to_string());
    }
    let identity = workspace.require_checkout()?.identity.clone();
    apply_or_enqueue(workspace, &HubOperation::OpenSession { identity, session_id })
}

/// Records the resume points that `context_text` lists, if the caller is an agent session.
///
/// If the hub is read-only, the session's handoffs keep those resume points unless they reference them.
pub(crate) fn record_given_resume_points(
    workspace: &Workspace,
    snapshot: &HubSnapshot,
    checkout: &Checkout,
    context_text: &str,
) {
    if let Some(session_id) = workspace.get_agent_session_id() {
        let result = save_given_resume_points(snapshot, checkout, session_id, context_text);
        workspace.get_diagnostics().ignore_failure(result);
    }
}

fn save_given_resume_points(
    snapshot: &HubSnapshot,
    checkout: &Checkout,
    session_id: &SessionId,
    context_text: &str,
) -> Result<()> {
    let mut session = LockedSession::acquire(snapshot.get_hub(), &checkout.identity, session_id)?;
    add_given_resume_points(&mut session.record, snapshot, checkout, context_text)?;
    let tracker = ActivityTracker { hub: snapshot.get_hub(), checkout, session_id };
    tracker.record_given_context(&mut session.record, snapshot)?;
    session.write_heartbeat()
}

/// Adds the workstream's resume points that `context_text` lists to `record`, and removes retired ones.
pub(crate) fn add_given_resume_points(
    record: &mut SessionRecord,
    snapshot: &HubSnapshot,
    checkout: &Checkout,
    context_text: &str,
) -> Result<()> {
    let ledger = snapshot.get_ledger(&checkout.identity.project_key)?;
    let earlier_ids = std::mem::take(&mut record.given_resume_point_ids);
    for row in ledger.get_live_rows_for_workstreams(LiveSet::ResumePoints, &checkout.get_own_workstream_ids())
    {
        if earlier_ids.contains(&row.id) || context_text.contains(&row.id.to_string()) {
            record.given_resume_point_ids.push(row.id);
        }
    }
    Ok(())
}

pub(crate) fn record_heartbeat(workspace: &Workspace, session_id: SessionId) -> Result<SubmitResult> {
    let identity = workspace.require_checkout()?.identity.clone();
    let project_key = identity.project_key.clone();
    let operation = HubOperation::WriteHeartbeat { identity, session_id };
    run_and_report_new_project(workspace, &project_key, || apply_or_enqueue(workspace, &operation))
}

pub(crate) fn end_session(workspace: &Workspace, session_id: SessionId) -> Result<SubmitResult> {
    let workstream_id = Some(workspace.require_checkout()?.identity.workstream_id.clone());
    apply_or_enqueue(workspace, &HubOperation::EndSession { session_id, workstream_id })
}

/// Removes the workstream that has `input` as its id or as an alias from `status`.
pub(crate) fn complete_workstream(workspace: &Workspace, input: &str) -> Result<CompletionResult> {
    let workstream = resolve_workstream(workspace, &HubSnapshot::open(workspace), input, &Scope::Hub)?;
    let operation = HubOperation::CompleteWorkstream {
        workstream_id: workstream.id,
        project_key: workstream.project_key,
        last_event_id: workstream.last_event_id,
    };
    Ok(CompletionResult {
        submit_result: apply_or_enqueue(workspace, &operation)?,
        open_item_count: workstream.open_item_count,
    })
}

/// Updates the fleet's record if the caller's worktree was moved, so that it does not count as gone.
pub(crate) fn record_moved_worktree(workspace: &Workspace) {
    if let Some(checkout) = workspace.get_adopted_checkout() {
        workspace
            .get_diagnostics()
            .ignore_failure(update_moved_worktree(workspace.get_hub(), &checkout.identity));
    }
}
