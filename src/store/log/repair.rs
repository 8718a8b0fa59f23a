//! Quarantines malformed lines, and recovers the complete events that are concatenated to them.

use std::cmp::Ordering;
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use serde::de::IgnoredAny;

use super::future_ids::{find_future_events, rewrite_event_ids};
use super::reader::LogLine;
use super::writer::LogWriter;
use crate::model::event_id::EventId;
use crate::model::event_parser::{EventParseError, parse_event};
use crate::util::error::{Context, Result};
use crate::util::fs::{create_temp_file_for, format_write_error, read_exact_at, sync_parent_directory};
use crate::util::sanitize::trim_line;

/// Long enough for a writer without the lock to finish its line.
const CONCURRENT_WRITE_DELAY: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub(crate) struct RepairReport {
    pub(crate) quarantined_lines: Vec<QuarantinedLine>,
    pub(crate) recovered_ids: Vec<EventId>,
    pub(crate) new_id_by_old_id: BTreeMap<EventId, EventId>,
    /// A copy of the whole log before the repair.
    pub(crate) backup_path: PathBuf,
    pub(crate) quarantine_path: PathBuf,
}

#[derive(Debug)]
pub(crate) struct QuarantinedLine {
    pub(crate) location: LineLocation,
    pub(crate) reason: String,
}

#[derive(Clone, Debug)]
pub(crate) struct LineLocation {
    pub(crate) line_number: u64,
    byte_range: Range<u64>,
}

struct RecoveredEvent {
    id: EventId,
    json: Vec<u8>,
}

#[derive(Default)]
struct RepairPlan {
    quarantined_lines: Vec<QuarantinedLine>,
    recovered_events: Vec<RecoveredEvent>,
}

/// Keeps future ids in the first `synced_byte_count` bytes. Returns `None` if there was nothing to repair.
pub(crate) fn repair_log(
    writer: &LogWriter,
    synced_byte_count: u64,
    now: Timestamp,
) -> Result<Option<RepairReport>> {
    let plan = scan_for_corruption(writer)?;
    let future_ids = find_future_events(writer, synced_byte_count, now)?;
    if plan.quarantined_lines.is_empty() && future_ids.new_id_by_old_id.is_empty() {
        return Ok(None);
    }

    let paths = writer.get_paths();
    let backup_stem = paths.backup_directory.join(EventId::generate(now).to_string());
    let backup_path = backup_stem.with_extension("log.ndjson");
    let quarantine_path = backup_stem.with_extension("set-aside.txt");
    let quarantined_ranges = plan.quarantined_lines.iter().map(|line| line.location.byte_range.clone());
    back_up_ranges(&paths.log_path, std::iter::once(0..writer.get_file().metadata()?.len()), &backup_path)?;
    back_up_ranges(
        &paths.log_path,
        quarantined_ranges.clone().chain(future_ids.line_ranges),
        &quarantine_path,
    )?;

    // Recovery comes first, so that an interruption causes at worst a duplicate line.
    let mut recovered_lines = Vec::new();
    for event in &plan.recovered_events {
        recovered_lines.extend_from_slice(&event.json);
        recovered_lines.push(b'\n');
    }
    if !recovered_lines.is_empty() {
        writer.append_lines(&recovered_lines)?;
    }
    for range in quarantined_ranges {
        writer.overwrite_with_newlines(range).with_context(|| format_write_error(&paths.log_path))?;
    }
    rewrite_event_ids(writer, &future_ids.new_id_by_old_id)?;
    Ok(Some(RepairReport {
        quarantined_lines: plan.quarantined_lines,
        recovered_ids: plan.recovered_events.iter().map(|event| event.id).collect(),
        new_id_by_old_id: future_ids.new_id_by_old_id,
        backup_path,
        quarantine_path,
    }))
}

