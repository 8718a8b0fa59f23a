//! A folded log: the stored index, if there is one, and the rows that are in memory.
//!
//! Folding from scratch applies every line to an empty state, so there is only one fold.

use std::io;
use std::ops::RangeInclusive;
use std::path::Path;

use super::backlink::Backlink;
use super::batch::ParsedBatch;
use super::cursor::{SortOrder, find_in_sorted_rows, iter_rows_after};
use super::index::{IndexContents, LedgerIndex, LoadedIndex, ReferencedHandoffs, write_index};
use super::section::UnreadableIndexError;
use super::source::LogSource;
use super::summary::LogSummary;
use crate::model::event_id::EventId;
use crate::model::event_values::EventKind;
use crate::model::fold::pins::get_pin_note_id;
use crate::model::fold::{EventReference, WorkstreamEvent, apply_references};
use crate::model::row::{EventRow, RowFlags};
use crate::util::error::Result;

#[derive(Debug, thiserror::Error)]
pub(super) enum FoldError {
    /// The index is unreadable or stale, or a new line changes the effect of earlier lines.
    #[error("the log must be folded from scratch")]
    RebuildRequired,
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl From<UnreadableIndexError> for FoldError {
    fn from(_: UnreadableIndexError) -> Self {
        Self::RebuildRequired
    }
}

#[derive(Debug, Default)]
pub(super) struct FoldState {
    pub(super) summary: LogSummary,
    /// Sorted by id: every live row, and every row that is new or changed since the index was written.
    pub(super) resident_rows: Vec<EventRow>,
    index: Option<LedgerIndex>,
    /// Only those that the index does not list yet.
    referenced_handoffs: ReferencedHandoffs,
    /// Sorted. Only those that the index does not list yet.
    backlinks: Vec<Backlink>,
}

impl FoldState {
    pub(super) fn from_index(loaded: LoadedIndex) -> Self {
        Self {
            summary: loaded.summary,
            resident_rows: loaded.resident_rows,
            index: Some(loaded.index),
            referenced_handoffs: ReferencedHandoffs::default(),
            backlinks: Vec::new(),
        }
    }

    /// On success, keeps in memory only what a later read would load from the new index.
    pub(super) fn write_index(&mut self, path: &Path) -> Result<()> {
        let resident_rows: Vec<EventRow> =
            self.resident_rows.iter().filter(|row| row.is_resident()).copied().collect();
        let contents = IndexContents {
            summary: &self.summary,
            resident_rows: &resident_rows,
            referenced_handoffs: &self.get_referenced_handoffs()?,
            previous_index: self.index.as_ref(),
            new_backlinks: &self.backlinks,
        };
        let index = write_index(path, &contents, |after_id, max_rows| {
            self.read_page(after_id, SortOrder::OldestFirst, max_rows)
        })?;
        let summary = std::mem::take(&mut self.summary);
        *self = Self::from_index(LoadedIndex { index, summary, resident_rows });
        Ok(())
    }

    /// After an error, the state is inconsistent and must be discarded.
    pub(super) fn apply_batch(
        &mut self,
        mut batch: ParsedBatch,
        source: &LogSource,
    ) -> Result<(), FoldError> {
        if batch.rows.is_empty() {
            return Ok(());
        }
        batch.remove_duplicates(source, &mut self.summary)?;
        self.remove_folded_rows(&mut batch, source)?;
        let mut last_handoff_event_ids = Vec::new();
        for workstream in &self.summary.workstreams {
            last_handoff_event_ids.push(workstream.last_handoff_id.max(workstream.last_retirement_id));
        }
        let mut new_handoffs = Vec::new();
        for row in &batch.rows {
            self.summary.add_row(row);
            if row.get_kind() == EventKind::Handoff {
                new_handoffs.push(WorkstreamEvent { workstream_index: row.workstream_index, id: row.id });
            }
        }
        let referenced_rows = self.read_referenced_rows(&batch.references)?;
        self.add_resident_rows(batch.rows, referenced_rows);
        self.add_backlinks(batch.backlinks);
        self.record_pin_notes(&batch.references)?;
        let result = apply_references(&mut self.resident_rows, &batch.references, &new_handoffs);

        // Handoffs retire one another by id order, so only one that sorts last can be folded incrementally.
        for event in new_handoffs.iter().chain(&result.concluding_notes) {
            if Some(event.id) < last_handoff_event_ids[event.workstream_index as usize] {
                return Err(FoldError::RebuildRequired);
            }
        }
        for event in result.concluding_notes.iter().chain(&result.handoff_retirements) {
            let workstream = &mut self.summary.workstreams[event.workstream_index as usize];
            workstream.last_retirement_id = workstream.last_retirement_id.max(Some(event.id));
        }
        self.summary.add_handoff_references(&result.concluded_handoff_ids, &result.superseded_handoff_ids);
        merge_ids(&mut self.summary.dangling_ids, &result.dangling_ids);
        merge_ids(&mut self.referenced_handoffs.concluded_ids, &result.concluded_handoff_ids);
        merge_ids(&mut self.referenced_handoffs.superseded_ids, &result.superseded_handoff_ids);
        Ok(())
    }

