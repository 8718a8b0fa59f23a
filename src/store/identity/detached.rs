//! The workstream of a worktree that has no branch: a detached head, or a jj workspace.
//!
//! It is stored in the worktree's own metadata directory, so it is deleted with the worktree.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::branch_state::ProjectRepo;
use super::branches::{find_unused_id, rehash_id, resolve_branch_workstream};
use super::cache::{IdentityCache, derive_workstream_id};
use crate::git::branch_history::BranchHistory;
use crate::git::default_branch::find_default_branch;
use crate::git::jj::{JJ_ROOT_REF, JjWorkspace, get_jj_repo_path};
use crate::git::refs::{find_checkout_from_detached_head, list_detached_head_names};
use crate::git::repo::{DETACHED_PREFIX, GitWorktree, Head};
use crate::model::names::{ProjectKey, WorkstreamId, is_valid_name};
use crate::util::error::Result;
use crate::util::fs::{get_file_name, remove_file_if_exists, write_json};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct DetachedHead {
    #[serde(rename = "key")]
    project_key: ProjectKey,
    /// Used in place of a branch name.
    #[serde(rename = "name")]
    pub(super) name: String,
    #[serde(rename = "workstream")]
    pub(super) workstream_id: WorkstreamId,
}

impl DetachedHead {
    pub(super) fn load(repo: ProjectRepo) -> Option<Self> {
        let head: Self = repo.hub.read_optional_json(&get_path(repo.worktree))?;
        if head.project_key != *repo.project_key || !is_valid_name(head.workstream_id.as_str()) {
            return None;
        }
        Some(head)
    }

    pub(super) fn save(&self, worktree: &GitWorktree) -> Result<()> {
        write_json(&get_path(worktree), self)
    }

    pub(super) fn remove(worktree: &GitWorktree) -> Result<()> {
        remove_file_if_exists(&get_path(worktree))
    }

    /// Returns whether the branch of `history` was created from this head.
    pub(super) fn is_origin_of_branch(&self, worktree: &GitWorktree, history: &BranchHistory) -> bool {
        if !self.name.starts_with(DETACHED_PREFIX) || history.is_from_remote() {
            return false;
        }
        let ref_path = worktree.common_directory.join("refs/heads").join(&history.branch);
        let ref_time = get_modified_time(&ref_path);
        let is_ref_newer = ref_time >= get_modified_time(&get_path(worktree));
        let Some(creation_entry) = history.get_creation_entry() else {
            return history.reflog.is_empty() && is_ref_newer;
        };
        let Some((detached_sha, checkout_time)) = find_checkout_from_detached_head(worktree, &history.branch)
        else {
            return false;
        };
        if history.was_created_from_head_at(&detached_sha) {
            return true;
        }
        // `git switch -c NAME START_POINT` creates the branch at another commit. A packed ref has no file time.
        creation_entry.unix_seconds.abs_diff(checkout_time) <= 1 && (is_ref_newer || ref_time.is_none())
    }
}

fn get_path(worktree: &GitWorktree) -> PathBuf {
    if worktree.jj_workspace == Some(JjWorkspace::Secondary) {
        return worktree.root.join(".jj/director-head.json");
    }
    worktree.git_directory.join("director-head.json")
}

fn get_modified_time(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).ok()?.modified().ok()
}

/// Returns whether the workstream of `worktree` is independent of any branch while it is at `head`.
pub(super) fn is_branchless(worktree: &GitWorktree, head: &Head) -> bool {
    matches!(head, Head::Detached { .. })
        || matches!(head, Head::Branch { name } if name == JJ_ROOT_REF)
        || worktree.jj_workspace == Some(JjWorkspace::Secondary)
        || !worktree.has_dot_git
}

