//! Detects changes to the branches of the workstreams' repos, which change pages without a write to the hub.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::git::repo::GitWorktree;
use crate::store::fleet::workstreams::list_workstreams;
use crate::store::hub::Hub;
use crate::view::watch::{FileVersions, read_file_versions};

/// Git replaces a ref by a rename, which changes the modification time of its directory.
const REF_DIRECTORIES: [&str; 2] = ["refs/heads", "refs/remotes"];
const OTHER_WATCHED_PATHS: [&str; 3] = ["packed-refs", "reftable", "worktrees"];

#[derive(Debug)]
pub(super) struct RefWatcher {
    paths: Vec<PathBuf>,
    versions: Option<FileVersions>,
}

impl RefWatcher {
    /// Skips what cannot be read, since the page reports that.
    pub(super) fn new(hub: &Hub) -> Self {
        let mut paths = Vec::new();
        for git_directory in list_git_directories(hub) {
            paths.extend(OTHER_WATCHED_PATHS.map(|name| git_directory.join(name)));
            for name in REF_DIRECTORIES {
                add_directory_tree(&mut paths, &git_directory.join(name));
            }
        }
        Self { versions: read_file_versions(paths.clone()).ok(), paths }
    }

    /// Compares with the state at the watcher's creation.
    pub(super) fn has_changed(&self) -> bool {
        read_file_versions(self.paths.clone()).ok() != self.versions
    }
}

fn list_git_directories(hub: &Hub) -> BTreeSet<PathBuf> {
    let records = list_workstreams(hub).unwrap_or_default();
    let roots: BTreeSet<&Path> = records.iter().filter_map(|record| record.get_worktree_root()).collect();
    roots.into_iter().filter_map(GitWorktree::discover).map(|worktree| worktree.common_directory).collect()
}

fn add_directory_tree(paths: &mut Vec<PathBuf>, directory: &Path) {
    paths.push(directory.to_owned());
    let Ok(entries) = fs::read_dir(directory) else {
        return;
    };
    for entry in entries.flatten() {
        if entry.file_type().is_ok_and(|file_type| file_type.is_dir()) {
            add_directory_tree(paths, &entry.path());
        }
    }
}
