//! Finds the old open items of workstreams that are merged, deleted or completed.

use std::collections::HashMap;

use super::{Finding, Reason, TriageContext};
use crate::git::default_branch::is_conventional_default_branch;
use crate::model::names::WorkstreamId;
use crate::model::scope::Scope;
use crate::service::query::merged::{check_all_merges, get_merge_times};
use crate::service::query::names::find_workstream_record;
use crate::service::query::workstream_status::{Liveness, WorkstreamStatus};
use crate::service::query::workstreams::list_all_workstreams;
use crate::store::ledger::FoldedEvent;
use crate::util::clock::clamp_to_u32;
use crate::util::error::Result;
use crate::util::text::{format_age, to_single_line};

#[derive(Clone, Debug)]
struct EndedBranch {
    /// The branch's name, or else the workstream's id.
    name: String,
    /// Completes a sentence about the branch.
    outcome: &'static str,
}

pub(super) fn find_items_of_ended_branches(
    context: &TriageContext,
    items: &[FoldedEvent],
) -> Result<Vec<Finding>> {
    let old_items: Vec<_> =
        items.iter().filter(|item| item.row.unix_seconds <= context.cutoff_time).collect();
    if old_items.is_empty() {
        return Ok(Vec::new());
    }
    let ended_branches = list_ended_branches(context)?;
    let mut findings = Vec::new();
    for FoldedEvent { row, event } in old_items {
        let Some(EndedBranch { name, outcome }) = ended_branches.get(&event.workstream_id) else {
            continue;
        };
        let age = format_age(clamp_to_u32(context.snapshot.get_unix_seconds() - row.unix_seconds));
        findings.push(Finding {
            event_id: row.id,
            reason: Reason::EndedBranch,
            related_id: None,
            evidence: format!("opened {age} on {name}, which {outcome}"),
            command: context.format_retiring_command("resolve", row.id, &format!("its branch {outcome}")),
        });
    }
    Ok(findings)
}

/// The keys include the workstreams' aliases.
fn list_ended_branches(context: &TriageContext) -> Result<HashMap<WorkstreamId, EndedBranch>> {
    let scope = Scope::Project(context.project_key.clone());
    check_all_merges(context.snapshot, &scope)?;
    let mut branches = HashMap::new();
    for status in list_all_workstreams(context.snapshot, &scope)? {
        if status.open_item_count == 0 {
            continue;
        }
        let Some(outcome) = describe_outcome(context, &status)? else {
            continue;
        };
        let name = match find_workstream_record(context.snapshot, &status.id)? {
            Some(record) if !record.branch.is_empty() => record.branch.as_str(),
            _ => status.id.as_str(),
        };
        // The default branch outlives each of its checkouts.
        if is_conventional_default_branch(name) {
            continue;
        }
        for id in status.get_id_and_aliases() {
            branches.insert(id, EndedBranch { name: to_single_line(name), outcome });
        }
    }
    Ok(branches)
}

fn describe_outcome(context: &TriageContext, status: &WorkstreamStatus) -> Result<Option<&'static str>> {
    let merge_times = get_merge_times(context.snapshot, context.project_key)?;
    if status.session_count == 0 && merge_times.is_merged_after(&status.id, status.last_handoff_id) {
        return Ok(Some("was merged"));
    }
    if status.liveness == Liveness::Gone {
        return Ok(Some("was deleted or has no checkout"));
    }
    if status.is_completed {
        return Ok(Some("was marked as complete"));
    }
    Ok(None)
}
