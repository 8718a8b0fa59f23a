//! Recognizes records whose file was moved, renamed or copied since their import.

use std::collections::{HashMap, HashSet};

use super::history::ImportHistory;
use super::record::SourceRecord;
use super::source::ImportSource;
use crate::model::event_id::EventId;

/// Gives each record without a history that of an earlier record with equal content, which `records` lacks.
pub(super) fn transfer_moved_histories(
    history: &mut ImportHistory,
    records: &[SourceRecord],
    source: &ImportSource,
) {
    let source_ids: HashSet<EventId> = records.iter().map(|record| record.source_id).collect();
    let mut absent_histories: Vec<_> = history.iter().filter(|(id, _)| !source_ids.contains(id)).collect();
    // After several moves, the newest history must be inserted last.
    absent_histories.sort_by_key(|(_, previous)| previous.get_last_version().id);
    let mut absent_id_by_hash = HashMap::new();
    for (&source_id, previous) in absent_histories {
        absent_id_by_hash.insert(previous.content_hash, source_id);
    }
    for record in records {
        if !history.contains_key(&record.source_id)
            && let Some(old_id) = absent_id_by_hash.remove(&record.compute_content_hash())
            && let Some(mut previous) = history.remove(&old_id)
        {
            previous.is_moved = previous.path.as_ref().is_some_and(|path| source.is_repo_path_missing(path));
            history.insert(record.source_id, previous);
        }
    }
}
