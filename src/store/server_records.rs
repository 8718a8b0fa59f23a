//! The addresses at which `director ui` serves a hub, for the links in notifications.
//!
//! They are in the user's data directory, since agents write the hub and must not choose a link's target.

use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::dirs::AppDirectories;
use crate::model::event_id::EventId;
use crate::util::clock::Clock;
use crate::util::error::{Context, Result};
use crate::util::fs::{
    create_temp_file_for, format_read_error, format_write_error, ignore_not_found, list_json_files,
    read_json, remove_file_if_exists, serialize_json_line,
};
use crate::util::hash::compute_sha256_hex;

const HUB_HASH_LENGTH: usize = 16;

#[derive(Debug, Serialize, Deserialize)]
struct StoredRecord {
    #[serde(rename = "origin")]
    origin: String,
}

/// A record counts while its file is locked, which ends with the process however that ends.
#[derive(Debug)]
pub(crate) struct ServerRecord {
    _locked_file: File,
}

impl ServerRecord {
    /// `origin` is the scheme, host and port of the server.
    pub(crate) fn create(directories: &AppDirectories, origin: &str) -> Result<Self> {
        remove_stale_records(directories)?;
        let file_name = format!("{}.json", EventId::generate(Clock::System.get_time()));
        let path = get_record_directory(directories).join(file_name);
        let bytes = serialize_json_line(&StoredRecord { origin: origin.to_owned() })?;
        let mut temp_file = create_temp_file_for(&path)?;
        temp_file.write_all(&bytes).with_context(|| format_write_error(&path))?;
        temp_file.as_file().lock_shared().with_context(|| format!("cannot lock {}", path.display()))?;
        let locked_file = temp_file.persist(&path).with_context(|| format_write_error(&path))?;
        Ok(Self { _locked_file: locked_file })
    }
}

/// Returns the origin of the newest server of the hub that is still running.
pub(crate) fn find_server_origin(directories: &AppDirectories) -> Result<Option<String>> {
    let Some(path) = remove_stale_records(directories)?.pop() else {
        return Ok(None);
    };
    Ok(read_json::<StoredRecord>(&path)?.map(|record| record.origin))
}

/// Returns the paths of the remaining records, oldest first.
fn remove_stale_records(directories: &AppDirectories) -> Result<Vec<PathBuf>> {
    let mut remaining_paths = Vec::new();
    for path in list_json_files(&get_record_directory(directories))? {
        if is_locked(&path)? {
            remaining_paths.push(path);
        } else {
            remove_file_if_exists(&path)?;
        }
    }
    Ok(remaining_paths)
}

fn is_locked(path: &Path) -> Result<bool> {
    let file = ignore_not_found(File::open(path)).with_context(|| format_read_error(path))?;
    Ok(file.is_some_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock))))
}

fn get_record_directory(directories: &AppDirectories) -> PathBuf {
    let hub_path = directories.hub_directory.components().as_path();
    let hub_hash = compute_sha256_hex(hub_path.as_os_str().as_encoded_bytes());
    directories.data_directory.join("servers").join(&hub_hash[..HUB_HASH_LENGTH])
}
