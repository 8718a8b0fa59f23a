//! Finds adopted checkouts: those directly inside a directory, and those of a project.

use std::path::PathBuf;

use crate::git::repo::GitWorktree;
use crate::model::names::ProjectKey;
use crate::service::workspace::Workspace;
use crate::store::fleet::roots::list_worktree_roots;
use crate::store::identity::project_key::read_stored_key;
use crate::store::project::settings::read_settings;
use crate::util::error::Result;
use crate::util::fs::list_directory;

/// Bounds the cost of a session start in a directory such as `/tmp`.
const MAX_INSPECTED_ENTRIES: usize = 1000;

#[derive(Debug)]
pub(crate) struct ChildRepo {
    pub(crate) directory_name: String,
    pub(crate) project_key: ProjectKey,
}

/// Lists the children of the working directory that are checkouts of the hub's projects, sorted by name.
pub(crate) fn list_child_repos(workspace: &Workspace) -> Vec<ChildRepo> {
    let hub = workspace.get_hub();
    let result = list_directory(workspace.get_working_directory());
    let paths = workspace.get_diagnostics().ignore_failure(result).unwrap_or_default();
    let mut repos = Vec::new();
    for path in paths.iter().take(MAX_INSPECTED_ENTRIES) {
        if path.join(".git").exists()
            && let Some(worktree) = GitWorktree::discover(path)
            && let Some(project_key) = read_stored_key(hub, &worktree)
            && hub.has_project(&project_key)
            && !read_settings(hub, &project_key).is_archived
        {
            let directory_name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            repos.push(ChildRepo { directory_name, project_key });
        }
    }
    repos
}

/// Lists the roots of the project's checkouts that the fleet has recorded and that still exist.
pub(crate) fn list_project_worktrees(
    workspace: &Workspace,
    project_key: &ProjectKey,
) -> Result<Vec<PathBuf>> {
    let hub = workspace.get_hub();
    let mut roots = Vec::new();
    for root in list_worktree_roots(hub)? {
        if let Some(worktree) = GitWorktree::discover(&root)
            && worktree.root == root
            && read_stored_key(hub, &worktree).as_ref() == Some(project_key)
        {
            roots.push(root);
        }
    }
    Ok(roots)
}
