//! A sorted array in the index file, stored as a static B-tree so that a lookup reads only a few blocks.
//!
//! The blocks of entries come first. Each following level lists the first key of each block of the previous
//! one, and the last level is a single block.

use std::io::{self, Write};
use std::ops::{Range, RangeInclusive};
use std::sync::{Arc, Mutex, PoisonError};

use bytemuck::Pod;

use super::section::{CHECKSUM_BYTES, IndexResult, Section, SectionReader, SectionWriter, validate_section};
use crate::util::limits::KIB;

const BLOCK_BYTES: usize = 4 * KIB;
const STORED_BLOCK_BYTES: usize = BLOCK_BYTES + CHECKSUM_BYTES;
const CACHE_SLOT_COUNT: usize = 32;
const MAX_BLOCKS_PER_READ: usize = 16;

/// The sizes of an entry and of its key must divide `BLOCK_BYTES`. No two entries of a table have the same key.
pub(super) trait TableEntry: Pod {
    type Key: Pod + Ord;

    fn get_key(&self) -> Self::Key;
}

#[derive(Debug)]
struct CachedBlock<T> {
    block_index: usize,
    values: Arc<Vec<T>>,
}

#[derive(Debug)]
struct BlockArray<T> {
    offset: u64,
    value_count: usize,
    /// Direct-mapped by block index.
    cache: Mutex<Vec<Option<CachedBlock<T>>>>,
}

impl<T: Pod> BlockArray<T> {
    const VALUES_PER_BLOCK: usize = {
        assert!(BLOCK_BYTES.is_multiple_of(size_of::<T>()));
        BLOCK_BYTES / size_of::<T>()
    };

    fn new(offset: u64, value_count: usize) -> Self {
        Self { offset, value_count, cache: Mutex::default() }
    }

    fn count_blocks(&self) -> usize {
        self.value_count.div_ceil(Self::VALUES_PER_BLOCK)
    }

    fn get_end_offset(&self) -> u64 {
        self.offset + (self.value_count * size_of::<T>() + self.count_blocks() * CHECKSUM_BYTES) as u64
    }

    fn get_block_offset(&self, block_index: usize) -> u64 {
        self.offset + (block_index * STORED_BLOCK_BYTES) as u64
    }

    fn read_block(&self, reader: &SectionReader, block_index: usize) -> IndexResult<Arc<Vec<T>>> {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        cache.resize_with(CACHE_SLOT_COUNT, Option::default);
        let slot = &mut cache[block_index % CACHE_SLOT_COUNT];
        if let Some(block) = slot
            && block.block_index == block_index
        {
            return Ok(Arc::clone(&block.values));
        }
        let remaining_count = self.value_count.saturating_sub(block_index * Self::VALUES_PER_BLOCK);
        let value_count = remaining_count.min(Self::VALUES_PER_BLOCK);
        let section = Section::for_count::<T>(self.get_block_offset(block_index), value_count);
        let values = Arc::new(reader.read_section(section)?);
        *slot = Some(CachedBlock { block_index, values: Arc::clone(&values) });
        Ok(values)
    }

    /// `indexes` must be within the array, and not empty.
    fn read_values(&self, reader: &SectionReader, indexes: Range<usize>) -> IndexResult<Vec<T>> {
        let block_indexes =
            indexes.start / Self::VALUES_PER_BLOCK..indexes.end.div_ceil(Self::VALUES_PER_BLOCK);
        let skipped_count = indexes.start % Self::VALUES_PER_BLOCK;
        if block_indexes.len() == 1 {
            let block = self.read_block(reader, block_indexes.start)?;
            return Ok(block[skipped_count..][..indexes.len()].to_vec());
        }
        let mut values = bytemuck::zeroed_vec(indexes.len());
        let mut unfilled_bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut values);
        let mut skipped_byte_count = skipped_count * size_of::<T>();
        let mut offset = self.get_block_offset(block_indexes.start);
        let end_offset = self.get_block_offset(block_indexes.end).min(self.get_end_offset());
        let mut buffer = vec![0; block_indexes.len().min(MAX_BLOCKS_PER_READ) * STORED_BLOCK_BYTES];
        while offset < end_offset {
            buffer.truncate((end_offset - offset) as usize);
            reader.read_bytes(&mut buffer, offset)?;
            for stored_block in buffer.chunks(STORED_BLOCK_BYTES) {
                let payload = &validate_section(stored_block, offset)?[skipped_byte_count..];
                let byte_count = payload.len().min(unfilled_bytes.len());
                unfilled_bytes[..byte_count].copy_from_slice(&payload[..byte_count]);
                unfilled_bytes = &mut unfilled_bytes[byte_count..];
                skipped_byte_count = 0;
                offset += stored_block.len() as u64;
            }
        }
        Ok(values)
    }
}

#[derive(Debug)]
pub(super) struct SortedTable<T: TableEntry> {
    entries: BlockArray<T>,
    /// The root is last.
    key_levels: Vec<BlockArray<T::Key>>,
}

impl<T: TableEntry> SortedTable<T> {
    pub(super) fn new(offset: u64, entry_count: usize) -> Self {
        let mut table = Self { entries: BlockArray::new(offset, entry_count), key_levels: Vec::new() };
        let mut block_count = table.entries.count_blocks();
        while block_count > 1 {
            let level = BlockArray::new(table.get_end_offset(), block_count);
            block_count = level.count_blocks();
            table.key_levels.push(level);
        }
        table
    }

    pub(super) fn get_end_offset(&self) -> u64 {
        match self.key_levels.last() {
            Some(root) => root.get_end_offset(),
            None => self.entries.get_end_offset(),
        }
    }

