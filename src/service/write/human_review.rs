//! Asks the human to review an agent's write that overrules an answer or has the risk `escalate`.

use itertools::Itertools;

use super::transaction::{Effect, EventBatch, Transaction};
use crate::model::event::{Event, REDACTED_PLACEHOLDER};
use crate::model::event_id::EventId;
use crate::model::event_values::{EventKind, Risk, Status};
use crate::model::field;
use crate::model::lifecycle::LiveSet;
use crate::model::row::EventRow;
use crate::service::workspace::Workspace;
use crate::store::ledger::{FoldedEvent, Ledger};
use crate::util::diagnostics::{Code, Diagnostic, Level};
use crate::util::error::Result;
use crate::util::text::format_headline;

const MAX_QUOTE_CHARS: usize = 300;
/// Keeps the body within its limit.
const MAX_QUOTED_ANSWERS: usize = 15;

/// The body of an escalation that quotes other events.
#[derive(Debug, Default)]
pub(super) struct EscalationText {
    body: String,
    quoted_ids: Vec<EventId>,
}

impl EscalationText {
    pub(super) fn append_text(&mut self, text: &str) {
        self.body.push_str(text);
    }

    /// Appends the start of the event's body, or its id if the event is redacted or may contain a credential.
    pub(super) fn append_quote(&mut self, event: &Event) {
        if event.body == REDACTED_PLACEHOLDER || event.detect_secret().is_some() {
            self.body.push_str(&event.id.to_string());
            return;
        }
        self.body.push_str(&format!("\"{}\"", format_headline(&event.body, MAX_QUOTE_CHARS)));
        self.quoted_ids.push(event.id);
    }

    /// Makes `open_item` an escalation with this body, which only `reply` closes.
    pub(super) fn into_escalation(self, mut open_item: Event) -> Event {
        open_item.risk = Some(Risk::Escalate);
        open_item.status = Some(Status::Open);
        open_item.body = self.body;
        open_item.set_field(field::REQUIRES_REPLY, true);
        if !self.quoted_ids.is_empty() {
            open_item.set_copy_sources(&self.quoted_ids.into_iter().unique().collect_vec());
        }
        open_item
    }
}

/// Adds an escalation to `batch` if the human must review it. Every write passes through here.
pub(super) fn add_review_escalation(transaction: &Transaction, batch: &mut EventBatch) -> Result<()> {
    if !transaction.is_agent_session() {
        return Ok(());
    }
    let requested_event = &batch.events[0];
    let is_escalated_decision = is_new_escalated_decision(batch);
    let answers = list_overruled_answers(transaction, batch)?;
    if answers.is_empty() && !is_escalated_decision {
        return Ok(());
    }

    let mut text = EscalationText::default();
    if requested_event.get_redaction_target().is_some() {
        // A quote would restore the text that the redaction removes.
        let answer_ids = answers.iter().take(MAX_QUOTED_ANSWERS).map(|answer| answer.id).join(", ");
        text.append_text(&format!("An agent redacted your answer {answer_ids}. What applies now?"));
    } else {
        text.append_text("Do you approve ");
        text.append_quote(requested_event);
        text.append_text("?");
        if is_escalated_decision {
            text.append_text(" An agent decided this, with the risk `escalate`.");
        }
        for answer in answers.iter().take(MAX_QUOTED_ANSWERS) {
            append_overruled_answer(&mut text, transaction.get_ledger()?, answer)?;
        }
    }
    if answers.len() > MAX_QUOTED_ANSWERS {
        text.append_text(&format!("\nIt affects {} more answer(s).", answers.len() - MAX_QUOTED_ANSWERS));
    }

    let mut refs = answers.iter().map(|answer| answer.id).collect_vec();
    refs.push(requested_event.id);
    let mut escalation = text.into_escalation(transaction.create_event(EventKind::OpenItem, refs.clone()));
    escalation.refs = refs;
    batch.events.push(escalation);
    Ok(())
}

/// An amendment needs a review if it raises the risk or changes an escalated body, even if it lowers the risk too.
fn is_new_escalated_decision(batch: &EventBatch) -> bool {
    let decision = &batch.events[0];
    if decision.kind != EventKind::Decision {
        return false;
    }
    for affected in &batch.affected_events {
        if affected.effect == Effect::Amended && affected.event.risk == Some(Risk::Escalate) {
            return affected.event.body != decision.body;
        }
    }
    decision.risk == Some(Risk::Escalate)
}

fn append_overruled_answer(text: &mut EscalationText, ledger: &Ledger, answer: &Event) -> Result<()> {
    text.append_text("\nIt retires your answer ");
    text.append_quote(answer);
    if let Some(question) = ledger.find_answered_question(answer)? {
        text.append_text(" to ");
        text.append_quote(&question);
    }
    text.append_text(".");
    Ok(())
}

/// Returns the human's answers that are in force before `batch`, and that it retires or erases.
fn list_overruled_answers(transaction: &Transaction, batch: &EventBatch) -> Result<Vec<Event>> {
    let mut retired_ids = batch.events.iter().flat_map(Event::get_retired_ids).collect_vec();
    let mut overruled_ids = retired_ids.clone();
    for affected in &batch.affected_events {
        let stays_in_force = matches!(affected.effect, Effect::Acknowledged | Effect::AreaRedacted);
        if !stays_in_force && affected.event.kind == EventKind::Decision {
            overruled_ids.push(affected.event.id);
        }
        if affected.effect == Effect::Superseded {
            retired_ids.push(affected.event.id);
        }
    }
    let mut answers = Vec::new();
    for id in overruled_ids {
        let ledger = transaction.get_ledger()?;
        let Some(row) = ledger.find_row(id)? else {
            continue;
        };
        if !row.is_in_set(LiveSet::ActiveDecisions) {
            continue;
        }
        let decision = ledger.read_event(&row)?.event;
        if decision.get_answered_question_id().is_some() {
            answers.push(decision.clone());
        }
        // A promote marker stands for the decisions that it references.
        if decision.is_promote_marker() && retired_ids.contains(&id) {
            for &promoted_id in &decision.refs {
                if let Some(promoted) = ledger.find_event(promoted_id)?
                    && promoted.event.get_answered_question_id().is_some()
                {
                    answers.push(promoted.event);
                }
            }
        }
    }
    Ok(answers.into_iter().unique_by(|answer| answer.id).collect())
}

/// Lists the open escalations that ask the human to approve one of `event_ids`. They quote it.
pub(super) fn list_reviews(ledger: &Ledger, event_ids: &[EventId]) -> Result<Vec<EventRow>> {
    let mut rows = Vec::new();
    for FoldedEvent { row, event } in ledger.read_events(&ledger.get_live_rows(LiveSet::OpenEscalations))? {
        if event.is_reply_required()
            && event.get_field(field::CONFLICT_OF).is_none()
            && event.refs.last().is_some_and(|id| event_ids.contains(id))
        {
            rows.push(row);
        }
    }
    Ok(rows)
}

/// Tells the writer about the escalation that [`add_review_escalation`] added to `batch`, if any.
pub(super) fn report_review_escalation(workspace: &Workspace, batch: &EventBatch) {
    for event in &batch.events[1..] {
        if event.is_reply_required() {
            let message = format!("opened the escalation {}, which asks the human to review this", event.id);
            let notice = Diagnostic::new(Level::Notice, Code::Escalation, message);
            workspace.get_diagnostics().add(notice.with_hint("the answer comes back as mail"));
        }
    }
}
