//! Splits a log into lines in bounded memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;

use memchr::memchr;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::model::event::Event;
use crate::model::event_outline::OutlineParser;
use crate::model::event_parser::{EventParseError, parse_event};
use crate::util::fs::read_exact_at;
use crate::util::limits::{KIB, MAX_LINE_BYTES};
use crate::util::sanitize::{BYTE_ORDER_MARK, trim_line};

const MAX_RAW_LINE_BYTES: usize = BYTE_ORDER_MARK.len() + MAX_LINE_BYTES + "\r\n".len();
const READ_BUFFER_BYTES: u64 = 128 * KIB as u64;
const BOUNDARY_SEARCH_BUFFER_BYTES: usize = 2 * KIB;

#[derive(Debug)]
pub(crate) struct LogLine<'a> {
    pub(crate) offset: u64,
    /// Includes the line ending.
    pub(crate) byte_length: u64,
    /// The line with its ending. For a line over the limit, only its last chunk.
    pub(crate) bytes: &'a [u8],
    pub(super) checksum: u64,
}

impl LogLine<'_> {
    pub(crate) fn is_terminated(&self) -> bool {
        self.bytes.ends_with(b"\n")
    }

    pub(crate) fn get_end_offset(&self) -> u64 {
        self.offset + self.byte_length
    }

    pub(crate) fn get_byte_range(&self) -> Range<u64> {
        self.offset..self.get_end_offset()
    }

    pub(crate) fn get_trimmed_bytes(&self) -> &[u8] {
        trim_line(self.bytes)
    }

    /// Returns `None` for a blank line.
    pub(crate) fn parse_event(&self) -> Option<Result<Event, EventParseError>> {
        let trimmed_bytes = self.get_trimmed_bytes();
        if self.byte_length > self.bytes.len() as u64 || trimmed_bytes.len() > MAX_LINE_BYTES {
            return Some(Err(EventParseError::new_malformed(format!("longer than {MAX_LINE_BYTES} bytes"))));
        }
        if trimmed_bytes.is_empty() {
            return None;
        }
        Some(parse_event(trimmed_bytes))
    }

    /// Returns `None` if only `parse_event` can decide what the line is.
    pub(crate) fn parse_event_outline<'p>(&self, parser: &'p mut OutlineParser) -> Option<&'p Event> {
        if self.byte_length > MAX_LINE_BYTES as u64 {
            return None;
        }
        parser.parse_line(self.get_trimmed_bytes())
    }
}

/// Uses positioned reads, so that several readers can share one open file.
#[derive(Debug)]
pub(crate) struct FileRangeReader<'a> {
    file: &'a File,
    remaining_range: Range<u64>,
}

impl Read for FileRangeReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let remaining_bytes = self.remaining_range.end.saturating_sub(self.remaining_range.start);
        let byte_count = remaining_bytes.min(buffer.len() as u64) as usize;
        read_exact_at(self.file, &mut buffer[..byte_count], self.remaining_range.start)?;
        self.remaining_range.start += byte_count as u64;
        Ok(byte_count)
    }
}

/// Splits `range` into consecutive ranges of whole lines. All but the last exceed `min_chunk_bytes`.
pub(crate) fn split_at_lines(
    file: &File,
    range: Range<u64>,
    min_chunk_bytes: u64,
) -> io::Result<Vec<Range<u64>>> {
    let mut chunk_ranges = Vec::new();
    let mut start_offset = range.start;
    while start_offset < range.end {
        let search_offset = range.end.min(start_offset + min_chunk_bytes);
        let range_reader = FileRangeReader { file, remaining_range: search_offset..range.end };
        let mut reader = BufReader::with_capacity(BOUNDARY_SEARCH_BUFFER_BYTES, range_reader);
        let end_offset = search_offset + reader.skip_until(b'\n')? as u64;
        chunk_ranges.push(start_offset..end_offset);
        start_offset = end_offset;
    }
    Ok(chunk_ranges)
}

#[derive(Debug)]
pub(crate) struct LogLineReader<R> {
    reader: R,
    offset: u64,
    /// The length of the last line, if it is still in the buffer of `reader`.
    unconsumed_byte_count: usize,
    /// Contains a line that did not fit in the rest of the buffer of `reader`.
    buffer: Vec<u8>,
}

impl<'a> LogLineReader<BufReader<FileRangeReader<'a>>> {
    pub(crate) fn for_file_range(file: &'a File, range: Range<u64>) -> Self {
        let start_offset = range.start;
        let capacity = range.end.saturating_sub(range.start).clamp(1, READ_BUFFER_BYTES) as usize;
        let range_reader = FileRangeReader { file, remaining_range: range };
        Self::new(BufReader::with_capacity(capacity, range_reader), start_offset)
    }
}

impl<R: BufRead> LogLineReader<R> {
    /// `start_offset` is the offset in the log of the first byte of `reader`.
    pub(crate) fn new(reader: R, start_offset: u64) -> Self {
        Self { reader, offset: start_offset, unconsumed_byte_count: 0, buffer: Vec::new() }
    }

    pub(crate) fn read_line(&mut self) -> io::Result<Option<LogLine<'_>>> {
        self.reader.consume(std::mem::take(&mut self.unconsumed_byte_count));
        let byte_count = match memchr(b'\n', self.reader.fill_buf()?) {
            Some(index) if index < MAX_RAW_LINE_BYTES => index + 1,
            _ => return self.copy_line(),
        };
        let offset = self.offset;
        self.offset += byte_count as u64;
        self.unconsumed_byte_count = byte_count;
        let bytes = &self.reader.fill_buf()?[..byte_count];
        Ok(Some(LogLine {
            offset,
            byte_length: byte_count as u64,
            bytes,
            checksum: xxh3_64_with_seed(bytes, offset),
        }))
    }

    fn copy_line(&mut self) -> io::Result<Option<LogLine<'_>>> {
        let start_offset = self.offset;
        let mut checksum = 0u64;
        loop {
            self.buffer.clear();
            let mut chunk_reader = self.reader.by_ref().take(MAX_RAW_LINE_BYTES as u64);
            let byte_count = chunk_reader.read_until(b'\n', &mut self.buffer)?;
            checksum = checksum.wrapping_add(xxh3_64_with_seed(&self.buffer, self.offset));
            self.offset += byte_count as u64;
            if byte_count < MAX_RAW_LINE_BYTES || self.buffer.ends_with(b"\n") {
                break;
            }
        }
        let byte_length = self.offset - start_offset;
        if byte_length == 0 {
            return Ok(None);
        }
        Ok(Some(LogLine { offset: start_offset, byte_length, bytes: &self.buffer, checksum }))
    }

    /// As `read_line`, but returns `None` for an unterminated last line.
    pub(crate) fn read_terminated_line(&mut self) -> io::Result<Option<LogLine<'_>>> {
        Ok(self.read_line()?.filter(LogLine::is_terminated))
    }
}
