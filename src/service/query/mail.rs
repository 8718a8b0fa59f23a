//! The inbox.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::notices::list_waiting_notices;
use super::response::{EventResponse, InboxResponse};
use super::workstream_status::Liveness;
use super::workstreams::list_selected_workstreams;
use crate::model::event::{ALL_RECIPIENTS, Event};
use crate::model::lifecycle::LiveSet;
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::model::row::EventRow;
use crate::model::scope::{Scope, WorkstreamFilter};
use crate::service::snapshot::HubSnapshot;
use crate::util::error::Result;

/// Lists the project's mail for `recipients`. Mail to a workstream that cannot read it goes to everyone.
pub(crate) fn list_unacknowledged_mail(
    snapshot: &HubSnapshot,
    project_key: &ProjectKey,
    recipients: &WorkstreamFilter,
) -> Result<Vec<EventRow>> {
    let ledger = snapshot.get_ledger(project_key)?;
    let mut all_mail = ledger.read_events(&ledger.get_live_rows(LiveSet::UnacknowledgedMail))?;
    let other_recipients: Vec<WorkstreamId> =
        all_mail.iter().filter_map(|mail| get_other_recipient(&mail.event, recipients)).unique().collect();
    if !other_recipients.is_empty() {
        let mut readers = list_selected_workstreams(snapshot, project_key, other_recipients)?;
        readers.retain(|reader| reader.liveness != Liveness::Gone && !reader.id.is_house());
        all_mail.retain(|mail| match get_other_recipient(&mail.event, recipients) {
            Some(recipient) => !readers.iter().any(|reader| reader.has_id(&recipient)),
            None => true,
        });
    }
    let mut rows = list_waiting_notices(&ledger, recipients, snapshot.get_unix_seconds())?;
    rows.extend(all_mail.iter().map(|mail| mail.row));
    rows.sort_by_key(|row| row.id);
    Ok(rows)
}

/// Returns the recipient of `mail`, unless it is `all` or one of `recipients`.
fn get_other_recipient(mail: &Event, recipients: &WorkstreamFilter) -> Option<WorkstreamId> {
    let recipient = WorkstreamId::new(mail.addressed_to.as_deref()?);
    if recipient.as_str() == ALL_RECIPIENTS || recipients.matches(&recipient) {
        return None;
    }
    Some(recipient)
}

/// Returns the human's unacknowledged answers, by the workstream that asked.
pub(super) fn group_waiting_answers(
    snapshot: &HubSnapshot,
    scope: &Scope,
) -> Result<BTreeMap<WorkstreamId, Vec<EventResponse>>> {
    let mut answers_by_recipient: BTreeMap<WorkstreamId, Vec<EventResponse>> = BTreeMap::new();
    for project in snapshot.get_ledgers(scope)? {
        let ledger = &project.ledger;
        for mail in ledger.read_events(&ledger.get_live_rows(LiveSet::UnacknowledgedMail))? {
            if mail.event.is_from_human()
                && let Some(recipient) = &mail.event.addressed_to
            {
                let answers = answers_by_recipient.entry(WorkstreamId::new(recipient)).or_default();
                answers.push(EventResponse::new_with_project(&project, mail)?);
            }
        }
    }
    Ok(answers_by_recipient)
}

pub(crate) fn build_inbox_response(
    snapshot: &HubSnapshot,
    scope: &Scope,
    recipients: &WorkstreamFilter,
) -> Result<InboxResponse> {
    let mut mail = Vec::new();
    for project in snapshot.get_ledgers(scope)? {
        let rows = list_unacknowledged_mail(snapshot, &project.project_key, recipients)?;
        mail.extend(EventResponse::from_rows_with_project(&project, &rows)?);
    }
    Ok(InboxResponse { mail })
}
