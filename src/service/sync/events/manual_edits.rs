//! Notices lines that were changed or deleted in the log after they were synced.
//!
//! People edit the log to remove text. Restoring it would undo that, and sending the edit would not remove it elsewhere.

use std::collections::{BTreeMap, BTreeSet};

use super::lines::{RemoteLines, index_remote_lines, visit_log};
use super::receive::LineDifferences;
use super::segments::read_all_segments;
use crate::model::event_id::EventId;
use crate::model::event_parser::parse_event;
use crate::model::event_text::{RedactionScope, redact_line};
use crate::model::names::ProjectKey;
use crate::service::sync::attempt::SyncAttempt;
use crate::service::sync::warnings::create_warning;
use crate::store::ledger::Ledger;
use crate::util::error::Result;

/// Updates the project's `edited_event_ids` after a full comparison, and warns of deleted lines.
pub(super) fn detect_manual_edits(
    attempt: &mut SyncAttempt,
    project_key: &ProjectKey,
    ledger: &Ledger,
    differences: &LineDifferences,
) -> Result<()> {
    let changed_ids: BTreeSet<EventId> =
        differences.smaller_local_ids.iter().chain(&differences.smaller_remote_ids).copied().collect();
    attempt.get_project_state_mut(project_key).edited_event_ids.retain(|id| changed_ids.contains(id));
    if changed_ids.is_empty() && differences.absent_ids.is_empty() {
        return Ok(());
    }

    let synced_segments =
        read_all_segments(attempt, project_key, attempt.state.last_synced_commit.as_deref())?;
    let synced_lines = index_remote_lines(&synced_segments)?;
    let mut deleted_ids = differences.absent_ids.clone();
    deleted_ids.retain(|&id| synced_lines.contains_id(id));
    if let Some(first_id) = deleted_ids.iter().min() {
        let message = format!(
            "sync restored {} event(s) that were missing from the log of {project_key}, such as {first_id}",
            deleted_ids.len()
        );
        let warning =
            create_warning(message).with_hint("to remove an event's text, run `director redact ID`");
        attempt.workspace.get_diagnostics().add(warning);
    }
    let edited_ids = find_edited_ids(ledger, &changed_ids, &synced_lines)?;
    attempt.get_project_state_mut(project_key).edited_event_ids.extend(edited_ids);
    Ok(())
}

/// Returns those of `changed_ids` whose synced event is in no line of the log.
fn find_edited_ids(
    ledger: &Ledger,
    changed_ids: &BTreeSet<EventId>,
    synced_lines: &RemoteLines,
) -> Result<Vec<EventId>> {
    let mut unmatched_lines = BTreeMap::new();
    for &id in changed_ids {
        if let Some(synced_line) = synced_lines.find_bytes(id) {
            unmatched_lines.insert(id, synced_line);
        }
    }
    visit_log(ledger, 0, |line, syncable_line| {
        let Some(synced_line) = unmatched_lines.get(&syncable_line.id) else {
            return Ok(());
        };
        // Reformatting is no edit, and neither is what redacting a question does to its answer.
        if parse_event(synced_line).ok() == parse_event(line.get_trimmed_bytes()).ok()
            || redact_line(synced_line, RedactionScope::AreaOnly) == line.get_trimmed_bytes()
        {
            unmatched_lines.remove(&syncable_line.id);
        }
        Ok(())
    })?;
    Ok(unmatched_lines.into_keys().collect())
}
