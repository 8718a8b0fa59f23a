//! `plugin add`: verifies a plugin and copies it into the user's plugin directory.

use std::path::PathBuf;

use super::eviction::{evict_unused_code, find_component_hash};
use super::fixture::verify_with_sample_log;
use super::name::validate_plugin_name;
use super::origin::{PluginOrigin, write_origin};
use super::source::{FetchedPlugin, PluginSource};
use crate::service::workspace::Workspace;
use crate::util::error::{Context, Error, ErrorKind, Result};
use crate::util::fs::remove_file_if_exists;
use crate::view::catalog::{View, ViewSource};
use crate::view::plugin_files::{get_plugin_name, list_installed_plugins};

/// Selects what happens if a plugin with the same name is installed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OverwritePolicy {
    Reject,
    Replace,
}

#[derive(Debug)]
pub(crate) struct InstalledPlugin {
    pub(crate) path: PathBuf,
    pub(crate) origin: PluginOrigin,
}

/// Fetches, verifies, compiles and installs the plugin at `source`.
pub(crate) fn install_plugin(
    workspace: &Workspace,
    source: &PluginSource,
    expected_sha256: Option<&str>,
    policy: OverwritePolicy,
) -> Result<InstalledPlugin> {
    let name = source.get_plugin_name();
    validate_plugin_name(&name)?;
    if policy == OverwritePolicy::Reject
        && let Some(path) = list_paths_with_name(workspace, &name)?.first()
    {
        let message = format!("plugin {name} is already installed at {}", path.display());
        return Err(Error::new(message).with_kind(ErrorKind::AlreadyExists));
    }
    let plugin = source.fetch_plugin(expected_sha256)?;
    verify_fetched_plugin(workspace, &plugin).with_context(|| format!("plugin {name} was not added"))?;
    write_plugin(workspace, &plugin)
}

/// Returns the output of `plugin` for the sample log.
pub(super) fn verify_fetched_plugin(workspace: &Workspace, plugin: &FetchedPlugin) -> Result<String> {
    // Verifying a copy ensures that the hashed bytes are the ones that run.
    let temp_directory = tempfile::tempdir().context("cannot create a temporary directory")?;
    let temp_path = temp_directory.path().join(plugin.source.get_file_name());
    plugin.contents.write_files(&temp_path)?;
    let mut view = View::from_file(workspace, &temp_path)?;
    view.source = ViewSource::File(plugin.source.to_string().into());
    let result = verify_with_sample_log(workspace, &view);
    if result.is_err() {
        evict_unused_code(workspace, &plugin.contents.sha256);
    }
    result
}

/// Replaces every installed plugin that has the name of `plugin`.
pub(super) fn write_plugin(workspace: &Workspace, plugin: &FetchedPlugin) -> Result<InstalledPlugin> {
    let directories = workspace.get_directories();
    let replaced_paths = list_paths_with_name(workspace, &plugin.source.get_plugin_name())?;
    let mut replaced_hashes = Vec::new();
    for replaced_path in &replaced_paths {
        replaced_hashes.extend(find_component_hash(workspace, replaced_path));
    }

    let path = directories.get_plugin_directory().join(plugin.source.get_file_name());
    plugin.contents.write_files(&path)?;
    for replaced_path in replaced_paths {
        if replaced_path != path {
            remove_file_if_exists(&replaced_path)?;
        }
    }
    let origin = write_origin(directories, plugin)?;
    for hash in replaced_hashes {
        evict_unused_code(workspace, &hash);
    }
    Ok(InstalledPlugin { path, origin })
}

fn list_paths_with_name(workspace: &Workspace, name: &str) -> Result<Vec<PathBuf>> {
    let mut paths = list_installed_plugins(workspace.get_directories())?;
    paths.retain(|path| get_plugin_name(path) == name);
    Ok(paths)
}
