//! Event ids and log lines, as another writer would produce them.

use jiff::Timestamp;
use serde_json::{Value, json};
use ulid::Ulid;

pub(crate) const SECONDS_PER_HOUR: i64 = 3600;
pub(crate) const SECONDS_PER_DAY: i64 = 24 * SECONDS_PER_HOUR;

pub(crate) fn get_unix_seconds() -> i64 {
    Timestamp::now().as_second()
}

pub(crate) fn create_id_at(unix_seconds: i64, serial_number: u128) -> String {
    Ulid::from_parts(unix_seconds as u64 * 1000, serial_number).to_string()
}

pub(crate) fn create_id_seconds_ago(age_seconds: i64) -> String {
    create_id_at(get_unix_seconds() - age_seconds, 1)
}

/// Formats an event of the workstream `other`, dated by `id`. `extra_fields` add or replace fields.
pub(crate) fn format_event_line(id: &str, event_type: &str, extra_fields: Value) -> String {
    let unix_seconds = Ulid::from_string(id).unwrap().timestamp_ms() / 1000;
    let timestamp = Timestamp::from_second(unix_seconds as i64).unwrap();
    let mut event =
        json!({"id": id, "schema_version": 1, "type": event_type, "workstream": "other", "ts": timestamp});
    for (name, value) in extra_fields.as_object().unwrap() {
        event[name] = value.clone();
    }
    format!("{event}\n")
}
