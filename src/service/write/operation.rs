//! Applies operations to the hub, directly or from an outbox.

use super::erase::erase_text_if_redacted;
use crate::model::charter::{CHARTER_TEMPLATE, CharterTemplate};
use crate::model::event::{Event, serialize_events};
use crate::model::event_id::EventId;
use crate::model::event_values::EventKind;
use crate::model::names::ProjectKey;
use crate::service::background::{BackgroundJob, spawn_job};
use crate::service::maintenance::record_checkout_tip;
use crate::service::notify::enqueue_escalations;
use crate::service::workspace::Workspace;
use crate::store::fleet::completion::{WorkstreamCompleter, end_session};
use crate::store::fleet::sessions::LockedSession;
use crate::store::fleet::workstreams::{HeartbeatUpdate, activate_workstream};
use crate::store::health::record_session_start;
use crate::store::hub::Hub;
use crate::store::identity::WorkstreamIdentity;
use crate::store::identity::project_key::register_project;
use crate::store::ledger::{Ledger, SortOrder};
use crate::store::log::writer::LogWriter;
use crate::store::outbox::HubOperation;
use crate::util::error::Result;
use crate::util::fs::{has_directory_entry, write_atomic, write_atomic_durable};

const REDACTION_SCAN_PAGE_ROWS: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SubmitResult {
    Applied { archived_session_count: usize },
    Pending,
}

/// Applies `operation`, or enqueues it in the outbox if the hub is read-only.
pub(in crate::service) fn apply_or_enqueue(
    workspace: &Workspace,
    operation: &HubOperation,
) -> Result<SubmitResult> {
    let error = match apply_operation(workspace, operation) {
        Ok(archived_session_count) => return Ok(SubmitResult::Applied { archived_session_count }),
        Err(error) => error,
    };
    if error.is_write_denied() {
        let result = workspace.get_outbox().enqueue_operation(operation);
        if workspace.get_diagnostics().ignore_failure(result).is_some() {
            return Ok(SubmitResult::Pending);
        }
    }
    Err(error)
}

/// Returns the number of session records that were archived.
pub(super) fn apply_operation(workspace: &Workspace, operation: &HubOperation) -> Result<usize> {
    let hub = workspace.get_hub();
    match operation {
        HubOperation::AppendEvents { project_key, identity, events } => {
            append_missing_events(workspace, project_key, identity.as_ref(), events)?;
        }
        HubOperation::AdoptRepo { identity, is_direction } => {
            register_workstream(workspace, identity, HeartbeatUpdate::Always)?;
            let template = if *is_direction { CharterTemplate::Direction } else { CharterTemplate::Plain };
            create_charter_if_missing(hub, &identity.project_key, template)?;
        }
        HubOperation::SetCharter { project_key, text, .. } => {
            write_atomic_durable(&hub.get_charter_path(project_key), text.as_bytes())?;
        }
        HubOperation::WriteHeartbeat { identity, session_id } => {
            register_workstream(workspace, identity, HeartbeatUpdate::IfChanged)?;
            LockedSession::acquire(hub, identity, session_id)?.write_heartbeat()?;
        }
        HubOperation::OpenSession { identity, session_id } => {
            register_workstream(workspace, identity, HeartbeatUpdate::Always)?;
            record_session_start(hub, identity, session_id)?;
        }
        HubOperation::EndSession { session_id, workstream_id } => {
            return end_session(hub, session_id, workstream_id.as_ref());
        }
        HubOperation::CompleteWorkstream { workstream_id, project_key, last_event_id } => {
            let mut completer = WorkstreamCompleter::new(hub)?;
            return completer.complete_workstream(workstream_id, project_key.as_ref(), *last_event_id);
        }
    }
    Ok(0)
}

