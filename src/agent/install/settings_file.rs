//! Edits a JSON file that director shares with the user, so that `uninstall` can restore its bytes.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::plan::SettingsChange;
use super::receipts::InstallRecord;
use crate::agent::client::AgentClient;
use crate::util::error::{Context, Error, Result, WithHint};
use crate::util::fs::{format_read_error, read_exact_text};
use crate::util::json_edit::JsonDocument;
use crate::util::limits::MAX_SETTINGS_BYTES;
use crate::util::sanitize::BYTE_ORDER_MARK;

const EMPTY_DOCUMENT: &str = "{}\n";

#[derive(Debug)]
pub(crate) struct SettingsFile {
    path: PathBuf,
    /// `None` if the file does not exist.
    original_text: Option<String>,
    /// The text before any edit: the file's, or an empty object if the file is missing or blank.
    initial_text: String,
    document: JsonDocument,
}

impl SettingsFile {
    pub(crate) fn load(path: &Path, client: &dyn AgentClient) -> Result<Self> {
        let original_text = read_exact_text(path, MAX_SETTINGS_BYTES)?;
        let initial_text = match &original_text {
            Some(text) if !text.trim_start_matches(BYTE_ORDER_MARK).trim_ascii().is_empty() => text.clone(),
            _ => EMPTY_DOCUMENT.to_owned(),
        };
        let document = if client.allows_settings_comments() {
            JsonDocument::with_comments(initial_text.clone())
        } else {
            JsonDocument::new(initial_text.clone())
        };
        let file = Self { path: path.to_owned(), original_text, initial_text, document };
        file.validate_containers("", &[])?;
        Ok(file)
    }

    /// Fails if a value exists at one of the pointers, and has another type.
    pub(super) fn validate_containers(&self, object_pointer: &str, array_pointers: &[String]) -> Result<()> {
        with_repair_hint(check_container_types(&self.document, object_pointer, array_pointers), &self.path)
    }

    pub(crate) fn parse_value(&self) -> Result<Value> {
        self.document.parse_value()
    }

    pub(crate) fn add_root_member(&mut self, name: &str, value: &Value) -> Result<()> {
        self.document.append_child("", Some(name), value)
    }

    pub(super) fn replace_value(&mut self, pointer: &str, value: &Value) -> Result<()> {
        self.document.replace_value(pointer, &value.to_string())
    }

    pub(crate) fn remove_value(&mut self, pointer: &str) -> Result<()> {
        self.document.remove_value(pointer)
    }

    /// Adds a member to the top-level object `container_key`, and creates that object if needed.
    pub(super) fn add_nested_member(
        &mut self,
        container_key: &str,
        name: &str,
        value: &Value,
        record: &mut InstallRecord,
    ) -> Result<()> {
        self.record_blank_file(record);
        if self.parse_value()?.get(container_key).is_some() {
            return self.append_to_container(&format!("/{container_key}"), Some(name), value, record);
        }
        self.append_to_container("", Some(container_key), &json!({ name: value }), record)
    }

    pub(super) fn remove_nested_member(
        &mut self,
        container_key: &str,
        name: &str,
        record: Option<&InstallRecord>,
    ) -> Result<()> {
        self.document.remove_value(&format!("/{container_key}/{name}"))?;
        self.remove_empty_containers(&format!("/{container_key}"), record)
    }

    /// Returns the change that saves the edits. An emptied file returns to the state that `record` describes.
    pub(crate) fn plan_change(&self, record: Option<&InstallRecord>) -> Result<Option<SettingsChange>> {
        let mut text = self.document.as_str();
        if text == self.initial_text {
            return Ok(None);
        }
        if let Some(record) = record
            && is_empty_container(&self.parse_value()?)
        {
            if record.was_file_missing {
                // Removes the target, so that a symlink that was dangling remains.
                let path = fs::canonicalize(&self.path).with_context(|| format_read_error(&self.path))?;
                return Ok(Some(SettingsChange::Remove { path }));
            }
            if let Some(whitespace) = &record.original_whitespace {
                text = whitespace;
            }
        }
        Ok(Some(SettingsChange::Write { path: self.path.clone(), text: text.to_owned() }))
    }

