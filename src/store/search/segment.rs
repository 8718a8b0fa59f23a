//! Reads a segment: the index of a range of log lines, in one immutable file.
//!
//! ```text
//! magic, header length | header | document summaries | document keys | tantivy's files | checksum
//! ```
//!
//! tantivy trusts its input, so it sees only files whose checksum is valid.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytemuck::Pod;
use memmap2::Mmap;
use serde::{Deserialize, Serialize};
use tantivy::directory::OwnedBytes;
use tantivy::postings::TermInfo;
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::{Index, InvertedIndexReader, SegmentReader};
use xxhash_rust::xxh3::xxh3_64;

use super::directory::PackedDirectory;
use super::document::{DocumentKey, DocumentSummary};
use super::matches::TermPattern;
use super::postings::{PostingList, TermReader};
use crate::store::log::checkpoint::LogCheckpoint;
use crate::util::checksum_cache::{read_cached_checksum, write_cached_checksum};
use crate::util::diagnostics::Diagnostics;
use crate::util::error::{Context, Error, Result};
use crate::util::fs::{ignore_not_found, open_regular_file};
use crate::util::limits::KIB;

/// Change this with any change to the layout, to `analyzer.rs`, to `document.rs` or to the stemmer's version.
pub(super) const MAGIC: u64 = u64::from_le_bytes(*b"drsrch02");
/// A smaller file is checksummed on every read, so it needs neither a checksum cache nor `fsync`.
pub(super) const MIN_SEALED_BYTES: usize = 256 * KIB;
/// The only field of the schema.
pub(super) const TERMS_FIELD: Field = Field::from_field_id(0);

/// Stored by position.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct SegmentHeader {
    pub(super) start: LogCheckpoint,
    pub(super) end: LogCheckpoint,
    pub(super) document_count: u32,
    /// The sum of the documents' lengths.
    pub(super) total_length: u64,
    /// The name and the length of each of tantivy's files.
    pub(super) files: Vec<(PathBuf, usize)>,
}

pub(super) struct Segment {
    pub(super) header: SegmentHeader,
    pub(super) summaries: OwnedBytes,
    pub(super) keys: OwnedBytes,
    pub(super) index: Index,
    inverted_index: Arc<InvertedIndexReader>,
}

impl Segment {
    /// Returns `None` if there is no file at `path`.
    pub(super) fn open(path: &Path, diagnostics: &Diagnostics) -> Result<Option<Self>> {
        let Some((file, metadata)) = ignore_not_found(open_regular_file(path))? else {
            return Ok(None);
        };
        // SAFETY: segments are replaced by a rename, and never modified in place.
        let bytes = OwnedBytes::new(unsafe { Mmap::map(&file) }?);
        let seal_path = path.with_extension("seal");
        if bytes.len() < MIN_SEALED_BYTES {
            verify_checksum(&bytes)?;
        } else if read_cached_checksum(&seal_path, &metadata).is_none() {
            let checksum = verify_checksum(&bytes)?;
            diagnostics.ignore_failure(write_cached_checksum(&seal_path, &metadata, checksum));
        }
        Ok(Some(Self::parse(bytes)?))
    }

    fn parse(mut bytes: OwnedBytes) -> Result<Self> {
        let preamble = take_bytes(&mut bytes, size_of::<[u64; 2]>())?;
        let [MAGIC, header_length] = read_element::<[u64; 2]>(&preamble, 0) else {
            return Err(Error::new("the search segment has another format version"));
        };
        let header: SegmentHeader = postcard::from_bytes(&take_bytes(&mut bytes, header_length as usize)?)?;
        let document_count = header.document_count as usize;
        let summaries = take_bytes(&mut bytes, document_count * size_of::<DocumentSummary>())?;
        let keys = take_bytes(&mut bytes, document_count * size_of::<DocumentKey>())?;
        let mut files = BTreeMap::new();
        for (name, length) in &header.files {
            files.insert(name.clone(), take_bytes(&mut bytes, *length)?);
        }
        let index = Index::open(PackedDirectory { files: Arc::new(files) })?;
        let segment = index.searchable_segments()?.pop().context("the search segment has no terms file")?;
        let inverted_index = SegmentReader::open(&segment)?.inverted_index(TERMS_FIELD)?;
        Ok(Self { header, summaries, keys, index, inverted_index })
    }

    pub(super) fn get_summary(&self, document_index: u32) -> DocumentSummary {
        read_element(&self.summaries, document_index)
    }

    pub(super) fn get_key(&self, document_index: u32) -> DocumentKey {
        read_element(&self.keys, document_index)
    }

    pub(super) fn count_log_bytes(&self) -> u64 {
        self.header.end.byte_count - self.header.start.byte_count
    }

    /// Adds the postings of each term that matches `pattern`, with documents numbered from `base_index`.
    pub(super) fn add_postings(
        &self,
        pattern: &TermPattern,
        base_index: u32,
        list: &mut PostingList,
    ) -> Result<()> {
        let mut term_infos = self.find_terms(pattern)?;
        term_infos.sort_by_key(|term_info| term_info.doc_freq);
        let Some(most_common_term) = term_infos.pop() else {
            return Ok(());
        };
        let mut other_postings = Vec::new();
        for term_info in &term_infos {
            let mut reader = self.open_term_reader(term_info, base_index)?;
            reader.append_postings(reader.document_range.clone(), &mut other_postings);
        }
        list.add_segment(self.open_term_reader(&most_common_term, base_index)?, other_postings);
        Ok(())
    }

    fn open_term_reader(&self, term_info: &TermInfo, base_index: u32) -> Result<TermReader> {
        Ok(TermReader {
            blocks: self
                .inverted_index
                .read_block_postings_from_terminfo(term_info, IndexRecordOption::WithFreqs)?,
            summaries: self.summaries.clone(),
            document_range: base_index..base_index + self.header.document_count,
        })
    }

    fn find_terms(&self, pattern: &TermPattern) -> Result<Vec<TermInfo>> {
        let dictionary = self.inverted_index.terms();
        let prefix = match pattern {
            TermPattern::Exact(term) => return Ok(Vec::from_iter(dictionary.get(term)?)),
            TermPattern::Prefix(prefix) => prefix.as_bytes(),
        };
        // No UTF-8 text contains this byte.
        let upper_bound = [prefix, &[u8::MAX]].concat();
        let mut stream = dictionary.range().ge(prefix).lt(upper_bound).into_stream()?;
        let mut term_infos = Vec::new();
        while stream.advance() {
            term_infos.push(stream.value().clone());
        }
        Ok(term_infos)
    }
}

fn verify_checksum(bytes: &[u8]) -> Result<u64> {
    if let Some((payload, checksum_bytes)) = bytes.split_last_chunk()
        && xxh3_64(payload).to_le_bytes() == *checksum_bytes
    {
        return Ok(u64::from_le_bytes(*checksum_bytes));
    }
    Err(Error::new("the search segment has an invalid checksum"))
}

fn take_bytes(bytes: &mut OwnedBytes, byte_count: usize) -> Result<OwnedBytes> {
    if byte_count > bytes.len() {
        return Err(Error::new("the search segment is truncated"));
    }
    let taken_bytes = bytes.slice(0..byte_count);
    bytes.advance(byte_count);
    Ok(taken_bytes)
}

pub(super) fn read_element<T: Pod>(bytes: &[u8], index: u32) -> T {
    bytemuck::pod_read_unaligned(&bytes[index as usize * size_of::<T>()..][..size_of::<T>()])
}
