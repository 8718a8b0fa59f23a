//! Settings and directories.

pub(crate) mod dirs;
pub(crate) mod repo;
pub(crate) mod user;

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::util::error::{Error, Result};

/// Parses `text`, which was read from `path`. An error names the line without quoting it.
fn parse_toml<T: DeserializeOwned>(text: &str, path: &Path) -> Result<T> {
    let error = match toml::from_str(text) {
        Ok(value) => return Ok(value),
        Err(error) => error,
    };
    let error_offset = error.span().map_or(0, |span| span.start);
    let line_number = text.get(..error_offset).unwrap_or_default().matches('\n').count() + 1;
    Err(Error::new(format!("{} line {line_number}: {}", path.display(), error.message().trim())))
}