/// Resolves the workstream of a worktree for which `is_branchless` holds. Writes nothing.
///
/// `pinned_id` is the trusted id in the worktree's pin, unless it is the id of `stored_head`.
pub(super) fn resolve_detached_head(
    repo: ProjectRepo,
    cache: &mut IdentityCache,
    head: &Head,
    stored_head: Option<&DetachedHead>,
    pinned_id: Option<WorkstreamId>,
) -> DetachedHead {
    let worktree = repo.worktree;
    let is_main_git_worktree = worktree.jj_workspace.is_none() && !worktree.is_linked();
    if !is_main_git_worktree && let Some(stored_head) = stored_head {
        let mut stored_head = stored_head.clone();
        if cache.is_alias(&stored_head.workstream_id)
            && let Some(new_id) = cache.workstream_by_branch.get(&stored_head.name)
        {
            stored_head.workstream_id = new_id.clone();
        }
        return stored_head;
    }
    let (name, workstream_id) = match worktree.jj_workspace {
        Some(JjWorkspace::Primary) => resolve_primary_workspace(repo, cache, pinned_id),
        Some(JjWorkspace::Secondary) => {
            let name = head.get_name();
            let workstream_id = allocate_id(repo, cache, &name, &get_jj_repo_path(&worktree.root));
            (name, workstream_id)
        }
        None if is_main_git_worktree => resolve_main_worktree(repo, cache, head, pinned_id),
        None => resolve_linked_worktree(repo, cache, head, pinned_id),
    };
    DetachedHead { project_key: repo.project_key.clone(), name, workstream_id }
}

/// Jj detaches git's head at its first commit. The workspace keeps the workstream that it had until then.
fn resolve_primary_workspace(
    repo: ProjectRepo,
    cache: &mut IdentityCache,
    pinned_id: Option<WorkstreamId>,
) -> (String, WorkstreamId) {
    for (branch, workstream_id) in &cache.workstream_by_branch {
        if pinned_id.as_ref() == Some(workstream_id) {
            return (branch.clone(), workstream_id.clone());
        }
    }
    let branch = match find_default_branch(repo.worktree) {
        Some(default_branch) => default_branch.name,
        None => "main".to_owned(),
    };
    if let Some(pinned_id) = pinned_id {
        cache.workstream_by_branch.entry(branch.clone()).or_insert(pinned_id.clone());
        return (branch, pinned_id);
    }
    let workstream_id = resolve_branch_workstream(repo, cache, &branch, None);
    (branch, workstream_id)
}

/// The main worktree outlives any task, so each commit that it checks out is another workstream.
fn resolve_main_worktree(
    repo: ProjectRepo,
    cache: &mut IdentityCache,
    head: &Head,
    pinned_id: Option<WorkstreamId>,
) -> (String, WorkstreamId) {
    let name = cache.resolve_branch_name(repo.worktree, head);
    if let Some(pinned_id) = pinned_id
        && !cache.contains_workstream(&pinned_id)
        && !repo.has_state(&pinned_id)
    {
        cache.workstream_by_branch.insert(name.clone(), pinned_id);
    }
    if let Some(cached_id) = cache.workstream_by_branch.get(&name) {
        return (name, cached_id.clone());
    }
    let default_id = derive_workstream_id(repo.worktree, repo.project_key, &name);
    let workstream_id = find_unused_id(repo, cache, default_id, "", &[]);
    cache.workstream_by_branch.insert(name.clone(), workstream_id.clone());
    (name, workstream_id)
}

fn resolve_linked_worktree(
    repo: ProjectRepo,
    cache: &IdentityCache,
    head: &Head,
    pinned_id: Option<WorkstreamId>,
) -> (String, WorkstreamId) {
    let worktree = repo.worktree;
    // The commit that was checked out, which later commits do not change.
    let commit_name = list_detached_head_names(worktree).pop().unwrap_or_else(|| head.get_name());
    let name = format!("{commit_name}-{}", get_file_name(&worktree.git_directory));
    if let Some(pinned_id) = pinned_id
        && !repo.has_state(&pinned_id)
        && !cache
            .workstream_by_branch
            .iter()
            .any(|(branch, id)| *id == pinned_id && !branch.starts_with(DETACHED_PREFIX))
    {
        return (name, pinned_id);
    }
    let workstream_id = allocate_id(repo, cache, &name, &worktree.git_directory.join("commondir"));
    (name, workstream_id)
}

/// `creation_file` is written once, with the worktree, so its time tells apart successive worktrees at one path.
fn allocate_id(repo: ProjectRepo, cache: &IdentityCache, name: &str, creation_file: &Path) -> WorkstreamId {
    let creation_time = get_modified_time(creation_file).unwrap_or(UNIX_EPOCH);
    let nanoseconds = creation_time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
    let salt = format!("{}\0{nanoseconds}", creation_file.display());
    let default_id = derive_workstream_id(repo.worktree, repo.project_key, name);
    find_unused_id(repo, cache, rehash_id(&default_id, &salt), &salt, &[])
}
