//! Lines that have been parsed but not yet folded.

use std::collections::HashMap;
use std::io::{self, BufRead};

use super::backlink::{Backlink, extract_backlinks};
use super::source::LogSource;
use super::summary::{LogSummary, SkippedLine, WorkstreamSummary};
use crate::model::event::Event;
use crate::model::event_outline::OutlineParser;
use crate::model::event_parser::{EventParseError, parse_event};
use crate::model::fold::{EventReference, extract_references};
use crate::model::names::WorkstreamId;
use crate::model::row::EventRow;
use crate::store::log::reader::{LogLine, LogLineReader};

/// Both produce the same batch.
#[derive(Clone, Copy, Debug)]
pub(super) enum LineParser {
    /// Skips the text that the fold does not need.
    Outline,
    Full,
}

#[derive(Debug)]
pub(super) struct ParsedBatch {
    pub(super) rows: Vec<EventRow>,
    pub(super) references: Vec<EventReference>,
    pub(super) backlinks: Vec<Backlink>,
    pub(super) parser: LineParser,
    first_line_number: u64,
    /// The offset of each terminated line, from which a row's line number follows.
    line_offsets: Vec<u64>,
    workstream_indexes: HashMap<WorkstreamId, u32>,
}

impl ParsedBatch {
    /// Creates a batch for the lines that follow those of `summary`.
    pub(super) fn new(parser: LineParser, summary: &LogSummary) -> Self {
        Self {
            rows: Vec::new(),
            references: Vec::new(),
            backlinks: Vec::new(),
            parser,
            first_line_number: summary.line_count + 1,
            line_offsets: Vec::new(),
            workstream_indexes: HashMap::new(),
        }
    }

    /// Adds the terminated lines of `reader`, and advances the checkpoint of `summary` past them.
    pub(super) fn parse_lines(
        &mut self,
        mut reader: LogLineReader<impl BufRead>,
        summary: &mut LogSummary,
    ) -> io::Result<()> {
        let mut outline_parser = OutlineParser::new();
        while let Some(line) = reader.read_terminated_line()? {
            summary.checkpoint.add_line(&line);
            summary.line_count += 1;
            self.line_offsets.push(line.offset);
            if matches!(self.parser, LineParser::Outline)
                && let Some(outline) = line.parse_event_outline(&mut outline_parser)
            {
                self.add_event(outline, &line, summary);
            } else {
                self.add_line(&line, summary.line_count, summary);
            }
        }
        Ok(())
    }

    pub(super) fn add_line(&mut self, line: &LogLine, line_number: u64, summary: &mut LogSummary) {
        match line.parse_event() {
            None => {}
            Some(Ok(event)) => self.add_event(&event, line, summary),
            Some(Err(EventParseError::Malformed { reason })) => {
                let reason = format!("skipped a line that is not an event: {reason}");
                summary.record_skipped_line(SkippedLine { line_number, reason, is_repairable: true });
            }
            Some(Err(EventParseError::UnsupportedVersion { id, reason })) => {
                let reason = format!("left out {id}, which has {reason}");
                summary.record_skipped_line(SkippedLine { line_number, reason, is_repairable: false });
            }
        }
    }

    fn add_event(&mut self, event: &Event, line: &LogLine, summary: &mut LogSummary) {
        let workstream_index = self.intern_workstream(&event.workstream_id, summary);
        let row = EventRow::new(event, line.offset, line.byte_length as u32, workstream_index);
        extract_references(event, &row, &mut self.references);
        extract_backlinks(event, &mut self.backlinks);
        self.rows.push(row);
    }

    /// Adds `chunk`, whose lines directly follow those of `summary` and were parsed into `chunk_summary`.
    pub(super) fn append_chunk(&mut self, chunk: Self, chunk_summary: LogSummary, summary: &mut LogSummary) {
        let mut workstream_indexes = Vec::new();
        for workstream in &chunk_summary.workstreams {
            workstream_indexes.push(self.intern_workstream(&workstream.id, summary));
        }
        for mut row in chunk.rows {
            row.workstream_index = workstream_indexes[row.workstream_index as usize];
            self.rows.push(row);
        }
        for mut reference in chunk.references {
            reference.remap_workstream(&workstream_indexes);
            self.references.push(reference);
        }
        self.backlinks.extend(chunk.backlinks);
        self.line_offsets.extend(chunk.line_offsets);
        summary.append_lines(chunk_summary);
    }

