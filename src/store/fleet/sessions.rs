//! The record of each session on each workstream, in Go Director's format.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize, Serializer};

use super::activity::SessionActivity;
use super::sanitize_file_name;
use super::workstreams::WorkstreamRecord;
use crate::model::event_id::EventId;
use crate::model::names::{ProjectKey, SessionId, WorkstreamId, optional_project_key};
use crate::store::hub::Hub;
use crate::store::identity::WorkstreamIdentity;
use crate::util::error::Result;
use crate::util::fs::{
    get_file_name, list_json_files, overwrite_if_same_length, remove_file_if_exists, serialize_json_line,
    write_json,
};
use crate::util::hash::compute_short_hash;
use crate::util::lock::FileLock;

const ARCHIVED_STATUS: &str = "done";
/// An update takes microseconds, but parallel tool calls of one session queue for the lock.
const SESSION_LOCK_TIMEOUT: Duration = Duration::from_secs(1);
/// Sessions whose hashes share this many digits share a lock file, so that lock files do not accumulate.
const LOCK_NAME_LENGTH: usize = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SessionRecord {
    #[serde(rename = "workstream")]
    pub(crate) workstream_id: WorkstreamId,
    #[serde(rename = "uuid")]
    pub(crate) session_id: SessionId,
    /// Go Director leaves this, `branch` and `worktree_root` empty when it recreates a record.
    #[serde(rename = "repo_key", with = "optional_project_key")]
    pub(crate) project_key: Option<ProjectKey>,
    #[serde(rename = "handle")]
    pub(super) handle: String,
    #[serde(rename = "branch")]
    pub(super) branch: String,
    #[serde(rename = "dir")]
    pub(super) worktree_root: String,
    #[serde(rename = "heartbeat", serialize_with = "serialize_fixed_width_time")]
    pub(crate) last_heartbeat: Timestamp,
    #[serde(rename = "status", skip_serializing_if = "String::is_empty")]
    pub(super) status: String,
    #[serde(rename = "nudges")]
    pub(crate) reminder_state: ReminderState,
    #[serde(rename = "activity", skip_serializing_if = "SessionActivity::is_empty")]
    pub(crate) activity: SessionActivity,
    /// The resume points that the session's context listed. Its handoffs replace them.
    #[serde(rename = "resume_points", skip_serializing_if = "Vec::is_empty")]
    pub(crate) given_resume_point_ids: Vec<EventId>,
}

/// A session's record, which no other process updates until this is dropped.
#[derive(Debug)]
pub(crate) struct LockedSession<'a> {
    hub: &'a Hub,
    identity: &'a WorkstreamIdentity,
    session_id: &'a SessionId,
    /// The default value if the session has no record yet.
    pub(crate) record: SessionRecord,
    _lock: FileLock,
}

/// What the hooks keep about a session between calls.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ReminderState {
    /// The session's event count at the end of the last turn.
    #[serde(rename = "events_seen")]
    pub(crate) last_event_count: Option<u64>,
    /// The number of consecutive stop reminders that led to no write.
    #[serde(rename = "ignored")]
    pub(crate) ignored_count: u32,
    /// The number of stop reminders to skip before the next one.
    #[serde(rename = "skip")]
    pub(crate) remaining_skip_count: u32,
    /// The event type of a stop reminder that waits for the next tool call.
    #[serde(rename = "deferred", skip_serializing_if = "Option::is_none")]
    pub(crate) deferred_event_type: Option<String>,
    #[serde(rename = "commits_sent", skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_commit_reminder_sent: bool,
    /// Whether that reminder waits for the end of the turn.
    #[serde(rename = "commits_postponed", skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_commit_reminder_postponed: bool,
    #[serde(rename = "tool_calls")]
    pub(crate) tool_call_count: u64,
    #[serde(rename = "context_warned")]
    pub(crate) is_context_warning_sent: bool,
    /// The project's receive marker when the session last got its state.
    #[serde(rename = "arrival")]
    pub(crate) last_sync_marker: Option<EventId>,
    #[serde(rename = "inferred", skip_serializing_if = "Option::is_none")]
    pub(crate) inferred_state: Option<InferredState>,
}

/// What the hooks infer about a session whose client reports no compaction, or does not identify subagents.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct InferredState {
    /// The end of the part of the transcript that has been searched for a compaction.
    #[serde(rename = "transcript_offset")]
    pub(crate) transcript_offset: Option<u64>,
    /// The number of parts of the session's context that are still to be delivered again.
    #[serde(rename = "lost_parts")]
    pub(crate) lost_part_count: usize,
    /// The number of running subagents.
    #[serde(rename = "subagents")]
    pub(crate) subagent_count: u32,
    /// The id that was generated for the newest subagent.
    #[serde(rename = "subagent_id")]
    pub(crate) subagent_id: String,
}

#[derive(Debug)]
pub(super) struct SessionFile {
    pub(super) path: PathBuf,
    pub(super) record: SessionRecord,
}

