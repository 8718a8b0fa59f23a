//! The host's implementation of the `ledger` interface.

use std::sync::Arc;

use wasmtime::component::{ComponentNamedList, Lift, Linker, LinkerInstance, Lower};
use wasmtime::{Result, StoreContextMut};

use super::error::{HostError, ViewError};
use super::host_state::{HostState, account_ledger_read, consume_fuel};
use super::interface::format_import_name;
use super::interface::wit::{self, Host};
use super::wit_values::{
    parse_event_id, parse_filter, to_wit_area, to_wit_charter, to_wit_direction, to_wit_entry,
    to_wit_workstream,
};
use super::{Pass, plugin_api, query_api, session_api};
use crate::model::event_id::EventId;
use crate::model::lifecycle::LiveSet;
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::model::row::EventRow;
use crate::service::query::areas::count_rows_by_area;
use crate::service::query::display::{TextForm, to_display_text};
use crate::service::query::mail::list_unacknowledged_mail;
use crate::service::query::names::find_workstream_record;
use crate::service::query::pins::list_pinned_decisions;
use crate::service::query::project_status::get_project_status;
use crate::service::query::search::ranking::IndexUsage;
use crate::service::query::search::rows::{RowSearchRequest, RowSearchResults, search_rows};
use crate::service::query::workstreams::list_visible_workstreams;
use crate::store::ledger::select::get_shortest_unique_prefix;
use crate::store::ledger::{Ledger, SortOrder};
use crate::util::limits::KIB;
use crate::util::text::{format_headline, to_single_line};

pub(super) const MAX_PAGE_BYTES: usize = 96 * KIB;
/// The first page is short, because many views need only the newest entries.
const INITIAL_PAGE_ROWS: usize = 32;
pub(super) const PAGE_ROWS: usize = 256;
/// Exposes a view whose output depends on page boundaries.
pub(super) const VERIFICATION_PAGE_ROWS: usize = 7;
const MAX_QUOTED_PROJECT_CHARS: usize = 80;

// The cost of other host work, as the number of ledger bytes that take as long to read.
pub(super) const ROW_SCAN_COST_BYTES: usize = 4;
const LIST_ITEM_COST_BYTES: usize = 64;
const WORKSTREAM_COST_BYTES: usize = KIB;
const STATUS_QUERY_COST_BYTES: usize = 4 * KIB;
const SEARCH_COST_BYTES: usize = 32 * KIB;

/// Replaces the generated `add_to_linker`, whose wrappers do not meter a call.
pub(super) fn add_to_linker(linker: &mut Linker<HostState>) -> Result<()> {
    define_functions(&mut linker.instance(&format_import_name("ledger"))?)?;
    query_api::define_query_functions(&mut linker.instance(&format_import_name("queries"))?)?;
    query_api::define_time_functions(&mut linker.instance(&format_import_name("time"))?)?;
    plugin_api::define_plugin_functions(&mut linker.instance(&format_import_name("plugin"))?)?;
    session_api::define_session_functions(&mut linker.instance(&format_import_name("session"))?)?;
    session_api::define_view_functions(&mut linker.instance(&format_import_name("views"))?)
}

fn define_functions(instance: &mut LinkerInstance<HostState>) -> Result<()> {
    define_metered_function(instance, "projects", |host, ()| host.projects())?;
    define_metered_function(instance, "charter", |host, (project,)| host.charter(project))?;
    define_metered_function(instance, "entries", |host, (project, filter, after)| {
        host.entries(project, filter, after)
    })?;
    define_metered_function(instance, "count", |host, (project, filter)| host.count(project, filter))?;
    define_metered_function(instance, "find", |host, (project, id)| host.find(project, id))?;
    define_metered_function(instance, "short-id", |host, (project, id)| host.short_id(project, id))?;
    define_metered_function(instance, "mail", |host, (project,)| host.mail(project))?;
    define_metered_function(instance, "pinned", |host, (project,)| host.pinned(project))?;
    define_metered_function(instance, "own-resume-points", |host, (project,)| {
        host.own_resume_points(project)
    })?;
    define_metered_function(instance, "count-by-area", |host, (project, filter, excluded, limit)| {
        host.count_by_area(project, filter, excluded, limit)
    })?;
    define_metered_function(instance, "recalled", |host, (project,)| host.recalled(project))?;
    define_metered_function(instance, "search", |host, (project, query, paths, filter, limit)| {
        host.search(project, query, paths, filter, limit)
    })?;
    define_metered_function(instance, "project-name", |host, (project,)| host.project_name(project))?;
    define_metered_function(instance, "branch", |host, (workstream,)| host.branch(workstream))?;
    define_metered_function(instance, "standing", |host, (project,)| host.standing(project))?;
    define_metered_function(instance, "workstreams", |host, ()| host.workstreams())?;
    // `explain` reads no ledger data, so it never grants fuel.
    instance.func_wrap("explain", |mut store: StoreContextMut<HostState>, (text,): (String,)| {
        let byte_count = text.len();
        store.data_mut().explain(text)?;
        consume_fuel(&mut store, byte_count)
    })
}

