//! Merges full segments without reading the log again. A query pays for each segment that it opens.

use std::ops::Range;
use std::path::{Path, PathBuf};

use tantivy::directory::RamDirectory;
use tantivy::indexer::merge_indices;

use super::MERGE_RATIO;
use super::builder::MAX_SEGMENT_LOG_BYTES;
use super::segment::Segment;
use super::writer::SegmentContents;
use crate::util::diagnostics::Diagnostics;
use crate::util::error::{Context, Result};
use crate::util::fs::create_temp_file_for;
use crate::util::limits::KIB;

/// A merged segment covers at most this much of the log, which bounds the memory of a merge.
const MAX_MERGED_LOG_BYTES: u64 = 256 * (KIB * KIB) as u64;

/// Returns the indexes of the next segments to merge, given the number of log bytes that each one covers.
pub(super) fn find_merge_range(byte_counts: &[u64], max_merged_bytes: u64) -> Option<Range<usize>> {
    let max_merged_bytes = max_merged_bytes.min(MAX_MERGED_LOG_BYTES);
    for (start_index, &first_bytes) in byte_counts.iter().enumerate() {
        let mut end_index = start_index + 1;
        let mut later_bytes = 0;
        while let Some(&byte_count) = byte_counts.get(end_index)
            && byte_count >= MAX_SEGMENT_LOG_BYTES
            && first_bytes + later_bytes + byte_count <= max_merged_bytes
        {
            later_bytes += byte_count;
            end_index += 1;
        }
        if first_bytes < MERGE_RATIO * later_bytes {
            return Some(start_index..end_index);
        }
    }
    None
}

/// Writes the union of the consecutive segments at `source_paths` to `path`.
pub(super) fn merge_segments(source_paths: &[PathBuf], path: &Path, diagnostics: &Diagnostics) -> Result<()> {
    // A redaction removes the index's directory. Since this file exists before the sources are opened, it is
    // either removed too, or they are missing.
    let temp_file = create_temp_file_for(path)?;
    let mut sources = Vec::new();
    for source_path in source_paths {
        let source = Segment::open(source_path, diagnostics)?;
        sources.push(source.context("a search segment was removed before its merge")?);
    }
    let indexes: Vec<_> = sources.iter().map(|source| source.index.clone()).collect();
    let directory = RamDirectory::create();
    // This fails if there is no source.
    let index = merge_indices(&indexes, directory.clone())?;
    let contents = SegmentContents {
        start: sources[0].header.start,
        end: sources[sources.len() - 1].header.end,
        total_length: sources.iter().map(|source| source.header.total_length).sum(),
        summary_sections: sources.iter().map(|source| source.summaries.as_slice()).collect(),
        key_sections: sources.iter().map(|source| source.keys.as_slice()).collect(),
        index,
        directory,
    };
    contents.write_file(temp_file, path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn growing_log_keeps_few_segments_of_bounded_size() {
        let mut byte_counts = Vec::new();
        for _ in 0..100 {
            byte_counts.push(MAX_SEGMENT_LOG_BYTES);
            while let Some(range) = find_merge_range(&byte_counts, u64::MAX) {
                let merged_bytes: u64 = byte_counts[range.clone()].iter().sum();
                assert!(merged_bytes <= MAX_MERGED_LOG_BYTES);
                byte_counts.splice(range, [merged_bytes]);
            }
            let total_bytes: u64 = byte_counts.iter().sum();
            let max_count = 3 + total_bytes / (MAX_MERGED_LOG_BYTES / 2);
            assert!(byte_counts.len() as u64 <= max_count, "{byte_counts:?}");
        }
    }

    #[test]
    fn merge_excludes_small_segments_and_respects_limit() {
        let byte_counts = [MAX_SEGMENT_LOG_BYTES, MAX_SEGMENT_LOG_BYTES, 1000];
        assert_eq!(find_merge_range(&byte_counts, u64::MAX), Some(0..2));
        assert_eq!(find_merge_range(&byte_counts, MAX_SEGMENT_LOG_BYTES), None);
    }
}
