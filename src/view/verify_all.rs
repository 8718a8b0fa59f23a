//! Verifies every view in each way that it is used.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::catalog::{BuiltinView, View};
use super::plugin_files::{get_plugin_name, list_installed_plugins};
use super::precompile::precompile_plugins;
use super::renderer::ViewRenderer;
use super::repo_views::RepoViews;
use super::runtime::Pass;
use super::session_start::uses_plugin;
use super::verify::verify_usage;
use super::verify_usage::Usage;
use crate::config::repo::RepoConfig;
use crate::config::user::UserConfig;
use crate::model::names::ProjectKey;
use crate::model::scope::Scope;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::store::hub::Hub;
use crate::util::diagnostics::Diagnostics;
use crate::util::error::{Context, Error, Result};
use crate::util::fs::write_atomic;
use crate::util::threads::map_in_workers;

/// `report` would read the complete history twice, so it is verified only on its own.
const VERIFIED_BUILTINS: [BuiltinView; 11] = [
    BuiltinView::Render,
    BuiltinView::Brief,
    BuiltinView::Status,
    BuiltinView::OpenItems,
    BuiltinView::Board,
    BuiltinView::Inbox,
    BuiltinView::Session,
    BuiltinView::Recall,
    BuiltinView::Statusline,
    BuiltinView::Triage,
    BuiltinView::Dashboard,
];

const SAMPLE_LOG: &str = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/scaffolds/test/log.ndjson"));
const SAMPLE_CHARTER: &str = "# Charter\n\nGoal: sell online.\n\nRisk line: ask before changing prices.\n";
/// 2026-03-20T18:00:00Z, shortly after the last event of the sample log.
const SAMPLE_UNIX_SECONDS: i64 = 1_774_029_600;

#[derive(Debug)]
pub(crate) struct VerificationResult {
    pub(crate) name: String,
    /// `None` if the view could not be loaded.
    pub(super) view: Option<View>,
    /// The output of the view's first usage.
    pub(crate) result: Result<String>,
}

impl VerificationResult {
    fn from_load_error(name: &str, error: Error) -> Self {
        Self { name: name.to_owned(), view: None, result: Err(error) }
    }

    pub(super) fn is_for_view(&self, view: &View) -> bool {
        match &self.view {
            Some(own_view) => is_same_view(own_view, view),
            None => false,
        }
    }

    pub(super) fn get_text(&self) -> Option<&str> {
        self.result.as_deref().ok()
    }
}

/// The result of a run on sample data. It has no output, since the view need not be trusted.
#[derive(Debug)]
pub(crate) struct SampleResult {
    pub(crate) name: String,
    pub(crate) result: Result<()>,
}

/// Verifies the built-in views, every installed plugin, and the project's trusted repo views.
pub(super) fn verify_all_views(
    renderer: &ViewRenderer,
    project_key: &ProjectKey,
) -> Result<Vec<VerificationResult>> {
    let workspace = renderer.get_workspace();
    // An invalid config is one error, not a failed verification of each plugin.
    let config = workspace.load_config()?;
    precompile_plugins(renderer, project_key)?;

    renderer.enable_entry_cache();
    let mut results = verify_builtins(renderer, project_key);
    for path in list_installed_plugins(workspace.get_directories())? {
        let name = get_plugin_name(&path);
        results.push(match View::from_installed_plugin(workspace, &path) {
            Ok(view) => verify_usages(renderer, view, project_key, &list_plugin_usages(config, name)),
            Err(error) => VerificationResult::from_load_error(name, error),
        });
    }
    for builtin in BuiltinView::ALL {
        if let Some(name) = builtin.get_override_name(config)
            && !results.iter().any(|result| result.name == name)
            && let Err(error) = renderer.resolve_view(builtin, None)
        {
            results.push(VerificationResult::from_load_error(name, error));
        }
    }
    if let Some(repo_views) = renderer.find_repo_views(project_key)? {
        results.extend(verify_repo_views(renderer, &repo_views, project_key));
    }
    Ok(results)
}

/// Runs the built-in views in parallel. No plugin runs meanwhile, since it could then miss its deadline.
fn verify_builtins(renderer: &ViewRenderer, project_key: &ProjectKey) -> Vec<VerificationResult> {
    load_ledgers(renderer, project_key);
    let can_session_run_plugin = uses_plugin(renderer, project_key);
    let parallel_results = map_in_workers(&VERIFIED_BUILTINS, |&builtin| {
        if builtin == BuiltinView::Session && can_session_run_plugin {
            return None;
        }
        Some(verify_builtin(&renderer.create_sibling(), builtin, project_key))
    });
    let mut results = Vec::new();
    for (builtin, parallel_result) in VERIFIED_BUILTINS.into_iter().zip(parallel_results) {
        match parallel_result {
            Some(result) => results.push(result),
            None => results.push(verify_builtin(renderer, builtin, project_key)),
        }
    }
    results
}

/// Otherwise several threads would fold one log, and report skipped lines in any order.
fn load_ledgers(renderer: &ViewRenderer, project_key: &ProjectKey) {
    let diagnostics = renderer.get_workspace().get_diagnostics();
    for pass in [Pass::Primary, Pass::Verification] {
        for scope in [Scope::Project(project_key.clone()), Scope::Hub] {
            // Each view that reads the ledger reports the failure.
            diagnostics.ignore_failure(renderer.get_pass_snapshot(pass).get_ledgers(&scope));
        }
    }
}

