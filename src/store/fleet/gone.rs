//! Determines which workstreams have lost their worktree or branch. It reads each repo once.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::workstreams::WorkstreamRecord;
use crate::git::default_branch::is_conventional_default_branch;
use crate::git::ref_reader::RefReader;
use crate::git::refs::is_head_without_ref;
use crate::git::repo::{DETACHED_PREFIX, GitWorktree};
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::store::identity::pins::read_pinned_workstream;

pub(super) fn list_gone_workstreams(
    records: &BTreeMap<WorkstreamId, WorkstreamRecord>,
) -> BTreeSet<WorkstreamId> {
    let mut repos = RepoCache::default();
    let mut gone_ids = BTreeSet::new();
    let mut deleted_records = Vec::new();
    for record in records.values() {
        let Some(root) = record.get_worktree_root() else {
            continue;
        };
        // Completed workstreams accumulate over the years, so they get only the cheap check.
        if record.is_completed() {
            if !root.exists() {
                gone_ids.insert(record.workstream_id.clone());
            }
        } else if repos.is_worktree_or_branch_deleted(record, root) {
            deleted_records.push(record);
        }
    }
    for record in deleted_records {
        if !repos.is_checked_out(record) {
            gone_ids.insert(record.workstream_id.clone());
        }
    }
    gone_ids.extend(repos.list_workstreams_of_reused_names());
    gone_ids
}

#[derive(Default)]
struct RepoCache<'a> {
    /// By git's common directory.
    ref_readers: BTreeMap<PathBuf, RefReader>,
    common_directories_by_project: BTreeMap<Option<&'a ProjectKey>, BTreeSet<PathBuf>>,
    checked_out_branches_by_project: BTreeMap<Option<&'a ProjectKey>, BTreeSet<String>>,
    /// The workstreams whose branch name exists, by git's common directory and that name.
    records_by_branch: BTreeMap<(PathBuf, &'a str), Vec<&'a WorkstreamRecord>>,
}

impl<'a> RepoCache<'a> {
    /// Also adds the repo that contains `root`, the worktree of `record`, to those of its project.
    fn is_worktree_or_branch_deleted(&mut self, record: &'a WorkstreamRecord, root: &Path) -> bool {
        let branch = &record.branch;
        let Some(worktree) = GitWorktree::discover(root) else {
            return !branch.is_empty();
        };
        let common_directories = self.common_directories_by_project.entry(record.project_key.as_ref());
        common_directories.or_default().insert(worktree.common_directory.clone());
        let entry = self.ref_readers.entry(worktree.common_directory.clone());
        let refs = entry.or_insert_with(|| RefReader::new(worktree.clone()));
        if branch.is_empty() {
            return false;
        }
        let has_branch = refs.has_branch(branch);
        if has_branch && !is_conventional_default_branch(branch) {
            self.records_by_branch
                .entry((worktree.common_directory.clone(), branch))
                .or_default()
                .push(record);
        }
        // Either a subdirectory was renamed, or a worktree inside another checkout was removed.
        if worktree.root != root && !root.is_dir() {
            return true;
        }
        // The workstream of a detached head or a jj workspace belongs to the worktree, whatever its name.
        if !has_branch
            && (branch.starts_with(DETACHED_PREFIX) || worktree.jj_workspace.is_some())
            && let Some(pinned_id) = read_pinned_workstream(&worktree)
        {
            return pinned_id != record.workstream_id;
        }
        !has_branch
            && !is_head_without_ref(&worktree, refs, branch)
            && refs.find_renamed_branch(branch).is_none()
    }

    /// Of several workstreams with one branch name in one repo, only the last active one has the existing branch.
    fn list_workstreams_of_reused_names(self) -> Vec<WorkstreamId> {
        let mut workstream_ids = Vec::new();
        for ((common_directory, branch), mut records) in self.records_by_branch {
            records.sort_by_key(|record| record.last_heartbeat);
            records.pop();
            if !records.is_empty()
                && self.ref_readers[&common_directory].find_renamed_branch(branch).is_none()
            {
                workstream_ids.extend(records.iter().map(|record| record.workstream_id.clone()));
            }
        }
        workstream_ids
    }

    /// Returns whether any worktree of the project's known repos has the branch of `record` checked out.
    fn is_checked_out(&mut self, record: &'a WorkstreamRecord) -> bool {
        let project_key = record.project_key.as_ref();
        let branches = self.checked_out_branches_by_project.entry(project_key).or_insert_with(|| {
            let mut branches = BTreeSet::new();
            for common_directory in self.common_directories_by_project.get(&project_key).into_iter().flatten()
            {
                branches.extend(list_checked_out_branches(self.ref_readers[common_directory].get_worktree()));
            }
            branches
        });
        branches.contains(&record.branch)
    }
}

fn list_checked_out_branches(worktree: &GitWorktree) -> Vec<String> {
    let mut branches = Vec::new();
    let mut roots = worktree.list_worktrees();
    roots.push(worktree.root.clone());
    for root in roots {
        if let Some(worktree) = GitWorktree::discover(&root)
            && let Ok(head) = worktree.read_head()
        {
            branches.push(head.get_name());
        }
    }
    branches
}
