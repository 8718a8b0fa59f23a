//! Compiles components and runs them in the sandbox.

pub(super) mod compile_cache;
pub(super) mod component;
pub(super) mod deadline;
mod entry_cache;
pub(super) mod error;
pub(super) mod guest_log;
mod host_api;
mod host_state;
mod interface;
pub(super) mod metering;
mod output;
mod plugin_api;
mod query_api;
pub(super) mod retention;
pub(super) mod session_api;
mod wasi_stubs;
mod wit_values;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use wasmtime::component::{Component, InstancePre, Linker};
use wasmtime::{Config, Engine, Store, Trap};

use self::compile_cache::CompileCache;
use self::component::{ComponentSource, validate_header};
use self::deadline::{Deadline, InterruptTimer, compile_before_deadline};
use self::entry_cache::EntryCache;
use self::error::{HostError, ViewError};
use self::guest_log::GuestLog;
use self::host_state::HostState;
use self::interface::{Projection, wit};
use self::metering::ResourceLimits;
use self::output::{format_error_excerpt, validate_output};
use self::session_api::SessionInputs;
use super::composition::ViewComposer;
use crate::config::dirs::AppDirectories;
use crate::model::event_id::EventId;
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::model::scope::{Scope, WorkstreamFilter};
use crate::service::snapshot::HubSnapshot;
use crate::util::diagnostics::Diagnostics;
use crate::util::error::{Context, Error, Result};
use crate::util::escape::escape_client_tags;
use crate::util::limits::{KIB, MIB};

const MAX_STACK_BYTES: usize = 768 * KIB;
/// A component of this size compiles in about 100 ms.
const MAX_INLINE_COMPILE_BYTES: usize = 160 * KIB;
const LIMITED_GROWTH_RESERVATION_BYTES: u64 = 32 * MIB as u64;
const LIMITED_GUARD_BYTES: u64 = 64 * KIB as u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RunMode {
    Command,
    /// A session is waiting: the read quota is lower, and a large plugin is compiled in the background.
    Hook,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pass {
    Primary,
    /// Has another page size, fake clock and random seed.
    Verification,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum OutputTarget {
    /// A plugin's output that becomes part of a session's context. The plugin may print text unquoted,
    /// so the lines of a text that could be headings or list entries are indented for it.
    ReplacementDigest,
    Other,
}

/// Selects the components that are compiled if the cache does not contain them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CompilePolicy {
    Always,
    /// Only a small component, and only until the deadline.
    SmallOnly(Deadline),
}

#[derive(Debug)]
pub(super) struct RunParameters<'a> {
    pub(super) scope: &'a Scope,
    pub(super) workstreams: &'a WorkstreamFilter,
    pub(super) recalled_ids: &'a [EventId],
    pub(super) max_output_bytes: Option<usize>,
    pub(super) options: &'a BTreeMap<String, String>,
    pub(super) limits: ResourceLimits,
    pub(super) deadline: Option<Deadline>,
    /// Whether `render` is called twice on one instance, and the first output is discarded.
    pub(super) should_vary_hash_keys: bool,
    pub(super) run_mode: RunMode,
    pub(super) pass: Pass,
    pub(super) output_target: OutputTarget,
    pub(super) session_inputs: Option<&'a SessionInputs>,
    pub(super) composer: &'a Arc<ViewComposer>,
}

#[derive(Debug)]
pub(crate) struct RenderOutput {
    pub(crate) text: String,
    pub(crate) fuel_used: u64,
    pub(crate) memory_bytes: usize,
}

/// A component whose imports are resolved, from which each run creates its own instance.
#[derive(Clone)]
pub(super) struct LinkedComponent(InstancePre<HostState>);

impl std::fmt::Debug for LinkedComponent {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("LinkedComponent").finish_non_exhaustive()
    }
}

#[derive(Debug)]
pub(super) struct ViewRuntime {
    engine: Engine,
    compile_cache: CompileCache,
    /// Receives a copy of the error output of every run.
    pub(super) guest_log: Option<GuestLog>,
    entry_cache: OnceLock<Arc<EntryCache>>,
    diagnostics: Diagnostics,
}

