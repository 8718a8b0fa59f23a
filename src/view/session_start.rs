//! Renders the parts of a session's context with the configured views, within the time that plugins have.

use std::time::Duration;

use super::catalog::{BuiltinView, View};
use super::renderer::ViewRenderer;
use super::runtime::Pass;
use super::runtime::error::ViewError;
use super::session::{SessionOutput, render_session};
use super::session_estimate::can_overflow_first_part;
use crate::model::names::ProjectKey;
use crate::service::query::display::to_display_text;
use crate::service::query::session_facts::{SessionFact, describe_charter, list_merged_resume_point_facts};
use crate::service::snapshot::HubSnapshot;
use crate::util::error::{Error, Result};

pub(crate) const PROTOCOL: &str = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/hooks/protocol.md"));

/// For all plugins of one session start. The rest of a second covers the interruption.
pub(super) const SESSION_PLUGIN_TIMEOUT: Duration = Duration::from_millis(900);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ContextPart {
    /// Complete by itself, since an older installation has no hook for the second part.
    First = 1,
    /// The guaranteed items that the first part has no room for.
    Second = 2,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct PartRequest<'a> {
    pub(crate) project_key: &'a ProjectKey,
    pub(crate) part: ContextPart,
    /// The facts besides those that every part gets.
    pub(crate) session_facts: &'a [SessionFact],
    pub(crate) unix_seconds: i64,
}

#[derive(Debug)]
pub(crate) struct PartOutput {
    pub(crate) text: String,
    /// Why a built-in view was used in place of the configured one.
    pub(crate) fallback_causes: Vec<Error>,
}

/// Returns the time that the plugins of one part have. A client may run the hooks of two parts in sequence.
pub(crate) fn get_part_timeout(renderer: &ViewRenderer, project_key: &ProjectKey) -> Result<Duration> {
    if uses_plugin(renderer, project_key)
        && let Some(checkout) = renderer.get_workspace().get_checkout_for_project(project_key)
        && can_overflow_first_part(renderer.get_snapshot(), checkout)?
    {
        return Ok(SESSION_PLUGIN_TIMEOUT / 2);
    }
    Ok(SESSION_PLUGIN_TIMEOUT)
}

/// Returns whether a plugin replaces a view of the project's session context.
pub(super) fn uses_plugin(renderer: &ViewRenderer, project_key: &ProjectKey) -> bool {
    for builtin in [BuiltinView::Session, BuiltinView::Render] {
        if let Ok(view) = renderer.resolve_view(builtin, Some(project_key))
            && !view.source.is_builtin()
        {
            return true;
        }
    }
    false
}

/// Renders a part with the replacement of `session`, or with the built-in view if there is none or it fails.
pub(crate) fn render_part(renderer: &ViewRenderer, request: PartRequest) -> Result<PartOutput> {
    let replacement_error = match render_with_replacement(renderer, request) {
        Ok(Some(output)) => return Ok(to_part_output(output)),
        Ok(None) => None,
        Err(error) => Some(error),
    };
    let mut session_facts = request.session_facts.to_vec();
    if let Some(error) = &replacement_error {
        session_facts.push(SessionFact::new("replacement-error", to_display_text(error.format_with_hints())));
    }
    let request = PartRequest { session_facts: &session_facts, ..request };
    let builtin_view = View::from_builtin(BuiltinView::Session);
    let mut output = to_part_output(run_session_view(renderer, &builtin_view, request, Pass::Primary)?);
    if let Some(error) = replacement_error {
        output.fallback_causes.insert(0, error.with_context("fell back to the built-in session view"));
    }
    Ok(output)
}

fn to_part_output(output: SessionOutput) -> PartOutput {
    let mut fallback_causes = Vec::new();
    for error in output.nested_errors {
        fallback_causes.push(error.with_context("fell back to the built-in digest"));
    }
    PartOutput { text: output.text, fallback_causes }
}

/// Returns `None` if no plugin replaces `session`.
fn render_with_replacement(renderer: &ViewRenderer, request: PartRequest) -> Result<Option<SessionOutput>> {
    let view = match renderer.resolve_view(BuiltinView::Session, Some(request.project_key)) {
        Ok(view) => view,
        // The fallback of the digest reports an invalid config.
        Err(_) if renderer.get_workspace().load_config().is_err() => return Ok(None),
        Err(error) => return Err(error),
    };
    if view.source.is_builtin() {
        return Ok(None);
    }
    Ok(Some(run_session_view(renderer, &view, request, Pass::Primary)?))
}

/// Runs `view`, which is `session` or a replacement of it.
pub(super) fn run_session_view(
    renderer: &ViewRenderer,
    view: &View,
    request: PartRequest,
    pass: Pass,
) -> Result<SessionOutput> {
    let mut facts = list_part_facts(renderer.get_snapshot(), request);
    // There can be thousands of these, and only a plugin selects the resume points by itself.
    if request.part == ContextPart::First
        && uses_plugin(renderer, request.project_key)
        && let Some(checkout) = renderer.get_workspace().get_checkout_for_project(request.project_key)
    {
        let result = list_merged_resume_point_facts(renderer.get_snapshot(), checkout);
        facts.extend(renderer.get_workspace().get_diagnostics().ignore_failure(result).unwrap_or_default());
    }
    let mut output = render_session(renderer, view, request.project_key, &facts, request.unix_seconds, pass)?;
    if view.source.is_builtin() {
        return Ok(output);
    }
    if request.part == ContextPart::First {
        ensure_nonempty_output(view, &output.text)?;
        return Ok(output);
    }
    // A plugin that ignores the fact `part` would repeat the first part.
    let first_request = PartRequest { part: ContextPart::First, ..request };
    let first_output = run_session_view(renderer, view, first_request, pass)?;
    if output.text == first_output.text || output.text.trim().is_empty() {
        output.text.clear();
    }
    Ok(output)
}

fn list_part_facts(snapshot: &HubSnapshot, request: PartRequest) -> Vec<SessionFact> {
    let mut facts =
        vec![SessionFact::new("protocol", PROTOCOL), SessionFact::new("part", request.part as u32)];
    facts.extend(describe_charter(snapshot, request.project_key));
    facts.extend_from_slice(request.session_facts);
    facts
}

/// A blank `text` would leave a session without the ledger's state, and nobody would notice.
pub(super) fn ensure_nonempty_output(view: &View, text: &str) -> Result<()> {
    if !text.trim().is_empty() {
        return Ok(());
    }
    let error = Error::from(ViewError::EmptyOutput).with_context(format!("{} failed", view.format_label()));
    Err(error.with_hint("print at least a heading"))
}
