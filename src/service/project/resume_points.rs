//! Keeps the resume points of two ledgers that have a workstream id in common.

use crate::model::event::Event;
use crate::model::event_id::EventId;
use crate::model::field;
use crate::model::lifecycle::LiveSet;
use crate::model::names::ProjectKey;
use crate::store::hub::Hub;
use crate::store::ledger::Ledger;
use crate::store::project::forwarding::LineSet;
use crate::util::error::Result;

/// Returns a copy of each resume point that the other ledger's events would retire although they never saw it.
///
/// `new_lines` are the source's lines that `target` lacks.
pub(super) fn build_preserving_copies(
    hub: &Hub,
    source_key: &ProjectKey,
    target_key: &ProjectKey,
    target: &Ledger,
    new_lines: &LineSet,
) -> Result<Vec<Event>> {
    let source = Ledger::open_stored(hub, source_key)?;
    let merged = Ledger::open(hub.get_log_paths(target_key), new_lines.join_lines(), hub.get_diagnostics())?;
    let mut last_id = merged.get_summary().last_id;
    let mut copies = Vec::new();
    for (own_ledger, other_ledger) in [(&source, target), (target, &source)] {
        for row in own_ledger.get_live_rows(LiveSet::ResumePoints) {
            if merged.find_live_row(row.id).is_some() || other_ledger.find_row(row.id)?.is_some() {
                continue;
            }
            let mut copy = own_ledger.read_event(&row)?.event;
            copy.id = EventId::generate_above(hub.get_clock().get_time(), last_id);
            // The reference makes the copy explicit for Go Director too.
            copy.refs = vec![row.id];
            copy.set_field(field::EXPLICIT, true);
            copy.set_copy_sources(&[row.id]);
            last_id = Some(copy.id);
            copies.push(copy);
        }
    }
    Ok(copies)
}
