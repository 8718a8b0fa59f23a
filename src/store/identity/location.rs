//! Distinguishes a git directory that was moved from a copy of one. Both contain the stored identity.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::cache::IdentityCache;
use super::pins::{Pin, PinFile};
use super::project_key::has_project_key;
use crate::git::repo::GitWorktree;
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::store::fleet::workstreams::read_workstream;
use crate::store::hub::Hub;
use crate::store::origin::observation::{get_real_git_directory, observe_repo, read_directory_id};
use crate::store::origin::read_origin;
use crate::util::error::Result;
use crate::util::stored_path::StoredPath;

/// Where the repo was when its identity was stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct RepoLocation {
    #[serde(rename = "path")]
    git_directory: StoredPath,
    #[serde(rename = "id", default)]
    directory_id: Option<String>,
    /// A worktree of the repo, since the git directory of a submodule or a bare repo is not inside one.
    #[serde(rename = "worktree")]
    worktree_root: StoredPath,
}

impl RepoLocation {
    pub(super) fn read(worktree: &GitWorktree) -> Self {
        Self {
            git_directory: StoredPath(get_real_git_directory(worktree)),
            directory_id: read_directory_id(&worktree.common_directory),
            worktree_root: StoredPath(worktree.root.clone()),
        }
    }
}

/// Returns whether the repo is at the location that `cache` has stored.
pub(super) fn is_at_stored_location(worktree: &GitWorktree, cache: &IdentityCache) -> bool {
    let Some(RepoLocation { git_directory: StoredPath(stored_path), .. }) = &cache.location else {
        return false;
    };
    *stored_path == worktree.common_directory || *stored_path == get_real_git_directory(worktree)
}

/// Returns the repo from which `worktree` was copied, if that still exists and has `project_key`.
pub(super) fn find_copy_source(
    hub: &Hub,
    worktree: &GitWorktree,
    cache: &IdentityCache,
    project_key: &ProjectKey,
) -> Result<Option<GitWorktree>> {
    let candidate_paths = match &cache.location {
        Some(location) => {
            if location.directory_id.is_some()
                && location.directory_id == read_directory_id(&worktree.common_directory)
            {
                return Ok(None);
            }
            vec![location.git_directory.0.clone(), location.worktree_root.0.clone()]
        }
        None => Vec::from_iter(infer_source_root(hub, worktree, project_key)?),
    };
    for path in candidate_paths {
        if let Some(source) = GitWorktree::discover(&path)
            && get_real_git_directory(&source) != get_real_git_directory(worktree)
            && has_project_key(hub, &source, project_key)
        {
            return Ok(Some(source));
        }
    }
    Ok(None)
}

/// For an identity that was stored without a location, returns the worktree that last used its workstream.
fn infer_source_root(hub: &Hub, worktree: &GitWorktree, project_key: &ProjectKey) -> Result<Option<PathBuf>> {
    // A repo that has written to the project has its remote recorded there, and must keep its history.
    let recorded_remotes = read_origin(hub, project_key).remotes;
    if observe_repo(worktree)?.remotes.iter().all(|remote| recorded_remotes.contains(remote)) {
        return Ok(None);
    }
    if let Some(workstream_id) = Pin::read(worktree, PinFile::WorkstreamId).get_value()
        && let Some(record) = read_workstream(hub, &WorkstreamId::new(workstream_id))
    {
        return Ok(record.get_worktree_root().map(Path::to_owned));
    }
    Ok(None)
}

/// Stores the repo's current location, after which it no longer counts as a copy.
pub(super) fn store_location(hub: &Hub, worktree: &GitWorktree) -> Result<()> {
    let mut cache = IdentityCache::load(hub, worktree);
    cache.location = Some(RepoLocation::read(worktree));
    cache.save(worktree)
}
