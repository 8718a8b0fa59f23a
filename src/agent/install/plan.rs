//! The file changes that `install` and `uninstall` compute before they write anything.

use std::fs;
use std::path::{Path, PathBuf};

use super::target::InstallTarget;
use crate::util::diagnostics::Diagnostics;
use crate::util::error::{Error, Result};
use crate::util::fs::{get_file_name, remove_file_if_exists, write_atomic_durable};

/// How far above a managed file a directory can be that director created for it.
const MAX_MANAGED_DIRECTORY_DEPTH: usize = 2;

#[derive(Debug)]
pub(crate) struct ClientPlan {
    /// `install` writes these, and `uninstall` removes them.
    pub(crate) managed_files: Vec<ManagedFile>,
    pub(crate) settings_change: Option<SettingsChange>,
}

impl ClientPlan {
    /// For a client whose settings path is a managed file. Fails if another program's file is at that path.
    pub(crate) fn for_hook_file_install(target: &InstallTarget, file_description: &str) -> Result<Self> {
        if target.settings_path.exists() && !target.has_managed_hooks() {
            let message = format!("{} is not director's {file_description}", target.settings_path.display());
            return Err(Error::new(message).with_hint("move that file to another path"));
        }
        Ok(Self { managed_files: target.client.generate_managed_files(target), settings_change: None })
    }

    /// Undoes [`Self::for_hook_file_install`], and keeps another program's file.
    pub(crate) fn for_hook_file_uninstall(target: &InstallTarget) -> Self {
        let mut managed_files = target.client.generate_managed_files(target);
        if !target.has_managed_hooks() {
            managed_files.retain(|file| file.path != target.settings_path);
        }
        Self { managed_files, settings_change: None }
    }
}

/// A file whose whole contents belong to director.
#[derive(Debug)]
pub(crate) struct ManagedFile {
    pub(crate) path: PathBuf,
    pub(crate) text: String,
}

impl ManagedFile {
    pub(crate) fn is_up_to_date(&self) -> bool {
        fs::read(&self.path).is_ok_and(|bytes| bytes == self.text.as_bytes())
    }

    pub(super) fn write_if_changed(&self) -> Result<()> {
        if self.is_up_to_date() {
            return Ok(());
        }
        write_atomic_durable(&self.path, self.text.as_bytes())
    }
}

/// A change to a file that director shares with the user.
#[derive(Debug)]
pub(crate) enum SettingsChange {
    Write { path: PathBuf, text: String },
    Remove { path: PathBuf },
}

impl SettingsChange {
    pub(super) fn apply(&self) -> Result<()> {
        match self {
            Self::Write { path, text } => write_atomic_durable(path, text.as_bytes()),
            Self::Remove { path } => remove_file_if_exists(path),
        }
    }
}

/// Removes `path`, and its empty parents up to the outermost one that is named after director.
pub(super) fn remove_file_and_empty_parents(path: &Path, diagnostics: &Diagnostics) -> Result<()> {
    remove_file_if_exists(path)?;
    let parents: Vec<&Path> = path.ancestors().skip(1).take(MAX_MANAGED_DIRECTORY_DEPTH).collect();
    let Some(last_index) = parents.iter().rposition(|parent| get_file_name(parent).starts_with("director"))
    else {
        return Ok(());
    };
    for parent in &parents[..=last_index] {
        // Fails while the directory contains other files.
        if diagnostics.ignore_failure(fs::remove_dir(parent)).is_none() {
            break;
        }
    }
    Ok(())
}
