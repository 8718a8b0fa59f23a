//! Branches and their earlier names. Only a repo in the reftable format needs the `git` program for these.

use gix_ref::packed;

use super::ref_reader::RefReader;
use super::reflog::{CHECKOUT_PREFIX, read_reflog};
use super::repo::{
    BRANCH_REF_PREFIX, DETACHED_PREFIX, GitWorktree, Head, format_detached_name, is_sha, read_trimmed_file,
};
use crate::util::fs::{list_directory, read_bounded};

pub(crate) fn has_branch(worktree: &GitWorktree, branch: &str) -> bool {
    // A name that is not UTF-8 is known only in its lossy form, which is the name of no ref.
    if branch.contains(char::REPLACEMENT_CHARACTER) {
        return query_branch_names(worktree).iter().any(|name| name == branch);
    }
    let ref_name = format!("{BRANCH_REF_PREFIX}{branch}");
    if worktree.common_directory.join(&ref_name).is_file() {
        return true;
    }
    if worktree.uses_reftable() {
        return worktree.create_git_runner().run_for_text(["show-ref", "--verify", &ref_name]).is_ok();
    }
    read_packed_ref_sha(worktree, &ref_name).is_some()
}

/// Returns the commit of `ref_name`, which all worktrees must share.
pub(super) fn read_ref_sha(worktree: &GitWorktree, ref_name: &str) -> Option<String> {
    if worktree.uses_reftable() {
        return worktree.create_git_runner().run_for_text(["show-ref", "--verify", "--hash", ref_name]).ok();
    }
    match read_trimmed_file(&worktree.common_directory.join(ref_name)) {
        Some(text) if is_sha(&text) => Some(text),
        Some(_) => None,
        None => read_packed_ref_sha(worktree, ref_name),
    }
}

fn read_packed_ref_sha(worktree: &GitWorktree, ref_name: &str) -> Option<String> {
    find_packed_ref_sha(&open_packed_refs(worktree)?, ref_name)
}

pub(super) fn find_packed_ref_sha(packed_refs: &packed::Buffer, ref_name: &str) -> Option<String> {
    Some(packed_refs.try_find(ref_name).ok()??.target.to_string())
}

pub(super) fn open_packed_refs(worktree: &GitWorktree) -> Option<packed::Buffer> {
    let bytes = read_bounded(&worktree.common_directory.join("packed-refs"), usize::MAX).ok()??;
    // Trying each object format is cheaper than parsing the repo's config to find out which it uses.
    for &hash_kind in gix_hash::Kind::all() {
        if let Ok(buffer) = packed::Buffer::from_bytes(&bytes, hash_kind)
            && let Ok(mut references) = buffer.iter()
            && let Some(Ok(_)) = references.next()
        {
            return Some(buffer);
        }
    }
    None
}

fn query_branch_names(worktree: &GitWorktree) -> Vec<String> {
    let args = ["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"];
    let output = worktree.create_git_runner().run_for_text(args).unwrap_or_default();
    output.lines().map(str::to_owned).collect()
}

/// Returns the commit and the time of the last switch from a detached head to `branch`, under any of its names.
pub(crate) fn find_checkout_from_detached_head(
    worktree: &GitWorktree,
    branch: &str,
) -> Option<(String, i64)> {
    let mut names = list_previous_branch_names(worktree, branch);
    names.push(branch.to_owned());
    for entry in read_reflog(worktree, &worktree.git_directory, "HEAD") {
        if let Some(movement) = entry.message.strip_prefix(CHECKOUT_PREFIX)
            && let Some((source, target)) = movement.split_once(" to ")
            && is_sha(source)
            && names.iter().any(|name| name == target)
        {
            return Some((source.to_owned(), entry.unix_seconds));
        }
    }
    None
}

/// Lists the names that `branch` had before it was renamed, latest first.
pub(crate) fn list_previous_branch_names(worktree: &GitWorktree, branch: &str) -> Vec<String> {
    let mut names = Vec::new();
    for entry in read_reflog(worktree, &worktree.common_directory, &format!("{BRANCH_REF_PREFIX}{branch}")) {
        if let Some(rename) = entry.message.strip_prefix("Branch: renamed refs/heads/")
            && let Some((previous_name, _)) = rename.split_once(" to ")
        {
            names.push(previous_name.to_owned());
        }
    }
    names
}

/// Lists the names that the detached head has had since it was checked out, latest first.
pub(crate) fn list_detached_head_names(worktree: &GitWorktree) -> Vec<String> {
    let mut names = Vec::new();
    for entry in read_reflog(worktree, &worktree.git_directory, "HEAD") {
        names.push(format_detached_name(&entry.new_sha));
        if entry.message.starts_with("checkout: ") {
            break;
        }
    }
    names
}

/// Returns whether `branch`, which has no ref, can be the detached or unborn head of `worktree`.
pub(crate) fn is_head_without_ref(worktree: &GitWorktree, refs: &RefReader, branch: &str) -> bool {
    match worktree.read_head() {
        Ok(Head::Detached { .. }) => branch.starts_with(DETACHED_PREFIX),
        // An unborn branch has no reflog that could record a rename.
        Ok(Head::Branch { name }) => !refs.has_branch(&name),
        Err(_) => false,
    }
}

pub(super) fn list_branches_with_reflog(worktree: &GitWorktree) -> Vec<String> {
    if worktree.uses_reftable() {
        return query_branch_names(worktree);
    }
    let reflog_directory = worktree.common_directory.join("logs/refs/heads");
    let mut branches = Vec::new();
    let mut unvisited_paths = vec![reflog_directory.clone()];
    while let Some(path) = unvisited_paths.pop() {
        if path.is_dir() {
            unvisited_paths.extend(list_directory(&path).unwrap_or_default());
        } else if let Ok(branch) = path.strip_prefix(&reflog_directory) {
            branches.push(branch.to_string_lossy().into_owned());
        }
    }
    branches
}