    /// Returns the index of `workstream_id` in `summary`, and adds it there if it is new.
    fn intern_workstream(&mut self, workstream_id: &WorkstreamId, summary: &mut LogSummary) -> u32 {
        if self.workstream_indexes.is_empty() {
            for (index, workstream) in (0..).zip(&summary.workstreams) {
                self.workstream_indexes.insert(workstream.id.clone(), index);
            }
        }
        if let Some(&index) = self.workstream_indexes.get(workstream_id) {
            return index;
        }
        let index = summary.workstreams.len() as u32;
        summary
            .workstreams
            .push(WorkstreamSummary { id: workstream_id.clone(), ..WorkstreamSummary::default() });
        self.workstream_indexes.insert(workstream_id.clone(), index);
        index
    }

    /// Sorts the rows by id, and keeps the bytewise smallest line of each.
    pub(super) fn remove_duplicates(
        &mut self,
        source: &LogSource,
        summary: &mut LogSummary,
    ) -> io::Result<()> {
        if self.rows.is_sorted_by(|left, right| left.id < right.id) {
            return Ok(());
        }
        let mut rows = std::mem::take(&mut self.rows);
        rows.sort_by_key(|row| row.id);
        let mut removed_rows = Vec::new();
        let mut canonical_backlinks = Vec::new();
        for duplicates in rows.chunk_by_mut(|left, right| left.id == right.id) {
            if duplicates.len() == 1 {
                continue;
            }
            let canonical_line = move_smallest_line_first(duplicates, source)?;
            if let Ok(event) = parse_event(&canonical_line) {
                extract_backlinks(&event, &mut canonical_backlinks);
            }
            for row in &duplicates[1..] {
                removed_rows.push(*row);
                if source.read_line(row)? != canonical_line {
                    summary.record_skipped_line(self.describe_conflict(row, &duplicates[0]));
                }
            }
        }
        rows.dedup_by_key(|row| row.id);
        self.rows = rows;
        self.remove_references_of(&removed_rows);
        self.backlinks.extend(canonical_backlinks);
        Ok(())
    }

    /// Removes the references of the lines of `rows`, and the backlinks of their ids. `rows` is sorted by id.
    pub(super) fn remove_references_of(&mut self, rows: &[EventRow]) {
        if rows.is_empty() {
            return;
        }
        let mut offsets: Vec<u64> = rows.iter().map(|row| row.line_offset).collect();
        offsets.sort_unstable();
        self.references.retain(|reference| offsets.binary_search(&reference.source_offset).is_err());
        self.backlinks
            .retain(|backlink| rows.binary_search_by_key(&backlink.source_id, |row| row.id).is_err());
    }

    fn describe_conflict(&self, row: &EventRow, canonical_row: &EventRow) -> SkippedLine {
        let canonical_line_number = self.get_line_number(canonical_row);
        let reason = format!(
            "skipped a line that differs from line {canonical_line_number} but has its id, {}",
            row.id
        );
        SkippedLine { line_number: self.get_line_number(row), reason, is_repairable: true }
    }

    /// An unterminated or pending line has the number that follows the last terminated line.
    fn get_line_number(&self, row: &EventRow) -> u64 {
        self.first_line_number + self.line_offsets.partition_point(|&offset| offset < row.line_offset) as u64
    }
}

/// Returns the bytewise smallest line of `duplicates`, after moving its row to index 0.
fn move_smallest_line_first(duplicates: &mut [EventRow], source: &LogSource) -> io::Result<Vec<u8>> {
    let mut smallest_line = source.read_line(&duplicates[0])?;
    for index in 1..duplicates.len() {
        let line = source.read_line(&duplicates[index])?;
        if line < smallest_line {
            smallest_line = line;
            duplicates.swap(0, index);
        }
    }
    Ok(smallest_line)
}
