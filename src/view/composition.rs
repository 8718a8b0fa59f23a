//! Runs a view on behalf of another, within the caller's fuel and deadline.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::catalog::{BuiltinView, View};
use super::renderer::{RenderRequest, RendererState, ViewRenderer};
use super::runtime::Pass;
use super::runtime::deadline::Deadline;
use super::runtime::session_api::SessionInputs;
use super::session_start::ensure_nonempty_output;
use crate::model::scope::Scope;
use crate::service::query::display::to_display_text;
use crate::service::workspace::Workspace;
use crate::util::error::{Error, Result};
use crate::util::limits::MIB;
use crate::util::sanitize::sanitize_text;

const MAX_CALL_DEPTH: usize = 8;
/// The cost of starting a nested run, which bounds a loop of calls.
const CALL_FUEL: u64 = 2_000_000;
/// Each nested run has its own thread, since the stacks of all runs together exceed that of one thread.
const THREAD_STACK_BYTES: usize = 4 * MIB;

/// The arguments of a `render-view` call.
#[derive(Debug)]
pub(super) struct NestedRequest {
    pub(super) view_name: String,
    pub(super) scope: Scope,
    pub(super) max_output_bytes: Option<usize>,
    pub(super) options: Vec<(String, String)>,
    pub(super) remaining_fuel: u64,
}

#[derive(Debug)]
pub(super) struct NestedResponse {
    /// The text, or the error message.
    pub(super) result: Result<String, String>,
    pub(super) consumed_fuel: u64,
}

/// What a run inherits from the runs that led to it. The default is for a run that has no caller.
#[derive(Clone, Debug, Default)]
pub(super) struct CallContext {
    /// Outermost first.
    callers: Vec<Arc<View>>,
    pub(super) deadline: Option<Deadline>,
    /// Set when the run ends, whether or not it has failed.
    remaining_fuel: Arc<AtomicU64>,
    /// The failures of the views that the outermost run has rendered.
    errors: Arc<Mutex<Vec<Error>>>,
}

impl CallContext {
    pub(super) fn take_errors(&self) -> Vec<Error> {
        std::mem::take(&mut self.errors.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Renders the views that one run requests. It owns its inputs, as the state of a run must.
#[derive(Debug)]
pub(super) struct ViewComposer {
    pub(super) workspace: Workspace,
    pub(super) renderer_state: Arc<RendererState>,
    pub(super) context: CallContext,
    pub(super) view: Arc<View>,
    pub(super) request: RenderRequest,
    pub(super) pass: Pass,
    pub(super) deadline: Option<Deadline>,
}

impl ViewComposer {
    pub(super) fn record_remaining_fuel(&self, fuel: u64) {
        self.context.remaining_fuel.store(fuel, Ordering::Relaxed);
    }

    /// A view whose replacement cannot be loaded counts as replaced, so that rendering it reports the cause.
    pub(super) fn is_view_replaced(&self, name: &str) -> bool {
        let Some(builtin) = BuiltinView::parse(name) else {
            return false;
        };
        match self
            .create_renderer(CallContext::default())
            .resolve_view(builtin, self.request.scope.get_project_key())
        {
            Ok(view) => !view.source.is_builtin(),
            Err(_) => true,
        }
    }

    pub(super) fn render_nested_view(
        &self,
        request: &NestedRequest,
        session_inputs: Option<&SessionInputs>,
    ) -> NestedResponse {
        let mut consumed_fuel = 0;
        let result = match self.run_nested_view(request, session_inputs, &mut consumed_fuel) {
            Ok(text) => Ok(text),
            Err(error) => {
                let message = sanitize_text(to_display_text(error.format_with_hints()));
                self.context.errors.lock().unwrap_or_else(PoisonError::into_inner).push(error);
                Err(message)
            }
        };
        NestedResponse { result, consumed_fuel: consumed_fuel + CALL_FUEL }
    }

    fn run_nested_view(
        &self,
        request: &NestedRequest,
        session_inputs: Option<&SessionInputs>,
        consumed_fuel: &mut u64,
    ) -> Result<String> {
        let mut context = CallContext {
            callers: self.context.callers.clone(),
            deadline: self.deadline,
            ..CallContext::default()
        };
        if request.view_name == BuiltinView::Session.as_str() {
            // That view recovers from a failed digest, which its replacement must still report.
            context.errors = Arc::clone(&self.context.errors);
        }
        context.callers.push(Arc::clone(&self.view));
        let renderer = self.create_renderer(context.clone());

        let mut view = find_view(&renderer, request, session_inputs)?;
        ensure_no_recursion(&context.callers, &view)?;
        view.options.extend(request.options.iter().cloned());
        view.time_zone = self.view.time_zone.clone();
        view.limits.fuel = view.limits.fuel.min(request.remaining_fuel.saturating_sub(CALL_FUEL));
        context.remaining_fuel.store(view.limits.fuel, Ordering::Relaxed);

        let mut render_request =
            RenderRequest { max_output_bytes: request.max_output_bytes, ..self.request.clone() };
        if request.scope != render_request.scope {
            render_request.workstreams = self.workspace.get_workstream_filter(&request.scope);
            render_request.scope = request.scope.clone();
        }
        // A replacement of `session` passes the session's facts on to the built-in one.
        let nested_inputs = session_inputs.filter(|_| view.name == BuiltinView::Session.as_str());
        let result =
            run_on_new_thread(|| renderer.run_with_inputs(&view, &render_request, self.pass, nested_inputs));
        *consumed_fuel = view.limits.fuel.saturating_sub(context.remaining_fuel.load(Ordering::Relaxed));
        let text = result?.text;
        if session_inputs.is_some() && request.view_name == BuiltinView::Render.as_str() {
            ensure_nonempty_output(&view, &text)?;
        }
        Ok(text)
    }

    fn create_renderer(&self, context: CallContext) -> ViewRenderer<'_> {
        ViewRenderer::from_state(&self.workspace, Arc::clone(&self.renderer_state), context)
    }
}

/// Only the run that starts a session gets replacements, so a replacement can render the view that it replaces.
fn find_view(
    renderer: &ViewRenderer,
    request: &NestedRequest,
    session_inputs: Option<&SessionInputs>,
) -> Result<View> {
    if session_inputs.is_some()
        && let Some(builtin) = BuiltinView::parse(&request.view_name)
        && builtin != BuiltinView::Session
    {
        return renderer.resolve_view(builtin, request.scope.get_project_key());
    }
    renderer.find_named_view(&request.view_name, request.scope.get_project_key())
}

fn ensure_no_recursion(callers: &[Arc<View>], view: &View) -> Result<()> {
    let caller_names: Vec<&str> = callers.iter().map(|caller| caller.name.as_str()).collect();
    let call_chain = format!("{} -> {}", caller_names.join(" -> "), view.name);
    if callers.iter().any(|caller| caller.source == view.source) {
        return Err(Error::new(format!("recursion is not allowed: {call_chain}")));
    }
    if callers.len() >= MAX_CALL_DEPTH {
        return Err(Error::new(format!("views are nested more than {MAX_CALL_DEPTH} deep: {call_chain}")));
    }
    Ok(())
}

fn run_on_new_thread<T: Send>(task: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let handle = std::thread::Builder::new().stack_size(THREAD_STACK_BYTES).spawn_scoped(scope, task)?;
        match handle.join() {
            Ok(result) => result,
            Err(panic) => std::panic::resume_unwind(panic),
        }
    })
}
