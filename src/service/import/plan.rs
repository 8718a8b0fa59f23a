//! Decides which events make the ledger agree with a source.
//!
//! The text and the state of a record are compared apart: new text is a new version, and a record that no longer
//! applies is retired by a marker or by the decision that supersedes it.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use super::events::{assign_event_id, build_marker, build_version};
use super::history::{ImportHistory, RecordHistory};
use super::record::{Retirement, SourceRecord};
use super::report::{ChangeKind, ImportReport, SkipReason};
use crate::model::event::Event;
use crate::model::event_id::EventId;
use crate::model::event_values::EventKind;
use crate::model::field;
use crate::model::lifecycle::Lifecycle;
use crate::util::diagnostics::Diagnostics;
use crate::util::error::Result;
use crate::util::limits::MAX_BODY_BYTES;
use crate::util::secrets::{SecretPolicy, detect_secret_in_text};

/// The events of one record that must be retired.
struct DueRetirement {
    kind: EventKind,
    target_ids: Vec<EventId>,
}

struct Planner<'a> {
    records: &'a [SourceRecord],
    history: &'a ImportHistory,
    secret_policy: SecretPolicy,
    report: &'a mut ImportReport,
    source_ids: HashSet<EventId>,
    superseded_indexes: HashSet<usize>,
    /// The key is a record's index. What no superseding decision takes from here gets a marker.
    due_retirements: BTreeMap<usize, DueRetirement>,
    events: Vec<Event>,
}

/// Returns the events to append, and adds the result for each of `records` to `report`.
pub(super) fn build_import_plan(
    records: &[SourceRecord],
    history: &ImportHistory,
    secret_policy: SecretPolicy,
    report: &mut ImportReport,
    diagnostics: &Diagnostics,
) -> Result<Vec<Event>> {
    let mut planner = Planner {
        records,
        history,
        secret_policy,
        report,
        source_ids: records.iter().map(|record| record.source_id).collect(),
        superseded_indexes: records.iter().flat_map(|record| &record.superseded_indexes).copied().collect(),
        due_retirements: BTreeMap::new(),
        events: Vec::new(),
    };
    let mut progress = diagnostics.start_progress("importing", Some(records.len() as u64));
    for (position, index) in (1..).zip(sort_superseded_first(records)) {
        planner.plan_record(index)?;
        progress.set_position(position);
    }
    for (index, due) in std::mem::take(&mut planner.due_retirements) {
        planner.add_retirement_marker(&records[index], &due)?;
    }
    planner.events.sort_by_key(|event| event.id);
    Ok(planner.events)
}

/// Returns the indexes of `records`, each after those that it supersedes, except within a cycle.
fn sort_superseded_first(records: &[SourceRecord]) -> Vec<usize> {
    let mut sorted_indexes = Vec::with_capacity(records.len());
    let mut visited_indexes = HashSet::new();
    for root_index in 0..records.len() {
        if !visited_indexes.insert(root_index) {
            continue;
        }
        let mut stack = vec![(root_index, records[root_index].superseded_indexes.iter())];
        while let Some((index, target_indexes)) = stack.last_mut() {
            if let Some(&target_index) = target_indexes.find(|&&target| visited_indexes.insert(target)) {
                stack.push((target_index, records[target_index].superseded_indexes.iter()));
            } else {
                sorted_indexes.push(*index);
                stack.pop();
            }
        }
    }
    sorted_indexes
}

