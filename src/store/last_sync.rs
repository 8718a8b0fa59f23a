//! What a hub remembers of a remote after `sync disconnect`.

use serde::{Deserialize, Serialize};

use super::hub::Hub;
use crate::model::names::ProjectKey;
use crate::util::error::Result;
use crate::util::fs::{ignore_not_found, serialize_json_line, write_atomic_durable};

#[derive(Debug, Default, Serialize, Deserialize)]
struct LastSync {
    #[serde(rename = "bytes")]
    log_byte_count: u64,
}

/// Records that other machines can have every event that is in the project's log now.
pub(crate) fn record_last_sync(hub: &Hub, project_key: &ProjectKey) -> Result<()> {
    let Some(metadata) = ignore_not_found(hub.get_log_paths(project_key).log_path.metadata())? else {
        return Ok(());
    };
    let json = serialize_json_line(&LastSync { log_byte_count: metadata.len() })?;
    write_atomic_durable(&hub.get_last_sync_path(project_key), &json)
}

/// Returns the length of the log's prefix that other machines can have. It is 0 if the hub was never disconnected.
pub(crate) fn read_last_synced_byte_count(hub: &Hub, project_key: &ProjectKey) -> u64 {
    let last_sync: Option<LastSync> = hub.read_optional_json(&hub.get_last_sync_path(project_key));
    last_sync.unwrap_or_default().log_byte_count
}