/// Defines the function `name`, which calls `method` and then accounts for its `call_cost_bytes`.
pub(super) fn define_metered_function<Parameters, Output>(
    instance: &mut LinkerInstance<HostState>,
    name: &str,
    method: fn(&mut HostState, Parameters) -> Result<Output>,
) -> Result<()>
where
    Parameters: ComponentNamedList + Lift + 'static,
    (Output,): ComponentNamedList + Lower + 'static,
{
    instance.func_wrap(name, move |mut store: StoreContextMut<HostState>, parameters: Parameters| {
        let output = method(store.data_mut(), parameters)?;
        let cost_bytes = std::mem::take(&mut store.data_mut().call_cost_bytes);
        account_ledger_read(&mut store, cost_bytes)?;
        Ok((output,))
    })
}

impl Host for HostState {
    fn projects(&mut self) -> Result<Vec<String>> {
        let project_keys = self.snapshot.list_projects(&self.scope).map_err(HostError)?;
        self.call_cost_bytes = project_keys.len() * LIST_ITEM_COST_BYTES;
        Ok(project_keys.into_iter().map(String::from).collect())
    }

    fn charter(&mut self, project: String) -> Result<Option<String>> {
        let project_key = parse_project_in_scope(self, &project)?;
        let charter =
            self.snapshot.get_charter(&project_key).map(|text| to_wit_charter(text, self.output_target));
        self.call_cost_bytes = charter.as_ref().map_or(0, String::len);
        Ok(charter)
    }

    fn entries(
        &mut self,
        project: String,
        filter: wit::Filter,
        after: Option<String>,
    ) -> Result<Vec<wit::Entry>> {
        let ledger = get_ledger_in_scope(self, &project)?;
        let row_filter = parse_filter(&filter)?;
        let after_id = after.as_deref().map(parse_event_id).transpose()?;
        let order = if filter.newest_first { SortOrder::NewestFirst } else { SortOrder::OldestFirst };
        let max_rows = get_max_page_rows(self.pass, after_id);
        let mut rows = Vec::new();
        let mut page_bytes = 0;
        let scanned_row_count = ledger
            .visit_rows(row_filter, after_id, order, |row| {
                rows.push(*row);
                page_bytes += row.get_line_length();
                rows.len() < max_rows && page_bytes < MAX_PAGE_BYTES
            })
            .map_err(HostError)?;
        self.call_cost_bytes = page_bytes + scanned_row_count * ROW_SCAN_COST_BYTES;
        read_wit_entries(self, &ledger, &rows)
    }

    fn count(&mut self, project: String, filter: wit::Filter) -> Result<u32> {
        let ledger = get_ledger_in_scope(self, &project)?;
        let mut match_count = 0;
        let scanned_row_count = ledger
            .visit_rows(parse_filter(&filter)?, None, SortOrder::OldestFirst, |_| {
                match_count += 1;
                true
            })
            .map_err(HostError)?;
        self.call_cost_bytes = scanned_row_count * ROW_SCAN_COST_BYTES;
        Ok(match_count)
    }

    fn find(&mut self, project: String, id: String) -> Result<Option<wit::Entry>> {
        let ledger = get_ledger_in_scope(self, &project)?;
        let Some(event_id) = EventId::parse(&id) else {
            return Ok(None);
        };
        let Some(row) = ledger.find_row(event_id).map_err(HostError)? else {
            return Ok(None);
        };
        self.call_cost_bytes = row.get_line_length();
        Ok(read_wit_entries(self, &ledger, &[row])?.pop())
    }

    fn short_id(&mut self, project: String, id: String) -> Result<String> {
        let ledger = get_ledger_in_scope(self, &project)?;
        Ok(get_shortest_unique_prefix(&ledger, parse_event_id(&id)?).map_err(HostError)?)
    }

    fn mail(&mut self, project: String) -> Result<Vec<wit::Entry>> {
        let project_key = parse_project_in_scope(self, &project)?;
        let ledger = self.snapshot.get_ledger(&project_key).map_err(HostError)?;
        // The query reads the mail of every recipient.
        let all_mail_rows = ledger.get_live_rows(LiveSet::UnacknowledgedMail);
        self.call_cost_bytes = all_mail_rows.iter().map(EventRow::get_line_length).sum();
        let rows =
            list_unacknowledged_mail(&self.snapshot, &project_key, &self.workstreams).map_err(HostError)?;
        read_wit_entries(self, &ledger, &rows)
    }