impl Planner<'_> {
    fn plan_record(&mut self, index: usize) -> Result<()> {
        let record = &self.records[index];
        let previous = self.history.get(&record.source_id);
        let is_retired = self.is_retired_in_source(index);
        let mut skip_reason = self.find_skip_reason(index, previous);
        if skip_reason.is_none()
            && self.secret_policy == SecretPolicy::Reject
            && let Some(description) = detect_secret_in_record(record)
        {
            self.report.add_withheld(record, description);
            skip_reason = Some(SkipReason::Secret);
        }
        let Some(skip_reason) = skip_reason else {
            return self.add_version(index, previous);
        };

        let mut is_reported = skip_reason == SkipReason::Secret;
        if let Some(previous) = previous
            && is_retired
            && previous.retiring_source_id.is_none()
        {
            let kind = previous.get_last_version().get_kind();
            self.due_retirements
                .insert(index, DueRetirement { kind, target_ids: list_replaced_ids(previous) });
            if !is_reported {
                // Text that is not imported is not printed either.
                let is_printable =
                    skip_reason == SkipReason::Unchanged && detect_secret_in_record(record).is_none();
                let title = if is_printable { &record.body } else { &record.location };
                self.report.add_change(ChangeKind::Update, get_retired_state(kind), title);
                is_reported = true;
            }
        }
        if !is_reported {
            self.report.add_skipped(skip_reason);
        }
        Ok(())
    }

    fn is_retired_in_source(&self, index: usize) -> bool {
        self.records[index].retirement.is_some() || self.superseded_indexes.contains(&index)
    }

    /// Returns `None` if the record needs a new version.
    fn find_skip_reason(&self, index: usize, previous: Option<&RecordHistory>) -> Option<SkipReason> {
        let record = &self.records[index];
        if record.is_deleted {
            return Some(SkipReason::Deleted);
        }
        let previous = previous?;
        let is_retired = self.is_retired_in_source(index);
        let is_changed = previous.content_hash != record.compute_content_hash();
        if previous.is_redacted() {
            // The new text can still contain what was redacted.
            return Some(if is_changed { SkipReason::Redacted } else { SkipReason::Unchanged });
        }
        if is_changed {
            // An edit of the source does not undo the user's `resolve`, but it may correct retracted text.
            if !is_retired && is_concluded_in_ledger(previous) {
                return Some(SkipReason::RetiredInLedger);
            }
            return None;
        }
        // A superseding record that is absent from this import may only be unreadable, or in another directory.
        let was_retired = previous.retiring_source_id.is_some_and(|id| self.source_ids.contains(&id));
        if was_retired && !is_retired {
            return None;
        }
        // Only a new event can reference a new target, or have a new path.
        let has_new_target =
            record.superseded_indexes.iter().any(|target| self.due_retirements.contains_key(target));
        if (has_new_target || previous.is_moved) && !previous.is_modified_in_ledger() {
            return None;
        }
        Some(SkipReason::Unchanged)
    }

    fn add_version(&mut self, index: usize, previous: Option<&RecordHistory>) -> Result<()> {
        let record = &self.records[index];
        let mut event = build_version(record);
        let mut lower_bound = EventId::default();
        if let Some(previous) = previous {
            link_to_previous_version(&mut event, previous);
            lower_bound = previous.highest_id;
        }
        for target_index in &record.superseded_indexes {
            if let Some(due) = self.due_retirements.remove(target_index) {
                event.refs.extend(due.target_ids);
            }
        }
        lower_bound = event.refs.iter().copied().fold(lower_bound, EventId::max);
        if self.secret_policy == SecretPolicy::Allow && event.detect_secret().is_some() {
            event.set_field(field::ALLOW_SECRET, true);
        }
        assign_event_id(&mut event, record.sequence_number, lower_bound)?;
        let version_id = event.id;
        self.events.push(event);
        if let Some(previous) = previous {
            self.close_replaced_items(record, previous, version_id)?;
        }

        let mut state = get_live_state(record.kind);
        if self.is_retired_in_source(index) {
            self.due_retirements
                .insert(index, DueRetirement { kind: record.kind, target_ids: vec![version_id] });
            state = get_retired_state(record.kind);
        }
        let change_kind = if previous.is_some() { ChangeKind::Update } else { ChangeKind::Import };
        self.report.add_change(change_kind, state, &record.body);
        if record.is_truncated {
            let description = format!("truncated: the text is over the limit of {MAX_BODY_BYTES} bytes");
            self.report.add_problem(&record.location, &description);
        }
        Ok(())
    }

    /// Go Director ignores `retires`, and would list every version of an open item.
    fn close_replaced_items(
        &mut self,
        record: &SourceRecord,
        previous: &RecordHistory,
        version_id: EventId,
    ) -> Result<()> {
        let live_ids = previous.list_live_ids();
        if previous.get_last_version().get_kind() != EventKind::OpenItem || live_ids.is_empty() {
            return Ok(());
        }
        let retirement =
            Retirement::new_supersession(format!("superseded by {version_id}"), record.unix_seconds);
        let mut marker = build_marker(EventKind::OpenItem, &live_ids, &retirement);
        marker.set_field(field::ACCOMPANIES, version_id.to_string());
        assign_event_id(&mut marker, 0, version_id)?;
        self.events.push(marker);
        Ok(())
    }

    fn add_retirement_marker(&mut self, record: &SourceRecord, due: &DueRetirement) -> Result<()> {
        let default_retirement =
            Retirement::new_supersession("superseded in its source", record.unix_seconds);
        let retirement = record.retirement.as_ref().unwrap_or(&default_retirement);
        let mut marker = build_marker(due.kind, &due.target_ids, retirement);
        marker.set_field(field::IMPORT_SOURCE, record.source_id.to_string());
        let previous = self.history.get(&record.source_id);
        let has_secret = marker.detect_secret().is_some();
        if previous.is_some_and(RecordHistory::is_redacted) {
            marker.body = "closed in its source".to_owned();
        } else if has_secret && self.secret_policy == SecretPolicy::Allow {
            marker.set_field(field::ALLOW_SECRET, true);
        } else if has_secret {
            marker.body = "closed in its source; the reason is withheld".to_owned();
            self.report
                .add_problem(&record.location, "withheld the close reason, which contains a credential");
        }
        let lower_bound = previous.map_or_default(|previous| previous.highest_id);
        assign_event_id(&mut marker, 0, due.target_ids.iter().copied().fold(lower_bound, EventId::max))?;
        self.events.push(marker);
        Ok(())
    }
}

