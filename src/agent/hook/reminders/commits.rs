//! The one reminder for a session that has made commits and written no event.

use crate::store::fleet::sessions::SessionRecord;

pub(super) fn is_commit_reminder_due(record: &SessionRecord) -> bool {
    record.activity.commit_count > 0
        && record.activity.event_count == 0
        && !record.reminder_state.is_commit_reminder_sent
}

/// Returns the reminder, and records it as sent.
pub(super) fn take_commit_reminder(record: &mut SessionRecord) -> String {
    record.reminder_state.is_commit_reminder_sent = true;
    format!(
        "Director: this session has made {} commit(s), and has recorded nothing. Record each choice behind them \
        that a later session must know with `director emit --type decision`, or the outcome with `--type note`.",
        record.activity.commit_count
    )
}
