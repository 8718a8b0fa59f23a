//! Stubs for the WASI functions that components from standard toolchains import. None accesses the system.
//!
//! A result is derived from the function's type, so that any WASI 0.2 release links: a list is empty, an
//! option is none, and a fallible operation is denied.

use wasmtime::component::types::{ComponentFunc, ComponentItem};
use wasmtime::component::{Component, Linker, Resource, ResourceType, Type, Val};
use wasmtime::{Result, StoreContextMut};
use xxhash_rust::xxh3::xxh3_64;

use super::Pass;
use super::error::ViewError;
use super::host_state::{HostState, consume_fuel};
use super::interface::split_import_name;

const MAX_RANDOM_BYTES: u64 = 1 << 16;
/// Generating one random byte takes about as long as processing this many.
const RANDOM_BYTE_COST_BYTES: usize = 4;
/// Handles are stored in the host's memory, which the component's memory limit does not cover.
const MAX_HANDLE_COUNT: u32 = 10_000;
const WRITE_CAPACITY_BYTES: u64 = 4096;
const NANOSECONDS_PER_SECOND: u64 = 1_000_000_000;
/// The names that WASI's error types have for a denied operation.
const DENIAL_CASE_NAMES: [&str; 4] = ["closed", "access", "access-denied", "HTTP-request-denied"];

/// Represents every WASI resource, such as a stream, a pollable or a network.
#[derive(Debug)]
struct StubResource;

#[derive(Debug)]
struct StubFunction {
    /// Without the `wasi:` prefix and the version.
    interface_name: String,
    name: String,
}

/// The fake clock and the random seed depend only on the pass.
#[derive(Debug)]
pub(super) struct WasiStubState {
    clock_nanoseconds: u64,
    tick_nanoseconds: u64,
    random_seed: u64,
    handle_count: u32,
}

impl WasiStubState {
    pub(super) fn new(pass: Pass) -> Self {
        match pass {
            Pass::Primary => {
                Self { clock_nanoseconds: 0, tick_nanoseconds: 1_000_000, random_seed: 1, handle_count: 0 }
            }
            Pass::Verification => Self {
                clock_nanoseconds: 1_234_567_891_234_567_891,
                tick_nanoseconds: 7_654_321,
                random_seed: 2,
                handle_count: 0,
            },
        }
    }

    fn advance_clock(&mut self) -> u64 {
        self.clock_nanoseconds += self.tick_nanoseconds;
        self.clock_nanoseconds
    }

    fn generate_random(&mut self) -> u64 {
        self.random_seed = xxh3_64(&self.random_seed.to_le_bytes());
        self.random_seed
    }
}

pub(super) fn has_wasi_import(component: &Component) -> bool {
    component.component_type().imports(component.engine()).any(|(name, _)| name.starts_with("wasi:"))
}

/// Defines a stub for each WASI resource and function that `component` imports.
pub(super) fn add_to_linker(linker: &mut Linker<HostState>, component: &Component) -> Result<()> {
    let engine = component.engine();
    for (import_name, import) in component.component_type().imports(engine) {
        let (qualified_name, _) = split_import_name(import_name);
        let Some(interface_name) = qualified_name.strip_prefix("wasi:") else {
            continue;
        };
        let ComponentItem::ComponentInstance(interface) = import.ty else {
            continue;
        };
        let mut instance = linker.instance(import_name)?;
        for (name, export) in interface.exports(engine) {
            match export.ty {
                ComponentItem::Resource(_) => {
                    instance.resource(name, ResourceType::host::<StubResource>(), |mut store, _| {
                        store.data_mut().wasi_state.handle_count -= 1;
                        Ok(())
                    })?;
                }
                ComponentItem::ComponentFunc(_) => {
                    let function =
                        StubFunction { interface_name: interface_name.to_owned(), name: name.to_owned() };
                    instance.func_new(name, move |mut store, function_type, arguments, results| {
                        handle_stub_call(&mut store, &function, &function_type, arguments, results)
                    })?;
                }
                _ => {}
            }
        }
    }
    Ok(())
}

fn handle_stub_call(
    store: &mut StoreContextMut<HostState>,
    function: &StubFunction,
    function_type: &ComponentFunc,
    arguments: &[Val],
    results: &mut [Val],
) -> Result<()> {
    consume_fuel(store, count_list_items(arguments))?;
    release_handles(store, arguments)?;
    let stub_override = get_stub_override(store, function, arguments)?;
    if let Some(result) = results.first_mut()
        && let Some(result_type) = function_type.results().next()
    {
        *result = match stub_override {
            Some(value) => value,
            None => create_default_value(store, &result_type, function)?,
        };
    }
    Ok(())
}

fn count_list_items(arguments: &[Val]) -> usize {
    let mut item_count = 0;
    for argument in arguments {
        if let Val::List(items) = argument {
            item_count += items.len();
        }
    }
    item_count
}

/// A borrowed handle must be released before the call returns.
fn release_handles(store: &mut StoreContextMut<HostState>, arguments: &[Val]) -> Result<()> {
    for argument in arguments {
        let values = match argument {
            Val::List(items) => items,
            _ => std::slice::from_ref(argument),
        };
        for value in values {
            if let Val::Resource(handle) = value {
                handle.resource_drop(&mut *store)?;
            }
        }
    }
    Ok(())
}

