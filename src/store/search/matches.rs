//! The documents that contain a query's terms. Segments and unindexed lines produce the same postings.

use std::cmp::Ordering;
use std::fmt;

use super::analyzer::stem_word;
use super::document::{Document, DocumentKey, DocumentSummary};
use super::postings::{Posting, PostingList};
use super::segment::Segment;
use crate::model::event_id::EventId;
use crate::model::row::EventRow;
use crate::util::error::Result;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum TermPattern {
    Exact(String),
    Prefix(String),
}

impl TermPattern {
    pub(crate) fn matches(&self, term: &str) -> bool {
        match self {
            Self::Exact(text) => term == text,
            Self::Prefix(prefix) => term.starts_with(prefix),
        }
    }

    pub(crate) fn get_first_byte(&self) -> Option<u8> {
        let (Self::Exact(text) | Self::Prefix(text)) = self;
        text.bytes().next()
    }
}

/// Documents are numbered in the order of the log.
pub(crate) struct TermMatches {
    /// One for each pattern.
    pub(crate) posting_lists: Vec<PostingList>,
    pub(crate) document_count: u32,
    /// The sum of the documents' lengths.
    pub(crate) total_length: u64,
    /// Each with the index of its first document.
    segments: Vec<(u32, Segment)>,
    /// The documents after the last segment.
    tail_documents: Vec<(DocumentKey, DocumentSummary)>,
    patterns: Vec<TermPattern>,
    /// For each byte, the indexes of the patterns that start with it. Most words then need no stemming.
    pattern_indexes_by_byte: Vec<Vec<usize>>,
}

impl TermMatches {
    pub(super) fn from_segments(segments: Vec<Segment>, patterns: Vec<TermPattern>) -> Result<Self> {
        let mut matches = Self {
            posting_lists: Vec::new(),
            document_count: 0,
            total_length: 0,
            segments: Vec::new(),
            tail_documents: Vec::new(),
            pattern_indexes_by_byte: vec![Vec::new(); 1 << u8::BITS],
            patterns,
        };
        for segment in segments {
            let base_index = matches.document_count;
            matches.document_count += segment.header.document_count;
            matches.total_length += segment.header.total_length;
            matches.segments.push((base_index, segment));
        }
        for (pattern_index, pattern) in matches.patterns.iter().enumerate() {
            let mut list = PostingList::default();
            for (base_index, segment) in &matches.segments {
                segment.add_postings(pattern, *base_index, &mut list)?;
            }
            matches.posting_lists.push(list);
            if let Some(byte) = pattern.get_first_byte() {
                matches.pattern_indexes_by_byte[usize::from(byte)].push(pattern_index);
            }
        }
        Ok(matches)
    }

    pub(super) fn add_tail_document(&mut self, document: &Document) {
        let mut frequencies = vec![0u16; self.patterns.len()];
        let summary = document.visit_weighted_words(|word, weight| {
            if !self.get_pattern_indexes(word).is_empty() {
                self.count_term(&stem_word(word), weight, &mut frequencies);
            }
        });
        for term in document.iter_path_terms() {
            self.count_term(&term, 1, &mut frequencies);
        }
        for (list, frequency) in self.posting_lists.iter_mut().zip(frequencies) {
            if frequency > 0 {
                let document_index = self.document_count;
                list.add_tail_posting(Posting { document_index, frequency, document_length: summary.length });
            }
        }
        self.document_count += 1;
        self.total_length += u64::from(summary.length);
        self.tail_documents.push((document.key, summary));
    }

    pub(crate) fn get_summary(&self, document_index: u32) -> DocumentSummary {
        match self.locate_document(document_index) {
            (Some(segment), index) => segment.get_summary(index),
            (None, index) => self.tail_documents[index as usize].1,
        }
    }

    pub(crate) fn get_event_id(&self, document_index: u32) -> EventId {
        self.get_key(document_index).id
    }

    /// Returns `false` for a line that the fold dropped as a duplicate of the line of `row`.
    pub(crate) fn is_document_of_row(&self, document_index: u32, row: &EventRow) -> bool {
        self.get_line_offset(document_index) == row.line_offset
    }

    pub(crate) fn get_line_offset(&self, document_index: u32) -> u64 {
        self.get_key(document_index).line_offset
    }

    /// Returns the document of the line that starts at `line_offset`.
    pub(crate) fn find_document_index(&self, line_offset: u64) -> Option<u32> {
        let mut range = 0..self.document_count;
        while !range.is_empty() {
            let middle_index = range.start.midpoint(range.end);
            match self.get_line_offset(middle_index).cmp(&line_offset) {
                Ordering::Less => range.start = middle_index + 1,
                Ordering::Equal => return Some(middle_index),
                Ordering::Greater => range.end = middle_index,
            }
        }
        None
    }

    fn get_key(&self, document_index: u32) -> DocumentKey {
        match self.locate_document(document_index) {
            (Some(segment), index) => segment.get_key(index),
            (None, index) => self.tail_documents[index as usize].0,
        }
    }

    /// Returns the document's segment, or `None` for the tail, and its index there.
    fn locate_document(&self, document_index: u32) -> (Option<&Segment>, u32) {
        for (base_index, segment) in &self.segments {
            if document_index < base_index + segment.header.document_count {
                return (Some(segment), document_index - base_index);
            }
        }
        (None, document_index - (self.document_count - self.tail_documents.len() as u32))
    }

    fn get_pattern_indexes(&self, term: &str) -> &[usize] {
        match term.bytes().next() {
            Some(byte) => &self.pattern_indexes_by_byte[usize::from(byte)],
            None => &[],
        }
    }

    fn count_term(&self, term: &str, weight: u16, frequencies: &mut [u16]) {
        for &pattern_index in self.get_pattern_indexes(term) {
            if self.patterns[pattern_index].matches(term) {
                frequencies[pattern_index] = frequencies[pattern_index].saturating_add(weight);
            }
        }
    }
}

impl fmt::Debug for TermMatches {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("TermMatches").field("patterns", &self.patterns).finish_non_exhaustive()
    }
}