impl SessionRecord {
    pub(super) fn to_workstream_record(&self) -> WorkstreamRecord {
        WorkstreamRecord {
            workstream_id: self.workstream_id.clone(),
            project_key: self.project_key.clone(),
            branch: self.branch.clone(),
            worktree_root: self.worktree_root.clone(),
            last_heartbeat: self.last_heartbeat,
            ..WorkstreamRecord::default()
        }
    }
}

/// A record that keeps its length can be updated in place.
fn serialize_fixed_width_time<S: Serializer>(time: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{time:.6}"))
}

/// Returns the start of the file name of each session of `workstream_id`. Other workstreams can share it.
pub(super) fn format_file_name_prefix(workstream_id: &WorkstreamId) -> String {
    format!("{}--", sanitize_file_name(workstream_id.as_str()))
}

pub(super) fn get_session_path(hub: &Hub, workstream_id: &WorkstreamId, session_id: &SessionId) -> PathBuf {
    let prefix = format_file_name_prefix(workstream_id);
    let hash = compute_short_hash(&[workstream_id.as_str(), session_id.as_str()]);
    hub.get_fleet_directory().join(format!("{prefix}{}-{hash}.json", sanitize_file_name(session_id.as_str())))
}

pub(crate) fn read_session(
    hub: &Hub,
    workstream_id: &WorkstreamId,
    session_id: &SessionId,
) -> Option<SessionRecord> {
    hub.read_optional_json(&get_session_path(hub, workstream_id, session_id))
}

/// Lists the live sessions whose file name passes `file_name_filter`. Skips corrupt records.
pub(super) fn list_sessions(hub: &Hub, file_name_filter: impl Fn(&str) -> bool) -> Result<Vec<SessionFile>> {
    let mut sessions = Vec::new();
    for path in list_json_files(&hub.get_fleet_directory())? {
        if file_name_filter(get_file_name(&path))
            && let Some(record) = hub.read_optional_json::<SessionRecord>(&path)
            && !record.workstream_id.as_str().is_empty()
            && record.status != ARCHIVED_STATUS
        {
            sessions.push(SessionFile { path, record });
        }
    }
    Ok(sessions)
}

/// Lists the records of the sessions on `workstream_id` that have not ended.
pub(crate) fn list_workstream_sessions(
    hub: &Hub,
    workstream_id: &WorkstreamId,
) -> Result<Vec<SessionRecord>> {
    let prefix = format_file_name_prefix(workstream_id);
    let mut records = Vec::new();
    for session in list_sessions(hub, |file_name| file_name.starts_with(&prefix))? {
        if session.record.workstream_id == *workstream_id {
            records.push(session.record);
        }
    }
    Ok(records)
}

impl<'a> LockedSession<'a> {
    pub(crate) fn acquire(
        hub: &'a Hub,
        identity: &'a WorkstreamIdentity,
        session_id: &'a SessionId,
    ) -> Result<Self> {
        // The record itself cannot be locked, since an update that changes its length replaces the file.
        let hash = compute_short_hash(&[session_id.as_str()]);
        let lock_path = hub.get_session_lock_directory().join(format!("{}.lock", &hash[..LOCK_NAME_LENGTH]));
        let lock = FileLock::acquire(&lock_path, SESSION_LOCK_TIMEOUT)?;
        let record = read_session(hub, &identity.workstream_id, session_id).unwrap_or_default();
        Ok(Self { hub, identity, session_id, record, _lock: lock })
    }

    /// Saves the record with the current time as its heartbeat.
    pub(crate) fn write_heartbeat(self) -> Result<()> {
        let identity = self.identity;
        let record = SessionRecord {
            workstream_id: identity.workstream_id.clone(),
            session_id: self.session_id.clone(),
            project_key: Some(identity.project_key.clone()),
            handle: identity.workstream_id.to_string(),
            branch: identity.branch.clone(),
            worktree_root: identity.worktree_root.to_string_lossy().into_owned(),
            last_heartbeat: self.hub.get_clock().get_time(),
            status: String::new(),
            ..self.record
        };
        let path = get_session_path(self.hub, &identity.workstream_id, self.session_id);
        overwrite_if_same_length(&path, &serialize_json_line(&record)?)
    }
}

pub(super) fn archive_session(hub: &Hub, session: SessionFile) -> Result<()> {
    let now = hub.get_clock().get_time();
    let day_directory = hub.get_session_archive_directory().join(now.strftime("%F").to_string());
    let mut archive_path = day_directory.join(get_file_name(&session.path));
    if archive_path.exists() {
        // A resumed session ends a second time, and the archive keeps both records.
        archive_path.set_extension(format!("{}.json", EventId::generate(now)));
    }
    write_json(&archive_path, &SessionRecord { status: ARCHIVED_STATUS.to_owned(), ..session.record })?;
    remove_file_if_exists(&session.path)
}
