//! What a repo last saw of a workstream's branch, in `director/` in git's common directory.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::branch_records::{BranchEvidence, BranchRecord, list_branch_records};
use crate::git::branch_config::write_branch_marker;
use crate::git::branch_history::{BranchHistory, compute_branch_files_hash};
use crate::git::reflog::ReflogEntry;
use crate::git::repo::GitWorktree;
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::store::hub::Hub;
use crate::util::error::Result;
use crate::util::fs::write_json;
use crate::util::hash::{compute_sha256_hex, compute_short_hash};

/// A branch with one of these names is the same workstream in every clone, however it was created.
const PERMANENT_BRANCHES: [&str; 3] = ["main", "master", "trunk"];
const MAX_STORED_COMMITS: usize = 16;

pub(crate) fn is_permanent_branch(branch: &str) -> bool {
    PERMANENT_BRANCHES.contains(&branch)
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct BranchState {
    /// While git's files have this hash, the rest is current. `None` until the hub has the evidence too.
    #[serde(rename = "files")]
    files_hash: Option<u64>,
    /// False if git's config was read-only, so that a missing marker proves nothing.
    #[serde(rename = "marked")]
    pub(super) has_marker: bool,
    #[serde(rename = "first_entry")]
    pub(super) creation_entry_hash: Option<String>,
    #[serde(rename = "last_entry")]
    pub(super) last_entry_hash: Option<String>,
    #[serde(rename = "created")]
    pub(super) created_at: Option<Timestamp>,
    #[serde(rename = "evidence")]
    pub(super) evidence: BranchEvidence,
}

/// One repo of one project.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ProjectRepo<'a> {
    pub(crate) hub: &'a Hub,
    pub(crate) worktree: &'a GitWorktree,
    pub(crate) project_key: &'a ProjectKey,
}

impl ProjectRepo<'_> {
    fn get_state_path(&self, workstream_id: &WorkstreamId) -> PathBuf {
        let hash = compute_sha256_hex(format!("{}\0{workstream_id}", self.project_key));
        self.worktree.common_directory.join(format!("director/{}.json", &hash[..16]))
    }

    pub(super) fn load_state(&self, workstream_id: &WorkstreamId) -> Option<BranchState> {
        self.hub.read_optional_json(&self.get_state_path(workstream_id))
    }

    fn save_state(&self, workstream_id: &WorkstreamId, state: &BranchState) -> Result<()> {
        write_json(&self.get_state_path(workstream_id), state)
    }

    /// Returns whether a branch of this repo has or had `workstream_id`.
    pub(crate) fn has_state(&self, workstream_id: &WorkstreamId) -> bool {
        self.get_state_path(workstream_id).exists()
    }

    /// Returns whether nothing has happened to `branch` since it was recorded with `workstream_id`.
    pub(super) fn is_state_current(&self, branch: &str, workstream_id: &WorkstreamId) -> bool {
        self.load_state(workstream_id)
            .is_some_and(|state| state.files_hash == Some(self.compute_files_hash(branch)))
    }

    fn compute_files_hash(&self, branch: &str) -> u64 {
        if is_permanent_branch(branch) {
            return 0;
        }
        compute_branch_files_hash(self.worktree, branch)
    }

    /// A copy of the repo keeps its config, but can belong to another project.
    pub(super) fn format_marker(&self, workstream_id: &WorkstreamId) -> String {
        format!("{}/{workstream_id}", self.project_key)
    }

    pub(super) fn create_record(
        &self,
        branch: &str,
        workstream_id: &WorkstreamId,
        state: &BranchState,
    ) -> BranchRecord {
        BranchRecord {
            repo_hash: compute_short_hash(&[&self.worktree.common_directory.to_string_lossy()]),
            created_at: state.created_at.unwrap_or_default(),
            evidence: state.evidence.clone(),
            ..BranchRecord::new(self.project_key, branch, workstream_id)
        }
    }

    /// Records `branch` as that of `workstream_id`: in git's config, in the repo's state and in the hub.
    pub(super) fn record_branch(&self, branch: &str, workstream_id: &WorkstreamId) -> Result<()> {
        if self.is_state_current(branch, workstream_id) {
            return Ok(());
        }
        let mut state = self.load_state(workstream_id).unwrap_or_default();
        let mut files_hash = self.compute_files_hash(branch);
        if !is_permanent_branch(branch) {
            let Some(history) = BranchHistory::read(self.worktree, branch) else {
                return Ok(());
            };
            let marker = self.format_marker(workstream_id);
            state.has_marker = history.config.marker_by_branch.get(branch) == Some(&marker);
            if !state.has_marker {
                let result = write_branch_marker(self.worktree, branch, &marker);
                state.has_marker = self.hub.get_diagnostics().ignore_failure(result).is_some();
                files_hash = self.compute_files_hash(branch);
            }
            self.update_evidence(&mut state, &history);
        }
        if state.created_at.is_none() {
            state.created_at = Some(self.find_creation_time(branch, workstream_id)?);
        }
        let hub_result = self.create_record(branch, workstream_id, &state).save(self.hub);
        state.files_hash = if hub_result.is_ok() { Some(files_hash) } else { None };
        self.save_state(workstream_id, &state)?;
        hub_result
    }

    fn find_creation_time(&self, branch: &str, workstream_id: &WorkstreamId) -> Result<Timestamp> {
        for record in list_branch_records(self.hub, self.project_key, branch)? {
            if record.workstream_id == *workstream_id {
                return Ok(record.created_at);
            }
        }
        Ok(self.hub.get_clock().get_time())
    }

    fn update_evidence(&self, state: &mut BranchState, history: &BranchHistory) {
        if can_have_other_own_commits(state, history)
            && let Some(mut own_commits) =
                self.hub.get_diagnostics().ignore_failure(history.list_own_commits(self.worktree))
            && !own_commits.is_empty()
        {
            own_commits.truncate(MAX_STORED_COMMITS);
            state.evidence.own_commits = own_commits;
        }
        state.evidence.tip_sha = Some(history.tip_sha.clone());
        if history.remote_tip_sha.is_some() && history.config.is_tracking_remote(&history.branch) {
            state.evidence.remote_tip_sha.clone_from(&history.remote_tip_sha);
        }
        state.creation_entry_hash = history.get_creation_entry().map(ReflogEntry::compute_hash);
        state.last_entry_hash = history.reflog.first().map(ReflogEntry::compute_hash);
    }
}

/// Listing the own commits starts git, so it is skipped for a new branch and for commits after the first.
fn can_have_other_own_commits(state: &BranchState, history: &BranchHistory) -> bool {
    if state.evidence.tip_sha.as_ref() == Some(&history.tip_sha) {
        return false;
    }
    if !state.evidence.has_own_commits() {
        return !history.was_created_from_head_at(&history.tip_sha);
    }
    let new_entries = history.get_entries_after(state.last_entry_hash.as_deref());
    new_entries.is_empty() || new_entries.iter().any(|entry| !entry.message.starts_with("commit: "))
}
