//! The queue in `notify/`. An escalation has a file there until it is delivered or closed.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::hub::Hub;
use crate::model::event_id::EventId;
use crate::model::names::ProjectKey;
use crate::util::error::Result;
use crate::util::fs::{list_json_files, remove_file_if_exists, serialize_json_line, write_atomic_durable};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct PendingNotification {
    #[serde(rename = "project")]
    pub(crate) project_key: ProjectKey,
    #[serde(rename = "id")]
    pub(crate) event_id: EventId,
    /// In Unix seconds. Before the first attempt, this is the time of enqueueing.
    #[serde(rename = "since")]
    pub(crate) last_attempt_time: i64,
    #[serde(rename = "failures")]
    pub(crate) failure_count: usize,
    /// Contains no text of the event, since redaction does not change this file.
    #[serde(rename = "last_error")]
    pub(crate) last_error: String,
}

/// The worker locks this file while it delivers.
pub(crate) fn get_queue_lock_path(hub: &Hub) -> PathBuf {
    hub.get_notification_directory().join(".lock")
}

fn get_notification_path(hub: &Hub, event_id: EventId) -> PathBuf {
    hub.get_notification_directory().join(format!("{event_id}.json"))
}

pub(crate) fn list_pending_notifications(hub: &Hub) -> Vec<PendingNotification> {
    let paths = hub.get_diagnostics().ignore_failure(list_json_files(&hub.get_notification_directory()));
    let mut notifications = Vec::new();
    for path in paths.unwrap_or_default() {
        // A file under another name could never be removed, and would be delivered forever.
        if let Some(notification) = hub.read_optional_json::<PendingNotification>(&path)
            && path == get_notification_path(hub, notification.event_id)
        {
            notifications.push(notification);
        }
    }
    notifications
}

pub(crate) fn save_notification(hub: &Hub, notification: &PendingNotification) -> Result<()> {
    write_atomic_durable(
        &get_notification_path(hub, notification.event_id),
        &serialize_json_line(notification)?,
    )
}

pub(crate) fn remove_notification(hub: &Hub, event_id: EventId) -> Result<()> {
    remove_file_if_exists(&get_notification_path(hub, event_id))
}
