//! Leaves one live entry for a record of which two machines imported different versions before they synced.

use super::events::{assign_event_id, build_marker};
use super::history::load_import_history;
use super::record::Retirement;
use crate::model::event::{Event, serialize_events};
use crate::model::field;
use crate::service::workspace::Workspace;
use crate::store::ledger::Ledger;
use crate::store::log::writer::LogWriter;
use crate::util::error::Result;

/// Call this after appending `received_events`, with the log still locked by `writer`.
pub(in crate::service) fn retire_duplicate_imports(
    workspace: &Workspace,
    writer: &LogWriter,
    received_events: &[Event],
) -> Result<()> {
    if received_events.iter().all(|event| event.get_field(field::IMPORT_HASH).is_none()) {
        return Ok(());
    }
    let ledger = Ledger::open_locked(writer, workspace.get_diagnostics())?;
    let markers = build_duplicate_markers(&ledger)?;
    if markers.is_empty() {
        return Ok(());
    }
    writer.append_lines(&serialize_events(&markers)?)
}

/// Keeps the version with the highest id, or a user's amendment. The next import corrects an outdated one.
fn build_duplicate_markers(ledger: &Ledger) -> Result<Vec<Event>> {
    let mut markers = Vec::new();
    for record in load_import_history(ledger)?.values() {
        let live_copy = record.copies.iter().rfind(|copy| copy.get_retired_by().is_none());
        let kept_id = live_copy.unwrap_or(record.get_last_version()).id;
        for version in &record.versions {
            if version.id == kept_id || version.get_retired_by().is_some() {
                continue;
            }
            let retirement =
                Retirement::new_supersession(format!("duplicate of {kept_id}"), version.unix_seconds);
            let mut marker = build_marker(version.get_kind(), &[version.id], &retirement);
            marker.set_field(field::ACCOMPANIES, kept_id.to_string());
            assign_event_id(&mut marker, 0, version.id.max(kept_id))?;
            markers.push(marker);
        }
    }
    Ok(markers)
}
