//! The postings of one pattern. Only the blocks that a cursor reaches are decoded.

use std::ops::Range;

use tantivy::directory::OwnedBytes;
use tantivy::postings::BlockSegmentPostings;

use super::document::DocumentSummary;
use super::segment::read_element;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Posting {
    pub(crate) document_index: u32,
    /// The weighted number of occurrences.
    pub(crate) frequency: u16,
    pub(crate) document_length: u16,
}

/// Reads the postings of one term in one segment, forward only.
#[derive(Clone)]
pub(super) struct TermReader {
    pub(super) blocks: BlockSegmentPostings,
    pub(super) summaries: OwnedBytes,
    /// The indexes of the segment's documents in the ledger.
    pub(super) document_range: Range<u32>,
}

impl TermReader {
    pub(super) fn append_postings(&mut self, range: Range<u32>, postings: &mut Vec<Posting>) {
        let base_index = self.document_range.start;
        let end_index = range.end.saturating_sub(base_index);
        let mut start_position = self.blocks.seek(range.start.saturating_sub(base_index));
        while start_position < self.blocks.block_len() {
            let indexes = &self.blocks.docs()[start_position..];
            let frequencies = &self.blocks.freqs()[start_position..];
            let count = indexes.partition_point(|&index| index < end_index);
            let pairs = indexes[..count].iter().zip(frequencies);
            postings.extend(pairs.map(|(&index, &frequency)| self.create_posting(index, frequency)));
            if count < indexes.len() {
                return;
            }
            self.blocks.advance();
            start_position = 0;
        }
    }

    /// `document_index` must be in `document_range`.
    fn find_posting(&mut self, document_index: u32) -> Option<Posting> {
        let index = document_index - self.document_range.start;
        let position = self.blocks.seek(index);
        if self.blocks.doc(position) != index {
            return None;
        }
        Some(self.create_posting(index, self.blocks.freq(position)))
    }

    fn create_posting(&self, index_in_segment: u32, frequency: u32) -> Posting {
        Posting {
            document_index: self.document_range.start + index_in_segment,
            frequency: u16::try_from(frequency).unwrap_or(u16::MAX),
            document_length: read_element::<DocumentSummary>(&self.summaries, index_in_segment).length,
        }
    }
}

/// One posting for each document that matches a pattern, in order.
#[derive(Default)]
pub(crate) struct PostingList {
    /// For each segment, the most common of the pattern's terms.
    readers: Vec<TermReader>,
    /// The postings of the other terms, and those of the unindexed lines.
    decoded_postings: Vec<Posting>,
    document_count: usize,
}

impl PostingList {
    /// Adds the next segment. Its documents may be in both `reader` and `other_postings`, which is unsorted.
    pub(super) fn add_segment(&mut self, reader: TermReader, mut other_postings: Vec<Posting>) {
        self.document_count += reader.blocks.doc_freq() as usize;
        if !other_postings.is_empty() {
            merge_postings(&mut other_postings);
            let mut overlap_reader = reader.clone();
            for posting in &other_postings {
                if overlap_reader.find_posting(posting.document_index).is_none() {
                    self.document_count += 1;
                }
            }
            self.decoded_postings.append(&mut other_postings);
        }
        self.readers.push(reader);
    }

    pub(super) fn add_tail_posting(&mut self, posting: Posting) {
        self.decoded_postings.push(posting);
        self.document_count += 1;
    }

    pub(crate) fn get_document_count(&self) -> usize {
        self.document_count
    }

    pub(crate) fn create_cursor(&self) -> PostingCursor<'_> {
        let readers = self.readers.iter().rev().cloned().collect();
        PostingCursor { readers, decoded_postings: &self.decoded_postings }
    }

    pub(crate) fn read_postings(&self, range: Range<u32>) -> Vec<Posting> {
        let mut postings = Vec::new();
        self.create_cursor().read_postings(range, &mut postings);
        postings
    }
}

/// Each call must request later documents than the previous one.
pub(crate) struct PostingCursor<'a> {
    /// The current one is last.
    readers: Vec<TermReader>,
    decoded_postings: &'a [Posting],
}

impl PostingCursor<'_> {
    /// Replaces the contents of `postings` with the postings of the documents in `range`.
    pub(crate) fn read_postings(&mut self, range: Range<u32>, postings: &mut Vec<Posting>) {
        postings.clear();
        self.skip_to_document(range.start);
        for reader in self.readers.iter_mut().rev() {
            if reader.document_range.start >= range.end {
                break;
            }
            reader.append_postings(range.clone(), postings);
        }
        let count = self.decoded_postings.partition_point(|posting| posting.document_index < range.end);
        if count > 0 {
            postings.extend_from_slice(&self.decoded_postings[..count]);
            self.decoded_postings = &self.decoded_postings[count..];
            merge_postings(postings);
        }
    }

    pub(crate) fn find_posting(&mut self, document_index: u32) -> Option<Posting> {
        self.skip_to_document(document_index);
        let mut posting = None;
        if let Some(reader) = self.readers.last_mut()
            && reader.document_range.start <= document_index
        {
            posting = reader.find_posting(document_index);
        }
        if let Some(&decoded_posting) = self.decoded_postings.first()
            && decoded_posting.document_index == document_index
        {
            let frequency = posting.map_or(0, |posting| posting.frequency);
            let frequency = frequency.saturating_add(decoded_posting.frequency);
            return Some(Posting { frequency, ..decoded_posting });
        }
        posting
    }

    fn skip_to_document(&mut self, document_index: u32) {
        while self.readers.last().is_some_and(|reader| reader.document_range.end <= document_index) {
            self.readers.pop();
        }
        while let [posting, later_postings @ ..] = self.decoded_postings
            && posting.document_index < document_index
        {
            self.decoded_postings = later_postings;
        }
    }
}

/// Sorts the postings of several terms, and sums those of the same document.
fn merge_postings(postings: &mut Vec<Posting>) {
    postings.sort_by_key(|posting| posting.document_index);
    postings.dedup_by(|duplicate, kept| {
        let is_duplicate = duplicate.document_index == kept.document_index;
        if is_duplicate {
            kept.frequency = kept.frequency.saturating_add(duplicate.frequency);
        }
        is_duplicate
    });
}
