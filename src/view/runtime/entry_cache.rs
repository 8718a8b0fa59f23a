//! Lets the runs of a verification share the entries that they have parsed and masked.
//!
//! Entries are cached for each ledger. The two passes have different ledgers, so neither gets what the other read.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::OutputTarget;
use super::interface::wit;
use super::wit_values::to_wit_entry;
use crate::model::event_id::EventId;
use crate::model::row::EventRow;
use crate::store::ledger::Ledger;
use crate::util::error::Result;
use crate::util::limits::MIB;

/// Limits the total length of the log lines whose entries are cached.
const MAX_CACHED_BYTES: usize = 2 * MIB;

/// Must not outlive the ledgers that it reads, since it identifies them by address.
#[derive(Debug, Default)]
pub(super) struct EntryCache {
    state: Mutex<CacheState>,
}

#[derive(Debug, Default)]
struct CacheState {
    entries: HashMap<EntryKey, CachedEntry>,
    byte_count: usize,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct EntryKey {
    ledger_address: usize,
    id: EventId,
}

impl EntryKey {
    fn new(ledger: &Ledger, row: &EventRow) -> Self {
        Self { ledger_address: std::ptr::from_ref(ledger).addr(), id: row.id }
    }
}

#[derive(Debug)]
struct CachedEntry {
    /// A wrong index can have two different rows for one id.
    row: EventRow,
    target: OutputTarget,
    entry: wit::Entry,
}

impl EntryCache {
    /// Returns an entry for each of `rows`, in order.
    pub(super) fn read_entries(
        &self,
        ledger: &Ledger,
        rows: &[EventRow],
        target: OutputTarget,
    ) -> Result<Vec<wit::Entry>> {
        let mut entries = Vec::with_capacity(rows.len());
        for row in rows {
            entries.push(self.read_entry(ledger, row, target)?);
        }
        Ok(entries)
    }

    fn read_entry(&self, ledger: &Ledger, row: &EventRow, target: OutputTarget) -> Result<wit::Entry> {
        let key = EntryKey::new(ledger, row);
        if let Some(cached) = self.lock_state().entries.get(&key)
            && cached.row == *row
            && cached.target == target
        {
            return Ok(cached.entry.clone());
        }
        let entry = to_wit_entry(ledger.read_event(row)?, target);
        let mut state = self.lock_state();
        if state.byte_count < MAX_CACHED_BYTES {
            state.byte_count += row.get_line_length();
            state.entries.insert(key, CachedEntry { row: *row, target, entry: entry.clone() });
        }
        Ok(entry)
    }

    /// Returns whether [`Self::read_entries`] would cache nothing more.
    pub(super) fn is_full(&self) -> bool {
        self.lock_state().byte_count >= MAX_CACHED_BYTES
    }

    fn lock_state(&self) -> MutexGuard<'_, CacheState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::model::lifecycle::LiveSet;
    use crate::store::ledger::tests::write_log;
    use crate::util::diagnostics::Diagnostics;

    #[test]
    fn read_entries_reuses_only_entries_of_same_ledger() {
        let root = tempfile::tempdir().unwrap();
        let paths = write_log(root.path());
        let ledger = Ledger::open(paths.clone(), Vec::new(), &Diagnostics::default()).unwrap();
        let other_ledger = ledger.fold_without_index().unwrap();
        let rows = ledger.get_live_rows(LiveSet::ActiveDecisions);
        let cache = EntryCache::default();
        assert_eq!(cache.read_entries(&ledger, &rows, OutputTarget::Other).unwrap()[0].workstream, "main");

        let log_text = fs::read_to_string(&paths.log_path).unwrap();
        fs::write(&paths.log_path, log_text.replace("main", "next")).unwrap();
        assert_eq!(cache.read_entries(&ledger, &rows, OutputTarget::Other).unwrap()[0].workstream, "main");
        let other_entries = cache.read_entries(&other_ledger, &rows, OutputTarget::Other).unwrap();
        assert_eq!(other_entries[0].workstream, "next");
        let digest_entries = cache.read_entries(&ledger, &rows, OutputTarget::ReplacementDigest).unwrap();
        assert_eq!(digest_entries[0].workstream, "next");
    }
}
