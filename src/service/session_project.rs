//! Keeps a session in its own project when its working directory is in another repo.

use super::workspace::Workspace;
use crate::git::repo::GitWorktree;
use crate::model::names::SessionId;
use crate::store::fleet::session_home::{SessionHome, read_session_home, remove_session_home};
use crate::store::identity::Checkout;
use crate::store::identity::project_key::has_project_key;
use crate::util::error::Result;

/// For a command of an agent session in a nested repo, selects the enclosing checkout of the session's project.
///
/// A command in any other repo applies to that repo, since the agent has changed to it in order to run it.
pub(crate) fn select_checkout_for_command(workspace: Workspace) -> Result<Workspace> {
    let Some(session_id) = workspace.get_agent_session_id() else {
        return Ok(workspace);
    };
    let home = read_session_home(workspace.get_hub(), session_id);
    if is_at_home(&workspace, home.as_ref()) {
        return Ok(workspace);
    }
    match find_enclosing_checkout(&workspace, home.as_ref())? {
        Some(checkout) => Ok(workspace.with_checkout(checkout)),
        None => Ok(workspace),
    }
}

/// For a hook of a running session, selects a checkout of the project in which the session started.
pub(crate) fn select_checkout_for_hook(workspace: Workspace, session_id: &SessionId) -> Result<Workspace> {
    let Some(home) = read_session_home(workspace.get_hub(), session_id) else {
        return Ok(workspace);
    };
    if is_at_home(&workspace, Some(&home)) {
        return Ok(workspace);
    }
    if let Some(checkout) = find_enclosing_checkout(&workspace, Some(&home))? {
        return Ok(workspace.with_checkout(checkout));
    }
    if let Some(checkout) = Checkout::discover(workspace.get_hub(), &home.worktree_root)?
        && checkout.worktree.root == home.worktree_root
    {
        return Ok(workspace.with_checkout(checkout));
    }
    Ok(workspace)
}

/// For a session that starts or resumes, selects its working directory, unless that is nested in its project.
pub(crate) fn select_checkout_for_start(workspace: Workspace, session_id: &SessionId) -> Result<Workspace> {
    let hub = workspace.get_hub();
    let Some(home) = read_session_home(hub, session_id) else {
        return Ok(workspace);
    };
    if is_at_home(&workspace, Some(&home)) {
        return Ok(workspace);
    }
    if let Some(checkout) = find_enclosing_checkout(&workspace, Some(&home))? {
        return Ok(workspace.with_checkout(checkout));
    }
    hub.get_diagnostics().ignore_failure(remove_session_home(hub, session_id));
    Ok(workspace)
}

fn is_at_home(workspace: &Workspace, home: Option<&SessionHome>) -> bool {
    home.is_some_and(|home| workspace.get_checkout_for_project(&home.project_key).is_some())
}

/// Finds the checkout of the session's project that contains the current repo. If no hook has recorded that
/// project, it is the nearest adopted superproject of a submodule that is not adopted.
fn find_enclosing_checkout(workspace: &Workspace, home: Option<&SessionHome>) -> Result<Option<Checkout>> {
    let hub = workspace.get_hub();
    let Some(Checkout { worktree, .. }) = workspace.get_checkout() else {
        return Ok(None);
    };
    let is_adopted = workspace.get_adopted_checkout().is_some();
    if is_adopted && home.is_none() {
        return Ok(None);
    }
    for enclosing in list_enclosing_worktrees(worktree) {
        let is_submodule = worktree.common_directory.starts_with(enclosing.git_directory.join("modules"));
        // An adopted repo that is merely stored inside another is as independent as one beside it.
        let is_candidate = match home {
            Some(home) => {
                (is_submodule || !is_adopted) && has_project_key(hub, &enclosing, &home.project_key)
            }
            None => is_submodule,
        };
        if is_candidate
            && let Some(checkout) = Checkout::discover(hub, &enclosing.root)?
            && hub.has_project(&checkout.identity.project_key)
        {
            return Ok(Some(checkout));
        }
    }
    Ok(None)
}

/// Lists the worktrees that contain `worktree`, innermost first.
fn list_enclosing_worktrees(worktree: &GitWorktree) -> Vec<GitWorktree> {
    let mut worktrees = Vec::new();
    let mut root = worktree.root.clone();
    while let Some(enclosing) = root.parent().and_then(GitWorktree::discover) {
        root.clone_from(&enclosing.root);
        worktrees.push(enclosing);
    }
    worktrees
}
