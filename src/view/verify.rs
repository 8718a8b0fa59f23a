//! Checks that a view's output depends only on the events.
//!
//! The verification pass differs in everything that must not matter: it folds the raw log in another order
//! instead of reading the index, and has another page size, fake clock and random seed. Hash keys
//! differ too, unless the toolchain fixed them at build time.

use super::catalog::View;
use super::dashboard::verify::verify_dashboard_pages;
use super::renderer::{RenderOutput, RenderRequest, ViewRenderer};
use super::runtime::Pass;
use super::runtime::error::ViewError;
use super::session_estimate::can_overflow_first_part;
use super::session_start::{
    ContextPart, PartRequest, ensure_nonempty_output, get_part_timeout, run_session_view, uses_plugin,
};
use super::text_difference::find_first_difference;
use super::verify_usage::Usage;
use crate::model::names::{ProjectKey, SessionId};
use crate::service::query::session_facts::list_session_facts;
use crate::util::error::{Context, Error, Result};
use crate::util::fs::remove_file_if_exists;

/// What makes two passes differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum DifferenceCause {
    Plugin,
    /// Only built-in views ran, and they are deterministic.
    Index,
}

/// Returns the output of `view`, or an error if the verification pass produces other text.
pub(crate) fn verify_view(
    renderer: &ViewRenderer,
    view: &View,
    request: &RenderRequest,
) -> Result<RenderOutput> {
    let output = renderer.run_pass(view, request, Pass::Primary)?;
    let verification_output = renderer.run_pass(view, request, Pass::Verification)?;
    let cause = if view.source.is_builtin() { DifferenceCause::Index } else { DifferenceCause::Plugin };
    compare_passes(renderer, view, &output.text, &verification_output.text, cause)?;
    Ok(output)
}

/// Verifies `view` with the request of `usage`, and returns its output.
pub(super) fn verify_usage(
    renderer: &ViewRenderer,
    view: &View,
    project_key: &ProjectKey,
    usage: Usage,
) -> Result<String> {
    let result = match usage {
        Usage::SessionStart => verify_session_start(renderer, view, project_key),
        Usage::DashboardPages => verify_dashboard_pages(renderer, project_key),
        _ => verify_single_request(renderer, view, project_key, usage),
    };
    result.context(usage.get_description())
}

fn verify_single_request(
    renderer: &ViewRenderer,
    view: &View,
    project_key: &ProjectKey,
    usage: Usage,
) -> Result<String> {
    let mut view = view.clone();
    let request = usage.create_request(renderer, project_key)?;
    usage.add_facts(&mut view, renderer, &request.scope)?;
    if usage == Usage::Digest {
        renderer.reset_plugin_timeout(get_part_timeout(renderer, project_key)?);
    }
    let text = match verify_view(renderer, &view, &request) {
        Ok(output) => output.text,
        Err(error) if usage == Usage::OptionalHub && is_returned_error(&error) => String::new(),
        Err(error) => return Err(error),
    };
    if usage == Usage::Digest {
        ensure_nonempty_output(&view, &text)?;
    }
    Ok(text)
}

fn is_returned_error(error: &Error) -> bool {
    error.find_source().is_some_and(ViewError::is_returned_error)
}

/// Verifies each part that a session would get from `view`, and returns them joined.
fn verify_session_start(renderer: &ViewRenderer, view: &View, project_key: &ProjectKey) -> Result<String> {
    let workspace = renderer.get_workspace();
    let snapshot = renderer.get_snapshot();
    let mut session_facts = Vec::new();
    let mut has_second_part = true;
    if let Some(checkout) = workspace.get_checkout_for_project(project_key) {
        session_facts = list_session_facts(workspace, snapshot, checkout, &SessionId::default())?;
        has_second_part = can_overflow_first_part(snapshot, checkout)?;
    }
    let request = PartRequest {
        project_key,
        part: ContextPart::First,
        session_facts: &session_facts,
        unix_seconds: snapshot.get_unix_seconds(),
    };
    let mut text = verify_session_part(renderer, view, request)?;
    if has_second_part {
        let second_request = PartRequest { part: ContextPart::Second, session_facts: &[], ..request };
        text.push_str(&verify_session_part(renderer, view, second_request)?);
    }
    Ok(text)
}