fn link_to_previous_version(event: &mut Event, previous: &RecordHistory) {
    let last_version = previous.get_last_version();
    let replaced_ids = list_replaced_ids(previous);
    event.set_retired_ids(&replaced_ids);
    if event.kind == last_version.get_kind() {
        let amended_id = replaced_ids[replaced_ids.len() - 1];
        event.set_field(field::AMENDS, amended_id.to_string());
        previous.amended_fields.apply_to(event);
        if event.is_escalation() {
            // An import notifies no one.
            event.set_field(field::DUPLICATE_OF, amended_id.to_string());
        }
        if event.kind == EventKind::Decision {
            event.refs = replaced_ids;
        }
    }
    // Versions share most of their text, so a redaction of one must reach the others.
    event.set_copy_sources(&[last_version.id]);
}

/// Includes the last version even if it is retired, since the next import looks for a reference to it.
fn list_replaced_ids(previous: &RecordHistory) -> Vec<EventId> {
    let last_id = previous.get_last_version().id;
    previous.list_live_ids().into_iter().chain([last_id]).sorted().dedup().collect()
}

/// Returns whether a user has closed, superseded or promoted the record's entry.
fn is_concluded_in_ledger(previous: &RecordHistory) -> bool {
    let last_version = previous.get_last_version();
    let last_copy = previous.copies.last().filter(|copy| copy.id > last_version.id);
    previous.retiring_source_id.is_none()
        && previous.list_live_ids().is_empty()
        && last_copy.unwrap_or(last_version).get_lifecycle() != Lifecycle::Retracted
}

fn detect_secret_in_record(record: &SourceRecord) -> Option<&'static str> {
    record.path.iter().chain([&record.body]).find_map(|text| detect_secret_in_text(text))
}

fn get_live_state(kind: EventKind) -> &'static str {
    match kind {
        EventKind::Decision => "active decision",
        EventKind::OpenItem => "open item",
        EventKind::Handoff | EventKind::Note => "note",
    }
}

fn get_retired_state(kind: EventKind) -> &'static str {
    if kind == EventKind::OpenItem { "closed item" } else { "inactive decision" }
}
