//! Pins and unpins decisions.

use super::transaction::{Effect, EventBatch, Transaction, WriteResult, run_transaction};
use super::validation::require_kind;
use crate::model::event_id::EventIdPrefix;
use crate::model::event_values::EventKind;
use crate::model::field;
use crate::model::row::EventRow;
use crate::service::query::resolve::resolve_project_for_ids;
use crate::service::workspace::Workspace;
use crate::util::error::{Error, Result};
use crate::util::secrets::SecretPolicy;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum PinAction {
    Pin,
    Unpin,
}

pub(crate) fn change_pins(
    workspace: &Workspace,
    action: PinAction,
    ids: &[String],
    project: Option<&str>,
) -> Result<WriteResult> {
    let prefixes = EventIdPrefix::parse_all(ids)?;
    let project_key = resolve_project_for_ids(workspace, &prefixes, project)?;
    run_transaction(workspace, project_key, SecretPolicy::Reject, |transaction| {
        build_pin_notes(transaction, action, &prefixes)
    })
}

fn build_pin_notes(
    transaction: &Transaction,
    action: PinAction,
    prefixes: &[EventIdPrefix],
) -> Result<EventBatch> {
    let (verb, field_name, effect) = match action {
        PinAction::Pin => ("pinned", field::PINS, Effect::Pinned),
        PinAction::Unpin => ("unpinned", field::UNPINS, Effect::Unpinned),
    };
    let rows = transaction.resolve_targets(prefixes)?;
    // The note with the highest id counts, so this one must follow the others even if the clock went back.
    let last_note_id = transaction.get_ledger()?.get_summary().last_pin_note_id;
    let mut events = Vec::new();
    for row in &rows {
        check_target(row, action)?;
        let mut note = transaction.create_event(EventKind::Note, last_note_id);
        note.body = format!("{verb} {}", row.id);
        note.set_field(field_name, row.id.to_string());
        events.push(note);
    }
    Ok(EventBatch { events, affected_events: transaction.read_affected_events(effect, &rows)? })
}

fn check_target(row: &EventRow, action: PinAction) -> Result<()> {
    require_kind(row, EventKind::Decision, "only a decision can be pinned")?;
    if let Some(retiring_id) = row.get_retired_by() {
        let message = format!("{} was {} by {retiring_id}", row.id, row.get_lifecycle().as_str());
        return Err(Error::new_usage(message).with_hint(format!(
            "name an active decision; `director why {}` shows what replaced it",
            row.id
        )));
    }
    let reason = match action {
        PinAction::Pin if row.is_pinned() => "is already pinned",
        PinAction::Unpin if !row.is_pinned() => "is not pinned",
        _ => return Ok(()),
    };
    Err(Error::new_usage(format!("{} {reason}", row.id))
        .with_hint("`director open` lists the pinned decisions"))
}
