//! Produces the fold of a log from its index and the lines after it, or else from scratch.

use super::batch::{LineParser, ParsedBatch};
use super::chunks::parse_in_chunks;
use super::index::load_index;
use super::source::{LogSource, PENDING_BASE_OFFSET};
use super::state::{FoldError, FoldState};
use super::summary::LogSummary;
use crate::store::log::LogPaths;
use crate::store::log::reader::LogLineReader;
use crate::util::checksum_cache::{read_cached_checksum, write_cached_checksum};
use crate::util::diagnostics::Diagnostics;
use crate::util::fs::remove_file_if_exists;
use crate::util::limits::KIB;

/// Every read parses the lines after the index, until they exceed one of these limits.
const MAX_TAIL_LINES: u64 = 128;
const MAX_TAIL_BYTES: u64 = 128 * KIB as u64;

#[derive(Debug)]
pub(super) struct LedgerLoader<'a> {
    pub(super) paths: &'a LogPaths,
    pub(super) source: &'a LogSource,
    pub(super) diagnostics: &'a Diagnostics,
}

impl LedgerLoader<'_> {
    /// Uses the index if it provably covers a prefix of the log.
    pub(super) fn load_state(&self) -> Result<FoldState, FoldError> {
        let Some(metadata) = self.source.get_metadata() else {
            return self.apply_unindexed_lines(FoldState::default());
        };
        let cached_checksum = read_cached_checksum(&self.paths.checksum_cache_path, metadata);
        let state = match self.load_index_and_tail(cached_checksum) {
            Err(FoldError::RebuildRequired) => self.rebuild_index()?,
            result => result?,
        };
        let checksum = state.summary.checkpoint.checksum;
        if cached_checksum != Some(checksum) {
            // If the log has changed since it was opened, this entry never matches.
            let result = write_cached_checksum(&self.paths.checksum_cache_path, metadata, checksum);
            self.diagnostics.ignore_failure(result);
        }
        self.apply_unindexed_lines(state)
    }

    /// Ignores the stored index, and replaces it.
    pub(super) fn rebuild_state(&self) -> Result<FoldState, FoldError> {
        self.apply_unindexed_lines(self.rebuild_index()?)
    }

    /// Uses no cache, the full parser and the reverse order of references, so that it can verify the other paths.
    pub(super) fn fold_without_index(&self) -> Result<FoldState, FoldError> {
        let mut state = FoldState::default();
        let mut batch = self.parse_tail(LineParser::Full, &mut state.summary)?;
        self.parse_unindexed_lines(&mut batch, &mut state.summary)?;
        batch.references.reverse();
        state.apply_batch(batch, self.source)?;
        Ok(state)
    }

    fn load_index_and_tail(&self, cached_checksum: Option<u64>) -> Result<FoldState, FoldError> {
        let mut state = FoldState::from_index(load_index(&self.paths.index_path)?);
        let indexed_prefix = state.summary.checkpoint;
        let indexed_line_count = state.summary.line_count;
        if indexed_prefix.byte_count > self.source.get_file_length() {
            return Err(FoldError::RebuildRequired);
        }
        if cached_checksum.is_none()
            && let Some(file) = self.source.get_file()
            && !indexed_prefix.matches_file(file)?
        {
            return Err(FoldError::RebuildRequired);
        }
        let batch = self.parse_tail(LineParser::Outline, &mut state.summary)?;
        if cached_checksum.is_some_and(|checksum| checksum != state.summary.checkpoint.checksum) {
            return Err(FoldError::RebuildRequired);
        }
        state.apply_batch(batch, self.source)?;

        let tail_line_count = state.summary.line_count - indexed_line_count;
        let tail_byte_count = state.summary.checkpoint.byte_count - indexed_prefix.byte_count;
        if tail_line_count > MAX_TAIL_LINES || tail_byte_count > MAX_TAIL_BYTES {
            self.update_index(&mut state);
        }
        Ok(state)
    }

    fn update_index(&self, state: &mut FoldState) {
        if let Err(error) = state.write_index(&self.paths.index_path)
            && !error.is_write_denied()
        {
            // The likely cause is a corrupt block in the old index. The next read then rebuilds it.
            self.diagnostics.ignore_failure(remove_file_if_exists(&self.paths.index_path));
        }
    }

    /// Folds the terminated lines from scratch, and stores the index if it can.
    fn rebuild_index(&self) -> Result<FoldState, FoldError> {
        let mut state = FoldState::default();
        let batch = self.parse_tail(LineParser::Outline, &mut state.summary)?;
        state.apply_batch(batch, self.source)?;
        self.diagnostics.ignore_failure(state.write_index(&self.paths.index_path));
        Ok(state)
    }

    fn apply_unindexed_lines(&self, mut state: FoldState) -> Result<FoldState, FoldError> {
        let mut batch = ParsedBatch::new(LineParser::Outline, &state.summary);
        self.parse_unindexed_lines(&mut batch, &mut state.summary)?;
        match state.apply_batch(batch, self.source) {
            Ok(()) => Ok(state),
            Err(FoldError::RebuildRequired) => self.fold_without_index(),
            Err(error) => Err(error),
        }
    }

    /// Parses the terminated lines after the checkpoint of `summary`.
    fn parse_tail(&self, parser: LineParser, summary: &mut LogSummary) -> Result<ParsedBatch, FoldError> {
        let mut batch = ParsedBatch::new(parser, summary);
        if let Some(file) = self.source.get_file() {
            let file_length = self.source.get_file_length();
            let range = summary.checkpoint.byte_count..file_length;
            let mut progress = self.diagnostics.start_progress("reading the log", Some(file_length));
            parse_in_chunks(file, range, &mut batch, summary, &mut progress)?;
        }
        Ok(batch)
    }

    /// Parses what an index must not cover: an unterminated last line, and the pending lines.
    fn parse_unindexed_lines(
        &self,
        batch: &mut ParsedBatch,
        summary: &mut LogSummary,
    ) -> Result<(), FoldError> {
        let line_number = summary.line_count + 1;
        let unterminated_range = summary.checkpoint.byte_count..self.source.get_file_length();
        if !unterminated_range.is_empty()
            && let Some(file) = self.source.get_file()
            && let Some(line) = LogLineReader::for_file_range(file, unterminated_range).read_line()?
        {
            // A malformed line in a file that is growing is still being written.
            let is_valid = matches!(line.parse_event(), Some(Ok(_)));
            if is_valid || file.metadata()?.len() == self.source.get_file_length() {
                batch.add_line(&line, line_number, summary);
            }
        }
        let mut reader = LogLineReader::new(&self.source.pending_lines[..], PENDING_BASE_OFFSET);
        while let Some(line) = reader.read_line()? {
            batch.add_line(&line, line_number, summary);
        }
        Ok(())
    }
}
