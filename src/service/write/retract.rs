//! Removes a wrong entry from every live view. History keeps it.

use super::correction::{
    build_companion_marker, build_retraction_note, check_agent_can_change, conclude_if_oldest, require_entry,
    require_not_retired,
};
use super::human_review::list_reviews;
use super::lineage::list_amended_ids;
use super::mail::build_acknowledgment;
use super::open_items::check_resolvable;
use super::transaction::{Effect, EventBatch, Transaction, WriteResult, run_transaction};
use super::validation::validate_field;
use crate::model::event::Event;
use crate::model::event_id::EventIdPrefix;
use crate::model::event_values::EventKind;
use crate::model::field;
use crate::model::lifecycle::LiveSet;
use crate::model::row::{EventRow, RowFlags};
use crate::service::query::resolve::resolve_project_for_ids;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::store::ledger::FoldedEvent;
use crate::util::diagnostics::{Code, Diagnostic, Level};
use crate::util::error::{Error, Result};
use crate::util::secrets::SecretPolicy;

#[derive(Debug)]
pub(crate) struct RetractRequest<'a> {
    pub(crate) project: Option<&'a str>,
    pub(crate) id: &'a str,
    /// Must not be blank.
    pub(crate) reason: &'a str,
    pub(crate) secret_policy: SecretPolicy,
}

/// The result's first event is the retraction note, and its first affected event is the entry.
pub(crate) fn retract_entry(workspace: &Workspace, request: &RetractRequest) -> Result<WriteResult> {
    let prefix = EventIdPrefix::parse(request.id)?;
    let Some(reason) = validate_field("why", Some(request.reason))? else {
        return Err(Error::new_invalid_parameter("why", "the reason is empty")
            .with_hint("say what is wrong with the entry"));
    };
    let project_key = resolve_project_for_ids(workspace, std::slice::from_ref(&prefix), request.project)?;
    let result = run_transaction(workspace, project_key, request.secret_policy, |transaction| {
        build_retraction(transaction, &prefix, &reason)
    })?;
    workspace.get_diagnostics().ignore_failure(report_retired_predecessors(workspace, &result));
    Ok(result)
}

fn build_retraction(transaction: &Transaction, prefix: &EventIdPrefix, reason: &str) -> Result<EventBatch> {
    let ledger = transaction.get_ledger()?;
    let target = ledger.read_event(&transaction.resolve_target(prefix)?)?;
    check_retractable(transaction, &target)?;
    let row = target.row;
    let mut version_ids = list_amended_ids(ledger, &target.event)?;
    version_ids.push(row.id);

    let mut review_rows = Vec::new();
    if !transaction.is_agent_session() {
        review_rows = list_reviews(ledger, &version_ids)?;
    }
    let mut note = build_retraction_note(transaction, &row, &review_rows, reason);
    let retracted_rows = [vec![row], review_rows].concat();
    if row.get_kind() == EventKind::Handoff {
        conclude_if_oldest(transaction, &mut note, &row)?;
    }

    let note_id = note.id;
    let mut events = vec![note];
    for retracted_row in &retracted_rows {
        if retracted_row.get_kind() == EventKind::OpenItem {
            events.push(build_companion_marker(transaction, "retracted", retracted_row.id, note_id));
        }
    }
    // The inbox shows a reply together with its question.
    for mail in ledger.read_events(&ledger.get_live_rows(LiveSet::UnacknowledgedMail))? {
        if mail.event.kind == EventKind::Note
            && mail.event.get_id_field(field::ANSWERS).is_some_and(|id| version_ids.contains(&id))
        {
            events.push(build_acknowledgment(transaction, mail.row.id, "withdrew"));
        }
    }
    let affected_events = transaction.read_affected_events(Effect::Retracted, &retracted_rows)?;
    Ok(EventBatch { events, affected_events })
}

fn check_retractable(transaction: &Transaction, target: &FoldedEvent) -> Result<()> {
    let FoldedEvent { row, event } = target;
    require_entry(event)?;
    require_not_retired(transaction.get_ledger()?, row)?;
    check_resolvable(event)?;
    check_agent_can_change(transaction, event)?;
    if row.is_pinned() && transaction.is_agent_session() {
        return Err(Error::new_usage(format!(
            "an agent's session cannot retract the pinned decision {}",
            row.id
        ))
        .with_hint("amend or supersede it, which keeps the pin, or ask the human to retract it"));
    }
    Ok(())
}

/// A retraction revives nothing, so this tells the writer how to restore what the entry had retired.
fn report_retired_predecessors(workspace: &Workspace, result: &WriteResult) -> Result<()> {
    let entry = &result.batch.affected_events[0].event;
    if entry.refs.is_empty() {
        return Ok(());
    }
    let ledger = HubSnapshot::open(workspace).get_ledger(&result.project_key)?;
    for &id in &entry.refs {
        if let Some(row) = ledger.find_row(id)?
            && is_restorable_predecessor(&row, entry)
        {
            let message = format!("{id} stays {}", row.get_lifecycle().as_str());
            let notice = Diagnostic::new(Level::Notice, Code::Correction, message);
            workspace.get_diagnostics().add(notice.with_hint(format!("`director reopen {id}` restores it")));
        }
    }
    Ok(())
}

fn is_restorable_predecessor(row: &EventRow, entry: &Event) -> bool {
    let is_earlier_version = entry.get_previous_version_id() == Some(row.id);
    row.get_retired_by() == Some(entry.id)
        && !is_earlier_version
        && !row.has_flag(RowFlags::IS_PROMOTE_MARKER)
}
