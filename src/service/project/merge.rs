//! Merges one project into another. The source keeps its log, and the target gets a copy of each event.
//!
//! The merge takes effect with one append to the target, which ends with the receipt that the source's note names.

use super::forwarding::complete_merges;
use super::merged_charter::build_merged_charter;
use super::reject_agent_session;
use super::resume_points::build_preserving_copies;
use crate::model::event::{Event, serialize_events};
use crate::model::field;
use crate::model::names::ProjectKey;
use crate::service::workspace::{OutboxScope, Workspace};
use crate::service::write::delivery::flush_outbox;
use crate::service::write::project_note::ProjectNote;
use crate::store::hub::Hub;
use crate::store::ledger::Ledger;
use crate::store::project::forwarding::{ForwardingCursor, LineSet};
use crate::store::project::merges::resolve_merges;
use crate::store::project::settings::read_settings;
use crate::util::error::{Error, Result};
use crate::util::fs::write_atomic_durable;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum MergeMode {
    Apply,
    DryRun,
}

#[derive(Debug)]
pub(crate) struct MergeRequest<'a> {
    pub(crate) source: &'a str,
    pub(crate) target: &'a str,
    pub(crate) mode: MergeMode,
}

#[derive(Debug)]
pub(crate) struct MergeResult {
    pub(crate) source_key: ProjectKey,
    pub(crate) target_key: ProjectKey,
    /// `None` if the source had been merged into the target before.
    pub(crate) changes: Option<MergeChanges>,
}

#[derive(Debug)]
pub(crate) struct MergeChanges {
    pub(crate) copied_event_count: usize,
    pub(crate) repeated_handoff_count: usize,
    pub(crate) is_charter_changed: bool,
}

/// What the target gains.
struct MergePlan {
    new_lines: LineSet,
    handoff_copies: Vec<Event>,
    charter: Option<String>,
}

pub(crate) fn merge_projects(workspace: &Workspace, request: &MergeRequest) -> Result<MergeResult> {
    if request.mode == MergeMode::Apply {
        reject_agent_session(workspace, "merge")?;
    }
    let hub = workspace.get_hub();
    let source_key = hub.require_stored_project(request.source)?;
    let target_key = hub.require_project(request.target)?;
    if source_key != target_key && resolve_merges(hub, &source_key) == target_key {
        if request.mode == MergeMode::Apply {
            complete_merges(workspace, &target_key)?;
        }
        return Ok(MergeResult { source_key, target_key, changes: None });
    }
    validate_merge(hub, &source_key, &target_key)?;
    let plan = match request.mode {
        MergeMode::Apply => apply_merge(workspace, &source_key, &target_key)?,
        MergeMode::DryRun => build_plan(hub, &source_key, &target_key)?,
    };
    let changes = MergeChanges {
        copied_event_count: plan.new_lines.count_lines(),
        repeated_handoff_count: plan.handoff_copies.len(),
        is_charter_changed: plan.charter.is_some(),
    };
    Ok(MergeResult { source_key, target_key, changes: Some(changes) })
}

fn validate_merge(hub: &Hub, source_key: &ProjectKey, target_key: &ProjectKey) -> Result<()> {
    if source_key == target_key {
        return Err(Error::new_usage(format!("the source and the target are both {target_key}"))
            .with_hint("name two different ledgers; `director project list` shows them"));
    }
    let earlier_target_key = resolve_merges(hub, source_key);
    if earlier_target_key != *source_key {
        return Err(Error::new_usage(format!("{source_key} was merged into {earlier_target_key}"))
            .with_hint(format!("to move both, give {earlier_target_key} as the source")));
    }
    if read_settings(hub, target_key).is_archived {
        return Err(Error::new_usage(format!("the target {target_key} is archived"))
            .with_hint(format!("run `director project restore {target_key}` first")));
    }
    Ok(())
}

fn build_plan(hub: &Hub, source_key: &ProjectKey, target_key: &ProjectKey) -> Result<MergePlan> {
    let target = Ledger::open_stored(hub, target_key)?;
    let mut new_lines = ForwardingCursor::load(hub, source_key, target_key).read_source_lines()?;
    new_lines.remove_recorded_lines(&target)?;
    Ok(MergePlan {
        handoff_copies: build_preserving_copies(hub, source_key, target_key, &target, &new_lines)?,
        charter: build_merged_charter(hub, source_key, target_key)?,
        new_lines,
    })
}

fn apply_merge(workspace: &Workspace, source_key: &ProjectKey, target_key: &ProjectKey) -> Result<MergePlan> {
    let hub = workspace.get_hub();
    flush_outbox(workspace, &workspace.get_outbox_for_scope(OutboxScope::Fleet));
    complete_merges(workspace, source_key)?;
    complete_merges(workspace, target_key)?;

    // Locking in the order of the keys prevents a deadlock with the opposite merge.
    let first_writer = workspace.lock_log(source_key.min(target_key))?;
    let second_writer = workspace.lock_log(source_key.max(target_key))?;
    let (source_writer, target_writer) =
        if source_key < target_key { (first_writer, second_writer) } else { (second_writer, first_writer) };
    let plan = build_plan(hub, source_key, target_key)?;
    let (source_note, receipt) = build_merge_notes(workspace, source_key, target_key);
    let mut target_lines = plan.new_lines.join_lines();
    target_lines.extend(serialize_events(&plan.handoff_copies)?);
    target_lines.extend(serialize_events(&[receipt])?);

    if let Some(charter) = &plan.charter {
        write_atomic_durable(&hub.get_charter_path(target_key), charter.as_bytes())?;
    }
    source_writer.append_lines(&serialize_events(&[source_note])?)?;
    target_writer.append_lines(&target_lines)?;
    drop((source_writer, target_writer));

    complete_merges(workspace, target_key)?;
    Ok(plan)
}

/// Returns the source's note, and the target's receipt.
fn build_merge_notes(
    workspace: &Workspace,
    source_key: &ProjectKey,
    target_key: &ProjectKey,
) -> (Event, Event) {
    let body = format!("merged {source_key} into {target_key}");
    let receipt = ProjectNote {
        body: body.clone(),
        field_name: field::PROJECT_MERGED_FROM,
        value: source_key.as_str().into(),
    };
    let receipt = receipt.to_event(workspace, target_key);
    let note =
        ProjectNote { body, field_name: field::PROJECT_MERGED_INTO, value: target_key.as_str().into() };
    let mut note = note.to_event(workspace, source_key);
    note.set_field(field::PROJECT_MERGE_RECEIPT, receipt.id.to_string());
    (note, receipt)
}