    /// `new_rows` is sorted by id, and is not copied if it is the whole log.
    fn add_resident_rows(&mut self, new_rows: Vec<EventRow>, referenced_rows: Vec<EventRow>) {
        if self.resident_rows.is_empty() && referenced_rows.is_empty() {
            self.resident_rows = new_rows;
            return;
        }
        self.resident_rows.extend(new_rows);
        self.resident_rows.extend(referenced_rows);
        self.resident_rows.sort_by_key(|row| row.id);
        self.resident_rows.dedup_by_key(|row| row.id);
    }

    fn add_backlinks(&mut self, mut backlinks: Vec<Backlink>) {
        backlinks.append(&mut self.backlinks);
        backlinks.sort_unstable();
        backlinks.dedup();
        self.backlinks = backlinks;
    }

    /// Fails if a note precedes one that is already folded, or changes a pin that has already been inherited.
    fn record_pin_notes(&mut self, references: &[EventReference]) -> Result<(), FoldError> {
        let last_folded_id = self.summary.last_pin_note_id;
        for reference in references {
            let Some(note_id) = get_pin_note_id(reference) else {
                continue;
            };
            let target = find_in_sorted_rows(&self.resident_rows, reference.target_id);
            let has_successor = target.is_some_and(|row| row.has_flag(RowFlags::SUPERSEDED_BY_DECISION));
            if has_successor || Some(note_id) < last_folded_id {
                return Err(FoldError::RebuildRequired);
            }
            self.summary.last_pin_note_id = self.summary.last_pin_note_id.max(Some(note_id));
        }
        Ok(())
    }

    /// Removes the lines of `batch` that repeat a folded line, together with their references.
    fn remove_folded_rows(&self, batch: &mut ParsedBatch, source: &LogSource) -> Result<(), FoldError> {
        if self.summary.event_count == 0 {
            return Ok(());
        }
        let mut repeated_rows = Vec::new();
        for row in std::mem::take(&mut batch.rows) {
            if let Some(existing_row) = self.find_row(row.id)? {
                if source.read_line(&existing_row)? != source.read_line(&row)? {
                    return Err(FoldError::RebuildRequired);
                }
                repeated_rows.push(row);
            } else if self.summary.dangling_ids.binary_search(&row.id).is_ok() {
                return Err(FoldError::RebuildRequired);
            } else {
                batch.rows.push(row);
            }
        }
        batch.remove_references_of(&repeated_rows);
        Ok(())
    }

    /// Reads the targets of `references` that are in the index but not in memory.
    fn read_referenced_rows(
        &self,
        references: &[EventReference],
    ) -> Result<Vec<EventRow>, UnreadableIndexError> {
        let mut rows = Vec::new();
        let Some(index) = &self.index else {
            return Ok(rows);
        };
        for reference in references {
            if find_in_sorted_rows(&self.resident_rows, reference.target_id).is_none()
                && let Some(row) = index.find_row(reference.target_id)?
            {
                rows.push(row);
            }
        }
        Ok(rows)
    }

    pub(super) fn find_row(&self, id: EventId) -> Result<Option<EventRow>, UnreadableIndexError> {
        if let Some(row) = find_in_sorted_rows(&self.resident_rows, id) {
            return Ok(Some(row));
        }
        match &self.index {
            Some(index) => index.find_row(id),
            None => Ok(None),
        }
    }

