//! Repairs the mirror during a sync. It is a cache, so it can always be fetched again.

use std::collections::BTreeMap;
use std::path::Path;

use super::failure::FailureCause;
use super::mirror::{MirrorRepo, ObjectFormat};
use super::sync_with_retries;
use crate::service::workspace::Workspace;
use crate::util::diagnostics::{Code, Diagnostic, Level};
use crate::util::error::{Error, Result};
use crate::util::fs::{get_file_name, list_directory, remove_file_if_exists};

/// `packed-refs.new` blocks a ref update as a lock does, and `.keep` excludes a pack from `git gc`.
const LOCK_FILE_SUFFIXES: [&str; 3] = [".lock", "packed-refs.new", ".keep"];
/// The length of the name of a directory of loose objects.
const OBJECT_DIRECTORY_NAME_LENGTH: usize = 2;

/// Syncs, and starts over with a new mirror if this one is the cause of a failure. Returns the transfers.
pub(super) fn sync_with_recovery(workspace: &Workspace, mirror: &MirrorRepo) -> Result<Vec<String>> {
    let mut transfers = Vec::new();
    let mut result = sync_with_retries(workspace, mirror, &mut transfers);
    if let Err(error) = &result
        && is_caused_by_damage(error, mirror)
    {
        result = sync_with_new_mirror(workspace, mirror, ObjectFormat::Sha1, &mut transfers);
        if result.is_ok() {
            let message = "the sync mirror was damaged, and has been fetched again";
            workspace.get_diagnostics().add(Diagnostic::new(Level::Notice, Code::Sync, message));
        }
    }
    // An empty remote reveals its object format only by refusing a push.
    if let Err(error) = &result
        && FailureCause::from_error(error) == FailureCause::ObjectFormatMismatch
    {
        let remote_format = mirror.read_object_format()?.get_other();
        result = sync_with_new_mirror(workspace, mirror, remote_format, &mut transfers);
    }
    result?;
    Ok(transfers)
}

fn is_caused_by_damage(error: &Error, mirror: &MirrorRepo) -> bool {
    FailureCause::from_error(error).can_result_from_damaged_mirror() && mirror.is_damaged()
}

fn sync_with_new_mirror(
    workspace: &Workspace,
    mirror: &MirrorRepo,
    object_format: ObjectFormat,
    transfers: &mut Vec<String>,
) -> Result<()> {
    // Keeps the merge bases. Without them, any edit of a charter would be a conflict.
    workspace.get_sync_store().reset_progress(BTreeMap::new())?;
    mirror.recreate_repository(object_format)?;
    sync_with_retries(workspace, mirror, transfers)
}

/// Removes git's lock files under `directory`, for either ref format.
pub(super) fn remove_lock_files(directory: &Path) -> Result<()> {
    for path in list_directory(directory)? {
        let name = get_file_name(&path);
        if LOCK_FILE_SUFFIXES.iter().any(|suffix| name.ends_with(suffix)) {
            remove_file_if_exists(&path)?;
        } else if name.len() != OBJECT_DIRECTORY_NAME_LENGTH && path.is_dir() && !path.is_symlink() {
            remove_lock_files(&path)?;
        }
    }
    Ok(())
}