/// Returns the result of a function for which the default value would break a language runtime.
fn get_stub_override(
    store: &mut StoreContextMut<HostState>,
    function: &StubFunction,
    arguments: &[Val],
) -> Result<Option<Val>> {
    let host = store.data_mut();
    let state = &mut host.wasi_state;
    let value = match (function.interface_name.as_str(), function.name.as_str(), arguments) {
        ("cli/exit", ..) => return Err(ViewError::ExitCalled.into()),
        ("clocks/monotonic-clock", "subscribe-duration" | "subscribe-instant", [Val::U64(1..)]) => {
            return Err(ViewError::SleepCalled.into());
        }
        ("clocks/monotonic-clock", "now", _) => Val::U64(state.advance_clock()),
        ("clocks/wall-clock", "now", _) => create_datetime(state.advance_clock()),
        (_, "get-random-u64" | "get-insecure-random-u64", _) => Val::U64(state.generate_random()),
        (_, "insecure-seed", _) => {
            Val::Tuple(vec![Val::U64(state.generate_random()), Val::U64(state.generate_random())])
        }
        (_, "get-random-bytes" | "get-insecure-random-bytes", &[Val::U64(byte_count)]) => {
            generate_random_bytes(store, byte_count)?
        }
        ("io/poll", "[method]pollable.ready", _) => Val::Bool(true),
        ("io/poll", "poll", [Val::List(pollables)]) => {
            Val::List((0..).take(pollables.len()).map(Val::U32).collect())
        }
        ("io/streams", "[method]output-stream.check-write", _) => {
            Val::Result(Ok(Some(Box::new(Val::U64(WRITE_CAPACITY_BYTES)))))
        }
        ("io/streams", name, [_stream, other_arguments @ ..]) if is_write_or_flush(name) => {
            if let [Val::List(items)] = other_arguments {
                host.stderr_tail.append_bytes(&collect_bytes(items));
            }
            Val::Result(Ok(None))
        }
        _ => return Ok(None),
    };
    Ok(Some(value))
}

fn is_write_or_flush(function_name: &str) -> bool {
    function_name.contains("output-stream")
        && (function_name.contains("write") || function_name.contains("flush"))
}

fn collect_bytes(items: &[Val]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(items.len());
    for item in items {
        if let Val::U8(byte) = item {
            bytes.push(*byte);
        }
    }
    bytes
}

fn create_datetime(nanoseconds: u64) -> Val {
    Val::Record(vec![
        ("seconds".to_owned(), Val::U64(nanoseconds / NANOSECONDS_PER_SECOND)),
        ("nanoseconds".to_owned(), Val::U32((nanoseconds % NANOSECONDS_PER_SECOND) as u32)),
    ])
}

fn generate_random_bytes(store: &mut StoreContextMut<HostState>, byte_count: u64) -> Result<Val> {
    let state = &mut store.data_mut().wasi_state;
    let mut bytes = Vec::new();
    for _ in 0..byte_count.min(MAX_RANDOM_BYTES) {
        bytes.push(Val::U8(state.generate_random() as u8));
    }
    consume_fuel(store, RANDOM_BYTE_COST_BYTES * bytes.len())?;
    Ok(Val::List(bytes))
}

/// Creates the value of `value_type` that grants no data and no access.
fn create_default_value(
    store: &mut StoreContextMut<HostState>,
    value_type: &Type,
    function: &StubFunction,
) -> Result<Val> {
    let value = match value_type {
        Type::Bool => Val::Bool(false),
        Type::U32 => Val::U32(0),
        Type::U64 => Val::U64(1),
        Type::String => Val::String(String::new()),
        Type::List(_) => Val::List(Vec::new()),
        Type::Option(_) => Val::Option(None),
        Type::Record(record_type) => {
            let mut fields = Vec::new();
            for field in record_type.fields() {
                fields.push((field.name.to_owned(), create_default_value(store, &field.ty, function)?));
            }
            Val::Record(fields)
        }
        Type::Result(result_type) => match result_type.err() {
            Some(error_type) => {
                Val::Result(Err(Some(Box::new(create_default_value(store, &error_type, function)?))))
            }
            None => Val::Result(Err(None)),
        },
        Type::Enum(enum_type) => Val::Enum(find_denial_case(enum_type.names(), function)?),
        Type::Variant(variant_type) => {
            let case_names = variant_type.cases().map(|case| case.name);
            Val::Variant(find_denial_case(case_names, function)?, None)
        }
        Type::Own(_) => create_handle(store)?,
        _ => return Err(ViewError::UnsupportedWasiCall(function.interface_name.clone()).into()),
    };
    Ok(value)
}

fn find_denial_case<'a>(
    mut case_names: impl Iterator<Item = &'a str>,
    function: &StubFunction,
) -> Result<String, ViewError> {
    match case_names.find(|name| DENIAL_CASE_NAMES.contains(name)) {
        Some(name) => Ok(name.to_owned()),
        None => Err(ViewError::UnsupportedWasiCall(function.interface_name.clone())),
    }
}

fn create_handle(store: &mut StoreContextMut<HostState>) -> Result<Val> {
    let state = &mut store.data_mut().wasi_state;
    state.handle_count += 1;
    if state.handle_count > MAX_HANDLE_COUNT {
        return Err(ViewError::HandleLimitExceeded(MAX_HANDLE_COUNT).into());
    }
    Ok(Val::Resource(Resource::<StubResource>::new_own(0).try_into_resource_any(store)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clock_and_random_seed_depend_only_on_pass() {
        for read_value in [WasiStubState::advance_clock, WasiStubState::generate_random] {
            let primary_value = read_value(&mut WasiStubState::new(Pass::Primary));
            assert_eq!(read_value(&mut WasiStubState::new(Pass::Primary)), primary_value);
            assert_ne!(read_value(&mut WasiStubState::new(Pass::Verification)), primary_value);
        }
    }
}
