//! A hash of the files that define a repo's local branches, with which a result of git can be cached.

use std::fs;
use std::path::Path;

use xxhash_rust::xxh3::Xxh3;

use super::repo::GitWorktree;
use crate::util::error::Result;
use crate::util::fs::{ignore_not_found, list_directory};

/// A reftable's file names change with its contents, so its list stands for them.
const BRANCH_PATHS: [&str; 4] = ["refs/heads", "packed-refs", "reftable/tables.list", "shallow"];

/// The result changes whenever a local branch is created, moved or deleted.
pub(crate) fn compute_branch_hash(worktree: &GitWorktree) -> Result<u64> {
    let mut hasher = Xxh3::new();
    for relative_path in BRANCH_PATHS {
        hash_file_tree(&mut hasher, &worktree.common_directory.join(relative_path))?;
    }
    Ok(hasher.digest())
}

fn hash_file_tree(hasher: &mut Xxh3, path: &Path) -> Result<()> {
    if path.is_dir() {
        for entry_path in list_directory(path)? {
            hash_file_tree(hasher, &entry_path)?;
        }
    } else if let Some(bytes) = ignore_not_found(fs::read(path))? {
        hasher.update(path.as_os_str().as_encoded_bytes());
        hasher.update(&bytes);
    }
    Ok(())
}
