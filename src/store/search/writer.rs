//! Writes the file of a segment. `segment.rs` describes its layout.

use std::io::Write;
use std::path::{Path, PathBuf};

use tantivy::directory::RamDirectory;
use tantivy::{Directory, Index};
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::Xxh3;

use super::document::DocumentKey;
use super::segment::{MAGIC, MIN_SEALED_BYTES, SegmentHeader};
use crate::store::log::checkpoint::LogCheckpoint;
use crate::util::error::Result;
use crate::util::fs::remove_file_if_exists;

pub(super) struct SegmentContents<'a> {
    pub(super) start: LogCheckpoint,
    pub(super) end: LogCheckpoint,
    /// The sum of the documents' lengths.
    pub(super) total_length: u64,
    pub(super) summary_sections: Vec<&'a [u8]>,
    pub(super) key_sections: Vec<&'a [u8]>,
    pub(super) index: Index,
    /// Contains the files of `index`.
    pub(super) directory: RamDirectory,
}

impl SegmentContents<'_> {
    /// Writes the segment to `temp_file`, and renames that to `path`.
    pub(super) fn write_file(&self, mut temp_file: NamedTempFile, path: &Path) -> Result<()> {
        let byte_count = self.write_to(&mut temp_file)?;
        if byte_count >= MIN_SEALED_BYTES {
            temp_file.as_file().sync_all()?;
        }
        // Renaming over a file makes ext4 flush the new one at once, which a cache does not need.
        remove_file_if_exists(path)?;
        temp_file.persist(path)?;
        Ok(())
    }

    /// Returns the number of bytes written.
    fn write_to(&self, output: &mut impl Write) -> Result<usize> {
        let mut files = Vec::new();
        for name in self.index.directory().list_managed_files() {
            let contents = self.directory.open_read(&name)?.read_bytes()?;
            files.push((name, contents));
        }
        let key_byte_count: usize = self.key_sections.iter().map(|section| section.len()).sum();
        let header = postcard::to_vec(&SegmentHeader {
            start: self.start,
            end: self.end,
            document_count: u32::try_from(key_byte_count / size_of::<DocumentKey>())?,
            total_length: self.total_length,
            files: files.iter().map(|(name, contents)| (PathBuf::clone(name), contents.len())).collect(),
        })?;
        let preamble = [MAGIC, header.len() as u64];
        let mut sections: Vec<&[u8]> = vec![bytemuck::bytes_of(&preamble), &header];
        sections.extend(&self.summary_sections);
        sections.extend(&self.key_sections);
        sections.extend(files.iter().map(|(_, contents)| contents.as_slice()));

        let mut hasher = Xxh3::new();
        let mut byte_count = size_of::<u64>();
        for section in sections {
            hasher.update(section);
            output.write_all(section)?;
            byte_count += section.len();
        }
        output.write_all(&hasher.digest().to_le_bytes())?;
        Ok(byte_count)
    }
}
