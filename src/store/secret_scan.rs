//! The prefix of a log in which the last scan found no credential, so that the next scan can skip it.

use serde::{Deserialize, Serialize};

use super::hub::Hub;
use super::ledger::Ledger;
use super::log::checkpoint::LogCheckpoint;
use crate::model::names::ProjectKey;
use crate::util::error::Result;
use crate::util::fs::{read_bounded, write_json};
use crate::util::limits::KIB;

/// Another version may detect other credentials.
const SCANNER_VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Debug, Serialize, Deserialize)]
struct ScanRecord {
    #[serde(rename = "version")]
    scanner_version: String,
    #[serde(rename = "checkpoint")]
    checkpoint: LogCheckpoint,
}

/// Returns 0 if there is no record, or if the log no longer starts with the recorded prefix.
pub(crate) fn count_scanned_bytes(hub: &Hub, project_key: &ProjectKey, ledger: &Ledger) -> Result<u64> {
    if let Ok(Some(bytes)) = read_bounded(&hub.get_secret_scan_path(project_key), KIB)
        && let Ok(record) = serde_json::from_slice::<ScanRecord>(&bytes)
        && record.scanner_version == SCANNER_VERSION
        && let Some(file) = ledger.get_file()
        && record.checkpoint.is_prefix_of(ledger.get_summary().checkpoint, file)?
    {
        return Ok(record.checkpoint.byte_count);
    }
    Ok(0)
}

/// Records that no event of `ledger` contains a credential.
pub(crate) fn record_clean_scan(hub: &Hub, project_key: &ProjectKey, ledger: &Ledger) -> Result<()> {
    let checkpoint = ledger.get_summary().checkpoint;
    let record = ScanRecord { scanner_version: SCANNER_VERSION.to_owned(), checkpoint };
    write_json(&hub.get_secret_scan_path(project_key), &record)
}
