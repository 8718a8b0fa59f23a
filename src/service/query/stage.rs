//! Selects the handoff that gives a project its stage.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::display::TextForm;
use super::merged::partition_resume_points;
use crate::git::default_branch::is_conventional_default_branch;
use crate::model::event_id::EventId;
use crate::model::field;
use crate::model::lifecycle::Lifecycle;
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::service::snapshot::HubSnapshot;
use crate::store::fleet::workstreams::find_workstream;
use crate::store::hub::Hub;
use crate::store::ledger::Ledger;
use crate::util::error::Result;

/// Inspecting a workstream without a resume point costs several reads, so only the newest are inspected.
const MAX_INSPECTED_WORKSTREAMS: usize = 8;
const MAX_TAKEOVER_COUNT: usize = 8;

/// A stage applies until a later handoff sets another, or until the branch that set it is merged or concluded.
pub(crate) fn find_project_stage(
    snapshot: &HubSnapshot,
    project_key: &ProjectKey,
    text_form: TextForm,
) -> Result<Option<String>> {
    let ledger = snapshot.get_ledger(project_key)?;
    if ledger.get_summary().last_stage_handoff_id.is_none() {
        return Ok(None);
    }
    let resume_points = partition_resume_points(snapshot, project_key)?.unmerged_rows;
    let live_ids = resume_points.iter().map(|row| ledger.get_workstream_id(row)).collect();
    if let Some(handoff_id) = find_stage_handoff(snapshot.get_hub(), &ledger, &live_ids)?
        && let Some(handoff) = ledger.find_event(handoff_id)?
    {
        return Ok(text_form.convert_event(handoff.event).get_text_field(field::STAGE).map(str::to_owned));
    }
    Ok(None)
}

fn find_stage_handoff(
    hub: &Hub,
    ledger: &Ledger,
    live_ids: &HashSet<&WorkstreamId>,
) -> Result<Option<EventId>> {
    let mut candidates = Vec::new();
    for workstream in ledger.get_summary().iter_nonempty_workstreams() {
        if let Some(handoff_id) = workstream.last_stage_handoff_id {
            candidates.push((handoff_id, &workstream.id));
        }
    }
    candidates.sort_unstable_by_key(|(handoff_id, _)| Reverse(*handoff_id));

    let mut fallback_id = None;
    for (index, (handoff_id, workstream_id)) in candidates.into_iter().enumerate() {
        let is_live = live_ids.contains(workstream_id);
        if !is_live && index >= MAX_INSPECTED_WORKSTREAMS {
            continue;
        }
        if ledger.find_row(handoff_id)?.is_none_or(|row| row.is_corrected()) {
            continue;
        }
        if is_live || is_taken_over(ledger, workstream_id, live_ids)? {
            return Ok(Some(handoff_id));
        }
        let Some(record) = find_workstream(hub, workstream_id) else {
            // The branch is unknown, and may be the default one.
            fallback_id.get_or_insert(handoff_id);
            continue;
        };
        if is_conventional_default_branch(&record.branch) || live_ids.contains(&record.workstream_id) {
            return Ok(Some(handoff_id));
        }
    }
    Ok(fallback_id)
}

/// Returns whether one of `live_ids` continues the last handoff of `workstream_id`.
fn is_taken_over<'a>(
    ledger: &'a Ledger,
    mut workstream_id: &'a WorkstreamId,
    live_ids: &HashSet<&WorkstreamId>,
) -> Result<bool> {
    for _ in 0..MAX_TAKEOVER_COUNT {
        if let Some(handoff_id) =
            ledger.get_summary().get_last_handoff_id(std::slice::from_ref(workstream_id))
            && let Some(handoff) = ledger.find_row(handoff_id)?
            && handoff.get_lifecycle() == Lifecycle::Superseded
            && let Some(successor_id) = handoff.get_retired_by()
            && let Some(successor) = ledger.find_row(successor_id)?
        {
            workstream_id = ledger.get_workstream_id(&successor);
        } else {
            return Ok(false);
        }
        if live_ids.contains(workstream_id) {
            return Ok(true);
        }
    }
    Ok(false)
}
