//! Moves pending operations from the outbox into the hub.

use std::collections::HashSet;
use std::mem::discriminant;

use super::operation::apply_operation;
use super::pending_charter::{deliver_charter, infer_charter_bases};
use crate::service::workspace::Workspace;
use crate::store::outbox::{HubOperation, Outbox, OutboxContents, PendingOperation};
use crate::util::diagnostics::Code;
use crate::util::error::{Error, Result};

/// Delivers the operations of `outbox`, and removes their copies. In a sandbox, they stay pending.
pub(in crate::service) fn flush_outbox(workspace: &Workspace, outbox: &Outbox) {
    let mut contents = outbox.read_contents();
    remove_delivered_copies(workspace, &contents);
    if contents.pending_operations.is_empty() {
        return;
    }
    let _lock = match outbox.acquire_delivery_lock(workspace.get_lock_timeout()) {
        Ok(lock) => lock,
        Err(error) => return report_failure(workspace, error, "some writes are still pending"),
    };
    // Another process may have delivered some while this one waited for the lock.
    contents = outbox.read_contents();
    infer_charter_bases(workspace.get_hub(), &mut contents.pending_operations);

    // Order matters only among operations of one kind on one project, so a failure delays no others.
    let mut failed_queues = HashSet::new();
    for pending in &contents.pending_operations {
        let queue = (discriminant(&pending.operation), pending.operation.get_project_key());
        if failed_queues.contains(&queue) {
            continue;
        }
        if let Err(error) = deliver_operation(workspace, outbox, pending) {
            report_failure(workspace, error, "some writes are still pending");
            failed_queues.insert(queue);
        } else if let Err(error) = pending.copies.remove_files() {
            report_failure(workspace, error, "a copy of a delivered write remains");
        }
    }
}

/// Git restores such copies from a stash, and an interrupted delivery leaves them.
fn remove_delivered_copies(workspace: &Workspace, contents: &OutboxContents) {
    for copies in &contents.delivered_copies {
        if let Err(error) = copies.remove_files() {
            report_failure(workspace, error, "a copy of a delivered write remains");
        }
    }
}

fn deliver_operation(workspace: &Workspace, outbox: &Outbox, pending: &PendingOperation) -> Result<()> {
    if let HubOperation::SetCharter { project_key, text, base_text } = &pending.operation {
        deliver_charter(workspace.get_hub(), project_key, base_text.as_deref().unwrap_or_default(), text)?;
    } else {
        apply_operation(workspace, &pending.operation)?;
    }
    outbox.record_delivery(&pending.copies)
}

/// A denied write is the normal result in a sandbox, and is not reported.
fn report_failure(workspace: &Workspace, error: Error, description: &str) {
    if !error.is_write_denied() {
        workspace.get_diagnostics().add_warning(Code::PendingWrites, &error.with_context(description));
    }
}
