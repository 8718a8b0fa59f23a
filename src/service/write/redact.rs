//! Records the notes that remove the text of an event, of its originals and of their copies.

use super::copies::CopyGraph;
use super::erase::build_redaction_note;
use super::transaction::{AffectedEvent, Effect, EventBatch, Transaction, WriteResult, run_transaction};
use super::validation::validate_field;
use crate::model::event::Event;
use crate::model::event_id::{EventId, EventIdPrefix};
use crate::model::event_values::EventKind;
use crate::service::project::forwarding::complete_merges;
use crate::service::query::resolve::resolve_project_for_ids;
use crate::service::sync::purge::{
    HistoryPolicy, finish_redaction, purge_remote_history, require_remote_to_purge,
};
use crate::service::workspace::Workspace;
use crate::store::ledger::Ledger;
use crate::util::diagnostics::Code;
use crate::util::error::Result;
use crate::util::secrets::SecretPolicy;

#[derive(Debug)]
pub(crate) struct RedactRequest<'a> {
    pub(crate) project: Option<&'a str>,
    pub(crate) id: &'a str,
    pub(crate) reason: Option<&'a str>,
    pub(crate) history_policy: HistoryPolicy,
}

pub(crate) fn redact_event(workspace: &Workspace, request: &RedactRequest) -> Result<WriteResult> {
    let prefix = EventIdPrefix::parse(request.id)?;
    let reason = validate_field("why", request.reason)?;
    if request.history_policy == HistoryPolicy::Purge {
        require_remote_to_purge(workspace)?;
    }
    let project_key = resolve_project_for_ids(workspace, std::slice::from_ref(&prefix), request.project)?;
    let result = run_transaction(workspace, project_key, SecretPolicy::Reject, |transaction| {
        build_redactions(transaction, &prefix, reason.as_deref())
    })?;

    // The redaction is recorded, so a failure from here on must not hide its result.
    let diagnostics = workspace.get_diagnostics();
    if !result.is_pending
        && let Err(error) = complete_merges(workspace, &result.project_key)
    {
        diagnostics.add_error(Code::Redaction, &error);
    }
    let redacted_ids: Vec<_> = result.batch.events.iter().filter_map(Event::get_redaction_target).collect();
    if let Err(error) = finish_redaction(workspace, &result, &redacted_ids, request.history_policy) {
        diagnostics.add_error(Code::Redaction, &error);
    }
    if request.history_policy == HistoryPolicy::Purge
        && let Err(error) = purge_remote_history(workspace)
    {
        diagnostics.add_error(Code::Redaction, &error);
    }
    Ok(result)
}

fn build_redactions(
    transaction: &Transaction,
    prefix: &EventIdPrefix,
    reason: Option<&str>,
) -> Result<EventBatch> {
    let ledger = transaction.get_ledger()?;
    let named_id = transaction.resolve_target(prefix)?.id;
    let graph = CopyGraph::load(ledger)?;
    let mut other_ids = graph.find_copies(graph.find_sources(named_id));
    other_ids.remove(&named_id);

    let mut batch = EventBatch { events: Vec::new(), affected_events: Vec::new() };
    for id in std::iter::once(named_id).chain(other_ids) {
        let note = transaction.create_event(EventKind::Note, [id]);
        batch.events.push(build_redaction_note(note, id, reason));
        batch.affected_events.extend(read_affected_event(ledger, id, Effect::Redacted)?);
        for &answer_id in graph.get_answers_with_area(id) {
            batch.affected_events.extend(read_affected_event(ledger, answer_id, Effect::AreaRedacted)?);
        }
    }
    Ok(batch)
}

/// Returns the event as it will be after `effect`, or `None` if it has not reached this hub.
fn read_affected_event(ledger: &Ledger, id: EventId, effect: Effect) -> Result<Option<AffectedEvent>> {
    let Some(folded_event) = ledger.find_event(id)? else {
        return Ok(None);
    };
    let mut event = folded_event.event;
    if effect == Effect::Redacted {
        event.redact_text();
    } else {
        event.area = None;
    }
    Ok(Some(AffectedEvent { effect, event }))
}
