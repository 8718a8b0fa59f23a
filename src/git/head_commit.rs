//! The commit that `HEAD` points to, and the commits that it has gained.

use super::commits::list_commits_after;
use super::refs::read_ref_sha;
use super::repo::{BRANCH_REF_PREFIX, GitWorktree, Head, is_sha};
use crate::util::error::Result;

/// Returns `None` on an unborn branch. Starts git only in a repo in the reftable format.
pub(crate) fn read_head_sha(worktree: &GitWorktree) -> Option<String> {
    match worktree.read_head().ok()? {
        Head::Branch { name } => read_ref_sha(worktree, &format!("{BRANCH_REF_PREFIX}{name}")),
        Head::Detached { sha } if is_sha(&sha) => Some(sha),
        Head::Detached { .. } => None,
    }
}

/// Counts the commits that `head_sha` has and `base_sha` lacks. Without a `base_sha` that the repo has, counts
/// those authored after `base_time`, which is in Unix seconds.
pub(crate) fn count_gained_commits(
    worktree: &GitWorktree,
    head_sha: &str,
    base_sha: Option<&str>,
    base_time: i64,
) -> Result<usize> {
    let git = worktree.create_git_runner();
    if let Some(base_sha) = base_sha
        && is_sha(base_sha)
        && let Ok(count) = git.run_for_text(["rev-list", "--count", &format!("{base_sha}..{head_sha}"), "--"])
    {
        return Ok(count.parse()?);
    }
    Ok(list_commits_after(&git, Some(base_time), &[head_sha, "--"])?.len())
}
