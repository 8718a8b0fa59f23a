//! Parses a log line as an event, or reports why it is not one.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, Visitor};
use serde_json::Value;

use super::event::{Event, SCHEMA_VERSION};
use super::event_id::EventId;
use super::event_values::{EventKind, Risk, Status};
use super::names::WorkstreamId;
use crate::util::text::format_headline;

const MERGE_MARKERS: [&str; 3] = ["<<<", "===", ">>>"];

#[derive(Debug, PartialEq)]
pub(crate) enum EventParseError {
    /// The line is not an event. `director repair` quarantines it.
    Malformed { reason: String },
    /// The line is an event of a later release. It stays in the log, but is left out of the fold.
    UnsupportedVersion { id: EventId, reason: String },
}

impl EventParseError {
    pub(crate) fn new_malformed(reason: impl Into<String>) -> Self {
        Self::Malformed { reason: reason.into() }
    }
}

/// Parses `line`, which must have been trimmed with `trim_line`.
pub(crate) fn parse_event(line: &[u8]) -> Result<Event, EventParseError> {
    let Ok(text) = simdutf8::basic::from_utf8(line) else {
        return Err(EventParseError::new_malformed("invalid UTF-8"));
    };
    serde_json::from_str(text).map_err(|error| classify_parse_error(text, &error))
}

fn classify_parse_error(line: &str, error: &serde_json::Error) -> EventParseError {
    let Ok(object) = serde_json::from_str::<Value>(line) else {
        return EventParseError::new_malformed(describe_invalid_json(line));
    };
    let Some(id) = object["id"].as_str().and_then(EventId::parse) else {
        return EventParseError::new_malformed("no valid id");
    };
    if let Some(version) = object["schema_version"].as_u64()
        && version > SCHEMA_VERSION
    {
        return EventParseError::UnsupportedVersion { id, reason: format!("schema_version {version}") };
    }
    let Some(kind_name) = object["type"].as_str() else {
        return EventParseError::new_malformed("no type");
    };
    if EventKind::parse(kind_name).is_none() {
        let reason = format!("the unknown type \"{}\"", format_headline(kind_name, 40));
        return EventParseError::UnsupportedVersion { id, reason };
    }
    // The message of `error` quotes the value, which could be a secret.
    EventParseError::new_malformed(format!("the field at column {} has the wrong type", error.column()))
}

fn describe_invalid_json(line: &str) -> &'static str {
    if line.contains('\0') {
        "NUL bytes"
    } else if MERGE_MARKERS.iter().any(|marker| line.starts_with(marker)) {
        "a merge marker"
    } else if line.starts_with('{') {
        "truncated or malformed JSON"
    } else {
        "not JSON"
    }
}

/// A string that is borrowed from the line unless it contains escapes.
#[derive(Deserialize)]
struct BorrowedString<'a>(#[serde(borrow)] Cow<'a, str>);

// Not derived, because `#[serde(flatten)]` buffers every line, which halves the speed of a scan.
impl<'de> Deserialize<'de> for Event {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(EventVisitor)
    }
}

struct EventVisitor;

impl<'de> Visitor<'de> for EventVisitor {
    type Value = Event;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an event")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Event, A::Error> {
        let mut event = Event::new_empty(EventKind::Note);
        let mut id = None;
        let mut kind = None;
        while let Some(BorrowedString(name)) = map.next_key()? {
            match &*name {
                "id" => id = EventId::parse(&map.next_value::<BorrowedString>()?.0),
                "type" => kind = EventKind::parse(&map.next_value::<BorrowedString>()?.0),
                "schema_version" => event.schema_version = map.next_value()?,
                "workstream" => {
                    event.workstream_id = WorkstreamId::new(read_string(&mut map)?.unwrap_or_default())
                }
                "area" => event.area = read_string(&mut map)?,
                "risk" => event.risk = read_text(&mut map)?.as_deref().map(Risk::from),
                "status" => event.status = read_text(&mut map)?.as_deref().map(Status::from),
                "addressed_to" => event.addressed_to = read_string(&mut map)?,
                "promoted_to" => event.promoted_to = read_string(&mut map)?,
                "refs" => event.refs = read_valid_ids(&mut map)?,
                "ts" => event.timestamp = read_string(&mut map)?,
                "body" => event.body = read_string(&mut map)?.unwrap_or_default(),
                _ => event.set_field(&name, map.next_value::<Value>()?),
            }
        }
        if let Some(id) = id
            && let Some(kind) = kind
            && event.schema_version <= SCHEMA_VERSION
        {
            return Ok(Event { id, kind, ..event });
        }
        Err(de::Error::custom("not an event of this schema version"))
    }
}