fn append_missing_events(
    workspace: &Workspace,
    project_key: &ProjectKey,
    identity: Option<&WorkstreamIdentity>,
    events: &[Event],
) -> Result<()> {
    let writer = workspace.lock_log(project_key)?;
    let ledger = Ledger::open_locked(&writer, workspace.get_diagnostics())?;
    let mut missing_events = Vec::new();
    for event in events {
        if ledger.find_row(event.id)?.is_none() {
            missing_events.push(event.clone());
        }
    }
    let Some(lowest_id) = missing_events.iter().map(|event| event.id).min() else {
        // An interrupted delivery may have appended a redaction without carrying it out.
        return erase_text_if_redacted(workspace, &writer, events);
    };
    let redacted_ids = find_redaction_targets(&ledger, lowest_id)?;
    for event in &mut missing_events {
        if redacted_ids.contains(&event.id) {
            event.redact_text();
        }
    }
    commit_events(workspace, &writer, project_key, identity, &missing_events)
}

/// Returns the targets of the redactions above `after_id`. A redaction can reach the log before its pending target.
fn find_redaction_targets(ledger: &Ledger, mut after_id: EventId) -> Result<Vec<EventId>> {
    let mut target_ids = Vec::new();
    loop {
        let mut rows = ledger.read_page(Some(after_id), SortOrder::OldestFirst, REDACTION_SCAN_PAGE_ROWS)?;
        let Some(last_row) = rows.last() else {
            return Ok(target_ids);
        };
        after_id = last_row.id;
        rows.retain(|row| row.get_kind() == EventKind::Note);
        for note in ledger.read_events(&rows)? {
            target_ids.extend(note.event.get_redaction_target());
        }
    }
}

/// Appends `events`, and carries out their notifications and redactions.
pub(super) fn commit_events(
    workspace: &Workspace,
    writer: &LogWriter,
    project_key: &ProjectKey,
    identity: Option<&WorkstreamIdentity>,
    events: &[Event],
) -> Result<()> {
    let lines = serialize_events(events)?;
    // Enqueued before the append, so that a crash cannot leave an escalation without its notification.
    let notification_count = enqueue_escalations(workspace, project_key, events);
    writer.append_lines(&lines)?;
    if let Some(identity) = identity {
        // The events are recorded, so this failure must not be reported as a failed write.
        workspace.get_diagnostics().ignore_failure(register_workstream(
            workspace,
            identity,
            HeartbeatUpdate::IfChanged,
        ));
        if let Some(checkout) = workspace.get_checkout_for_project(project_key) {
            checkout.confirm_location(workspace.get_hub());
        }
    }
    if notification_count > 0 {
        spawn_job(workspace, BackgroundJob::Notify);
    }
    erase_text_if_redacted(workspace, writer, events)
}

/// Adds the project of `identity` to the hub, and its workstream to `status`.
pub(crate) fn register_workstream(
    workspace: &Workspace,
    identity: &WorkstreamIdentity,
    mut heartbeat_update: HeartbeatUpdate,
) -> Result<()> {
    register_project(workspace.get_hub(), identity)?;
    if let Some(checkout) = workspace.get_checkout_for_project(&identity.project_key) {
        checkout.persist_identity(workspace.get_hub());
        record_checkout_tip(workspace, checkout);
    }
    if workspace.get_sync_store().is_connected() {
        // The heartbeats determine which machine was active last.
        heartbeat_update = HeartbeatUpdate::Always;
    }
    activate_workstream(workspace.get_hub(), identity, heartbeat_update)
}

/// Also upgrades an unedited plain template to a direction's.
fn create_charter_if_missing(hub: &Hub, project_key: &ProjectKey, template: CharterTemplate) -> Result<()> {
    let path = hub.get_charter_path(project_key);
    if has_directory_entry(&path) {
        let is_plain_template =
            matches!(hub.read_charter(project_key), Ok(Some(text)) if text == CHARTER_TEMPLATE);
        if template == CharterTemplate::Plain || !is_plain_template {
            return Ok(());
        }
    }
    write_atomic(&path, template.to_text().as_bytes())
}