fn verify_builtin(
    renderer: &ViewRenderer,
    builtin: BuiltinView,
    project_key: &ProjectKey,
) -> VerificationResult {
    verify_usages(renderer, View::from_builtin(builtin), project_key, Usage::list_for_builtin(builtin))
}

/// Verifies the views of the project's checkout on sample data, unless they are trusted.
pub(super) fn verify_untrusted_views(
    renderer: &ViewRenderer,
    project_key: &ProjectKey,
) -> Result<Vec<SampleResult>> {
    let workspace = renderer.get_workspace();
    let Some(checkout) = workspace.get_checkout_for_project(project_key) else {
        return Ok(Vec::new());
    };
    if renderer.find_repo_views(project_key)?.is_some() {
        return Ok(Vec::new());
    }
    match RepoViews::load(workspace, &checkout.worktree.root) {
        Ok(Some(repo_views)) => verify_with_sample_data(workspace, &Arc::new(repo_views), project_key),
        Ok(None) => Ok(Vec::new()),
        Err(error) => Ok(vec![SampleResult { name: RepoConfig::FILE_NAME.to_owned(), result: Err(error) }]),
    }
}

/// Runs `repo_views` in a temporary hub, so that they read none of the user's events.
pub(super) fn verify_with_sample_data(
    workspace: &Workspace,
    repo_views: &Arc<RepoViews>,
    project_key: &ProjectKey,
) -> Result<Vec<SampleResult>> {
    let temp_directory = tempfile::tempdir().context("cannot create a temporary hub")?;
    // Diagnostics about the temporary hub would name files that the user does not know.
    let hub = Hub::new(temp_directory.path(), workspace.get_clock(), Diagnostics::default());
    write_atomic(&hub.get_log_paths(project_key).log_path, SAMPLE_LOG.as_bytes())?;
    write_atomic(&hub.get_charter_path(project_key), SAMPLE_CHARTER.as_bytes())?;
    let snapshot = HubSnapshot::new(hub, SAMPLE_UNIX_SECONDS, BTreeMap::new());
    let renderer = ViewRenderer::new(workspace, &snapshot)?.with_only_repo_views(repo_views);
    precompile_plugins(&renderer, project_key)?;

    let mut results = Vec::new();
    for verification in verify_repo_views(&renderer, repo_views, project_key) {
        let mut result = verification.result.map(drop);
        if result.is_ok()
            && let Some(view) = &verification.view
            && let Some(digest_view) = repo_views.find_view(BuiltinView::Render.as_str())
            && is_same_view(view, digest_view)
        {
            // Only the `session` view computes the exact budget of the digest.
            let session_view = View::from_builtin(BuiltinView::Session);
            result = verify_usage(&renderer, &session_view, project_key, Usage::SessionStart).map(drop);
        }
        results.push(SampleResult { name: verification.name, result });
    }
    Ok(results)
}

fn list_plugin_usages(config: &UserConfig, plugin_name: &str) -> Vec<Usage> {
    let mut usages = Vec::new();
    for builtin in BuiltinView::ALL {
        if builtin.get_override_name(config) == Some(plugin_name) {
            add_usages(&mut usages, &Usage::list_for_override(builtin));
        }
    }
    if usages.is_empty() {
        return Usage::NAMED_VIEW.to_vec();
    }
    usages
}

fn verify_repo_views(
    renderer: &ViewRenderer,
    repo_views: &RepoViews,
    project_key: &ProjectKey,
) -> Vec<VerificationResult> {
    let mut usages_by_view: Vec<(&View, Vec<Usage>)> = Vec::new();
    for view_override in &repo_views.overrides {
        let usages = Usage::list_for_repo_override(view_override.builtin);
        // One file can replace several built-in views.
        match usages_by_view.iter_mut().find(|(view, _)| is_same_view(view, &view_override.view)) {
            Some((_, known_usages)) => add_usages(known_usages, &usages),
            None => usages_by_view.push((&view_override.view, usages)),
        }
    }
    for view in &repo_views.named_views {
        usages_by_view.push((view, vec![Usage::Project]));
    }
    let mut results = Vec::new();
    for (view, usages) in usages_by_view {
        results.push(verify_usages(renderer, view.clone(), project_key, &usages));
    }
    results
}

fn is_same_view(left: &View, right: &View) -> bool {
    left.name == right.name && left.source == right.source && left.options == right.options
}

fn add_usages(usages: &mut Vec<Usage>, new_usages: &[Usage]) {
    for usage in new_usages {
        if !usages.contains(usage) {
            usages.push(*usage);
        }
    }
}

/// Stops at the first usage that fails.
fn verify_usages(
    renderer: &ViewRenderer,
    view: View,
    project_key: &ProjectKey,
    usages: &[Usage],
) -> VerificationResult {
    let mut result = Ok(String::new());
    for (index, usage) in usages.iter().enumerate() {
        match verify_usage(renderer, &view, project_key, *usage) {
            Ok(text) if index == 0 => result = Ok(text),
            Ok(_) => {}
            Err(error) => {
                result = Err(error);
                break;
            }
        }
    }
    VerificationResult { name: view.name.clone(), view: Some(view), result }
}