/// Reads the next value. Returns `None` for `null` and for an empty string.
fn read_text<'de, A: MapAccess<'de>>(map: &mut A) -> Result<Option<Cow<'de, str>>, A::Error> {
    match map.next_value()? {
        Some(BorrowedString(text)) if !text.is_empty() => Ok(Some(text)),
        _ => Ok(None),
    }
}

fn read_string<'de, A: MapAccess<'de>>(map: &mut A) -> Result<Option<String>, A::Error> {
    Ok(read_text(map)?.map(Cow::into_owned))
}

fn read_valid_ids<'de, A: MapAccess<'de>>(map: &mut A) -> Result<Vec<EventId>, A::Error> {
    let texts: Option<Vec<BorrowedString>> = map.next_value()?;
    Ok(texts.iter().flatten().filter_map(|BorrowedString(text)| EventId::parse(text)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    const ID: &str = "01KE3V8Q2M7Z4T9XW5BCDEFGHJ";

    #[test]
    fn unknown_fields_and_values_round_trip() {
        let line = format!(
            r#"{{"id":"{ID}","schema_version":1,"type":"open-item","workstream":"w","area":"a","risk":"high","status":"parked","addressed_to":"t","promoted_to":"p","refs":["{ID}"],"ts":"today","body":"b","z":[1],"k":null}}"#
        );
        assert_eq!(serde_json::to_string(&parse_event(line.as_bytes()).unwrap()).unwrap(), line);
    }

    #[test]
    fn null_and_empty_fields_are_absent() {
        let line = format!(r#"{{"id":"{ID}","type":"note","area":"","risk":null,"refs":["invalid"]}}"#);
        let expected = Event { id: EventId::parse(ID).unwrap(), ..Event::new_empty(EventKind::Note) };
        assert_eq!(parse_event(line.as_bytes()), Ok(expected));
    }

    #[test]
    fn malformed_line_reports_reason_without_its_text() {
        let cases = [
            ("{\"id\":\"01".to_owned(), "truncated or malformed JSON"),
            ("<<<<<<< HEAD".to_owned(), "a merge marker"),
            ("\0\0".to_owned(), "NUL bytes"),
            ("text".to_owned(), "not JSON"),
            (r#"{"id":"1","type":"note"}"#.to_owned(), "no valid id"),
            (format!(r#"{{"id":"{ID}"}}"#), "no type"),
            (
                format!(r#"{{"id":"{ID}","type":"note","refs":"hunter2"}}"#),
                "the field at column 65 has the wrong type",
            ),
        ];
        for (line, reason) in cases {
            assert_eq!(parse_event(line.as_bytes()), Err(EventParseError::new_malformed(reason)));
        }
    }

    #[test]
    fn later_version_or_unknown_type_is_unsupported() {
        for fields in [r#""schema_version":2,"type":"note""#, r#""type":"question""#] {
            let result = parse_event(format!(r#"{{"id":"{ID}",{fields}}}"#).as_bytes());
            assert!(matches!(result, Err(EventParseError::UnsupportedVersion { .. })), "{fields}");
        }
    }
}
