//! Combines a pending charter with the edits that the hub's charter received in the meantime.

use std::collections::BTreeMap;
use std::time::SystemTime;

use crate::model::charter_merge::{has_conflict_markers, merge_charter_edits};
use crate::model::names::ProjectKey;
use crate::store::hub::Hub;
use crate::store::outbox::{HubOperation, PendingOperation};
use crate::util::diagnostics::{Code, Diagnostic, Level};
use crate::util::error::{Error, Result};
use crate::util::fs::{decode_text, write_atomic_durable};
use crate::util::limits::MAX_CHARTER_BYTES;

/// Gives a base to each charter of format version 1, which does not record one.
pub(in crate::service) fn infer_charter_bases(hub: &Hub, pending_operations: &mut [PendingOperation]) {
    let mut previous_texts = BTreeMap::new();
    for pending in pending_operations {
        let HubOperation::SetCharter { project_key, text, base_text } = &mut pending.operation else {
            continue;
        };
        let previous_text = previous_texts.insert(project_key.clone(), text.clone());
        if base_text.is_none() {
            *base_text = previous_text.or_else(|| read_charter_at(hub, project_key, pending.written_at));
        }
    }
}

/// Returns the text that the charter had at `time`, or `None` if it has been modified since.
fn read_charter_at(hub: &Hub, project_key: &ProjectKey, time: SystemTime) -> Option<String> {
    let text = hub.read_charter(project_key).ok()?;
    let modified_at = hub.get_charter_path(project_key).metadata().ok()?.modified().ok()?;
    if modified_at > time {
        return None;
    }
    text
}

/// Returns the charter as it will be once `pending_operations` are delivered.
pub(in crate::service) fn read_pending_charter(
    hub: &Hub,
    project_key: &ProjectKey,
    pending_operations: &[PendingOperation],
) -> Result<Option<String>> {
    let mut charter = hub.read_charter(project_key)?;
    for pending in pending_operations {
        if let HubOperation::SetCharter { project_key: pending_key, text, base_text } = &pending.operation
            && pending_key == project_key
        {
            let text = decode_text(text.as_bytes(), &hub.get_charter_path(project_key))?;
            let base_text = base_text.as_deref().unwrap_or_default();
            charter = Some(merge_charter_edits(base_text, &charter.unwrap_or_default(), &text));
        }
    }
    Ok(charter)
}

/// Merges `text`, which replaced `base_text`, into the hub's charter.
pub(super) fn deliver_charter(
    hub: &Hub,
    project_key: &ProjectKey,
    base_text: &str,
    text: &str,
) -> Result<()> {
    let path = hub.get_charter_path(project_key);
    let current_text = hub.read_charter(project_key)?.unwrap_or_default();
    let merged_text = merge_charter_edits(base_text, &current_text, &decode_text(text.as_bytes(), &path)?);
    if merged_text.len() > MAX_CHARTER_BYTES {
        let message = format!(
            "{} merged with a pending charter has {} bytes, over the limit of {MAX_CHARTER_BYTES}",
            path.display(),
            merged_text.len()
        );
        return Err(Error::new(message).with_hint("make the file smaller"));
    }
    write_atomic_durable(&path, merged_text.as_bytes())?;
    if has_conflict_markers(&merged_text) {
        let message = format!(
            "{} was edited while a new charter was pending, and has a conflict, with both texts kept",
            path.display()
        );
        hub.get_diagnostics()
            .add(Diagnostic::new(Level::Notice, Code::PendingWrites, message).with_hint("edit it"));
    }
    Ok(())
}
