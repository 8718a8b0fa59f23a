//! The hub's record of each branch that had a workstream, by which other clones recognize that branch.
//!
//! Each repo writes its own file for each workstream, so no writer needs a lock.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::names::{ProjectKey, WorkstreamId, is_valid_name};
use crate::store::hub::Hub;
use crate::util::error::Result;
use crate::util::fs::{list_directory, list_json_files, remove_file_if_exists, write_json};
use crate::util::hash::{compute_sha256_hex, compute_short_hash};

/// The commits that identify a branch. Empty for `main`, whose name identifies it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct BranchEvidence {
    #[serde(rename = "tip")]
    pub(super) tip_sha: Option<String>,
    #[serde(rename = "remote_tip")]
    pub(super) remote_tip_sha: Option<String>,
    /// Fingerprints of the branch's oldest own commits. They remain after a merge.
    #[serde(rename = "commits")]
    pub(super) own_commits: Vec<String>,
}

impl BranchEvidence {
    pub(crate) fn has_own_commits(&self) -> bool {
        !self.own_commits.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct BranchRecord {
    #[serde(rename = "repo_key")]
    pub(crate) project_key: ProjectKey,
    #[serde(rename = "branch")]
    pub(crate) branch: String,
    #[serde(rename = "workstream")]
    pub(crate) workstream_id: WorkstreamId,
    /// A hash of the repo's path. Empty if the repo is unknown.
    #[serde(rename = "repo", default)]
    pub(crate) repo_hash: String,
    /// `None` for this machine.
    #[serde(rename = "machine", default, skip_serializing_if = "Option::is_none")]
    pub(crate) machine_id: Option<String>,
    /// When the workstream was first recorded, in any repo.
    #[serde(rename = "created", default)]
    pub(crate) created_at: Timestamp,
    #[serde(rename = "evidence", default)]
    pub(crate) evidence: BranchEvidence,
}

impl BranchRecord {
    /// Creates a record without evidence, for a workstream of which only the branch name is known.
    pub(crate) fn new(project_key: &ProjectKey, branch: &str, workstream_id: &WorkstreamId) -> Self {
        Self {
            project_key: project_key.clone(),
            branch: branch.to_owned(),
            workstream_id: workstream_id.clone(),
            repo_hash: String::new(),
            machine_id: None,
            created_at: Timestamp::default(),
            evidence: BranchEvidence::default(),
        }
    }

    fn get_path(&self, hub: &Hub) -> PathBuf {
        let machine_id = self.machine_id.as_deref().unwrap_or_default();
        let hash = compute_short_hash(&[self.workstream_id.as_str(), &self.repo_hash, machine_id]);
        get_branch_directory(hub, &self.project_key, &self.branch).join(format!("{hash}.json"))
    }

    pub(crate) fn save(&self, hub: &Hub) -> Result<()> {
        let path = self.get_path(hub);
        if hub.read_optional_json::<Self>(&path).as_ref() == Some(self) {
            return Ok(());
        }
        write_json(&path, self)
    }

    pub(crate) fn remove(&self, hub: &Hub) -> Result<()> {
        remove_file_if_exists(&self.get_path(hub))
    }
}

fn get_branch_directory(hub: &Hub, project_key: &ProjectKey, branch: &str) -> PathBuf {
    let hash = compute_sha256_hex(format!("{project_key}\0{branch}"));
    hub.get_branch_record_directory().join(&hash[..16])
}

fn read_records(hub: &Hub, directory: &Path) -> Result<Vec<BranchRecord>> {
    let mut records = Vec::new();
    for path in list_json_files(directory)? {
        if let Some(record) = hub.read_optional_json::<BranchRecord>(&path)
            && is_valid_name(record.workstream_id.as_str())
        {
            records.push(record);
        }
    }
    Ok(records)
}

/// Lists the records of all branches that were ever named `branch`.
pub(crate) fn list_branch_records(
    hub: &Hub,
    project_key: &ProjectKey,
    branch: &str,
) -> Result<Vec<BranchRecord>> {
    read_records(hub, &get_branch_directory(hub, project_key, branch))
}

pub(crate) fn list_all_branch_records(hub: &Hub) -> Result<Vec<BranchRecord>> {
    let mut records = Vec::new();
    for directory in list_directory(&hub.get_branch_record_directory())? {
        records.extend(read_records(hub, &directory)?);
    }
    Ok(records)
}
