//! The worktree's `.director/` directory, through which director and Go Director agree on names.

use std::path::{Path, PathBuf};

use super::cache::IdentityCache;
use crate::git::repo::GitWorktree;
use crate::model::names::{WorkstreamId, is_valid_name};
use crate::util::error::{Error, Result};
use crate::util::fs::{create_private_directory, has_directory_entry, read_text, write_atomic};
use crate::util::limits::KIB;

const MAX_PIN_BYTES: usize = KIB;

#[derive(Clone, Copy, Debug)]
pub(super) enum PinFile {
    ProjectKey,
    WorkstreamId,
}

/// A pin file, with the value that it had when it was read.
#[derive(Debug)]
pub(super) struct Pin {
    file_name: &'static str,
    value: Option<String>,
}

impl Pin {
    pub(super) fn read(worktree: &GitWorktree, file: PinFile) -> Self {
        let file_name = match file {
            PinFile::ProjectKey => "repo-key",
            PinFile::WorkstreamId => "workstream-id",
        };
        let value = match read_text(&get_state_directory(&worktree.root).join(file_name), MAX_PIN_BYTES) {
            Ok(Some(text)) => Some(text.trim().to_owned()),
            Ok(None) | Err(_) => None,
        };
        Self { file_name, value }
    }

    pub(super) fn get_value(&self) -> Option<&str> {
        self.value.as_deref()
    }

    /// Returns whether the value is a valid name that did not arrive through git. Caches the result.
    pub(super) fn check_trust(&self, worktree: &GitWorktree, cache: &mut IdentityCache) -> bool {
        match &self.value {
            Some(value) => is_valid_name(value) && self.check_untracked(worktree, cache, value),
            None => false,
        }
    }

    /// Writes `new_value`, unless that would modify a file that git tracks.
    pub(super) fn write_value(
        &self,
        worktree: &GitWorktree,
        cache: &mut IdentityCache,
        new_value: &str,
    ) -> Result<()> {
        if let Some(old_value) = &self.value
            && (old_value == new_value || !self.check_untracked(worktree, cache, old_value))
        {
            return Ok(());
        }
        let path = create_state_directory(&worktree.root)?.join(self.file_name);
        write_atomic(&path, format!("{new_value}\n").as_bytes())
    }

    fn check_untracked(&self, worktree: &GitWorktree, cache: &mut IdentityCache, value: &str) -> bool {
        if let Some(&is_untracked) = cache.pin_trust_cache.get(value) {
            return is_untracked;
        }
        // A failure of git, such as that of its `safe.directory` check, is no result and is not cached.
        let Ok(is_untracked) = self.is_untracked_file(worktree) else {
            return false;
        };
        cache.pin_trust_cache.insert(value.to_owned(), is_untracked);
        is_untracked
    }

    fn is_untracked_file(&self, worktree: &GitWorktree) -> Result<bool> {
        let directory = get_state_directory(&worktree.root);
        let is_submodule = directory.join(".git").exists();
        // Without git's index, nothing shows whether jj tracks the file.
        if !worktree.has_dot_git
            || is_submodule
            || directory.is_symlink()
            || directory.join(self.file_name).is_symlink()
        {
            return Ok(false);
        }
        let pathspec = format!(":(icase).director/{}", self.file_name);
        let tracked_files = worktree.create_git_runner().run_for_text(["ls-files", "--", &pathspec])?;
        Ok(tracked_files.is_empty())
    }
}

/// Returns the id of the workstream that `worktree` had last, without checking whether it can be trusted.
pub(in crate::store) fn read_pinned_workstream(worktree: &GitWorktree) -> Option<WorkstreamId> {
    Pin::read(worktree, PinFile::WorkstreamId).value.map(WorkstreamId::new)
}

pub(in crate::store) fn get_state_directory(root: &Path) -> PathBuf {
    root.join(".director")
}

/// Creates the directory, with a `.gitignore` that hides it from git.
pub(in crate::store) fn create_state_directory(root: &Path) -> Result<PathBuf> {
    let directory = get_state_directory(root);
    create_private_directory(&directory)?;
    ensure_not_symlink(&directory)?;
    let gitignore_path = directory.join(".gitignore");
    if !has_directory_entry(&gitignore_path) {
        write_atomic(&gitignore_path, b"*\n")?;
    }
    Ok(directory)
}

/// A symlink could have arrived through git, and could point anywhere.
pub(in crate::store) fn ensure_not_symlink(path: &Path) -> Result<()> {
    if path.is_symlink() {
        return Err(Error::new(format!("{} is a symlink", path.display())).with_hint("remove it"));
    }
    Ok(())
}