    /// Appends `element` to the array at `array_pointer`, and creates that array and its parents if needed.
    pub(super) fn append_to_array(
        &mut self,
        array_pointer: &str,
        element: Value,
        record: &mut InstallRecord,
    ) -> Result<()> {
        let root = self.parse_value()?;
        let mut container_pointer = array_pointer;
        let mut child_name: Option<&str> = None;
        let mut child = element;
        while root.pointer(container_pointer).is_none()
            && let Some((parent_pointer, name)) = container_pointer.rsplit_once('/')
        {
            child = match child_name {
                None => json!([child]),
                Some(child_name) => json!({ child_name: child }),
            };
            child_name = Some(name);
            container_pointer = parent_pointer;
        }
        self.append_to_container(container_pointer, child_name, &child, record)
    }

    fn append_to_container(
        &mut self,
        pointer: &str,
        name: Option<&str>,
        child: &Value,
        record: &mut InstallRecord,
    ) -> Result<()> {
        if self.is_empty_container_at(pointer)? {
            let original_text = self.document.get_raw_value(pointer)?;
            record.original_empty_containers.insert(pointer.to_owned(), original_text.to_owned());
        }
        self.document.append_child(pointer, name, child)
    }

    pub(super) fn record_blank_file(&self, record: &mut InstallRecord) {
        if self.original_text.as_ref() != Some(&self.initial_text) {
            record.was_file_missing = self.original_text.is_none();
            record.original_whitespace = self.original_text.clone();
        }
    }

    /// Removes the container at `pointer` and its parents while they are empty, up to one that the user had.
    pub(super) fn remove_empty_containers(
        &mut self,
        mut pointer: &str,
        record: Option<&InstallRecord>,
    ) -> Result<()> {
        while self.is_empty_container_at(pointer)? {
            if let Some(record) = record
                && let Some(original_text) = record.original_empty_containers.get(pointer)
            {
                return self.document.replace_value(pointer, original_text);
            }
            let Some((parent_pointer, _)) = pointer.rsplit_once('/') else {
                break;
            };
            self.document.remove_value(pointer)?;
            pointer = parent_pointer;
        }
        Ok(())
    }

    pub(super) fn is_empty_container_at(&self, pointer: &str) -> Result<bool> {
        Ok(self.parse_value()?.pointer(pointer).is_some_and(is_empty_container))
    }
}

/// Reports an error in `result` as a fault in the file at `path`, which the user must repair.
pub(super) fn with_repair_hint<T>(result: Result<T>, path: &Path) -> Result<T> {
    result
        .with_context(|| format!("{} is malformed, and was left untouched", path.display()))
        .with_hint("repair the file and run this command again")
}

fn check_container_types(
    document: &JsonDocument,
    object_pointer: &str,
    array_pointers: &[String],
) -> Result<()> {
    let root = document.parse_value()?;
    if root.pointer(object_pointer).is_some_and(|value| !value.is_object()) {
        return Err(Error::new(format!("\"{object_pointer}\" is not an object")));
    }
    for pointer in array_pointers {
        if root.pointer(pointer).is_some_and(|value| !value.is_array()) {
            return Err(Error::new(format!("\"{pointer}\" is not an array")));
        }
    }
    Ok(())
}

/// Returns no elements if `value` is not an array.
pub(super) fn get_elements(value: &Value) -> &[Value] {
    match value {
        Value::Array(elements) => elements,
        _ => &[],
    }
}

fn is_empty_container(value: &Value) -> bool {
    match value {
        Value::Array(elements) => elements.is_empty(),
        Value::Object(members) => members.is_empty(),
        _ => false,
    }
}
