//! The user's trust in a repo's views.
//!
//! Trust is stored in the user's config directory, and pinned to a fingerprint of the view settings in
//! `.director.toml` and of every file that they name. The text that was hashed is the text that runs.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::repo_views::RepoViews;
use super::trusted_contents::{TrustedContentsFile, format_changes};
use super::verify_all::verify_with_sample_data;
use crate::config::dirs::AppDirectories;
use crate::config::repo::RepoConfig;
use crate::model::names::ProjectKey;
use crate::service::workspace::Workspace;
use crate::util::diagnostics::{Code, Diagnostic, Level};
use crate::util::error::{Context, Error, Result};
use crate::util::fs::{read_json, write_atomic_durable};

type FingerprintByWorktree = BTreeMap<PathBuf, String>;

/// A stored format: `trust.json`.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct TrustStore {
    grants_by_project: BTreeMap<String, FingerprintByWorktree>,
}

impl TrustStore {
    fn get_path(directories: &AppDirectories) -> PathBuf {
        directories.config_directory.join("trust.json")
    }

    pub(super) fn load(directories: &AppDirectories) -> Result<Self> {
        Ok(read_json(&Self::get_path(directories))?.unwrap_or_default())
    }

    fn save(&self, directories: &AppDirectories) -> Result<()> {
        write_atomic_durable(&Self::get_path(directories), &serde_json::to_vec_pretty(self)?)
    }

    /// A grant in one checkout also covers identical files in the project's other checkouts.
    pub(super) fn is_trusted(&self, project_key: &ProjectKey, repo_views: &RepoViews) -> bool {
        let Some(grants) = self.grants_by_project.get(project_key.as_str()) else {
            return false;
        };
        let accepted_fingerprints = [&repo_views.fingerprint, &repo_views.exact_fingerprint];
        grants.values().any(|fingerprint| accepted_fingerprints.contains(&fingerprint))
    }

    fn list_trusted_checkouts(&self, project_key: &ProjectKey) -> Vec<PathBuf> {
        match self.grants_by_project.get(project_key.as_str()) {
            Some(grants) => grants.keys().cloned().collect(),
            None => Vec::new(),
        }
    }

    fn add_grant(&mut self, project_key: &ProjectKey, repo_views: &RepoViews) {
        let grants = self.grants_by_project.entry(project_key.to_string()).or_default();
        grants.insert(repo_views.worktree_root.clone(), repo_views.fingerprint.clone());
    }

    fn remove_grants(&mut self, project_key: &ProjectKey) {
        self.grants_by_project.remove(project_key.as_str());
    }
}

#[derive(Debug)]
pub(crate) struct TrustGrant {
    pub(crate) repo_views: Arc<RepoViews>,
    /// A unified diff from what the user last trusted in the project. `None` if there is no copy of that.
    pub(crate) changes: Option<String>,
}

/// Verifies the current contents of the checkout's views on sample data, and trusts them.
pub(crate) fn grant_trust(workspace: &Workspace) -> Result<TrustGrant> {
    let directories = workspace.get_directories();
    let checkout = workspace.require_checkout()?;
    let project_key = &checkout.identity.project_key;
    let Some(repo_views) = RepoViews::load(workspace, &checkout.worktree.root)? else {
        let error = Error::new_usage("this repo has no views to trust");
        return Err(error.with_hint("list them under [projections] or [views] in the repo's .director.toml"));
    };
    let repo_views = Arc::new(repo_views);
    for verification in verify_with_sample_data(workspace, &repo_views, project_key)? {
        verification.result.context("the repo's views were not trusted")?;
    }

    let contents_file = TrustedContentsFile::new(directories, project_key);
    let contents = repo_views.collect_contents();
    let mut changes = None;
    if let Some(Some(old_contents)) =
        workspace.get_diagnostics().ignore_failure(contents_file.read_contents())
    {
        changes = Some(format_changes(&old_contents, &contents));
    }
    let mut trust_store = TrustStore::load(directories)?;
    trust_store.add_grant(project_key, &repo_views);
    contents_file.write_contents(&contents)?;
    trust_store.save(directories)?;
    Ok(TrustGrant { repo_views, changes })
}

/// Revokes the trust in every checkout of the current project, and returns the project's key.
pub(crate) fn revoke_trust(workspace: &Workspace) -> Result<ProjectKey> {
    let project_key = &workspace.require_checkout()?.identity.project_key;
    let mut trust_store = TrustStore::load(workspace.get_directories())?;
    trust_store.remove_grants(project_key);
    trust_store.save(workspace.get_directories())?;
    TrustedContentsFile::new(workspace.get_directories(), project_key).remove_contents()?;
    Ok(project_key.clone())
}

/// Returns the project's views from the caller's checkout, or else from a checkout where they were trusted.
pub(super) fn find_trusted_repo_views(
    workspace: &Workspace,
    project_key: &ProjectKey,
) -> Result<Option<RepoViews>> {
    let directories = workspace.get_directories();
    let diagnostics = workspace.get_diagnostics();
    let worktree_roots = match workspace.get_checkout_for_project(project_key) {
        Some(checkout) => vec![checkout.worktree.root.clone()],
        None => TrustStore::load(directories)?.list_trusted_checkouts(project_key),
    };
    for worktree_root in worktree_roots {
        let repo_views = match RepoViews::load(workspace, &worktree_root) {
            Ok(Some(repo_views)) => repo_views,
            Ok(None) => continue,
            // The file is not trusted, so it must not be able to fail a command.
            Err(error) => {
                diagnostics.add_warning(Code::View, &error.with_context("the repo's views were ignored"));
                continue;
            }
        };
        if TrustStore::load(directories)?.is_trusted(project_key, &repo_views) {
            return Ok(Some(repo_views));
        }
        let config_path = RepoConfig::get_path(&worktree_root);
        let message = format!("the views in {} are new or changed, and were ignored", config_path.display());
        let warning = Diagnostic::new(Level::Warning, Code::View, message);
        diagnostics.add(warning.with_hint("review the views, then run `director plugin trust` in that repo"));
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::super::repo_views::tests::create_repo_views;
    use super::*;

    const STORED_TRUST: &str = r#"{"api":{"/src/api":"f1"}}"#;

    fn parse_key(text: &str) -> ProjectKey {
        ProjectKey::parse(text).unwrap()
    }

    #[test]
    fn add_grant_produces_stored_format() {
        let mut trust_store = TrustStore::default();
        trust_store.add_grant(&parse_key("api"), &create_repo_views("/src/api", "f1"));
        assert_eq!(serde_json::to_string(&trust_store).unwrap(), STORED_TRUST);
    }

    #[test]
    fn is_trusted_accepts_stored_fingerprint_of_whole_config() {
        let trust_store: TrustStore = serde_json::from_str(&STORED_TRUST.replace("f1", "exact-f1")).unwrap();
        assert!(trust_store.is_trusted(&parse_key("api"), &create_repo_views("/src/api", "f1")));
    }

    #[test]
    fn is_trusted_requires_same_project_and_fingerprint() {
        let trust_store: TrustStore = serde_json::from_str(STORED_TRUST).unwrap();
        assert!(trust_store.is_trusted(&parse_key("api"), &create_repo_views("/other/api", "f1")));
        assert!(!trust_store.is_trusted(&parse_key("api"), &create_repo_views("/src/api", "f2")));
        assert!(!trust_store.is_trusted(&parse_key("web"), &create_repo_views("/src/api", "f1")));
    }
}
