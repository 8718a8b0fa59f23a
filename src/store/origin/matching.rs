//! Finds the project of a repo, for both a local checkout and a directory of the sync remote.

use super::evidence::{KeyReference, RepoOrigin, is_same_repo, needs_root_commits};
use super::observation::{add_root_commits, observe_repo};
use super::read_origin;
use crate::git::repo::GitWorktree;
use crate::model::names::ProjectKey;
use crate::store::fleet::workstreams::list_workstreams;
use crate::store::hub::Hub;
use crate::store::identity::project_key::has_project_key;
use crate::util::error::Result;
use crate::util::hash::compute_short_hash;

/// Compares one repo with the hub's projects.
#[derive(Debug)]
pub(crate) struct RepoMatcher<'a> {
    hub: &'a Hub,
    repo: RepoOrigin,
    /// The source of the root commits, until a comparison has needed them.
    unread_worktree: Option<&'a GitWorktree>,
    /// How the repo refers to its default key.
    default_key_reference: KeyReference,
}

impl<'a> RepoMatcher<'a> {
    pub(in crate::store) fn for_worktree(hub: &'a Hub, worktree: &'a GitWorktree) -> Result<Self> {
        let repo = observe_repo(worktree)?;
        Ok(Self { hub, repo, unread_worktree: Some(worktree), default_key_reference: KeyReference::None })
    }

    pub(crate) fn for_synced_repo(hub: &'a Hub, repo: RepoOrigin) -> Self {
        Self { hub, repo, unread_worktree: None, default_key_reference: KeyReference::Synced }
    }

    pub(in crate::store) fn get_repo(&self) -> &RepoOrigin {
        &self.repo
    }

    pub(in crate::store) fn matches(&mut self, project: &RepoOrigin, reference: KeyReference) -> bool {
        if needs_root_commits(project, &self.repo, reference)
            && let Some(worktree) = self.unread_worktree.take()
        {
            add_root_commits(self.hub, worktree, &mut self.repo);
        }
        is_same_repo(project, &self.repo, reference)
    }

    /// Returns the key of the project that has the repo's history. If there is none, returns
    /// `default_key`, with a hash appended if another repo uses that key.
    pub(crate) fn allocate_project_key(&mut self, default_key: ProjectKey) -> Result<ProjectKey> {
        let hub = self.hub;
        let default_project = read_origin(hub, &default_key);
        let lacks_evidence = default_project.is_unknown() || self.repo.is_unknown();
        if default_project.has_common_origin(&self.repo) || (lacks_evidence && hub.has_project(&default_key))
        {
            return Ok(default_key);
        }
        let mut projects = Vec::new();
        for project_key in hub.list_projects()? {
            let project = read_origin(hub, &project_key);
            if project.has_common_origin(&self.repo) {
                return Ok(project_key);
            }
            projects.push((project_key, project));
        }
        if self.matches_project(&default_key, default_project, self.default_key_reference)? {
            return Ok(default_key);
        }
        for (project_key, project) in projects {
            if project_key != default_key
                && self.matches_project(&project_key, project, KeyReference::None)?
            {
                return Ok(project_key);
            }
        }
        let location = self.repo.get_primary_location().unwrap_or_default();
        derive_unused_key(&default_key, location, |project_key| hub.has_project(project_key))
    }

    fn matches_project(
        &mut self,
        project_key: &ProjectKey,
        mut project: RepoOrigin,
        reference: KeyReference,
    ) -> Result<bool> {
        if !self.matches(&project, reference) {
            return Ok(false);
        }
        // A format 1 record does not distinguish `upstream` from `origin`, but the project's checkouts do.
        if project.is_format_1() && !self.repo.upstreams.is_empty() {
            for worktree in list_project_repos(self.hub, project_key)? {
                add_repo_evidence(self.hub, &worktree, &mut project);
            }
            return Ok(self.matches(&project, reference));
        }
        Ok(true)
    }
}

/// Adds the current evidence about `worktree` to `project`, without storing it.
pub(in crate::store) fn add_repo_evidence(hub: &Hub, worktree: &GitWorktree, project: &mut RepoOrigin) {
    if let Some(mut repo) = hub.get_diagnostics().ignore_failure(observe_repo(worktree)) {
        if project.root_commits.is_empty() {
            add_root_commits(hub, worktree, &mut repo);
        }
        project.merge(&repo);
    }
}

/// Returns one worktree of each repo that the fleet has recorded for the project.
fn list_project_repos(hub: &Hub, project_key: &ProjectKey) -> Result<Vec<GitWorktree>> {
    let mut repos: Vec<GitWorktree> = Vec::new();
    for record in list_workstreams(hub)? {
        if record.project_key.as_ref() == Some(project_key)
            && let Some(worktree) = record.get_worktree_root().and_then(GitWorktree::discover)
            && !repos.iter().any(|repo| repo.common_directory == worktree.common_directory)
            && has_project_key(hub, &worktree, project_key)
        {
            repos.push(worktree);
        }
    }
    Ok(repos)
}

/// Returns `base_key` if it is unused, and otherwise that key with a hash that derives from `location`.
pub(crate) fn derive_unused_key(
    base_key: &ProjectKey,
    location: &str,
    is_used: impl Fn(&ProjectKey) -> bool,
) -> Result<ProjectKey> {
    let mut project_key = base_key.clone();
    let mut hash = location.to_owned();
    while is_used(&project_key) {
        hash = compute_short_hash(&[&hash]);
        project_key = ProjectKey::try_from(format!("{base_key}-{hash}"))?;
    }
    Ok(project_key)
}
