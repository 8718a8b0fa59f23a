//! A project's full-text index. It is a cache of a prefix of the log; later lines are matched in memory.
//!
//! The index is a chain of segments, each named after the log offset at which it starts. tantivy stores their
//! terms and postings. Scoring is the caller's, since its statistics must include the unindexed lines.

pub(crate) mod analyzer;
mod builder;
mod directory;
pub(crate) mod document;
pub(crate) mod matches;
mod merge;
pub(crate) mod postings;
mod segment;
#[cfg(test)]
pub(crate) mod tests;
mod writer;

use std::ops::Range;
use std::path::PathBuf;

use self::builder::{MAX_SEGMENT_LOG_BYTES, write_segment};
use self::document::Document;
use self::matches::{TermMatches, TermPattern};
use self::merge::{find_merge_range, merge_segments};
use self::segment::Segment;
use super::ledger::{Ledger, SortOrder};
use super::log::LogPaths;
use super::log::checkpoint::LogCheckpoint;
use super::log::reader::LogLineReader;
use crate::util::diagnostics::Diagnostics;
use crate::util::error::{Context, Error, Result};
use crate::util::fs::{format_read_error, list_directory, remove_directory_if_exists, remove_file_if_exists};
use crate::util::limits::KIB;
use crate::util::lock::FileLock;

/// Every query analyzes the lines after the index, until they exceed this size.
const MAX_TAIL_BYTES: u64 = 16 * KIB as u64;
/// A segment is merged with the lines after it unless it covers this many times their size.
const MERGE_RATIO: u64 = 4;
const MAX_REMOVAL_ATTEMPTS: usize = 8;

pub(crate) struct SearchIndex<'a> {
    ledger: &'a Ledger,
    diagnostics: &'a Diagnostics,
    segments: Vec<Segment>,
    /// Whether a stored segment is corrupt, or derives from lines that have changed.
    has_invalid_segment: bool,
}

impl<'a> SearchIndex<'a> {
    /// Returns an index that ignores the stored segments.
    pub(crate) fn new_empty(ledger: &'a Ledger, diagnostics: &'a Diagnostics) -> Self {
        Self { ledger, diagnostics, segments: Vec::new(), has_invalid_segment: false }
    }

    /// Opens the stored segments that provably cover a prefix of `ledger`.
    pub(crate) fn open(ledger: &'a Ledger, diagnostics: &'a Diagnostics) -> Self {
        let mut index = Self::new_empty(ledger, diagnostics);
        index.has_invalid_segment = diagnostics.ignore_failure(index.open_segments()).is_none();
        if diagnostics.ignore_failure(index.verify_prefix()).is_none() {
            index.segments.clear();
            index.has_invalid_segment = true;
        }
        index
    }

    pub(crate) fn count_unindexed_events(&self) -> u64 {
        let indexed_count =
            self.segments.iter().map(|segment| u64::from(segment.header.document_count)).sum();
        self.ledger.get_summary().event_count.saturating_sub(indexed_count)
    }

    pub(crate) fn needs_update(&self) -> bool {
        self.has_invalid_segment || self.get_log_length() - self.get_end().byte_count > MAX_TAIL_BYTES
    }

    pub(crate) fn needs_merge(&self) -> bool {
        self.count_retained_segments(u64::MAX) < self.segments.len()
            || self.find_merge_range(u64::MAX).is_some()
    }

    /// Returns `false` if the hub is read-only, or another process is updating the index.
    pub(crate) fn can_update(&self) -> bool {
        matches!(self.try_lock(), Ok(Some(_)))
    }

    /// Indexes the unindexed lines. Merges segments that together cover up to `max_merged_bytes` of the log.
    /// Does nothing if another process is updating the index.
    pub(crate) fn update(&mut self, max_merged_bytes: u64) -> Result<()> {
        let Some(_lock) = self.try_lock()? else {
            return Ok(());
        };
        // The previous holder of the lock may have replaced segments.
        let mut index = Self::open(self.ledger, self.diagnostics);
        index.write_segments(max_merged_bytes)?;
        *self = index;
        while let Some(range) = self.find_merge_range(max_merged_bytes) {
            self.merge_range(range)?;
        }
        Ok(())
    }

    fn try_lock(&self) -> Result<Option<FileLock>> {
        FileLock::try_acquire(&self.ledger.get_paths().search_directory.with_added_extension("lock"))
    }

    fn write_segments(&mut self, max_merged_bytes: u64) -> Result<()> {
        self.segments.truncate(self.count_retained_segments(max_merged_bytes));
        let mut progress = self.diagnostics.start_progress("indexing the log", Some(self.get_log_length()));
        while self.get_end().byte_count < self.get_log_length() {
            let start = self.get_end();
            let path = self.get_segment_path(start);
            write_segment(self.ledger, start, &path, &mut progress)?;
            let segment = Segment::open(&path, self.diagnostics)?;
            let segment = segment.filter(|segment| segment.header.end != start);
            self.segments.push(segment.context("the log changed while it was being indexed")?);
        }
        self.has_invalid_segment = false;
        self.remove_unused_files()
    }

    fn find_merge_range(&self, max_merged_bytes: u64) -> Option<Range<usize>> {
        let byte_counts: Vec<u64> = self.segments.iter().map(Segment::count_log_bytes).collect();
        find_merge_range(&byte_counts, max_merged_bytes)
    }

