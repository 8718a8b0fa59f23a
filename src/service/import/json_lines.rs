//! Reads a file that has one JSON object on each line.

use serde::de::DeserializeOwned;
use serde_json::Deserializer;

use super::report::ImportReport;
use super::source::{DecodedFile, ImportSource};
use crate::service::workspace::Workspace;
use crate::util::error::{Error, Result};
use crate::util::limits::MAX_IMPORT_BYTES;
use crate::util::sanitize::BYTE_ORDER_MARK;

#[derive(Debug)]
pub(super) struct JsonRow<T> {
    /// The file and the line number.
    pub(super) location: String,
    pub(super) value: T,
}

/// Adds each line that is not a `T` to `report`.
pub(super) fn read_json_lines<T: DeserializeOwned>(
    workspace: &Workspace,
    source: &ImportSource,
    report: &mut ImportReport,
) -> Result<Vec<JsonRow<T>>> {
    let display_path = source.display_path.display();
    if source.real_path.is_dir() {
        return Err(Error::new_usage(format!("{display_path} is a directory"))
            .with_hint("name the .jsonl file in it"));
    }
    let file = DecodedFile::read(&source.real_path, MAX_IMPORT_BYTES)?;
    let mut progress = workspace.get_diagnostics().start_progress("reading", Some(file.text.len() as u64));
    let mut rows = Vec::new();
    let mut read_byte_count = 0;
    for (line_number, line) in (1..).zip(file.text.lines()) {
        read_byte_count += line.len() as u64 + 1;
        progress.set_position(read_byte_count);
        let location = format!("{display_path}:{line_number}");
        if let Some(cause) = file.find_encoding_error(line) {
            report.add_malformed(&location, &cause);
            continue;
        }
        // Concatenated files can have a byte order mark on any line, and two objects on one line.
        for result in Deserializer::from_str(line.trim_start_matches(BYTE_ORDER_MARK)).into_iter() {
            match result {
                Ok(value) => rows.push(JsonRow { location: location.clone(), value }),
                Err(error) => {
                    report.add_malformed(&location, &format_json_error(&error));
                    break;
                }
            }
        }
    }
    Ok(rows)
}

/// The parser sees one line, so its own line number is always 1.
fn format_json_error(error: &serde_json::Error) -> String {
    error.to_string().replace(" at line 1 column ", " at column ")
}

/// Returns the trimmed `value`, or `None` if it is absent or blank.
pub(super) fn get_text(value: Option<&String>) -> Option<&str> {
    value.map(|text| text.trim()).filter(|text| !text.is_empty())
}

/// As [`get_text`], but an absent value is an error that names `key`.
pub(super) fn require_text<'a>(key: &str, value: Option<&'a String>) -> Result<&'a str> {
    get_text(value).ok_or_else(|| Error::new(format!("`{key}` is missing or empty")))
}
