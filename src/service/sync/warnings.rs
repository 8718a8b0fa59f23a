//! Reports what sync cannot resolve without the user.

use super::charters;
use crate::service::workspace::Workspace;
use crate::store::sync_state::find_connected_data_directory;
use crate::util::clock::SECONDS_PER_HOUR;
use crate::util::diagnostics::{Code, Diagnostic, Level};
use crate::util::error::{Error, Result};
use crate::util::text::{format_age, to_single_line};

/// Adds the result of [`get_sync_warnings`] to the workspace's diagnostics.
pub(crate) fn report_sync_warnings(workspace: &Workspace) {
    for warning in get_sync_warnings(workspace) {
        workspace.get_diagnostics().add(warning);
    }
}

/// Warns if the last sync is over an hour old, unless [`report_sync_warnings`] reports that sync is failing.
pub(crate) fn report_outdated_sync(workspace: &Workspace) {
    let store = workspace.get_sync_store();
    let Some(sync_time) = store.find_last_success_time() else {
        return;
    };
    let age_seconds = workspace.get_clock().get_age_seconds(sync_time);
    if i64::from(age_seconds) > SECONDS_PER_HOUR && store.load_failure().is_none() {
        let age = format_age(age_seconds);
        let message = format!("the last sync was {age}, so a question from another machine may be waiting");
        workspace.get_diagnostics().add(create_warning(message).with_hint("run `director sync`"));
    }
}

/// Returns a warning if sync is failing, and one for each event or charter that needs the user.
pub(crate) fn get_sync_warnings(workspace: &Workspace) -> Vec<Diagnostic> {
    let store = workspace.get_sync_store();
    let mut warnings = Vec::new();
    if !store.is_connected() {
        if let Err(error) = ensure_same_data_directory(workspace) {
            warnings.push(Diagnostic::from_error(Level::Warning, Code::Sync, &error));
        }
        return warnings;
    }
    if let Some(failure) = store.load_failure() {
        let age = format_age(workspace.get_clock().get_age_seconds(failure.first_failure_time));
        let message = format!("sync has been failing (it began {age}): {}", failure.last_error);
        warnings.push(create_warning(message).with_hint("`director sync` tries again"));
    }
    for (project_key, project) in store.load_state().projects {
        for (id, secret_description) in project.withheld_events {
            let message =
                format!("sync withholds {id} of {project_key}, which contains {secret_description}");
            let hint = format!("run `director redact {id}`, or `director sync --allow-secret {id}`");
            warnings.push(create_warning(message).with_hint(hint));
        }
        for id in project.edited_event_ids {
            let message =
                format!("{id} was edited in the log of {project_key}, and other machines keep the old text");
            let hint = format!("run `director redact {id}`, or delete the edited line and sync");
            warnings.push(create_warning(message).with_hint(hint));
        }
        if let Some(message) = project.charter_warning
            && charters::has_conflict_or_secret(workspace.get_hub(), &project_key)
        {
            warnings.push(create_warning(message));
        }
    }
    warnings
}

/// Fails if the hub is connected, but not in this process's data directory.
pub(super) fn ensure_same_data_directory(workspace: &Workspace) -> Result<()> {
    let directories = workspace.get_directories();
    if workspace.get_sync_store().is_connected() {
        return Ok(());
    }
    let Some(connected_directory) = find_connected_data_directory(workspace.get_hub(), directories) else {
        return Ok(());
    };
    let message = format!(
        "sync is off in this environment: its data directory is {}, but the hub was connected in {}",
        directories.data_directory.display(),
        connected_directory.display()
    );
    Err(Error::new_usage(to_single_line(&message))
        .with_hint("give XDG_DATA_HOME the same value in your terminal, editor and agent clients"))
}

pub(super) fn create_warning(message: String) -> Diagnostic {
    Diagnostic::new(Level::Warning, Code::Sync, message)
}
