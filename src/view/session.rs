//! Runs the `session` view, and the views that it renders.

use super::catalog::{BuiltinView, View};
use super::renderer::{RenderRequest, RunMode, ViewRenderer};
use super::runtime::Pass;
use super::runtime::session_api::SessionInputs;
use crate::model::names::ProjectKey;
use crate::model::scope::Scope;
use crate::service::query::session_facts::SessionFact;
use crate::util::error::{Error, Result};
use crate::util::limits::MAX_SESSION_CONTEXT_BYTES;

#[derive(Debug)]
pub(crate) struct SessionOutput {
    pub(crate) text: String,
    /// The failures of the views that it rendered.
    pub(crate) nested_errors: Vec<Error>,
}

/// Renders one part of a session's context as of `unix_seconds`. `facts` selects the part.
pub(super) fn render_session(
    renderer: &ViewRenderer,
    view: &View,
    project_key: &ProjectKey,
    facts: &[SessionFact],
    unix_seconds: i64,
    pass: Pass,
) -> Result<SessionOutput> {
    let request =
        create_hook_request(renderer, Scope::Project(project_key.clone()), Some(MAX_SESSION_CONTEXT_BYTES));
    let mut inputs = SessionInputs { unix_seconds, facts: facts.to_vec(), replaced_view_names: Vec::new() };
    if is_view_replaced(renderer, BuiltinView::Render, project_key) {
        inputs.replaced_view_names.push(BuiltinView::Render.as_str());
    }

    let result = renderer.run_with_inputs(view, &request, pass, Some(&inputs));
    let nested_errors = renderer.take_nested_errors();
    Ok(SessionOutput { text: result?.text, nested_errors })
}

/// A view whose replacement cannot be loaded counts as replaced, so that rendering it reports the cause.
fn is_view_replaced(renderer: &ViewRenderer, builtin: BuiltinView, project_key: &ProjectKey) -> bool {
    match renderer.resolve_view(builtin, Some(project_key)) {
        Ok(view) => !view.source.is_builtin(),
        Err(_) => true,
    }
}

fn create_hook_request(
    renderer: &ViewRenderer,
    scope: Scope,
    max_output_bytes: Option<usize>,
) -> RenderRequest {
    RenderRequest {
        max_output_bytes,
        run_mode: RunMode::Hook,
        ..RenderRequest::for_scope(renderer.get_workspace(), scope)
    }
}