    /// Replaces the segments whose indexes are in `range` with one.
    fn merge_range(&mut self, range: Range<usize>) -> Result<()> {
        let _progress = self.diagnostics.start_progress("merging the search index", None);
        let sources = &self.segments[range.clone()];
        let paths: Vec<PathBuf> =
            sources.iter().map(|segment| self.get_segment_path(segment.header.start)).collect();
        merge_segments(&paths, &paths[0], self.diagnostics)?;
        let segment = Segment::open(&paths[0], self.diagnostics)?;
        self.segments.splice(range, [segment.context("the merged search segment was removed")?]);
        self.remove_unused_files()
    }

    /// Matches `patterns` against the whole ledger.
    pub(crate) fn find_matches(self, patterns: Vec<TermPattern>) -> Result<TermMatches> {
        let ledger = self.ledger;
        let tail_range = self.get_end().byte_count..self.get_log_length();
        let mut matches = TermMatches::from_segments(self.segments, patterns)?;
        if let Some(file) = ledger.get_file() {
            let mut reader = LogLineReader::for_file_range(file, tail_range);
            while let Some(line) =
                reader.read_line().with_context(|| format_read_error(ledger.get_log_path()))?
            {
                if let Some(Ok(event)) = line.parse_event() {
                    matches.add_tail_document(&Document::new(ledger, event, line.offset)?);
                }
            }
        }
        for row in ledger.list_rows_after_checkpoint() {
            let event = ledger.read_event(&row)?.event;
            matches.add_tail_document(&Document::new(ledger, event, row.line_offset)?);
        }
        Ok(matches)
    }

    /// Matches `patterns` against the indexed events, and the others among the newest `max_event_count`.
    pub(crate) fn find_recent_matches(
        self,
        patterns: Vec<TermPattern>,
        max_event_count: usize,
    ) -> Result<TermMatches> {
        let ledger = self.ledger;
        let mut rows = ledger.read_page(None, SortOrder::NewestFirst, max_event_count)?;
        rows.retain(|row| row.line_offset >= self.get_end().byte_count);
        rows.sort_by_key(|row| row.line_offset);
        let mut matches = TermMatches::from_segments(self.segments, patterns)?;
        for row in rows {
            let event = ledger.read_event(&row)?.event;
            matches.add_tail_document(&Document::new(ledger, event, row.line_offset)?);
        }
        Ok(matches)
    }

    fn open_segments(&mut self) -> Result<()> {
        // The file after the last segment is not probed if the log has no line for it.
        while self.segments.is_empty() || self.get_end().byte_count < self.get_log_length() {
            let start = self.get_end();
            let Some(segment) = Segment::open(&self.get_segment_path(start), self.diagnostics)? else {
                break;
            };
            let end_offset = segment.header.end.byte_count;
            if segment.header.start != start
                || end_offset <= start.byte_count
                || end_offset > self.get_log_length()
            {
                return Err(Error::new("the search segment covers other lines than the log has"));
            }
            self.segments.push(segment);
        }
        Ok(())
    }

    fn verify_prefix(&self) -> Result<()> {
        if !self.segments.is_empty()
            && let Some(file) = self.ledger.get_file()
            && !self.get_end().is_prefix_of(self.ledger.get_summary().checkpoint, file)?
        {
            return Err(Error::new("the log has changed since the search index was built"));
        }
        Ok(())
    }

    /// Returns how many leading segments an update keeps, so that their number stays logarithmic.
    fn count_retained_segments(&self, max_merged_bytes: u64) -> usize {
        let mut retained_count = self.segments.len();
        for (index, segment) in self.segments.iter().enumerate().rev() {
            let segment_bytes = segment.count_log_bytes();
            let later_bytes = self.get_log_length() - segment.header.end.byte_count;
            if segment_bytes >= MAX_SEGMENT_LOG_BYTES || segment_bytes + later_bytes > max_merged_bytes {
                break;
            }
            if segment_bytes < MERGE_RATIO * later_bytes {
                retained_count = index;
            }
        }
        retained_count
    }

    fn remove_unused_files(&self) -> Result<()> {
        let used_paths: Vec<PathBuf> =
            self.segments.iter().map(|segment| self.get_segment_path(segment.header.start)).collect();
        for path in list_directory(&self.ledger.get_paths().search_directory)? {
            if !used_paths.contains(&path.with_extension("segment")) {
                remove_file_if_exists(&path)?;
            }
        }
        Ok(())
    }

    fn get_segment_path(&self, start: LogCheckpoint) -> PathBuf {
        self.ledger.get_paths().search_directory.join(format!("{}.segment", start.byte_count))
    }

    fn get_end(&self) -> LogCheckpoint {
        self.segments.last().map(|segment| segment.header.end).unwrap_or_default()
    }

    /// Returns the length of the terminated lines.
    fn get_log_length(&self) -> u64 {
        self.ledger.get_summary().checkpoint.byte_count
    }
}

/// Removes the index, including the segments that are being built. Call this after changing the log.
pub(crate) fn remove_search_index(paths: &LogPaths) -> Result<()> {
    // An attempt fails if a concurrent build adds or renames a file.
    for _ in 1..MAX_REMOVAL_ATTEMPTS {
        if remove_directory_if_exists(&paths.search_directory).is_ok() {
            return Ok(());
        }
    }
    remove_directory_if_exists(&paths.search_directory)
}
