//! Aggregates of a whole log. They are updated as it grows, so that no read has to compute them.

use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::model::event_id::EventId;
use crate::model::event_values::EventKind;
use crate::model::names::WorkstreamId;
use crate::model::row::{EventRow, RowFlags};
use crate::store::log::checkpoint::LogCheckpoint;
use crate::util::diagnostics::{Code, Diagnostic, Level};

/// A log that is corrupt throughout must not make every read slow and verbose.
const MAX_STORED_SKIPPED_LINES: usize = 20;

/// The index stores the fields by position.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct LogSummary {
    /// The terminated lines that have been folded.
    pub(crate) checkpoint: LogCheckpoint,
    pub(super) line_count: u64,
    pub(crate) event_count: u64,
    pub(crate) handoff_count: u64,
    pub(crate) note_count: u64,
    pub(crate) last_id: Option<EventId>,
    /// The newest handoff that sets a stage.
    pub(crate) last_stage_handoff_id: Option<EventId>,
    /// The newest note that pins or unpins a decision.
    pub(crate) last_pin_note_id: Option<EventId>,
    /// The newest mail that each workstream acknowledges separately.
    pub(crate) last_notice_id: Option<EventId>,
    /// The number of references that conclude or supersede a handoff.
    pub(crate) handoff_reference_count: u64,
    /// A sum over those references, which identifies the `ReferencedHandoffs` without reading them.
    pub(crate) handoff_reference_checksum: u64,
    pub(super) workstreams: Vec<WorkstreamSummary>,
    /// The first few, sorted by line number.
    skipped_lines: Vec<SkippedLine>,
    pub(crate) skipped_line_count: u64,
    /// Sorted ids that events reference but that are not in the log.
    pub(super) dangling_ids: Vec<EventId>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct WorkstreamSummary {
    pub(crate) id: WorkstreamId,
    pub(crate) event_count: u64,
    pub(crate) last_event_id: EventId,
    /// The latest `ts`, in Unix seconds.
    pub(crate) last_event_time: i64,
    pub(crate) last_handoff_id: Option<EventId>,
    pub(crate) last_stage_handoff_id: Option<EventId>,
    /// The newest event that concludes one of this workstream's handoffs, or lists one in `retires`.
    pub(super) last_retirement_id: Option<EventId>,
}

/// A line that is left out of the fold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SkippedLine {
    pub(super) line_number: u64,
    pub(super) reason: String,
    /// Whether `director repair` would quarantine the line. Otherwise it is an event of a later release.
    pub(super) is_repairable: bool,
}

impl LogSummary {
    pub(super) fn add_row(&mut self, row: &EventRow) {
        let workstream = &mut self.workstreams[row.workstream_index as usize];
        workstream.event_count += 1;
        // Correcting a decision or a note of a completed workstream does not make it active again.
        let is_unfinished_work = matches!(row.get_kind(), EventKind::OpenItem | EventKind::Handoff);
        if is_unfinished_work || !row.has_flag(RowFlags::IS_LATER_VERSION) {
            workstream.last_event_id = workstream.last_event_id.max(row.id);
        }
        workstream.last_event_time = workstream.last_event_time.max(row.unix_seconds);
        self.event_count += 1;
        self.last_id = self.last_id.max(Some(row.id));
        match row.get_kind() {
            EventKind::Note => self.note_count += 1,
            EventKind::Handoff => {
                self.handoff_count += 1;
                workstream.last_handoff_id = workstream.last_handoff_id.max(Some(row.id));
            }
            EventKind::Decision | EventKind::OpenItem => {}
        }
        if row.has_flag(RowFlags::IS_NOTICE) {
            self.last_notice_id = self.last_notice_id.max(Some(row.id));
        }
        if row.has_flag(RowFlags::HAS_STAGE) {
            workstream.last_stage_handoff_id = workstream.last_stage_handoff_id.max(Some(row.id));
            self.last_stage_handoff_id = self.last_stage_handoff_id.max(Some(row.id));
        }
    }

    pub(super) fn add_handoff_references(&mut self, concluded_ids: &[EventId], superseded_ids: &[EventId]) {
        for (seed, ids) in (0..).zip([concluded_ids, superseded_ids]) {
            self.handoff_reference_count += ids.len() as u64;
            for id in ids {
                let hash = xxh3_64_with_seed(bytemuck::bytes_of(id), seed);
                self.handoff_reference_checksum = self.handoff_reference_checksum.wrapping_add(hash);
            }
        }
    }

    pub(super) fn record_skipped_line(&mut self, line: SkippedLine) {
        self.skipped_line_count += 1;
        let index = self.skipped_lines.partition_point(|stored| stored.line_number < line.line_number);
        self.skipped_lines.insert(index, line);
        self.skipped_lines.truncate(MAX_STORED_SKIPPED_LINES);
    }

    /// Adds the checksum, the line count and the skipped lines of `chunk`, whose lines directly follow these.
    pub(super) fn append_lines(&mut self, chunk: Self) {
        self.checkpoint.add_suffix(chunk.checkpoint);
        self.skipped_line_count += chunk.skipped_line_count - chunk.skipped_lines.len() as u64;
        for line in chunk.skipped_lines {
            self.record_skipped_line(SkippedLine { line_number: self.line_count + line.line_number, ..line });
        }
        self.line_count += chunk.line_count;
    }

    pub(crate) fn has_repairable_lines(&self) -> bool {
        self.skipped_lines.iter().any(|line| line.is_repairable)
    }

    /// Returns a notice for each stored skipped line of the log at `log_path`, and one that counts the rest.
    pub(crate) fn describe_skipped_lines(&self, log_path: &Path) -> Vec<Diagnostic> {
        let mut notices = Vec::new();
        for line in &self.skipped_lines {
            let message = format!("{}:{}: {}", log_path.display(), line.line_number, line.reason);
            let hint = if line.is_repairable { "run `director repair`" } else { "upgrade director" };
            notices.push(Diagnostic::new(Level::Notice, Code::SkippedLine, message).with_hint(hint));
        }
        let omitted_count = self.skipped_line_count - self.skipped_lines.len() as u64;
        if omitted_count > 0 {
            let message = format!("{}: {omitted_count} more such line(s)", log_path.display());
            notices.push(Diagnostic::new(Level::Notice, Code::SkippedLine, message));
        }
        notices
    }

    /// A workstream has no events if its only line lost to another line with the same id.
    pub(crate) fn iter_nonempty_workstreams(&self) -> impl Iterator<Item = &WorkstreamSummary> {
        self.workstreams.iter().filter(|workstream| workstream.event_count > 0)
    }

    pub(crate) fn iter_for_workstreams(
        &self,
        ids: &[WorkstreamId],
    ) -> impl Iterator<Item = &WorkstreamSummary> {
        self.iter_nonempty_workstreams().filter(move |workstream| ids.contains(&workstream.id))
    }

    /// Returns the id of the newest handoff that any of these workstreams wrote.
    pub(crate) fn get_last_handoff_id(&self, ids: &[WorkstreamId]) -> Option<EventId> {
        self.iter_for_workstreams(ids).filter_map(|workstream| workstream.last_handoff_id).max()
    }
}
