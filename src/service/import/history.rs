//! What earlier imports recorded, and what has become of it.

use std::collections::{BTreeMap, HashMap};

use memchr::memmem::Finder;

use crate::model::event::Event;
use crate::model::event_id::EventId;
use crate::model::event_values::Risk;
use crate::model::field;
use crate::model::names::WorkstreamId;
use crate::model::row::{EventRow, RowFlags};
use crate::store::ledger::{FoldedEvent, Ledger, RowFilter};
use crate::util::error::Result;

/// The key is the record's source id.
pub(super) type ImportHistory = BTreeMap<EventId, RecordHistory>;

#[derive(Debug, Default)]
pub(super) struct RecordHistory {
    /// The imported versions, sorted by id. Never empty.
    pub(super) versions: Vec<EventRow>,
    /// The content hash of the last version.
    pub(super) content_hash: EventId,
    /// The file of the last version, relative to the repo's root.
    pub(super) path: Option<String>,
    /// Whether the record is now in another file, and `path` no longer exists.
    pub(super) is_moved: bool,
    /// What `amend` and `reopen` made of any version.
    pub(super) copies: Vec<EventRow>,
    /// If an import retired the last version, the source id of the record that caused it, which can be this one.
    pub(super) retiring_source_id: Option<EventId>,
    /// The highest id of the events about the record.
    pub(super) highest_id: EventId,
    /// Those of the newest version or copy.
    pub(super) amended_fields: AmendedFields,
}

/// The fields that no source has, and that only `amend` sets.
#[derive(Clone, Debug, Default)]
pub(super) struct AmendedFields {
    area: Option<String>,
    risk: Option<Risk>,
    workstream_id: Option<WorkstreamId>,
}

impl AmendedFields {
    fn from_event(event: Event) -> Self {
        Self { area: event.area, risk: event.risk, workstream_id: Some(event.workstream_id) }
    }

    pub(super) fn apply_to(&self, event: &mut Event) {
        event.area.clone_from(&self.area);
        event.risk.clone_from(&self.risk);
        if let Some(workstream_id) = &self.workstream_id {
            event.workstream_id.clone_from(workstream_id);
        }
    }
}

impl RecordHistory {
    pub(super) fn get_last_version(&self) -> &EventRow {
        &self.versions[self.versions.len() - 1]
    }

    pub(super) fn list_live_ids(&self) -> Vec<EventId> {
        self.iter_rows().filter(|row| row.get_retired_by().is_none()).map(|row| row.id).collect()
    }

    pub(super) fn is_redacted(&self) -> bool {
        self.iter_rows().any(|row| row.has_flag(RowFlags::IS_REDACTED))
    }

    /// Returns whether anything but an import has retired, copied or redacted the last version.
    pub(super) fn is_modified_in_ledger(&self) -> bool {
        let last_version = self.get_last_version();
        self.is_redacted()
            || self.copies.iter().any(|copy| copy.id > last_version.id)
            || (last_version.get_retired_by().is_some() && self.retiring_source_id.is_none())
    }

    fn iter_rows(&self) -> impl Iterator<Item = &EventRow> {
        self.versions.iter().chain(&self.copies)
    }

    /// Call this for each version and copy, in the order of their ids.
    fn update_from_event(&mut self, links: &EventLinks) {
        let row = &links.row;
        self.amended_fields.clone_from(&links.amended_fields);
        self.highest_id = self.highest_id.max(row.id).max(row.get_retired_by().unwrap_or_default());
    }
}

/// The fields of an event that relate it to an import.
struct EventLinks {
    row: EventRow,
    source_id: Option<EventId>,
    content_hash: Option<EventId>,
    path: Option<String>,
    /// From `refs`, `retires` and `restores`.
    target_ids: Vec<EventId>,
    copy_source_ids: Vec<EventId>,
    amended_fields: AmendedFields,
}

/// Scans the whole log.
pub(super) fn load_import_history(ledger: &Ledger) -> Result<ImportHistory> {
    let all_links = read_event_links(ledger)?;
    let mut history = ImportHistory::new();
    let mut source_id_by_event_id = HashMap::new();
    for links in &all_links {
        if let (Some(source_id), Some(content_hash)) = (links.source_id, links.content_hash) {
            let record = history.entry(source_id).or_default();
            record.versions.push(links.row);
            record.content_hash = content_hash;
            record.path.clone_from(&links.path);
            record.update_from_event(links);
            source_id_by_event_id.insert(links.row.id, source_id);
            continue;
        }
        for original_id in &links.copy_source_ids {
            // An event that only quotes an entry does not name it as a target, or is of another kind.
            if let Some(&source_id) = source_id_by_event_id.get(original_id)
                && let Some(record) = history.get_mut(&source_id)
                && links.target_ids.contains(original_id)
                && links.row.get_kind() == record.get_last_version().get_kind()
            {
                record.copies.push(links.row);
                record.update_from_event(links);
                source_id_by_event_id.insert(links.row.id, source_id);
                break;
            }
        }
    }
    for links in all_links.iter().filter(|links| links.source_id.is_some()) {
        for target_id in &links.target_ids {
            if let Some(source_id) = source_id_by_event_id.get(target_id)
                && let Some(record) = history.get_mut(source_id)
                && record.get_last_version().id == *target_id
            {
                record.retiring_source_id = links.source_id;
                record.highest_id = record.highest_id.max(links.row.id);
            }
        }
    }
    Ok(history)
}

/// Returns the imported events and all copies, sorted by id.
fn read_event_links(ledger: &Ledger) -> Result<Vec<EventLinks>> {
    let rows = ledger.list_rows(RowFilter::default(), None, |_| true)?;
    let finders = [Finder::new(field::IMPORT_SOURCE), Finder::new(field::COPIED_FROM)];
    ledger.filter_map_events(
        &rows,
        |_, line| finders.iter().any(|finder| finder.find(line).is_some()),
        |FoldedEvent { row, event }| {
            let mut target_ids = event.get_retired_ids();
            target_ids.extend(event.refs.iter().copied().chain(event.get_previous_version_id()));
            Ok(Some(EventLinks {
                row,
                source_id: event.get_id_field(field::IMPORT_SOURCE),
                content_hash: event.get_id_field(field::IMPORT_HASH),
                path: event.list_paths().first().map(ToString::to_string),
                target_ids,
                copy_source_ids: event.get_copy_sources(),
                amended_fields: AmendedFields::from_event(event),
            }))
        },
    )
}
