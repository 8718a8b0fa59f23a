//! The text form of an event, for `log`, `search`, `show` and `why`.

use itertools::Itertools;

use super::LineStyle;
use crate::model::event_values::{EventKind, Status};
use crate::model::field;
use crate::service::query::display::TextForm;
use crate::service::query::retraction::find_retraction_reason;
use crate::store::ledger::{FoldedEvent, Ledger};
use crate::util::error::Result;
use crate::util::escape::{ESCALATION_TAG, HUMAN_TAG, escape_reserved_tags};
use crate::util::text::{append_headline, to_single_line};
use crate::util::time_zone::to_local_date;

const MAX_AREA_CHARS: usize = 40;
const MAX_WORKSTREAM_CHARS: usize = 80;

/// Appends ` (<date>) <type> <lifecycle>` and the event's tags to `line`, which ends in its id.
pub(crate) fn append_event_label(style: &impl LineStyle, line: &mut String, folded_event: &FoldedEvent) {
    let event = &folded_event.event;
    // The time of the row is the one that `--since` and `--until` compare.
    if let Some(date) = to_local_date(folded_event.row.unix_seconds) {
        line.push_str(&format!(" ({date})"));
    }
    let kind = event.kind.as_str();
    let lifecycle = folded_event.row.get_lifecycle().as_str();
    if style.has_aligned_columns() {
        line.push_str(&format!(" {kind:<9} {lifecycle:<10}"));
    } else {
        line.extend([" ", kind, " ", lifecycle]);
    }
    if let Some(area) = &event.area {
        append_tag(line, "", area, MAX_AREA_CHARS);
    }
    if event.kind == EventKind::Handoff {
        append_tag(line, "", event.workstream_id.as_str(), MAX_WORKSTREAM_CHARS);
    }
    if event.kind == EventKind::Note
        && let Some(recipient) = &event.addressed_to
    {
        append_tag(line, "to:", recipient, MAX_WORKSTREAM_CHARS);
    }
    if event.is_escalation() {
        line.extend([" ", ESCALATION_TAG]);
    }
    if event.is_from_human() {
        line.extend([" ", HUMAN_TAG]);
    }
}

fn append_tag(line: &mut String, prefix: &str, value: &str, max_chars: usize) {
    line.extend([" [", prefix]);
    append_headline(line, &escape_reserved_tags(value), max_chars);
    line.push(']');
}

/// Formats every field of the event, followed by its exact body.
pub(crate) fn format_event_details(ledger: &Ledger, folded_event: &FoldedEvent) -> Result<String> {
    Ok(format!("{}{}\n", format_event_header(ledger, folded_event)?, folded_event.event.body))
}

/// Formats every field but the body, followed by an empty line.
pub(crate) fn format_event_header(ledger: &Ledger, folded_event: &FoldedEvent) -> Result<String> {
    let FoldedEvent { row, event } = folded_event;
    let mut text = format!("{} {}", event.id, event.kind.as_str());
    if let Some(status) = &event.status {
        // The stored status of an open item never changes.
        let is_outdated = *status == Status::Open && row.get_retired_by().is_some();
        let name = if is_outdated { row.get_lifecycle().as_str() } else { status.as_str() };
        append_tag(&mut text, "status:", name, usize::MAX);
    }
    if let Some(area) = &event.area {
        append_tag(&mut text, "", area, usize::MAX);
    }
    if let Some(risk) = &event.risk {
        append_tag(&mut text, "risk:", risk.as_str(), usize::MAX);
    }
    append_field_line(&mut text, "workstream", Some(event.workstream_id.as_str()));
    append_field_line(&mut text, "ts", event.timestamp.as_deref());
    append_field_line(&mut text, "to", event.addressed_to.as_deref());
    append_field_line(&mut text, "promoted_to", event.promoted_to.as_deref());
    append_field_line(&mut text, "refs", Some(&event.refs.iter().join(" ")));
    append_field_line(&mut text, field::RETIRES, Some(&event.get_retired_ids().iter().join(" ")));
    append_field_line(&mut text, field::CITES, Some(&event.get_cited_ids().iter().join(" ")));
    append_field_line(&mut text, "paths", Some(&format_paths(&event.list_paths())));
    for name in [field::STAGE, field::NEXT, field::AUTHOR, field::ANSWERS, field::AMENDS, field::RESTORES] {
        append_field_line(&mut text, name, event.get_text_field(name));
    }
    if row.is_pinned() {
        text.push_str("\npinned: true");
    }
    if let Some(retiring_id) = row.get_retired_by() {
        text.push_str(&format!("\nlifecycle: {} by {retiring_id}", row.get_lifecycle().as_str()));
    }
    let retraction_reason = find_retraction_reason(ledger, row, TextForm::Display)?;
    append_field_line(&mut text, "reason", retraction_reason.as_deref());
    Ok(text + "\n\n")
}

/// Separates `paths` by spaces, and so quotes each that contains one.
fn format_paths(paths: &[&str]) -> String {
    let mut words = Vec::new();
    for path in paths {
        if path.contains(char::is_whitespace) {
            words.push(format!("\"{path}\""));
        } else {
            words.push((*path).to_owned());
        }
    }
    words.join(" ")
}

fn append_field_line(text: &mut String, name: &str, value: Option<&str>) {
    if let Some(value) = value
        && !value.is_empty()
    {
        text.push_str(&format!("\n{name}: {}", to_single_line(&escape_reserved_tags(value))));
    }
}
