//! The stored fold of a prefix of a log. It contains no event text, and is only ever replaced as a whole.
//!
//! ```text
//! preamble | summary | resident rows | concluded ids | superseded ids | rows | times | retirements | backlinks
//! ```
//!
//! The last four are sorted tables. "rows" has all rows in id order, and "times" lists them in the order of
//! their time, which differs after an import. "retirements" lists the retired handoffs by the event that
//! retired them, which need not reference them.

mod writer;

use std::ops::RangeInclusive;
use std::path::Path;

use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::xxh3_64;

pub(super) use self::writer::{IndexContents, write_index};
use super::backlink::Backlink;
use super::cursor::SortOrder;
use super::section::{IndexResult, Section, SectionReader, UnreadableIndexError};
use super::summary::LogSummary;
use super::table::{SortedTable, TableEntry};
use crate::model::event_id::EventId;
use crate::model::row::EventRow;
use crate::util::fs::open_regular_file;

/// Change this with any change to the layout, to `EventRow`, to `LogSummary`, to the fold or to
/// `Event::list_referenced_ids`.
const MAGIC: u64 = u64::from_le_bytes(*b"drindexA");

/// The handoffs that events reference, sorted by id.
#[derive(Clone, Debug, Default)]
pub(crate) struct ReferencedHandoffs {
    pub(crate) concluded_ids: Vec<EventId>,
    pub(crate) superseded_ids: Vec<EventId>,
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
struct Preamble {
    magic: u64,
    summary_byte_count: u64,
    resident_row_count: u32,
    concluded_id_count: u32,
    superseded_id_count: u32,
    row_count: u32,
    retirement_count: u32,
    backlink_count: u32,
}

impl Preamble {
    fn get_summary_section(&self) -> Section {
        let offset = Section::for_count::<Self>(0, 1).get_end_offset();
        Section::for_count::<u8>(offset, self.summary_byte_count as usize)
    }

    fn get_resident_section(&self) -> Section {
        let offset = self.get_summary_section().get_end_offset();
        Section::for_count::<EventRow>(offset, self.resident_row_count as usize)
    }
}

/// A value that is derived from a row, and then the row's index in id order.
type RowKey = [u32; 2];

impl TableEntry for RowKey {
    type Key = Self;

    fn get_key(&self) -> Self {
        *self
    }
}

impl TableEntry for EventRow {
    type Key = EventId;

    fn get_key(&self) -> EventId {
        self.id
    }
}

#[derive(Debug)]
pub(super) struct LedgerIndex {
    reader: SectionReader,
    last_id: Option<EventId>,
    concluded_ids: Section,
    superseded_ids: Section,
    rows: SortedTable<EventRow>,
    times: SortedTable<RowKey>,
    retirements: SortedTable<RowKey>,
    backlinks: SortedTable<Backlink>,
}

#[derive(Debug)]
pub(super) struct LoadedIndex {
    pub(super) index: LedgerIndex,
    pub(super) summary: LogSummary,
    pub(super) resident_rows: Vec<EventRow>,
}

pub(super) fn load_index(path: &Path) -> IndexResult<LoadedIndex> {
    let (file, metadata) = open_regular_file(path).or(Err(UnreadableIndexError))?;
    let reader = SectionReader { file, file_length: metadata.len() };
    let preamble: Preamble = reader.read_section(Section::for_count::<Preamble>(0, 1))?[0];
    if preamble.magic != MAGIC {
        return Err(UnreadableIndexError);
    }
    let summary_bytes = reader.read_section(preamble.get_summary_section())?;
    let summary: LogSummary = postcard::from_bytes(&summary_bytes).or(Err(UnreadableIndexError))?;
    let resident_rows = reader.read_section(preamble.get_resident_section())?;
    Ok(LoadedIndex { index: LedgerIndex::new(reader, &preamble, &summary), summary, resident_rows })
}

impl LedgerIndex {
    fn new(reader: SectionReader, preamble: &Preamble, summary: &LogSummary) -> Self {
        let offset = preamble.get_resident_section().get_end_offset();
        let concluded_ids = Section::for_count::<EventId>(offset, preamble.concluded_id_count as usize);
        let offset = concluded_ids.get_end_offset();
        let superseded_ids = Section::for_count::<EventId>(offset, preamble.superseded_id_count as usize);
        let rows = SortedTable::new(superseded_ids.get_end_offset(), preamble.row_count as usize);
        let times = SortedTable::new(rows.get_end_offset(), preamble.row_count as usize);
        let retirements = SortedTable::new(times.get_end_offset(), preamble.retirement_count as usize);
        let backlinks = SortedTable::new(retirements.get_end_offset(), preamble.backlink_count as usize);
        let last_id = summary.last_id;
        Self { reader, last_id, concluded_ids, superseded_ids, rows, times, retirements, backlinks }
    }

