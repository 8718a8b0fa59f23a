//! Exchanges the branch records, by which a machine tells another's branch from a new one of the same name.

use std::collections::BTreeSet;

use super::attempt::SyncAttempt;
use crate::model::names::WorkstreamId;
use crate::store::identity::branch_records::{BranchRecord, list_all_branch_records, list_branch_records};
use crate::store::identity::{ProjectRepo, find_same_branch, is_permanent_branch};
use crate::util::error::Result;
use crate::util::fs::serialize_json_line;
use crate::util::hash::compute_sha256_hex;

const PATH_PREFIX: &str = "branches/";

pub(super) fn save_remote_branch_records(attempt: &SyncAttempt) -> Result<()> {
    for (path, json) in &attempt.incoming_files {
        if let Some(file_name) = path.strip_prefix(PATH_PREFIX)
            && let Some(machine_id) = file_name.strip_suffix(".json")
            && machine_id != attempt.state.machine_id
            && let Ok(records) = serde_json::from_slice(json)
        {
            replace_machine_records(attempt, machine_id, records)?;
        }
    }
    Ok(())
}

fn replace_machine_records(
    attempt: &SyncAttempt,
    machine_id: &str,
    records: Vec<BranchRecord>,
) -> Result<()> {
    let hub = attempt.workspace.get_hub();
    let mut current_ids = BTreeSet::new();
    for mut record in records {
        // The remote's records name the remote directory in place of the project key.
        if let Some(project_key) = attempt.state.project_key_by_directory.get(&record.project_key) {
            record.project_key = project_key.clone();
            record.machine_id = Some(machine_id.to_owned());
            record.save(hub)?;
            current_ids.insert(record.workstream_id);
        }
    }
    for record in list_all_branch_records(hub)? {
        if record.machine_id.as_deref() == Some(machine_id) && !current_ids.contains(&record.workstream_id) {
            record.remove(hub)?;
        }
    }
    Ok(())
}

/// Returns the workstream that `branch` of `repo` has on another machine, if it must replace `own_id`.
///
/// `published_id` is the first id that was pushed for the branch's name, and `live_ids` are the workstreams
/// that other machines report as neither gone nor completed.
pub(super) fn find_remote_workstream(
    repo: ProjectRepo,
    branch: &str,
    own_id: &WorkstreamId,
    published_id: &WorkstreamId,
    live_ids: &BTreeSet<WorkstreamId>,
) -> Result<Option<WorkstreamId>> {
    let mut records = list_branch_records(repo.hub, repo.project_key, branch)?;
    let own_creation_time =
        records.iter().find(|record| record.workstream_id == *own_id).map(|record| record.created_at);
    if records.iter().all(|record| record.workstream_id != *published_id) {
        records.push(BranchRecord::new(repo.project_key, branch, published_id));
    }
    records.retain(|record| {
        let is_local = record.machine_id.is_none() && !record.repo_hash.is_empty();
        let is_earlier_branch = record.workstream_id != *own_id && repo.has_state(&record.workstream_id);
        !is_local && !is_earlier_branch
    });
    if records.iter().all(|record| record.workstream_id == *own_id) {
        return Ok(None);
    }
    let mut matching_record = find_same_branch(repo, branch, &records)?;
    if matching_record.is_none() && records.iter().all(|record| record.workstream_id != *own_id) {
        // Until a live branch has a commit to push, creating its name is the only way to continue it elsewhere.
        matching_record = records
            .iter()
            .find(|record| !record.evidence.has_own_commits() && live_ids.contains(&record.workstream_id));
    }
    let Some(record) = matching_record else {
        return Ok(None);
    };
    // Both machines apply the same order, so that only one of them replaces its id.
    let is_older =
        own_creation_time.is_none_or(|time| (record.created_at, &record.workstream_id) < (time, own_id));
    if record.workstream_id != *own_id && (record.workstream_id == *published_id || is_older) {
        return Ok(Some(record.workstream_id.clone()));
    }
    Ok(None)
}

pub(super) fn stage_local_branch_records(attempt: &mut SyncAttempt) -> Result<()> {
    let mut records = Vec::new();
    for record in list_all_branch_records(attempt.workspace.get_hub())? {
        if record.machine_id.is_none()
            && !is_permanent_branch(&record.branch)
            && let Some(directory) = attempt.state.get_remote_directory(&record.project_key)
        {
            records.push(BranchRecord { project_key: directory.clone(), ..record });
        }
    }
    if records.is_empty() {
        return Ok(());
    }
    let json = serialize_json_line(&records)?;
    let records_hash = compute_sha256_hex(&json);
    if records_hash != attempt.state.branch_records_hash {
        attempt.state.branch_records_hash = records_hash;
        attempt.outgoing_files.insert(format!("{PATH_PREFIX}{}.json", attempt.state.machine_id), json);
    }
    Ok(())
}
