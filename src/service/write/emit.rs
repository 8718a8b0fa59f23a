//! Records a decision, an open item, a handoff or a note.

use itertools::Itertools;

use super::duplicates::build_open_item_batch;
use super::handoff::{build_handoff, build_note};
use super::paths::{infer_paths, resolve_explicit_paths};
use super::transaction::{Effect, EventBatch, Transaction, WriteResult, run_transaction};
use super::validation::{require_kind, validate_body, validate_field};
use crate::model::event::{ALL_RECIPIENTS, EACH_RECIPIENT};
use crate::model::event_id::EventIdPrefix;
use crate::model::event_values::{EventKind, Risk, Status};
use crate::model::field;
use crate::model::lifecycle::LiveSet;
use crate::model::names::ProjectKey;
use crate::model::row::{EventRow, collect_ids};
use crate::model::scope::Scope;
use crate::service::query::names::resolve_recipient;
use crate::service::query::resolve::{resolve_project, resolve_workstream};
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::util::diagnostics::Code;
use crate::util::error::{Error, Result};
use crate::util::secrets::SecretPolicy;

#[derive(Debug)]
pub(crate) struct EmitRequest<'a> {
    pub(crate) project: Option<&'a str>,
    pub(crate) kind: EventKind,
    /// Optional on a handoff that has a stage or a next action.
    pub(crate) body: Option<&'a str>,
    pub(crate) area: Option<&'a str>,
    pub(crate) risk: Option<Risk>,
    pub(crate) recipient: Option<&'a str>,
    pub(crate) stage: Option<&'a str>,
    pub(crate) next_action: Option<&'a str>,
    /// Absolute, or relative to the working directory. Inferred if there are none.
    pub(crate) paths: &'a [String],
    pub(crate) refs: &'a [String],
    pub(crate) cited_ids: &'a [String],
    pub(crate) concluded_ids: &'a [String],
    pub(crate) is_pinned: bool,
    pub(crate) secret_policy: SecretPolicy,
}

/// A request whose texts are trimmed and within their limits.
struct ValidatedEmit {
    kind: EventKind,
    body: String,
    area: Option<String>,
    risk: Option<Risk>,
    recipient: Option<String>,
    stage: Option<String>,
    next_action: Option<String>,
    refs: Vec<EventIdPrefix>,
    cited_ids: Vec<EventIdPrefix>,
    concluded_ids: Vec<EventIdPrefix>,
    is_pinned: bool,
}

pub(crate) fn emit_event(workspace: &Workspace, request: &EmitRequest) -> Result<WriteResult> {
    let mut emit = validate_request(request)?;
    let project_key = resolve_project(workspace, request.project)?;
    if let Some(recipient) = &emit.recipient {
        emit.recipient = Some(resolve_recipient(workspace, &project_key, recipient)?);
    }
    let explicit_paths = resolve_explicit_paths(workspace, &project_key, request.paths)?;
    let mut inferred_paths = Vec::new();
    if explicit_paths.is_empty() {
        inferred_paths = infer_paths(workspace, &project_key, &emit.body);
    }
    let result = run_transaction(workspace, project_key, request.secret_policy, |transaction| {
        let mut batch = build_emit_batch(transaction, &emit, &explicit_paths)?;
        // Set last, so that these do not distinguish a repeated open item from the existing one.
        batch.events[0].set_paths(&inferred_paths);
        Ok(batch)
    })?;
    if emit.kind == EventKind::Note
        && let Some(recipient) = &emit.recipient
        && recipient != ALL_RECIPIENTS
        && recipient != EACH_RECIPIENT
    {
        warn_if_recipient_is_unknown(workspace, &result.project_key, recipient);
    }
    Ok(result)
}

fn warn_if_recipient_is_unknown(workspace: &Workspace, project_key: &ProjectKey, recipient: &str) {
    let scope = Scope::Project(project_key.clone());
    if let Err(error) = resolve_workstream(workspace, &HubSnapshot::open(workspace), recipient, &scope) {
        workspace
            .get_diagnostics()
            .add_warning(Code::Mail, &error.with_context("this mail goes to the whole project"));
    }
}

fn validate_request(request: &EmitRequest) -> Result<ValidatedEmit> {
    if request.risk.is_some() {
        check_parameter_applies("risk", request.kind, &[EventKind::Decision, EventKind::OpenItem])?;
    }
    if !request.concluded_ids.is_empty() {
        check_parameter_applies("conclude", request.kind, &[EventKind::Note])?;
    }
    if request.is_pinned {
        check_parameter_applies("pin", request.kind, &[EventKind::Decision])?;
    }
    if request.stage.is_some() {
        check_parameter_applies("stage", request.kind, &[EventKind::Handoff])?;
    }
    if request.next_action.is_some() {
        check_parameter_applies("next", request.kind, &[EventKind::Handoff])?;
    }
    if request.kind != EventKind::Note && request.recipient.map(str::trim) == Some(EACH_RECIPIENT) {
        let message = format!("`each` applies only to the type note, not {}", request.kind.as_str());
        return Err(Error::new_invalid_parameter("to", message)
            .with_hint("record this without a recipient, then send a note that cites it"));
    }
    let stage = validate_field("stage", request.stage)?;
    let next_action = validate_field("next", request.next_action)?;
    let body = match request.body {
        Some(body) => validate_body(body)?,
        None => validate_body(&format_default_body(stage.as_deref(), next_action.as_deref()))?,
    };
    Ok(ValidatedEmit {
        kind: request.kind,
        body,
        area: validate_field("area", request.area)?,
        risk: request.risk.clone(),
        recipient: validate_field("to", request.recipient)?,
        stage,
        next_action,
        refs: EventIdPrefix::parse_all(request.refs)?,
        cited_ids: EventIdPrefix::parse_all(request.cited_ids)?,
        concluded_ids: EventIdPrefix::parse_all(request.concluded_ids)?,
        is_pinned: request.is_pinned,
    })
}

