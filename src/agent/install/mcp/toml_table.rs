//! Adds the server's table to a TOML file and removes it, so that the rest of the file keeps its bytes.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{McpEntry, SERVER_NAME};
use crate::agent::install::plan::SettingsChange;
use crate::agent::install::receipts::InstallRecord;
use crate::agent::install::settings_file::with_repair_hint;
use crate::util::error::{Context, Error, Result};
use crate::util::fs::{format_read_error, read_exact_text};
use crate::util::limits::MAX_SETTINGS_BYTES;

/// Returns an empty object if the file does not exist.
pub(super) fn read_document(path: &Path) -> Result<Value> {
    let text = read_exact_text(path, MAX_SETTINGS_BYTES)?.unwrap_or_default();
    // The parser's full message quotes the line, which may contain a credential.
    let result = toml::from_str(&text).map_err(|error| Error::new(error.message()));
    with_repair_hint(result, path)
}

pub(super) fn plan_addition(entry: &McpEntry, record: &mut InstallRecord) -> Result<SettingsChange> {
    let original_text = read_exact_text(&entry.path, MAX_SETTINGS_BYTES)?;
    record.was_file_missing = original_text.is_none();
    let mut text = original_text.unwrap_or_default();
    let line_ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let table = format!("\n[{}.{SERVER_NAME}]\n{}", entry.container_key, toml::to_string(&entry.value)?);
    text.push_str(&table.replace('\n', line_ending));
    if toml::from_str::<Value>(&text).is_err() {
        let message = format!("cannot add a table to `{}` in {}", entry.container_key, entry.path.display());
        return Err(Error::new(message).with_hint("write each server as a table with its own header"));
    }
    Ok(SettingsChange::Write { path: entry.path.clone(), text })
}

pub(super) fn plan_removal(entry: &McpEntry, record: Option<&InstallRecord>) -> Result<SettingsChange> {
    let original_text = read_exact_text(&entry.path, MAX_SETTINGS_BYTES)?.unwrap_or_default();
    let text = remove_tables(&original_text, entry.container_key);

    // The edit goes by lines, so the parser confirms that it removed the entry and nothing else.
    let mut expected_document = read_document(&entry.path)?;
    if let Some(servers) = expected_document[entry.container_key].as_object_mut() {
        servers.remove(SERVER_NAME);
    }
    let mut document: Value = toml::from_str(&text).unwrap_or_default();
    if document.get(entry.container_key).is_none() {
        document[entry.container_key] = json!({});
    }
    if document != expected_document {
        let message = format!("cannot remove the MCP server {SERVER_NAME} from {}", entry.path.display());
        return Err(Error::new(message).with_hint("remove it yourself, and run this command again"));
    }

    if text.is_empty() && record.is_some_and(|record| record.was_file_missing) {
        // Removes the target, so that a symlink that was dangling remains.
        let path = fs::canonicalize(&entry.path).with_context(|| format_read_error(&entry.path))?;
        return Ok(SettingsChange::Remove { path });
    }
    Ok(SettingsChange::Write { path: entry.path.clone(), text })
}

/// Removes the server's table and its subtables. Comments after a table's last value belong to the next one.
fn remove_tables(text: &str, container_key: &str) -> String {
    let mut kept_text = String::new();
    let mut trailing_lines = String::new();
    let mut is_in_server_table = false;
    for line in text.split_inclusive('\n') {
        let content = line.trim();
        if content.is_empty() || content.starts_with('#') {
            trailing_lines.push_str(line);
            continue;
        }
        if content.starts_with('[')
            && let Ok(header) = toml::from_str::<Value>(content)
        {
            let was_in_server_table = is_in_server_table;
            is_in_server_table = header[container_key].get(SERVER_NAME).is_some();
            if is_in_server_table && !was_in_server_table {
                kept_text.push_str(&trailing_lines);
                remove_line_ending(&mut kept_text);
            }
        }
        if !is_in_server_table {
            append_lines(&mut kept_text, &trailing_lines);
            append_lines(&mut kept_text, line);
        }
        trailing_lines.clear();
    }
    append_lines(&mut kept_text, &trailing_lines);
    kept_text
}

/// Removes the line ending that [`plan_addition`] writes before the header.
fn remove_line_ending(text: &mut String) {
    if let Some(prefix) = text.strip_suffix("\r\n").or_else(|| text.strip_suffix('\n')) {
        text.truncate(prefix.len());
    }
}

/// Starts a new line first if the removal of a table left the last line unterminated.
fn append_lines(text: &mut String, lines: &str) {
    if !lines.is_empty() && !text.is_empty() && !text.ends_with('\n') {
        text.push_str(if lines.contains("\r\n") { "\r\n" } else { "\n" });
    }
    text.push_str(lines);
}
