//! The format of a pending file: `[provenance hash, operation, copy locations]`.
//!
//! The hash covers the file's own inode and birth time, which nobody can know in advance. A file that
//! arrived through git or an archive is therefore never applied.

use std::fs::Metadata;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::directory::OutboxDirectory;
use super::operation::HubOperation;
use crate::model::event_id::EventId;
use crate::store::hub::Hub;
use crate::store::identity::pins::ensure_not_symlink;
use crate::util::error::{Context, Error, Result};
use crate::util::fs::{
    create_temp_file_for, format_read_error, format_write_error, get_file_name, open_regular_file,
    serialize_json_line, sync_parent_directory,
};
use crate::util::hash::compute_sha256_hex;
use crate::util::limits::MAX_SETTINGS_BYTES;

/// Where the writer put its copies, so that a process that finds one of them can remove all.
///
/// Only the roots are stored, so a sandboxed writer cannot name another file for removal.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct CopyLocations {
    #[serde(rename = "root")]
    root: String,
    #[serde(rename = "temp", default)]
    temp_roots: Vec<String>,
}

impl CopyLocations {
    pub(super) fn new(worktree_directory: &OutboxDirectory, temp_directories: &[OutboxDirectory]) -> Self {
        Self {
            root: format_root(worktree_directory),
            temp_roots: temp_directories.iter().map(format_root).collect(),
        }
    }

    pub(super) fn get_root(&self) -> PathBuf {
        PathBuf::from(&self.root)
    }

    pub(super) fn list_directories(&self, hub: &Hub) -> Vec<OutboxDirectory> {
        let mut directories = vec![OutboxDirectory::in_worktree(Path::new(&self.root))];
        for temp_root in &self.temp_roots {
            directories.push(OutboxDirectory::in_temp(Path::new(temp_root), hub));
        }
        directories
    }
}

/// A path that is not UTF-8 must not make the write fail.
fn format_root(directory: &OutboxDirectory) -> String {
    directory.get_root().to_string_lossy().into_owned()
}

/// Format version 1 has no locations.
#[derive(Debug, Deserialize)]
struct StoredFile(String, HubOperation, #[serde(default)] Option<CopyLocations>);

#[derive(Debug)]
pub(super) struct PendingFile {
    pub(super) operation: HubOperation,
    pub(super) locations: CopyLocations,
    pub(super) written_at: SystemTime,
}

/// Returns the id in the name of `path`, if it is spelled as director writes it.
pub(super) fn parse_file_id(path: &Path) -> Option<EventId> {
    let file_stem = get_file_name(path).strip_suffix(".json")?;
    EventId::parse(file_stem).filter(|id| id.to_string() == file_stem)
}

pub(super) fn write_pending_file(
    hub: &Hub,
    directory: &OutboxDirectory,
    id: EventId,
    operation: &HubOperation,
    locations: &CopyLocations,
) -> Result<()> {
    directory.create_if_missing()?;
    let path = directory.get_file_path(id);
    let mut temp_file = create_temp_file_for(&path)?;
    // A delivery removes an empty temporary directory, so it may have been replaced since the first check.
    directory.ensure_trusted()?;
    let provenance_hash = compute_provenance_hash(hub, &temp_file.as_file().metadata()?);
    let json = serialize_json_line(&(provenance_hash, operation, locations))?;
    if json.len() > MAX_SETTINGS_BYTES {
        let message = format!("the write has {} bytes, over the limit of {MAX_SETTINGS_BYTES}", json.len());
        return Err(Error::new(message));
    }
    temp_file.write_all(&json).with_context(|| format_write_error(&path))?;
    temp_file.as_file().sync_all().with_context(|| format_write_error(&path))?;
    temp_file.persist(&path)?;
    // The file is already visible, so a failure here must not be reported as a failed write.
    hub.get_diagnostics().ignore_failure(sync_parent_directory(&path));
    Ok(())
}

/// Returns an error unless director wrote the file with this `id` in `directory`, for `hub`.
pub(super) fn read_pending_file(hub: &Hub, directory: &OutboxDirectory, id: EventId) -> Result<PendingFile> {
    let path = directory.get_file_path(id);
    ensure_not_symlink(&path)?;
    let (file, metadata) = open_regular_file(&path).with_context(|| format_read_error(&path))?;
    directory.ensure_private(&path, &metadata)?;
    let mut json = Vec::new();
    file.take(MAX_SETTINGS_BYTES as u64).read_to_end(&mut json).with_context(|| format_read_error(&path))?;
    let StoredFile(provenance_hash, operation, locations) =
        serde_json::from_slice(&json).with_context(|| format!("{} is corrupt", path.display()))?;
    if provenance_hash != compute_provenance_hash(hub, &metadata) || !operation.has_consistent_project_key() {
        return Err(Error::new(format!("{} was not written there for this hub", path.display())));
    }
    let locations = locations.unwrap_or_else(|| CopyLocations::new(directory, &[]));
    Ok(PendingFile { operation, locations, written_at: metadata.modified()? })
}

fn compute_provenance_hash(hub: &Hub, metadata: &Metadata) -> String {
    let inode = cfg_select! {
        unix => std::os::unix::fs::MetadataExt::ino(metadata),
        _ => 0,
    };
    let birth_time = match metadata.created() {
        Ok(time) => Timestamp::try_from(time).unwrap_or_default(),
        Err(_) => Timestamp::UNIX_EPOCH,
    };
    let hub_root = hub.get_root().components().as_path();
    compute_sha256_hex(format!("{inode} {} {}", birth_time.as_nanosecond(), hub_root.display()))
}
