//! The rows of one project that match a view's query, addressable by offset.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::areas::retain_rows_in_area;
use super::display::to_display_event;
use super::matcher::TermMatcher;
use super::names::find_workstream_record;
use super::search::ranking::IndexUsage;
use super::search::rows::{RowSearchRequest, search_rows};
use crate::model::event_id::EventId;
use crate::model::lifecycle::Lifecycle;
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::model::row::EventRow;
use crate::service::snapshot::HubSnapshot;
use crate::store::ledger::{FoldedEvent, Ledger, RowFilter, SortOrder};
use crate::util::error::Result;

const MAX_CACHED_SELECTION_COUNT: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SelectionQuery {
    pub(crate) project_key: ProjectKey,
    pub(crate) filter: RowFilter,
    pub(crate) order: SortOrder,
    /// In Unix seconds.
    pub(crate) time_range: Option<RangeInclusive<u32>>,
    pub(crate) area: Option<String>,
    pub(crate) workstream_id: Option<WorkstreamId>,
    pub(crate) path: Option<String>,
    pub(crate) text: Option<String>,
    pub(crate) referenced_id: Option<EventId>,
}

impl SelectionQuery {
    fn matches_all_rows(&self) -> bool {
        self.filter == RowFilter::default()
            && self.time_range.is_none()
            && self.area.is_none()
            && self.workstream_id.is_none()
            && self.path.is_none()
            && self.text.is_none()
            && self.referenced_id.is_none()
    }
}

#[derive(Debug)]
pub(crate) struct Selection {
    query: SelectionQuery,
    /// A prefix of the matches. Only a query that matches all rows leaves some unread.
    rows: Vec<EventRow>,
    pub(crate) row_count: usize,
}

impl Selection {
    /// Returns up to `max_rows` rows from `offset` on.
    pub(crate) fn read_page(
        &mut self,
        ledger: &Ledger,
        offset: usize,
        max_rows: usize,
    ) -> Result<&[EventRow]> {
        let end_offset = self.row_count.min(offset.saturating_add(max_rows));
        if end_offset > self.rows.len() {
            let after_id = self.rows.last().map(|row| row.id);
            let missing_count = end_offset - self.rows.len();
            self.rows.extend(ledger.read_page(after_id, self.query.order, missing_count)?);
        }
        Ok(self.rows.get(offset..end_offset).unwrap_or_default())
    }
}

/// The work that evaluating queries has taken.
#[derive(Debug, Default)]
pub(crate) struct SelectionCost {
    pub(crate) scanned_row_count: usize,
    pub(crate) read_byte_count: usize,
}

/// Evaluates the queries of one run, and caches the most recently used results.
#[derive(Debug)]
pub(crate) struct SelectionCache {
    index_usage: IndexUsage,
    /// Most recently used last.
    selections: Vec<Selection>,
    cost: SelectionCost,
}

impl SelectionCache {
    pub(crate) fn new(index_usage: IndexUsage) -> Self {
        Self { index_usage, selections: Vec::new(), cost: SelectionCost::default() }
    }

    pub(crate) fn take_cost(&mut self) -> SelectionCost {
        std::mem::take(&mut self.cost)
    }

    pub(crate) fn get_selection(
        &mut self,
        snapshot: &HubSnapshot,
        query: SelectionQuery,
    ) -> Result<&mut Selection> {
        let selection = match self.selections.iter().position(|selection| selection.query == query) {
            Some(index) => self.selections.remove(index),
            None => self.evaluate_query(snapshot, query)?,
        };
        if self.selections.len() == MAX_CACHED_SELECTION_COUNT {
            self.selections.remove(0);
        }
        Ok(self.selections.push_mut(selection))
    }

    fn evaluate_query(&mut self, snapshot: &HubSnapshot, query: SelectionQuery) -> Result<Selection> {
        let ledger = snapshot.get_ledger(&query.project_key)?;
        if query.matches_all_rows() {
            let row_count = ledger.get_summary().event_count as usize;
            return Ok(Selection { query, rows: Vec::new(), row_count });
        }
        let mut rows = self.list_candidate_rows(&ledger, &query)?;
        rows.retain(|row| query.filter.matches(row));
        if let Some(time_range) = &query.time_range {
            rows.retain(|row| time_range.contains(&row.get_clamped_time()));
        }
        if let Some(workstream_id) = &query.workstream_id {
            let mut workstream_ids = vec![workstream_id.clone()];
            if let Some(record) = find_workstream_record(snapshot, workstream_id)? {
                workstream_ids.extend(record.aliases.iter().cloned());
            }
            rows.retain(|row| workstream_ids.contains(ledger.get_workstream_id(row)));
        }
        if let Some(path) = &query.path {
            let ids = self.find_ids_for_path(snapshot, &query, path)?;
            rows.retain(|row| ids.contains(&row.id));
        }
        if let Some(area) = &query.area {
            self.cost.read_byte_count += retain_rows_in_area(&ledger, &mut rows, area)?;
        }
        if let Some(text) = &query.text {
            self.cost.read_byte_count += rows.iter().map(EventRow::get_line_length).sum::<usize>();
            rows = filter_by_text(&ledger, &rows, text)?;
        }
        if query.order == SortOrder::NewestFirst {
            rows.reverse();
        }
        Ok(Selection { query, row_count: rows.len(), rows })
    }

    /// Returns a superset of the matches in id order, from the most selective index.
    fn list_candidate_rows(&mut self, ledger: &Ledger, query: &SelectionQuery) -> Result<Vec<EventRow>> {
        if let Some(referenced_id) = query.referenced_id {
            let rows = ledger.find_referencing_rows(referenced_id)?;
            self.cost.scanned_row_count += rows.len();
            return Ok(rows);
        }
        if let Some(time_range) = &query.time_range
            && !query.filter.lifecycle.is_some_and(Lifecycle::is_live)
        {
            let rows = ledger.read_time_range(time_range)?;
            self.cost.scanned_row_count += rows.len();
            return Ok(rows);
        }
        let mut rows = Vec::new();
        self.cost.scanned_row_count +=
            ledger.visit_rows(query.filter, None, SortOrder::OldestFirst, |row| {
                rows.push(*row);
                true
            })?;
        Ok(rows)
    }

    fn find_ids_for_path(
        &mut self,
        snapshot: &HubSnapshot,
        query: &SelectionQuery,
        path: &str,
    ) -> Result<HashSet<EventId>> {
        let request = RowSearchRequest {
            text: "",
            paths: &[path.to_owned()],
            filter: query.filter,
            max_row_count: usize::MAX,
            index_usage: self.index_usage,
        };
        let results = search_rows(snapshot, &query.project_key, &request)?;
        self.cost.scanned_row_count += results.posting_count;
        Ok(results.rows.iter().map(|row| row.id).collect())
    }
}

/// Matches the masked text, so that a view cannot reconstruct a credential from its query results.
fn filter_by_text(ledger: &Ledger, rows: &[EventRow], text: &str) -> Result<Vec<EventRow>> {
    let matcher = TermMatcher::new(&[text.to_owned()])?;
    ledger.filter_map_events(
        rows,
        |_, _| true,
        |FoldedEvent { row, event }| {
            let event = to_display_event(event);
            let question = ledger.find_answered_question(&event)?.map(to_display_event);
            if !matcher.matches_event(&event, question.as_ref()) {
                return Ok(None);
            }
            Ok(Some(row))
        },
    )
}