pub(super) fn check_parameter_applies(
    parameter: &'static str,
    kind: EventKind,
    allowed_kinds: &[EventKind],
) -> Result<()> {
    if allowed_kinds.contains(&kind) {
        return Ok(());
    }
    let allowed_names = allowed_kinds.iter().map(|kind| kind.as_str()).join(" or ");
    let message = format!("applies only to the type {allowed_names}, not {}", kind.as_str());
    Err(Error::new_invalid_parameter(parameter, message).with_hint("leave it out, or change the type"))
}

/// Go Director shows only the body of a handoff, so the default body repeats its other fields.
pub(super) fn format_default_body(stage: Option<&str>, next_action: Option<&str>) -> String {
    let mut parts = Vec::new();
    if let Some(stage) = stage {
        parts.push(format!("stage: {stage}"));
    }
    if let Some(next_action) = next_action {
        parts.push(format!("next: {next_action}"));
    }
    parts.join("; ")
}

fn build_emit_batch(transaction: &Transaction, emit: &ValidatedEmit, paths: &[String]) -> Result<EventBatch> {
    for row in transaction.resolve_targets(&emit.concluded_ids)? {
        require_kind(&row, EventKind::Handoff, "only a handoff can be concluded; refs can name any event")?;
    }
    if emit.kind == EventKind::Note {
        check_note_refs(&transaction.resolve_targets(&emit.refs)?)?;
    }
    let targets = transaction.resolve_targets(&[&emit.refs[..], &emit.concluded_ids].concat())?;
    let mut batch = match emit.kind {
        EventKind::Decision => build_decision(transaction, filter_by_kind(&targets, EventKind::Decision))?,
        EventKind::OpenItem => build_open_item(transaction),
        EventKind::Handoff => build_handoff(transaction, &filter_by_kind(&targets, EventKind::Handoff))?,
        EventKind::Note => build_note(transaction, &filter_by_kind(&targets, EventKind::Handoff))?,
    };
    let event = &mut batch.events[0];
    event.body.clone_from(&emit.body);
    event.area.clone_from(&emit.area);
    event.risk.clone_from(&emit.risk);
    event.addressed_to.clone_from(&emit.recipient);
    event.refs.splice(..0, collect_ids(&targets));
    event.set_cited_ids(&collect_ids(&transaction.resolve_targets(&emit.cited_ids)?));
    event.set_paths(paths);
    if emit.is_pinned {
        event.set_field(field::PINNED, true);
    }
    if let Some(stage) = &emit.stage {
        event.set_field(field::STAGE, stage.as_str());
    }
    if let Some(next_action) = &emit.next_action {
        event.set_field(field::NEXT, next_action.as_str());
    }
    if emit.kind == EventKind::Note && emit.recipient.is_some() {
        event.set_field(field::MAIL, true);
    }
    if emit.recipient.as_deref() == Some(EACH_RECIPIENT) {
        event.set_field(field::TO_EACH, true);
    }
    if emit.kind == EventKind::OpenItem {
        return build_open_item_batch(transaction, batch.events.remove(0));
    }
    Ok(batch)
}

/// In the fold, a note concludes each handoff that it references.
fn check_note_refs(referenced_rows: &[EventRow]) -> Result<()> {
    if let Some(handoff) = referenced_rows.iter().find(|row| row.get_kind() == EventKind::Handoff) {
        let message = format!("{} is a handoff, which this note would conclude", handoff.id);
        return Err(Error::new_invalid_parameter("refs", message)
            .with_hint("use --conclude if its work is finished; otherwise use --cites"));
    }
    Ok(())
}

fn filter_by_kind(rows: &[EventRow], kind: EventKind) -> Vec<EventRow> {
    rows.iter().filter(|row| row.get_kind() == kind).copied().collect()
}

fn build_decision(transaction: &Transaction, mut referenced_decisions: Vec<EventRow>) -> Result<EventBatch> {
    let decision = transaction.create_event(EventKind::Decision, collect_ids(&referenced_decisions));
    referenced_decisions.retain(|row| row.is_in_set(LiveSet::ActiveDecisions));
    let affected_events = transaction.read_affected_events(Effect::Superseded, &referenced_decisions)?;
    Ok(EventBatch { events: vec![decision], affected_events })
}

fn build_open_item(transaction: &Transaction) -> EventBatch {
    let mut open_item = transaction.create_event(EventKind::OpenItem, []);
    open_item.status = Some(Status::Open);
    EventBatch { events: vec![open_item], affected_events: Vec::new() }
}
