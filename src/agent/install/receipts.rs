//! `installed.json`, which records what `uninstall` needs to restore each settings file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::config::dirs::AppDirectories;
use crate::util::diagnostics::Diagnostics;
use crate::util::error::Result;
use crate::util::fs::{read_json, serialize_json_line, write_atomic_durable};

/// The key is the path of the settings file.
pub(crate) type InstallRecords = BTreeMap<PathBuf, InstallRecord>;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct InstallRecord {
    /// The client's display name. Empty until the first installation in this file has been planned.
    #[serde(rename = "client")]
    pub(crate) client_name: String,
    /// Whether the user chose the file, which then need not be at the client's default path.
    #[serde(rename = "was_chosen")]
    pub(crate) is_custom_path: bool,
    #[serde(rename = "was_missing")]
    pub(super) was_file_missing: bool,
    /// The original contents, if they were only whitespace.
    #[serde(rename = "blank")]
    pub(super) original_whitespace: Option<String>,
    /// The original text of each container that existed and was empty, by JSON pointer.
    #[serde(rename = "empty")]
    pub(super) original_empty_containers: BTreeMap<String, String>,
    /// Those of director's permission rules that the user already had.
    #[serde(rename = "own_rules")]
    pub(super) preexisting_rules: Vec<String>,
}

/// Treats a corrupt file as empty, so that it cannot prevent a new installation.
pub(crate) fn load_install_records(
    directories: &AppDirectories,
    diagnostics: &Diagnostics,
) -> InstallRecords {
    match diagnostics.ignore_failure(read_json(&get_install_records_path(directories))) {
        Some(Some(records)) => records,
        _ => InstallRecords::new(),
    }
}

pub(super) fn save_install_records(directories: &AppDirectories, records: &InstallRecords) -> Result<()> {
    write_atomic_durable(&get_install_records_path(directories), &serialize_json_line(records)?)
}

fn get_install_records_path(directories: &AppDirectories) -> PathBuf {
    directories.data_directory.join("installed.json")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn record_round_trips_with_released_keys() {
        let json = r#"{"client":"A","was_chosen":true,"was_missing":true,"blank":" ","empty":{"":"{ }"},"own_rules":["r"]}"#;
        let record: InstallRecord = serde_json::from_str(json).unwrap();
        assert_eq!(serde_json::to_string(&record).unwrap(), json);
    }
}
