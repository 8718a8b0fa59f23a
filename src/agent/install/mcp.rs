//! Registers the MCP server in each client's configuration, and removes it.

mod toml_table;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::plan::SettingsChange;
use super::receipts::{InstallRecord, InstallRecords};
use super::settings_file::SettingsFile;
use super::target::InstallTarget;
use crate::agent::client::AgentClient;
use crate::config::dirs::AppDirectories;
use crate::util::diagnostics::{Code, Diagnostics};
use crate::util::error::{Error, Result};
use crate::util::fs::{read_json, serialize_json_line, write_atomic_durable};

const SERVER_NAME: &str = "director";
pub(crate) const MCP_SUBCOMMAND: &str = "mcp";

/// The entry that makes a client start the server.
#[derive(Debug)]
pub(crate) struct McpEntry {
    /// A JSON file, or a TOML file if it has that extension.
    pub(crate) path: PathBuf,
    /// The top-level key whose members are the servers.
    pub(crate) container_key: &'static str,
    pub(crate) value: Value,
}

impl McpEntry {
    /// Creates an entry of the shape that most clients use.
    pub(crate) fn new_standard(path: PathBuf, command: &str) -> Self {
        Self {
            path,
            container_key: "mcpServers",
            value: json!({"command": command, "args": [MCP_SUBCOMMAND]}),
        }
    }

    fn for_target(target: &InstallTarget) -> Self {
        let command = target.paths.get_binary_symlink_path();
        target.client.generate_mcp_entry(&target.paths.directories, &command.to_string_lossy())
    }

    fn is_toml(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "toml")
    }

    fn get_json_pointer(&self) -> String {
        format!("/{}/{SERVER_NAME}", self.container_key)
    }

    /// Returns the file's entry of the same name.
    fn read_existing_value(&self, client: &dyn AgentClient) -> Result<Option<Value>> {
        let root = if self.is_toml() {
            toml_table::read_document(&self.path)?
        } else {
            SettingsFile::load(&self.path, client)?.parse_value()?
        };
        if root.get(self.container_key).is_some_and(|container| !container.is_object()) {
            let message = format!("{}: \"{}\" is not an object", self.path.display(), self.container_key);
            return Err(Error::new(message).with_hint("repair the file and run this command again"));
        }
        Ok(root.pointer(&self.get_json_pointer()).cloned())
    }

    /// Returns whether `install` wrote `existing_value`. The user may have added settings to it since.
    fn is_managed_value(&self, existing_value: &Value) -> bool {
        get_program(existing_value) == get_program(&self.value)
    }

    fn plan_addition(
        &self,
        client: &dyn AgentClient,
        record: &mut InstallRecord,
    ) -> Result<Option<SettingsChange>> {
        if self.is_toml() {
            return toml_table::plan_addition(self, record).map(Some);
        }
        let mut settings = SettingsFile::load(&self.path, client)?;
        settings.add_nested_member(self.container_key, SERVER_NAME, &self.value, record)?;
        settings.plan_change(None)
    }

    fn plan_removal(
        &self,
        client: &dyn AgentClient,
        record: Option<&InstallRecord>,
    ) -> Result<Option<SettingsChange>> {
        if self.is_toml() {
            return toml_table::plan_removal(self, record).map(Some);
        }
        let mut settings = SettingsFile::load(&self.path, client)?;
        settings.remove_nested_member(self.container_key, SERVER_NAME, record)?;
        settings.plan_change(record)
    }
}

/// `command` is a string, or an array that starts with the program.
fn get_program(entry_value: &Value) -> Option<&str> {
    let command = &entry_value["command"];
    command.get(0).unwrap_or(command).as_str()
}

/// Fails if [`register_mcp_server`] would, and writes nothing.
pub(super) fn check_mcp_registration(targets: &[InstallTarget]) -> Result<()> {
    for target in targets {
        let entry = McpEntry::for_target(target);
        if entry.read_existing_value(target.client)?.is_none() {
            entry.plan_addition(target.client, &mut InstallRecord::default())?;
        }
    }
    Ok(())
}

/// Runs after the hooks are installed, since a client may keep both in one file.
pub(super) fn register_mcp_server(target: &InstallTarget, diagnostics: &Diagnostics) -> Result<()> {
    let entry = McpEntry::for_target(target);
    if let Some(existing_value) = entry.read_existing_value(target.client)? {
        if !entry.is_managed_value(&existing_value) {
            let message = format!(
                "{} has your own MCP server named {SERVER_NAME}, which was kept",
                entry.path.display()
            );
            let warning =
                Error::new(message).with_hint("to replace it, remove it and run this command again");
            diagnostics.add_warning(Code::Hook, &warning);
        }
        return Ok(());
    }
    let mut record = InstallRecord::default();
    let change = entry.plan_addition(target.client, &mut record)?;
    // Saved first, so that an interrupted installation can be undone.
    let mut records = load_records(&target.paths.directories, diagnostics);
    records.insert(entry.path, record);
    save_records(&target.paths.directories, &records)?;
    if let Some(change) = change {
        change.apply()?;
    }
    Ok(())
}

/// Runs before the hooks are removed. Plans for every client before it writes.
pub(super) fn unregister_mcp_servers(
    directories: &AppDirectories,
    targets: &[InstallTarget],
    diagnostics: &Diagnostics,
) -> Result<()> {
    let mut records = load_records(directories, diagnostics);
    let initial_record_count = records.len();
    let mut changes = Vec::new();
    for target in targets {
        let entry = McpEntry::for_target(target);
        let record = records.remove(&entry.path);
        let existing_value = match entry.read_existing_value(target.client) {
            Ok(value) => value,
            // A file that `install` has not edited must not prevent the removal of the hooks.
            Err(_) if record.is_none() => continue,
            Err(error) => return Err(error),
        };
        if existing_value.is_some_and(|value| entry.is_managed_value(&value)) {
            changes.extend(entry.plan_removal(target.client, record.as_ref())?);
        }
    }
    for change in changes {
        change.apply()?;
    }
    if records.len() != initial_record_count {
        save_records(directories, &records)?;
    }
    Ok(())
}

/// Returns the file that has the entry which `install` wrote for the client of `target`.
pub(crate) fn find_mcp_registration(target: &InstallTarget) -> Option<PathBuf> {
    let entry = McpEntry::for_target(target);
    let existing_value = entry.read_existing_value(target.client).ok()??;
    if entry.is_managed_value(&existing_value) { Some(entry.path) } else { None }
}

fn load_records(directories: &AppDirectories, diagnostics: &Diagnostics) -> InstallRecords {
    let result = read_json(&get_records_path(&directories.data_directory));
    diagnostics.ignore_failure(result).flatten().unwrap_or_default()
}

fn save_records(directories: &AppDirectories, records: &InstallRecords) -> Result<()> {
    write_atomic_durable(&get_records_path(&directories.data_directory), &serialize_json_line(records)?)
}

/// Each key of `installed.json` is a file with hooks, so these records have a file of their own.
fn get_records_path(data_directory: &Path) -> PathBuf {
    data_directory.join("installed-mcp.json")
}
