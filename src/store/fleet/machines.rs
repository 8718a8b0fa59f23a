//! The workstreams of other machines, as of the last sync. The remote uses the same format.

use serde::{Deserialize, Serialize};

use super::sanitize_file_name;
use super::workstreams::WorkstreamRecord;
use crate::store::hub::Hub;
use crate::util::error::Result;
use crate::util::fs::{list_json_files, write_json};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct MachineActivity {
    #[serde(rename = "name")]
    pub(crate) name: String,
    #[serde(rename = "workstreams")]
    pub(crate) workstreams: Vec<WorkstreamRecord>,
}

pub(super) fn list_machines(hub: &Hub) -> Result<Vec<MachineActivity>> {
    let paths = list_json_files(&hub.get_machine_directory())?;
    Ok(paths.iter().filter_map(|path| hub.read_optional_json(path)).collect())
}

pub(crate) fn save_machine(hub: &Hub, machine_id: &str, activity: &MachineActivity) -> Result<()> {
    write_json(
        &hub.get_machine_directory().join(format!("{}.json", sanitize_file_name(machine_id))),
        activity,
    )
}
