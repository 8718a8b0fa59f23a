//! Maps the remote's project directories to the hub's projects, by the repo that each records.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use super::attempt::SyncAttempt;
use crate::git::repo::GitWorktree;
use crate::model::event_id::EventId;
use crate::model::names::ProjectKey;
use crate::model::scope::WorkstreamFilter;
use crate::service::workspace::Workspace;
use crate::store::fleet::scan::scan_fleet;
use crate::store::hub::{Hub, ORIGIN_FILE};
use crate::store::identity::Checkout;
use crate::store::identity::project_key::{find_repo_key, has_project_key, record_origin};
use crate::store::origin::matching::{RepoMatcher, derive_unused_key};
use crate::store::origin::{RepoOrigin, find_project_with_common_origin, merge_origin, read_origin};
use crate::store::project::merges::has_same_ledger;
use crate::store::search::remove_search_index;
use crate::store::sync_state::RemoteDirectory;
use crate::util::error::{Context, Result};
use crate::util::fs::{
    create_private_directory, get_file_name, ignore_not_found, list_directory, read_bounded,
    serialize_json_line,
};
use crate::util::sanitize::trim_line;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum DirectoryMapping {
    Complete,
    /// A project that was synced before has gained a directory.
    RequiresFullSync,
}

/// Assigns a local project to each directory whose `origin.json` is among the incoming files.
pub(super) fn map_remote_directories(attempt: &mut SyncAttempt) -> Result<DirectoryMapping> {
    let workspace = attempt.workspace;
    let hub = workspace.get_hub();
    let checked_out_keys = record_origins_of_checkouts(workspace)?;
    let state = &mut attempt.state;
    let mut mapping = DirectoryMapping::Complete;
    for (path, content) in &attempt.incoming_files {
        let Some(directory) = parse_origin_path(path) else {
            continue;
        };
        let origin = serde_json::from_slice::<RepoOrigin>(content).unwrap_or_default().into_shared();
        let old_key = state.project_key_by_directory.get(&directory).cloned();
        let project_key = match &old_key {
            Some(old_key) if checked_out_keys.contains(old_key) => old_key.clone(),
            Some(old_key) => merge_into_matching_project(workspace, old_key, &origin)?,
            None => {
                RepoMatcher::for_synced_repo(hub, origin.clone()).allocate_project_key(directory.clone())?
            }
        };
        if old_key.as_ref() != Some(&project_key)
            && state.last_synced_commit.is_some()
            && state.get_remote_directory(&project_key).is_some()
        {
            mapping = DirectoryMapping::RequiresFullSync;
        }
        create_private_directory(&hub.get_project_directory(&project_key))?;
        merge_origin(hub, &project_key, &origin)?;
        // A project that was merged can have had several directories.
        for mapped_key in state.project_key_by_directory.values_mut() {
            if old_key.as_ref() == Some(mapped_key) {
                mapped_key.clone_from(&project_key);
            }
        }
        state.project_key_by_directory.insert(directory.clone(), project_key);
        state.origin_by_directory.insert(directory, origin);
    }
    // A project that was deleted by hand is restored, since the remote is also a backup.
    for project_key in state.project_key_by_directory.values() {
        create_private_directory(&hub.get_project_directory(project_key))?;
    }
    Ok(mapping)
}

fn parse_origin_path(path: &str) -> Option<RemoteDirectory> {
    let directory = path.strip_prefix("projects/")?.strip_suffix(ORIGIN_FILE)?.strip_suffix('/')?;
    RemoteDirectory::parse(directory)
}

/// Returns the projects that have or had a checkout on this machine. Their keys must remain valid.
///
/// Go Director records no origin, and a remote can change, so each origin is refreshed from its checkouts.
fn record_origins_of_checkouts(workspace: &Workspace) -> Result<BTreeSet<ProjectKey>> {
    let hub = workspace.get_hub();
    let mut project_keys = BTreeSet::new();
    let mut worktree_by_repo = BTreeMap::new();
    for record in scan_fleet(hub, &WorkstreamFilter::All)?.local_workstreams.into_values() {
        let Some(root) = record.get_worktree_root() else {
            continue;
        };
        if let Some(project_key) = &record.project_key
            && let Some(worktree) = GitWorktree::discover(root)
        {
            project_keys.extend(hub.get_diagnostics().ignore_failure(find_repo_key(
                hub,
                &worktree,
                project_key,
            )));
            worktree_by_repo.insert((project_key.clone(), worktree.common_directory.clone()), worktree);
        }
        project_keys.extend(record.project_key);
    }
    if let Some(Checkout { identity, repo_key, worktree, .. }) = workspace.get_adopted_checkout() {
        project_keys.extend([identity.project_key.clone(), repo_key.clone()]);
        worktree_by_repo
            .insert((identity.project_key.clone(), worktree.common_directory.clone()), worktree.clone());
    }
    for ((project_key, _), worktree) in &worktree_by_repo {
        workspace.get_diagnostics().ignore_failure(record_origin_if_member(hub, project_key, worktree));
    }
    Ok(project_keys)
}

