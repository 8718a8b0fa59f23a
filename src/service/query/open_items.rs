//! Selects open items by workstream, risk and age.

use super::resolve::{resolve_project, resolve_scope, resolve_scope_or_current, resolve_workstream};
use super::response::{EventResponse, OpenItemsResponse};
use crate::model::event_values::Risk;
use crate::model::lifecycle::LiveSet;
use crate::model::names::WorkstreamId;
use crate::model::row::EventRow;
use crate::model::scope::{Scope, WorkstreamFilter};
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::store::ledger::Ledger;
use crate::util::error::Result;
use crate::util::time_range::parse_time_range;

#[derive(Clone, Copy, Debug)]
pub(crate) enum WorkstreamSelection<'a> {
    /// The caller's workstream, or all workstreams if the caller is not in the project.
    Current,
    Named(&'a str),
    All,
    /// Every workstream of the hub.
    AllProjects,
}

#[derive(Debug)]
pub(crate) struct OpenItemsRequest<'a> {
    pub(crate) project: Option<&'a str>,
    pub(crate) workstreams: WorkstreamSelection<'a>,
    /// A date or a duration, as users type it.
    pub(crate) older_than: Option<&'a str>,
    /// Any risk but `Escalate` selects every item that is not an escalation.
    pub(crate) risk: Option<Risk>,
}

#[derive(Debug)]
pub(crate) struct OpenItemsQuery {
    pub(crate) scope: Scope,
    pub(crate) workstreams: WorkstreamFilter,
    /// Selects only items from before this time, in Unix seconds.
    pub(crate) cutoff_time: Option<i64>,
    pub(crate) risk: Option<Risk>,
}

impl OpenItemsQuery {
    pub(crate) fn from_request(
        workspace: &Workspace,
        snapshot: &HubSnapshot,
        request: &OpenItemsRequest,
    ) -> Result<Self> {
        let mut cutoff_time = None;
        if let Some(text) = request.older_than {
            cutoff_time = Some(*parse_time_range(text, workspace.get_clock())?.start());
        }
        let risk = request.risk.clone();
        match request.workstreams {
            WorkstreamSelection::Current => {
                let scope = Scope::Project(resolve_project(workspace, request.project)?);
                let mut workstreams = workspace.get_workstream_filter(&scope);
                if let WorkstreamFilter::Only(workstream_ids) = &mut workstreams {
                    workstream_ids.push(WorkstreamId::new_imported());
                }
                Ok(Self { workstreams, scope, cutoff_time, risk })
            }
            WorkstreamSelection::Named(input) => {
                let search_scope = resolve_scope(workspace, request.project)?;
                let workstream = resolve_workstream(workspace, snapshot, input, &search_scope)?;
                let workstreams = WorkstreamFilter::Only(workstream.get_id_and_aliases());
                let project_key = match workstream.project_key {
                    Some(project_key) if request.project.is_none() => project_key,
                    _ => resolve_project(workspace, request.project)?,
                };
                Ok(Self { scope: Scope::Project(project_key), workstreams, cutoff_time, risk })
            }
            WorkstreamSelection::All => {
                let scope = resolve_scope_or_current(workspace, snapshot, request.project)?;
                Ok(Self { scope, workstreams: WorkstreamFilter::All, cutoff_time, risk })
            }
            WorkstreamSelection::AllProjects => {
                Ok(Self { scope: Scope::Hub, workstreams: WorkstreamFilter::All, cutoff_time, risk })
            }
        }
    }

    fn matches_risk_and_age(&self, row: &EventRow) -> bool {
        let is_escalation = row.is_in_set(LiveSet::OpenEscalations);
        self.risk.as_ref().is_none_or(|risk| is_escalation == (*risk == Risk::Escalate))
            && self.cutoff_time.is_none_or(|cutoff_time| row.unix_seconds < cutoff_time)
    }

    /// Counts the open items in scope that this query omits only because of their workstream.
    pub(crate) fn count_items_of_other_workstreams(&self, snapshot: &HubSnapshot) -> Result<usize> {
        let mut item_count = 0;
        for project in snapshot.get_ledgers(&self.scope)? {
            let mut rows = project.ledger.get_live_rows(LiveSet::OpenItems);
            rows.retain(|row| self.matches_risk_and_age(row));
            item_count += rows
                .iter()
                .filter(|row| !self.workstreams.matches(project.ledger.get_workstream_id(row)))
                .count();
        }
        Ok(item_count)
    }

    pub(crate) fn has_matching_items(&self, snapshot: &HubSnapshot) -> Result<bool> {
        let projects = snapshot.get_ledgers(&self.scope)?;
        Ok(projects.iter().any(|project| !self.select_rows(&project.ledger).is_empty()))
    }

    fn select_rows(&self, ledger: &Ledger) -> Vec<EventRow> {
        let mut rows = ledger.get_live_rows(LiveSet::OpenItems);
        rows.retain(|row| {
            self.workstreams.matches(ledger.get_workstream_id(row)) && self.matches_risk_and_age(row)
        });
        rows
    }

    pub(crate) fn build_response(&self, snapshot: &HubSnapshot) -> Result<OpenItemsResponse> {
        let mut open_items = Vec::new();
        for project in snapshot.get_ledgers(&self.scope)? {
            let rows = self.select_rows(&project.ledger);
            open_items.extend(EventResponse::from_rows_with_project(&project, &rows)?);
        }
        Ok(OpenItemsResponse {
            project_key: self.scope.get_project_key().cloned(),
            workstream_id: self.workstreams.get_ids().first().cloned(),
            open_items,
        })
    }
}
