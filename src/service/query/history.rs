//! Finds events by kind, area, workstream, time and literal text, including retired ones.

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::matcher::TermMatcher;
use super::resolve::{resolve_scope, resolve_scope_or_current, resolve_workstream};
use crate::model::event_id::EventId;
use crate::model::event_values::EventKind;
use crate::model::row::{EventRow, RowFlags};
use crate::model::scope::{Scope, WorkstreamFilter};
use crate::service::snapshot::{HubSnapshot, ProjectLedger};
use crate::service::workspace::Workspace;
use crate::store::ledger::{FoldedEvent, Ledger, SortOrder};
use crate::util::error::Result;
use crate::util::limits::KIB;
use crate::util::time_range::parse_time_range;

/// Pages grow, because many queries need only the newest few events.
const INITIAL_PAGE_ROWS: usize = 64;
const PAGE_GROWTH_FACTOR: usize = 4;
/// Limits the lines of the current pages of all projects together, and with them the memory of a query.
const MAX_TOTAL_PAGE_BYTES: usize = 4096 * KIB;

#[derive(Debug)]
pub(crate) struct HistoryRequest<'a> {
    pub(crate) project: Option<&'a str>,
    pub(crate) includes_all_projects: bool,
    pub(crate) kind: Option<EventKind>,
    pub(crate) area: Option<&'a str>,
    pub(crate) workstream: Option<&'a str>,
    /// A date or a duration, as users type it.
    pub(crate) since: Option<&'a str>,
    pub(crate) until: Option<&'a str>,
    /// Each of these must occur in an event.
    pub(crate) literal_texts: &'a [String],
}

#[derive(Debug)]
pub(crate) struct HistoryQuery {
    pub(crate) scope: Scope,
    pub(crate) matcher: Option<TermMatcher>,
    pub(super) ledgers: Vec<ProjectLedger>,
    kind: Option<EventKind>,
    lowercase_area: Option<String>,
    workstreams: WorkstreamFilter,
    /// In Unix seconds.
    time_range: RangeInclusive<i64>,
}

impl HistoryQuery {
    pub(crate) fn from_request(
        workspace: &Workspace,
        snapshot: &HubSnapshot,
        request: &HistoryRequest,
    ) -> Result<Self> {
        let mut matcher = None;
        if !request.literal_texts.is_empty() {
            matcher = Some(TermMatcher::new(request.literal_texts)?);
        }
        let mut scope = Scope::Hub;
        if !request.includes_all_projects {
            scope = resolve_scope_or_current(workspace, snapshot, request.project)?;
        }
        let mut workstreams = WorkstreamFilter::All;
        if let Some(input) = request.workstream {
            let workstream =
                resolve_workstream(workspace, snapshot, input, &resolve_scope(workspace, request.project)?)?;
            workstreams = WorkstreamFilter::Only(workstream.get_id_and_aliases());
            // The workstream's own project replaces a scope that only the working directory implied.
            if request.project.is_none()
                && scope != Scope::Hub
                && let Some(project_key) = workstream.project_key
            {
                scope = Scope::Project(project_key);
            }
        }
        let start_time = match request.since {
            Some(text) => *parse_time_range(text, workspace.get_clock())?.start(),
            None => i64::MIN,
        };
        let end_time = match request.until {
            Some(text) => *parse_time_range(text, workspace.get_clock())?.end(),
            None => i64::MAX,
        };
        Ok(Self {
            ledgers: snapshot.get_ledgers(&scope)?,
            scope,
            matcher,
            kind: request.kind,
            lowercase_area: request.area.map(str::to_lowercase),
            workstreams,
            time_range: start_time..=end_time,
        })
    }

    /// Yields the result of `map` for each matching event, newest first. Events are read on demand.
    pub(crate) fn execute<T: Send>(
        &self,
        map: &(impl Fn(&ProjectLedger, FoldedEvent) -> Result<T> + Sync),
    ) -> impl Iterator<Item = Result<T>> {
        let streams = self.ledgers.iter().map(move |project| self.iter_project_matches(project, map));
        let merged_stream = streams.kmerge_by(|left, right| get_sort_key(left) > get_sort_key(right));
        merged_stream.map_ok(|(_, value)| value)
    }

