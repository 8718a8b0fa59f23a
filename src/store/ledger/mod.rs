//! One project's log, folded, as it was at one moment.

mod backlink;
mod batch;
mod chunks;
mod cursor;
mod index;
mod load;
mod section;
pub(crate) mod select;
mod source;
mod state;
mod summary;
mod table;
#[cfg(test)]
pub(crate) mod tests;

use std::fs::File;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use rayon::prelude::*;

pub(crate) use self::cursor::SortOrder;
pub(crate) use self::index::ReferencedHandoffs;
use self::load::LedgerLoader;
use self::section::UnreadableIndexError;
pub(crate) use self::select::RowFilter;
use self::source::LogSource;
use self::state::FoldState;
pub(crate) use self::summary::{LogSummary, WorkstreamSummary};
use super::hub::Hub;
use super::log::LogPaths;
use super::log::writer::LogWriter;
use crate::model::event::Event;
use crate::model::event_id::EventId;
use crate::model::event_parser::parse_event;
use crate::model::field;
use crate::model::lifecycle::{Lifecycle, LiveSet};
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::model::row::{EventRow, RowFlags};
use crate::util::diagnostics::Diagnostics;
use crate::util::error::{Context, Error, Result};
use crate::util::fs::{format_read_error, remove_file_if_exists};

const ROWS_PER_TASK: usize = 256;
const SCAN_PAGE_ROWS: usize = 256;

/// An event together with the result of the fold for it.
#[derive(Clone, Debug)]
pub(crate) struct FoldedEvent {
    pub(crate) row: EventRow,
    pub(crate) event: Event,
}

#[derive(Debug)]
pub(crate) struct Ledger {
    paths: LogPaths,
    source: Arc<LogSource>,
    diagnostics: Diagnostics,
    summary: LogSummary,
    /// Replaced if a query finds the index corrupt.
    state: RwLock<FoldState>,
}

impl Ledger {
    /// Reads the log, through its index where possible, as if `pending_lines` were appended to it.
    pub(crate) fn open(paths: LogPaths, pending_lines: Vec<u8>, diagnostics: &Diagnostics) -> Result<Self> {
        let source = LogSource::open(&paths.log_path, pending_lines);
        let source = source.with_context(|| format_read_error(&paths.log_path))?;
        let loader = LedgerLoader { paths: &paths, source: &source, diagnostics };
        let state = loader.load_state().with_context(|| format_read_error(&paths.log_path))?;
        Ok(Self::from_state(paths, Arc::new(source), diagnostics, state))
    }

    /// Reads the project's log, without pending writes and without the logs of merged projects.
    pub(crate) fn open_stored(hub: &Hub, project_key: &ProjectKey) -> Result<Self> {
        Self::open(hub.get_log_paths(project_key), Vec::new(), hub.get_diagnostics())
    }

    /// Reads the log that `writer` has locked, without pending writes.
    pub(crate) fn open_locked(writer: &LogWriter, diagnostics: &Diagnostics) -> Result<Self> {
        Self::open(writer.get_paths().clone(), Vec::new(), diagnostics)
    }

    /// Folds the same events again from the raw log.
    pub(crate) fn fold_without_index(&self) -> Result<Self> {
        let state = self.create_loader().fold_without_index().with_context(|| self.format_read_error())?;
        Ok(Self::from_state(self.paths.clone(), Arc::clone(&self.source), &self.diagnostics, state))
    }

    fn from_state(
        paths: LogPaths,
        source: Arc<LogSource>,
        diagnostics: &Diagnostics,
        state: FoldState,
    ) -> Self {
        let summary = state.summary.clone();
        Self { paths, source, diagnostics: diagnostics.clone(), summary, state: RwLock::new(state) }
    }

    pub(super) fn get_paths(&self) -> &LogPaths {
        &self.paths
    }

    pub(crate) fn get_log_path(&self) -> &Path {
        &self.paths.log_path
    }

    pub(crate) fn get_index_path(&self) -> &Path {
        &self.paths.index_path
    }

    pub(crate) fn get_summary(&self) -> &LogSummary {
        &self.summary
    }

    /// Includes the pending lines.
    pub(crate) fn get_byte_length(&self) -> u64 {
        self.source.get_file_length() + self.source.pending_lines.len() as u64
    }

    /// Returns `None` if the log does not exist yet.
    pub(crate) fn get_file(&self) -> Option<&File> {
        self.source.get_file()
    }

    pub(crate) fn get_workstream_id(&self, row: &EventRow) -> &WorkstreamId {
        &self.summary.workstreams[row.workstream_index as usize].id
    }

    /// Returns the rows of `set`, sorted by id.
    pub(crate) fn get_live_rows(&self, set: LiveSet) -> Vec<EventRow> {
        self.read_state().resident_rows.iter().filter(|row| row.is_in_set(set)).copied().collect()
    }

