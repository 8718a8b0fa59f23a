//! A record of a source, independent of the source's format.

use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_128;

use super::report::ImportReport;
use crate::model::event_id::EventId;
use crate::model::event_values::EventKind;
use crate::util::clock::{Clock, SECONDS_PER_HOUR};
use crate::util::limits::MAX_BODY_BYTES;

/// Leaves space for the truncation notice.
const TRUNCATED_BODY_BYTES: usize = MAX_BODY_BYTES - 100;
/// A truncation moves back by up to this many bytes to end at a word boundary.
const MAX_WORD_BYTES: usize = 1000;
/// Today's date in the easternmost time zone starts this long before it does in UTC.
const MAX_TIME_ZONE_OFFSET_SECONDS: i64 = 14 * SECONDS_PER_HOUR;

#[derive(Debug, Default)]
pub(super) struct SourceContents {
    pub(super) records: Vec<SourceRecord>,
    /// Counts what the reader skipped.
    pub(super) report: ImportReport,
}

/// The source's statement that a record no longer applies.
#[derive(Clone, Debug)]
pub(super) struct Retirement {
    pub(super) reason: String,
    pub(super) unix_seconds: i64,
    /// Whether another record supersedes this one, even if the import does not have it.
    pub(super) is_supersession: bool,
}

impl Retirement {
    pub(super) fn new(reason: impl Into<String>, unix_seconds: i64) -> Self {
        Self { reason: reason.into(), unix_seconds, is_supersession: false }
    }

    pub(super) fn new_supersession(reason: impl Into<String>, unix_seconds: i64) -> Self {
        Self { is_supersession: true, ..Self::new(reason, unix_seconds) }
    }
}

#[derive(Debug)]
pub(super) struct SourceRecord {
    /// Identifies the record across imports.
    pub(super) source_id: EventId,
    /// The file, and the line if the file has several records.
    pub(super) location: String,
    pub(super) kind: EventKind,
    pub(super) body: String,
    pub(super) is_truncated: bool,
    /// Relative to the repo's root.
    pub(super) path: Option<String>,
    pub(super) unix_seconds: i64,
    /// Orders the ids of records with equal `unix_seconds`.
    pub(super) sequence_number: u16,
    pub(super) retirement: Option<Retirement>,
    /// A deleted record only retires what an earlier import recorded.
    pub(super) is_deleted: bool,
    /// Indexes into the source's records.
    pub(super) superseded_indexes: Vec<usize>,
}

impl SourceRecord {
    pub(super) fn new(source_id: EventId, location: String, kind: EventKind, body: BodyBuilder) -> Self {
        let is_truncated = body.text.len() > MAX_BODY_BYTES;
        Self {
            source_id,
            location,
            kind,
            body: body.into_body(),
            is_truncated,
            path: None,
            unix_seconds: 0,
            sequence_number: 0,
            retirement: None,
            is_deleted: false,
            superseded_indexes: Vec::new(),
        }
    }

    pub(super) fn compute_content_hash(&self) -> EventId {
        compute_hash(&[self.kind.as_str(), &self.body])
    }
}

/// The result has the form of an event id, which redaction keeps in every release.
pub(super) fn compute_hash(parts: &[&str]) -> EventId {
    EventId::from_hash(xxh3_128(parts.join("\0").as_bytes()))
}

/// Returns `time` in Unix seconds, unless it is a placeholder such as `0001-01-01` or in the future.
pub(super) fn to_plausible_seconds(time: Timestamp, clock: Clock) -> Option<i64> {
    let plausible_range = 1..=clock.get_unix_seconds() + MAX_TIME_ZONE_OFFSET_SECONDS;
    if plausible_range.contains(&time.as_second()) { Some(time.as_second()) } else { None }
}

/// Joins paragraphs. It removes trailing whitespace from lines, since editors add and remove it.
#[derive(Debug, Default)]
pub(super) struct BodyBuilder {
    text: String,
}

impl BodyBuilder {
    pub(super) fn append_paragraph(&mut self, text: &str) {
        let mut separator = if self.text.is_empty() { "" } else { "\n\n" };
        for line in text.trim().lines() {
            self.text.push_str(separator);
            self.text.push_str(line.trim_end());
            separator = "\n";
        }
    }

    /// Appends nothing if `text` is blank.
    pub(super) fn append_section(&mut self, label: &str, text: &str) {
        if !text.trim().is_empty() {
            self.append_paragraph(&format!("{label}:\n{}", text.trim()));
        }
    }

    /// Truncates text that is over the limit of a body, and says so at its end.
    pub(super) fn into_body(self) -> String {
        if self.text.len() > MAX_BODY_BYTES { truncate_body(&self.text) } else { self.text }
    }
}

fn truncate_body(body: &str) -> String {
    let mut length = body.floor_char_boundary(TRUNCATED_BODY_BYTES);
    // The secret scanner might not recognize the first part of a credential.
    if let Some(space_offset) = body[..length].rfind(char::is_whitespace)
        && length - space_offset <= MAX_WORD_BYTES
    {
        length = space_offset;
    }
    format!("{}\n\n[Truncated: {} more bytes are in the source]", &body[..length], body.len() - length)
}
