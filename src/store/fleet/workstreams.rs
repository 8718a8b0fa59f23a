//! The record of each workstream. Sync also pushes these to the remote.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::roots::index_worktree_root;
use super::sanitize_file_name;
use crate::model::event_id::EventId;
use crate::model::names::{ProjectKey, SessionId, WorkstreamId, optional_project_key};
use crate::store::hub::Hub;
use crate::store::identity::WorkstreamIdentity;
use crate::util::error::Result;
use crate::util::fs::{list_json_files, remove_file_if_exists, write_json};
use crate::util::hash::compute_short_hash;
use crate::util::stored_path::StoredPath;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct WorkstreamRecord {
    #[serde(rename = "workstream")]
    pub(crate) workstream_id: WorkstreamId,
    #[serde(rename = "repo_key", with = "optional_project_key")]
    pub(crate) project_key: Option<ProjectKey>,
    /// Empty if unknown.
    #[serde(rename = "branch")]
    pub(crate) branch: String,
    /// Empty if unknown, and in the remote.
    #[serde(rename = "dir")]
    pub(crate) worktree_root: String,
    /// Set only if the path is not UTF-8, in which case `worktree_root` is lossy.
    #[serde(rename = "dir_bytes", skip_serializing_if = "Option::is_none")]
    pub(crate) exact_worktree_root: Option<StoredPath>,
    #[serde(rename = "heartbeat")]
    pub(crate) last_heartbeat: Timestamp,
    #[serde(rename = "closed")]
    pub(crate) completion: Option<WorkstreamCompletion>,
    /// Earlier ids of this checkout, which sync replaced.
    #[serde(rename = "aliases")]
    pub(crate) aliases: Vec<WorkstreamId>,
    /// Set only in another machine's records. For local ones it is derived.
    #[serde(rename = "is_gone")]
    pub(crate) is_gone: bool,
    /// When the branch was merged, in Unix milliseconds. Set only in another machine's records.
    #[serde(rename = "merged_ms", skip_serializing_if = "Option::is_none")]
    pub(crate) merge_time: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct WorkstreamCompletion {
    #[serde(rename = "at")]
    pub(crate) completed_at: Timestamp,
    /// A later event reactivates the workstream.
    #[serde(rename = "after")]
    pub(crate) last_event_id: EventId,
    /// These sessions keep running hooks after the completion, which must not reactivate the workstream.
    #[serde(rename = "sessions")]
    pub(crate) session_ids: Vec<SessionId>,
    /// Heartbeats of other machines that were known at the completion, but are later by their clocks.
    #[serde(rename = "seen_heartbeats", skip_serializing_if = "Vec::is_empty")]
    pub(crate) seen_heartbeats: Vec<Timestamp>,
}

impl WorkstreamCompletion {
    pub(crate) fn is_after_heartbeat(&self, heartbeat: Timestamp) -> bool {
        heartbeat <= self.completed_at || self.seen_heartbeats.contains(&heartbeat)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum HeartbeatUpdate {
    Always,
    /// Avoids a write if nothing else in the record changes.
    IfChanged,
}

impl WorkstreamRecord {
    pub(crate) fn from_identity(identity: &WorkstreamIdentity) -> Self {
        Self {
            workstream_id: identity.workstream_id.clone(),
            project_key: Some(identity.project_key.clone()),
            branch: identity.branch.clone(),
            worktree_root: identity.worktree_root.to_string_lossy().into_owned(),
            exact_worktree_root: get_path_if_not_utf8(&identity.worktree_root),
            ..Self::default()
        }
    }

    /// Considers only this record's heartbeat. An event or another machine can also reactivate the workstream.
    pub(crate) fn is_completed(&self) -> bool {
        self.completion.as_ref().is_some_and(|completion| completion.completed_at >= self.last_heartbeat)
    }

    pub(crate) fn get_worktree_root(&self) -> Option<&Path> {
        if let Some(StoredPath(path)) = &self.exact_worktree_root
            && path.to_string_lossy() == self.worktree_root
        {
            return Some(path);
        }
        if self.worktree_root.is_empty() { None } else { Some(Path::new(&self.worktree_root)) }
    }
}

fn get_path_if_not_utf8(path: &Path) -> Option<StoredPath> {
    if path.to_str().is_some() { None } else { Some(StoredPath(path.to_owned())) }
}

/// Leads from an alias to the record that lists it, so that finding that record needs no scan.
#[derive(Debug, Serialize, Deserialize)]
struct AliasRecord {
    #[serde(rename = "workstream")]
    workstream_id: WorkstreamId,
}

pub(super) fn format_workstream_file_name(workstream_id: &WorkstreamId) -> String {
    let hash = compute_short_hash(&[workstream_id.as_str()]);
    format!("{}-{hash}.json", sanitize_file_name(workstream_id.as_str()))
}

fn get_workstream_path(hub: &Hub, workstream_id: &WorkstreamId) -> PathBuf {
    hub.get_workstream_directory().join(format_workstream_file_name(workstream_id))
}

fn get_alias_path(hub: &Hub, alias: &WorkstreamId) -> PathBuf {
    hub.get_alias_directory().join(format_workstream_file_name(alias))
}

fn read_alias_target(hub: &Hub, alias: &WorkstreamId) -> Option<WorkstreamId> {
    let record: AliasRecord = hub.read_optional_json(&get_alias_path(hub, alias))?;
    Some(record.workstream_id)
}

pub(crate) fn find_workstream(hub: &Hub, id_or_alias: &WorkstreamId) -> Option<WorkstreamRecord> {
    if let Some(record) = read_workstream(hub, id_or_alias) {
        return Some(record);
    }
    read_workstream(hub, &read_alias_target(hub, id_or_alias)?)
}

pub(crate) fn read_workstream(hub: &Hub, workstream_id: &WorkstreamId) -> Option<WorkstreamRecord> {
    hub.read_optional_json(&get_workstream_path(hub, workstream_id))
}

pub(crate) fn list_workstreams(hub: &Hub) -> Result<Vec<WorkstreamRecord>> {
    let paths = list_json_files(&hub.get_workstream_directory())?;
    Ok(paths.iter().filter_map(|path| hub.read_optional_json(path)).collect())
}

pub(crate) fn save_workstream(hub: &Hub, record: &WorkstreamRecord) -> Result<()> {
    write_json(&get_workstream_path(hub, &record.workstream_id), record)?;
    update_indexes(hub, record)
}

fn update_indexes(hub: &Hub, record: &WorkstreamRecord) -> Result<()> {
    for alias in &record.aliases {
        if read_alias_target(hub, alias).as_ref() != Some(&record.workstream_id) {
            write_json(
                &get_alias_path(hub, alias),
                &AliasRecord { workstream_id: record.workstream_id.clone() },
            )?;
        }
    }
    // The index is a cache, which may be read-only where the fleet is not.
    hub.get_diagnostics().ignore_failure(index_worktree_root(hub, record));
    Ok(())
}

pub(crate) fn remove_workstream(hub: &Hub, workstream_id: &WorkstreamId) -> Result<()> {
    remove_file_if_exists(&get_workstream_path(hub, workstream_id))
}

/// Creates the workstream's record, or removes its completion, so that `status` lists it.
pub(crate) fn activate_workstream(
    hub: &Hub,
    identity: &WorkstreamIdentity,
    update: HeartbeatUpdate,
) -> Result<()> {
    let old_record = read_workstream(hub, &identity.workstream_id).unwrap_or_default();
    let mut record = WorkstreamRecord {
        last_heartbeat: old_record.last_heartbeat,
        aliases: old_record.aliases.clone(),
        ..WorkstreamRecord::from_identity(identity)
    };
    if update == HeartbeatUpdate::IfChanged && record == old_record {
        return update_indexes(hub, &record);
    }
    record.last_heartbeat = hub.get_clock().get_time();
    save_workstream(hub, &record)
}

/// Records the new root of a worktree that was moved. This does not count as activity.
pub(crate) fn update_moved_worktree(hub: &Hub, identity: &WorkstreamIdentity) -> Result<()> {
    let Some(mut record) = read_workstream(hub, &identity.workstream_id) else {
        return Ok(());
    };
    if record.get_worktree_root().is_some_and(Path::exists) {
        return Ok(());
    }
    record.worktree_root = identity.worktree_root.to_string_lossy().into_owned();
    record.exact_worktree_root = get_path_if_not_utf8(&identity.worktree_root);
    save_workstream(hub, &record)
}
