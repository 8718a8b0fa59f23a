//! Gives a branch its workstream: the one that it had in this repo or in another clone, or a new one.

use super::branch_match::{BranchChange, classify_change, find_matching_record};
use super::branch_records::{BranchRecord, list_branch_records};
use super::branch_state::{ProjectRepo, is_permanent_branch};
use super::cache::{IdentityCache, derive_workstream_id};
use super::detached::DetachedHead;
use crate::git::branch_config::BranchConfig;
use crate::git::branch_history::BranchHistory;
use crate::git::reflog::ReflogEntry;
use crate::git::refs::has_branch;
use crate::model::names::{WorkstreamId, is_valid_name};
use crate::store::fleet::workstreams::{WorkstreamRecord, read_workstream};
use crate::util::error::Result;
use crate::util::fs::{get_file_name, list_json_files};
use crate::util::hash::{SHORT_HASH_LENGTH, compute_short_hash};

/// Returns the workstream of `branch`, and enters it in `cache`. Writes nothing.
///
/// A new branch that was created from `detached_head` takes over its workstream.
pub(super) fn resolve_branch_workstream(
    repo: ProjectRepo,
    cache: &mut IdentityCache,
    branch: &str,
    detached_head: Option<&DetachedHead>,
) -> WorkstreamId {
    if let Some(cached_id) = cache.workstream_by_branch.get(branch)
        && repo.is_state_current(branch, cached_id)
    {
        return cached_id.clone();
    }
    if repo.hub.has_project(repo.project_key) {
        let result = find_or_allocate_id(repo, cache, branch, detached_head);
        if let Some(workstream_id) = repo.hub.get_diagnostics().ignore_failure(result) {
            assign_workstream(repo, cache, branch, &workstream_id);
        }
    }
    cache.get_or_create_workstream_id(repo.worktree, repo.project_key, branch)
}

fn assign_workstream(
    repo: ProjectRepo,
    cache: &mut IdentityCache,
    branch: &str,
    workstream_id: &WorkstreamId,
) {
    if cache.workstream_by_branch.get(branch) == Some(workstream_id) {
        return;
    }
    cache.workstream_by_branch.retain(|_, id| id != workstream_id);
    cache.workstream_by_branch.insert(branch.to_owned(), workstream_id.clone());
    // Another clone can have written the resume point under an id that sync has replaced.
    for alias in read_workstream(repo.hub, workstream_id).unwrap_or_default().aliases {
        if !cache.contains_workstream(&alias) {
            cache.replace_workstream_id(&alias, workstream_id);
        }
    }
}

fn find_or_allocate_id(
    repo: ProjectRepo,
    cache: &IdentityCache,
    branch: &str,
    detached_head: Option<&DetachedHead>,
) -> Result<WorkstreamId> {
    let history = if is_permanent_branch(branch) { None } else { BranchHistory::read(repo.worktree, branch) };
    let Some(history) = history else {
        return find_id_by_name(repo, cache, branch);
    };
    let mut previous_id = find_marked_id(repo, cache, &history.config, branch);
    if previous_id.is_none() {
        previous_id = cache.workstream_by_branch.get(branch).cloned();
    }
    let mut change = BranchChange::Recreated;
    let mut records = Vec::new();
    if let Some(previous_id) = &previous_id {
        // An id that was stored without evidence stays with its branch.
        let state = repo.load_state(previous_id).unwrap_or_default();
        change = classify_change(repo.worktree, &state, &repo.format_marker(previous_id), &history)?;
        if change == BranchChange::Continued {
            return Ok(previous_id.clone());
        }
        // The hub lacks this record if it was read-only.
        records.push(repo.create_record(branch, previous_id, &state));
    }
    records.extend(list_branch_records(repo.hub, repo.project_key, branch)?);
    if records.is_empty() && history.is_from_remote() {
        records = list_records_from_fleet(repo, branch)?;
    }
    let used_ids: Vec<WorkstreamId> = records.iter().map(|record| record.workstream_id.clone()).collect();
    records.retain(|record| {
        !history.config.is_marker_on_other_branch(&repo.format_marker(&record.workstream_id), branch)
            && is_available(repo, cache, branch, &record.workstream_id)
    });
    if let Some(record) = find_matching_record(repo.worktree, &history, &records)? {
        return Ok(record.workstream_id.clone());
    }
    if let Some(previous_id) = previous_id
        && change == BranchChange::Reset
        && history.is_from_remote()
    {
        return Ok(previous_id);
    }
    if let Some(detached_head) = detached_head
        && detached_head.is_origin_of_branch(repo.worktree, &history)
    {
        return Ok(detached_head.workstream_id.clone());
    }
    Ok(allocate_branch_id(repo, cache, &history, &used_ids))
}

/// Returns the id in the marker of `branch`, unless `git branch --copy` has copied it from another branch.
fn find_marked_id(
    repo: ProjectRepo,
    cache: &IdentityCache,
    config: &BranchConfig,
    branch: &str,
) -> Option<WorkstreamId> {
    let marker = config.marker_by_branch.get(branch)?;
    let id_text = marker.strip_prefix(repo.project_key.as_str())?.strip_prefix('/')?;
    let workstream_id = WorkstreamId::new(id_text);
    if !is_valid_name(id_text)
        || config.is_marker_on_other_branch(marker, branch)
        || cache.is_alias(&workstream_id)
    {
        return None;
    }
    Some(workstream_id)
}

/// Returns false if sync has replaced `workstream_id`, or if a renamed branch now has it.
fn is_available(
    repo: ProjectRepo,
    cache: &IdentityCache,
    branch: &str,
    workstream_id: &WorkstreamId,
) -> bool {
    for (other_branch, id) in &cache.workstream_by_branch {
        if id == workstream_id && other_branch != branch && has_branch(repo.worktree, other_branch) {
            return false;
        }
    }
    !cache.is_alias(workstream_id)
}

