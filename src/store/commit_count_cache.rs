//! The number of commits since a handoff, because counting them starts git.

use std::path::{Path, PathBuf};

use super::hub::Hub;
use crate::model::event_id::EventId;
use crate::model::names::ProjectKey;
use crate::util::error::Result;
use crate::util::fs::{read_text, write_atomic};
use crate::util::hash::{compute_sha256_hex, compute_short_hash};
use crate::util::limits::KIB;

/// Handoffs whose hashes share this many digits share a file, so that files do not accumulate.
const FILE_NAME_LENGTH: usize = 2;

#[derive(Debug)]
pub(crate) struct CommitCountEntry {
    path: PathBuf,
    key: String,
}

impl CommitCountEntry {
    pub(crate) fn for_head(cache_directory: &Path, handoff_id: EventId, head_sha: &str) -> Self {
        let hash = compute_short_hash(&[&handoff_id.to_string()]);
        let path = cache_directory.join("commit-counts").join(&hash[..FILE_NAME_LENGTH]);
        Self { path, key: format!("{handoff_id} {head_sha}") }
    }

    /// `branch_hashes` has one hash for each of the project's repos.
    pub(crate) fn for_branches(
        hub: &Hub,
        project_key: &ProjectKey,
        handoff_time: i64,
        branch_hashes: &[u64],
    ) -> Self {
        let key =
            format!("{handoff_time} {}", compute_sha256_hex(bytemuck::cast_slice::<u64, u8>(branch_hashes)));
        Self { path: hub.get_commit_count_path(project_key), key }
    }

    pub(crate) fn read_count(&self) -> Option<usize> {
        let text = read_text(&self.path, KIB).ok()??;
        let count = text.split(' ').next()?.parse().ok()?;
        if text != self.format_entry(count) {
            return None;
        }
        Some(count)
    }

    pub(crate) fn write_count(&self, count: usize) -> Result<()> {
        write_atomic(&self.path, self.format_entry(count).as_bytes())
    }

    /// The hash covers the count, so that a corrupt entry is a miss.
    fn format_entry(&self, count: usize) -> String {
        format!("{count} {} {}\n", self.key, compute_short_hash(&[&self.key, &count.to_string()]))
    }
}
