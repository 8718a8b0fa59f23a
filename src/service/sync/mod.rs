//! Exchanges the hub with other machines through a git remote. `docs/sync.md` has the layout.
//!
//! An attempt applies the remote's new files, then pushes one commit on top of them. It saves its progress
//! only at the end, and every step is idempotent, so an interruption loses nothing.

mod attempt;
mod branches;
mod charter_history;
mod charters;
mod events;
mod failure;
mod handoffs;
mod merged_projects;
mod mirror;
mod projects;
pub(crate) mod purge;
mod recovery;
mod warnings;
mod withheld;
mod workstreams;

use std::collections::BTreeMap;
use std::time::Duration;

use self::attempt::run_attempt;
use self::failure::{FailureCause, PushRaceError, add_failure_context, add_failure_hint};
use self::mirror::{Interaction, MirrorRepo};
use self::recovery::sync_with_recovery;
use self::warnings::ensure_same_data_directory;
pub(crate) use self::warnings::{get_sync_warnings, report_outdated_sync, report_sync_warnings};
pub(crate) use self::withheld::release_withheld_item;
use super::background::{BackgroundJob, spawn_job};
use super::workspace::Workspace;
use crate::store::last_sync::record_last_sync;
use crate::store::sync_state::save_sync_location;
use crate::util::diagnostics::Code;
use crate::util::error::{Context, Error, Result, WithHint};
use crate::util::fs::remove_directory_if_exists;
use crate::util::lock::FileLock;

const MAX_PUSH_ATTEMPTS: usize = 8;
const SYNC_LOCK_TIMEOUT: Duration = Duration::from_mins(5);

fn acquire_sync_lock(workspace: &Workspace) -> Result<FileLock> {
    FileLock::acquire(&workspace.get_sync_store().get_lock_path(), SYNC_LOCK_TIMEOUT)
}

/// `remote` is a URL, or a path relative to the working directory.
pub(crate) fn connect_remote(workspace: &Workspace, remote: &str) -> Result<()> {
    let _lock = acquire_sync_lock(workspace)?;
    let url = match std::fs::canonicalize(workspace.get_working_directory().join(remote)) {
        Ok(path) => path.to_string_lossy().into_owned(),
        Err(_) => remote.to_owned(),
    };
    MirrorRepo::new(workspace, Interaction::Interactive)
        .connect_remote(&url)
        .context("the remote was not connected")
        .with_hint("check that `git ls-remote` can read it")?;
    // This remote may lack what was exchanged with the previous one.
    workspace.get_sync_store().reset_state(BTreeMap::new())?;
    Ok(())
}

pub(crate) fn disconnect_remote(workspace: &Workspace) -> Result<()> {
    ensure_same_data_directory(workspace)?;
    let _lock = acquire_sync_lock(workspace)?;
    let hub = workspace.get_hub();
    if workspace.get_sync_store().is_connected() {
        for project_key in hub.list_projects()? {
            record_last_sync(hub, &project_key)?;
        }
    }
    remove_directory_if_exists(&hub.get_machine_directory())?;
    workspace.get_sync_store().remove_all()
}

fn require_connection(workspace: &Workspace) -> Result<()> {
    ensure_same_data_directory(workspace)?;
    if workspace.get_sync_store().is_connected() {
        return Ok(());
    }
    Err(Error::new_usage("this hub is not connected").with_hint("run `director sync init REMOTE`"))
}

/// Returns a description of each transfer.
pub(crate) fn run_sync(workspace: &Workspace) -> Result<Vec<String>> {
    require_connection(workspace)?;
    let _lock = acquire_sync_lock(workspace)?;
    let transfers = sync_and_record_result(workspace, Interaction::Interactive)?;
    report_sync_warnings(workspace);
    Ok(transfers)
}

pub(crate) fn spawn_sync_if_enabled(workspace: &Workspace) {
    if let Err(error) = ensure_same_data_directory(workspace) {
        workspace.get_diagnostics().add_warning(Code::Sync, &error);
    }
    if workspace.get_sync_store().is_connected()
        && let Ok(config) = workspace.load_config()
        && config.sync.auto != Some(false)
    {
        spawn_job(workspace, BackgroundJob::Sync);
    }
}

/// At most one sync runs and one waits. The waiting one covers the requests of all others.
pub(crate) fn run_background_sync(workspace: &Workspace) -> Result<()> {
    let Some(queue_lock) = FileLock::try_acquire(&workspace.get_sync_store().get_queue_lock_path())? else {
        return Ok(());
    };
    let _lock = acquire_sync_lock(workspace)?;
    drop(queue_lock);
    sync_and_record_result(workspace, Interaction::Background)?;
    Ok(())
}

fn sync_and_record_result(workspace: &Workspace, interaction: Interaction) -> Result<Vec<String>> {
    let store = workspace.get_sync_store();
    let location_result = save_sync_location(workspace.get_hub(), workspace.get_directories());
    workspace.get_diagnostics().ignore_failure(location_result);
    let mirror = MirrorRepo::new(workspace, interaction);
    let result = sync_with_recovery(workspace, &mirror).map_err(add_failure_hint);
    match &result {
        Ok(_) => store.record_success()?,
        Err(error) => store.record_failure(error)?,
    }
    result.map_err(add_failure_context)
}

/// Appends a description of each completed transfer to `transfers`.
fn sync_with_retries(workspace: &Workspace, mirror: &MirrorRepo, transfers: &mut Vec<String>) -> Result<()> {
    mirror.remove_stale_locks();
    let last_synced_commit = workspace.get_sync_store().load_state().last_synced_commit;
    let mut remote_head = mirror.fetch_head(last_synced_commit.as_deref())?;
    let mut attempt_count = 0;
    loop {
        attempt_count += 1;
        let Err(error) = run_attempt(workspace, mirror, remote_head.as_deref(), transfers) else {
            return Ok(());
        };
        // Only a push that lost a race can succeed on retry.
        match mirror.fetch_head(remote_head.as_deref()) {
            Ok(new_head) if new_head != remote_head => remote_head = new_head,
            _ => return Err(error),
        }
        if attempt_count == MAX_PUSH_ATTEMPTS {
            if FailureCause::from_error(&error) == FailureCause::RefConflict {
                return Err(PushRaceError { attempt_count }.into());
            }
            return Err(error);
        }
    }
}
