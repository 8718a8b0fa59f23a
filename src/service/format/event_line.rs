//! The line of one event in the output of `log` and `search`.

use super::LineStyle;
use super::event::append_event_label;
use crate::model::event::Event;
use crate::model::scope::Scope;
use crate::service::query::display::{TextForm, to_display_event};
use crate::service::query::matcher::MatchFinder;
use crate::service::query::retraction::find_retraction_reason;
use crate::service::snapshot::ProjectLedger;
use crate::store::ledger::{FoldedEvent, Ledger};
use crate::util::error::Result;
use crate::util::escape::format_question_suffix;
use crate::util::text::{append_headline, format_headline};

const MAX_HEADLINE_CHARS: usize = 160;
const MAX_CLOSED_ITEM_CHARS: usize = 60;
/// The amount of text that an excerpt shows before the first match.
const EXCERPT_CONTEXT_BYTES: usize = 50;

pub(crate) fn format_event_line(
    style: &impl LineStyle,
    scope: &Scope,
    matcher: Option<&dyn MatchFinder>,
    project: &ProjectLedger,
    mut folded_event: FoldedEvent,
) -> Result<String> {
    folded_event.event = to_display_event(folded_event.event);
    let event = &folded_event.event;
    let mut line = String::with_capacity(2 * MAX_HEADLINE_CHARS);
    line.push_str(&style.style_id(event.id.to_string()));
    append_event_label(style, &mut line, &folded_event);
    line.push(' ');
    if *scope == Scope::Hub {
        line.extend([project.project_key.as_str(), ": "]);
    }
    if let Some(matcher) = matcher {
        line.push_str(&style.highlight_matches(matcher, format_match_excerpt(matcher, event)));
    } else if event.is_close_marker() && !event.is_companion() {
        append_closed_items(&mut line, &project.ledger, event)?;
    } else {
        append_headline(&mut line, &event.body, MAX_HEADLINE_CHARS);
    }
    if let Some(question) = project.ledger.find_answered_question(event)? {
        line.push_str(&format_question_suffix(&to_display_event(question).body));
    }
    if let Some(reason) = find_retraction_reason(&project.ledger, &folded_event.row, TextForm::Display)? {
        line.push_str(" — retracted: ");
        append_headline(&mut line, &reason, MAX_HEADLINE_CHARS);
    }
    line.push('\n');
    Ok(line)
}

/// A close marker often has no body, so its line shows the items that it closed.
fn append_closed_items(line: &mut String, ledger: &Ledger, marker: &Event) -> Result<()> {
    line.push_str("closed ");
    for (index, &item_id) in marker.refs.iter().enumerate() {
        if index > 0 {
            line.push_str("; ");
        }
        line.push_str(&format!("{item_id} "));
        if let Some(item) = ledger.find_event(item_id)? {
            append_headline(line, &to_display_event(item.event).body, MAX_CLOSED_ITEM_CHARS);
        }
    }
    if !marker.body.is_empty() {
        line.push_str(" — ");
        append_headline(line, &marker.body, MAX_HEADLINE_CHARS);
    }
    Ok(())
}

/// Returns a headline of the first field that matches, starting near the match.
fn format_match_excerpt(matcher: &dyn MatchFinder, event: &Event) -> String {
    // An answer's other fields come from its question, and must not appear as the human's words.
    let field_count = if event.is_from_human() { 1 } else { usize::MAX };
    for text in event.iter_text_fields().take(field_count) {
        let Some(first_match) = matcher.find_match_ranges(text).into_iter().next() else {
            continue;
        };
        if first_match.start < MAX_HEADLINE_CHARS - EXCERPT_CONTEXT_BYTES {
            return format_headline(text, MAX_HEADLINE_CHARS);
        }
        let start_offset = text.floor_char_boundary(first_match.start - EXCERPT_CONTEXT_BYTES);
        return format!("…{}", format_headline(&text[start_offset..], MAX_HEADLINE_CHARS));
    }
    // The match is in the question of an answer, or in masked text.
    format_headline(&event.body, MAX_HEADLINE_CHARS)
}
