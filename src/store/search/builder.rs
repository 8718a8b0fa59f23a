//! Builds a segment from lines of the log.

use std::collections::HashMap;
use std::path::Path;

use tantivy::directory::RamDirectory;
use tantivy::indexer::SingleSegmentIndexWriter;
use tantivy::schema::{IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{Index, IndexSettings, TantivyDocument};

use super::analyzer::stem_word;
use super::document::{Document, DocumentKey, DocumentSummary};
use super::segment::TERMS_FIELD;
use super::writer::SegmentContents;
use crate::store::ledger::Ledger;
use crate::store::log::checkpoint::LogCheckpoint;
use crate::store::log::reader::LogLineReader;
use crate::util::error::{Context, Result};
use crate::util::fs::create_temp_file_for;
use crate::util::limits::KIB;
use crate::util::progress::Progress;

/// A segment ends after this much of the log, which bounds the memory of a build.
pub(super) const MAX_SEGMENT_LOG_BYTES: u64 = 12 * (KIB * KIB) as u64;
/// Determines the initial size of tantivy's term table, which grows on demand.
const INITIAL_MEMORY_BYTES: usize = 256 * KIB;

/// Writes the segment of the lines of `ledger` from `start` on to `path`.
pub(super) fn write_segment(
    ledger: &Ledger,
    start: LogCheckpoint,
    path: &Path,
    progress: &mut Progress,
) -> Result<()> {
    // A redaction overwrites the log and then removes the index's directory. Since this file exists before
    // the first read, it is either removed too, or receives only redacted text.
    let temp_file = create_temp_file_for(path)?;

    let log_file = ledger.get_file().context("the log does not exist")?;
    let byte_range = start.byte_count..ledger.get_summary().checkpoint.byte_count;
    let mut reader = LogLineReader::for_file_range(log_file, byte_range);
    let mut builder = SegmentBuilder::new()?;
    let mut end = start;
    while end.byte_count - start.byte_count < MAX_SEGMENT_LOG_BYTES
        && let Some(line) = reader.read_terminated_line()?
    {
        end.add_line(&line);
        progress.set_position(end.byte_count);
        if let Some(Ok(event)) = line.parse_event() {
            builder.add_document(&Document::new(ledger, event, line.offset)?)?;
        }
    }
    let contents = SegmentContents {
        start,
        end,
        total_length: builder.summaries.iter().map(|summary| u64::from(summary.length)).sum(),
        summary_sections: vec![bytemuck::cast_slice(&builder.summaries)],
        key_sections: vec![bytemuck::cast_slice(&builder.keys)],
        index: builder.writer.finalize()?,
        directory: builder.directory,
    };
    contents.write_file(temp_file, path)
}

struct SegmentBuilder {
    directory: RamDirectory,
    writer: SingleSegmentIndexWriter,
    summaries: Vec<DocumentSummary>,
    keys: Vec<DocumentKey>,
    /// Stemming is the slowest step, and most words repeat.
    terms_by_word: HashMap<Box<str>, Box<str>>,
}

impl SegmentBuilder {
    fn new() -> Result<Self> {
        let indexing = TextFieldIndexing::default()
            .set_tokenizer("whitespace")
            .set_fieldnorms(false)
            .set_index_option(IndexRecordOption::WithFreqs);
        let mut schema = Schema::builder();
        schema.add_text_field("terms", TextOptions::default().set_indexing_options(indexing));
        let settings =
            IndexSettings { docstore_compress_dedicated_thread: false, ..IndexSettings::default() };
        let directory = RamDirectory::create();
        let writer = Index::builder()
            .schema(schema.build())
            .settings(settings)
            .single_segment_index_writer(directory.clone(), INITIAL_MEMORY_BYTES)?;
        Ok(Self { directory, writer, summaries: Vec::new(), keys: Vec::new(), terms_by_word: HashMap::new() })
    }

    fn add_document(&mut self, document: &Document) -> Result<()> {
        let mut terms = String::new();
        let summary = document.visit_weighted_words(|word, weight| {
            let term = match self.terms_by_word.get(word) {
                Some(term) => term,
                None => self.terms_by_word.entry(word.into()).or_insert(stem_word(word).into()),
            };
            for _ in 0..weight {
                terms.extend([term, " "]);
            }
        });
        for term in document.iter_path_terms() {
            terms.extend([&term, " "]);
        }
        let mut indexed_document = TantivyDocument::new();
        indexed_document.add_text(TERMS_FIELD, terms);
        self.writer.add_document(indexed_document)?;
        self.summaries.push(summary);
        self.keys.push(document.key);
        Ok(())
    }
}
