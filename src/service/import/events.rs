//! Builds imported events. An id depends only on the rest of its line, so two machines that import the same
//! record write the same bytes, and different bytes never share an id.

use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_128;

use super::record::{Retirement, SourceRecord};
use crate::model::event::Event;
use crate::model::event_id::EventId;
use crate::model::event_values::{EventKind, Status};
use crate::model::field;
use crate::model::names::WorkstreamId;
use crate::util::error::Result;

/// Returns a version of `record`, without an id and without references.
pub(super) fn build_version(record: &SourceRecord) -> Event {
    let mut event = create_event(record.kind, record.unix_seconds);
    event.body.clone_from(&record.body);
    if record.kind == EventKind::OpenItem {
        event.status = Some(Status::Open);
    }
    event.set_paths(record.path.as_slice());
    event.set_field(field::IMPORT_SOURCE, record.source_id.to_string());
    event.set_field(field::IMPORT_HASH, record.compute_content_hash().to_string());
    event
}

/// Returns an event that retires `target_ids`, which are of `target_kind`. It has no id yet.
pub(super) fn build_marker(target_kind: EventKind, target_ids: &[EventId], retirement: &Retirement) -> Event {
    let mut marker;
    if target_kind == EventKind::OpenItem {
        marker = create_event(EventKind::OpenItem, retirement.unix_seconds);
        marker.status = Some(Status::Closed);
        marker.refs = target_ids.to_vec();
    } else {
        // A decision that retired these would be active itself.
        marker = create_event(EventKind::Note, retirement.unix_seconds);
        marker.set_retired_ids(target_ids);
        if let Some(target_id) = target_ids.last() {
            // The field determines the target's lifecycle: superseded, or retracted with the body as its reason.
            let field_name = if retirement.is_supersession { field::ACCOMPANIES } else { field::RETRACTS };
            marker.set_field(field_name, target_id.to_string());
        }
    }
    marker.body.clone_from(&retirement.reason);
    marker
}

/// Call this last. The id is at the event's time plus `offset_milliseconds`, or else just above `lower_bound`.
pub(super) fn assign_event_id(
    event: &mut Event,
    offset_milliseconds: u16,
    lower_bound: EventId,
) -> Result<()> {
    let hash = xxh3_128(&serde_json::to_vec(event)?);
    let unix_milliseconds = event.get_unix_seconds() * 1000 + i64::from(offset_milliseconds);
    event.id = EventId::derive_above(unix_milliseconds, hash, lower_bound);
    Ok(())
}

fn create_event(kind: EventKind, unix_seconds: i64) -> Event {
    let time = Timestamp::from_second(unix_seconds).unwrap_or_default();
    Event { id: EventId::default(), ..Event::new(kind, WorkstreamId::new_imported(), time, []) }
}
