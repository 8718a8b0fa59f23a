//! Identifies a prefix of a log, so that whatever derives from that prefix can be validated later.

use std::fs::File;
use std::io::{self, BufRead};

use serde::{Deserialize, Serialize};

use super::reader::{LogLine, LogLineReader};

/// A prefix that consists of terminated lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct LogCheckpoint {
    pub(crate) byte_count: u64,
    /// The wrapping sum of the lines' checksums, which an append can therefore extend.
    pub(crate) checksum: u64,
}

impl LogCheckpoint {
    /// Extends the prefix by `line`, which must directly follow it.
    pub(crate) fn add_line(&mut self, line: &LogLine) {
        self.byte_count = line.get_end_offset();
        self.checksum = self.checksum.wrapping_add(line.checksum);
    }

    /// Extends the prefix by the terminated lines of `reader`, which must start where the prefix ends.
    pub(crate) fn add_lines(&mut self, mut reader: LogLineReader<impl BufRead>) -> io::Result<()> {
        while let Some(line) = reader.read_terminated_line()? {
            self.add_line(&line);
        }
        Ok(())
    }

    /// Extends the prefix by the lines that directly follow it, whose checksum started at 0 in `suffix`.
    pub(crate) fn add_suffix(&mut self, suffix: Self) {
        self.byte_count = suffix.byte_count;
        self.checksum = self.checksum.wrapping_add(suffix.checksum);
    }

    /// Returns whether `file` starts with this prefix. Reads the whole prefix.
    pub(crate) fn matches_file(self, file: &File) -> io::Result<bool> {
        Self::default().is_prefix_of(self, file)
    }

    /// Returns whether this is a prefix of `later`, which is a checkpoint of `file`. Reads only the difference.
    pub(crate) fn is_prefix_of(mut self, later: Self, file: &File) -> io::Result<bool> {
        self.add_lines(LogLineReader::for_file_range(file, self.byte_count..later.byte_count))?;
        Ok(self == later)
    }
}
