//! The file by which a running session notices that sync has received events.

use super::hub::Hub;
use crate::model::event_id::EventId;
use crate::model::names::ProjectKey;
use crate::util::error::Result;
use crate::util::fs::{read_text, write_atomic};

const MAX_RECEIVE_MARKER_BYTES: usize = 64;

/// Returns a value that changes whenever sync receives events for the project.
pub(crate) fn read_receive_marker(hub: &Hub, project_key: &ProjectKey) -> Option<EventId> {
    let result = read_text(&hub.get_receive_marker_path(project_key), MAX_RECEIVE_MARKER_BYTES);
    EventId::parse(&hub.get_diagnostics().ignore_failure(result)??)
}

pub(crate) fn update_receive_marker(hub: &Hub, project_key: &ProjectKey) -> Result<()> {
    let marker = EventId::generate(hub.get_clock().get_time());
    write_atomic(&hub.get_receive_marker_path(project_key), marker.to_string().as_bytes())
}
