//! Closes open items, and restores retired entries.

use super::correction::require_not_retired;
use super::restore::build_restoration;
use super::transaction::{Effect, EventBatch, WriteResult, run_transaction};
use super::validation::{require_kind, validate_field};
use crate::model::event::Event;
use crate::model::event_id::EventIdPrefix;
use crate::model::event_values::EventKind;
use crate::model::lifecycle::Lifecycle;
use crate::model::row::{EventRow, collect_ids};
use crate::service::query::resolve::resolve_project_for_ids;
use crate::service::workspace::Workspace;
use crate::store::ledger::Ledger;
use crate::util::error::{Error, Result};
use crate::util::secrets::SecretPolicy;

/// Stored between the text of a reopened item and the reason, and parsed back.
pub(super) const REOPEN_REASON_SEPARATOR: &str = "\n\nReopened: ";

#[derive(Debug)]
pub(crate) struct CloseRequest<'a> {
    pub(crate) project: Option<&'a str>,
    pub(crate) ids: &'a [String],
    pub(crate) reason: Option<&'a str>,
    pub(crate) secret_policy: SecretPolicy,
}

#[derive(Debug)]
pub(crate) struct ReopenRequest<'a> {
    pub(crate) project: Option<&'a str>,
    pub(crate) id: &'a str,
    pub(crate) reason: Option<&'a str>,
    pub(crate) secret_policy: SecretPolicy,
}

pub(crate) fn close_open_items(workspace: &Workspace, request: &CloseRequest) -> Result<WriteResult> {
    let prefixes = EventIdPrefix::parse_all(request.ids)?;
    let reason = validate_field("why", request.reason)?.unwrap_or_default();
    let project_key = resolve_project_for_ids(workspace, &prefixes, request.project)?;
    run_transaction(workspace, project_key, request.secret_policy, |transaction| {
        let items = transaction.resolve_targets(&prefixes)?;
        for item in &items {
            require_open_item(transaction.get_ledger()?, item)?;
        }
        let affected_events = transaction.read_affected_events(Effect::Closed, &items)?;
        for affected in &affected_events {
            check_resolvable(&affected.event)?;
        }
        let marker = transaction.create_close_marker(collect_ids(&items), None, reason.clone());
        Ok(EventBatch { events: vec![marker], affected_events })
    })
}

pub(super) fn check_resolvable(item: &Event) -> Result<()> {
    if item.is_reply_required() {
        return Err(Error::new_usage(format!("{} stays open until the human answers it", item.id))
            .with_hint(format!("the human closes it with `director reply {} TEXT`", item.id)));
    }
    Ok(())
}

pub(super) fn require_open_item(ledger: &Ledger, row: &EventRow) -> Result<()> {
    require_kind(row, EventKind::OpenItem, "`director open-items --all` lists the open items")?;
    if row.get_lifecycle() == Lifecycle::Closed
        && let Some(marker_id) = row.get_retired_by()
    {
        return Err(Error::new_usage(format!("{} is already closed, by {marker_id}", row.id))
            .with_hint(format!("`director reopen {}` opens it again", row.id)));
    }
    require_not_retired(ledger, row)
}

/// Restores a closed item, or any other retired entry, as a copy under a new id.
pub(crate) fn reopen_item(workspace: &Workspace, request: &ReopenRequest) -> Result<WriteResult> {
    let prefix = EventIdPrefix::parse(request.id)?;
    let reason = validate_field("why", request.reason)?;
    let project_key = resolve_project_for_ids(workspace, std::slice::from_ref(&prefix), request.project)?;
    run_transaction(workspace, project_key, request.secret_policy, |transaction| {
        build_restoration(transaction, &prefix, reason.as_deref())
    })
}

/// Compares the kind and the body, without any reasons for reopening.
pub(super) fn has_same_body(left: &Event, right: &Event) -> bool {
    left.kind == right.kind
        && left.body.split(REOPEN_REASON_SEPARATOR).next() == right.body.split(REOPEN_REASON_SEPARATOR).next()
}
