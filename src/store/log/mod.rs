//! A project's log as a file: its lines, appends, and edits in place.
//!
//! Go Director appends without a lock, so the file is never truncated or replaced.

pub(crate) mod checkpoint;
mod future_ids;
pub(crate) mod reader;
pub(crate) mod redact;
pub(crate) mod repair;
pub(crate) mod scanner;
pub(crate) mod tail;
pub(crate) mod writer;

use std::path::PathBuf;

/// A log and every file that derives from it.
#[derive(Clone, Debug)]
pub(crate) struct LogPaths {
    pub(crate) log_path: PathBuf,
    /// Contains copies of log lines, so redaction covers it.
    pub(crate) backup_directory: PathBuf,
    pub(crate) checksum_cache_path: PathBuf,
    /// Contains no text of any event.
    pub(crate) index_path: PathBuf,
    /// Contains the words of the events, so redaction removes it.
    pub(crate) search_directory: PathBuf,
}
