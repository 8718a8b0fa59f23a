//! Finds the git repo behind a Jujutsu (jj) workspace, without starting jj.

use std::fs;
use std::path::{Path, PathBuf};

use super::repo::read_path_file;
use crate::model::names::slugify;

/// Part of stored workstream ids.
const JJ_WORKSPACE_PREFIX: &str = "jj-";
/// Git's head in a colocated workspace whose working copy is on the root commit.
pub(crate) const JJ_ROOT_REF: &str = "refs/jj/root";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum JjWorkspace {
    /// Its `.jj/repo` is the repo's directory.
    Primary,
    /// Created by `jj workspace add`. Its `.jj/repo` is a file with the path of that directory.
    Secondary,
}

pub(crate) fn get_jj_repo_path(root: &Path) -> PathBuf {
    root.join(".jj/repo")
}

pub(super) fn detect_jj_workspace(root: &Path) -> Option<JjWorkspace> {
    let metadata = fs::metadata(get_jj_repo_path(root)).ok()?;
    Some(if metadata.is_dir() { JjWorkspace::Primary } else { JjWorkspace::Secondary })
}

/// Returns the git directory that stores the commits of the jj workspace at `root`.
pub(super) fn find_backing_git_directory(root: &Path) -> Option<PathBuf> {
    let mut repo_directory = get_jj_repo_path(root);
    if detect_jj_workspace(root)? == JjWorkspace::Secondary {
        repo_directory = root.join(".jj").join(read_path_file(&repo_directory, "")?);
    }
    let store_directory = repo_directory.join("store");
    let git_target = read_path_file(&store_directory.join("git_target"), "")?;
    fs::canonicalize(store_directory.join(git_target)).ok()
}

/// Returns the name that a secondary workspace has in place of a branch name.
pub(super) fn format_workspace_name(root: &Path) -> String {
    let directory_name = root.file_name().unwrap_or_default().to_string_lossy();
    format!("{JJ_WORKSPACE_PREFIX}{}", slugify(&directory_name))
}
