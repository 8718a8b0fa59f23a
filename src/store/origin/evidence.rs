//! What identifies a repo, and the decision whether a repo belongs to a project. No I/O.

use serde::{Deserialize, Serialize};

use crate::git::remote_alias::canonicalize_remote;

#[cfg(test)]
mod tests;

/// The evidence about one repo, or the union of that about all repos of a project.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RepoOrigin {
    /// Each `host/path` that the repo has had as its primary remote, without credentials.
    #[serde(rename = "remotes")]
    pub(crate) remotes: Vec<String>,
    /// Stored only for a project that began without a remote, and not synced.
    #[serde(rename = "path", skip_serializing_if = "Option::is_none")]
    pub(crate) git_common_directory: Option<String>,
    /// Stands for `git_common_directory` on other machines.
    #[serde(rename = "path_hash", skip_serializing_if = "Option::is_none")]
    pub(crate) path_hash: Option<String>,
    /// The canonical form of each URL that the remote `origin` has had.
    #[serde(rename = "origins", skip_serializing_if = "Vec::is_empty")]
    pub(crate) origins: Vec<String>,
    /// As `origins`, for the remote `upstream`.
    #[serde(rename = "upstreams", skip_serializing_if = "Vec::is_empty")]
    pub(crate) upstreams: Vec<String>,
    /// Empty if unknown, as in a shallow clone.
    #[serde(rename = "roots", skip_serializing_if = "Vec::is_empty")]
    pub(crate) root_commits: Vec<String>,
    /// Each identifies one git directory of a repo that has no `origin`.
    #[serde(rename = "directory_ids", skip_serializing_if = "Vec::is_empty")]
    pub(crate) directory_ids: Vec<String>,
    /// The project's short name. It is no evidence, and a merge never replaces it.
    #[serde(rename = "name", skip_serializing_if = "Option::is_none")]
    pub(crate) short_name: Option<String>,
    /// Whether the repo was seen to have no commits.
    #[serde(skip)]
    pub(crate) is_unborn: bool,
}

/// How a repo already refers to the project's key.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum KeyReference {
    None,
    /// Another machine uses the key for the repo.
    Synced,
    /// Only `.director/repo-key` has it. That file outlives the deletion of `.git`.
    Pinned,
    /// The git directory has it, and is a copy of one that still exists.
    Copied,
    /// The git directory has it, and may have been moved.
    Stored,
}

/// The result of a comparison that disregards root commits, since reading those starts git.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    Same,
    SameUnlessRootRefutes,
    SameIfRootConfirms,
    Different,
}

/// Returns whether `repo` belongs to `project`.
pub(crate) fn is_same_repo(project: &RepoOrigin, repo: &RepoOrigin, reference: KeyReference) -> bool {
    let has_common_root = has_common_element(&project.root_commits, &repo.root_commits);
    match compare_locations(project, repo, reference) {
        Verdict::Same => true,
        Verdict::SameUnlessRootRefutes => {
            has_common_root || (repo.root_commits.is_empty() && !repo.is_unborn)
        }
        Verdict::SameIfRootConfirms => has_common_root,
        Verdict::Different => false,
    }
}

/// Returns whether the result of [`is_same_repo`] depends on the root commits of `repo`.
pub(super) fn needs_root_commits(project: &RepoOrigin, repo: &RepoOrigin, reference: KeyReference) -> bool {
    let verdict = compare_locations(project, repo, reference);
    !project.root_commits.is_empty() && verdict != Verdict::Same && verdict != Verdict::Different
}

fn compare_locations(project: &RepoOrigin, repo: &RepoOrigin, reference: KeyReference) -> Verdict {
    if project.has_common_origin(repo) || has_common_element(&project.directory_ids, &repo.directory_ids) {
        return Verdict::Same;
    }
    match reference {
        KeyReference::Stored => return Verdict::Same,
        KeyReference::Pinned if project.root_commits.is_empty() => return Verdict::Same,
        KeyReference::Pinned => return Verdict::SameUnlessRootRefutes,
        KeyReference::Copied if !project.has_origin() && !repo.has_origin() => return Verdict::Same,
        KeyReference::Copied | KeyReference::Synced | KeyReference::None => {}
    }
    if project.is_format_1() || repo.is_format_1() {
        // No root commit can confirm such a match, and rejecting it would separate a user from their ledger.
        let is_same_path = repo.remotes.is_empty() && has_common_path(project, repo);
        if is_same_path || !list_shared_upstreams(project, repo).is_empty() {
            return Verdict::Same;
        }
        return Verdict::Different;
    }
    let is_same_location = reference == KeyReference::Synced || has_common_path(project, repo);
    let has_different_origins = project.has_origin() && repo.has_origin();
    if (is_same_location && !has_different_origins) || is_fork_pair(project, repo) {
        return Verdict::SameIfRootConfirms;
    }
    Verdict::Different
}

