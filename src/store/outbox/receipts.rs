//! The ids of the operations that were delivered, one per line.
//!
//! They are kept forever, since a stash can restore a copy at any time. There is one file for each day on
//! which operations were made, so the cost of a lookup does not grow with history.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::model::event_id::EventId;
use crate::store::hub::Hub;
use crate::util::clock::SECONDS_PER_DAY;
use crate::util::error::{Context, Result};
use crate::util::fs::{format_write_error, read_bounded, sync_parent_directory};
use crate::util::limits::MAX_SETTINGS_BYTES;

fn get_receipt_path(hub: &Hub, id: EventId) -> PathBuf {
    let unix_day = id.get_unix_seconds() / SECONDS_PER_DAY;
    hub.get_receipt_directory().join(format!("{unix_day}.log"))
}

/// An unreadable file counts as empty: a repeated delivery is harmless, and a skipped one is not.
pub(super) fn has_receipt(hub: &Hub, id: EventId) -> bool {
    let result = read_bounded(&get_receipt_path(hub, id), MAX_SETTINGS_BYTES);
    let Some(Some(lines)) = hub.get_diagnostics().ignore_failure(result) else {
        return false;
    };
    // A search for the line's end also finds an id that follows a truncated line.
    memchr::memmem::find(&lines, format_receipt(id).as_bytes()).is_some()
}

/// The caller holds the delivery lock, which creates the directory.
pub(super) fn record_receipt(hub: &Hub, id: EventId) -> Result<()> {
    let path = get_receipt_path(hub, id);
    append_durably(&path, &format_receipt(id)).with_context(|| format_write_error(&path))
}

fn format_receipt(id: EventId) -> String {
    format!("{id}\n")
}

fn append_durably(path: &Path, line: &str) -> io::Result<()> {
    let mut file = File::options().append(true).create(true).open(path)?;
    let is_new_file = file.metadata()?.len() == 0;
    file.write_all(line.as_bytes())?;
    file.sync_data()?;
    if is_new_file {
        sync_parent_directory(path)?;
    }
    Ok(())
}
