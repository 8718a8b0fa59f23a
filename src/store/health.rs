//! The size-bounded logs in `health/`: the results of hooks, and the starts of sessions.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use jiff::Timestamp;

use super::hub::Hub;
use super::identity::WorkstreamIdentity;
use crate::config::dirs::AppDirectories;
use crate::model::names::{ProjectKey, SessionId};
use crate::util::error::{Context, Result};
use crate::util::fs::{
    create_private_directory, format_write_error, get_parent_directory, read_bounded, write_atomic,
};
use crate::util::limits::KIB;
use crate::util::text::format_headline;

const ROTATION_THRESHOLD_BYTES: usize = 256 * KIB;
const MAX_LOG_BYTES: usize = 2 * ROTATION_THRESHOLD_BYTES;
const MAX_FIELD_CHARS: usize = 500;

#[derive(Clone, Copy, Debug)]
pub(crate) enum HookOutcome {
    Success,
    Failure,
}

impl HookOutcome {
    fn as_str(self) -> &'static str {
        match self {
            Self::Success => "ok=true",
            Self::Failure => "ok=false",
        }
    }
}

#[derive(Debug)]
pub(crate) struct HookResult<'a> {
    pub(crate) hook_name: &'a str,
    pub(crate) outcome: HookOutcome,
    pub(crate) session_id: &'a SessionId,
    pub(crate) detail: &'a str,
}

#[derive(Debug)]
pub(crate) struct HookFailure {
    pub(crate) time: Timestamp,
    pub(crate) hook_name: String,
    pub(crate) detail: String,
}

#[derive(Debug)]
pub(crate) struct SessionStart {
    pub(crate) time: Timestamp,
    pub(crate) session_id: SessionId,
}

/// Appends `result` to the hub's hook log, or to the one in the cache if the hub is not writable.
pub(crate) fn record_hook_result(hub: &Hub, directories: &AppDirectories, result: &HookResult) {
    let session_field = format!("session={}", result.session_id);
    let fields = [result.hook_name, result.outcome.as_str(), &session_field, result.detail];
    for log in get_hook_logs(hub, directories) {
        if log.append_entry(hub.get_clock().get_time(), &fields).is_ok() {
            return;
        }
    }
}

/// Lists the failures at or after `start_time`, oldest first.
pub(crate) fn list_hook_failures(
    hub: &Hub,
    directories: &AppDirectories,
    start_time: Timestamp,
) -> Vec<HookFailure> {
    let mut failures = Vec::new();
    for log in get_hook_logs(hub, directories) {
        for LogEntry { time, fields } in log.read_entries() {
            if let [hook_name, outcome, _session, detail, ..] = &fields[..]
                && outcome == HookOutcome::Failure.as_str()
                && time >= start_time
            {
                failures.push(HookFailure { time, hook_name: hook_name.clone(), detail: detail.clone() });
            }
        }
    }
    failures.sort_by_key(|failure| failure.time);
    failures
}

fn get_hook_logs(hub: &Hub, directories: &AppDirectories) -> [RotatingLog; 2] {
    [
        RotatingLog { path: hub.get_hook_log_path() },
        RotatingLog { path: directories.cache_directory.join("hook.log") },
    ]
}

pub(crate) fn record_session_start(
    hub: &Hub,
    identity: &WorkstreamIdentity,
    session_id: &SessionId,
) -> Result<()> {
    let log = RotatingLog { path: hub.get_session_log_path(&identity.project_key) };
    log.append_entry(hub.get_clock().get_time(), &[identity.workstream_id.as_str(), session_id.as_str()])
}

pub(crate) fn list_session_starts(hub: &Hub, project_key: &ProjectKey) -> Vec<SessionStart> {
    let log = RotatingLog { path: hub.get_session_log_path(project_key) };
    let mut starts = Vec::new();
    for mut entry in log.read_entries() {
        if let Some(session_id) = entry.fields.pop() {
            starts.push(SessionStart { time: entry.time, session_id: SessionId::new(session_id) });
        }
    }
    starts
}

/// Lines of tab-separated fields that start with a time. One rotated file is kept.
struct RotatingLog {
    path: PathBuf,
}

struct LogEntry {
    time: Timestamp,
    fields: Vec<String>,
}

impl RotatingLog {
    fn get_rotated_path(&self) -> PathBuf {
        self.path.with_added_extension("1")
    }

    fn append_entry(&self, time: Timestamp, fields: &[&str]) -> Result<()> {
        let mut line = format!("{time:.0}");
        for field in fields {
            line.push('\t');
            line.push_str(&format_headline(field, MAX_FIELD_CHARS).replace('\t', " "));
        }
        line.push('\n');
        let mut file = self.open_for_append()?;
        file.write_all(line.as_bytes())?;
        let byte_count = file.metadata()?.len();
        if byte_count > MAX_LOG_BYTES as u64 {
            // Go Director never rotates this log, so it can have any size.
            write_atomic(&self.path, line.as_bytes())?;
        } else if byte_count > ROTATION_THRESHOLD_BYTES as u64 {
            fs::rename(&self.path, self.get_rotated_path())?;
        }
        Ok(())
    }

    fn open_for_append(&self) -> Result<File> {
        let mut options = File::options();
        options.append(true).create(true);
        if let Ok(file) = options.open(&self.path) {
            return Ok(file);
        }
        create_private_directory(get_parent_directory(&self.path))?;
        options.open(&self.path).with_context(|| format_write_error(&self.path))
    }

    fn read_entries(&self) -> Vec<LogEntry> {
        let mut entries = Vec::new();
        for path in [&self.get_rotated_path(), &self.path] {
            if let Ok(Some(bytes)) = read_bounded(path, MAX_LOG_BYTES) {
                entries.extend(String::from_utf8_lossy(&bytes).lines().filter_map(parse_entry));
            }
        }
        entries
    }
}

fn parse_entry(line: &str) -> Option<LogEntry> {
    let mut fields = line.split('\t');
    let time = fields.next()?.parse().ok()?;
    Some(LogEntry { time, fields: fields.map(str::to_owned).collect() })
}
