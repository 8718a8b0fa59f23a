//! Reads a project's settings without folding its log.
//!
//! A cache has the offsets of the notes that count, and no text. A read fetches those notes, and scans the lines
//! that were appended since. So no writer has to update the cache, and a redaction need not remove it.

use std::collections::HashMap;
use std::fs;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use crate::model::event::Event;
use crate::model::event_parser::parse_event;
use crate::model::names::ProjectKey;
use crate::model::project_settings::{PROJECT_NOTE_KEYWORD, ProjectSettings, is_project_note};
use crate::store::hub::Hub;
use crate::store::log::scanner::{HashedRange, LogScanner};
use crate::util::error::Result;
use crate::util::fs::write_json;
use crate::util::sanitize::trim_line;

#[derive(Debug, Default, Serialize, Deserialize)]
struct NoteIndex {
    /// The end of the lines that have been scanned.
    #[serde(rename = "position")]
    position: HashedRange,
    #[serde(rename = "notes")]
    note_ranges: Vec<HashedRange>,
}

#[derive(Debug)]
struct LocatedNote {
    range: HashedRange,
    event: Event,
}

/// A log's length and modification time.
type LogVersion = (u64, Option<SystemTime>);

/// The settings that this process has read. While a log is unchanged, another read costs one `stat` call.
#[derive(Debug, Default)]
pub(in crate::store) struct SettingsMemo(Mutex<HashMap<ProjectKey, (LogVersion, Arc<ProjectSettings>)>>);

/// A log that cannot be read has the default settings. Opening its ledger reports the error.
pub(crate) fn read_settings(hub: &Hub, project_key: &ProjectKey) -> Arc<ProjectSettings> {
    let Ok(metadata) = fs::metadata(hub.get_log_path(project_key)) else {
        return Arc::default();
    };
    let version = (metadata.len(), metadata.modified().ok());
    let mut memo = hub.get_settings_memo().0.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((memoized_version, settings)) = memo.get(project_key)
        && *memoized_version == version
    {
        return Arc::clone(settings);
    }
    let Some(settings) = hub.get_diagnostics().ignore_failure(load_settings(hub, project_key)) else {
        return Arc::default();
    };
    let settings = Arc::new(settings);
    memo.insert(project_key.clone(), (version, Arc::clone(&settings)));
    settings
}

fn load_settings(hub: &Hub, project_key: &ProjectKey) -> Result<ProjectSettings> {
    let Some(scanner) = LogScanner::open(&hub.get_log_path(project_key))? else {
        return Ok(ProjectSettings::default());
    };
    let index_path = hub.get_note_index_path(project_key);
    let index: NoteIndex = hub.read_optional_json(&index_path).unwrap_or_default();
    let (start_position, mut notes) = match read_indexed_notes(&scanner, &index) {
        Some(notes) => (index.position, notes),
        None => (HashedRange::default(), Vec::new()),
    };
    let finder = Finder::new(PROJECT_NOTE_KEYWORD);
    let position = scanner.visit_lines_after(start_position, |line| {
        if finder.find(line.bytes).is_some()
            && let Some(Ok(event)) = line.parse_event()
            && is_project_note(&event)
        {
            notes.push(LocatedNote { range: HashedRange::from_line(line), event });
        }
    })?;
    let settings = ProjectSettings::from_notes(notes.iter().map(|note| &note.event).collect());
    if position.is_far_after(start_position) {
        notes.retain(|note| settings.effective_note_ids.contains(&note.event.id));
        let index = NoteIndex { position, note_ranges: notes.iter().map(|note| note.range).collect() };
        hub.get_diagnostics().ignore_failure(write_json(&index_path, &index));
    }
    Ok(settings)
}

/// Returns `None` if the log has changed where `index` points.
fn read_indexed_notes(scanner: &LogScanner, index: &NoteIndex) -> Option<Vec<LocatedNote>> {
    scanner.read_unchanged(index.position)?;
    let mut notes = Vec::new();
    for &range in &index.note_ranges {
        let event = parse_event(trim_line(&scanner.read_unchanged(range)?)).ok()?;
        notes.push(LocatedNote { range, event });
    }
    Some(notes)
}
