//! Where a branch came from, and which commits are its own.

use std::fs;

use xxhash_rust::xxh3::Xxh3;

use super::branch_config::BranchConfig;
use super::reflog::{CREATION_PREFIX, RESET_PREFIX, ReflogEntry, read_reflog};
use super::refs::read_ref_sha;
use super::repo::{BRANCH_REF_PREFIX, GitWorktree, is_sha};
use crate::util::error::Result;
use crate::util::hash::compute_short_hash;

const MAX_COUNT_OPTION: &str = "--max-count=2000";

#[derive(Debug)]
pub(crate) struct BranchHistory {
    pub(crate) branch: String,
    pub(crate) tip_sha: String,
    /// The tip of the remote-tracking branch of the same name.
    pub(crate) remote_tip_sha: Option<String>,
    pub(crate) config: BranchConfig,
    /// Newest first. Empty if reflogs are disabled or have expired.
    pub(crate) reflog: Vec<ReflogEntry>,
}

impl BranchHistory {
    /// Returns `None` if `branch` has no commit, or if the repo's config cannot be read.
    pub(crate) fn read(worktree: &GitWorktree, branch: &str) -> Option<Self> {
        let ref_name = format!("{BRANCH_REF_PREFIX}{branch}");
        let tip_sha = read_ref_sha(worktree, &ref_name)?;
        let config = BranchConfig::load(worktree)?;
        let remote = config.remote_by_branch.get(branch).map_or("origin", String::as_str);
        let remote_tip_sha = read_ref_sha(worktree, &format!("refs/remotes/{remote}/{branch}"));
        let reflog = read_reflog(worktree, &worktree.common_directory, &ref_name);
        Some(Self { branch: branch.to_owned(), tip_sha, remote_tip_sha, config, reflog })
    }

    /// Returns the entry that created the branch, unless it has expired.
    pub(crate) fn get_creation_entry(&self) -> Option<&ReflogEntry> {
        let entry = self.reflog.last()?;
        if entry.message.starts_with(CREATION_PREFIX) || is_clone_or_fetch(entry) {
            return Some(entry);
        }
        None
    }

    /// Returns the entries that are newer than the one with `entry_hash`, or all if there is none.
    pub(crate) fn get_entries_after(&self, entry_hash: Option<&str>) -> &[ReflogEntry] {
        let index = self.reflog.iter().position(|entry| Some(entry.compute_hash().as_str()) == entry_hash);
        &self.reflog[..index.unwrap_or(self.reflog.len())]
    }

    pub(crate) fn was_reset_after(&self, entry_hash: Option<&str>) -> bool {
        self.get_entries_after(entry_hash).iter().any(|entry| entry.message.starts_with(RESET_PREFIX))
    }

    /// Returns whether the branch was created from, or last reset to, the remote branch of its name.
    pub(crate) fn is_from_remote(&self) -> bool {
        for entry in &self.reflog {
            for prefix in [CREATION_PREFIX, RESET_PREFIX] {
                if let Some(start_point) = entry.message.strip_prefix(prefix) {
                    return self.is_remote_branch(start_point);
                }
            }
        }
        self.get_creation_entry().is_some() || self.config.is_tracking_remote(&self.branch)
    }

    fn is_remote_branch(&self, start_point: &str) -> bool {
        let short_name = start_point.trim_start_matches("refs/").trim_start_matches("remotes/");
        start_point == "FETCH_HEAD"
            || self.config.remote_names.iter().any(|remote| short_name == format!("{remote}/{}", self.branch))
    }

    /// Returns whether the branch was created from the `HEAD` of a worktree that was at `sha`.
    pub(crate) fn was_created_from_head_at(&self, sha: &str) -> bool {
        self.get_creation_entry().is_some_and(|entry| {
            entry.new_sha == sha && entry.message.strip_prefix(CREATION_PREFIX) == Some("HEAD")
        })
    }

    /// Lists a fingerprint of each commit that no branch of another name contains, oldest first.
    ///
    /// A rebase preserves a fingerprint, which covers the author time, the author and the subject.
    pub(crate) fn list_own_commits(&self, worktree: &GitWorktree) -> Result<Vec<String>> {
        let local_exclusion = format!("--exclude={}", self.branch);
        let mut remote_exclusions = vec!["--exclude=*/HEAD".to_owned()];
        for remote in &self.config.remote_names {
            remote_exclusions.push(format!("--exclude={remote}/{}", self.branch));
        }
        let mut args = vec!["log", "--no-show-signature", "--format=%at %ae %s", MAX_COUNT_OPTION];
        args.extend([self.tip_sha.as_str(), "--not", &local_exclusion, "--branches"]);
        args.extend(remote_exclusions.iter().map(String::as_str));
        args.extend(["--remotes", "--"]);
        let output = worktree.create_git_runner().run_for_text(args)?;
        Ok(output.lines().rev().map(|line| compute_short_hash(&[line])).collect())
    }

    /// Lists the tip and its first-parent ancestors, which exclude the commits of merged branches.
    pub(crate) fn list_first_parent_shas(&self, worktree: &GitWorktree) -> Result<Vec<String>> {
        let args = ["rev-list", "--first-parent", MAX_COUNT_OPTION, &self.tip_sha, "--"];
        Ok(worktree.create_git_runner().run_for_text(args)?.lines().map(str::to_owned).collect())
    }

    pub(crate) fn contains_commit(&self, worktree: &GitWorktree, sha: &str) -> bool {
        let args = ["merge-base", "--is-ancestor", sha, &self.tip_sha];
        is_sha(sha) && worktree.create_git_runner().run_for_text(args).is_ok()
    }

    pub(crate) fn has_tree_of_commit(&self, worktree: &GitWorktree, sha: &str) -> bool {
        let args = ["diff-tree", "--quiet", sha, &self.tip_sha, "--"];
        is_sha(sha) && worktree.create_git_runner().run_for_text(args).is_ok()
    }
}

fn is_clone_or_fetch(entry: &ReflogEntry) -> bool {
    entry.message.starts_with("clone: ")
        || (entry.message.starts_with("fetch") && entry.message.contains(": storing "))
}

/// Returns a hash of the metadata of the files from which the history of `branch` is read.
pub(crate) fn compute_branch_files_hash(worktree: &GitWorktree, branch: &str) -> u64 {
    let mut hasher = Xxh3::new();
    hasher.update(branch.as_bytes());
    for relative_path in [
        &format!("{BRANCH_REF_PREFIX}{branch}"),
        &format!("refs/remotes/origin/{branch}"),
        "packed-refs",
        "reftable/tables.list",
        "config",
    ] {
        hasher.update(relative_path.as_bytes());
        if let Ok(metadata) = fs::metadata(worktree.common_directory.join(relative_path))
            && let Ok(modified_time) = metadata.modified()
            && let Ok(duration) = modified_time.duration_since(std::time::UNIX_EPOCH)
        {
            hasher.update(&metadata.len().to_le_bytes());
            hasher.update(&duration.as_nanos().to_le_bytes());
        }
    }
    hasher.digest()
}
