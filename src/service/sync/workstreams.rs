//! Workstreams across machines: one id for each branch, and each machine's activity.

use std::collections::BTreeSet;

use super::attempt::SyncAttempt;
use super::branches::{find_remote_workstream, save_remote_branch_records, stage_local_branch_records};
use crate::git::repo::GitWorktree;
use crate::model::names::{ProjectKey, WorkstreamId, is_valid_name};
use crate::model::scope::{Scope, WorkstreamFilter};
use crate::service::query::merged::{check_all_merges, get_merge_times};
use crate::service::snapshot::HubSnapshot;
use crate::store::fleet::machines::{MachineActivity, save_machine};
use crate::store::fleet::scan::{FleetState, scan_fleet};
use crate::store::fleet::workstreams::{WorkstreamRecord, remove_workstream, save_workstream};
use crate::store::hub::Hub;
use crate::store::identity::project_key::find_repo_key;
use crate::store::identity::{Checkout, ProjectRepo, is_permanent_branch, refresh_branch};
use crate::util::env::get_machine_name;
use crate::util::error::Result;
use crate::util::fs::serialize_json_line;
use crate::util::hash::compute_sha256_hex;
use crate::util::text::format_headline;

const WORKSTREAM_IDS_FILE: &str = "workstreams.json";

pub(super) fn sync_activity(attempt: &mut SyncAttempt) -> Result<()> {
    for project_key in attempt.workspace.get_hub().list_projects()? {
        let path = attempt.get_remote_path(&project_key, WORKSTREAM_IDS_FILE);
        if let Some(json) = attempt.incoming_files.get(&path)
            && let Ok(workstream_by_branch) = serde_json::from_slice(json)
        {
            attempt.get_project_state_mut(&project_key).workstream_by_branch = workstream_by_branch;
        }
    }
    save_remote_activity(attempt)?;
    save_remote_branch_records(attempt)?;
    reconcile_workstream_ids(attempt)?;
    stage_local_branch_records(attempt)?;
    stage_local_activity(attempt)
}

fn save_remote_activity(attempt: &mut SyncAttempt) -> Result<()> {
    for (path, json) in &attempt.incoming_files {
        if let Some(file_name) = path.strip_prefix("machines/")
            && let Some(machine_id) = file_name.strip_suffix(".json")
            && machine_id != attempt.state.machine_id
            && let Ok(mut activity) = serde_json::from_slice::<MachineActivity>(json)
        {
            // The remote's records name the remote directory in place of the project key.
            for record in &mut activity.workstreams {
                let directory = record.project_key.take();
                record.project_key =
                    directory.and_then(|name| attempt.state.project_key_by_directory.get(&name).cloned());
            }
            activity.workstreams.retain(|record| record.project_key.is_some());
            save_machine(attempt.workspace.get_hub(), machine_id, &activity)?;
            attempt
                .received_messages
                .push(format!("received the activity of {}", format_headline(&activity.name, 80)));
        }
    }
    Ok(())
}

fn stage_local_activity(attempt: &mut SyncAttempt) -> Result<()> {
    let snapshot = HubSnapshot::open(attempt.workspace);
    let fleet = snapshot.get_fleet_state()?;
    let mut activity = MachineActivity { name: get_machine_name(), workstreams: Vec::new() };
    for (workstream_id, record) in &fleet.local_workstreams {
        if let Some(project_key) = &record.project_key
            && let Some(directory) = attempt.state.get_remote_directory(project_key)
        {
            activity.workstreams.push(WorkstreamRecord {
                project_key: Some(directory.clone()),
                worktree_root: String::new(),
                exact_worktree_root: None,
                is_gone: fleet.gone_workstream_ids.contains(workstream_id),
                merge_time: find_merge_time(&snapshot, project_key, workstream_id),
                ..record.clone()
            });
        }
    }
    let json = serialize_json_line(&activity)?;
    let activity_hash = compute_sha256_hex(&json);
    if activity_hash != attempt.state.activity_hash {
        attempt.state.activity_hash = activity_hash;
        attempt.sent_messages.push("sent this machine's activity".to_owned());
        attempt.outgoing_files.insert(format!("machines/{}.json", attempt.state.machine_id), json);
    }
    Ok(())
}

/// Returns `None` also if the project's log cannot be read, which the sync of its events reports.
fn find_merge_time(
    snapshot: &HubSnapshot,
    project_key: &ProjectKey,
    workstream_id: &WorkstreamId,
) -> Option<i64> {
    check_all_merges(snapshot, &Scope::Project(project_key.clone())).ok()?;
    get_merge_times(snapshot, project_key).ok()?.find_merge_time(workstream_id)
}

