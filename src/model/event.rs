//! One line of the log.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value};

use super::event_id::EventId;
use super::event_text::collect_text_values;
use super::event_values::{EventKind, Risk, Status};
use super::field;
use super::names::WorkstreamId;
use super::project_settings::is_project_note;
use super::timestamp::parse_timestamp;
use crate::util::error::Result;
use crate::util::secrets::detect_secret_in_text;

pub(crate) const SCHEMA_VERSION: u64 = 1;
pub(crate) const REDACTED_PLACEHOLDER: &str = "[redacted]";
/// The recipient of mail for every workstream of a project.
pub(crate) const ALL_RECIPIENTS: &str = "all";
/// The recipient of a notice, which each workstream of a project acknowledges separately.
pub(crate) const EACH_RECIPIENT: &str = "each";
const CONCLUSION_PREFIXES: [&str; 3] = ["continued in ", "completed ", "abandoned "];

/// A stored format. `event_parser.rs` has the same keys for reading.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Event {
    #[serde(rename = "id")]
    pub(crate) id: EventId,
    #[serde(rename = "schema_version")]
    pub(crate) schema_version: u64,
    #[serde(rename = "type")]
    pub(crate) kind: EventKind,
    #[serde(rename = "workstream")]
    pub(crate) workstream_id: WorkstreamId,
    #[serde(rename = "area", skip_serializing_if = "Option::is_none")]
    pub(crate) area: Option<String>,
    #[serde(rename = "risk", skip_serializing_if = "Option::is_none")]
    pub(crate) risk: Option<Risk>,
    #[serde(rename = "status", skip_serializing_if = "Option::is_none")]
    pub(crate) status: Option<Status>,
    #[serde(rename = "addressed_to", skip_serializing_if = "Option::is_none")]
    pub(crate) addressed_to: Option<String>,
    #[serde(rename = "promoted_to", skip_serializing_if = "Option::is_none")]
    pub(crate) promoted_to: Option<String>,
    #[serde(rename = "refs", skip_serializing_if = "Vec::is_empty")]
    pub(crate) refs: Vec<EventId>,
    /// RFC 3339 if director wrote it, but any text in a hand-edited log.
    #[serde(rename = "ts", skip_serializing_if = "Option::is_none")]
    pub(crate) timestamp: Option<String>,
    #[serde(rename = "body", skip_serializing_if = "String::is_empty")]
    pub(crate) body: String,
    /// An `Option`, because an empty map is not free to create.
    #[serde(flatten)]
    pub(crate) extra_fields: Option<Map<String, Value>>,
}

impl Event {
    pub(super) fn new_empty(kind: EventKind) -> Self {
        Self {
            id: EventId::default(),
            schema_version: SCHEMA_VERSION,
            kind,
            workstream_id: WorkstreamId::default(),
            area: None,
            risk: None,
            status: None,
            addressed_to: None,
            promoted_to: None,
            refs: Vec::new(),
            timestamp: None,
            body: String::new(),
            extra_fields: None,
        }
    }

    /// Creates an event at `time`, with an id above all of `earlier_ids` even if the clock went back.
    pub(crate) fn new(
        kind: EventKind,
        workstream_id: WorkstreamId,
        time: Timestamp,
        earlier_ids: impl IntoIterator<Item = EventId>,
    ) -> Self {
        Self {
            id: EventId::generate_above(time, earlier_ids.into_iter().max()),
            workstream_id,
            timestamp: Some(format!("{time:.0}")),
            ..Self::new_empty(kind)
        }
    }

    pub(crate) fn set_field(&mut self, name: &str, value: impl Into<Value>) {
        self.extra_fields.get_or_insert_default().insert(name.to_owned(), value.into());
    }

    pub(crate) fn remove_field(&mut self, name: &str) {
        if let Some(extra_fields) = &mut self.extra_fields {
            extra_fields.retain(|field_name, _| field_name != name);
        }
    }

    #[inline]
    pub(crate) fn get_field(&self, name: &str) -> Option<&Value> {
        // An event has few optional fields, so comparing their names is faster than hashing `name`.
        let (_, value) = self.extra_fields.as_ref()?.iter().find(|(field_name, _)| *field_name == name)?;
        Some(value)
    }

    /// Returns the field if it is a string that is not blank.
    #[inline]
    pub(crate) fn get_text_field(&self, name: &str) -> Option<&str> {
        self.get_field(name)?.as_str().filter(|text| !text.trim().is_empty())
    }

    pub(crate) fn get_id_field(&self, name: &str) -> Option<EventId> {
        EventId::parse(self.get_text_field(name)?)
    }

