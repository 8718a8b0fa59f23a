//! Lists and removes the plugins in the user's plugin directory.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::eviction::{evict_unused_code, find_component_hash};
use super::origin::{read_origin, remove_origin};
use crate::config::user::UserConfig;
use crate::service::workspace::Workspace;
use crate::util::error::{Error, Result};
use crate::util::fs::{remove_directory_if_exists, remove_file_if_exists};
use crate::view::catalog::{BuiltinView, View, find_installed_plugin};
use crate::view::manifest::ViewManifest;
use crate::view::plugin_files::{
    get_installed_include_directory, get_plugin_name, is_template_file, list_installed_plugins,
};
use crate::view::repo_views::RepoViews;
use crate::view::trust::TrustStore;

/// An element of `plugin list --json`.
#[derive(Debug, Serialize)]
pub(crate) struct PluginInfo {
    #[serde(rename = "name")]
    pub(crate) name: String,
    /// `built-in`, `template`, `component`, `repo, trusted` or `repo, not trusted`.
    #[serde(rename = "source")]
    pub(crate) source: &'static str,
    #[serde(rename = "path")]
    pub(crate) path: Option<String>,
    #[serde(rename = "origin", skip_serializing_if = "Option::is_none")]
    pub(crate) origin: Option<OriginInfo>,
    #[serde(rename = "replaces")]
    pub(crate) overridden_views: Vec<&'static str>,
    #[serde(flatten)]
    pub(crate) manifest: ViewManifest,
}

/// What `plugin add` or `plugin update` recorded.
#[derive(Debug, Serialize)]
pub(crate) struct OriginInfo {
    #[serde(rename = "source")]
    pub(crate) source: String,
    #[serde(rename = "sha256")]
    sha256: String,
}

/// Removes the installed plugin `name`, and returns the path that it had.
pub(crate) fn remove_plugin(workspace: &Workspace, name: &str) -> Result<PathBuf> {
    if BuiltinView::parse(name).is_some() {
        return Err(Error::new_usage(format!("{name} is a built-in view, and cannot be removed")));
    }
    let directories = workspace.get_directories();
    let path = find_installed_plugin(directories, name)?;
    // An invalid config must not prevent the removal.
    if let Some(config) = workspace.get_diagnostics().ignore_failure(workspace.load_config())
        && let Some(view_name) = find_overridden_views(config, name).first()
    {
        let config_path = UserConfig::get_path(directories);
        let hint = format!("first remove {view_name} from [projections] in {}", config_path.display());
        return Err(Error::new_usage(format!("plugin {name} replaces {view_name}")).with_hint(hint));
    }
    let component_hash = find_component_hash(workspace, &path);
    remove_file_if_exists(&path)?;
    remove_directory_if_exists(&get_installed_include_directory(&path))?;
    remove_origin(directories, name)?;
    if let Some(component_hash) = component_hash {
        evict_unused_code(workspace, &component_hash);
    }
    Ok(path)
}

/// Returns the built-in views, the installed plugins, and the current checkout's repo views.
pub(crate) fn list_plugins(workspace: &Workspace) -> Result<Vec<PluginInfo>> {
    let config = workspace.load_config()?;
    let mut plugins = Vec::new();
    for builtin in BuiltinView::ALL {
        plugins.push(PluginInfo {
            name: builtin.as_str().to_owned(),
            source: "built-in",
            manifest: View::from_builtin(builtin).manifest,
            path: None,
            origin: None,
            overridden_views: Vec::new(),
        });
    }
    for path in list_installed_plugins(workspace.get_directories())? {
        let name = get_plugin_name(&path);
        plugins.push(PluginInfo {
            name: name.to_owned(),
            source: if is_template_file(&path) { "template" } else { "component" },
            path: Some(path.display().to_string()),
            origin: find_origin_info(workspace, name),
            manifest: read_manifest(workspace, &path),
            overridden_views: find_overridden_views(config, name),
        });
    }
    plugins.extend(list_repo_views(workspace)?);
    Ok(plugins)
}

/// A plugin that cannot be loaded is listed too, and running it reports the cause.
fn read_manifest(workspace: &Workspace, path: &Path) -> ViewManifest {
    match workspace.get_diagnostics().ignore_failure(View::from_file(workspace, path)) {
        Some(view) => view.manifest,
        None => ViewManifest::default(),
    }
}

fn find_origin_info(workspace: &Workspace, name: &str) -> Option<OriginInfo> {
    let origin =
        workspace.get_diagnostics().ignore_failure(read_origin(workspace.get_directories(), name))??;
    Some(OriginInfo { source: origin.source.to_string(), sha256: origin.sha256 })
}

fn list_repo_views(workspace: &Workspace) -> Result<Vec<PluginInfo>> {
    let Some(checkout) = workspace.get_checkout() else {
        return Ok(Vec::new());
    };
    let Some(repo_views) = RepoViews::load(workspace, &checkout.worktree.root)? else {
        return Ok(Vec::new());
    };
    let trust_store = TrustStore::load(workspace.get_directories())?;
    let is_trusted = trust_store.is_trusted(&checkout.identity.project_key, &repo_views);
    let mut views = Vec::new();
    for view_override in repo_views.overrides {
        views.push((view_override.view, vec![view_override.builtin.as_str()]));
    }
    for view in repo_views.named_views {
        views.push((view, Vec::new()));
    }
    let mut plugins = Vec::new();
    for (view, overridden_views) in views {
        plugins.push(PluginInfo {
            name: view.name,
            source: if is_trusted { "repo, trusted" } else { "repo, not trusted" },
            path: view.source.get_path().map(|path| path.display().to_string()),
            origin: None,
            manifest: view.manifest,
            overridden_views,
        });
    }
    Ok(plugins)
}

/// Returns the names of the built-in views that `config` maps to `plugin_name`.
fn find_overridden_views(config: &UserConfig, plugin_name: &str) -> Vec<&'static str> {
    let mut view_names = Vec::new();
    for builtin in BuiltinView::ALL {
        if builtin.get_override_name(config) == Some(plugin_name) {
            view_names.push(builtin.as_str());
        }
    }
    view_names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn find_overridden_views_returns_views_mapped_to_plugin() {
        let config =
            toml::from_str("[projections]\nstatus = 'mine'\nbrief = 'other'\nrender = 'mine'").unwrap();
        assert_eq!(find_overridden_views(&config, "mine"), ["render", "status"]);
    }
}
