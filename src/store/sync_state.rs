//! This machine's progress with the sync remote. Losing it costs one full comparison, and no data.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::hub::Hub;
use super::origin::RepoOrigin;
use crate::config::dirs::AppDirectories;
use crate::model::event_id::EventId;
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::util::error::{Error, Result};
use crate::util::fs::{
    remove_directory_if_exists, remove_file_if_exists, serialize_json_line, write_atomic_durable, write_json,
};
use crate::util::hash::compute_short_hash;

/// The name of a project's directory in the remote. It is the project's key on the machine that created it.
pub(crate) type RemoteDirectory = ProjectKey;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SyncState {
    /// Names this machine's files in the remote.
    #[serde(rename = "machine")]
    pub(crate) machine_id: String,
    /// The hub contains everything in this commit.
    #[serde(rename = "commit")]
    pub(crate) last_synced_commit: Option<String>,
    #[serde(rename = "projects")]
    pub(crate) projects: BTreeMap<ProjectKey, ProjectSyncState>,
    #[serde(rename = "keys")]
    pub(crate) project_key_by_directory: BTreeMap<RemoteDirectory, ProjectKey>,
    /// The content of each directory's `origin.json`.
    #[serde(rename = "origins")]
    pub(crate) origin_by_directory: BTreeMap<RemoteDirectory, RepoOrigin>,
    /// The hash of the activity file that was pushed last.
    #[serde(rename = "activity")]
    pub(crate) activity_hash: String,
    /// The hash of the branch records that were pushed last.
    #[serde(rename = "branches", skip_serializing_if = "String::is_empty")]
    pub(crate) branch_records_hash: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ProjectSyncState {
    /// The remote has every event in this prefix of the log, except `withheld_events`.
    #[serde(rename = "bytes")]
    pub(crate) synced_byte_count: u64,
    #[serde(rename = "checksum")]
    pub(crate) synced_checksum: u64,
    /// Each with a description of the secret that it contains.
    #[serde(rename = "held")]
    pub(crate) withheld_events: BTreeMap<EventId, String>,
    /// The workstream id that was pushed first for each branch.
    #[serde(rename = "claims")]
    pub(crate) workstream_by_branch: BTreeMap<String, WorkstreamId>,
    #[serde(rename = "charter_trouble")]
    pub(crate) charter_warning: Option<String>,
    #[serde(rename = "compare_all", skip_serializing_if = "std::ops::Not::not")]
    pub(crate) needs_full_comparison: bool,
    /// Withheld events that the user has allowed to be sent.
    #[serde(rename = "released", skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) released_event_ids: BTreeSet<EventId>,
    #[serde(rename = "released_charter", skip_serializing_if = "Option::is_none")]
    pub(crate) released_charter_sha256: Option<String>,
    /// Synced events whose line was then edited in the log. They are neither sent nor restored.
    #[serde(rename = "edited", skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) edited_event_ids: BTreeSet<EventId>,
}

impl SyncState {
    /// Returns the directory to which the project is pushed.
    pub(crate) fn get_remote_directory(&self, project_key: &ProjectKey) -> Option<&RemoteDirectory> {
        self.iter_remote_directories(project_key).next()
    }

    /// A project has several directories if two machines pushed it under different keys.
    pub(crate) fn iter_remote_directories(
        &self,
        project_key: &ProjectKey,
    ) -> impl Iterator<Item = &RemoteDirectory> {
        let mappings = self.project_key_by_directory.iter();
        mappings.filter(move |(_, mapped_key)| *mapped_key == project_key).map(|(directory, _)| directory)
    }
}

/// Stored outside the mirror, so that a damaged mirror can be recreated.
#[derive(Serialize, Deserialize)]
struct RemoteRecord {
    #[serde(rename = "url")]
    url: String,
}

/// Stored in the hub, so that a process with another `XDG_DATA_HOME` can detect the connection.
#[derive(PartialEq, Serialize, Deserialize)]
struct SyncLocation {
    #[serde(rename = "data_directory")]
    data_directory: PathBuf,
}

#[derive(Debug, Serialize, Deserialize)]
struct SyncSuccess {
    #[serde(rename = "at")]
    time: Timestamp,
}

/// Stored while sync is failing.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct SyncFailure {
    #[serde(rename = "failing_since")]
    pub(crate) first_failure_time: Timestamp,
    #[serde(rename = "error")]
    pub(crate) last_error: String,
}

/// The sync files of one hub. They are outside it, since agents write the hub and git's config can run commands.
#[derive(Debug)]
pub(crate) struct SyncStore<'a> {
    hub: &'a Hub,
    directory: PathBuf,
}

impl<'a> SyncStore<'a> {
    pub(crate) fn new(hub: &'a Hub, directories: &AppDirectories) -> Self {
        let hub_hash = compute_short_hash(&[&hub.get_root().components().as_path().to_string_lossy()]);
        Self { hub, directory: directories.data_directory.join("sync").join(hub_hash) }
    }

    pub(crate) fn get_mirror_directory(&self) -> PathBuf {
        self.directory.join("repo.git")
    }

    /// Locked by the sync that is running.
    pub(crate) fn get_lock_path(&self) -> PathBuf {
        self.directory.with_extension("lock")
    }

    /// Locked by the one background sync that waits for the running one.
    pub(crate) fn get_queue_lock_path(&self) -> PathBuf {
        self.directory.with_extension("queue")
    }