    /// Returns the id of the event whose text this one removes.
    pub(crate) fn get_redaction_target(&self) -> Option<EventId> {
        if self.kind != EventKind::Note {
            return None;
        }
        self.get_id_field(field::REDACTS)
    }

    /// Returns the files and directories that the event is about. Redaction leaves blank ones.
    pub(crate) fn list_paths(&self) -> Vec<&str> {
        let Some(Value::Array(values)) = self.get_field(field::PATHS) else {
            return Vec::new();
        };
        values.iter().filter_map(Value::as_str).filter(|path| !path.trim().is_empty()).collect()
    }

    pub(crate) fn set_paths(&mut self, paths: &[impl AsRef<str>]) {
        if !paths.is_empty() {
            self.set_field(field::PATHS, paths.iter().map(AsRef::as_ref).collect::<Vec<_>>());
        }
    }

    /// Returns the events whose text this one repeats.
    pub(crate) fn get_copy_sources(&self) -> Vec<EventId> {
        self.get_id_list_field(field::COPIED_FROM)
    }

    /// Returns the ids in the field `retires`. It does not include what `refs` retires.
    pub(crate) fn get_retired_ids(&self) -> Vec<EventId> {
        self.get_id_list_field(field::RETIRES)
    }

    pub(crate) fn set_retired_ids(&mut self, ids: &[EventId]) {
        self.set_field(field::RETIRES, ids.iter().map(EventId::to_string).collect::<Vec<_>>());
    }

    /// Returns the id of every event that this one references in any field. The index is built from this.
    pub(crate) fn list_referenced_ids(&self) -> Vec<EventId> {
        let mut ids = self.refs.clone();
        ids.extend(self.get_retired_ids());
        ids.extend(self.get_cited_ids());
        for name in [
            field::ANSWERS,
            field::ACKS,
            field::ACKS_NOTICE,
            field::REDACTS,
            field::RESTORES,
            field::ACCOMPANIES,
        ] {
            if let Some(id) = self.get_id_field(name) {
                ids.push(id);
            }
        }
        ids
    }

    pub(crate) fn get_cited_ids(&self) -> Vec<EventId> {
        self.get_id_list_field(field::CITES)
    }

    pub(crate) fn set_cited_ids(&mut self, ids: &[EventId]) {
        if !ids.is_empty() {
            self.set_field(field::CITES, ids.iter().map(EventId::to_string).collect::<Vec<_>>());
        }
    }

    fn get_id_list_field(&self, name: &str) -> Vec<EventId> {
        let Some(Value::Array(values)) = self.get_field(name) else {
            return Vec::new();
        };
        values.iter().filter_map(|value| EventId::parse(value.as_str()?)).collect()
    }

    /// Every event that repeats another's text needs this, so that redaction finds it.
    pub(crate) fn set_copy_sources(&mut self, ids: &[EventId]) {
        self.set_field(field::COPIED_FROM, ids.iter().map(EventId::to_string).collect::<Vec<_>>());
    }

    /// Returns whether the writer declared that what looks like a credential in the text is not one.
    pub(crate) fn is_secret_allowed(&self) -> bool {
        self.get_field(field::ALLOW_SECRET) == Some(&Value::Bool(true))
    }

    pub(crate) fn is_from_human(&self) -> bool {
        self.get_text_field(field::AUTHOR) == Some("human")
    }

    pub(crate) fn is_mail(&self) -> bool {
        self.get_field(field::MAIL) == Some(&Value::Bool(true))
    }

    pub(crate) fn is_notice(&self) -> bool {
        self.is_mail() && self.get_field(field::TO_EACH) == Some(&Value::Bool(true))
    }

    /// Returns the id of the mail or notice that this note acknowledges.
    pub(crate) fn get_acknowledged_id(&self) -> Option<EventId> {
        if self.kind != EventKind::Note {
            return None;
        }
        self.get_id_field(field::ACKS).or_else(|| self.get_id_field(field::ACKS_NOTICE))
    }

    pub(crate) fn is_explicit_handoff(&self) -> bool {
        self.kind == EventKind::Handoff && self.get_field(field::EXPLICIT) == Some(&Value::Bool(true))
    }

    pub(crate) fn is_initially_pinned(&self) -> bool {
        self.kind == EventKind::Decision && self.get_field(field::PINNED) == Some(&Value::Bool(true))
    }

    pub(crate) fn is_reply_required(&self) -> bool {
        self.get_field(field::REQUIRES_REPLY) == Some(&Value::Bool(true))
    }

