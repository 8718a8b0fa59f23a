//! An index of the worktree roots in the workstream records. Unlike those, it forgets a root that is deleted.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::workstreams::{WorkstreamRecord, list_workstreams};
use crate::store::hub::Hub;
use crate::util::error::Result;
use crate::util::fs::{list_json_files, remove_file_if_exists, write_atomic, write_json};
use crate::util::hash::compute_sha256_hex;
use crate::util::stored_path::StoredPath;

/// Exists once the index covers the records that were written without it.
const COMPLETE_MARKER_FILE: &str = "complete";

#[derive(Debug, Serialize, Deserialize)]
struct RootEntry {
    #[serde(rename = "dir")]
    root: StoredPath,
}

pub(super) fn index_worktree_root(hub: &Hub, record: &WorkstreamRecord) -> Result<()> {
    let Some(root) = record.get_worktree_root() else {
        return Ok(());
    };
    let path =
        hub.get_root_index_directory().join(format!("{}.json", compute_sha256_hex(&record.worktree_root)));
    if path.exists() || !root.exists() {
        return Ok(());
    }
    write_json(&path, &RootEntry { root: StoredPath(root.to_owned()) })
}

/// Lists the existing worktree roots of all workstreams.
pub(crate) fn list_worktree_roots(hub: &Hub) -> Result<BTreeSet<PathBuf>> {
    let directory = hub.get_root_index_directory();
    if !directory.join(COMPLETE_MARKER_FILE).exists() {
        let records = list_workstreams(hub)?;
        hub.get_diagnostics().ignore_failure(build_index(hub, &records));
        let roots = records.iter().filter_map(WorkstreamRecord::get_worktree_root);
        return Ok(roots.filter(|root| root.exists()).map(Path::to_owned).collect());
    }
    let mut roots = BTreeSet::new();
    for path in list_json_files(&directory)? {
        if let Some(RootEntry { root: StoredPath(root) }) = hub.read_optional_json(&path)
            && root.exists()
        {
            roots.insert(root);
        } else {
            hub.get_diagnostics().ignore_failure(remove_file_if_exists(&path));
        }
    }
    Ok(roots)
}

fn build_index(hub: &Hub, records: &[WorkstreamRecord]) -> Result<()> {
    // A hook outside any adopted repo must not create the hub.
    if records.is_empty() {
        return Ok(());
    }
    for record in records {
        index_worktree_root(hub, record)?;
    }
    write_atomic(&hub.get_root_index_directory().join(COMPLETE_MARKER_FILE), b"")
}
