//! The two kinds of directory that contain pending files, and the checks that make them trustworthy.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::model::event_id::EventId;
use crate::store::hub::Hub;
use crate::store::identity::pins::{create_state_directory, ensure_not_symlink, get_state_directory};
use crate::util::error::{Context, Error, Result};
use crate::util::fs::{
    create_private_directory, format_read_error, has_directory_entry, ignore_not_found, list_json_files,
    remove_file_if_exists,
};
use crate::util::hash::compute_sha256_hex;
use crate::util::lock::FileLock;

const HUB_HASH_LENGTH: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum DirectoryKind {
    /// Git can put files and symlinks here.
    Worktree,
    /// Other users can create entries next to it. It exists only while it has files.
    Temp,
}

/// Worktree directories sort first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct OutboxDirectory {
    kind: DirectoryKind,
    root: PathBuf,
    path: PathBuf,
}

impl OutboxDirectory {
    pub(super) fn in_worktree(root: &Path) -> Self {
        let path = get_state_directory(root).join("pending");
        Self { kind: DirectoryKind::Worktree, root: root.to_owned(), path }
    }

    /// Returns the directory of this user and `hub` in `temp_root`.
    pub(super) fn in_temp(temp_root: &Path, hub: &Hub) -> Self {
        let hub_hash =
            compute_sha256_hex(hub.get_root().components().as_path().as_os_str().as_encoded_bytes());
        let name = format!("director-pending-{}-{}", get_user_id(), &hub_hash[..HUB_HASH_LENGTH]);
        Self { kind: DirectoryKind::Temp, root: temp_root.to_owned(), path: temp_root.join(name) }
    }

    pub(super) fn get_root(&self) -> &Path {
        &self.root
    }

    pub(super) fn get_path(&self) -> &Path {
        &self.path
    }

    pub(super) fn get_file_path(&self, id: EventId) -> PathBuf {
        self.path.join(format!("{id}.json"))
    }

    pub(super) fn acquire_lock(&self, timeout: Duration) -> Result<FileLock> {
        self.create_if_missing()?;
        let lock_path = self.path.join(".lock");
        ensure_not_symlink(&lock_path)?;
        FileLock::acquire(&lock_path, timeout)
    }

    pub(super) fn create_if_missing(&self) -> Result<()> {
        if self.kind == DirectoryKind::Worktree {
            create_state_directory(&self.root)?;
        }
        create_private_directory(&self.path)?;
        self.ensure_trusted()
    }

    /// Lists all files, valid or not. Costs one system call if the directory does not exist.
    pub(super) fn list_files(&self) -> Result<Vec<PathBuf>> {
        let paths = list_json_files(&self.path)?;
        if !paths.is_empty() {
            self.ensure_trusted()?;
        }
        Ok(paths)
    }

    pub(super) fn remove_file(&self, id: EventId) -> Result<()> {
        let path = self.get_file_path(id);
        if !has_directory_entry(&path) {
            return Ok(());
        }
        self.ensure_trusted()?;
        remove_file_if_exists(&path)?;
        if self.kind == DirectoryKind::Temp {
            // Fails while the directory has other files.
            let _ = fs::remove_dir(&self.path);
        }
        Ok(())
    }

    /// Returns an error if another user or a checkout could have determined the directory's contents or location.
    pub(super) fn ensure_trusted(&self) -> Result<()> {
        ensure_not_symlink(&self.path)?;
        if self.kind == DirectoryKind::Worktree {
            return ensure_not_symlink(&get_state_directory(&self.root));
        }
        match ignore_not_found(self.path.symlink_metadata()).with_context(|| format_read_error(&self.path))? {
            Some(metadata) => self.ensure_private(&self.path, &metadata),
            None => Ok(()),
        }
    }

    /// In a temporary directory, returns an error unless only this user can access `path`, which has `metadata`.
    pub(super) fn ensure_private(&self, path: &Path, metadata: &Metadata) -> Result<()> {
        if self.kind == DirectoryKind::Temp && !is_private_to_user(metadata, get_user_id()) {
            let message = format!("{} belongs to another user, or other users can access it", path.display());
            return Err(Error::new(message).with_hint("remove it"));
        }
        Ok(())
    }
}

fn get_user_id() -> u32 {
    cfg_select! {
        unix => rustix::process::geteuid().as_raw(),
        _ => 0,
    }
}

#[cfg_attr(not(unix), expect(unused_variables))]
fn is_private_to_user(metadata: &Metadata, user_id: u32) -> bool {
    cfg_select! {
        unix => {
            use std::os::unix::fs::MetadataExt;
            metadata.uid() == user_id && metadata.mode() & 0o077 == 0
        }
        _ => true,
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn file_is_private_only_to_its_owner() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let metadata = file.as_file().metadata().unwrap();
        assert!(is_private_to_user(&metadata, get_user_id()));
        assert!(!is_private_to_user(&metadata, get_user_id() + 1));
    }
}
