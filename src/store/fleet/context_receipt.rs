//! Which text a session got at its last start. It outlives the session's record, and expires with its memory.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::model::names::SessionId;
use crate::store::hub::Hub;
use crate::util::error::Result;
use crate::util::fs::{overwrite_if_same_length, remove_file_if_exists, serialize_json_line};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ContextReceipt {
    #[serde(rename = "sha256")]
    pub(crate) text_hash: String,
    /// The time as of which the text was rendered, in Unix seconds.
    #[serde(rename = "time")]
    pub(crate) unix_seconds: i64,
    /// The size of the client's transcript at that time, if it had one.
    #[serde(rename = "transcript_bytes", skip_serializing_if = "Option::is_none")]
    pub(crate) transcript_bytes: Option<u64>,
    /// The ids or id prefixes that the text lists.
    #[serde(rename = "ids")]
    pub(crate) listed_ids: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct ContextReceiptFile<'a> {
    hub: &'a Hub,
    path: PathBuf,
}

impl<'a> ContextReceiptFile<'a> {
    pub(crate) fn new(hub: &'a Hub, session_id: &SessionId, part_number: u32) -> Self {
        let hash = xxh3_128(session_id.as_str().as_bytes());
        Self {
            hub,
            path: hub.get_session_memory_directory().join(format!("{hash:032x}.context{part_number}")),
        }
    }

    pub(crate) fn read_receipt(&self) -> Option<ContextReceipt> {
        self.hub.read_optional_json(&self.path)
    }

    pub(crate) fn write_receipt(&self, receipt: &ContextReceipt) -> Result<()> {
        overwrite_if_same_length(&self.path, &serialize_json_line(receipt)?)
    }

    pub(crate) fn remove_receipt(&self) -> Result<()> {
        remove_file_if_exists(&self.path)
    }
}