    pub(crate) fn get_merge_base_path(&self, project_key: &ProjectKey) -> PathBuf {
        self.get_merge_base_directory().join(format!("{project_key}.md"))
    }

    pub(crate) fn get_merge_base_history_path(&self, project_key: &ProjectKey) -> PathBuf {
        self.get_merge_base_directory().join(format!("{project_key}.json"))
    }

    fn get_merge_base_directory(&self) -> PathBuf {
        self.directory.join("charters")
    }

    fn get_state_path(&self) -> PathBuf {
        self.directory.join("state.json")
    }

    fn get_remote_record_path(&self) -> PathBuf {
        self.directory.join("remote.json")
    }

    fn get_success_path(&self) -> PathBuf {
        self.directory.join("succeeded.json")
    }

    fn get_failure_path(&self) -> PathBuf {
        self.directory.join("failing.json")
    }

    pub(crate) fn is_connected(&self) -> bool {
        self.get_state_path().exists()
    }

    /// Returns `None` if the record is missing or corrupt.
    pub(crate) fn load_remote_url(&self) -> Option<String> {
        let record: RemoteRecord = self.hub.read_optional_json(&self.get_remote_record_path())?;
        Some(record.url)
    }

    pub(crate) fn save_remote_url(&self, url: &str) -> Result<()> {
        let json = serialize_json_line(&RemoteRecord { url: url.to_owned() })?;
        write_atomic_durable(&self.get_remote_record_path(), &json)
    }

    pub(crate) fn load_state(&self) -> SyncState {
        if let Some(state) = self.hub.read_optional_json(&self.get_state_path()) {
            return state;
        }
        let machine_id = EventId::generate(self.hub.get_clock().get_time()).to_string();
        SyncState { machine_id, ..SyncState::default() }
    }

    pub(crate) fn save_state(&self, state: &SyncState) -> Result<()> {
        write_json(&self.get_state_path(), state)
    }

    /// Discards all progress, so that the next sync compares everything and overwrites nothing.
    pub(crate) fn reset_state(
        &self,
        project_key_by_directory: BTreeMap<RemoteDirectory, ProjectKey>,
    ) -> Result<SyncState> {
        remove_directory_if_exists(&self.get_merge_base_directory())?;
        self.reset_progress(project_key_by_directory)
    }

    /// As [`Self::reset_state`], but keeps the merge bases, so the remote must be the same one.
    pub(crate) fn reset_progress(
        &self,
        project_key_by_directory: BTreeMap<RemoteDirectory, ProjectKey>,
    ) -> Result<SyncState> {
        let SyncState { machine_id, projects, .. } = self.load_state();
        let mut state = SyncState { machine_id, project_key_by_directory, ..SyncState::default() };
        // What the user did is not progress, and a comparison cannot find it again.
        for (project_key, old_project) in projects {
            let project = state.projects.entry(project_key).or_default();
            project.released_event_ids = old_project.released_event_ids;
            project.released_charter_sha256 = old_project.released_charter_sha256;
            project.edited_event_ids = old_project.edited_event_ids;
            project.needs_full_comparison = true;
        }
        self.save_state(&state)?;
        Ok(state)
    }

    pub(crate) fn remove_all(&self) -> Result<()> {
        remove_directory_if_exists(&self.directory)
    }

    pub(crate) fn load_failure(&self) -> Option<SyncFailure> {
        self.hub.read_optional_json(&self.get_failure_path())
    }

    pub(crate) fn record_failure(&self, error: &Error) -> Result<()> {
        let first_failure_time = match self.load_failure() {
            Some(failure) => failure.first_failure_time,
            None => self.hub.get_clock().get_time(),
        };
        write_json(
            &self.get_failure_path(),
            &SyncFailure { first_failure_time, last_error: error.format_with_hints() },
        )
    }

    pub(crate) fn record_success(&self) -> Result<()> {
        write_json(&self.get_success_path(), &SyncSuccess { time: self.hub.get_clock().get_time() })?;
        remove_file_if_exists(&self.get_failure_path())
    }

    /// Returns when the last successful sync ended, or `None` if the hub is not connected.
    pub(crate) fn find_last_success_time(&self) -> Option<Timestamp> {
        let state_metadata = self.get_state_path().metadata().ok()?;
        if let Some(SyncSuccess { time }) = self.hub.read_optional_json(&self.get_success_path()) {
            return Some(time);
        }
        // Without the record, the last sync that changed the state is the best estimate.
        Timestamp::try_from(state_metadata.modified().ok()?).ok()
    }
}

/// Records in the hub that its sync files are in the data directory of `directories`.
pub(crate) fn save_sync_location(hub: &Hub, directories: &AppDirectories) -> Result<()> {
    let path = hub.get_sync_location_path();
    let location = SyncLocation { data_directory: directories.data_directory.clone() };
    if hub.read_optional_json::<SyncLocation>(&path).as_ref() == Some(&location) {
        return Ok(());
    }
    write_json(&path, &location)
}

/// Returns the data directory of the hub's last sync, if the hub is still connected there.
pub(crate) fn find_connected_data_directory(hub: &Hub, directories: &AppDirectories) -> Option<PathBuf> {
    let SyncLocation { data_directory } = hub.read_optional_json(&hub.get_sync_location_path())?;
    let recorded_directories = AppDirectories { data_directory, ..directories.clone() };
    if !SyncStore::new(hub, &recorded_directories).is_connected() {
        return None;
    }
    Some(recorded_directories.data_directory)
}
