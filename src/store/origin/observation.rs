//! Reads the evidence about a repo on this machine.

use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::evidence::{RepoOrigin, get_last_segment};
use crate::git::remote_config::read_remotes;
use crate::git::repo::GitWorktree;
use crate::git::root_commits::{RootCommits, read_root_commits};
use crate::store::hub::Hub;
use crate::util::error::Result;
use crate::util::hash::{compute_sha256_hex, compute_short_hash};

const DIRECTORY_ID_LENGTH: usize = 16;

/// Reads everything except the root commits, without starting git.
pub(in crate::store) fn observe_repo(worktree: &GitWorktree) -> Result<RepoOrigin> {
    let remotes = read_remotes(worktree)?;
    let path = get_real_git_directory(worktree).to_string_lossy().into_owned();
    let short_name = match remotes.origin.as_ref().or(remotes.primary.as_ref()) {
        Some(remote) => get_last_segment(remote).to_owned(),
        None => worktree.get_repo_name(),
    };
    Ok(RepoOrigin {
        remotes: Vec::from_iter(remotes.primary),
        path_hash: Some(compute_short_hash(&[&path])),
        git_common_directory: Some(path),
        origins: remotes.canonical_origins,
        upstreams: remotes.canonical_upstreams,
        directory_ids: Vec::from_iter(read_directory_id(&worktree.common_directory)),
        short_name: Some(short_name),
        ..RepoOrigin::default()
    })
}

/// If git fails, the root commits stay unknown, and are read again the next time.
pub(in crate::store) fn add_root_commits(hub: &Hub, worktree: &GitWorktree, repo: &mut RepoOrigin) {
    match hub.get_diagnostics().ignore_failure(read_root_commits(worktree)) {
        Some(RootCommits::Known(shas)) => repo.root_commits = shas,
        Some(RootCommits::Unborn) => repo.is_unborn = true,
        Some(RootCommits::Shallow) | None => {}
    }
}

pub(in crate::store) fn get_real_git_directory(worktree: &GitWorktree) -> PathBuf {
    let directory = &worktree.common_directory;
    std::fs::canonicalize(directory).unwrap_or_else(|_| directory.clone())
}

/// Returns a value that a rename of `directory` preserves, and that a copy or a replacement does not.
///
/// Returns `None` if the file system has no creation times, since an inode number alone is reused at once.
pub(in crate::store) fn read_directory_id(directory: &Path) -> Option<String> {
    let metadata = std::fs::metadata(directory).ok()?;
    let creation_time = metadata.created().ok()?.duration_since(UNIX_EPOCH).ok()?;
    if creation_time.is_zero() {
        return None;
    }
    let inode = cfg_select! {
        unix => std::os::unix::fs::MetadataExt::ino(&metadata),
        _ => 0,
    };
    let mut id = compute_sha256_hex(format!("{inode}:{}", creation_time.as_nanos()));
    id.truncate(DIRECTORY_ID_LENGTH);
    Some(id)
}
