//! Replaces an entry with a changed version, which keeps everything that the request does not name.

use super::correction::{
    build_companion_marker, build_version_note, check_agent_can_change, conclude_if_oldest, create_version,
    require_entry, require_not_retired,
};
use super::emit::{check_parameter_applies, format_default_body};
use super::paths::{resolve_explicit_paths, validate_root_relative_paths};
use super::transaction::{AffectedEvent, Effect, EventBatch, Transaction, WriteResult, run_transaction};
use super::validation::{validate_body, validate_field};
use crate::model::event::Event;
use crate::model::event_id::EventIdPrefix;
use crate::model::event_values::{EventKind, Risk};
use crate::model::field;
use crate::model::lifecycle::LiveSet;
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::model::row::RowFlags;
use crate::model::scope::Scope;
use crate::service::query::names::resolve_recipient;
use crate::service::query::resolve::{resolve_project_for_ids, resolve_workstream};
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::store::ledger::FoldedEvent;
use crate::store::notifications::list_pending_notifications;
use crate::util::error::{Error, Result};
use crate::util::secrets::{SecretPolicy, detect_secret_in_text};

/// What makes a decision the human's answer.
const ANSWER_FIELDS: [&str; 3] = [field::AUTHOR, field::ANSWERS, field::MAIL];

/// What a relative path in a request starts from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum PathBase {
    /// Outside the project's checkouts, this means `RepoRoot`.
    WorkingDirectory,
    RepoRoot,
}

/// `None` keeps a field. An empty value clears it, except for the body and the workstream.
#[derive(Debug)]
pub(crate) struct AmendRequest<'a> {
    pub(crate) project: Option<&'a str>,
    pub(crate) id: &'a str,
    pub(crate) body: Option<&'a str>,
    pub(crate) area: Option<&'a str>,
    pub(crate) risk: Option<&'a str>,
    /// Replaces all paths.
    pub(crate) paths: Option<&'a [String]>,
    pub(crate) path_base: PathBase,
    /// A workstream's id or branch.
    pub(crate) workstream: Option<&'a str>,
    pub(crate) stage: Option<&'a str>,
    pub(crate) next_action: Option<&'a str>,
    pub(crate) reason: Option<&'a str>,
    pub(crate) secret_policy: SecretPolicy,
}

#[derive(Debug)]
enum Change<T> {
    Keep,
    Clear,
    Set(T),
}

impl<T: Clone> Change<T> {
    fn apply_to(&self, value: &mut Option<T>) {
        match self {
            Self::Keep => {}
            Self::Clear => *value = None,
            Self::Set(new_value) => *value = Some(new_value.clone()),
        }
    }
}

/// A request whose texts are trimmed and within their limits.
#[derive(Debug)]
struct ValidatedAmend {
    body: Option<String>,
    area: Change<String>,
    risk: Change<Risk>,
    paths: Option<Vec<String>>,
    workstream_id: Option<WorkstreamId>,
    stage: Change<String>,
    next_action: Change<String>,
    reason: Option<String>,
}

/// The result's first event is the new version, and its first affected event is the old one.
pub(crate) fn amend_entry(workspace: &Workspace, request: &AmendRequest) -> Result<WriteResult> {
    let prefix = EventIdPrefix::parse(request.id)?;
    let project_key = resolve_project_for_ids(workspace, std::slice::from_ref(&prefix), request.project)?;
    let amend = validate_request(workspace, &project_key, request)?;
    run_transaction(workspace, project_key, request.secret_policy, |transaction| {
        build_amendment(transaction, &prefix, &amend)
    })
}

fn validate_request(
    workspace: &Workspace,
    project_key: &ProjectKey,
    request: &AmendRequest,
) -> Result<ValidatedAmend> {
    let is_in_checkout = workspace.get_checkout_for_project(project_key).is_some();
    let paths = match request.paths {
        None => None,
        Some(inputs) if is_in_checkout && request.path_base == PathBase::WorkingDirectory => {
            Some(resolve_explicit_paths(workspace, project_key, inputs)?)
        }
        Some(inputs) => Some(validate_root_relative_paths(inputs)?),
    };
    let mut workstream_id = None;
    if let Some(name) = request.workstream {
        let id = resolve_recipient(workspace, project_key, name.trim())?;
        let scope = Scope::Project(project_key.clone());
        workstream_id = Some(resolve_workstream(workspace, &HubSnapshot::open(workspace), &id, &scope)?.id);
    }
    Ok(ValidatedAmend {
        body: request.body.map(validate_body).transpose()?,
        area: parse_text_change("area", request.area)?,
        risk: parse_risk_change(request.risk)?,
        paths,
        workstream_id,
        stage: parse_text_change("stage", request.stage)?,
        next_action: parse_text_change("next", request.next_action)?,
        reason: validate_field("why", request.reason)?,
    })
}

fn parse_text_change(parameter: &'static str, value: Option<&str>) -> Result<Change<String>> {
    match validate_field(parameter, value)? {
        Some(text) => Ok(Change::Set(text)),
        None if value.is_some() => Ok(Change::Clear),
        None => Ok(Change::Keep),
    }
}

fn parse_risk_change(name: Option<&str>) -> Result<Change<Risk>> {
    match name {
        None => Ok(Change::Keep),
        Some("") => Ok(Change::Clear),
        Some(name @ ("low" | "escalate")) => Ok(Change::Set(Risk::from(name))),
        Some(name) => Err(Error::new_invalid_parameter("risk", format!("invalid value {name:?}"))
            .with_hint("the values are: low, escalate, or empty for none")),
    }
}