    /// Returns the id of the question, if this is the human's answer to one.
    pub(crate) fn get_answered_question_id(&self) -> Option<EventId> {
        if self.kind != EventKind::Decision {
            return None;
        }
        self.get_id_field(field::ANSWERS)
    }

    pub(crate) fn is_close_marker(&self) -> bool {
        self.kind == EventKind::OpenItem && self.status == Some(Status::Closed)
    }

    pub(crate) fn is_promote_marker(&self) -> bool {
        self.kind == EventKind::Decision && self.status == Some(Status::Promoted)
    }

    pub(crate) fn get_amended_id(&self) -> Option<EventId> {
        self.get_id_field(field::AMENDS)
    }

    /// Returns the id of the event that this one amends or restores.
    pub(crate) fn get_previous_version_id(&self) -> Option<EventId> {
        self.get_amended_id().or_else(|| self.get_id_field(field::RESTORES))
    }

    /// Returns whether this note or close marker is only a part of a correction.
    pub(crate) fn is_companion(&self) -> bool {
        self.get_field(field::ACCOMPANIES).is_some()
    }

    /// Returns whether this is a note that a command wrote to record its effect on another event.
    pub(crate) fn is_bookkeeping_note(&self) -> bool {
        if self.kind != EventKind::Note {
            return false;
        }
        if is_project_note(self)
            || field::BOOKKEEPING_FIELDS.iter().any(|name| self.get_field(name).is_some())
        {
            return true;
        }
        // A note that concludes handoffs is only a record, unless a reason follows the id that it names.
        let named_id = CONCLUSION_PREFIXES.iter().find_map(|prefix| self.body.strip_prefix(prefix));
        !self.refs.is_empty() && named_id.is_some_and(|id| !id.contains(' '))
    }

    /// Returns the reason that this retraction states. Without the usual prefix, that is the whole body.
    pub(crate) fn get_retraction_reason(&self) -> &str {
        let Some(target_id) = self.get_id_field(field::RETRACTS) else {
            return &self.body;
        };
        self.body.strip_prefix(&format_retraction_body(target_id, "")).unwrap_or(&self.body)
    }

    pub(crate) fn is_escalation(&self) -> bool {
        self.kind == EventKind::OpenItem && self.risk == Some(Risk::Escalate) && !self.is_close_marker()
    }

    /// Returns the time of `timestamp`, or else of the id. It serves ages and filters, never order.
    pub(crate) fn get_unix_seconds(&self) -> i64 {
        if let Some(timestamp) = &self.timestamp
            && let Some(time) = parse_timestamp(timestamp)
        {
            return time.as_second();
        }
        self.id.get_unix_seconds()
    }

    /// Yields the text of every field that is not structural, starting with the body.
    pub(crate) fn iter_text_fields(&self) -> impl Iterator<Item = &str> {
        let standard_texts = [
            Some(self.body.as_str()),
            self.area.as_deref(),
            self.addressed_to.as_deref(),
            self.promoted_to.as_deref(),
        ];
        let mut extra_texts = Vec::new();
        for (name, value) in self.extra_fields.iter().flatten() {
            collect_text_values(name, value, &mut extra_texts);
        }
        standard_texts.into_iter().flatten().chain(extra_texts)
    }

    /// Returns a description of the first kind of credential in the event's text.
    pub(crate) fn detect_secret(&self) -> Option<&'static str> {
        self.iter_text_fields().find_map(detect_secret_in_text)
    }

    /// Removes everything that [`Self::iter_text_fields`] yields.
    pub(crate) fn redact_text(&mut self) {
        self.body = REDACTED_PLACEHOLDER.to_owned();
        self.area = None;
        self.addressed_to = None;
        if self.promoted_to.is_some() {
            self.promoted_to = Some(REDACTED_PLACEHOLDER.to_owned());
        }
        if let Some(extra_fields) = &mut self.extra_fields {
            extra_fields.retain(|name, value| {
                let mut texts = Vec::new();
                collect_text_values(name, value, &mut texts);
                texts.is_empty()
            });
        }
    }
}

pub(crate) fn format_retraction_body(target_id: EventId, reason: &str) -> String {
    format!("retracted {target_id}: {reason}")
}

/// Serializes `events` as terminated log lines.
pub(crate) fn serialize_events(events: &[Event]) -> Result<Vec<u8>> {
    let mut lines = Vec::new();
    for event in events {
        serde_json::to_writer(&mut lines, event)?;
        lines.push(b'\n');
    }
    Ok(lines)
}
