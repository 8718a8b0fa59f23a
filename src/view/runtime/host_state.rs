//! The state of one run, which is all that a component can access.

use std::sync::Arc;

use jiff::tz::TimeZone;
use wasmtime::StoreContextMut;

use super::entry_cache::EntryCache;
use super::error::{HostError, ViewError};
use super::host_api::get_index_usage;
use super::metering::ResourceMeter;
use super::output::StderrTail;
use super::session_api::SessionInputs;
use super::wasi_stubs::WasiStubState;
use super::{OutputTarget, Pass, RunParameters};
use crate::model::event_id::EventId;
use crate::model::names::ProjectKey;
use crate::model::scope::{Scope, WorkstreamFilter};
use crate::service::query::search::indexing::prepare_index_for_hook;
use crate::service::query::selection::SelectionCache;
use crate::service::snapshot::HubSnapshot;
use crate::util::time_zone::get_local_time_zone;
use crate::view::composition::ViewComposer;

#[derive(Debug)]
pub(super) struct HostState {
    pub(super) snapshot: Arc<HubSnapshot>,
    pub(super) scope: Scope,
    pub(super) workstreams: WorkstreamFilter,
    pub(super) recalled_ids: Vec<EventId>,
    pub(super) pass: Pass,
    pub(super) output_target: OutputTarget,
    pub(super) session_inputs: Option<SessionInputs>,
    pub(super) composer: Arc<ViewComposer>,
    pub(super) selections: SelectionCache,
    pub(super) entry_cache: Option<Arc<EntryCache>>,
    pub(super) meter: ResourceMeter,
    /// Set by a `Host` method, which cannot access the fuel. Its wrapper converts this value into fuel.
    pub(super) call_cost_bytes: usize,
    pub(super) wasi_state: WasiStubState,
    pub(super) stderr_tail: StderrTail,
}

impl HostState {
    /// A deadline cannot interrupt a host call, so a run that has one must not build a large search index.
    pub(super) fn ensure_search_index_ready(&self, project_key: &ProjectKey) -> wasmtime::Result<()> {
        if self.composer.deadline.is_none() {
            return Ok(());
        }
        let ledger = self.snapshot.get_ledger(project_key).map_err(HostError)?;
        if !prepare_index_for_hook(&self.composer.workspace, project_key, &ledger) {
            return Err(ViewError::IndexPending.into());
        }
        Ok(())
    }

    pub(super) fn get_time_zone(&self) -> TimeZone {
        self.composer.view.time_zone.clone().unwrap_or_else(get_local_time_zone)
    }

    pub(super) fn new(snapshot: &Arc<HubSnapshot>, parameters: &RunParameters) -> Self {
        Self {
            snapshot: Arc::clone(snapshot),
            scope: parameters.scope.clone(),
            workstreams: parameters.workstreams.clone(),
            recalled_ids: parameters.recalled_ids.to_vec(),
            pass: parameters.pass,
            output_target: parameters.output_target,
            session_inputs: parameters.session_inputs.cloned(),
            meter: ResourceMeter::new(parameters.limits, parameters.run_mode),
            composer: Arc::clone(parameters.composer),
            selections: SelectionCache::new(get_index_usage(parameters.pass)),
            entry_cache: None,
            call_cost_bytes: 0,
            wasi_state: WasiStubState::new(parameters.pass),
            stderr_tail: StderrTail::default(),
        }
    }
}

/// Grants or consumes fuel for a host call that read `byte_count` bytes of the ledger.
pub(super) fn account_ledger_read(
    store: &mut StoreContextMut<HostState>,
    byte_count: usize,
) -> wasmtime::Result<()> {
    let fuel = store.get_fuel()?;
    let host = store.data_mut();
    let remaining_fuel =
        host.meter.account_host_read(fuel, byte_count, host.snapshot.get_loaded_byte_count())?;
    store.set_fuel(remaining_fuel)
}

/// Consumes fuel for a host call that processed `byte_count` bytes.
pub(super) fn consume_fuel(
    store: &mut StoreContextMut<HostState>,
    byte_count: usize,
) -> wasmtime::Result<()> {
    let remaining_fuel = store.data().meter.account_host_work(store.get_fuel()?, byte_count)?;
    store.set_fuel(remaining_fuel)
}