    pub(crate) fn count_live_rows(&self, set: LiveSet) -> usize {
        self.read_state().resident_rows.iter().filter(|row| row.is_in_set(set)).count()
    }

    pub(crate) fn get_live_rows_for_workstreams(
        &self,
        set: LiveSet,
        workstream_ids: &[WorkstreamId],
    ) -> Vec<EventRow> {
        let mut rows = self.get_live_rows(set);
        rows.retain(|row| workstream_ids.contains(self.get_workstream_id(row)));
        rows
    }

    pub(crate) fn get_referenced_handoffs(&self) -> Result<ReferencedHandoffs> {
        self.query_with_rebuild(FoldState::get_referenced_handoffs)
    }

    pub(crate) fn find_row(&self, id: EventId) -> Result<Option<EventRow>> {
        self.query_with_rebuild(|state| state.find_row(id))
    }

    /// Returns the rows of the events whose `list_referenced_ids` contains `target_id`, sorted by id.
    pub(crate) fn find_referencing_rows(&self, target_id: EventId) -> Result<Vec<EventRow>> {
        self.query_with_rebuild(|state| state.find_referencing_rows(target_id))
    }

    /// Returns the handoffs that `retiring_id` retired, with or without a reference, sorted by id.
    pub(crate) fn find_retired_handoffs(&self, retiring_id: EventId) -> Result<Vec<EventRow>> {
        self.query_with_rebuild(|state| state.find_retired_handoffs(retiring_id))
    }

    /// As `find_row`, but returns `None` unless the lifecycle is live, and never reads the index.
    pub(crate) fn find_live_row(&self, id: EventId) -> Option<EventRow> {
        let row = cursor::find_in_sorted_rows(&self.read_state().resident_rows, id);
        row.filter(|row| row.get_lifecycle().is_live())
    }

    /// Returns the rows of an unterminated last line and of the pending lines, in the order of the lines.
    pub(super) fn list_rows_after_checkpoint(&self) -> Vec<EventRow> {
        let end_offset = self.summary.checkpoint.byte_count;
        let mut rows = Vec::new();
        if self.get_byte_length() > end_offset {
            rows.extend(self.read_state().resident_rows.iter().filter(|row| row.line_offset >= end_offset));
        }
        rows.sort_by_key(|row: &EventRow| row.line_offset);
        rows
    }

    /// Returns up to `max_rows` rows that follow `after_id` in `order`, including retired ones.
    pub(crate) fn read_page(
        &self,
        after_id: Option<EventId>,
        order: SortOrder,
        max_rows: usize,
    ) -> Result<Vec<EventRow>> {
        self.query_with_rebuild(|state| state.read_page(after_id, order, max_rows))
    }

    /// Returns the rows whose clamped time is in `time_range`, sorted by id.
    pub(crate) fn read_time_range(&self, time_range: &RangeInclusive<u32>) -> Result<Vec<EventRow>> {
        self.query_with_rebuild(|state| state.read_time_range(time_range))
    }

    /// Calls `visitor` for each row after `after_id` that matches `filter`, until it returns `false`.
    /// Returns the number of rows scanned. `visitor` must not query rows: rebuilding the index would deadlock.
    pub(crate) fn visit_rows(
        &self,
        filter: RowFilter,
        mut after_id: Option<EventId>,
        order: SortOrder,
        mut visitor: impl FnMut(&EventRow) -> bool,
    ) -> Result<usize> {
        let mut scanned_count = 0;
        if filter.lifecycle.is_some_and(Lifecycle::is_live) {
            for row in cursor::iter_rows_after(&self.read_state().resident_rows, after_id, order) {
                scanned_count += 1;
                if filter.matches(row) && !visitor(row) {
                    break;
                }
            }
            return Ok(scanned_count);
        }
        loop {
            let page = self.read_page(after_id, order, SCAN_PAGE_ROWS)?;
            let Some(last_row) = page.last() else {
                return Ok(scanned_count);
            };
            after_id = Some(last_row.id);
            for row in &page {
                scanned_count += 1;
                if filter.matches(row) && !visitor(row) {
                    return Ok(scanned_count);
                }
            }
        }
    }

    /// Returns the rows after `after_id` that match both `filter` and `predicate`, sorted by id.
    pub(crate) fn list_rows(
        &self,
        filter: RowFilter,
        after_id: Option<EventId>,
        predicate: impl Fn(&EventRow) -> bool,
    ) -> Result<Vec<EventRow>> {
        let mut rows = Vec::new();
        self.visit_rows(filter, after_id, SortOrder::OldestFirst, |row| {
            if predicate(row) {
                rows.push(*row);
            }
            true
        })?;
        Ok(rows)
    }

    /// Passes every row to `add_row` in id order. After a corrupt block, it starts again with a new accumulator.
    pub(crate) fn fold_rows<T>(
        &self,
        create_accumulator: impl Fn() -> T,
        add_row: impl Fn(&mut T, &EventRow),
    ) -> Result<T> {
        self.query_with_rebuild(|state| {
            let mut accumulator = create_accumulator();
            state.visit_all_rows(|row| add_row(&mut accumulator, row))?;
            Ok(accumulator)
        })
    }

