//! Compiled components. Loading one executes native code, so they are stored in the user's private cache.
//!
//! A file contains wasmtime's serialized component, followed by its checksum.

use std::fs::{File, Metadata};
use std::hash::{Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};

use wasmtime::Engine;
use wasmtime::component::Component;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::util::checksum_cache::{read_cached_checksum, write_cached_checksum};
use crate::util::diagnostics::Diagnostics;
use crate::util::error::Result;
use crate::util::fs::{
    create_temp_file_for, get_file_name, list_directory, open_regular_file, remove_file_if_exists,
};

const COMPILED_DIRECTORY: &str = "compiled";

#[derive(Debug)]
pub(super) struct CompileCache {
    engine: Engine,
    directory: PathBuf,
    diagnostics: Diagnostics,
}

impl CompileCache {
    pub(super) fn new(engine: &Engine, cache_directory: &Path, diagnostics: &Diagnostics) -> Self {
        Self {
            engine: engine.clone(),
            directory: cache_directory.join(COMPILED_DIRECTORY),
            diagnostics: diagnostics.clone(),
        }
    }

    fn get_cache_path(&self, component_hash: &str) -> PathBuf {
        let mut compiler_hasher = Xxh3::new();
        self.engine.precompile_compatibility_hash().hash(&mut compiler_hasher);
        self.directory.join(format!("{component_hash}-{:016x}.cwasm", compiler_hasher.finish()))
    }

    /// Returns `None` if the cache file is missing, corrupt, or writable by another user.
    pub(super) fn find_valid_file(&self, component_hash: &str) -> Option<PathBuf> {
        let path = self.get_cache_path(component_hash);
        let (file, metadata) = open_regular_file(&path).ok()?;
        if is_writable_by_others(&metadata) {
            return None;
        }
        let checksum_cache_path = path.with_extension("seal");
        if read_cached_checksum(&checksum_cache_path, &metadata).is_none() {
            let checksum = read_valid_checksum(&file)?;
            self.diagnostics.ignore_failure(write_cached_checksum(&checksum_cache_path, &metadata, checksum));
        }
        Some(path)
    }

    pub(super) fn read_component(&self, component_hash: &str) -> Option<Component> {
        let path = self.find_valid_file(component_hash)?;
        // SAFETY: the checksum shows that `serialize` produced the file, and only its owner can write it.
        let result = unsafe { Component::deserialize_file(&self.engine, &path) };
        self.diagnostics.ignore_failure(result)
    }

    pub(super) fn write_component(&self, component_hash: &str, component: &Component) -> Result<()> {
        let path = self.get_cache_path(component_hash);
        let mut temp_file = create_temp_file_for(&path)?;
        let code = component.serialize()?;
        temp_file.write_all(&code)?;
        temp_file.write_all(&xxh3_64(&code).to_le_bytes())?;
        temp_file.as_file().sync_all()?;
        temp_file.persist(&path)?;
        Ok(())
    }
}

/// Deletes the component's code for every compiler version and configuration.
pub(in crate::view) fn remove_compiled_code(cache_directory: &Path, component_hash: &str) -> Result<()> {
    let prefix = format!("{component_hash}-");
    for path in list_directory(&cache_directory.join(COMPILED_DIRECTORY))? {
        if get_file_name(&path).starts_with(&prefix) {
            remove_file_if_exists(&path)?;
        }
    }
    Ok(())
}

#[cfg_attr(not(unix), expect(unused_variables))]
fn is_writable_by_others(metadata: &Metadata) -> bool {
    cfg_select! {
        unix => std::os::unix::fs::MetadataExt::mode(metadata) & 0o022 != 0,
        _ => false,
    }
}

/// Returns the checksum at the end of `file`, if it matches the bytes before it.
fn read_valid_checksum(file: &File) -> Option<u64> {
    // SAFETY: cache files are replaced by a rename, and never modified in place.
    let bytes = unsafe { memmap2::Mmap::map(file) }.ok()?;
    let (code, checksum_bytes) = bytes.split_last_chunk()?;
    let checksum = u64::from_le_bytes(*checksum_bytes);
    if checksum != xxh3_64(code) {
        return None;
    }
    Some(checksum)
}