    /// Returns up to `max_rows` rows that follow `after_id` in `order`, including retired ones.
    pub(super) fn read_page(
        &self,
        after_id: Option<EventId>,
        order: SortOrder,
        max_rows: usize,
    ) -> Result<Vec<EventRow>, UnreadableIndexError> {
        let resident_rows = iter_rows_after(&self.resident_rows, after_id, order).take(max_rows);
        let Some(index) = &self.index else {
            return Ok(resident_rows.copied().collect());
        };
        let stored_rows = index.read_page(after_id, order, max_rows)?;
        let mut page: Vec<EventRow> = match stored_rows.last() {
            Some(last_row) if stored_rows.len() == max_rows => resident_rows
                .take_while(|row| order.compare_ids(row.id, last_row.id).is_le())
                .copied()
                .collect(),
            _ => resident_rows.copied().collect(),
        };
        if page.is_empty() {
            return Ok(stored_rows);
        }
        // The sort is stable, so a resident row precedes its stored version and survives deduplication.
        page.extend(stored_rows);
        page.sort_by(|left, right| order.compare_ids(left.id, right.id));
        page.dedup_by_key(|row| row.id);
        page.truncate(max_rows);
        Ok(page)
    }

    /// Calls `visitor` for every row in id order, including retired ones.
    pub(super) fn visit_all_rows(
        &self,
        mut visitor: impl FnMut(&EventRow),
    ) -> Result<(), UnreadableIndexError> {
        let mut resident_rows = self.resident_rows.iter().peekable();
        if let Some(index) = &self.index {
            index.visit_all_rows(|stored_row| {
                while let Some(row) = resident_rows.next_if(|row| row.id < stored_row.id) {
                    visitor(row);
                }
                // As in `read_page`, a resident row replaces its stored version.
                visitor(resident_rows.next_if(|row| row.id == stored_row.id).unwrap_or(stored_row));
            })?;
        }
        for row in resident_rows {
            visitor(row);
        }
        Ok(())
    }

    pub(super) fn read_time_range(
        &self,
        time_range: &RangeInclusive<u32>,
    ) -> Result<Vec<EventRow>, UnreadableIndexError> {
        let resident_rows =
            self.resident_rows.iter().filter(|row| time_range.contains(&row.get_clamped_time()));
        let mut rows: Vec<EventRow> = resident_rows.copied().collect();
        if let Some(index) = &self.index {
            // As in `read_page`, a resident row replaces its stored version.
            rows.extend(index.read_time_range(time_range)?);
            rows.sort_by_key(|row| row.id);
            rows.dedup_by_key(|row| row.id);
        }
        Ok(rows)
    }

    /// Returns the rows of the events that reference `target_id`, sorted by id.
    pub(super) fn find_referencing_rows(
        &self,
        target_id: EventId,
    ) -> Result<Vec<EventRow>, UnreadableIndexError> {
        let range = Backlink::get_target_range(target_id);
        let start_index = self.backlinks.partition_point(|backlink| backlink < range.start());
        let end_index = self.backlinks.partition_point(|backlink| backlink <= range.end());
        let mut backlinks = self.backlinks[start_index..end_index].to_vec();
        if let Some(index) = &self.index {
            backlinks.extend(index.read_backlinks(target_id)?);
            backlinks.sort();
        }
        let mut rows = Vec::new();
        for backlink in backlinks {
            rows.extend(self.find_row(backlink.source_id)?);
        }
        Ok(rows)
    }

    /// Returns the handoffs whose `retired_by` is `retiring_id`, sorted by id.
    pub(super) fn find_retired_handoffs(
        &self,
        retiring_id: EventId,
    ) -> Result<Vec<EventRow>, UnreadableIndexError> {
        let mut rows = Vec::new();
        if let Some(index) = &self.index {
            rows = index.read_retirement_candidates(retiring_id)?;
            rows.retain(|row| find_in_sorted_rows(&self.resident_rows, row.id).is_none());
        }
        rows.extend(self.resident_rows.iter().filter(|row| row.get_retired_by() == Some(retiring_id)));
        rows.retain(|row| row.get_kind() == EventKind::Handoff && row.get_retired_by() == Some(retiring_id));
        rows.sort_by_key(|row| row.id);
        Ok(rows)
    }

    pub(super) fn get_referenced_handoffs(&self) -> Result<ReferencedHandoffs, UnreadableIndexError> {
        let mut handoffs = match &self.index {
            Some(index) => index.read_referenced_handoffs()?,
            None => ReferencedHandoffs::default(),
        };
        merge_ids(&mut handoffs.concluded_ids, &self.referenced_handoffs.concluded_ids);
        merge_ids(&mut handoffs.superseded_ids, &self.referenced_handoffs.superseded_ids);
        Ok(handoffs)
    }
}

fn merge_ids(sorted_ids: &mut Vec<EventId>, new_ids: &[EventId]) {
    if !new_ids.is_empty() {
        sorted_ids.extend(new_ids);
        sorted_ids.sort();
        sorted_ids.dedup();
    }
}
