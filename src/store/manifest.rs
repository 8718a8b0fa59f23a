//! The render manifest: what the last `render` read and printed.
//!
//! Its two lists of handoffs grow with the history. While they are unchanged, only the text around them is written.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;

use memchr::memmem;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::hub::Hub;
use super::ledger::Ledger;
use crate::model::event_id::EventId;
use crate::model::lifecycle::LiveSet;
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::util::checksum_cache::{read_cached_checksum, write_cached_checksum};
use crate::util::error::{Context, Result};
use crate::util::fs::{format_write_error, overwrite_if_same_length};

const FIXED_PART_CAPACITY_BYTES: usize = 4096;
const BYTES_PER_LISTED_ID: usize = 34;
/// Shorter lists are cheaper to write again than to validate.
const MIN_REUSED_ID_COUNT: u64 = 256;

#[derive(Debug, Serialize)]
pub(crate) struct ManifestViewEntry {
    #[serde(rename = "name")]
    pub(crate) name: String,
    #[serde(rename = "component_sha256")]
    pub(crate) component_sha256: String,
    /// `None` if the view failed.
    #[serde(rename = "output_sha256")]
    pub(crate) output_sha256: Option<String>,
    /// `None` unless verification was requested.
    #[serde(rename = "verified", skip_serializing_if = "Option::is_none")]
    pub(crate) is_verified: Option<bool>,
}

#[derive(Serialize)]
struct Manifest<'a> {
    #[serde(rename = "repo_key")]
    project_key: &'a ProjectKey,
    #[serde(rename = "source")]
    log_path: Cow<'a, str>,
    #[serde(rename = "events")]
    event_count: u64,
    #[serde(rename = "decisions")]
    active_decision_count: usize,
    #[serde(rename = "open_items")]
    open_item_count: usize,
    #[serde(rename = "handoffs")]
    handoff_count: u64,
    #[serde(rename = "notes")]
    note_count: u64,
    /// Empty for an empty log.
    #[serde(rename = "last_id")]
    last_id: String,
    #[serde(rename = "workstreams")]
    resumable_workstream_ids: BTreeSet<&'a WorkstreamId>,
    #[serde(rename = "concluded_handoffs")]
    concluded_handoff_ids: Vec<EventId>,
    #[serde(rename = "superseded_handoffs")]
    superseded_handoff_ids: Vec<EventId>,
    #[serde(rename = "projections")]
    views: &'a [ManifestViewEntry],
}

pub(crate) fn write_manifest(
    hub: &Hub,
    project_key: &ProjectKey,
    ledger: &Ledger,
    views: &[ManifestViewEntry],
) -> Result<()> {
    let summary = ledger.get_summary();
    let resume_points = ledger.get_live_rows(LiveSet::ResumePoints);
    let manifest = Manifest {
        project_key,
        log_path: ledger.get_log_path().to_string_lossy(),
        event_count: summary.event_count,
        active_decision_count: ledger.count_live_rows(LiveSet::ActiveDecisions),
        open_item_count: ledger.count_live_rows(LiveSet::OpenItems),
        handoff_count: summary.handoff_count,
        note_count: summary.note_count,
        last_id: summary.last_id.map(|id| id.to_string()).unwrap_or_default(),
        resumable_workstream_ids: resume_points.iter().map(|row| ledger.get_workstream_id(row)).collect(),
        concluded_handoff_ids: Vec::new(),
        superseded_handoff_ids: Vec::new(),
        views,
    };
    let path = hub.get_manifest_path(project_key);
    if summary.handoff_reference_count < MIN_REUSED_ID_COUNT {
        return write_with_lists(&path, manifest, ledger);
    }
    let json = serialize_manifest(&manifest)?;
    let (prefix, suffix) = split_around_lists(&json).context("the manifest has no lists of handoffs")?;
    let layout = [summary.handoff_reference_checksum, prefix.len() as u64, suffix.len() as u64];
    let layout_checksum = xxh3_64(bytemuck::bytes_of(&layout));
    let cache_path = hub.get_manifest_cache_path(project_key);
    if let Ok(mut file) = File::options().write(true).open(&path)
        && read_cached_checksum(&cache_path, &file.metadata()?) == Some(layout_checksum)
    {
        overwrite_ends(&mut file, prefix, suffix).with_context(|| format_write_error(&path))?;
    } else {
        write_with_lists(&path, manifest, ledger)?;
    }
    let result = write_cached_checksum(&cache_path, &fs::metadata(&path)?, layout_checksum);
    hub.get_diagnostics().ignore_failure(result);
    Ok(())
}

fn write_with_lists(path: &Path, mut manifest: Manifest, ledger: &Ledger) -> Result<()> {
    let referenced_handoffs = ledger.get_referenced_handoffs()?;
    manifest.concluded_handoff_ids = referenced_handoffs.concluded_ids;
    manifest.superseded_handoff_ids = referenced_handoffs.superseded_ids;
    overwrite_if_same_length(path, &serialize_manifest(&manifest)?)
}

fn serialize_manifest(manifest: &Manifest) -> Result<Vec<u8>> {
    let id_count = manifest.concluded_handoff_ids.len() + manifest.superseded_handoff_ids.len();
    let mut json = Vec::with_capacity(FIXED_PART_CAPACITY_BYTES + id_count * BYTES_PER_LISTED_ID);
    serde_json::to_writer_pretty(&mut json, manifest)?;
    json.push(b'\n');
    Ok(json)
}

/// Returns the text before and after the lists of handoffs. No JSON string contains a raw line feed.
fn split_around_lists(json: &[u8]) -> Option<(&[u8], &[u8])> {
    let start_offset = memmem::find(json, b"\n  \"concluded_handoffs\"")?;
    let end_offset = memmem::find(json, b"\n  \"projections\"")?;
    Some((&json[..start_offset], &json[end_offset..]))
}

fn overwrite_ends(file: &mut File, prefix: &[u8], suffix: &[u8]) -> Result<()> {
    file.write_all(prefix)?;
    file.seek(SeekFrom::End(-i64::try_from(suffix.len())?))?;
    Ok(file.write_all(suffix)?)
}
