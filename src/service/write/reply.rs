//! Records the human's answer to a question, and closes the question unless the reply asks back.

use super::lineage::{
    find_last_amendment, find_original_id, list_answers_to_question, list_retracted_answer_ids,
};
use super::mail::build_mail;
use super::open_items::require_open_item;
use super::transaction::{Effect, EventBatch, Transaction, WriteResult, run_transaction};
use super::validation::validate_body;
use crate::model::event::Event;
use crate::model::event_id::{EventId, EventIdPrefix};
use crate::model::event_values::EventKind;
use crate::model::field;
use crate::model::names::WorkstreamId;
use crate::model::row::collect_ids;
use crate::service::query::resolve::resolve_project_for_ids;
use crate::service::workspace::Workspace;
use crate::store::fleet::workstreams::read_workstream;
use crate::store::ledger::FoldedEvent;
use crate::store::project::merges::has_same_ledger;
use crate::util::diagnostics::Code;
use crate::util::error::{Error, Result};
use crate::util::secrets::SecretPolicy;

#[derive(Debug)]
pub(crate) struct ReplyRequest<'a> {
    pub(crate) project: Option<&'a str>,
    pub(crate) question_id: &'a str,
    pub(crate) body: &'a str,
    /// Whether the reply is only mail to the asker, which leaves the question open.
    pub(crate) keep_open: bool,
    pub(crate) secret_policy: SecretPolicy,
}

pub(crate) fn answer_question(workspace: &Workspace, request: &ReplyRequest) -> Result<WriteResult> {
    let prefix = EventIdPrefix::parse(request.question_id)?;
    if workspace.get_agent_session_id().is_some() {
        return Err(Error::new_usage(
            "an agent's session cannot reply, since a reply is the human's own answer",
        )
        .with_hint(format!("the human runs `director reply {prefix} TEXT` in a terminal outside the session"))
        .with_hint("to record what the human said in the session, emit a decision and resolve the item"));
    }
    let body = validate_body(request.body)?;
    let project_key = resolve_project_for_ids(workspace, std::slice::from_ref(&prefix), request.project)?;
    let result = run_transaction(workspace, project_key, request.secret_policy, |transaction| {
        let question = find_question(transaction, &prefix)?;
        if request.keep_open {
            return build_follow_up(transaction, &question, &body);
        }
        build_answer(transaction, &question, &body)
    })?;
    if let Err(error) = mail_asker_in_own_project(workspace, &result) {
        let error = error.with_context("the answer was recorded, but the asker's own project got no mail");
        workspace.get_diagnostics().add_error(Code::Mail, &error);
    }
    Ok(result)
}

/// The asker can amend a question while the human reads it.
struct Question {
    /// The version that the human named. The reply is shown with this text.
    named_version: Event,
    open_version: FoldedEvent,
}

fn find_question(transaction: &Transaction, prefix: &EventIdPrefix) -> Result<Question> {
    let ledger = transaction.get_ledger()?;
    let named_row = transaction.resolve_target(prefix)?;
    let open_row = find_last_amendment(ledger, named_row)?;
    require_open_item(ledger, &open_row)?;
    Ok(Question {
        named_version: ledger.read_event(&named_row)?.event,
        open_version: ledger.read_event(&open_row)?,
    })
}

fn create_reply(
    transaction: &Transaction,
    kind: EventKind,
    question: &Question,
    earlier_ids: &[EventId],
    body: &str,
) -> Event {
    let earlier_ids = earlier_ids.iter().copied().chain([question.open_version.row.id]);
    let mut reply = transaction.create_event(kind, earlier_ids);
    reply.addressed_to = Some(question.open_version.event.workstream_id.to_string());
    reply.body = body.to_owned();
    reply.set_field(field::ANSWERS, question.named_version.id.to_string());
    reply.set_field(field::AUTHOR, "human");
    reply.set_field(field::MAIL, true);
    reply
}

/// Only a decision closes the question that it answers, so this is a note.
fn build_follow_up(transaction: &Transaction, question: &Question, body: &str) -> Result<EventBatch> {
    Ok(EventBatch {
        events: vec![create_reply(transaction, EventKind::Note, question, &[], body)],
        affected_events: transaction.read_affected_events(Effect::AskedBack, &[question.open_version.row])?,
    })
}

fn build_answer(transaction: &Transaction, question: &Question, body: &str) -> Result<EventBatch> {
    let ledger = transaction.get_ledger()?;
    let question_row = question.open_version.row;

    // The answer to a question that was asked again supersedes the earlier answers.
    let mut old_answers = Vec::new();
    let mut refs = vec![question_row.id];
    if find_original_id(ledger, &question.open_version.event)? != question_row.id {
        old_answers = list_answers_to_question(ledger, &question.open_version.event)?;
        refs.extend(collect_ids(&old_answers));
        // To readers that ignore `retires`, these are still in force.
        refs.extend(list_retracted_answer_ids(ledger, &question.open_version.event)?);
    }
    let mut answer = create_reply(transaction, EventKind::Decision, question, &refs, body);
    answer.area.clone_from(&question.named_version.area);
    answer.refs = refs;

    // The answer closes the named version by itself. Go Director and a later version need this marker.
    let marker_body = format!("answered in {}", answer.id);
    let marker = transaction.create_close_marker(vec![question_row.id], Some(answer.id), marker_body);

    let mut affected_events = transaction.read_affected_events(Effect::Closed, &[question_row])?;
    affected_events.extend(transaction.read_affected_events(Effect::Superseded, &old_answers)?);
    Ok(EventBatch { events: vec![answer, marker], affected_events })
}

/// A session reads only its own project's mail, so one that asked in another project gets a pointer.
fn mail_asker_in_own_project(workspace: &Workspace, result: &WriteResult) -> Result<()> {
    let hub = workspace.get_hub();
    let answer = &result.batch.events[0];
    let asker_id = WorkstreamId::new(answer.addressed_to.clone().unwrap_or_default());
    if let Some(asker) = read_workstream(hub, &asker_id)
        && let Some(asker_project) = asker.project_key
        && !has_same_ledger(hub, &asker_project, &result.project_key)
        && hub.has_project(&asker_project)
    {
        let verb = if answer.kind == EventKind::Decision { "answered" } else { "asked back about" };
        let body = format!(
            "The human has {verb} your question in {}. Read it with `director why {}`",
            result.project_key, answer.id
        );
        run_transaction(workspace, asker_project, SecretPolicy::Reject, |transaction| {
            Ok(build_mail(transaction, &asker_id, &body))
        })?;
    }
    Ok(())
}
