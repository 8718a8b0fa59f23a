//! Erases the text of redacted events from the log, from their copies, and from every derived file.

use std::collections::BTreeSet;

use super::copies::{CopyGraph, is_redacted};
use crate::model::event::{Event, serialize_events};
use crate::model::event_id::EventId;
use crate::model::event_values::EventKind;
use crate::model::field;
use crate::model::names::WorkstreamId;
use crate::model::row::RowFlags;
use crate::service::workspace::Workspace;
use crate::store::ledger::{Ledger, RowFilter, SortOrder};
use crate::store::log::redact::redact_events;
use crate::store::log::writer::LogWriter;
use crate::store::report_file::remove_report_files;
use crate::store::search::remove_search_index;
use crate::util::diagnostics::Code;
use crate::util::error::Result;

/// Makes the empty `note` the record that redacts `target_id`.
pub(super) fn build_redaction_note(mut note: Event, target_id: EventId, reason: Option<&str>) -> Event {
    note.body = match reason {
        Some(reason) => format!("redacted {target_id}: {reason}"),
        None => format!("redacted {target_id}"),
    };
    // Not in `refs`, where the id of a handoff would conclude it.
    note.set_field(field::REDACTS, target_id.to_string());
    note
}

/// Returns the redacted events that `event` names: as a redaction, or because it repeats their text.
pub(in crate::service) fn find_named_redacted_ids(ledger: &Ledger, event: &Event) -> Result<Vec<EventId>> {
    let mut redacted_ids = Vec::from_iter(event.get_redaction_target());
    for source_id in list_text_sources(event) {
        if is_redacted(ledger, source_id)? {
            redacted_ids.push(source_id);
        }
    }
    Ok(redacted_ids)
}

/// Returns `false` if `find_named_redacted_ids` finds nothing for `event` in any ledger.
pub(in crate::service) fn can_name_redacted_event(event: &Event) -> bool {
    event.get_redaction_target().is_some() || !list_text_sources(event).is_empty()
}

fn list_text_sources(event: &Event) -> Vec<EventId> {
    let mut source_ids = event.get_copy_sources();
    if event.area.is_some() {
        source_ids.extend(event.get_id_field(field::ANSWERS));
    }
    source_ids
}

/// Call this after appending `events`. A pending copy can arrive after its original was redacted.
pub(in crate::service) fn erase_text_if_redacted(
    workspace: &Workspace,
    writer: &LogWriter,
    events: &[Event],
) -> Result<()> {
    if !events.iter().any(can_name_redacted_event) {
        return Ok(());
    }
    let ledger = Ledger::open_locked(writer, workspace.get_diagnostics())?;
    let mut redacted_ids = BTreeSet::new();
    for event in events {
        redacted_ids.extend(find_named_redacted_ids(&ledger, event)?);
    }
    if !redacted_ids.is_empty() {
        erase_redacted_text(workspace, writer, &ledger, redacted_ids)?;
    }
    Ok(())
}

/// Erases `redacted_ids`, every other redacted event of `ledger`, and the copies of all of them. Returns those ids.
///
/// `ledger` must have been opened while `writer` held the lock.
pub(in crate::service) fn erase_redacted_text(
    workspace: &Workspace,
    writer: &LogWriter,
    ledger: &Ledger,
    mut redacted_ids: BTreeSet<EventId>,
) -> Result<BTreeSet<EventId>> {
    ledger.visit_rows(RowFilter::default(), None, SortOrder::OldestFirst, |row| {
        if row.has_flag(RowFlags::IS_REDACTED) {
            redacted_ids.insert(row.id);
        }
        true
    })?;
    let erased_ids = CopyGraph::load(ledger)?.find_copies(redacted_ids.clone());

    // These copies were made elsewhere, by a writer that had not seen the redaction.
    let mut notes = Vec::new();
    for &copy_id in erased_ids.difference(&redacted_ids) {
        let time = workspace.get_clock().get_time();
        let note = Event::new(EventKind::Note, WorkstreamId::new_house(), time, [copy_id]);
        notes.push(build_redaction_note(note, copy_id, Some("a copy of a redacted event")));
    }
    if !notes.is_empty() {
        writer.append_lines(&serialize_events(&notes)?)?;
    }

    redact_events(writer, &erased_ids)?;
    if let Err(error) = remove_search_index(writer.get_paths()) {
        let error = error.with_context("the search index can still contain the redacted words");
        workspace.get_diagnostics().add_error(Code::Redaction, &error);
    }
    if let Err(error) = remove_report_files(workspace.get_directories()) {
        let error = error.with_context("the last report can still contain the redacted text");
        workspace.get_diagnostics().add_error(Code::Redaction, &error);
    }
    Ok(erased_ids)
}
