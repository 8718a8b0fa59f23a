//! Selects the checkout of a call from its `project` argument, the client's roots or the working directory.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::roots::{ClientRoots, parse_file_uri};
use crate::model::names::ProjectKey;
use crate::service::query::child_repos::list_project_worktrees;
use crate::service::query::names::read_project_name;
use crate::service::query::resolve::has_history;
use crate::service::session_project::select_checkout_for_command;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::store::identity::Checkout;
use crate::util::error::{Context, Error, Result};

/// What a call may do when `project` names a project other than that of the client's directory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ProjectAccess {
    /// It needs a checkout of that project.
    Checkout,
    /// It acts from the client's checkout, as `--project` does.
    Write,
    /// It needs no checkout.
    Read,
}

/// One of the client's directories.
struct ClientDirectory {
    label: String,
    /// `None` unless the directory is in an adopted checkout.
    workspace: Option<Workspace>,
}

/// Returns the workspace of a call. `base_workspace` is in no repo.
pub(super) fn select_workspace(
    base_workspace: &Workspace,
    roots: &ClientRoots,
    project: Option<&str>,
    access: ProjectAccess,
) -> Result<Workspace> {
    if let Some(path) = project
        && Path::new(path).is_absolute()
    {
        return require_adopted_directory(base_workspace, Path::new(path));
    }
    let mut directories = open_client_directories(base_workspace, roots)?;
    let Some(project) = project else {
        return take_only_workspace(&mut directories)
            .ok_or_else(|| create_selection_error(base_workspace, &directories));
    };
    let project_key = base_workspace.get_hub().require_project(project)?;
    let mut workspaces = Vec::new();
    for directory in &mut directories {
        let workspace = directory
            .workspace
            .take_if(|workspace| workspace.get_checkout_for_project(&project_key).is_some());
        workspaces.extend(workspace);
    }
    if workspaces.len() == 1 {
        return Ok(workspaces.remove(0));
    }
    if access == ProjectAccess::Read {
        return base_workspace.open_at(base_workspace.get_working_directory());
    }
    if !workspaces.is_empty() {
        let paths = workspaces.iter().map(|workspace| workspace.get_working_directory().to_owned());
        return Err(create_checkout_error(&project_key, &paths.collect_vec()));
    }
    if access == ProjectAccess::Write
        && let Some(workspace) = take_only_workspace(&mut directories)
    {
        return Ok(workspace);
    }
    match list_project_worktrees(base_workspace, &project_key)?.as_slice() {
        [path] => require_adopted_directory(base_workspace, path),
        [] if access == ProjectAccess::Write => {
            base_workspace.open_at(base_workspace.get_working_directory())
        }
        paths => Err(create_checkout_error(&project_key, paths)),
    }
}

fn take_only_workspace(directories: &mut [ClientDirectory]) -> Option<Workspace> {
    match directories {
        [directory] => directory.workspace.take(),
        _ => None,
    }
}

/// Counts several roots in one checkout as one directory.
fn open_client_directories(base_workspace: &Workspace, roots: &ClientRoots) -> Result<Vec<ClientDirectory>> {
    let locations = match roots {
        ClientRoots::None => vec![("the working directory".to_owned(), std::env::current_dir().ok())],
        ClientRoots::Unavailable => Vec::new(),
        ClientRoots::Uris(uris) => uris.iter().map(|uri| (uri.clone(), parse_file_uri(uri))).collect(),
    };
    let mut directories = Vec::new();
    let mut worktree_roots = Vec::new();
    for (mut label, path) in locations {
        let mut workspace = None;
        if let Some(path) = path
            && path.is_dir()
        {
            label = path.display().to_string();
            workspace = open_adopted_directory(base_workspace, &path)?;
        }
        if let Some(checkout) = workspace.as_ref().and_then(Workspace::get_checkout) {
            if worktree_roots.contains(&checkout.worktree.root) {
                continue;
            }
            worktree_roots.push(checkout.worktree.root.clone());
        }
        directories.push(ClientDirectory { label, workspace });
    }
    Ok(directories)
}

fn open_adopted_directory(base_workspace: &Workspace, path: &Path) -> Result<Option<Workspace>> {
    let workspace = select_checkout_for_command(base_workspace.open_at(path)?)?;
    if let Some(Checkout { identity, .. }) = workspace.get_checkout()
        && has_history(&HubSnapshot::open(&workspace), &identity.project_key)
    {
        return Ok(Some(workspace));
    }
    Ok(None)
}

fn require_adopted_directory(base_workspace: &Workspace, path: &Path) -> Result<Workspace> {
    match open_adopted_directory(base_workspace, path).context("`project`")? {
        Some(workspace) => Ok(workspace),
        None => {
            let directory = ClientDirectory { label: path.display().to_string(), workspace: None };
            Err(create_selection_error(base_workspace, &[directory]))
        }
    }
}

fn create_selection_error(base_workspace: &Workspace, directories: &[ClientDirectory]) -> Error {
    let message = match directories {
        [] => "the client did not list its roots".to_owned(),
        [directory] => format!("{} is not in an adopted repo", directory.label),
        _ => {
            let labels = directories.iter().map(|directory| &directory.label).join(", ");
            format!("the client has several roots: {labels}")
        }
    };
    let mut error = Error::new_usage(message);
    let hub = base_workspace.get_hub();
    let project_keys = hub.get_diagnostics().ignore_failure(hub.list_active_projects()).unwrap_or_default();
    if !project_keys.is_empty() {
        let names =
            project_keys.iter().map(|key| format!("{} ({key})", read_project_name(hub, key))).join(", ");
        error =
            error.with_hint(format!("pass `project` with a checkout's absolute path, or one of: {names}"));
    }
    error.with_hint("the user adds a repo to the hub by running `director adopt` in it")
}

fn create_checkout_error(project_key: &ProjectKey, paths: &[PathBuf]) -> Error {
    let message = if paths.is_empty() {
        format!("{project_key} has no known checkout on this machine")
    } else {
        format!("{project_key} has several checkouts: {}", paths.iter().map(|path| path.display()).join(", "))
    };
    Error::new_usage(message).with_hint("pass `project` with the absolute path of one checkout")
}
