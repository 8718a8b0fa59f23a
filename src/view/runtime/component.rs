//! A component, identified by its hash. Its bytes are read only to compile it.

use std::borrow::Cow;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::error::ViewError;
use crate::util::checksum_cache::{read_cached_checksum, write_cached_checksum};
use crate::util::diagnostics::Diagnostics;
use crate::util::error::{Context, Result};
use crate::util::fs::{
    format_read_error, open_regular_file, overwrite_if_same_length, read_bounded, read_text,
};
use crate::util::hash::compute_sha256_hex;
use crate::util::limits::MAX_COMPONENT_BYTES;

const SHA256_HEX_LENGTH: usize = 64;

#[derive(Clone, Debug)]
pub(in crate::view) struct ComponentSource {
    location: ComponentLocation,
    hash: Cow<'static, str>,
}

#[derive(Clone, Debug)]
enum ComponentLocation {
    Embedded(&'static [u8]),
    File(PathBuf),
}

impl ComponentSource {
    pub(in crate::view) fn from_embedded(bytes: &'static [u8], hash: &'static str) -> Self {
        Self { location: ComponentLocation::Embedded(bytes), hash: Cow::Borrowed(hash) }
    }

    /// Caches the hash, since hashing a JavaScript or Python component takes longer than running it.
    pub(in crate::view) fn from_file(
        path: &Path,
        cache_directory: &Path,
        diagnostics: &Diagnostics,
    ) -> Result<Self> {
        let (_, metadata) = open_regular_file(path).with_context(|| format_read_error(path))?;
        let path_hash = compute_sha256_hex(path.as_os_str().as_encoded_bytes());
        let hash_cache_path = cache_directory.join("hashes").join(path_hash);
        let hash = match read_cached_hash(&hash_cache_path, &metadata) {
            Some(hash) => hash,
            None => {
                let hash = compute_sha256_hex(read_component_file(path)?);
                diagnostics.ignore_failure(write_cached_hash(&hash_cache_path, &metadata, &hash));
                hash
            }
        };
        Ok(Self { location: ComponentLocation::File(path.to_owned()), hash: Cow::Owned(hash) })
    }

    pub(super) fn is_embedded(&self) -> bool {
        matches!(self.location, ComponentLocation::Embedded(_))
    }

    /// Returns the SHA-256 of the bytes, in hexadecimal.
    pub(in crate::view) fn get_hash(&self) -> &str {
        &self.hash
    }

    /// Fails if the bytes no longer match the hash, since the hash is what the user trusted.
    pub(in crate::view) fn read_bytes(&self) -> Result<Cow<'static, [u8]>> {
        let path = match &self.location {
            ComponentLocation::Embedded(bytes) => return Ok(Cow::Borrowed(bytes)),
            ComponentLocation::File(path) => path,
        };
        let bytes = read_component_file(path)?;
        if compute_sha256_hex(&bytes) != self.hash {
            return Err(ViewError::FileChanged.into());
        }
        Ok(Cow::Owned(bytes))
    }
}

fn read_component_file(path: &Path) -> Result<Vec<u8>> {
    read_bounded(path, MAX_COMPONENT_BYTES)?.with_context(|| format!("{} no longer exists", path.display()))
}

/// Returns the hash in `hash_cache_path`, if it was cached for a file with exactly this `metadata`.
fn read_cached_hash(hash_cache_path: &Path, metadata: &Metadata) -> Option<String> {
    let hash = read_text(hash_cache_path, SHA256_HEX_LENGTH).ok()??;
    let checksum = read_cached_checksum(&hash_cache_path.with_extension("seal"), metadata)?;
    if checksum != xxh3_64(hash.as_bytes()) {
        return None;
    }
    Some(hash)
}

fn write_cached_hash(hash_cache_path: &Path, metadata: &Metadata, hash: &str) -> Result<()> {
    overwrite_if_same_length(hash_cache_path, hash.as_bytes())?;
    write_cached_checksum(&hash_cache_path.with_extension("seal"), metadata, xxh3_64(hash.as_bytes()))
}

/// Checks the magic number and the layer field, to give a clearer error than the compiler does.
pub(super) fn validate_header(bytes: &[u8]) -> Result<(), ViewError> {
    match bytes.strip_prefix(b"\0asm") {
        Some([_, _, 1, 0, ..]) => Ok(()),
        Some(_) => Err(ViewError::CoreModule),
        None => Err(ViewError::NotWebAssembly),
    }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;

    #[test]
    fn validate_header_accepts_only_components() {
        assert_matches!(validate_header(&wat::parse_str("(component)").unwrap()), Ok(()));
        assert_matches!(validate_header(&wat::parse_str("(module)").unwrap()), Err(ViewError::CoreModule));
        assert_matches!(validate_header(b"#!/bin/sh"), Err(ViewError::NotWebAssembly));
    }

    #[test]
    fn read_bytes_fails_after_file_changes() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("mine.wasm");
        std::fs::write(&path, "old").unwrap();
        let source = ComponentSource::from_file(&path, directory.path(), &Diagnostics::default()).unwrap();
        std::fs::write(&path, "new").unwrap();
        assert_matches!(source.read_bytes().unwrap_err().find_source(), Some(ViewError::FileChanged));
    }
}