impl ViewRuntime {
    pub(super) fn new(directories: &AppDirectories, diagnostics: &Diagnostics) -> Result<Self> {
        let mut config = Config::new();
        config
            .consume_fuel(true)
            .epoch_interruption(true)
            .cranelift_nan_canonicalization(true)
            .wasm_relaxed_simd(false)
            .max_wasm_stack(MAX_STACK_BYTES)
            .wasm_backtrace_max_frames(None)
            .generate_address_map(false)
            .native_unwind_info(cfg!(windows));
        if is_address_space_limited() {
            // By default each memory reserves over 4 GiB, so that its accesses need no bounds checks.
            config
                .memory_reservation(0)
                .memory_reservation_for_growth(LIMITED_GROWTH_RESERVATION_BYTES)
                .memory_guard_size(LIMITED_GUARD_BYTES);
        }
        let engine = retention::get_or_create_engine(&config)?;
        let compile_cache = CompileCache::new(&engine, &directories.cache_directory, diagnostics);
        Ok(Self {
            engine,
            compile_cache,
            guest_log: None,
            entry_cache: OnceLock::new(),
            diagnostics: diagnostics.clone(),
        })
    }

    /// Makes later runs share the entries that they read. Their snapshots must outlive this runtime's last run.
    pub(super) fn enable_entry_cache(&self) {
        self.entry_cache.get_or_init(Arc::default);
    }

    /// Returns `None` if the component is not in the cache and `policy` does not allow compiling it.
    pub(super) fn load_component(
        &self,
        source: &ComponentSource,
        view_name: &str,
        policy: CompilePolicy,
    ) -> Result<Option<Component>> {
        retention::get_or_load_component(source, || self.read_or_compile_component(source, view_name, policy))
    }

    /// Compiles `source` into the cache, unless its code is there already.
    pub(super) fn precompile_component(&self, source: &ComponentSource, view_name: &str) -> Result<()> {
        if self.compile_cache.find_valid_file(source.get_hash()).is_none() {
            self.read_or_compile_component(source, view_name, CompilePolicy::Always)?;
        }
        Ok(())
    }

    fn read_or_compile_component(
        &self,
        source: &ComponentSource,
        view_name: &str,
        policy: CompilePolicy,
    ) -> Result<Option<Component>> {
        if let Some(component) = self.compile_cache.read_component(source.get_hash()) {
            return Ok(Some(component));
        }
        let bytes = source.read_bytes()?;
        validate_header(&bytes)?;
        let is_small = bytes.len() <= MAX_INLINE_COMPILE_BYTES;
        let component = match policy {
            CompilePolicy::Always if is_small => self.compile_component(&bytes)?,
            CompilePolicy::Always => {
                let _progress = self.diagnostics.start_progress(&format!("compiling {view_name}"), None);
                self.compile_component(&bytes)?
            }
            CompilePolicy::SmallOnly(deadline) if is_small => {
                let Some(component) = compile_before_deadline(&self.engine, bytes.into_owned(), deadline)?
                else {
                    return Ok(None);
                };
                component
            }
            CompilePolicy::SmallOnly(_) => return Ok(None),
        };
        // If the cache is read-only, each run compiles.
        self.diagnostics.ignore_failure(self.compile_cache.write_component(source.get_hash(), &component));
        Ok(Some(component))
    }

    fn compile_component(&self, bytes: &[u8]) -> Result<Component, ViewError> {
        Component::from_binary(&self.engine, bytes).map_err(ViewError::InvalidComponent)
    }

    pub(super) fn link_component(&self, component: &Component) -> Result<LinkedComponent> {
        interface::check_imported_version(component)?;
        let mut linker = Linker::new(&self.engine);
        host_api::add_to_linker(&mut linker)?;
        wasi_stubs::add_to_linker(&mut linker, component)?;
        Ok(LinkedComponent(linker.instantiate_pre(component).map_err(ViewError::InterfaceMismatch)?))
    }

