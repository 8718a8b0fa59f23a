//! Archives the records of sessions that never reported their end, since the hooks list all that remain.

use std::cmp::Reverse;
use std::fs;
use std::path::Path;

use jiff::Timestamp;

use super::completion::archive_ended_session;
use super::sessions::{SessionFile, SessionRecord, list_sessions};
use crate::store::hub::Hub;
use crate::util::error::Result;
use crate::util::fs::write_json;
use crate::util::lock::FileLock;

const MAX_FLEET_ENTRY_COUNT: usize = 100;
/// The newest idle sessions whose worktree exists keep their records, since they may continue.
const KEPT_IDLE_SESSION_COUNT: usize = 50;
/// The time between two runs, which matters if the entries cannot be archived.
const MIN_INTERVAL_SECONDS: u32 = 600;

/// Costs the same for any number of records.
pub(crate) fn is_archiving_due(hub: &Hub) -> bool {
    let Ok(mut entries) = fs::read_dir(hub.get_fleet_directory()) else {
        return false;
    };
    if entries.nth(MAX_FLEET_ENTRY_COUNT).is_none() {
        return false;
    }
    let last_run_time: Option<Timestamp> = hub.read_optional_json(&hub.get_archiving_time_path());
    last_run_time.is_none_or(|time| hub.get_clock().get_age_seconds(time) >= MIN_INTERVAL_SECONDS)
}

/// A session is idle if its heartbeat is before `idle_cutoff_time`, in Unix seconds.
pub(crate) fn archive_abandoned_sessions(hub: &Hub, idle_cutoff_time: i64) -> Result<()> {
    let Some(_lock) = FileLock::try_acquire(&hub.get_session_lock_directory().join("archive.lock"))? else {
        return Ok(());
    };
    let mut sessions = list_sessions(hub, |_| true)?;
    sessions.retain(|session| session.record.last_heartbeat.as_second() < idle_cutoff_time);
    sessions.sort_by_key(|session| Reverse(session.record.last_heartbeat));
    let mut kept_count = 0;
    for SessionFile { path, record } in sessions {
        if kept_count < KEPT_IDLE_SESSION_COUNT && !is_worktree_deleted(&record) {
            kept_count += 1;
            continue;
        }
        // The session may have continued or ended since it was listed.
        let current_record: Option<SessionRecord> = hub.read_optional_json(&path);
        if current_record.is_some_and(|current| current.last_heartbeat == record.last_heartbeat) {
            archive_ended_session(hub, SessionFile { path, record })?;
        }
    }
    write_json(&hub.get_archiving_time_path(), &hub.get_clock().get_time())
}

fn is_worktree_deleted(record: &SessionRecord) -> bool {
    !record.worktree_root.is_empty() && !Path::new(&record.worktree_root).exists()
}