/// Pushes the id of each branch that has none in the remote, and adopts the remote's id for the same branch.
fn reconcile_workstream_ids(attempt: &mut SyncAttempt) -> Result<()> {
    let hub = attempt.workspace.get_hub();
    let fleet = scan_fleet(hub, &WorkstreamFilter::All)?;
    let remote_live_ids = collect_live_ids(&fleet.remote_machines);
    let records = list_live_records(attempt, fleet)?;
    let mut used_ids: BTreeSet<WorkstreamId> =
        records.iter().map(|record| record.workstream_id.clone()).collect();
    for record in records {
        let Some(project_key) = record.project_key.clone() else {
            continue;
        };
        let Some(worktree) = record.get_worktree_root().and_then(GitWorktree::discover) else {
            continue;
        };
        // Each repo of a merged ledger keeps its own branches.
        let project_key = find_repo_key(hub, &worktree, &project_key)?;
        let repo = ProjectRepo { hub, worktree: &worktree, project_key: &project_key };
        if !is_shared_branch(repo, &record) {
            continue;
        }
        let Some(published_id) =
            attempt.get_project_state_mut(&project_key).workstream_by_branch.get(&record.branch).cloned()
        else {
            stage_workstream_id(attempt, &project_key, record)?;
            continue;
        };
        if let Some(remote_id) = find_replacement_id(repo, &record, published_id, &remote_live_ids)
            && !used_ids.contains(&remote_id)
            && is_valid_name(remote_id.as_str())
            && let Some(checkout) = Checkout::discover(hub, &worktree.root)?
            && checkout.repo_key == project_key
        {
            let message = format!("{project_key}: {} is now {remote_id}", record.workstream_id);
            replace_workstream_id(hub, checkout, record, &remote_id)?;
            attempt.received_messages.push(message);
            used_ids.insert(remote_id);
        }
    }
    Ok(())
}

/// Returns false for a detached head, a secondary jj workspace, and a branch whose name was reused.
fn is_shared_branch(repo: ProjectRepo, record: &WorkstreamRecord) -> bool {
    if is_permanent_branch(&record.branch) {
        return true;
    }
    let result = refresh_branch(repo, &record.branch, &record.workstream_id);
    repo.hub.get_diagnostics().ignore_failure(result).unwrap_or_default()
}

fn find_replacement_id(
    repo: ProjectRepo,
    record: &WorkstreamRecord,
    published_id: WorkstreamId,
    remote_live_ids: &BTreeSet<WorkstreamId>,
) -> Option<WorkstreamId> {
    if published_id == record.workstream_id {
        return None;
    }
    if is_permanent_branch(&record.branch) {
        return Some(published_id);
    }
    let result =
        find_remote_workstream(repo, &record.branch, &record.workstream_id, &published_id, remote_live_ids);
    repo.hub.get_diagnostics().ignore_failure(result)?
}

/// Returns the workstreams that one of `machines` has, and that none of them has deleted or completed.
fn collect_live_ids(machines: &[MachineActivity]) -> BTreeSet<WorkstreamId> {
    let mut live_ids = BTreeSet::new();
    let mut ended_ids = BTreeSet::new();
    for record in machines.iter().flat_map(|machine| &machine.workstreams) {
        if record.is_gone || record.completion.is_some() {
            ended_ids.insert(record.workstream_id.clone());
        } else {
            live_ids.insert(record.workstream_id.clone());
        }
    }
    &live_ids - &ended_ids
}

/// Lists the local workstreams, sorted by id, that are not gone and whose id has not been replaced.
fn list_live_records(attempt: &mut SyncAttempt, fleet: FleetState) -> Result<Vec<WorkstreamRecord>> {
    let workspace = attempt.workspace;
    let hub = workspace.get_hub();
    let mut records = fleet.local_workstreams;
    // A new clone has no record yet, but should find its resume point in its first session.
    // It is discovered again, since this sync may have created its project.
    if let Some(Checkout { identity, repo_key, .. }) =
        Checkout::discover(hub, workspace.get_working_directory())?
        && hub.has_project(&repo_key)
        && attempt.get_project_state_mut(&repo_key).workstream_by_branch.contains_key(&identity.branch)
    {
        records
            .entry(identity.workstream_id.clone())
            .or_insert_with(|| WorkstreamRecord::from_identity(&identity));
    }
    let replaced_ids: BTreeSet<WorkstreamId> =
        records.values().flat_map(|record| record.aliases.clone()).collect();
    records.retain(|id, record| {
        !fleet.gone_workstream_ids.contains(id)
            && !replaced_ids.contains(id)
            && record.project_key.as_ref().is_some_and(|project_key| hub.has_project(project_key))
    });
    Ok(records.into_values().collect())
}

fn stage_workstream_id(
    attempt: &mut SyncAttempt,
    project_key: &ProjectKey,
    record: WorkstreamRecord,
) -> Result<()> {
    let workstream_by_branch = &mut attempt.get_project_state_mut(project_key).workstream_by_branch;
    workstream_by_branch.insert(record.branch, record.workstream_id);
    let json = serialize_json_line(workstream_by_branch)?;
    attempt.outgoing_files.insert(attempt.get_remote_path(project_key, WORKSTREAM_IDS_FILE), json);
    Ok(())
}

fn replace_workstream_id(
    hub: &Hub,
    checkout: Checkout,
    mut record: WorkstreamRecord,
    new_id: &WorkstreamId,
) -> Result<()> {
    let old_id = std::mem::replace(&mut record.workstream_id, new_id.clone());
    record.aliases.push(old_id.clone());
    checkout.replace_workstream_id(hub, &record.branch, &old_id, new_id)?;
    save_workstream(hub, &record)?;
    // The old record is removed last, so that the next sync finishes an interrupted replacement.
    remove_workstream(hub, &old_id)
}