    /// Returns the event's line, trimmed.
    pub(crate) fn read_line(&self, row: &EventRow) -> Result<Vec<u8>> {
        self.source.read_line(row).with_context(|| self.format_read_error())
    }

    pub(crate) fn read_event(&self, row: &EventRow) -> Result<FoldedEvent> {
        self.parse_row_event(row, &self.read_line(row)?)
    }

    pub(crate) fn read_events(&self, rows: &[EventRow]) -> Result<Vec<FoldedEvent>> {
        self.filter_map_events(rows, |_, _| true, |folded_event| Ok(Some(folded_event)))
    }

    pub(crate) fn find_event(&self, id: EventId) -> Result<Option<FoldedEvent>> {
        match self.find_row(id)? {
            Some(row) => Ok(Some(self.read_event(&row)?)),
            None => Ok(None),
        }
    }

    /// Returns the question, if `answer` is the human's answer to one.
    pub(crate) fn find_answered_question(&self, answer: &Event) -> Result<Option<Event>> {
        let Some(question_id) = answer.get_id_field(field::ANSWERS) else {
            return Ok(None);
        };
        Ok(self.find_event(question_id)?.map(|question| question.event))
    }

    /// Returns the document to which the decision of `row` was promoted.
    pub(crate) fn get_promotion_target(&self, row: &EventRow) -> Result<Option<String>> {
        if row.get_lifecycle() == Lifecycle::Promoted
            && let Some(marker_id) = row.get_retired_by()
            && let Some(marker) = self.find_event(marker_id)?
        {
            return Ok(Some(marker.event.promoted_to.unwrap_or_default()));
        }
        Ok(None)
    }

    /// Applies `map` to the events of `rows`, in order. A line that fails `prefilter` is never parsed.
    ///
    /// `map` runs on the thread that parsed the event, since moving events between threads costs more than parsing.
    pub(crate) fn filter_map_events<T: Send>(
        &self,
        rows: &[EventRow],
        prefilter: impl Fn(&EventRow, &[u8]) -> bool + Sync,
        map: impl Fn(FoldedEvent) -> Result<Option<T>> + Sync,
    ) -> Result<Vec<T>> {
        if rows.len() <= 2 * ROWS_PER_TASK {
            return self.filter_map_chunk(rows, &prefilter, &map);
        }
        let chunks = rows.par_chunks(ROWS_PER_TASK);
        let results: Result<Vec<_>> =
            chunks.map(|chunk| self.filter_map_chunk(chunk, &prefilter, &map)).collect();
        Ok(results?.into_iter().flatten().collect())
    }

    fn filter_map_chunk<T>(
        &self,
        rows: &[EventRow],
        prefilter: &impl Fn(&EventRow, &[u8]) -> bool,
        map: &impl Fn(FoldedEvent) -> Result<Option<T>>,
    ) -> Result<Vec<T>> {
        let mut values = Vec::with_capacity(rows.len());
        let result = self.source.visit_lines(rows, |row, line| {
            if prefilter(row, line)
                && let Some(value) = map(self.parse_row_event(row, line)?)?
            {
                values.push(value);
            }
            Ok(())
        });
        result.with_context(|| self.format_read_error())?;
        Ok(values)
    }

    fn parse_row_event(&self, row: &EventRow, line: &[u8]) -> Result<FoldedEvent> {
        if let Ok(mut event) = parse_event(line)
            && event.id == row.id
        {
            if row.has_flag(RowFlags::IS_REDACTED) {
                event.redact_text();
            }
            return Ok(FoldedEvent { row: *row, event });
        }
        self.diagnostics.ignore_failure(remove_file_if_exists(&self.paths.index_path));
        Err(Error::new(format!("the line of {} changed while it was being read", row.id))
            .with_hint("run the command again"))
    }

    /// Runs `query`. If the part of the index that it needs is corrupt, rebuilds the index and runs it again.
    fn query_with_rebuild<T>(
        &self,
        query: impl Fn(&FoldState) -> Result<T, UnreadableIndexError>,
    ) -> Result<T> {
        if let Ok(value) = query(&self.read_state()) {
            return Ok(value);
        }
        // Workstream indexes stay valid, since the same lines produce the same summary.
        let state = self.create_loader().rebuild_state().with_context(|| self.format_read_error())?;
        let value = query(&state)?;
        *self.state.write().unwrap_or_else(PoisonError::into_inner) = state;
        Ok(value)
    }

    fn read_state(&self) -> RwLockReadGuard<'_, FoldState> {
        self.state.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn create_loader(&self) -> LedgerLoader<'_> {
        LedgerLoader { paths: &self.paths, source: &self.source, diagnostics: &self.diagnostics }
    }

    fn format_read_error(&self) -> String {
        format_read_error(&self.paths.log_path)
    }
}
