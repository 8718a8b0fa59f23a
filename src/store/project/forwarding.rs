//! Finds the lines that the source and the target of a merge have yet to exchange.
//!
//! Go Director, older releases and machines that have not synced go on appending to the source's log.

use std::collections::BTreeMap;

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use crate::model::event::Event;
use crate::model::event_id::EventId;
use crate::model::event_parser::EventParseError;
use crate::model::field;
use crate::model::names::ProjectKey;
use crate::model::project_settings::is_project_note;
use crate::store::hub::Hub;
use crate::store::ledger::Ledger;
use crate::store::log::reader::LogLine;
use crate::store::log::scanner::{HashedRange, LogScanner};
use crate::util::error::Result;
use crate::util::fs::write_json;

/// Trimmed log lines. Of two lines with one id, the bytewise smaller counts, as in a log.
#[derive(Debug, Default)]
pub(crate) struct LineSet {
    line_by_id: BTreeMap<EventId, Vec<u8>>,
}

impl LineSet {
    fn add_line(&mut self, id: EventId, line: &LogLine) {
        let bytes = line.get_trimmed_bytes();
        if self.line_by_id.get(&id).is_none_or(|stored_bytes| bytes < &stored_bytes[..]) {
            self.line_by_id.insert(id, bytes.to_vec());
        }
    }

    pub(crate) fn count_lines(&self) -> usize {
        self.line_by_id.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.line_by_id.is_empty()
    }

    pub(crate) fn iter_lines(&self) -> impl Iterator<Item = &[u8]> {
        self.line_by_id.values().map(Vec::as_slice)
    }

    /// Removes the lines of the events that `ledger` has.
    pub(crate) fn remove_recorded_lines(&mut self, ledger: &Ledger) -> Result<()> {
        for (id, line) in std::mem::take(&mut self.line_by_id) {
            if ledger.find_row(id)?.is_none() {
                self.line_by_id.insert(id, line);
            }
        }
        Ok(())
    }

    /// Returns terminated lines, sorted by id.
    pub(crate) fn join_lines(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for line in self.iter_lines() {
            bytes.extend_from_slice(line);
            bytes.push(b'\n');
        }
        bytes
    }
}

/// How far two logs have been exchanged. It is a cache: without it, both are compared in full.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct ForwardingPositions {
    #[serde(rename = "target_key")]
    target_key: Option<ProjectKey>,
    #[serde(rename = "source")]
    source: HashedRange,
    #[serde(rename = "target")]
    target: HashedRange,
}

#[derive(Debug)]
pub(crate) struct ForwardingCursor<'a> {
    hub: &'a Hub,
    source_key: &'a ProjectKey,
    target_key: &'a ProjectKey,
    initial_positions: ForwardingPositions,
    positions: ForwardingPositions,
}

impl<'a> ForwardingCursor<'a> {
    pub(crate) fn load(hub: &'a Hub, source_key: &'a ProjectKey, target_key: &'a ProjectKey) -> Self {
        let mut positions =
            ForwardingPositions { target_key: Some(target_key.clone()), ..ForwardingPositions::default() };
        if let Some(stored) =
            hub.read_optional_json::<ForwardingPositions>(&hub.get_forwarding_path(source_key))
            && stored.target_key == positions.target_key
            && is_position_valid(hub, source_key, stored.source)
            && is_position_valid(hub, target_key, stored.target)
        {
            positions = stored;
        }
        Self { hub, source_key, target_key, initial_positions: positions.clone(), positions }
    }

    /// Returns the source's new events. Its project notes are left out, since they must not apply to the target.
    pub(crate) fn read_source_lines(&mut self) -> Result<LineSet> {
        let mut lines = LineSet::default();
        let Some(scanner) = LogScanner::open(&self.hub.get_log_path(self.source_key))? else {
            return Ok(lines);
        };
        self.positions.source =
            scanner.visit_lines_after(self.positions.source, |line| match line.parse_event() {
                Some(Ok(event)) if !is_project_note(&event) => lines.add_line(event.id, line),
                Some(Err(EventParseError::UnsupportedVersion { id, .. })) => lines.add_line(id, line),
                _ => {}
            })?;
        Ok(lines)
    }

    /// Returns the target's new redaction notes, each with its trimmed line.
    pub(crate) fn read_target_redactions(&mut self) -> Result<Vec<(Event, Vec<u8>)>> {
        let mut notes = Vec::new();
        let Some(scanner) = LogScanner::open(&self.hub.get_log_path(self.target_key))? else {
            return Ok(notes);
        };
        let finder = Finder::new(field::REDACTS);
        self.positions.target = scanner.visit_lines_after(self.positions.target, |line| {
            if finder.find(line.bytes).is_some()
                && let Some(Ok(event)) = line.parse_event()
                && event.get_redaction_target().is_some()
            {
                notes.push((event, line.get_trimmed_bytes().to_vec()));
            }
        })?;
        Ok(notes)
    }

    /// Returns whether enough has been read that storing the positions saves time.
    pub(crate) fn has_advanced(&self) -> bool {
        self.positions.source != self.initial_positions.source
            || self.positions.target.is_far_after(self.initial_positions.target)
    }

    /// Call it only when everything that was read is in the other log.
    pub(crate) fn save_positions(&self) -> Result<()> {
        write_json(&self.hub.get_forwarding_path(self.source_key), &self.positions)
    }
}

fn is_position_valid(hub: &Hub, project_key: &ProjectKey, position: HashedRange) -> bool {
    match LogScanner::open(&hub.get_log_path(project_key)) {
        Ok(Some(scanner)) => scanner.read_unchanged(position).is_some(),
        Ok(None) | Err(_) => false,
    }
}