/// For a permanent or an unborn branch, which has no evidence but its name.
fn find_id_by_name(repo: ProjectRepo, cache: &IdentityCache, branch: &str) -> Result<WorkstreamId> {
    if let Some(cached_id) = cache.workstream_by_branch.get(branch) {
        return Ok(cached_id.clone());
    }
    let default_id = derive_workstream_id(repo.worktree, repo.project_key, branch);
    let mut records = Vec::new();
    if is_permanent_branch(branch) {
        records = list_branch_records(repo.hub, repo.project_key, branch)?;
        if records.is_empty() {
            records = list_records_from_fleet(repo, branch)?;
        }
    }
    records.retain(|record| is_available(repo, cache, branch, &record.workstream_id));
    // Earlier clones can have different ids. The one with this directory name, else the last active, counts.
    let record = records.into_iter().max_by_key(|record| {
        let fleet_record = read_workstream(repo.hub, &record.workstream_id).unwrap_or_default();
        (record.workstream_id == default_id, fleet_record.last_heartbeat)
    });
    if let Some(record) = record {
        return Ok(record.workstream_id);
    }
    Ok(find_unused_id(repo, cache, default_id, "", &[]))
}

/// Finds the workstreams of `branch` that have no branch record, by the hash at the end of their ids.
fn list_records_from_fleet(repo: ProjectRepo, branch: &str) -> Result<Vec<BranchRecord>> {
    let hash = compute_short_hash(&[repo.project_key.as_str(), branch]);
    let mut records = Vec::new();
    for path in list_json_files(&repo.hub.get_workstream_directory())? {
        if get_file_name(&path).contains(&hash)
            && let Some(fleet_record) = repo.hub.read_optional_json::<WorkstreamRecord>(&path)
            && fleet_record.project_key.as_ref() == Some(repo.project_key)
            && is_valid_name(fleet_record.workstream_id.as_str())
        {
            let record = BranchRecord::new(repo.project_key, branch, &fleet_record.workstream_id);
            records.push(BranchRecord { created_at: fleet_record.last_heartbeat, ..record });
        }
    }
    Ok(records)
}

fn allocate_branch_id(
    repo: ProjectRepo,
    cache: &IdentityCache,
    history: &BranchHistory,
    used_ids: &[WorkstreamId],
) -> WorkstreamId {
    let default_id = derive_workstream_id(repo.worktree, repo.project_key, &history.branch);
    // Two clones that reuse one name must not arrive at one id.
    let creation_hash = history.get_creation_entry().map(ReflogEntry::compute_hash).unwrap_or_default();
    let salt = format!("{}\0{creation_hash}", repo.worktree.common_directory.display());
    let workstream_id = find_unused_id(repo, cache, default_id, &salt, used_ids);
    // A concurrent process can have recorded this same branch meanwhile. It writes the marker first.
    if let Some(config) = BranchConfig::load(repo.worktree)
        && config.marker_by_branch.get(&history.branch)
            != history.config.marker_by_branch.get(&history.branch)
        && let Some(marked_id) = find_marked_id(repo, cache, &config, &history.branch)
    {
        return marked_id;
    }
    workstream_id
}

/// Returns `workstream_id`, rehashed until it is unused. A sandbox that cannot store the result derives it again.
pub(super) fn find_unused_id(
    repo: ProjectRepo,
    cache: &IdentityCache,
    mut workstream_id: WorkstreamId,
    salt: &str,
    used_ids: &[WorkstreamId],
) -> WorkstreamId {
    while used_ids.contains(&workstream_id)
        || cache.contains_workstream(&workstream_id)
        || repo.has_state(&workstream_id)
    {
        workstream_id = rehash_id(&workstream_id, salt);
    }
    workstream_id
}

/// Replaces the hash at the end of the derived `workstream_id`.
pub(super) fn rehash_id(workstream_id: &WorkstreamId, salt: &str) -> WorkstreamId {
    let text = workstream_id.as_str();
    let prefix = &text[..text.len() - SHORT_HASH_LENGTH];
    WorkstreamId::new(format!("{prefix}{}", compute_short_hash(&[text, salt])))
}

/// Updates the evidence of `branch`, which need not be checked out.
///
/// Returns false if it is no longer the branch of `workstream_id`.
pub(crate) fn refresh_branch(repo: ProjectRepo, branch: &str, workstream_id: &WorkstreamId) -> Result<bool> {
    if repo.is_state_current(branch, workstream_id) {
        return Ok(true);
    }
    let Some(history) = BranchHistory::read(repo.worktree, branch) else {
        return Ok(false);
    };
    let marker = repo.format_marker(workstream_id);
    if history.config.marker_by_branch.get(branch).is_some_and(|current_marker| *current_marker != marker) {
        return Ok(false);
    }
    let Some(state) = repo.load_state(workstream_id) else {
        return Ok(true);
    };
    if classify_change(repo.worktree, &state, &marker, &history)? != BranchChange::Continued {
        return Ok(false);
    }
    repo.record_branch(branch, workstream_id)?;
    Ok(true)
}

/// Returns the one of `records` that describes `branch` of this repo.
pub(crate) fn find_same_branch<'a>(
    repo: ProjectRepo,
    branch: &str,
    records: &'a [BranchRecord],
) -> Result<Option<&'a BranchRecord>> {
    match BranchHistory::read(repo.worktree, branch) {
        Some(history) => find_matching_record(repo.worktree, &history, records),
        None => Ok(None),
    }
}
