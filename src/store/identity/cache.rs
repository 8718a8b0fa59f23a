//! A repo's stored identity, in `director.json` in git's common directory.
//!
//! There it is shared by all worktrees, survives `git clean`, and cannot arrive in a commit.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::location::RepoLocation;
use crate::git::refs::{has_branch, list_detached_head_names, list_previous_branch_names};
use crate::git::repo::{GitWorktree, Head};
use crate::model::names::{ProjectKey, WorkstreamId, is_valid_name, slugify};
use crate::store::hub::Hub;
use crate::util::error::Result;
use crate::util::fs::write_json;
use crate::util::hash::{SHORT_HASH_LENGTH, compute_short_hash};

const MAX_ID_PART_BYTES: usize = 120;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct IdentityCache {
    #[serde(rename = "key")]
    pub(super) project_key: Option<ProjectKey>,
    #[serde(rename = "location", skip_serializing_if = "Option::is_none")]
    pub(super) location: Option<RepoLocation>,
    #[serde(rename = "workstreams")]
    pub(super) workstream_by_branch: BTreeMap<String, WorkstreamId>,
    /// Maps each id that sync replaced to its replacement.
    #[serde(rename = "replaced")]
    alias_to_workstream: BTreeMap<WorkstreamId, WorkstreamId>,
    /// Whether each value that was found in a pin file is trusted. Determining that starts git.
    #[serde(rename = "verdicts")]
    pub(super) pin_trust_cache: BTreeMap<String, bool>,
}

impl IdentityCache {
    /// Returns an empty cache if the file is missing or contains an invalid name.
    pub(super) fn load(hub: &Hub, worktree: &GitWorktree) -> Self {
        if let Some(cache) = hub.read_optional_json::<Self>(&get_cache_path(worktree))
            && cache.workstream_by_branch.values().all(|id| is_valid_name(id.as_str()))
        {
            return cache;
        }
        Self::default()
    }

    pub(super) fn save(&self, worktree: &GitWorktree) -> Result<()> {
        write_json(&get_cache_path(worktree), self)
    }

    pub(super) fn contains_workstream(&self, workstream_id: &WorkstreamId) -> bool {
        self.alias_to_workstream.contains_key(workstream_id)
            || self.workstream_by_branch.values().any(|id| id == workstream_id)
    }

    pub(super) fn is_alias(&self, workstream_id: &WorkstreamId) -> bool {
        self.alias_to_workstream.contains_key(workstream_id)
    }

    pub(super) fn get_id_and_aliases(&self, workstream_id: &WorkstreamId) -> Vec<WorkstreamId> {
        let mut ids = vec![workstream_id.clone()];
        for (alias, current_id) in &self.alias_to_workstream {
            if current_id == workstream_id {
                ids.push(alias.clone());
            }
        }
        ids
    }

    /// Returns the branch name under which `head` is cached. If the branch was renamed, moves its entry.
    pub(super) fn resolve_branch_name(&mut self, worktree: &GitWorktree, head: &Head) -> String {
        let name = head.get_name();
        if self.workstream_by_branch.is_empty() || self.workstream_by_branch.contains_key(&name) {
            return name;
        }
        if let Head::Detached { .. } = head {
            // A commit on a detached head does not change the workstream.
            let mut previous_names = list_detached_head_names(worktree).into_iter();
            return previous_names
                .find(|previous| self.workstream_by_branch.contains_key(previous))
                .unwrap_or(name);
        }
        for previous_name in self.list_rename_candidates(worktree, &name) {
            if !has_branch(worktree, &previous_name)
                && let Some(workstream_id) = self.workstream_by_branch.remove(&previous_name)
            {
                self.workstream_by_branch.insert(name.clone(), workstream_id);
                break;
            }
        }
        name
    }

    fn list_rename_candidates(&self, worktree: &GitWorktree, branch: &str) -> Vec<String> {
        if has_branch(worktree, branch) {
            return list_previous_branch_names(worktree, branch);
        }
        // An unborn branch has no reflog, so the only sign of its rename is that the old name is missing.
        if self.workstream_by_branch.len() == 1 {
            return self.workstream_by_branch.keys().cloned().collect();
        }
        Vec::new()
    }

    pub(super) fn get_or_create_workstream_id(
        &mut self,
        worktree: &GitWorktree,
        project_key: &ProjectKey,
        branch: &str,
    ) -> WorkstreamId {
        if let Some(workstream_id) = self.workstream_by_branch.get(branch) {
            return workstream_id.clone();
        }
        // A renamed branch keeps its id, so a new branch with the old name needs another one.
        let mut workstream_id = derive_workstream_id(worktree, project_key, branch);
        while self.contains_workstream(&workstream_id) {
            let used_id = workstream_id.as_str();
            let prefix = &used_id[..used_id.len() - SHORT_HASH_LENGTH];
            workstream_id = WorkstreamId::new(format!("{prefix}{}", compute_short_hash(&[used_id])));
        }
        self.workstream_by_branch.insert(branch.to_owned(), workstream_id.clone());
        workstream_id
    }

    pub(super) fn replace_workstream_id(&mut self, old_id: &WorkstreamId, new_id: &WorkstreamId) {
        for id in self.workstream_by_branch.values_mut().chain(self.alias_to_workstream.values_mut()) {
            if id == old_id {
                id.clone_from(new_id);
            }
        }
        self.alias_to_workstream.remove(new_id);
        self.alias_to_workstream.insert(old_id.clone(), new_id.clone());
    }
}

fn get_cache_path(worktree: &GitWorktree) -> PathBuf {
    worktree.common_directory.join("director.json")
}

pub(super) fn derive_workstream_id(
    worktree: &GitWorktree,
    project_key: &ProjectKey,
    branch: &str,
) -> WorkstreamId {
    let repo_part = format_id_part(&worktree.get_repo_name(), "repo");
    let branch_part = format_id_part(branch, "branch");
    let hash = compute_short_hash(&[project_key.as_str(), branch]);
    WorkstreamId::new(format!("{repo_part}-{branch_part}-{hash}"))
}

fn format_id_part(text: &str, fallback: &str) -> String {
    let mut slug = slugify(text);
    if slug.is_empty() {
        return fallback.to_owned();
    }
    slug.truncate(MAX_ID_PART_BYTES);
    slug
}
