//! Looks up many refs of one repo, and reads each file that they share only once.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use gix_ref::packed;
use jiff::Timestamp;

use super::reflog::{ReflogEntry, read_reflog_tail};
use super::refs::{
    find_packed_ref_sha, has_branch, list_branches_with_reflog, list_previous_branch_names, open_packed_refs,
};
use super::repo::{BRANCH_REF_PREFIX, GitWorktree, is_sha};
use crate::util::fs::read_bounded;
use crate::util::limits::KIB;

#[derive(Debug)]
pub(crate) struct RefReader {
    worktree: GitWorktree,
    packed_refs: OnceCell<Option<packed::Buffer>>,
    /// `None` unless the repo uses the reftable format.
    reftable_shas: OnceCell<Option<BTreeMap<String, String>>>,
    branch_by_previous_name: OnceCell<BTreeMap<String, String>>,
    head_updates: OnceCell<Vec<ReflogEntry>>,
}

impl RefReader {
    pub(crate) fn new(worktree: GitWorktree) -> Self {
        Self {
            worktree,
            packed_refs: OnceCell::new(),
            reftable_shas: OnceCell::new(),
            branch_by_previous_name: OnceCell::new(),
            head_updates: OnceCell::new(),
        }
    }

    pub(crate) fn get_worktree(&self) -> &GitWorktree {
        &self.worktree
    }

    pub(crate) fn has_branch(&self, branch: &str) -> bool {
        if branch.contains(char::REPLACEMENT_CHARACTER) {
            return has_branch(&self.worktree, branch);
        }
        self.find_branch_sha(branch).is_some()
    }

    pub(crate) fn find_branch_sha(&self, branch: &str) -> Option<String> {
        self.find_sha(&format!("{BRANCH_REF_PREFIX}{branch}"))
    }

    /// Returns `None` if the ref does not exist, or is symbolic.
    pub(crate) fn find_sha(&self, ref_name: &str) -> Option<String> {
        if let Ok(Some(bytes)) = read_bounded(&self.worktree.common_directory.join(ref_name), KIB) {
            let text = String::from_utf8_lossy(&bytes).trim_end().to_owned();
            return if is_sha(&text) { Some(text) } else { None };
        }
        if let Some(shas) = self.reftable_shas.get_or_init(|| read_reftable_shas(&self.worktree)) {
            return shas.get(ref_name).cloned();
        }
        let packed_refs = self.packed_refs.get_or_init(|| open_packed_refs(&self.worktree)).as_ref()?;
        find_packed_ref_sha(packed_refs, ref_name)
    }

    /// Returns the current name of the branch that was renamed from `previous_name`.
    pub(crate) fn find_renamed_branch(&self, previous_name: &str) -> Option<&str> {
        let branches = self.branch_by_previous_name.get_or_init(|| read_renames(&self.worktree));
        branches.get(previous_name).map(String::as_str)
    }

    /// Returns the newest part of the reflog of `ref_name`, oldest first.
    pub(crate) fn read_updates(&self, ref_name: &str) -> Vec<ReflogEntry> {
        read_reflog_tail(&self.worktree, &self.worktree.common_directory, ref_name)
    }

    /// As [`Self::read_updates`], for the worktree's `HEAD`.
    pub(crate) fn get_head_updates(&self) -> &[ReflogEntry] {
        self.head_updates
            .get_or_init(|| read_reflog_tail(&self.worktree, &self.worktree.git_directory, "HEAD"))
    }

    /// Returns when the ref last changed, more precisely than its reflog does. A packed ref has no such time.
    pub(crate) fn find_modification_time(&self, ref_name: &str) -> Option<Timestamp> {
        let metadata = self.worktree.common_directory.join(ref_name).metadata().ok()?;
        Timestamp::try_from(metadata.modified().ok()?).ok()
    }
}

fn read_reftable_shas(worktree: &GitWorktree) -> Option<BTreeMap<String, String>> {
    if !worktree.uses_reftable() {
        return None;
    }
    let args = ["for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes"];
    let mut shas = BTreeMap::new();
    for line in worktree.create_git_runner().run_for_text(args).unwrap_or_default().lines() {
        if let Some((ref_name, sha)) = line.split_once(' ') {
            shas.insert(ref_name.to_owned(), sha.to_owned());
        }
    }
    Some(shas)
}

fn read_renames(worktree: &GitWorktree) -> BTreeMap<String, String> {
    let mut branch_by_previous_name = BTreeMap::new();
    for branch in list_branches_with_reflog(worktree) {
        for previous_name in list_previous_branch_names(worktree, &branch) {
            branch_by_previous_name.insert(previous_name, branch.clone());
        }
    }
    branch_by_previous_name
}
