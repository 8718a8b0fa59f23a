//! What the context of a session or a subagent already contains. It outlives the session's record, since a
//! session can be resumed.
//!
//! The file has one item per line. It holds ids and hashes, and no text.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use crate::model::event_id::{EventId, EventIdPrefix};
use crate::model::names::{ProjectKey, SessionId};
use crate::store::hub::Hub;
use crate::util::clock::SECONDS_PER_DAY;
use crate::util::error::{Context, Result};
use crate::util::fs::{
    create_private_directory, format_read_error, format_write_error, get_parent_directory, list_directory,
    read_bounded, remove_file_if_exists, write_atomic,
};
use crate::util::limits::MAX_SETTINGS_BYTES;
use crate::util::lock::lock_file;

/// Parallel tool calls queue for the lock, and each holder renders one push.
const MEMORY_LOCK_TIMEOUT: Duration = Duration::from_secs(3);
const RETENTION_SECONDS: i64 = 30 * SECONDS_PER_DAY;
const PRUNE_INTERVAL_SECONDS: i64 = SECONDS_PER_DAY;
const PRUNE_MARKER_FILE: &str = "pruned";
const EVENT_LINE_PREFIX: &str = "event ";
const START_LINE_PREFIX: &str = "start ";

#[derive(Clone, Copy, Debug)]
pub(crate) enum MemoryItem<'a> {
    /// An event that the context contains, by its id or a prefix of that.
    Event(&'a str),
    /// A file whose related events have been looked up.
    File(&'a ProjectKey, &'a str),
    /// The context started at the time of this id.
    Start(EventId),
    /// The events in the subagent's task have been added.
    Task,
}

impl MemoryItem<'_> {
    fn format_line(self) -> String {
        match self {
            Self::Event(id) => format!("{EVENT_LINE_PREFIX}{id}"),
            Self::File(project_key, path) => {
                format!("file {:016x}", xxh3_64(format!("{project_key}\0{path}").as_bytes()))
            }
            Self::Start(id) => format!("{START_LINE_PREFIX}{id}"),
            Self::Task => "task".to_owned(),
        }
    }
}

/// The items of a memory at one moment.
#[derive(Debug, Default)]
pub(crate) struct Memory {
    text: String,
}

impl Memory {
    pub(crate) fn contains(&self, item: MemoryItem) -> bool {
        let expected_line = item.format_line();
        self.text.lines().any(|line| line == expected_line)
    }

    pub(crate) fn get_start_id(&self) -> Option<EventId> {
        self.text.lines().find_map(|line| EventId::parse(line.strip_prefix(START_LINE_PREFIX)?))
    }

    /// Skips corrupt lines.
    pub(crate) fn list_event_prefixes(&self) -> Vec<EventIdPrefix> {
        let mut prefixes = Vec::new();
        for line in self.text.lines() {
            if let Some(id) = line.strip_prefix(EVENT_LINE_PREFIX)
                && let Ok(prefix) = EventIdPrefix::parse(id)
            {
                prefixes.push(prefix);
            }
        }
        prefixes
    }
}

#[derive(Debug)]
pub(crate) struct MemoryFile {
    path: PathBuf,
}

impl MemoryFile {
    /// `agent_id` is empty for the session itself.
    pub(crate) fn new(hub: &Hub, session_id: &SessionId, agent_id: &str) -> Self {
        let hash = xxh3_128(format!("{session_id}\0{agent_id}").as_bytes());
        Self { path: hub.get_session_memory_directory().join(format!("{hash:032x}")) }
    }

    /// Takes no lock, so another hook may add items at any time.
    pub(crate) fn read_memory(&self) -> Result<Memory> {
        let bytes = read_bounded(&self.path, MAX_SETTINGS_BYTES)?.unwrap_or_default();
        Ok(Memory { text: String::from_utf8_lossy(&bytes).into_owned() })
    }

    pub(crate) fn lock_memory(&self) -> Result<LockedMemory<'_>> {
        let path = &self.path;
        create_private_directory(get_parent_directory(path))?;
        let open_result = File::options().read(true).append(true).create(true).open(path);
        let mut file = open_result.with_context(|| format_write_error(path))?;
        lock_file(&file, path, MEMORY_LOCK_TIMEOUT)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).with_context(|| format_read_error(path))?;
        Ok(LockedMemory { path, file, memory: Memory { text: String::from_utf8_lossy(&bytes).into_owned() } })
    }
}

/// A memory that no other process changes until this is dropped.
#[derive(Debug)]
pub(crate) struct LockedMemory<'a> {
    path: &'a Path,
    file: File,
    memory: Memory,
}

impl LockedMemory<'_> {
    pub(crate) fn get_memory(&self) -> &Memory {
        &self.memory
    }

    pub(crate) fn clear_items(&mut self) -> Result<()> {
        self.memory.text.clear();
        self.file.set_len(0).with_context(|| format_write_error(self.path))
    }

    /// Appends those of `items` that the memory lacks, in one write.
    pub(crate) fn add_items(&mut self, items: &[MemoryItem]) -> Result<()> {
        let stored_length = self.memory.text.len();
        // An interrupted write can leave an incomplete line.
        if stored_length > 0 && !self.memory.text.ends_with('\n') {
            self.memory.text.push('\n');
        }
        for &item in items {
            if !self.memory.contains(item) {
                self.memory.text.extend([&item.format_line(), "\n"]);
            }
        }
        let new_bytes = &self.memory.text.as_bytes()[stored_length..];
        self.file.write_all(new_bytes).with_context(|| format_write_error(self.path))
    }
}

/// Removes the memories that have not changed for `RETENTION_SECONDS`. Scans at most once per interval.
pub(crate) fn prune_memories(hub: &Hub) -> Result<()> {
    let directory = hub.get_session_memory_directory();
    let marker_path = directory.join(PRUNE_MARKER_FILE);
    if get_age_seconds(hub, &marker_path).is_some_and(|age| age < PRUNE_INTERVAL_SECONDS)
        || !directory.is_dir()
    {
        return Ok(());
    }
    write_atomic(&marker_path, b"")?;
    for path in list_directory(&directory)? {
        if get_age_seconds(hub, &path).is_some_and(|age| age > RETENTION_SECONDS) {
            remove_file_if_exists(&path)?;
        }
    }
    Ok(())
}

/// Returns the time since `path` was modified, or `None` if it does not exist.
fn get_age_seconds(hub: &Hub, path: &Path) -> Option<i64> {
    let modification_time = fs::metadata(path).ok()?.modified().ok()?;
    Some(hub.get_clock().get_age_seconds(modification_time.try_into().ok()?).into())
}
