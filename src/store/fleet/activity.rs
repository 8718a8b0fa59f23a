//! What a session has done and received, and the commits that it has left without an event.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::sanitize_file_name;
use super::sessions::{SessionRecord, list_sessions};
use crate::git::head_log::HeadLogCursor;
use crate::model::event_id::EventId;
use crate::model::names::{SessionId, WorkstreamId};
use crate::store::hub::Hub;
use crate::store::identity::WorkstreamIdentity;
use crate::util::error::Result;
use crate::util::fs::{list_json_files, remove_file_if_exists, write_json};
use crate::util::hash::compute_short_hash;

/// Part of a session's record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SessionActivity {
    /// The length of the log up to which the other fields account for its events.
    #[serde(rename = "log_length")]
    pub(crate) log_length: Option<u64>,
    #[serde(rename = "reflog")]
    pub(crate) head_log_cursor: Option<HeadLogCursor>,
    #[serde(rename = "events")]
    pub(crate) event_count: u64,
    #[serde(rename = "commits")]
    pub(crate) commit_count: u32,
    /// Whether the last turn has ended, and no other has started.
    #[serde(rename = "between_turns")]
    pub(crate) is_between_turns: bool,
    /// The files that the session has edited since its last event, oldest first.
    #[serde(rename = "edited", skip_serializing_if = "Vec::is_empty")]
    pub(crate) edited_paths: Vec<String>,
    /// Whether the inbox can contain mail that is not in `given_mail_ids`.
    #[serde(rename = "mail_due")]
    pub(crate) is_mail_check_due: bool,
    #[serde(rename = "mail", skip_serializing_if = "Vec::is_empty")]
    pub(crate) given_mail_ids: Vec<EventId>,
}

impl SessionActivity {
    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// The commits of a session that had written no event. It has a file of its own, which outlives the session.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct UnrecordedCommitsRecord {
    #[serde(rename = "session")]
    pub(crate) session_id: SessionId,
    #[serde(rename = "commits")]
    pub(crate) commit_count: u32,
    #[serde(rename = "sha")]
    pub(crate) newest_sha: String,
    /// In Unix seconds.
    #[serde(rename = "time")]
    pub(crate) newest_time: i64,
    /// The length of the log at `newest_time`.
    #[serde(rename = "log_length")]
    pub(crate) log_length: u64,
    /// The next session of the workstream, once it has started.
    #[serde(rename = "told", skip_serializing_if = "Option::is_none")]
    pub(crate) notified_session_id: Option<SessionId>,
}

/// Returns the newest record of `session_id` in the worktree of `identity`, on any branch.
pub(crate) fn find_newest_session_record(
    hub: &Hub,
    identity: &WorkstreamIdentity,
    session_id: &SessionId,
) -> Result<Option<SessionRecord>> {
    let file_name_part = format!("--{}-", sanitize_file_name(session_id.as_str()));
    let mut records = Vec::new();
    for session in list_sessions(hub, |file_name| file_name.contains(&file_name_part))? {
        let record = session.record;
        if record.session_id == *session_id
            && record.project_key.as_ref() == Some(&identity.project_key)
            && record.worktree_root == identity.worktree_root.to_string_lossy()
        {
            records.push(record);
        }
    }
    Ok(records.into_iter().max_by_key(|record| record.last_heartbeat))
}

fn get_commits_directory(hub: &Hub, workstream_id: &WorkstreamId) -> PathBuf {
    let hash = compute_short_hash(&[workstream_id.as_str()]);
    hub.get_unrecorded_directory().join(format!("{}-{hash}", sanitize_file_name(workstream_id.as_str())))
}

fn get_commits_path(hub: &Hub, workstream_id: &WorkstreamId, session_id: &SessionId) -> PathBuf {
    let hash = compute_short_hash(&[session_id.as_str()]);
    get_commits_directory(hub, workstream_id).join(format!("{hash}.json"))
}

pub(crate) fn list_unrecorded_commits(
    hub: &Hub,
    workstream_id: &WorkstreamId,
) -> Result<Vec<UnrecordedCommitsRecord>> {
    let paths = list_json_files(&get_commits_directory(hub, workstream_id))?;
    Ok(paths.iter().filter_map(|path| hub.read_optional_json(path)).collect())
}

pub(crate) fn read_unrecorded_commits(
    hub: &Hub,
    workstream_id: &WorkstreamId,
    session_id: &SessionId,
) -> Option<UnrecordedCommitsRecord> {
    hub.read_optional_json(&get_commits_path(hub, workstream_id, session_id))
}

pub(crate) fn save_unrecorded_commits(
    hub: &Hub,
    workstream_id: &WorkstreamId,
    record: &UnrecordedCommitsRecord,
) -> Result<()> {
    write_json(&get_commits_path(hub, workstream_id, &record.session_id), record)
}

pub(crate) fn remove_unrecorded_commits(
    hub: &Hub,
    workstream_id: &WorkstreamId,
    session_id: &SessionId,
) -> Result<()> {
    remove_file_if_exists(&get_commits_path(hub, workstream_id, session_id))
}