fn build_amendment(
    transaction: &Transaction,
    prefix: &EventIdPrefix,
    amend: &ValidatedAmend,
) -> Result<EventBatch> {
    let ledger = transaction.get_ledger()?;
    let target = ledger.read_event(&transaction.resolve_target(prefix)?)?;
    require_entry(&target.event)?;
    require_not_retired(ledger, &target.row)?;
    check_agent_can_change(transaction, &target.event)?;
    check_changes_apply(amend, target.event.kind)?;

    let workstream_id = amend.workstream_id.as_ref().unwrap_or(&target.event.workstream_id);
    let mut version = create_version(transaction, &target, workstream_id)?;
    apply_changes(amend, &mut version)?;
    if has_same_content(&version, &target.event) {
        return Err(Error::new_usage(format!("this would not change {}", target.row.id))
            .with_hint("give a new body, area, risk, path, workstream, stage or next action"));
    }
    version.set_retired_ids(&[target.row.id]);
    if target.event.is_from_human() && transaction.is_agent_session() {
        // The result is the agent's own decision, which supersedes the answer and goes to the human for review.
        for name in ANSWER_FIELDS {
            version.remove_field(name);
        }
        version.addressed_to = None;
    } else {
        version.set_field(field::AMENDS, target.row.id.to_string());
    }
    if version.is_escalation() && is_question_notified(transaction, &target.event, &version) {
        version.set_field(field::DUPLICATE_OF, target.row.id.to_string());
    }

    let companions = build_companions(transaction, &target, &version, amend.reason.as_deref())?;
    Ok(EventBatch {
        events: [vec![version], companions].concat(),
        affected_events: vec![AffectedEvent { effect: Effect::Amended, event: target.event }],
    })
}

fn check_changes_apply(amend: &ValidatedAmend, kind: EventKind) -> Result<()> {
    if matches!(amend.risk, Change::Set(_)) {
        check_parameter_applies("risk", kind, &[EventKind::Decision, EventKind::OpenItem])?;
    }
    if matches!(amend.stage, Change::Set(_)) {
        check_parameter_applies("stage", kind, &[EventKind::Handoff])?;
    }
    if matches!(amend.next_action, Change::Set(_)) {
        check_parameter_applies("next", kind, &[EventKind::Handoff])?;
    }
    Ok(())
}

fn apply_changes(amend: &ValidatedAmend, version: &mut Event) -> Result<()> {
    let old_texts: Vec<String> = version.iter_text_fields().map(str::to_owned).collect();
    let has_default_body = version.kind == EventKind::Handoff && version.body == get_default_body(version);
    amend.area.apply_to(&mut version.area);
    amend.risk.apply_to(&mut version.risk);
    apply_field_change(version, field::STAGE, &amend.stage);
    apply_field_change(version, field::NEXT, &amend.next_action);
    if let Some(paths) = &amend.paths {
        version.remove_field(field::PATHS);
        version.set_paths(paths);
    }
    if let Some(body) = &amend.body {
        version.body.clone_from(body);
    } else if has_default_body {
        version.body = validate_body(&get_default_body(version))?;
    }
    if version.is_secret_allowed() && has_new_secret(version, &old_texts) {
        // The earlier writer's declaration covers only the text of that time.
        version.remove_field(field::ALLOW_SECRET);
    }
    Ok(())
}

fn apply_field_change(event: &mut Event, name: &str, change: &Change<String>) {
    match change {
        Change::Keep => {}
        Change::Clear => event.remove_field(name),
        Change::Set(text) => event.set_field(name, text.as_str()),
    }
}

fn get_default_body(handoff: &Event) -> String {
    format_default_body(handoff.get_text_field(field::STAGE), handoff.get_text_field(field::NEXT))
}

fn has_new_secret(version: &Event, old_texts: &[String]) -> bool {
    for text in version.iter_text_fields() {
        if !old_texts.iter().any(|old_text| old_text == text) && detect_secret_in_text(text).is_some() {
            return true;
        }
    }
    false
}

/// Compares the fields that an amendment can change.
pub(super) fn has_same_content(left: &Event, right: &Event) -> bool {
    left.body == right.body
        && left.area == right.area
        && left.risk == right.risk
        && left.workstream_id == right.workstream_id
        && left.list_paths() == right.list_paths()
        && left.get_text_field(field::STAGE) == right.get_text_field(field::STAGE)
        && left.get_text_field(field::NEXT) == right.get_text_field(field::NEXT)
}

/// A notification that is still pending is dropped with the old version, so the new one needs its own.
fn is_question_notified(transaction: &Transaction, old_version: &Event, new_version: &Event) -> bool {
    if !old_version.is_escalation() || old_version.body != new_version.body {
        return false;
    }
    let pending_notifications = list_pending_notifications(transaction.get_workspace().get_hub());
    !pending_notifications.iter().any(|notification| notification.event_id == old_version.id)
}

fn build_companions(
    transaction: &Transaction,
    target: &FoldedEvent,
    version: &Event,
    reason: Option<&str>,
) -> Result<Vec<Event>> {
    let row = &target.row;
    let mut note = build_version_note(transaction, "amended", row.id, version.id, reason);
    if row.is_in_set(LiveSet::UnacknowledgedMail) || row.has_flag(RowFlags::IS_NOTICE) {
        // This removes the old version from the inbox of readers that ignore `retires`.
        note.set_field(field::ACKS, row.id.to_string());
    } else if version.is_mail() && version.body == target.event.body {
        // The recipient has already acknowledged this text.
        note.set_field(field::ACKS, version.id.to_string());
    }
    if version.kind == EventKind::Handoff && version.workstream_id != target.event.workstream_id {
        conclude_if_oldest(transaction, &mut note, row)?;
    }
    let mut events = vec![note];
    if version.kind == EventKind::OpenItem {
        events.push(build_companion_marker(transaction, "amended", row.id, version.id));
    }
    Ok(events)
}
