//! Parses a long range of a log on several threads.
//!
//! These are not rayon's threads: while one of those waits, it runs other tasks, which could need this ledger.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::mpsc;
use std::thread;

use super::batch::{LineParser, ParsedBatch};
use super::summary::LogSummary;
use crate::store::log::reader::{LogLineReader, split_at_lines};
use crate::util::limits::KIB;
use crate::util::progress::Progress;
use crate::util::threads::count_cpus;

pub(super) const CHUNK_BYTES: u64 = 1024 * KIB as u64;
const MAX_THREAD_COUNT: usize = 8;
const QUEUED_CHUNKS_PER_THREAD: usize = 4;

/// Adds the terminated lines of `range` to `batch`, and advances the checkpoint of `summary` past them.
pub(super) fn parse_in_chunks(
    file: &File,
    range: Range<u64>,
    batch: &mut ParsedBatch,
    summary: &mut LogSummary,
    progress: &mut Progress,
) -> io::Result<()> {
    if range.end.saturating_sub(range.start) <= CHUNK_BYTES {
        return batch.parse_lines(LogLineReader::for_file_range(file, range), summary);
    }
    let chunk_ranges = &split_at_lines(file, range, CHUNK_BYTES)?;
    let thread_count = count_cpus().min(MAX_THREAD_COUNT);
    let parser = batch.parser;
    thread::scope(|scope| {
        let mut receivers = Vec::new();
        for thread_index in 0..thread_count {
            let (sender, receiver) = mpsc::sync_channel(QUEUED_CHUNKS_PER_THREAD);
            receivers.push(receiver);
            // If the thread cannot start, its sender is dropped, and its chunks are parsed below.
            let _ = thread::Builder::new().spawn_scoped(scope, move || {
                for chunk_range in chunk_ranges.iter().skip(thread_index).step_by(thread_count) {
                    if sender.send(parse_chunk(file, chunk_range.clone(), parser)).is_err() {
                        return;
                    }
                }
            });
        }
        for (chunk_range, receiver) in chunk_ranges.iter().zip(receivers.iter().cycle()) {
            let (chunk, chunk_summary) = match receiver.recv() {
                Ok(result) => result?,
                Err(_) => parse_chunk(file, chunk_range.clone(), parser)?,
            };
            batch.append_chunk(chunk, chunk_summary, summary);
            progress.set_position(chunk_range.end);
        }
        Ok(())
    })
}

fn parse_chunk(file: &File, range: Range<u64>, parser: LineParser) -> io::Result<(ParsedBatch, LogSummary)> {
    let mut summary = LogSummary::default();
    summary.checkpoint.byte_count = range.start;
    let mut batch = ParsedBatch::new(parser, &summary);
    batch.parse_lines(LogLineReader::for_file_range(file, range), &mut summary)?;
    Ok((batch, summary))
}
