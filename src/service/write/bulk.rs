//! Appends any number of events in one write. Unlike a transaction, it adds no session and no review escalation.

use super::new_project::run_and_report_new_project;
use super::operation::commit_events;
use crate::model::event::Event;
use crate::model::names::ProjectKey;
use crate::service::project::forwarding::complete_merges_or_warn;
use crate::service::workspace::Workspace;
use crate::store::ledger::Ledger;
use crate::store::outbox::HubOperation;
use crate::util::error::Result;
use crate::util::limits::MAX_SETTINGS_BYTES;

/// Leaves space in a pending file for the rest of the operation.
const MAX_PENDING_EVENT_BYTES: usize = MAX_SETTINGS_BYTES / 2;

/// Appends the result of `build_events`, which must have been checked for secrets, while the log is locked.
///
/// Returns whether the events are in the outbox, because the hub is read-only.
pub(in crate::service) fn append_in_bulk(
    workspace: &Workspace,
    project_key: &ProjectKey,
    build_events: impl FnOnce(&Ledger) -> Result<Vec<Event>>,
) -> Result<bool> {
    complete_merges_or_warn(workspace, project_key);
    run_and_report_new_project(workspace, project_key, || {
        let lock_error = match workspace.lock_log(project_key) {
            Ok(writer) => {
                let events = build_events(&open_ledger_with_pending_writes(workspace, project_key)?)?;
                if !events.is_empty() {
                    let checkout = workspace.get_checkout_for_project(project_key);
                    let identity = checkout.map(|checkout| &checkout.identity);
                    commit_events(workspace, &writer, project_key, identity, &events)?;
                    drop(writer);
                    // Updates the index, which would otherwise delay the next hook.
                    let result = open_ledger_with_pending_writes(workspace, project_key);
                    workspace.get_diagnostics().ignore_failure(result);
                }
                return Ok(false);
            }
            Err(error) if error.is_write_denied() => error,
            Err(error) => return Err(error),
        };
        let lock_result = workspace.get_outbox().acquire_lock(workspace.get_lock_timeout());
        let Some(_lock) = workspace.get_diagnostics().ignore_failure(lock_result) else {
            return Err(lock_error);
        };
        let events = build_events(&open_ledger_with_pending_writes(workspace, project_key)?)?;
        let is_pending = !events.is_empty();
        enqueue_events(workspace, project_key, events)?;
        Ok(is_pending)
    })
}

pub(in crate::service) fn open_ledger_with_pending_writes(
    workspace: &Workspace,
    project_key: &ProjectKey,
) -> Result<Ledger> {
    let pending_lines = workspace.get_outbox().read_pending_lines()?.remove(project_key);
    let paths = workspace.get_hub().get_log_paths(project_key);
    Ledger::open(paths, pending_lines.unwrap_or_default(), workspace.get_diagnostics())
}

/// Uses several operations if one would be over the size limit of a pending file.
fn enqueue_events(workspace: &Workspace, project_key: &ProjectKey, events: Vec<Event>) -> Result<()> {
    let identity = workspace.get_checkout_for_project(project_key).map(|checkout| &checkout.identity);
    let mut chunks: Vec<Vec<Event>> = Vec::new();
    let mut chunk_byte_count = 0;
    for event in events {
        let byte_count = serde_json::to_vec(&event)?.len();
        chunk_byte_count += byte_count;
        match chunks.last_mut() {
            Some(chunk) if chunk_byte_count <= MAX_PENDING_EVENT_BYTES => chunk.push(event),
            _ => {
                chunks.push(vec![event]);
                chunk_byte_count = byte_count;
            }
        }
    }
    for events in chunks {
        workspace.get_outbox().enqueue_operation(&HubOperation::AppendEvents {
            project_key: project_key.clone(),
            identity: identity.cloned(),
            events,
        })?;
    }
    Ok(())
}