    /// Runs a new instance of `component`. An error that the component caused has a [`ViewError`] source.
    pub(super) fn run_component(
        &self,
        LinkedComponent(component): &LinkedComponent,
        snapshot: &Arc<HubSnapshot>,
        parameters: &RunParameters,
    ) -> Result<RenderOutput> {
        let unix_seconds = match parameters.session_inputs {
            Some(inputs) => inputs.unix_seconds,
            None => snapshot.get_unix_seconds(),
        };
        let request = create_wit_request(parameters, unix_seconds)?;

        let mut store = Store::new(&self.engine, HostState::new(snapshot, parameters));
        store.data_mut().stderr_tail.guest_log = self.guest_log.clone();
        store.data_mut().entry_cache = self.entry_cache.get().cloned();
        store.limiter(|host| &mut host.meter);
        store.set_fuel(parameters.limits.fuel)?;
        store.set_hostcall_fuel(parameters.limits.memory_bytes);
        let _timer = InterruptTimer::start(&mut store, parameters.deadline)?;

        let instance =
            component.instantiate(&mut store).map_err(|error| classify_trap(error, store.data()))?;
        let exports = Projection::new(&mut store, &instance).map_err(ViewError::InterfaceMismatch)?;
        // Without WASI, Rust derives a hash map's keys from memory addresses and a counter, which only an
        // earlier call changes. With WASI, they come from the random seed.
        if parameters.should_vary_hash_keys && !wasi_stubs::has_wasi_import(component.component()) {
            let first_response = exports.call_render(&mut store, &request);
            drop(first_response.map_err(|error| classify_trap(error, store.data()))?);
            store.data_mut().meter.reset_read_quota();
            store.set_fuel(parameters.limits.fuel)?;
        }
        let result = exports.call_render(&mut store, &request);
        parameters.composer.record_remaining_fuel(store.get_fuel()?);
        let response = result.map_err(|error| classify_trap(error, store.data()))?;
        let mut text = match response {
            Ok(text) => text,
            Err(message) => {
                return Err(attach_stderr(
                    ViewError::ReturnedError(format_error_excerpt(&message)),
                    store.data(),
                ));
            }
        };
        if parameters.output_target == OutputTarget::ReplacementDigest {
            // A plugin can form a tag by decoding or joining fields.
            text = escape_client_tags(&text).into_owned();
        }

        let meter = &store.data().meter;
        Ok(RenderOutput {
            text: validate_output(text, parameters.limits, parameters.max_output_bytes)?,
            fuel_used: meter.get_fuel_used(store.get_fuel()?),
            memory_bytes: meter.get_memory_bytes(),
        })
    }
}

/// Returns whether `ulimit -v` is set.
fn is_address_space_limited() -> bool {
    cfg_select! {
        unix => rustix::process::getrlimit(rustix::process::Resource::As).current.is_some(),
        _ => false,
    }
}

fn create_wit_request(parameters: &RunParameters, unix_seconds: i64) -> Result<wit::Request> {
    let now = u32::try_from(unix_seconds)
        .with_context(|| format!("the system time, {unix_seconds} in Unix seconds, is out of range"))?;
    Ok(wit::Request {
        project: parameters.scope.get_project_key().map(ProjectKey::to_string),
        workstreams: parameters.workstreams.get_ids().iter().map(WorkstreamId::to_string).collect(),
        budget: parameters.max_output_bytes.map(|bytes| u32::try_from(bytes).unwrap_or(u32::MAX)),
        options: parameters.options.clone().into_iter().collect(),
        now,
    })
}

/// Converts the error of an aborted run, and attaches the component's error output where it helps.
fn classify_trap(error: wasmtime::Error, host: &HostState) -> Error {
    let error = match error.downcast::<HostError>() {
        Ok(HostError(error)) => return error,
        Err(error) => error,
    };
    let cause = match error.downcast_ref::<Trap>() {
        Some(Trap::OutOfFuel) => host.meter.create_fuel_error(),
        Some(Trap::StackOverflow) => ViewError::StackOverflow,
        Some(&trap) => ViewError::Trapped(trap),
        None => match error.downcast::<ViewError>() {
            Ok(cause) => cause,
            Err(error) => return error.into(),
        },
    };
    attach_stderr(cause, host)
}

fn attach_stderr(cause: ViewError, host: &HostState) -> Error {
    let stderr_tail = host.stderr_tail.format_error_excerpt();
    if stderr_tail.is_empty() || cause.get_limit_config_key().is_some() {
        return cause.into();
    }
    ViewError::AbortedWithStderr { cause: Box::new(cause), stderr_tail }.into()
}
