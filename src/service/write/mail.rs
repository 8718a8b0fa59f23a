//! Sends mail, and acknowledges it.

use super::correction::require_not_retired;
use super::transaction::{Effect, EventBatch, Transaction, WriteResult, run_transaction};
use crate::model::event::Event;
use crate::model::event_id::{EventId, EventIdPrefix};
use crate::model::event_values::EventKind;
use crate::model::field;
use crate::model::lifecycle::LiveSet;
use crate::model::names::WorkstreamId;
use crate::model::row::{EventRow, RowFlags, collect_ids};
use crate::model::scope::WorkstreamFilter;
use crate::service::query::notices::{NOTICE_LIFETIME_DAYS, is_notice_expired, list_waiting_notices};
use crate::service::query::resolve::resolve_project_for_ids;
use crate::service::workspace::Workspace;
use crate::util::error::{Error, Result};
use crate::util::secrets::SecretPolicy;

pub(crate) fn acknowledge_mail(
    workspace: &Workspace,
    ids: &[String],
    project: Option<&str>,
) -> Result<WriteResult> {
    let prefixes = EventIdPrefix::parse_all(ids)?;
    let project_key = resolve_project_for_ids(workspace, &prefixes, project)?;
    run_transaction(workspace, project_key, SecretPolicy::Reject, |transaction| {
        build_acknowledgments(transaction, &prefixes)
    })
}

fn build_acknowledgments(transaction: &Transaction, prefixes: &[EventIdPrefix]) -> Result<EventBatch> {
    let rows = transaction.resolve_targets(prefixes)?;
    let mut events = Vec::new();
    for row in &rows {
        if row.has_flag(RowFlags::IS_MAIL) && row.has_flag(RowFlags::IS_LISTED_IN_RETIRES) {
            require_not_retired(transaction.get_ledger()?, row)?;
        }
        if row.has_flag(RowFlags::IS_NOTICE) {
            events.push(build_notice_acknowledgment(transaction, row)?);
            continue;
        }
        if !row.is_in_set(LiveSet::UnacknowledgedMail) {
            let reason =
                if row.has_flag(RowFlags::IS_MAIL) { "has already been acknowledged" } else { "is not mail" };
            return Err(
                Error::new_usage(format!("{} {reason}", row.id)).with_hint("`director inbox` lists the mail")
            );
        }
        events.push(build_acknowledgment(transaction, row.id, "acknowledged"));
    }
    Ok(EventBatch { events, affected_events: transaction.read_affected_events(Effect::Acknowledged, &rows)? })
}

/// Builds the note that removes a notice from the inbox of the writer's workstream only.
fn build_notice_acknowledgment(transaction: &Transaction, notice: &EventRow) -> Result<Event> {
    let workstream_id = transaction.get_workstream_id();
    let mut recipients = WorkstreamFilter::All;
    if !workstream_id.is_house() {
        recipients = WorkstreamFilter::Only(transaction.get_own_workstream_ids().to_vec());
    }
    let ledger = transaction.get_ledger()?;
    let now = transaction.get_workspace().get_clock().get_unix_seconds();
    if !collect_ids(&list_waiting_notices(ledger, &recipients, now)?).contains(&notice.id) {
        let reason = if is_notice_expired(notice.id, now) {
            format!("expired after {NOTICE_LIFETIME_DAYS} days")
        } else if recipients.get_ids().contains(ledger.get_workstream_id(notice)) {
            format!("was sent by {workstream_id}")
        } else {
            format!("has already been acknowledged by {workstream_id}")
        };
        return Err(Error::new_usage(format!("{} {reason}", notice.id))
            .with_hint(format!("`director retract {} --why TEXT` removes it from every inbox", notice.id)));
    }
    let mut note = transaction.create_event(EventKind::Note, [notice.id]);
    note.body = format!("acknowledged {}", notice.id);
    note.set_field(field::ACKS_NOTICE, notice.id.to_string());
    Ok(note)
}

/// Builds the note that removes `mail_id` from the inbox. Its body starts with `action`.
pub(super) fn build_acknowledgment(transaction: &Transaction, mail_id: EventId, action: &str) -> Event {
    let mut note = transaction.create_event(EventKind::Note, [mail_id]);
    note.body = format!("{action} {mail_id}");
    note.set_field(field::ACKS, mail_id.to_string());
    note
}

pub(super) fn build_mail(transaction: &Transaction, recipient: &WorkstreamId, body: &str) -> EventBatch {
    let mut note = transaction.create_event(EventKind::Note, []);
    note.addressed_to = Some(recipient.to_string());
    note.body = body.to_owned();
    note.set_field(field::MAIL, true);
    EventBatch { events: vec![note], affected_events: Vec::new() }
}
