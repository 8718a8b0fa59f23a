//! The user's `config.toml`. Field names are its keys.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use super::dirs::AppDirectories;
use super::parse_toml;
use crate::util::error::Result;
use crate::util::fs::read_text;
use crate::util::limits::MAX_CONFIG_BYTES;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct UserConfig {
    #[serde(rename = "projections")]
    pub(crate) view_overrides: ViewOverrides,
    pub(crate) plugins: BTreeMap<String, PluginConfig>,
    pub(crate) notify: NotifyConfig,
    pub(crate) recall: RecallConfig,
    pub(crate) sync: SyncConfig,
}

/// The name of the plugin that replaces each built-in view.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ViewOverrides {
    pub(crate) render: Option<String>,
    pub(crate) brief: Option<String>,
    pub(crate) status: Option<String>,
    pub(crate) session: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PluginConfig {
    pub(crate) fuel: Option<u64>,
    pub(crate) memory_mb: Option<u32>,
    pub(crate) output_mb: Option<u32>,
    pub(crate) options: BTreeMap<String, toml::Value>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct NotifyConfig {
    pub(crate) command: Vec<String>,
    pub(crate) timeout_seconds: Option<u32>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SyncConfig {
    pub(crate) auto: Option<bool>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RecallConfig {
    /// `false` stops the pushes on prompts and files.
    pub(crate) push: Option<bool>,
}

impl UserConfig {
    pub(crate) fn get_path(directories: &AppDirectories) -> PathBuf {
        directories.config_directory.join("config.toml")
    }

    pub(crate) fn load(directories: &AppDirectories) -> Result<Self> {
        let path = Self::get_path(directories);
        match read_text(&path, MAX_CONFIG_BYTES)? {
            Some(text) => parse_toml(&text, &path),
            None => Ok(Self::default()),
        }
    }
}