    fn pinned(&mut self, project: String) -> Result<Vec<wit::Entry>> {
        let ledger = get_ledger_in_scope(self, &project)?;
        let rows = list_pinned_decisions(&ledger).map_err(HostError)?;
        self.call_cost_bytes = compute_live_query_cost(&ledger, LiveSet::ActiveDecisions, &rows);
        read_wit_entries(self, &ledger, &rows)
    }

    fn own_resume_points(&mut self, project: String) -> Result<Vec<wit::Entry>> {
        let ledger = get_ledger_in_scope(self, &project)?;
        let rows = ledger.get_live_rows_for_workstreams(LiveSet::ResumePoints, self.workstreams.get_ids());
        self.call_cost_bytes = compute_live_query_cost(&ledger, LiveSet::ResumePoints, &rows);
        read_wit_entries(self, &ledger, &rows)
    }

    fn count_by_area(
        &mut self,
        project: String,
        filter: wit::Filter,
        excluded: Vec<String>,
        limit: u32,
    ) -> Result<Vec<(Option<String>, u32)>> {
        let ledger = get_ledger_in_scope(self, &project)?;
        let mut excluded_ids = Vec::with_capacity(excluded.len());
        for id in &excluded {
            excluded_ids.push(parse_event_id(id)?);
        }
        let counts = count_rows_by_area(&ledger, parse_filter(&filter)?, excluded_ids).map_err(HostError)?;
        self.call_cost_bytes =
            counts.scanned_row_count * ROW_SCAN_COST_BYTES + excluded.len() * LIST_ITEM_COST_BYTES;
        let mut areas = Vec::new();
        for area in counts.areas.iter().take(limit as usize) {
            self.call_cost_bytes += area.first_row.get_line_length();
            let event = ledger.read_event(&area.first_row).map_err(HostError)?.event;
            areas.push((to_wit_area(event, self.output_target), area.row_count));
        }
        Ok(areas)
    }

    fn recalled(&mut self, project: String) -> Result<Vec<wit::Entry>> {
        let ledger = get_ledger_in_scope(self, &project)?;
        let mut rows = Vec::new();
        for &id in &self.recalled_ids {
            rows.extend(ledger.find_row(id).map_err(HostError)?);
        }
        self.call_cost_bytes = rows.iter().map(EventRow::get_line_length).sum();
        read_wit_entries(self, &ledger, &rows)
    }

    fn search(
        &mut self,
        project: String,
        query: String,
        paths: Vec<String>,
        filter: wit::Filter,
        limit: u32,
    ) -> Result<Vec<wit::Entry>> {
        let project_key = parse_project_in_scope(self, &project)?;
        let ledger = self.snapshot.get_ledger(&project_key).map_err(HostError)?;
        self.ensure_search_index_ready(&project_key)?;
        let request = RowSearchRequest {
            text: &query,
            paths: &paths,
            filter: parse_filter(&filter)?,
            max_row_count: PAGE_ROWS.min(limit as usize),
            index_usage: get_index_usage(self.pass),
        };
        let RowSearchResults { rows, posting_count } =
            search_rows(&self.snapshot, &project_key, &request).map_err(HostError)?;
        let line_bytes: usize = rows.iter().map(EventRow::get_line_length).sum();
        self.call_cost_bytes = SEARCH_COST_BYTES + posting_count * ROW_SCAN_COST_BYTES + line_bytes;
        read_wit_entries(self, &ledger, &rows)
    }

    fn project_name(&mut self, project: String) -> Result<String> {
        let project_key = parse_project_in_scope(self, &project)?;
        self.call_cost_bytes = STATUS_QUERY_COST_BYTES;
        Ok(self.snapshot.get_project_name(&project_key).map_err(HostError)?)
    }

    fn branch(&mut self, workstream: String) -> Result<Option<String>> {
        self.call_cost_bytes = WORKSTREAM_COST_BYTES;
        let workstream_id = WorkstreamId::new(workstream);
        if let Some(record) = find_workstream_record(&self.snapshot, &workstream_id).map_err(HostError)?
            && let Some(project_key) = &record.project_key
            && !record.branch.is_empty()
            && self.snapshot.is_in_scope(project_key, &self.scope).map_err(HostError)?
        {
            return Ok(Some(to_display_text(to_single_line(&record.branch))));
        }
        Ok(None)
    }

    fn standing(&mut self, project: String) -> Result<wit::Direction> {
        let project_key = parse_project_in_scope(self, &project)?;
        let ledger = self.snapshot.get_ledger(&project_key).map_err(HostError)?;
        let status =
            get_project_status(&self.snapshot, &project_key, TextForm::Display).map_err(HostError)?;
        let scan_cost_bytes = ledger.count_live_rows(LiveSet::OpenItems) * ROW_SCAN_COST_BYTES;
        let next_action_bytes = status.next_action.as_ref().map_or(0, String::len);
        self.call_cost_bytes = STATUS_QUERY_COST_BYTES + scan_cost_bytes + next_action_bytes;
        Ok(to_wit_direction(status, self.output_target))
    }

