//! Keeps the engine and the built-in components loaded, in a process that serves many requests.
//!
//! A plugin is never retained, since its file and the user's trust can change between requests.

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock, PoisonError};

use wasmtime::component::Component;
use wasmtime::{Config, Engine};

use super::component::ComponentSource;
use crate::util::error::Result;

static RETAINED_STATE: OnceLock<RetainedState> = OnceLock::new();

#[derive(Default)]
struct RetainedState {
    engine: OnceLock<Engine>,
    components_by_hash: Mutex<BTreeMap<String, Component>>,
}

/// The caller must run one request at a time, since a timeout interrupts every run of an engine.
pub(crate) fn retain_builtin_components() {
    RETAINED_STATE.get_or_init(RetainedState::default);
}

pub(super) fn get_or_create_engine(config: &Config) -> Result<Engine> {
    let Some(state) = RETAINED_STATE.get() else {
        return Ok(Engine::new(config)?);
    };
    if let Some(engine) = state.engine.get() {
        return Ok(engine.clone());
    }
    let engine = Engine::new(config)?;
    Ok(state.engine.get_or_init(|| engine).clone())
}

pub(super) fn get_or_load_component(
    source: &ComponentSource,
    load_component: impl FnOnce() -> Result<Option<Component>>,
) -> Result<Option<Component>> {
    let Some(state) = RETAINED_STATE.get() else {
        return load_component();
    };
    let mut components = state.components_by_hash.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(component) = components.get(source.get_hash()) {
        return Ok(Some(component.clone()));
    }
    let component = load_component()?;
    if source.is_embedded()
        && let Some(component) = &component
    {
        components.insert(source.get_hash().to_owned(), component.clone());
    }
    Ok(component)
}
