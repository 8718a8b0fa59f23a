//! Detects an open item that repeats one which is still open.

use memchr::memmem::Finder;

use super::transaction::{AffectedEvent, Effect, EventBatch, Transaction};
use crate::model::event::Event;
use crate::model::field;
use crate::model::lifecycle::LiveSet;
use crate::store::ledger::Ledger;
use crate::util::error::Result;

/// Returns the batch for `item`. An exact repetition returns the existing item, and records nothing.
pub(super) fn build_open_item_batch(transaction: &Transaction, mut item: Event) -> Result<EventBatch> {
    let duplicates = list_open_items_with_body(transaction.get_ledger()?, &item.body)?;
    let mut repeated_item = duplicates.first();
    if let Some(existing) = duplicates.iter().find(|existing| has_same_attributes(existing, &item)) {
        item = existing.clone();
        repeated_item = Some(existing);
    } else if let Some(escalation) = duplicates.iter().find(|existing| existing.is_escalation()) {
        item.set_field(field::DUPLICATE_OF, escalation.id.to_string());
        repeated_item = Some(escalation);
    }
    let mut affected_events = Vec::new();
    if let Some(event) = repeated_item {
        affected_events.push(AffectedEvent { effect: Effect::Repeated, event: event.clone() });
    }
    Ok(EventBatch { events: vec![item], affected_events })
}

/// Another workstream needs an item of its own, since lists and answers go by workstream.
fn has_same_attributes(left: &Event, right: &Event) -> bool {
    let left_paths = left.list_paths();
    left.workstream_id == right.workstream_id
        && left.area == right.area
        && left.risk == right.risk
        && left.addressed_to == right.addressed_to
        && left.refs == right.refs
        && left.get_cited_ids() == right.get_cited_ids()
        && right.list_paths().iter().all(|path| left_paths.contains(path))
}

fn list_open_items_with_body(ledger: &Ledger, body: &str) -> Result<Vec<Event>> {
    let mut rows = ledger.get_live_rows(LiveSet::OpenItems);
    rows.retain(|row| row.get_line_length() > body.len());
    // No writer escapes these characters, so a line that lacks the longest run of them need not be parsed.
    let runs = body.split(|character: char| !character.is_ascii_alphanumeric() && character != ' ');
    let finder = Finder::new(runs.max_by_key(|run| run.len()).unwrap_or_default());
    ledger.filter_map_events(
        &rows,
        |_, line| finder.find(line).is_some(),
        |item| if item.event.body == body { Ok(Some(item.event)) } else { Ok(None) },
    )
}
