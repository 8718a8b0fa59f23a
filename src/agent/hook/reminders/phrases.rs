//! Detects a turn that states a decision or a deferral, and has written no event.

use crate::agent::hook::payload::HookPayload;
use crate::model::event_values::EventKind;
use crate::store::fleet::sessions::ReminderState;
use crate::util::limits::KIB;

const DECISION_PHRASES: &[&str] = &[
    "decision:",
    "i decided",
    "we decided",
    "i've decided",
    "we've decided",
    "decided to",
    "decided against",
    "we'll use",
    "we will use",
    "i'll go with",
    "we'll go with",
    "going with",
    "went with",
    "i chose",
    "we chose",
    "settled on",
    "opted for",
    "opted to",
];
const DEFERRAL_PHRASES: &[&str] = &[
    "todo:",
    "follow-up:",
    "follow up later",
    "as a follow-up",
    "in a follow-up",
    "deferred",
    "deferring",
    "for later",
    "come back to",
    "revisit",
    "still needs",
    "still need to",
    "left open",
    "open question",
    "out of scope for now",
    "blocked on",
];

/// In order of precedence.
const PHRASE_CATEGORIES: [PhraseCategory; 2] = [
    PhraseCategory { description: "a decision", kind: EventKind::Decision, phrases: DECISION_PHRASES },
    PhraseCategory { description: "a deferred task", kind: EventKind::OpenItem, phrases: DEFERRAL_PHRASES },
];

/// Only the end of a message is scanned, since that is where a turn states its conclusions.
const SCANNED_SUFFIX_BYTES: usize = 16 * KIB;
const MAX_BACKOFF_EXPONENT: u32 = 4;

/// Phrases which suggest that a turn should have emitted an event of `kind`.
#[derive(Debug)]
pub(super) struct PhraseCategory {
    description: &'static str,
    kind: EventKind,
    phrases: &'static [&'static str],
}

impl PhraseCategory {
    pub(super) fn format_stop_reminder(&self) -> String {
        format!(
            "Director: this turn reads like {}, and nothing was recorded. If it is one, record it with \
            `director emit --type {}`. If not, just stop.",
            self.description,
            self.kind.as_str()
        )
    }

    /// Keeps the reminder in `state` for `take_deferred_reminder`.
    pub(super) fn defer_reminder(&self, state: &mut ReminderState) {
        state.deferred_event_type = Some(self.kind.as_str().to_owned());
    }
}

/// Drops the reminder if the session has written an event since. `event_count` is the session's total.
pub(super) fn take_deferred_reminder(state: &mut ReminderState, event_count: u64) -> Option<String> {
    let event_type = state.deferred_event_type.take()?;
    if event_count > state.last_event_count.unwrap_or(0) {
        return None;
    }
    let category = PHRASE_CATEGORIES.iter().find(|category| category.kind.as_str() == event_type)?;
    Some(format!(
        "Director: an earlier turn read like {}, and nothing was recorded. If it is one and is still \
        unrecorded, record it with `director emit --type {event_type}`. Then go on with your task.",
        category.description
    ))
}

/// Returns a category if the turn states a decision or a deferral and emitted nothing. `event_count` is the
/// session's total.
///
/// Each ignored reminder doubles the interval to the next one.
pub(super) fn select_reminder_category(
    state: &mut ReminderState,
    payload: &HookPayload,
    event_count: u64,
) -> Option<&'static PhraseCategory> {
    let previous_event_count = state.last_event_count.unwrap_or(0);
    state.last_event_count = Some(event_count);
    if event_count > previous_event_count {
        state.ignored_count = 0;
        state.remaining_skip_count = 0;
        state.deferred_event_type = None;
        return None;
    }
    if payload.is_stop_hook_active {
        return None;
    }
    let category = find_phrase_category(payload.last_assistant_message.as_ref()?.get())?;
    if state.remaining_skip_count > 0 {
        state.remaining_skip_count -= 1;
        return None;
    }
    state.ignored_count = state.ignored_count.saturating_add(1).min(MAX_BACKOFF_EXPONENT);
    state.remaining_skip_count = (1 << state.ignored_count) - 1;
    Some(category)
}

/// Ignores case, emphasis and fenced code blocks.
fn find_phrase_category(message: &str) -> Option<&'static PhraseCategory> {
    let start_offset = message.floor_char_boundary(message.len().saturating_sub(SCANNED_SUFFIX_BYTES));
    let normalized_text = message[start_offset..].to_lowercase().replace('’', "'").replace('*', "");
    let prose: String = normalized_text.split("```").step_by(2).collect();
    PHRASE_CATEGORIES.iter().find(|category| category.phrases.iter().any(|phrase| prose.contains(phrase)))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn create_payload(value: &Value) -> HookPayload {
        HookPayload::read(value.to_string().as_bytes()).unwrap()
    }

    fn create_decision_payload() -> HookPayload {
        create_payload(&json!({"last_assistant_message": "We decided to use SQLite."}))
    }

    #[test]
    fn phrase_category_ignores_case_emphasis_code_and_early_text() {
        let long_message = format!("I chose A.{}", "é".repeat(SCANNED_SUFFIX_BYTES));
        let cases = [
            ("**Decision**: A", Some(EventKind::Decision)),
            ("We’ll use A, and revisit B", Some(EventKind::Decision)),
            ("TODO: B", Some(EventKind::OpenItem)),
            ("```\nTODO: B\n```\nDone.", None),
            (&long_message, None),
        ];
        for (message, expected) in cases {
            assert_eq!(
                find_phrase_category(message).map(|category| category.kind),
                expected,
                "{message:.40}"
            );
        }
    }

    #[test]
    fn stop_reminder_backs_off_exponentially_up_to_limit() {
        let mut state = ReminderState::default();
        let mut reminded_turns = Vec::new();
        for turn in 0..50 {
            if select_reminder_category(&mut state, &create_decision_payload(), 0).is_some() {
                reminded_turns.push(turn);
            }
        }
        assert_eq!(reminded_turns, [0, 2, 6, 14, 30, 46]);
    }

    #[test]
    fn new_event_suppresses_stop_reminder_and_resets_backoff() {
        let mut state = ReminderState::default();
        assert!(select_reminder_category(&mut state, &create_decision_payload(), 0).is_some());
        assert!(select_reminder_category(&mut state, &create_decision_payload(), 1).is_none());
        assert!(select_reminder_category(&mut state, &create_decision_payload(), 1).is_some());
    }

    #[test]
    fn active_stop_hook_gets_no_reminder() {
        let payload =
            create_payload(&json!({"last_assistant_message": "I chose A.", "stop_hook_active": true}));
        assert!(select_reminder_category(&mut ReminderState::default(), &payload, 0).is_none());
    }
}
