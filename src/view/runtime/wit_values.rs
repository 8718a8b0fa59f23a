//! Converts between the host's types and the interface's. All text for a component is masked, escaped and
//! sanitized here.

use serde_json::Value;

use super::OutputTarget;
use super::error::ViewError;
use super::interface::wit;
use crate::model::event::Event;
use crate::model::event_id::EventId;
use crate::model::event_values::{EventKind, Status};
use crate::model::lifecycle::Lifecycle;
use crate::service::query::display::{convert_strings, to_display_event, to_display_name, to_display_text};
use crate::service::query::project_status::ProjectStatus;
use crate::service::query::workstream_status::WorkstreamStatus;
use crate::store::ledger::{FoldedEvent, RowFilter};
use crate::util::escape::indent_markup_lines;
use crate::util::sanitize::sanitize_text;
use crate::util::text::format_headline;

const MAX_QUOTED_VALUE_CHARS: usize = 40;

fn quote_value(text: &str) -> String {
    format_headline(text, MAX_QUOTED_VALUE_CHARS)
}

pub(super) fn parse_event_id(text: &str) -> Result<EventId, ViewError> {
    EventId::parse(text).ok_or_else(|| ViewError::InvalidEventId(quote_value(text)))
}

fn parse_kind(name: &str) -> Result<EventKind, ViewError> {
    EventKind::parse(name).ok_or_else(|| ViewError::UnknownKind(quote_value(name)))
}

fn parse_lifecycle(name: &str) -> Result<Lifecycle, ViewError> {
    Lifecycle::parse(name).ok_or_else(|| ViewError::UnknownLifecycle(quote_value(name)))
}

pub(super) fn parse_filter(filter: &wit::Filter) -> Result<RowFilter, ViewError> {
    Ok(RowFilter {
        kind: filter.kind.as_deref().map(parse_kind).transpose()?,
        lifecycle: filter.lifecycle.as_deref().map(parse_lifecycle).transpose()?,
        requires_escalation: filter.escalated,
    })
}

fn clamp_to_u32(number: i64) -> u32 {
    number.clamp(0, u32::MAX.into()) as u32
}

fn to_wit_text(text: String, target: OutputTarget) -> String {
    let text = sanitize_text(text);
    match target {
        OutputTarget::ReplacementDigest => indent_markup_lines(&text),
        OutputTarget::Other => text,
    }
}

fn to_wit_name(name: String) -> String {
    sanitize_text(to_display_name(name))
}

pub(super) fn to_wit_charter(charter: String, target: OutputTarget) -> String {
    to_wit_text(to_display_text(charter), target)
}

pub(super) fn to_wit_area(event: Event, target: OutputTarget) -> Option<String> {
    to_display_event(event).area.map(|area| to_wit_text(area, target))
}

pub(super) fn to_wit_entry(FoldedEvent { row, event }: FoldedEvent, target: OutputTarget) -> wit::Entry {
    let mut event = to_display_event(event);
    if target == OutputTarget::ReplacementDigest {
        // A plugin may decode these values and print them.
        for (_, value) in event.extra_fields.iter_mut().flatten() {
            convert_strings(value, |text| *text = indent_markup_lines(&sanitize_text(std::mem::take(text))));
        }
    }
    let extra = format_extra_fields(&event);
    wit::Entry {
        id: row.id.to_string(),
        kind: event.kind.as_str().to_owned(),
        workstream: sanitize_text(event.workstream_id.into()),
        area: event.area.map(|area| to_wit_text(area, target)),
        risk: event.risk.map(|risk| to_wit_name(risk.as_str().to_owned())),
        ts: sanitize_text(event.timestamp.unwrap_or_default()),
        time: clamp_to_u32(row.unix_seconds),
        body: to_wit_text(event.body, target),
        refs: event.refs.iter().map(EventId::to_string).collect(),
        lifecycle: row.get_lifecycle().as_str().to_owned(),
        retired_by: row.get_retired_by().map(|id| id.to_string()),
        extra,
    }
}

/// Returns the name and JSON text of each field that `entry` has no member for.
fn format_extra_fields(event: &Event) -> Vec<(String, String)> {
    let known_fields = [
        ("status", event.status.as_ref().map(Status::as_str)),
        ("addressed_to", event.addressed_to.as_deref()),
        ("promoted_to", event.promoted_to.as_deref()),
    ];
    let mut fields = Vec::new();
    for (name, text) in known_fields {
        if let Some(text) = text {
            fields.push((name.to_owned(), sanitize_text(Value::from(text).to_string())));
        }
    }
    for (name, value) in event.extra_fields.iter().flatten() {
        fields.push((sanitize_text(name.clone()), sanitize_text(value.to_string())));
    }
    fields
}

/// The text of `status` is in `TextForm::Display`.
pub(super) fn to_wit_direction(status: ProjectStatus, target: OutputTarget) -> wit::Direction {
    wit::Direction {
        stage: status.stage.map(|stage| to_wit_text(stage, target)),
        next_action: status.next_action.map(|next_action| to_wit_text(next_action, target)),
        updated: status.last_handoff_time.map(clamp_to_u32),
        needs_you: status.escalation_count,
        stale_commits: status.stale_commit_count,
    }
}

pub(super) fn to_wit_workstream(status: WorkstreamStatus, now_seconds: i64) -> wit::Workstream {
    wit::Workstream {
        id: to_wit_name(status.id.into()),
        project: status.project_key.map(String::from).unwrap_or_default(),
        state: status.liveness.as_str().to_owned(),
        sessions: status.session_count,
        age: clamp_to_u32(now_seconds - status.last_activity_time),
        open_items: status.open_item_count,
        machine: status.machine_name.map(to_wit_name),
        aliases: status.aliases.into_iter().map(|alias| to_wit_name(alias.into())).collect(),
    }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use jiff::Timestamp;

    use super::*;
    use crate::model::names::WorkstreamId;
    use crate::model::row::EventRow;

    fn create_filter(kind: &str, lifecycle: &str) -> wit::Filter {
        wit::Filter {
            kind: Some(kind.to_owned()),
            lifecycle: Some(lifecycle.to_owned()),
            escalated: false,
            newest_first: false,
        }
    }

    #[test]
    fn parse_filter_rejects_unknown_names() {
        assert_matches!(parse_filter(&create_filter("open-item", "closed")), Ok(_));
        assert_matches!(parse_filter(&create_filter("task", "closed")), Err(ViewError::UnknownKind(_)));
        assert_matches!(parse_filter(&create_filter("note", "done")), Err(ViewError::UnknownLifecycle(_)));
    }

    #[test]
    fn to_wit_entry_sanitizes_text_and_formats_extra_fields_as_json() {
        let mut event = Event::new(EventKind::Note, WorkstreamId::new("main"), Timestamp::UNIX_EPOCH, []);
        event.body = "a\x1bb\r\nc".to_owned();
        event.addressed_to = Some("all".to_owned());
        event.set_field("mail", true);
        let entry =
            to_wit_entry(FoldedEvent { row: EventRow::new(&event, 0, 0, 0), event }, OutputTarget::Other);
        assert_eq!(entry.body, "a b\nc");
        assert_eq!(entry.extra, [("addressed_to".into(), "\"all\"".into()), ("mail".into(), "true".into())]);
    }
}