/// A recorded directory may since contain another repo, or a copy that was pointed at another remote.
fn record_origin_if_member(hub: &Hub, project_key: &ProjectKey, worktree: &GitWorktree) -> Result<()> {
    if hub.has_project(project_key)
        && has_project_key(hub, worktree, project_key)
        && let Some(checkout) = Checkout::discover(hub, &worktree.root)?
        && checkout.identity.project_key == *project_key
    {
        return record_origin(hub, &checkout.repo_key, worktree);
    }
    Ok(())
}

/// A project that was only received can turn out to be a repo that the hub has under another key.
/// Merges it into that project if so, and returns the key that now applies.
fn merge_into_matching_project(
    workspace: &Workspace,
    project_key: &ProjectKey,
    origin: &RepoOrigin,
) -> Result<ProjectKey> {
    let hub = workspace.get_hub();
    if let Some(matching_key) = find_project_with_common_origin(hub, origin, project_key)?
        && !has_same_ledger(hub, project_key, &matching_key)
    {
        merge_project(workspace, project_key, &matching_key)?;
        return Ok(matching_key);
    }
    Ok(project_key.clone())
}

/// Appends the source's events to the target, and moves its files to the target's backups, which redaction covers.
fn merge_project(workspace: &Workspace, source_key: &ProjectKey, target_key: &ProjectKey) -> Result<()> {
    let hub = workspace.get_hub();
    let source_writer = workspace.lock_log(source_key)?;
    let source_paths = source_writer.get_paths();
    merge_origin(hub, target_key, &read_origin(hub, source_key))?;
    let lines = read_bounded(&source_paths.log_path, usize::MAX)?.unwrap_or_default();
    workspace.lock_log(target_key)?.append_lines(&[trim_line(&lines), b"\n"].concat())?;

    let backup_directory = hub.get_log_paths(target_key).backup_directory;
    let name_prefix = format!("{}.merged.", EventId::generate(workspace.get_clock().get_time()));
    create_private_directory(&backup_directory)?;
    for directory in [&source_paths.backup_directory, &hub.get_project_directory(source_key)] {
        move_directory_contents(directory, &backup_directory, &name_prefix)
            .with_context(|| format!("cannot move {source_key} into {}", backup_directory.display()))?;
    }
    remove_search_index(source_paths)
}

fn move_directory_contents(
    source_directory: &Path,
    target_directory: &Path,
    name_prefix: &str,
) -> Result<()> {
    for path in list_directory(source_directory)? {
        fs::rename(&path, target_directory.join(format!("{name_prefix}{}", get_file_name(&path))))?;
    }
    ignore_not_found(fs::remove_dir(source_directory))?;
    Ok(())
}

/// Assigns a remote directory to each project, and stages each `origin.json` that lacks some evidence.
pub(super) fn stage_origins(attempt: &mut SyncAttempt) -> Result<()> {
    let hub = attempt.workspace.get_hub();
    let state = &mut attempt.state;
    for project_key in hub.list_projects()? {
        if state.get_remote_directory(&project_key).is_some() {
            continue;
        }
        let origin = read_origin(hub, &project_key);
        let location = origin.get_primary_location().unwrap_or(&state.machine_id);
        let directory = derive_unused_key(&project_key, location, |directory| {
            state.project_key_by_directory.contains_key(directory)
        })?;
        state.project_key_by_directory.insert(directory, project_key);
    }
    for (directory, project_key) in &state.project_key_by_directory {
        let pushed_origin = state.origin_by_directory.get(directory);
        let mut origin = pushed_origin.cloned().unwrap_or_default();
        origin.merge(&read_origin(hub, project_key).into_shared());
        if pushed_origin == Some(&origin) {
            continue;
        }
        attempt
            .outgoing_files
            .insert(format!("projects/{directory}/{ORIGIN_FILE}"), serialize_json_line(&origin)?);
        state.origin_by_directory.insert(directory.clone(), origin);
    }
    Ok(())
}
