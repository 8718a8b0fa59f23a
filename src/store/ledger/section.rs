//! Arrays in the index file. Each ends in its own checksum, so a query validates only what it reads.

use std::fs::File;
use std::io::{self, Write};

use bytemuck::Pod;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::util::fs::read_exact_at;

pub(super) const CHECKSUM_BYTES: usize = size_of::<u64>();

/// The cause does not matter, since the index is a cache that is then rebuilt.
#[derive(Debug, thiserror::Error)]
#[error("the index is missing or corrupt")]
pub(super) struct UnreadableIndexError;

pub(super) type IndexResult<T> = Result<T, UnreadableIndexError>;

/// The location of an array of values, which its checksum follows.
#[derive(Clone, Copy, Debug)]
pub(super) struct Section {
    offset: u64,
    byte_length: u64,
}

impl Section {
    pub(super) fn for_count<T>(offset: u64, count: usize) -> Self {
        Self { offset, byte_length: (count as u64).saturating_mul(size_of::<T>() as u64) }
    }

    pub(super) fn get_end_offset(self) -> u64 {
        self.offset.saturating_add(self.byte_length).saturating_add(CHECKSUM_BYTES as u64)
    }
}

#[derive(Debug)]
pub(super) struct SectionReader {
    pub(super) file: File,
    pub(super) file_length: u64,
}

impl SectionReader {
    pub(super) fn read_section<T: Pod>(&self, section: Section) -> IndexResult<Vec<T>> {
        if section.get_end_offset() > self.file_length {
            return Err(UnreadableIndexError);
        }
        // The buffer also has space for the checksum, so that one read fetches both.
        let byte_length = section.byte_length as usize;
        let count = byte_length / size_of::<T>();
        let mut values: Vec<T> = bytemuck::zeroed_vec(count + CHECKSUM_BYTES.div_ceil(size_of::<T>()));
        let bytes = &mut bytemuck::cast_slice_mut(&mut values)[..byte_length + CHECKSUM_BYTES];
        self.read_bytes(bytes, section.offset)?;
        validate_section(bytes, section.offset)?;
        values.truncate(count);
        Ok(values)
    }

    pub(super) fn read_bytes(&self, buffer: &mut [u8], offset: u64) -> IndexResult<()> {
        read_exact_at(&self.file, buffer, offset).or(Err(UnreadableIndexError))
    }
}

/// Returns the payload of `bytes`, which are the section at `offset` with its checksum.
pub(super) fn validate_section(bytes: &[u8], offset: u64) -> IndexResult<&[u8]> {
    let (payload, checksum) = bytes.split_last_chunk().ok_or(UnreadableIndexError)?;
    if *checksum != xxh3_64_with_seed(payload, offset).to_le_bytes() {
        return Err(UnreadableIndexError);
    }
    Ok(payload)
}

#[derive(Debug)]
pub(super) struct SectionWriter<W> {
    pub(super) output: W,
    pub(super) offset: u64,
}

impl<W: Write> SectionWriter<W> {
    pub(super) fn write_section<T: Pod>(&mut self, values: &[T]) -> io::Result<()> {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        self.output.write_all(bytes)?;
        self.output.write_all(&xxh3_64_with_seed(bytes, self.offset).to_le_bytes())?;
        self.offset += (bytes.len() + CHECKSUM_BYTES) as u64;
        Ok(())
    }
}
