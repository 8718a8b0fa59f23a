//! Caches a file's checksum together with its inode, size and change time.
//!
//! No program can set a change time back. While those match, the file is therefore unmodified, and its
//! checksum is known without reading it.

use std::fs::Metadata;
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

use super::error::Result;
use super::fs::{overwrite_if_same_length, read_bounded};

const ENTRY_BYTES: usize = 16;

type FileFingerprint = [u64; 6];

/// Returns the checksum in `cache_path`, if it was cached for a file with exactly this `metadata`.
pub(crate) fn read_cached_checksum(cache_path: &Path, metadata: &Metadata) -> Option<u64> {
    let entry = read_bounded(cache_path, ENTRY_BYTES).ok()??;
    let checksum = u64::from_le_bytes(*entry.first_chunk()?);
    if encode_entry(metadata, checksum)?[..] != entry {
        return None;
    }
    Some(checksum)
}

pub(crate) fn write_cached_checksum(cache_path: &Path, metadata: &Metadata, checksum: u64) -> Result<()> {
    match encode_entry(metadata, checksum) {
        Some(entry) => overwrite_if_same_length(cache_path, &entry),
        None => Ok(()),
    }
}

fn encode_entry(metadata: &Metadata, checksum: u64) -> Option<[u8; ENTRY_BYTES]> {
    let hash_input = [get_file_fingerprint(metadata)?, [checksum; 6]];
    let entry_hash = xxh3_64(bytemuck::bytes_of(&hash_input));
    Some(bytemuck::cast([checksum.to_le(), entry_hash]))
}

#[cfg(unix)]
fn get_file_fingerprint(metadata: &Metadata) -> Option<FileFingerprint> {
    use std::os::unix::fs::MetadataExt;

    const MIN_AGE_SECONDS: i64 = 3;

    // A file system that stores whole seconds would hide a second edit within the same second.
    // Its times come from the system clock, so an injected clock does not apply.
    let has_coarse_times = metadata.ctime_nsec() == 0;
    if has_coarse_times && super::clock::Clock::System.get_unix_seconds() - metadata.ctime() < MIN_AGE_SECONDS
    {
        return None;
    }
    Some([
        metadata.dev(),
        metadata.ino(),
        metadata.len(),
        metadata.ctime().cast_unsigned(),
        metadata.ctime_nsec().cast_unsigned(),
        metadata.mtime().cast_unsigned(),
    ])
}

/// The standard library has no change time on this platform, so every read computes the checksum.
#[cfg(not(unix))]
fn get_file_fingerprint(_metadata: &Metadata) -> Option<FileFingerprint> {
    None
}