fn verify_session_part(renderer: &ViewRenderer, view: &View, request: PartRequest) -> Result<String> {
    renderer.reset_plugin_timeout(get_part_timeout(renderer, request.project_key)?);
    let text = run_without_fallback(renderer, view, request, Pass::Primary)?;
    let verification_text = run_without_fallback(renderer, view, request, Pass::Verification)?;
    let mut cause = DifferenceCause::Plugin;
    if view.source.is_builtin() && !uses_plugin(renderer, request.project_key) {
        cause = DifferenceCause::Index;
    }
    compare_passes(renderer, view, &text, &verification_text, cause)?;
    Ok(text)
}

/// Fails if a view that `view` renders fails, even if `view` recovers.
fn run_without_fallback(
    renderer: &ViewRenderer,
    view: &View,
    request: PartRequest,
    pass: Pass,
) -> Result<String> {
    let output = run_session_view(renderer, view, request, pass)?;
    match output.nested_errors.into_iter().next() {
        Some(error) => Err(error),
        None => Ok(output.text),
    }
}

fn compare_passes(
    renderer: &ViewRenderer,
    view: &View,
    text: &str,
    verification_text: &str,
    cause: DifferenceCause,
) -> Result<()> {
    let Some(difference) = find_first_difference(text, verification_text) else {
        return Ok(());
    };
    let error = Error::new(format!(
        "the output of {} differs between two passes at line {}\n  first pass:  {}\n  second pass: {}",
        view.format_label(),
        difference.line_number,
        difference.expected_line,
        difference.actual_line
    ));
    if cause == DifferenceCause::Plugin {
        let hint = "a view's output must not depend on the clock, randomness, hash order, global state or page sizes";
        return Err(error.with_hint(hint));
    }
    remove_loaded_indexes(renderer);
    Err(error.with_hint("the index did not match the log and has been deleted; run the command again"))
}

fn remove_loaded_indexes(renderer: &ViewRenderer) {
    let diagnostics = renderer.get_workspace().get_diagnostics();
    for ledger in renderer.get_snapshot().get_loaded_ledgers() {
        diagnostics.ignore_failure(remove_file_if_exists(ledger.get_index_path()));
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::config::dirs::AppDirectories;
    use crate::model::scope::Scope;
    use crate::service::snapshot::HubSnapshot;
    use crate::service::workspace::Workspace;
    use crate::store::ledger::tests::{write_log, write_wrong_index};
    use crate::util::clock::Clock;
    use crate::util::diagnostics::Diagnostics;
    use crate::util::lock::COMMAND_LOCK_TIMEOUT;
    use crate::view::catalog::BuiltinView;

    /// Uses `root` as the hub and as every other directory.
    fn verify_digest(root: &Path) -> Result<RenderOutput> {
        let directories = AppDirectories {
            home_directory: root.to_owned(),
            hub_directory: root.to_owned(),
            config_directory: root.to_owned(),
            cache_directory: root.to_owned(),
            data_directory: root.to_owned(),
            temp_directories: Vec::new(),
        };
        let workspace =
            Workspace::open(directories, root, COMMAND_LOCK_TIMEOUT, Clock::System, Diagnostics::default())?;
        let renderer = ViewRenderer::new(&workspace, &HubSnapshot::open(&workspace))?;
        let scope = Scope::Project(ProjectKey::parse("project").unwrap());
        verify_view(
            &renderer,
            &View::from_builtin(BuiltinView::Render),
            &RenderRequest::for_scope(&workspace, scope),
        )
    }

    #[test]
    fn verification_detects_and_deletes_wrong_index() {
        let root = tempfile::tempdir().unwrap();
        write_wrong_index(&write_log(root.path()));
        let error = verify_digest(root.path()).unwrap_err();
        assert!(error.to_string().contains("differs between two passes at line"), "{error}");
        verify_digest(root.path()).unwrap();
    }
}
