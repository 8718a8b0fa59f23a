//! The reminders that the user enables: at a context size, and at an interval of tool calls.

use crate::agent::hook::payload::HookPayload;
use crate::agent::hook::transcript::read_context_token_count;
use crate::store::fleet::sessions::ReminderState;
use crate::util::env::get_env_string;

const PERIODIC_REMINDER: &str =
    "Director: if you have decided or deferred anything since your last `director emit`, record it now.";

/// `None` disables a reminder.
#[derive(Debug, Default)]
pub(in crate::agent::hook) struct ToolReminderSettings {
    token_threshold: Option<u64>,
    tool_call_interval: Option<u64>,
}

impl ToolReminderSettings {
    pub(in crate::agent::hook) fn from_env() -> Self {
        Self {
            token_threshold: get_positive_env_integer("DIRECTOR_HANDOFF_NUDGE_TOKENS"),
            tool_call_interval: get_positive_env_integer("DIRECTOR_FLUSH_NUDGE_EVERY"),
        }
    }

    pub(super) fn list_due_reminders(&self, state: &mut ReminderState, payload: &HookPayload) -> Vec<String> {
        let mut reminders = Vec::new();
        if let Some(threshold) = self.token_threshold
            && let Some(token_count) = get_context_token_count(payload)
        {
            reminders.extend(build_token_reminder(state, token_count, threshold));
        }
        if let Some(interval) = self.tool_call_interval {
            reminders.extend(build_periodic_reminder(state, interval));
        }
        reminders
    }
}

fn get_positive_env_integer(name: &str) -> Option<u64> {
    match get_env_string(name)?.trim().parse() {
        Ok(0) | Err(_) => None,
        Ok(value) => Some(value),
    }
}

fn get_context_token_count(payload: &HookPayload) -> Option<u64> {
    match payload.context_token_count {
        Some(token_count) => Some(token_count),
        None => read_context_token_count(&payload.transcript_path),
    }
}

/// Reminds once at `threshold`, and again only after `token_count` has dropped below half of it.
fn build_token_reminder(state: &mut ReminderState, token_count: u64, threshold: u64) -> Option<String> {
    if token_count < threshold / 2 {
        state.is_context_warning_sent = false;
    }
    if token_count < threshold || state.is_context_warning_sent {
        return None;
    }
    state.is_context_warning_sent = true;
    Some(format!(
        "Director: the context has reached {token_count} tokens. At the next natural break, suggest a handoff \
        to the human, and record what is still unrecorded."
    ))
}

fn build_periodic_reminder(state: &mut ReminderState, interval: u64) -> Option<String> {
    state.tool_call_count = state.tool_call_count.wrapping_add(1);
    if !state.tool_call_count.is_multiple_of(interval) {
        return None;
    }
    Some(PERIODIC_REMINDER.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn token_reminder_repeats_only_after_drop_below_half() {
        let mut state = ReminderState::default();
        let steps =
            [(99, false), (100, true), (120, false), (50, false), (100, false), (49, false), (100, true)];
        for (token_count, expected) in steps {
            assert_eq!(
                build_token_reminder(&mut state, token_count, 100).is_some(),
                expected,
                "{token_count}"
            );
        }
    }

    #[test]
    fn periodic_reminder_fires_at_each_interval() {
        let mut state = ReminderState::default();
        for expected in [false, true, false, true] {
            assert_eq!(build_periodic_reminder(&mut state, 2).is_some(), expected);
        }
    }
}
