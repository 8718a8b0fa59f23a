//! A repo's `.director.toml`. Field names are its keys.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::parse_toml;
use crate::util::error::{Error, Result};
use crate::util::fs::read_text;
use crate::util::limits::MAX_CONFIG_BYTES;
use crate::util::text::format_headline;

const MAX_KEY_LIST_CHARS: usize = 200;

/// Anyone who can commit can write this file, so it has no key for a limit or a command.
///
/// Unknown keys are ignored, since a teammate can have a later release.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct RepoConfig {
    #[serde(rename = "projections")]
    pub(crate) view_overrides: RepoViewOverrides,
    pub(crate) views: BTreeMap<String, RepoViewConfig>,
    pub(crate) gate: GateConfig,
    #[serde(skip)]
    pub(crate) source_text: String,
    #[serde(flatten)]
    unknown_fields: BTreeMap<String, IgnoredAny>,
}

/// The path, relative to the repo, of the file that replaces each built-in view.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct RepoViewOverrides {
    pub(crate) render: Option<String>,
    pub(crate) brief: Option<String>,
    pub(crate) session: Option<String>,
    #[serde(flatten)]
    unknown_fields: BTreeMap<String, IgnoredAny>,
}

/// A view that the repo adds, or the options of its replacement of a built-in view.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct RepoViewConfig {
    /// Relative to the repo.
    pub(crate) path: Option<String>,
    pub(crate) options: BTreeMap<String, toml::Value>,
    #[serde(flatten)]
    unknown_fields: BTreeMap<String, IgnoredAny>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct GateConfig {
    pub(crate) paths: Vec<String>,
    #[serde(flatten)]
    unknown_fields: BTreeMap<String, IgnoredAny>,
}

impl RepoConfig {
    pub(crate) const FILE_NAME: &str = ".director.toml";

    pub(crate) fn get_path(worktree_root: &Path) -> PathBuf {
        worktree_root.join(Self::FILE_NAME)
    }

    pub(crate) fn load(worktree_root: &Path) -> Result<Self> {
        let path = Self::get_path(worktree_root);
        let Some(source_text) = read_text(&path, MAX_CONFIG_BYTES)? else {
            return Ok(Self::default());
        };
        let config = parse_toml(&source_text, &path)?;
        Ok(Self { source_text, ..config })
    }

    /// Returns an error that lists the ignored keys, if there are any.
    pub(crate) fn check_unknown_keys(&self) -> Result<()> {
        let mut keys: Vec<String> = self.unknown_fields.keys().cloned().collect();
        keys.extend(self.view_overrides.unknown_fields.keys().map(|key| format!("projections.{key}")));
        for (name, view_config) in &self.views {
            keys.extend(view_config.unknown_fields.keys().map(|key| format!("views.{name}.{key}")));
        }
        keys.extend(self.gate.unknown_fields.keys().map(|key| format!("gate.{key}")));
        if keys.is_empty() {
            return Ok(());
        }
        let key_list = format_headline(&keys.join(", "), MAX_KEY_LIST_CHARS);
        Err(Error::new(format!(".director.toml has unknown keys, which are ignored: {key_list}"))
            .with_hint("check their spelling, or upgrade director"))
    }
}
