//! Writes a new index, and replaces the stored one by it.

use std::io::{BufWriter, Seek, Write};
use std::path::Path;

use super::{LedgerIndex, MAGIC, Preamble, ReferencedHandoffs, RowKey, compute_id_hash};
use crate::model::event_id::EventId;
use crate::model::event_values::EventKind;
use crate::model::row::EventRow;
use crate::store::ledger::backlink::Backlink;
use crate::store::ledger::section::{IndexResult, SectionReader, SectionWriter};
use crate::store::ledger::summary::LogSummary;
use crate::store::ledger::table::TableWriter;
use crate::util::error::Result;
use crate::util::fs::{create_temp_file_for, remove_file_if_exists};
use crate::util::limits::KIB;

const ROWS_PER_WRITTEN_PAGE: usize = 1024;
const WRITE_BUFFER_BYTES: usize = 128 * KIB;

/// What an index contains besides its rows.
#[derive(Debug)]
pub(in crate::store::ledger) struct IndexContents<'a> {
    pub(in crate::store::ledger) summary: &'a LogSummary,
    pub(in crate::store::ledger) resident_rows: &'a [EventRow],
    pub(in crate::store::ledger) referenced_handoffs: &'a ReferencedHandoffs,
    /// The index whose backlinks are copied.
    pub(in crate::store::ledger) previous_index: Option<&'a LedgerIndex>,
    /// Sorted, and not in `previous_index`.
    pub(in crate::store::ledger) new_backlinks: &'a [Backlink],
}

/// `read_page(after_id, max_rows)` supplies all rows, oldest first.
///
/// The file is not synced to disk: whatever a crash leaves of it fails its checksums.
pub(in crate::store::ledger) fn write_index(
    path: &Path,
    contents: &IndexContents,
    read_page: impl Fn(Option<EventId>, usize) -> IndexResult<Vec<EventRow>>,
) -> Result<LedgerIndex> {
    let mut temp_file = create_temp_file_for(path)?;
    let summary_bytes = postcard::to_vec(contents.summary)?;
    let mut preamble = Preamble {
        magic: MAGIC,
        summary_byte_count: summary_bytes.len() as u64,
        resident_row_count: contents.resident_rows.len().try_into()?,
        concluded_id_count: contents.referenced_handoffs.concluded_ids.len().try_into()?,
        superseded_id_count: contents.referenced_handoffs.superseded_ids.len().try_into()?,
        ..Preamble::default()
    };
    let output = BufWriter::with_capacity(WRITE_BUFFER_BYTES, temp_file.as_file_mut());
    let mut writer = SectionWriter { output, offset: 0 };
    writer.write_section(&[preamble])?;
    writer.write_section(&summary_bytes)?;
    writer.write_section(contents.resident_rows)?;
    writer.write_section(&contents.referenced_handoffs.concluded_ids)?;
    writer.write_section(&contents.referenced_handoffs.superseded_ids)?;
    let (time_keys, retirement_keys) = write_row_table(&mut writer, read_page)?;
    preamble.row_count = write_key_table(&mut writer, time_keys)?.try_into()?;
    preamble.retirement_count = write_key_table(&mut writer, retirement_keys)?.try_into()?;
    preamble.backlink_count = write_backlink_table(&mut writer, contents)?.try_into()?;

    // The sizes of the tables are known only now.
    let file_length = std::mem::take(&mut writer.offset);
    writer.output.rewind()?;
    writer.write_section(&[preamble])?;
    writer.output.flush()?;
    drop(writer);

    // Renaming over a file makes ext4 flush the new one at once, which a cache does not need.
    remove_file_if_exists(path)?;
    let file = temp_file.persist(path)?;
    Ok(LedgerIndex::new(SectionReader { file, file_length }, &preamble, contents.summary))
}

/// Returns the keys of the tables "times" and "retirements".
fn write_row_table(
    writer: &mut SectionWriter<impl Write>,
    read_page: impl Fn(Option<EventId>, usize) -> IndexResult<Vec<EventRow>>,
) -> Result<(Vec<RowKey>, Vec<RowKey>)> {
    let mut table_writer = TableWriter::new(writer);
    let mut time_keys = Vec::new();
    let mut retirement_keys = Vec::new();
    let mut page = read_page(None, ROWS_PER_WRITTEN_PAGE)?;
    while let Some(last_row) = page.last() {
        table_writer.write_entries(&page)?;
        for row in &page {
            let row_index = time_keys.len() as u32;
            time_keys.push([row.get_clamped_time(), row_index]);
            if row.get_kind() == EventKind::Handoff
                && let Some(retiring_id) = row.get_retired_by()
            {
                retirement_keys.push([compute_id_hash(retiring_id), row_index]);
            }
        }
        page = read_page(Some(last_row.id), ROWS_PER_WRITTEN_PAGE)?;
    }
    table_writer.finish_table()?;
    Ok((time_keys, retirement_keys))
}

/// The row indexes of `keys` must ascend. Returns the number of entries.
fn write_key_table(writer: &mut SectionWriter<impl Write>, mut keys: Vec<RowKey>) -> Result<usize> {
    keys.sort_by_key(|&[value, _]| value);
    let mut table_writer = TableWriter::new(writer);
    table_writer.write_entries(&keys)?;
    Ok(table_writer.finish_table()?)
}

/// Returns the number of entries.
fn write_backlink_table(writer: &mut SectionWriter<impl Write>, contents: &IndexContents) -> Result<usize> {
    let mut table_writer = TableWriter::new(writer);
    let mut new_backlinks = contents.new_backlinks;
    if let Some(index) = contents.previous_index {
        for page in index.backlinks.iter_pages(&index.reader) {
            let mut page = page?;
            let merged_count = new_backlinks.partition_point(|backlink| Some(backlink) < page.last());
            if merged_count > 0 {
                page.extend(&new_backlinks[..merged_count]);
                page.sort();
                new_backlinks = &new_backlinks[merged_count..];
            }
            table_writer.write_entries(&page)?;
        }
    }
    table_writer.write_entries(new_backlinks)?;
    Ok(table_writer.finish_table()?)
}
