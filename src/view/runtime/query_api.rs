//! The host's implementation of the `queries` and `time` interfaces.

use jiff::{Timestamp, ZonedDateTime};
use wasmtime::Result;
use wasmtime::component::LinkerInstance;

use super::Pass;
use super::error::HostError;
use super::host_api::{
    MAX_PAGE_BYTES, PAGE_ROWS, ROW_SCAN_COST_BYTES, VERIFICATION_PAGE_ROWS, define_metered_function,
    parse_project_in_scope, read_wit_entries,
};
use super::host_state::HostState;
use super::interface::wit;
use super::interface::wit_queries::{self, Host as _};
use super::interface::wit_time::{self, Host as _};
use super::wit_values::{parse_event_id, parse_filter};
use crate::model::names::WorkstreamId;
use crate::service::query::selection::SelectionQuery;
use crate::store::ledger::SortOrder;
use crate::util::clock::clamp_to_u32;
use crate::util::time_range::parse_time_range_from;

const MAX_TIME_FORMAT_BYTES: usize = 256;

pub(super) fn define_query_functions(instance: &mut LinkerInstance<HostState>) -> Result<()> {
    define_metered_function(instance, "count-matches", |host, (project, query)| {
        host.count_matches(project, query)
    })?;
    define_metered_function(instance, "read-matches", |host, (project, query, offset, limit)| {
        host.read_matches(project, query, offset, limit)
    })
}

pub(super) fn define_time_functions(instance: &mut LinkerInstance<HostState>) -> Result<()> {
    define_metered_function(instance, "utc-offset", |host, (time,)| host.utc_offset(time))?;
    define_metered_function(instance, "format-time", |host, (time, format)| host.format_time(time, format))?;
    define_metered_function(instance, "parse-time", |host, (text, now)| host.parse_time(text, now))
}

impl wit_queries::Host for HostState {
    fn count_matches(&mut self, project: String, query: wit_queries::Query) -> Result<u32> {
        let query = parse_query(self, &project, query)?;
        let row_count = self.selections.get_selection(&self.snapshot, query).map_err(HostError)?.row_count;
        self.call_cost_bytes = take_selection_cost_bytes(self);
        Ok(row_count as u32)
    }

    fn read_matches(
        &mut self,
        project: String,
        query: wit_queries::Query,
        offset: u32,
        limit: u32,
    ) -> Result<Vec<wit::Entry>> {
        let query = parse_query(self, &project, query)?;
        let ledger = self.snapshot.get_ledger(&query.project_key).map_err(HostError)?;
        let max_rows = match self.pass {
            Pass::Primary => PAGE_ROWS,
            Pass::Verification => VERIFICATION_PAGE_ROWS,
        };
        let selection = self.selections.get_selection(&self.snapshot, query).map_err(HostError)?;
        let page =
            selection.read_page(&ledger, offset as usize, max_rows.min(limit as usize)).map_err(HostError)?;
        let mut rows = Vec::new();
        let mut page_bytes = 0;
        for row in page {
            rows.push(*row);
            page_bytes += row.get_line_length();
            if page_bytes >= MAX_PAGE_BYTES {
                break;
            }
        }
        self.call_cost_bytes = page_bytes + take_selection_cost_bytes(self);
        read_wit_entries(self, &ledger, &rows)
    }
}

fn take_selection_cost_bytes(host: &mut HostState) -> usize {
    let cost = host.selections.take_cost();
    cost.read_byte_count + cost.scanned_row_count * ROW_SCAN_COST_BYTES
}

fn parse_query(host: &HostState, project: &str, query: wit_queries::Query) -> Result<SelectionQuery> {
    let mut time_range = None;
    if query.since.is_some() || query.until.is_some() {
        time_range = Some(query.since.unwrap_or(0)..=query.until.unwrap_or(u32::MAX));
    }
    let project_key = parse_project_in_scope(host, project)?;
    if query.path.is_some() {
        host.ensure_search_index_ready(&project_key)?;
    }
    Ok(SelectionQuery {
        project_key,
        filter: parse_filter(&query.filter)?,
        order: if query.filter.newest_first { SortOrder::NewestFirst } else { SortOrder::OldestFirst },
        time_range,
        area: query.area,
        workstream_id: query.workstream.map(WorkstreamId::new),
        path: query.path,
        text: query.text.filter(|text| !text.trim().is_empty()),
        referenced_id: query.references.as_deref().map(parse_event_id).transpose()?,
    })
}

impl wit_time::Host for HostState {
    fn utc_offset(&mut self, time: u32) -> Result<i32> {
        Ok(to_local_time(self, time)?.offset().seconds())
    }

    fn format_time(&mut self, time: u32, format: String) -> Result<Result<String, String>> {
        self.call_cost_bytes = format.len();
        if format.len() > MAX_TIME_FORMAT_BYTES {
            return Ok(Err(format!("the time format exceeds {MAX_TIME_FORMAT_BYTES} bytes")));
        }
        let result = jiff::fmt::strtime::format(&format, &to_local_time(self, time)?);
        Ok(result.map_err(|error| error.to_string()))
    }

    fn parse_time(&mut self, text: String, now: u32) -> Result<Result<(u32, u32), String>> {
        self.call_cost_bytes = text.len();
        match parse_time_range_from(&text, &to_local_time(self, now)?) {
            Ok(range) => Ok(Ok((clamp_to_u32(*range.start()), clamp_to_u32(*range.end())))),
            Err(error) => Ok(Err(error.format_with_hints())),
        }
    }
}

fn to_local_time(host: &HostState, unix_seconds: u32) -> Result<ZonedDateTime> {
    Ok(Timestamp::from_second(unix_seconds.into())?.to_zoned_datetime(host.get_time_zone()))
}
