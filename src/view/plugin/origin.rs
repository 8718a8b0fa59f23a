//! The record of where an installed plugin came from.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::source::{FetchedPlugin, PluginSource};
use crate::config::dirs::AppDirectories;
use crate::util::error::Result;
use crate::util::fs::{read_json, remove_file_if_exists, write_json};

#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct PluginOrigin {
    #[serde(rename = "source")]
    pub(crate) source: PluginSource,
    /// The hash of the file when it was installed.
    #[serde(rename = "sha256", default)]
    pub(crate) sha256: String,
    #[serde(rename = "commit", default, skip_serializing_if = "Option::is_none")]
    commit_sha: Option<String>,
}

fn get_origin_path(directories: &AppDirectories, name: &str) -> PathBuf {
    directories.config_directory.join("plugin-origins").join(format!("{name}.json"))
}

/// Returns `None` for a plugin that was copied into the plugin directory.
pub(super) fn read_origin(directories: &AppDirectories, name: &str) -> Result<Option<PluginOrigin>> {
    read_json(&get_origin_path(directories, name))
}

pub(super) fn write_origin(directories: &AppDirectories, plugin: &FetchedPlugin) -> Result<PluginOrigin> {
    let origin = PluginOrigin {
        source: plugin.source.clone(),
        sha256: plugin.contents.sha256.clone(),
        commit_sha: plugin.commit_sha.clone(),
    };
    write_json(&get_origin_path(directories, &plugin.source.get_plugin_name()), &origin)?;
    Ok(origin)
}

pub(super) fn remove_origin(directories: &AppDirectories, name: &str) -> Result<()> {
    remove_file_if_exists(&get_origin_path(directories, name))
}
