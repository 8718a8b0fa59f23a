//! A client's settings files, in order of precedence.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::util::error::{Context, Result};
use crate::util::fs::read_text;
use crate::util::json_edit::JsonDocument;
use crate::util::limits::MAX_SETTINGS_BYTES;

#[derive(Clone, Debug)]
pub(crate) struct SettingsLayer {
    pub(crate) path: PathBuf,
    /// Null if the file is missing or cannot be parsed.
    pub(crate) root: Value,
}

/// The effective value of one key, with the file that sets it.
#[derive(Debug)]
pub(crate) struct Setting<'a> {
    path: &'a Path,
    key: String,
    pub(crate) value: &'a Value,
}

impl Setting<'_> {
    /// Returns `FILE sets KEY`, the start of a message.
    pub(crate) fn format_origin(&self) -> String {
        format!("{} sets {}", self.path.display(), self.key)
    }
}

/// Returns the value of the dot-separated `key` in the first of `layers` that has it.
pub(crate) fn find_setting<'a>(
    layers: impl IntoIterator<Item = &'a SettingsLayer>,
    key: &str,
) -> Option<Setting<'a>> {
    let pointer = format!("/{}", key.replace('.', "/"));
    for layer in layers {
        if let Some(value) = layer.root.pointer(&pointer) {
            return Some(Setting { path: &layer.path, key: key.to_owned(), value });
        }
    }
    None
}

/// Reads JSON that may contain comments. Returns null if the file is missing or blank.
pub(crate) fn read_commented_json(path: &Path) -> Result<Value> {
    let text = read_text(path, MAX_SETTINGS_BYTES)?.unwrap_or_default();
    if text.trim().is_empty() {
        return Ok(Value::Null);
    }
    JsonDocument::with_comments(text)
        .parse_value()
        .with_context(|| format!("{} is malformed", path.display()))
}