    pub(super) fn get_entry_count(&self) -> usize {
        self.entries.value_count
    }

    /// Returns the number of leading entries whose key satisfies `predicate`, as `slice::partition_point` does.
    pub(super) fn find_partition_point(
        &self,
        reader: &SectionReader,
        predicate: impl Fn(T::Key) -> bool,
    ) -> IndexResult<usize> {
        if self.get_entry_count() == 0 {
            return Ok(0);
        }
        let mut block_index = 0;
        for level in self.key_levels.iter().rev() {
            let key_count = level.read_block(reader, block_index)?.partition_point(|&key| predicate(key));
            block_index = block_index * BlockArray::<T::Key>::VALUES_PER_BLOCK + key_count.saturating_sub(1);
        }
        let block = self.entries.read_block(reader, block_index)?;
        let entry_count = block.partition_point(|entry| predicate(entry.get_key()));
        Ok(block_index * BlockArray::<T>::VALUES_PER_BLOCK + entry_count)
    }

    /// Ignores the part of `indexes` that is beyond the last entry.
    pub(super) fn read_entries(&self, reader: &SectionReader, indexes: Range<usize>) -> IndexResult<Vec<T>> {
        let indexes = indexes.start..indexes.end.min(self.get_entry_count());
        if indexes.is_empty() {
            return Ok(Vec::new());
        }
        self.entries.read_values(reader, indexes)
    }

    /// Yields all entries, as many at a time as one read fetches.
    pub(super) fn iter_pages(&self, reader: &SectionReader) -> impl Iterator<Item = IndexResult<Vec<T>>> {
        let page_length = MAX_BLOCKS_PER_READ * BlockArray::<T>::VALUES_PER_BLOCK;
        let start_indexes = (0..self.get_entry_count()).step_by(page_length);
        start_indexes
            .map(move |start_index| self.read_entries(reader, start_index..start_index + page_length))
    }

    pub(super) fn read_key_range(
        &self,
        reader: &SectionReader,
        keys: RangeInclusive<T::Key>,
    ) -> IndexResult<Vec<T>> {
        let start_index = self.find_partition_point(reader, |key| key < *keys.start())?;
        let end_index = self.find_partition_point(reader, |key| key <= *keys.end())?;
        self.read_entries(reader, start_index..end_index)
    }
}

/// Writes a [`SortedTable`] from consecutive slices of its entries.
#[derive(Debug)]
pub(super) struct TableWriter<'a, W, T: TableEntry> {
    writer: &'a mut SectionWriter<W>,
    partial_block: Vec<T>,
    first_keys: Vec<T::Key>,
    entry_count: usize,
}

impl<'a, W: Write, T: TableEntry> TableWriter<'a, W, T> {
    pub(super) fn new(writer: &'a mut SectionWriter<W>) -> Self {
        Self { writer, partial_block: Vec::new(), first_keys: Vec::new(), entry_count: 0 }
    }

    pub(super) fn write_entries(&mut self, mut entries: &[T]) -> io::Result<()> {
        self.entry_count += entries.len();
        while let Some(first_entry) = entries.first() {
            if self.partial_block.is_empty() {
                self.first_keys.push(first_entry.get_key());
            }
            let free_count = BlockArray::<T>::VALUES_PER_BLOCK - self.partial_block.len();
            let (added_entries, remaining_entries) = entries.split_at(free_count.min(entries.len()));
            self.partial_block.extend_from_slice(added_entries);
            if added_entries.len() == free_count {
                self.writer.write_section(&self.partial_block)?;
                self.partial_block.clear();
            }
            entries = remaining_entries;
        }
        Ok(())
    }

    /// Returns the number of entries.
    pub(super) fn finish_table(self) -> io::Result<usize> {
        if !self.partial_block.is_empty() {
            self.writer.write_section(&self.partial_block)?;
        }
        let mut level_keys = self.first_keys;
        while level_keys.len() > 1 {
            let mut parent_keys = Vec::new();
            for block in level_keys.chunks(BlockArray::<T::Key>::VALUES_PER_BLOCK) {
                parent_keys.push(block[0]);
                self.writer.write_section(block)?;
            }
            level_keys = parent_keys;
        }
        Ok(self.entry_count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A block has only eight of these, so that a small table has several levels.
    type LargeEntry = [u64; 64];

    impl TableEntry for LargeEntry {
        type Key = Self;

        fn get_key(&self) -> Self {
            *self
        }
    }

    #[test]
    fn key_range_equals_filtered_entries_at_any_depth() {
        let mut random = fastrand::Rng::with_seed(1);
        for entry_count in [0, 1, 8, 9, 64, 65, 600] {
            let entries: Vec<LargeEntry> = (0..entry_count).map(|index| [2 * index + 1; 64]).collect();
            let mut writer = SectionWriter { output: tempfile::tempfile().unwrap(), offset: 0 };
            let mut table_writer = TableWriter::new(&mut writer);
            for slice in entries.chunks(11) {
                table_writer.write_entries(slice).unwrap();
            }
            let table = SortedTable::<LargeEntry>::new(0, table_writer.finish_table().unwrap());
            assert_eq!(table.get_end_offset(), writer.offset);

            let reader = SectionReader { file: writer.output, file_length: writer.offset };
            for _ in 0..100 {
                let max_key = 2 * entry_count + 1;
                let keys = [random.u64(..=max_key); 64]..=[random.u64(..=max_key); 64];
                let mut expected_entries = entries.clone();
                expected_entries.retain(|entry| keys.contains(entry));
                assert!(table.read_key_range(&reader, keys).unwrap() == expected_entries, "{entry_count}");
            }
        }
    }
}
