//! Decides at which hook to remind an agent of the ledger. Each function expects the record's activity to be current.
//!
//! A script reads the model's last message, which would become its reply to a reminder at the end of the turn.
//! So unless a turn is known to be interactive, it is reminded only after a prompt or a tool call.

mod commits;
mod phrases;
mod thresholds;

use self::commits::{is_commit_reminder_due, take_commit_reminder};
use self::phrases::{select_reminder_category, take_deferred_reminder};
pub(super) use self::thresholds::ToolReminderSettings;
use super::payload::HookPayload;
use super::transcript::is_turn_started_by_user;
use crate::agent::client::list_clients;
use crate::model::event_id::EventId;
use crate::store::fleet::sessions::{ReminderState, SessionRecord};

const SYNC_REMINDER: &str = "Director: work from another machine has been synced in since you were given this \
    project's state. Run `director open` now, and read any new resume point before you go on.";

/// Returns the reminders that are due after a prompt.
pub(super) fn list_prompt_reminders(
    record: &mut SessionRecord,
    payload: &HookPayload,
    sync_marker: Option<EventId>,
) -> Vec<String> {
    let mut reminders = Vec::new();
    // A subagent has not received the protocol, and its context is not the session's.
    if payload.is_from_subagent() {
        return reminders;
    }
    reminders.extend(build_sync_reminder(&mut record.reminder_state, sync_marker));
    reminders.extend(take_deferred_reminder(&mut record.reminder_state, record.activity.event_count));
    if is_commit_reminder_due(record) && !record.reminder_state.is_commit_reminder_postponed {
        if is_turn_interactive(payload) {
            // The agent has the rest of the turn to record its work unprompted.
            record.reminder_state.is_commit_reminder_postponed = true;
        } else {
            reminders.push(take_commit_reminder(record));
        }
    }
    reminders
}

/// Returns the reminders that are due after a tool call.
pub(super) fn list_tool_reminders(
    record: &mut SessionRecord,
    settings: &ToolReminderSettings,
    payload: &HookPayload,
    sync_marker: Option<EventId>,
) -> Vec<String> {
    let mut reminders = list_prompt_reminders(record, payload, sync_marker);
    if !payload.is_from_subagent() {
        reminders.extend(settings.list_due_reminders(&mut record.reminder_state, payload));
    }
    reminders
}

/// No hook waits for the network, so another machine's events arrive shortly after a session has started.
fn build_sync_reminder(state: &mut ReminderState, sync_marker: Option<EventId>) -> Option<String> {
    if state.last_sync_marker == sync_marker {
        return None;
    }
    state.last_sync_marker = sync_marker;
    Some(SYNC_REMINDER.to_owned())
}

/// Returns the reminder with which to continue the turn.
pub(super) fn build_stop_reminder(record: &mut SessionRecord, payload: &HookPayload) -> Option<String> {
    record.reminder_state.is_commit_reminder_postponed = false;
    let category = select_reminder_category(&mut record.reminder_state, payload, record.activity.event_count);
    if is_commit_reminder_due(record) && !payload.is_stop_hook_active && is_turn_interactive(payload) {
        return Some(format!("{} If there is nothing to record, just stop.", take_commit_reminder(record)));
    }
    let category = category?;
    if !is_turn_interactive(payload) {
        category.defer_reminder(&mut record.reminder_state);
        return None;
    }
    record.reminder_state.deferred_event_type = None;
    Some(category.format_stop_reminder())
}

/// Returns whether a person is known to attend the turn, so that a hook may continue it.
pub(super) fn is_turn_interactive(payload: &HookPayload) -> bool {
    if payload.is_interactive {
        return true;
    }
    if let Some(caller) = payload.caller {
        return caller.is_interactive();
    }
    if !payload.turn_id.is_empty() {
        return is_turn_started_by_user(&payload.transcript_path, &payload.turn_id);
    }
    list_clients().iter().any(|client| client.is_session_interactive(&payload.session_id))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn sync_reminder_is_sent_once_and_not_to_subagent() {
        let mut record = SessionRecord::default();
        let steps =
            [(json!({"agent_id": "a"}), vec![]), (json!({}), vec![SYNC_REMINDER]), (json!({}), vec![])];
        for (value, expected) in steps {
            let payload = HookPayload::read(value.to_string().as_bytes()).unwrap();
            assert_eq!(list_prompt_reminders(&mut record, &payload, Some(EventId::MAX)), expected);
        }
    }
}