    pub(super) fn find_row(&self, id: EventId) -> IndexResult<Option<EventRow>> {
        if self.last_id.is_none_or(|last_id| id > last_id) {
            return Ok(None);
        }
        let Some(row_index) = self.rows.find_partition_point(&self.reader, |key| key <= id)?.checked_sub(1)
        else {
            return Ok(None);
        };
        let row = self.read_row(row_index)?;
        if row.id == id { Ok(Some(row)) } else { Ok(None) }
    }

    /// Returns up to `max_rows` rows that follow `after_id` in `order`.
    pub(super) fn read_page(
        &self,
        after_id: Option<EventId>,
        order: SortOrder,
        max_rows: usize,
    ) -> IndexResult<Vec<EventRow>> {
        if order == SortOrder::OldestFirst {
            let start_index = match after_id {
                Some(id) => self.rows.find_partition_point(&self.reader, |key| key <= id)?,
                None => 0,
            };
            return self.rows.read_entries(&self.reader, start_index..start_index.saturating_add(max_rows));
        }
        let end_index = match after_id {
            Some(id) => self.rows.find_partition_point(&self.reader, |key| key < id)?,
            None => self.rows.get_entry_count(),
        };
        let mut page = self.rows.read_entries(&self.reader, end_index.saturating_sub(max_rows)..end_index)?;
        page.reverse();
        Ok(page)
    }

    /// Calls `visitor` for every row in id order.
    pub(super) fn visit_all_rows(&self, mut visitor: impl FnMut(&EventRow)) -> IndexResult<()> {
        for page in self.rows.iter_pages(&self.reader) {
            for row in &page? {
                visitor(row);
            }
        }
        Ok(())
    }

    /// Returns the rows whose clamped time is in `time_range`, sorted by id.
    pub(super) fn read_time_range(&self, time_range: &RangeInclusive<u32>) -> IndexResult<Vec<EventRow>> {
        self.read_rows_by_key(&self.times, time_range)
    }

    /// Returns a superset of the handoffs that `retiring_id` retired, sorted by id.
    pub(super) fn read_retirement_candidates(&self, retiring_id: EventId) -> IndexResult<Vec<EventRow>> {
        let hash = compute_id_hash(retiring_id);
        self.read_rows_by_key(&self.retirements, &(hash..=hash))
    }

    pub(super) fn read_backlinks(&self, target_id: EventId) -> IndexResult<Vec<Backlink>> {
        self.backlinks.read_key_range(&self.reader, Backlink::get_target_range(target_id))
    }

    pub(super) fn read_referenced_handoffs(&self) -> IndexResult<ReferencedHandoffs> {
        Ok(ReferencedHandoffs {
            concluded_ids: self.reader.read_section(self.concluded_ids)?,
            superseded_ids: self.reader.read_section(self.superseded_ids)?,
        })
    }

    fn read_rows_by_key(
        &self,
        table: &SortedTable<RowKey>,
        values: &RangeInclusive<u32>,
    ) -> IndexResult<Vec<EventRow>> {
        let mut keys =
            table.read_key_range(&self.reader, [*values.start(), 0]..=[*values.end(), u32::MAX])?;
        keys.sort_unstable_by_key(|&[_, row_index]| row_index);
        let mut rows = Vec::with_capacity(keys.len());
        for consecutive_keys in keys.chunk_by(|&[_, left], &[_, right]| left + 1 == right) {
            let start_index = consecutive_keys[0][1] as usize;
            rows.extend(
                self.rows.read_entries(&self.reader, start_index..start_index + consecutive_keys.len())?,
            );
        }
        Ok(rows)
    }

    fn read_row(&self, row_index: usize) -> IndexResult<EventRow> {
        self.rows.read_entries(&self.reader, row_index..row_index + 1)?.pop().ok_or(UnreadableIndexError)
    }
}

fn compute_id_hash(id: EventId) -> u32 {
    xxh3_64(bytemuck::bytes_of(&id)) as u32
}
