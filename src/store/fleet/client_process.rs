//! The session that a client's process runs, for a client whose shell tool has no session id.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::model::names::SessionId;
use crate::store::hub::Hub;
use crate::util::error::Result;
use crate::util::fs::write_json;
use crate::util::process_tree::{ProcessInfo, read_process_info};

const MAX_ANCESTOR_COUNT: usize = 32;

#[derive(Debug, Serialize, Deserialize)]
struct ProcessSession {
    #[serde(rename = "uuid")]
    session_id: SessionId,
}

/// Old files in that directory are pruned.
fn get_process_path(hub: &Hub, process: &ProcessInfo) -> PathBuf {
    let hash = xxh3_128(process.unique_key.as_bytes());
    hub.get_session_memory_directory().join(format!("{hash:032x}.process"))
}

/// Does nothing if the process is not visible.
pub(crate) fn save_process_session(hub: &Hub, process_id: u32, session_id: &SessionId) -> Result<()> {
    let Some(process) = read_process_info(process_id) else {
        return Ok(());
    };
    write_json(&get_process_path(hub, &process), &ProcessSession { session_id: session_id.clone() })
}

/// Returns the session of the nearest ancestor of this process that has one.
pub(crate) fn find_ancestor_session(hub: &Hub) -> Option<SessionId> {
    let mut process = read_process_info(std::process::id())?;
    for _ in 0..MAX_ANCESTOR_COUNT {
        process = read_process_info(process.parent_id)?;
        if let Some(record) = hub.read_optional_json::<ProcessSession>(&get_process_path(hub, &process)) {
            return Some(record.session_id);
        }
    }
    None
}
