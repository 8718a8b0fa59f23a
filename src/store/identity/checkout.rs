//! A worktree together with its project key and workstream id.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::branch_state::{BranchState, ProjectRepo};
use super::cache::IdentityCache;
use super::location::{is_at_stored_location, store_location};
use super::pins::{Pin, PinFile, create_state_directory};
use super::project_key::{ProjectResolution, resolve_project_key};
use super::workstream::HeadWorkstream;
use crate::git::repo::GitWorktree;
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::store::hub::Hub;
use crate::store::project::merges::resolve_merges;
use crate::util::error::Result;
use crate::util::stored_path;

/// Stored in pending operations.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct WorkstreamIdentity {
    #[serde(rename = "key")]
    pub(crate) project_key: ProjectKey,
    #[serde(rename = "workstream")]
    pub(crate) workstream_id: WorkstreamId,
    #[serde(rename = "branch")]
    pub(crate) branch: String,
    #[serde(rename = "dir", with = "stored_path")]
    pub(crate) worktree_root: PathBuf,
}

#[derive(Debug)]
pub(crate) struct Checkout {
    pub(crate) worktree: GitWorktree,
    pub(crate) identity: WorkstreamIdentity,
    /// The project that has the repo's origin and branches. After a merge, `identity` has the target's key.
    pub(crate) repo_key: ProjectKey,
    cache: IdentityCache,
    persisted_cache: IdentityCache,
    project_key_pin: Pin,
    workstream_id_pin: Pin,
    head_workstream: HeadWorkstream,
}

impl Checkout {
    /// Resolves the identity of `directory` without writing anything. Returns `None` outside git.
    pub(crate) fn discover(hub: &Hub, directory: &Path) -> Result<Option<Self>> {
        let Some(worktree) = GitWorktree::discover(directory) else {
            return Ok(None);
        };
        let persisted_cache = IdentityCache::load(hub, &worktree);
        let mut cache = persisted_cache.clone();
        let project_key_pin = Pin::read(&worktree, PinFile::ProjectKey);
        let workstream_id_pin = Pin::read(&worktree, PinFile::WorkstreamId);
        let ProjectResolution { project_key: repo_key, has_foreign_pins } =
            resolve_project_key(hub, &worktree, &mut cache, &project_key_pin)?;
        let repo = ProjectRepo { hub, worktree: &worktree, project_key: &repo_key };
        let own_pin = if has_foreign_pins { None } else { Some(&workstream_id_pin) };
        let head_workstream = HeadWorkstream::resolve(repo, &mut cache, own_pin)?;
        let workstream_id = head_workstream.workstream_id.clone();
        let branch = head_workstream.name.clone();
        let project_key = resolve_merges(hub, &repo_key);
        let identity =
            WorkstreamIdentity { project_key, workstream_id, branch, worktree_root: worktree.root.clone() };
        Ok(Some(Self {
            worktree,
            identity,
            repo_key,
            cache,
            persisted_cache,
            project_key_pin,
            workstream_id_pin,
            head_workstream,
        }))
    }

    /// Returns the workstream id, followed by its aliases.
    pub(crate) fn get_own_workstream_ids(&self) -> Vec<WorkstreamId> {
        self.cache.get_id_and_aliases(&self.identity.workstream_id)
    }

    /// As `get_own_workstream_ids`, for any branch of the repo that has a workstream.
    pub(crate) fn get_workstream_ids_for_branch(&self, branch: &str) -> Option<Vec<WorkstreamId>> {
        let workstream_id = self.cache.workstream_by_branch.get(branch)?;
        Some(self.cache.get_id_and_aliases(workstream_id))
    }

    /// Stores the identity, unless the checkout is read-only. Call it only for a repo that is in the hub.
    pub(crate) fn persist_identity(&self, hub: &Hub) {
        let worktree = &self.worktree;
        let diagnostics = hub.get_diagnostics();
        let repo = ProjectRepo { hub, worktree, project_key: &self.repo_key };
        if diagnostics.ignore_failure(self.head_workstream.save(repo)).is_none() {
            return;
        }
        // The pins must not get ahead of the cache, or a stale pin could be read as the next branch's id.
        if self.cache != self.persisted_cache
            && diagnostics.ignore_failure(self.cache.save(worktree)).is_none()
        {
            return;
        }
        let mut cache = self.cache.clone();
        let WorkstreamIdentity { project_key, workstream_id, .. } = &self.identity;
        diagnostics.ignore_failure(self.project_key_pin.write_value(
            worktree,
            &mut cache,
            project_key.as_str(),
        ));
        diagnostics.ignore_failure(self.workstream_id_pin.write_value(
            worktree,
            &mut cache,
            workstream_id.as_str(),
        ));
        diagnostics.ignore_failure(self.head_workstream.remove_obsolete_detached_head(repo));
        if self.persisted_cache.project_key.is_none() {
            diagnostics.ignore_failure(create_state_directory(&worktree.root));
        }
        if cache != self.cache {
            diagnostics.ignore_failure(cache.save(worktree));
        }
    }

    /// Makes a copy of a repo a checkout in its own right, which keeps its project when its remote changes.
    pub(crate) fn confirm_location(&self, hub: &Hub) {
        if !is_at_stored_location(&self.worktree, &self.cache) {
            hub.get_diagnostics().ignore_failure(store_location(hub, &self.worktree));
        }
    }

    /// Gives a branch the id that it has on another machine, and keeps `old_id` as an alias.
    pub(crate) fn replace_workstream_id(
        mut self,
        hub: &Hub,
        branch: &str,
        old_id: &WorkstreamId,
        new_id: &WorkstreamId,
    ) -> Result<()> {
        self.cache.replace_workstream_id(old_id, new_id);
        self.cache.save(&self.worktree)?;
        let repo = ProjectRepo { hub, worktree: &self.worktree, project_key: &self.repo_key };
        repo.record_branch(branch, new_id)?;
        repo.create_record(branch, old_id, &BranchState::default()).remove(hub)?;
        if let Some(checkout) = Self::discover(hub, &self.worktree.root)? {
            checkout.persist_identity(hub);
        }
        Ok(())
    }
}
