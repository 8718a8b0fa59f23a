//! The form in which ledger text reaches views and models: credentials are masked and reserved tags escaped.
//!
//! Both happen before any truncation, which could leave a part of a credential that is no longer detected.

use std::borrow::Cow;

use serde_json::Value;

use crate::model::event::Event;
use crate::model::names::WorkstreamId;
use crate::util::escape::escape_reserved_tags;
use crate::util::secrets::mask_secrets;

#[derive(Clone, Copy, Debug)]
pub(crate) enum TextForm {
    /// As stored, for `--json`.
    Exact,
    Display,
}

impl TextForm {
    pub(super) fn convert_event(self, event: Event) -> Event {
        match self {
            Self::Exact => event,
            Self::Display => to_display_event(event),
        }
    }
}

pub(crate) fn to_display_event(mut event: Event) -> Event {
    let convert = if event.is_secret_allowed() { escape_text } else { mask_and_escape_text };
    convert(&mut event.body);
    for text in [&mut event.area, &mut event.addressed_to, &mut event.promoted_to].into_iter().flatten() {
        convert(text);
    }
    for (_, value) in event.extra_fields.iter_mut().flatten() {
        convert_strings(value, convert);
    }
    // Views compare workstream ids, so those are not masked.
    if let Cow::Owned(escaped_id) = escape_reserved_tags(event.workstream_id.as_str()) {
        event.workstream_id = WorkstreamId::new(escaped_id);
    }
    if let Some(timestamp) = &mut event.timestamp {
        escape_text(timestamp);
    }
    event
}

/// Converts text that belongs to no event, such as a charter or an error message.
pub(crate) fn to_display_text(mut text: String) -> String {
    mask_and_escape_text(&mut text);
    text
}

/// Converts a workstream id or a machine name, as [`to_display_event`] does.
pub(crate) fn to_display_name(mut name: String) -> String {
    escape_text(&mut name);
    name
}

fn mask_and_escape_text(text: &mut String) {
    let masked_text = mask_secrets(text);
    if masked_text != *text {
        *text = masked_text.into_owned();
    }
    escape_text(text);
}

fn escape_text(text: &mut String) {
    if let Cow::Owned(escaped_text) = escape_reserved_tags(text) {
        *text = escaped_text;
    }
}

pub(crate) fn convert_strings(value: &mut Value, convert: fn(&mut String)) {
    match value {
        Value::String(text) => convert(text),
        Value::Array(elements) => {
            for element in elements {
                convert_strings(element, convert);
            }
        }
        Value::Object(members) => {
            for member in members.values_mut() {
                convert_strings(member, convert);
            }
        }
        _ => {}
    }
}