    fn iter_project_matches<T: Send>(
        &self,
        project: &ProjectLedger,
        map: &(impl Fn(&ProjectLedger, FoldedEvent) -> Result<T> + Sync),
    ) -> impl Iterator<Item = Result<(EventId, T)>> {
        let pages = GrowingPages {
            ledger: &project.ledger,
            after_id: None,
            row_count: INITIAL_PAGE_ROWS,
            max_page_bytes: MAX_TOTAL_PAGE_BYTES / self.ledgers.len(),
        };
        pages.map(move |rows| self.filter_page(project, rows?, map)).flatten_ok()
    }

    fn filter_page<T: Send>(
        &self,
        project: &ProjectLedger,
        mut rows: Vec<EventRow>,
        map: &(impl Fn(&ProjectLedger, FoldedEvent) -> Result<T> + Sync),
    ) -> Result<Vec<(EventId, T)>> {
        let ledger = &project.ledger;
        rows.retain(|row| self.matches_row(ledger, row));
        ledger.filter_map_events(
            &rows,
            |row, line| self.may_match_raw_line(row, line),
            |folded_event| {
                if !self.matches_event(ledger, &folded_event)? {
                    return Ok(None);
                }
                Ok(Some((folded_event.row.id, map(project, folded_event)?)))
            },
        )
    }

    pub(super) fn matches_row(&self, ledger: &Ledger, row: &EventRow) -> bool {
        self.kind.is_none_or(|kind| row.get_kind() == kind)
            && self.time_range.contains(&row.unix_seconds)
            && self.workstreams.matches(ledger.get_workstream_id(row))
    }

    fn may_match_raw_line(&self, row: &EventRow, line: &[u8]) -> bool {
        // An answer, which is mail, also matches the words of its question.
        row.has_flag(RowFlags::IS_MAIL)
            || self.matcher.as_ref().is_none_or(|matcher| matcher.may_match_raw_line(line))
    }

    pub(super) fn matches_event(&self, ledger: &Ledger, folded_event: &FoldedEvent) -> Result<bool> {
        let event = &folded_event.event;
        if let Some(area) = &self.lowercase_area
            && event.area.as_deref().unwrap_or_default().to_lowercase() != *area
        {
            return Ok(false);
        }
        match &self.matcher {
            Some(matcher) => Ok(matcher.matches_event(event, ledger.find_answered_question(event)?.as_ref())),
            None => Ok(true),
        }
    }
}

/// An error sorts first, so that it is reported at once.
fn get_sort_key<T>(result: &Result<(EventId, T)>) -> EventId {
    match result {
        Ok((id, _)) => *id,
        Err(_) => EventId::MAX,
    }
}

/// Yields all rows of a ledger, newest first.
struct GrowingPages<'a> {
    ledger: &'a Ledger,
    after_id: Option<EventId>,
    row_count: usize,
    /// A page ends with the line that reaches this total length.
    max_page_bytes: usize,
}

impl Iterator for GrowingPages<'_> {
    type Item = Result<Vec<EventRow>>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut rows = match self.ledger.read_page(self.after_id, SortOrder::NewestFirst, self.row_count) {
            Ok(rows) => rows,
            Err(error) => return Some(Err(error)),
        };
        let mut page_bytes = 0;
        let last_index = rows.iter().position(|row| {
            page_bytes += row.get_line_length();
            page_bytes >= self.max_page_bytes
        });
        match last_index {
            Some(index) => self.row_count = index + 1,
            None => self.row_count *= PAGE_GROWTH_FACTOR,
        }
        rows.truncate(self.row_count);
        self.after_id = Some(rows.last()?.id);
        Some(Ok(rows))
    }
}