fn has_common_path(project: &RepoOrigin, repo: &RepoOrigin) -> bool {
    if project.git_common_directory.is_some() && project.git_common_directory == repo.git_common_directory {
        return true;
    }
    project.path_hash.is_some() && project.path_hash == repo.path_hash
}

/// Lists the remotes that are an `upstream` of one repo, and an `upstream` or `origin` of the other.
fn list_shared_upstreams<'a>(left: &'a RepoOrigin, right: &'a RepoOrigin) -> Vec<&'a String> {
    let mut shared_upstreams = Vec::new();
    for (repo, other_repo) in [(left, right), (right, left)] {
        for upstream in &repo.upstreams {
            if other_repo.upstreams.contains(upstream) || other_repo.list_origins().contains(upstream) {
                shared_upstreams.push(upstream);
            }
        }
    }
    shared_upstreams
}

/// A product that is cloned from a template shares its root commit too, but only a fork keeps its name.
fn is_fork_pair(left: &RepoOrigin, right: &RepoOrigin) -> bool {
    for upstream in list_shared_upstreams(left, right) {
        let name = get_last_segment(upstream);
        if left.is_origin_named(name) && right.is_origin_named(name) {
            return true;
        }
    }
    false
}

impl RepoOrigin {
    /// Includes each of `remotes` that is not known to be an `upstream`.
    fn list_origins(&self) -> Vec<String> {
        let mut origins = self.origins.clone();
        for remote in &self.remotes {
            let canonical_remote = canonicalize_remote(remote);
            if !self.upstreams.contains(&canonical_remote) {
                origins.push(canonical_remote);
            }
        }
        origins
    }

    pub(crate) fn has_origin(&self) -> bool {
        !self.list_origins().is_empty()
    }

    pub(crate) fn has_common_origin(&self, other: &Self) -> bool {
        has_common_element(&self.list_origins(), &other.list_origins())
    }

    /// Also true for a repo that has no `origin`.
    fn is_origin_named(&self, name: &str) -> bool {
        let origins = self.list_origins();
        origins.is_empty() || origins.iter().any(|origin| get_last_segment(origin) == name)
    }

    /// Returns whether the record has at most `remotes` and a path, as director 2.0.0 wrote it.
    pub(super) fn is_format_1(&self) -> bool {
        self.origins.is_empty() && self.upstreams.is_empty() && self.path_hash.is_none()
    }

    /// Returns the first remote, or else the directory or its hash.
    pub(crate) fn get_primary_location(&self) -> Option<&str> {
        let location = self.remotes.first().or(self.git_common_directory.as_ref());
        location.or(self.path_hash.as_ref()).map(String::as_str)
    }

    pub(crate) fn is_unknown(&self) -> bool {
        self.get_primary_location().is_none()
    }

    /// Returns the part that sync exchanges.
    pub(crate) fn into_shared(self) -> Self {
        Self { git_common_directory: None, ..self }
    }

    /// Adds the evidence of `other`. Its path counts only if the project has no remote.
    pub(crate) fn merge(&mut self, other: &Self) {
        append_missing(&mut self.remotes, &other.remotes);
        append_missing(&mut self.origins, &other.origins);
        append_missing(&mut self.upstreams, &other.upstreams);
        append_missing(&mut self.root_commits, &other.root_commits);
        append_missing(&mut self.directory_ids, &other.directory_ids);
        if self.remotes.is_empty() && self.git_common_directory.is_none() {
            self.git_common_directory.clone_from(&other.git_common_directory);
        }
        if self.remotes.is_empty() && self.path_hash.is_none() {
            self.path_hash.clone_from(&other.path_hash);
        }
        if self.short_name.is_none() {
            self.short_name.clone_from(&other.short_name);
        }
    }
}

pub(super) fn get_last_segment(location: &str) -> &str {
    location.rsplit('/').next().unwrap_or_default()
}

fn has_common_element(left: &[String], right: &[String]) -> bool {
    left.iter().any(|element| right.contains(element))
}

fn append_missing(elements: &mut Vec<String>, new_elements: &[String]) {
    for element in new_elements {
        if !elements.contains(element) {
            elements.push(element.clone());
        }
    }
}
