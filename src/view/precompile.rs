//! Fills the compile cache, so that no hook waits for the compiler.

use super::catalog::{BuiltinView, View, get_template_engine};
use super::plugin_files::list_installed_plugins;
use super::renderer::ViewRenderer;
use super::runtime::ViewRuntime;
use crate::config::dirs::AppDirectories;
use crate::model::names::ProjectKey;
use crate::util::diagnostics::Diagnostics;
use crate::util::error::Result;

/// Compiles every built-in view and the template engine.
pub(crate) fn precompile_builtins(directories: &AppDirectories, diagnostics: &Diagnostics) -> Result<()> {
    let runtime = ViewRuntime::new(directories, diagnostics)?;
    for builtin in BuiltinView::ALL.into_iter().chain([BuiltinView::Dashboard, BuiltinView::Triage]) {
        runtime.precompile_component(&builtin.get_component(), builtin.as_str())?;
    }
    runtime.precompile_component(&get_template_engine(), "template")
}

/// Compiles every plugin that a session of the project can run, directly or through another view.
///
/// A plugin that does not load is skipped: its run reports the cause.
pub(crate) fn precompile_plugins(renderer: &ViewRenderer, project_key: &ProjectKey) -> Result<()> {
    let workspace = renderer.get_workspace();
    let diagnostics = workspace.get_diagnostics();
    if let Some(repo_views) = renderer.find_repo_views(project_key)? {
        for view in repo_views.iter_views() {
            diagnostics.ignore_failure(renderer.precompile_view(view));
        }
    }
    for path in list_installed_plugins(workspace.get_directories())? {
        if let Some(view) = diagnostics.ignore_failure(View::from_installed_plugin(workspace, &path)) {
            diagnostics.ignore_failure(renderer.precompile_view(&view));
        }
    }
    Ok(())
}
