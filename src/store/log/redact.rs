//! Overwrites the text of events in place, at equal length.

use std::collections::{BTreeSet, HashSet};
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;

use super::reader::{LogLine, LogLineReader};
use super::repair::split_fragments;
use super::writer::LogWriter;
use crate::model::event::Event;
use crate::model::event_id::EventId;
use crate::model::event_text::{RedactionScope, redact_line};
use crate::model::field;
use crate::util::error::{Context, Result};
use crate::util::fs::{format_read_error, list_directory, write_atomic_durable};
use crate::util::sanitize::trim_line;

struct Edit {
    offset: u64,
    replacement: Vec<u8>,
}

/// Redacts every line of the events with these `ids`, in the log and in its backups.
pub(crate) fn redact_events(writer: &LogWriter, ids: &BTreeSet<EventId>) -> Result<()> {
    // The backups come first, because finding an event's old id needs its text.
    redact_backups(writer, ids)?;
    redact_log(writer, ids)
        .with_context(|| format!("cannot overwrite the text in {}", writer.get_paths().log_path.display()))
}

fn redact_log(writer: &LogWriter, ids: &BTreeSet<EventId>) -> io::Result<()> {
    for edit in compute_redaction_edits(writer.read_lines()?, ids)? {
        writer.overwrite_bytes(edit.offset, &edit.replacement[..])?;
    }
    Ok(())
}

fn redact_backups(writer: &LogWriter, ids: &BTreeSet<EventId>) -> Result<()> {
    let mut backup_paths = list_directory(&writer.get_paths().backup_directory)?;
    backup_paths.retain(|path| path.is_file());
    if backup_paths.is_empty() {
        return Ok(());
    }
    let mut ids = ids.clone();
    ids.extend(find_replaced_ids(writer, &backup_paths, &ids)?);
    for path in backup_paths {
        let mut lines = read_backup(&path)?;
        if redact_buffer(&mut lines, &ids)? {
            write_atomic_durable(&path, &lines)?;
        }
    }
    Ok(())
}

fn read_backup(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format_read_error(path))
}

/// Returns the ids that the events with these `ids` had before `repair` replaced them.
fn find_replaced_ids(
    writer: &LogWriter,
    backup_paths: &[PathBuf],
    ids: &BTreeSet<EventId>,
) -> Result<Vec<EventId>> {
    let mut logged_ids = HashSet::new();
    let mut targets = Vec::new();
    visit_events(writer.read_lines()?, |event| {
        logged_ids.insert(event.id);
        if ids.contains(&event.id) {
            targets.push(event);
        }
    })?;
    let mut replaced_ids = Vec::new();
    for path in backup_paths {
        visit_events(LogLineReader::new(&read_backup(path)?[..], 0), |event| {
            if !logged_ids.contains(&event.id) && targets.iter().any(|target| has_same_text(target, &event)) {
                replaced_ids.push(event.id);
            }
        })?;
    }
    Ok(replaced_ids)
}

fn has_same_text(left: &Event, right: &Event) -> bool {
    left.kind == right.kind
        && left.workstream_id == right.workstream_id
        && left.iter_text_fields().eq(right.iter_text_fields())
}

fn visit_events(mut reader: LogLineReader<impl BufRead>, mut visitor: impl FnMut(Event)) -> io::Result<()> {
    while let Some(line) = reader.read_line()? {
        if let Some(Ok(event)) = line.parse_event() {
            visitor(event);
        }
    }
    Ok(())
}

/// Redacts the events with these `ids` in `lines`. Returns whether that changed anything.
pub(crate) fn redact_buffer(lines: &mut [u8], ids: &BTreeSet<EventId>) -> Result<bool> {
    let edits = compute_redaction_edits(LogLineReader::new(&lines[..], 0), ids)?;
    for edit in &edits {
        lines[edit.offset as usize..][..edit.replacement.len()].copy_from_slice(&edit.replacement);
    }
    Ok(!edits.is_empty())
}

fn compute_redaction_edits(
    mut reader: LogLineReader<impl BufRead>,
    ids: &BTreeSet<EventId>,
) -> io::Result<Vec<Edit>> {
    let mut edits = Vec::new();
    while let Some(line) = reader.read_line()? {
        if let Some(replacement) = build_replacement(&line, ids)
            && replacement != line.bytes
        {
            edits.push(Edit { offset: line.get_end_offset() - replacement.len() as u64, replacement });
        }
    }
    Ok(edits)
}

/// Returns `None` if `line` has no text of the events with these `ids`.
fn build_replacement(line: &LogLine, ids: &BTreeSet<EventId>) -> Option<Vec<u8>> {
    let Ok(event) = line.parse_event()? else {
        if contains_event_id(line.bytes, ids) {
            return Some(redact_malformed_line(line.bytes, ids));
        }
        return None;
    };
    if ids.contains(&event.id) {
        return Some(redact_line(line.bytes, RedactionScope::AllText));
    }
    if ids.contains(&event.get_id_field(field::ANSWERS)?) {
        return Some(redact_line(line.bytes, RedactionScope::AreaOnly));
    }
    None
}

/// Redacts the fragments of `line` that belong to the events with these `ids`, and keeps the others.
fn redact_malformed_line(line: &[u8], ids: &BTreeSet<EventId>) -> Vec<u8> {
    let mut redacted_line = Vec::with_capacity(line.len());
    for fragment in split_fragments(line) {
        if !contains_event_id(fragment, ids) {
            redacted_line.extend_from_slice(fragment);
        } else if serde_json::from_slice::<IgnoredAny>(trim_line(fragment)).is_ok() {
            redacted_line.extend(redact_line(fragment, RedactionScope::AllText));
        } else {
            redacted_line.extend(std::iter::repeat_n(b'\n', fragment.len()));
        }
    }
    redacted_line
}

/// Returns whether `bytes` contain the start of an event with one of these `ids`, complete or truncated.
fn contains_event_id(bytes: &[u8], ids: &BTreeSet<EventId>) -> bool {
    ids.iter().any(|id| memchr::memmem::find(bytes, format!("\"id\":\"{id}\"").as_bytes()).is_some())
}
