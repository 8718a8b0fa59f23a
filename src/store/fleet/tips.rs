//! The last known tip of each workstream's branch, which outlives the branch and its worktree.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::workstreams::format_workstream_file_name;
use crate::git::default_branch::is_conventional_default_branch;
use crate::git::own_commits::BranchTip;
use crate::git::ref_reader::RefReader;
use crate::git::repo::{BRANCH_REF_PREFIX, GitWorktree, Head};
use crate::model::names::WorkstreamId;
use crate::store::hub::Hub;
use crate::store::identity::WorkstreamIdentity;
use crate::util::error::Result;
use crate::util::fs::{get_parent_directory, write_json};
use crate::util::stored_path::StoredPath;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct TipRecord {
    /// The root of the repo's main worktree, or of the workstream's own if the repo is bare.
    #[serde(rename = "repo")]
    pub(crate) repo_root: StoredPath,
    #[serde(rename = "tip")]
    pub(crate) tip: BranchTip,
}

fn get_tip_path(hub: &Hub, workstream_id: &WorkstreamId) -> PathBuf {
    hub.get_tip_directory().join(format_workstream_file_name(workstream_id))
}

pub(crate) fn read_tip(hub: &Hub, workstream_id: &WorkstreamId) -> Option<TipRecord> {
    hub.read_optional_json(&get_tip_path(hub, workstream_id))
}

/// Records the tip of the branch of `identity`, which `worktree` has checked out, if it has moved.
pub(crate) fn record_tip(hub: &Hub, identity: &WorkstreamIdentity, worktree: &GitWorktree) -> Result<()> {
    // Jujutsu moves git's head to commits that are not the workspace's own.
    if is_conventional_default_branch(&identity.branch) || worktree.jj_workspace.is_some() {
        return Ok(());
    }
    let refs = RefReader::new(worktree.clone());
    let head = worktree.read_head()?;
    let sha = match &head {
        Head::Branch { name } => refs.find_branch_sha(name),
        Head::Detached { sha, .. } => Some(sha.clone()),
    };
    let Some(sha) = sha else {
        return Ok(());
    };
    let old_tip = read_tip(hub, &identity.workstream_id).map(|record| record.tip);
    if old_tip.as_ref().is_some_and(|tip| tip.sha == sha) {
        return Ok(());
    }
    let tip = if let Head::Branch { name } = &head {
        let updates = refs.read_updates(&format!("{BRANCH_REF_PREFIX}{name}"));
        BranchTip::from_branch_reflog(name, sha, &updates, old_tip.as_ref())
    } else {
        BranchTip::from_head_reflog(sha, refs.get_head_updates())
    };
    let mut repo_root = worktree.root.as_path();
    if worktree.common_directory.ends_with(".git") {
        repo_root = get_parent_directory(&worktree.common_directory);
    }
    let record = TipRecord { repo_root: StoredPath(repo_root.to_owned()), tip };
    write_json(&get_tip_path(hub, &identity.workstream_id), &record)
}
