//! Finds the commits at which a repo's history starts.

use super::refs::has_branch;
use super::repo::{GitWorktree, Head};
use crate::util::error::Result;
use crate::util::fs::list_directory;

#[derive(Debug)]
pub(crate) enum RootCommits {
    Known(Vec<String>),
    /// The oldest commits of a shallow clone are not its roots.
    Shallow,
    Unborn,
}

/// Returns the first-parent root of `HEAD` and of each branch. Starts git only if the repo has some.
pub(crate) fn read_root_commits(worktree: &GitWorktree) -> Result<RootCommits> {
    if worktree.common_directory.join("shallow").exists() {
        return Ok(RootCommits::Shallow);
    }
    if is_unborn(worktree)? {
        return Ok(RootCommits::Unborn);
    }
    let git = worktree.create_git_runner().with_config("core.useReplaceRefs", "false");
    let args =
        ["rev-list", "--max-parents=0", "--first-parent", "--ignore-missing", "--branches", "HEAD", "--"];
    let shas: Vec<String> = git.run_for_text(args)?.lines().map(str::to_owned).collect();
    if shas.is_empty() {
        return Ok(RootCommits::Unborn);
    }
    Ok(RootCommits::Known(shas))
}

fn is_unborn(worktree: &GitWorktree) -> Result<bool> {
    let Head::Branch { name } = worktree.read_head()? else {
        return Ok(false);
    };
    let directory = &worktree.common_directory;
    if has_branch(worktree, &name) || directory.join("packed-refs").exists() {
        return Ok(false);
    }
    // The head can be an orphan branch in a repo that has other branches.
    Ok(list_directory(&directory.join("refs/heads"))?.is_empty())
}