fn scan_for_corruption(writer: &LogWriter) -> Result<RepairPlan> {
    let mut plan = RepairPlan::default();
    let mut canonical_lines: HashMap<EventId, LineLocation> = HashMap::new();
    let mut reader = writer.read_lines()?;
    let mut line_number = 0;
    while let Some(line) = reader.read_line()? {
        line_number += 1;
        let location = LineLocation { line_number, byte_range: line.get_byte_range() };
        match line.parse_event() {
            Some(Ok(event)) => match canonical_lines.entry(event.id) {
                Entry::Vacant(entry) => {
                    entry.insert(location);
                }
                Entry::Occupied(mut entry) => {
                    if let Some(location) =
                        resolve_duplicate(writer.get_file(), entry.get_mut(), &line, location)?
                    {
                        let reason = format!("another line has the id {}", event.id);
                        plan.quarantined_lines.push(QuarantinedLine { location, reason });
                    }
                }
            },
            Some(Err(EventParseError::Malformed { reason }))
                if !is_being_written(writer.get_file(), &line)? =>
            {
                plan.recovered_events
                    .extend(split_fragments(line.bytes).into_iter().filter_map(recover_event));
                plan.quarantined_lines.push(QuarantinedLine { location, reason });
            }
            None if !line.bytes.iter().all(|byte| b"\r\n".contains(byte)) => {
                let reason = "Go Director cannot read a line of spaces".to_owned();
                plan.quarantined_lines.push(QuarantinedLine { location, reason });
            }
            _ => {}
        }
    }
    plan.recovered_events.retain(|event| !canonical_lines.contains_key(&event.id));
    Ok(plan)
}

/// Makes the bytewise smaller of two lines with one id canonical. Returns the other, unless they are equal.
fn resolve_duplicate(
    file: &File,
    canonical_location: &mut LineLocation,
    line: &LogLine,
    location: LineLocation,
) -> io::Result<Option<LineLocation>> {
    let Range { start, end } = canonical_location.byte_range;
    let mut canonical_line = vec![0; (end - start) as usize];
    read_exact_at(file, &mut canonical_line, start)?;
    Ok(match line.get_trimmed_bytes().cmp(trim_line(&canonical_line)) {
        Ordering::Equal => None,
        Ordering::Less => Some(std::mem::replace(canonical_location, location)),
        Ordering::Greater => Some(location),
    })
}

fn is_being_written(file: &File, line: &LogLine) -> io::Result<bool> {
    if line.is_terminated() {
        return Ok(false);
    }
    std::thread::sleep(CONCURRENT_WRITE_DELAY);
    Ok(file.metadata()?.len() != line.get_end_offset())
}

/// Splits a malformed `line` at the start of each event. Inside a JSON string, these quotes would be escaped.
pub(super) fn split_fragments(line: &[u8]) -> Vec<&[u8]> {
    let mut fragments = Vec::new();
    let mut start_offset = 0;
    for offset in memchr::memmem::find_iter(line, b"{\"id\":") {
        fragments.push(&line[start_offset..offset]);
        start_offset = offset;
    }
    fragments.push(&line[start_offset..]);
    fragments
}

/// Returns the complete event at the start of `fragment`, whatever follows it.
fn recover_event(fragment: &[u8]) -> Option<RecoveredEvent> {
    let mut values = serde_json::Deserializer::from_slice(fragment).into_iter::<IgnoredAny>();
    values.next()?.ok()?;
    let json = fragment[..values.byte_offset()].trim_ascii();
    let id = match parse_event(json) {
        Ok(event) => event.id,
        Err(EventParseError::UnsupportedVersion { id, .. }) => id,
        Err(EventParseError::Malformed { .. }) => return None,
    };
    Some(RecoveredEvent { id, json: json.to_vec() })
}

fn back_up_ranges(
    log_path: &Path,
    ranges: impl Iterator<Item = Range<u64>>,
    backup_path: &Path,
) -> Result<()> {
    let result = copy_ranges(log_path, ranges, backup_path);
    result.with_context(|| format!("the log is unchanged: {}", format_write_error(backup_path)))
}

fn copy_ranges(
    source_path: &Path,
    ranges: impl Iterator<Item = Range<u64>>,
    target_path: &Path,
) -> Result<()> {
    let mut temp_file = create_temp_file_for(target_path)?;
    let mut source_file = File::open(source_path)?;
    for range in ranges {
        source_file.seek(SeekFrom::Start(range.start))?;
        io::copy(&mut (&source_file).take(range.end - range.start), &mut temp_file)?;
    }
    temp_file.persist(target_path)?.sync_all()?;
    sync_parent_directory(target_path)?;
    Ok(())
}
