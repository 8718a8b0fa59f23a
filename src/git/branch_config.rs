//! The `branch.<name>` sections of a repo's config.
//!
//! Git removes a section with its branch and renames it with its branch, whatever the ref storage and the
//! reflog settings are. A marker in it therefore tells a branch from a later one of the same name.

use std::collections::BTreeMap;
use std::ffi::OsStr;

use gix_config::Source;

use super::repo::{BRANCH_REF_PREFIX, GitWorktree};
use crate::util::error::Result;

const MARKER_KEY: &str = "director-workstream";

#[derive(Debug, Default)]
pub(crate) struct BranchConfig {
    pub(crate) marker_by_branch: BTreeMap<String, String>,
    /// The remote of each branch that tracks the remote branch of its own name.
    pub(super) remote_by_branch: BTreeMap<String, String>,
    pub(super) remote_names: Vec<String>,
}

impl BranchConfig {
    /// Returns `None` if the config cannot be read.
    pub(crate) fn load(worktree: &GitWorktree) -> Option<Self> {
        let path = worktree.common_directory.join("config");
        let file = gix_config::File::from_path_no_includes(path, Source::Local).ok()?;
        let mut config = Self::default();
        for section in file.sections_by_name("remote").into_iter().flatten() {
            config.remote_names.extend(section.header().subsection_name().map(ToString::to_string));
        }
        for section in file.sections_by_name("branch").into_iter().flatten() {
            let branch = section.header().subsection_name().map(ToString::to_string).unwrap_or_default();
            if let Some(remote) = section.value("remote")
                && let Some(merge_ref) = section.value("merge")
                && merge_ref == format!("{BRANCH_REF_PREFIX}{branch}")
            {
                config.remote_by_branch.insert(branch.clone(), remote.to_string());
            }
            if let Some(marker) = section.value(MARKER_KEY) {
                config.marker_by_branch.insert(branch, marker.to_string());
            }
        }
        Some(config)
    }

    pub(crate) fn is_tracking_remote(&self, branch: &str) -> bool {
        self.remote_by_branch.contains_key(branch)
    }

    pub(crate) fn is_marker_on_other_branch(&self, marker: &str, branch: &str) -> bool {
        self.marker_by_branch.iter().any(|(other_branch, value)| value == marker && other_branch != branch)
    }
}

pub(crate) fn write_branch_marker(worktree: &GitWorktree, branch: &str, marker: &str) -> Result<()> {
    let path = worktree.common_directory.join("config");
    let key = format!("branch.{branch}.{MARKER_KEY}");
    let args: [&OsStr; 6] =
        ["config".as_ref(), "--file".as_ref(), path.as_ref(), "--".as_ref(), key.as_ref(), marker.as_ref()];
    worktree.create_git_runner().run_for_text(args)?;
    Ok(())
}