    fn workstreams(&mut self) -> Result<Vec<wit::Workstream>> {
        let statuses = list_visible_workstreams(&self.snapshot, &self.scope).map_err(HostError)?;
        self.call_cost_bytes = STATUS_QUERY_COST_BYTES;
        let mut workstreams = Vec::with_capacity(statuses.len());
        for status in statuses {
            let workstream = to_wit_workstream(status, self.snapshot.get_unix_seconds());
            self.call_cost_bytes +=
                WORKSTREAM_COST_BYTES + workstream.open_items as usize * LIST_ITEM_COST_BYTES;
            workstreams.push(workstream);
        }
        Ok(workstreams)
    }

    fn explain(&mut self, text: String) -> Result<()> {
        self.stderr_tail.append_bytes(text.as_bytes());
        self.stderr_tail.append_bytes(b"\n");
        Ok(())
    }
}

/// Every project name from a component passes through this check.
pub(super) fn parse_project_in_scope(host: &HostState, project: &str) -> Result<ProjectKey> {
    if let Some(project_key) = ProjectKey::parse(project)
        && host.snapshot.is_in_scope(&project_key, &host.scope).map_err(HostError)?
    {
        return Ok(project_key);
    }
    let project = format_headline(project, MAX_QUOTED_PROJECT_CHARS);
    Err(ViewError::ProjectOutOfScope { project, scope: host.scope.clone() }.into())
}

fn get_ledger_in_scope(host: &HostState, project: &str) -> Result<Arc<Ledger>> {
    let project_key = parse_project_in_scope(host, project)?;
    Ok(host.snapshot.get_ledger(&project_key).map_err(HostError)?)
}

/// Returns the cost of scanning `set` and reading `rows`.
fn compute_live_query_cost(ledger: &Ledger, set: LiveSet, rows: &[EventRow]) -> usize {
    let read_bytes: usize = rows.iter().map(EventRow::get_line_length).sum();
    ledger.count_live_rows(set) * ROW_SCAN_COST_BYTES + read_bytes
}

pub(super) fn get_index_usage(pass: Pass) -> IndexUsage {
    match pass {
        Pass::Primary => IndexUsage::ReadAndUpdate,
        Pass::Verification => IndexUsage::Ignore,
    }
}

fn get_max_page_rows(pass: Pass, after_id: Option<EventId>) -> usize {
    match pass {
        Pass::Verification => VERIFICATION_PAGE_ROWS,
        Pass::Primary if after_id.is_none() => INITIAL_PAGE_ROWS,
        Pass::Primary => PAGE_ROWS,
    }
}

pub(super) fn read_wit_entries(
    host: &HostState,
    ledger: &Ledger,
    rows: &[EventRow],
) -> Result<Vec<wit::Entry>> {
    let target = host.output_target;
    // Without the cache, adjacent lines are read together and long pages are parsed in parallel.
    if let Some(cache) = &host.entry_cache
        && !cache.is_full()
    {
        return Ok(cache.read_entries(ledger, rows, target).map_err(HostError)?);
    }
    let folded_events = ledger.read_events(rows).map_err(HostError)?;
    Ok(folded_events.into_iter().map(|folded_event| to_wit_entry(folded_event, target)).collect())
}

#[cfg(test)]
mod tests {
    use super::super::interface::WIT_SOURCE;
    use super::*;

    fn list_wit_function_names() -> Vec<&'static str> {
        let mut names = Vec::new();
        for line in WIT_SOURCE.lines() {
            if let Some((name, _)) = line.trim().split_once(": func(")
                && !name.starts_with("export ")
            {
                names.push(name);
            }
        }
        names
    }

    #[test]
    fn define_functions_registers_every_wit_function() {
        let mut linker = Linker::<HostState>::new(&wasmtime::Engine::default());
        let mut instance = linker.root();
        define_functions(&mut instance).unwrap();
        query_api::define_query_functions(&mut instance).unwrap();
        query_api::define_time_functions(&mut instance).unwrap();
        plugin_api::define_plugin_functions(&mut instance).unwrap();
        session_api::define_session_functions(&mut instance).unwrap();
        session_api::define_view_functions(&mut instance).unwrap();
        // A linker has no lookup, but it rejects a second definition of a name.
        instance.func_wrap("unregistered", |_, ()| Ok(())).unwrap();
        let names = list_wit_function_names();
        assert!(names.contains(&"entries"));
        for name in names {
            assert!(instance.func_wrap(name, |_, ()| Ok(())).is_err(), "{name} is not registered");
        }
    }
}
