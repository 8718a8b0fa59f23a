//! The bytes of a plugin: its own file, and the files that a template includes.

use std::collections::BTreeMap;
use std::path::Path;

use crate::git::remote_file::RemoteFileReader;
use crate::util::error::{Error, Result};
use crate::util::fs::{
    decode_text, get_parent_directory, read_bounded, remove_directory_if_exists, write_atomic,
};
use crate::util::hash::compute_sha256_hex;
use crate::util::limits::{MAX_COMPONENT_BYTES, MAX_CONFIG_BYTES};
use crate::view::plugin_files::{get_installed_include_directory, is_template_file};
use crate::view::template_files::TemplateFiles;

#[derive(Debug)]
pub(super) struct PluginContents {
    pub(super) bytes: Vec<u8>,
    /// The text of each file, by the path with which the template includes it.
    pub(super) included_files: BTreeMap<String, String>,
    /// The hash of `bytes`, or of all files if there are several.
    pub(super) sha256: String,
}

impl PluginContents {
    pub(super) fn from_bytes(bytes: Vec<u8>) -> Self {
        Self { sha256: compute_sha256_hex(&bytes), bytes, included_files: BTreeMap::new() }
    }

    fn from_template(bytes: Vec<u8>, files: TemplateFiles) -> Result<Self> {
        if files.included_files.is_empty() {
            return Ok(Self::from_bytes(bytes));
        }
        Ok(Self { sha256: files.compute_hash()?, bytes, included_files: files.included_files })
    }

    pub(super) fn read_from_disk(path: &Path) -> Result<Self> {
        let Some(bytes) = read_bounded(path, get_max_file_bytes(path))? else {
            return Err(Error::new_usage(format!("file {} does not exist", path.display())));
        };
        if !is_template_file(path) {
            return Ok(Self::from_bytes(bytes));
        }
        let files = TemplateFiles::load(path, decode_text(&bytes, path)?)?;
        Self::from_template(bytes, files)
    }

    pub(super) fn read_from_repo(reader: &RemoteFileReader, repo_path: &str) -> Result<Self> {
        let path = Path::new(repo_path);
        let Some(bytes) = reader.read_file(repo_path, get_max_file_bytes(path))? else {
            return Err(Error::new_usage(format!("the repository's default branch has no file {repo_path}")));
        };
        if !is_template_file(path) {
            return Ok(Self::from_bytes(bytes));
        }
        let files = TemplateFiles::load_with_reader(path, decode_text(&bytes, path)?, |name| {
            read_repo_template(reader, &get_parent_directory(path).join(name))
        })?;
        Self::from_template(bytes, files)
    }

    /// Writes the plugin to `path`. Included files get a directory of their own, so that those of
    /// different plugins cannot collide.
    pub(super) fn write_files(&self, path: &Path) -> Result<()> {
        let include_directory = get_installed_include_directory(path);
        remove_directory_if_exists(&include_directory)?;
        for (name, text) in &self.included_files {
            write_atomic(&include_directory.join(name), text.as_bytes())?;
        }
        write_atomic(path, &self.bytes)
    }
}

fn get_max_file_bytes(path: &Path) -> usize {
    if is_template_file(path) { MAX_CONFIG_BYTES } else { MAX_COMPONENT_BYTES }
}

fn read_repo_template(reader: &RemoteFileReader, path: &Path) -> Result<Option<String>> {
    if !is_template_file(path) {
        return Ok(None);
    }
    match reader.read_file(&path.to_string_lossy(), MAX_CONFIG_BYTES)? {
        Some(bytes) => Ok(Some(decode_text(&bytes, path)?)),
        None => Ok(None),
    }
}
