//! `emit`, `resolve` and `ack`. The doc comment of a field is its description in the schema.

use rmcp::schemars::JsonSchema;
use serde::Deserialize;

use super::CallContext;
use super::arguments::{
    ProjectArgument, SecretArgument, create_choice_error, list_event_kind_names, parse_arguments,
    parse_event_kind, reject_stdin_marker,
};
use crate::model::event_values::Risk;
use crate::service::format::write_result::format_write_notices;
use crate::service::write::emit::{EmitRequest, emit_event};
use crate::service::write::mail::acknowledge_mail;
use crate::service::write::open_items::{CloseRequest, close_open_items};
use crate::service::write::transaction::WriteResult;
use crate::util::error::Result;

const RISK_NAMES: [&str; 2] = ["low", "escalate"];

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
pub(super) struct EmitArguments {
    /// The kind of event
    #[serde(rename = "type")]
    #[schemars(extend("enum" = list_event_kind_names()))]
    kind: String,
    /// The text, starting with its point. Optional on a handoff that has `stage` or `next`
    body: Option<String>,
    /// The part of the project that it concerns
    area: Option<String>,
    /// The files or directories that it concerns. Default: the files that the body names
    #[serde(default)]
    paths: Vec<String>,
    /// On a decision or an open item. `escalate` needs the human, whose answer comes back as mail
    #[schemars(extend("enum" = RISK_NAMES))]
    risk: Option<String>,
    /// A workstream, `all`, or `each` if every workstream must acknowledge it. A note with this is mail
    #[serde(rename = "to")]
    recipient: Option<String>,
    /// Ids of events that this names. A decision supersedes decisions; a handoff replaces handoffs
    #[serde(default)]
    refs: Vec<String>,
    /// Ids of events that this refers to, without retiring them
    #[serde(default, rename = "cites")]
    cited_ids: Vec<String>,
    /// On a decision: a rule that every session gets
    #[serde(default, rename = "pin")]
    is_pinned: bool,
    /// On a note: ids of handoffs to conclude, with all older ones of their workstream
    #[serde(default, rename = "conclude")]
    concluded_ids: Vec<String>,
    /// On a handoff: where the project stands. It carries over until it is changed
    stage: Option<String>,
    /// On a handoff: the next action
    #[serde(rename = "next")]
    next_action: Option<String>,
    #[serde(default)]
    project: ProjectArgument,
    #[serde(default)]
    allow_secret: SecretArgument,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
pub(super) struct ResolveArguments {
    /// Open items of one project
    ids: Vec<String>,
    /// The reason, kept in the log
    #[serde(rename = "why")]
    reason: Option<String>,
    #[serde(default)]
    project: ProjectArgument,
    #[serde(default)]
    allow_secret: SecretArgument,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
pub(super) struct AckArguments {
    /// Mail or answers of one project
    ids: Vec<String>,
    #[serde(default)]
    project: ProjectArgument,
}

pub(super) fn run_emit(context: &CallContext) -> Result<String> {
    let arguments: EmitArguments = parse_arguments(&context.call.arguments)?;
    reject_stdin_marker(arguments.body.as_deref())?;
    let request = EmitRequest {
        project: arguments.project.get_project_key(),
        kind: parse_event_kind(&arguments.kind)?,
        body: arguments.body.as_deref(),
        area: arguments.area.as_deref(),
        risk: parse_risk(arguments.risk.as_deref())?,
        recipient: arguments.recipient.as_deref(),
        stage: arguments.stage.as_deref(),
        next_action: arguments.next_action.as_deref(),
        paths: &arguments.paths,
        refs: &arguments.refs,
        cited_ids: &arguments.cited_ids,
        concluded_ids: &arguments.concluded_ids,
        is_pinned: arguments.is_pinned,
        secret_policy: arguments.allow_secret.get_policy(),
    };
    let workspace = context.prepare_workspace(&arguments.project)?;
    Ok(format_write_result(&emit_event(&workspace, &request)?))
}

pub(super) fn run_resolve(context: &CallContext) -> Result<String> {
    let arguments: ResolveArguments = parse_arguments(&context.call.arguments)?;
    let request = CloseRequest {
        project: arguments.project.get_project_key(),
        ids: &arguments.ids,
        reason: arguments.reason.as_deref(),
        secret_policy: arguments.allow_secret.get_policy(),
    };
    let workspace = context.prepare_workspace(&arguments.project)?;
    Ok(format_write_result(&close_open_items(&workspace, &request)?))
}

pub(super) fn run_ack(context: &CallContext) -> Result<String> {
    let arguments: AckArguments = parse_arguments(&context.call.arguments)?;
    let workspace = context.prepare_workspace(&arguments.project)?;
    let result = acknowledge_mail(&workspace, &arguments.ids, arguments.project.get_project_key())?;
    Ok(format_write_result(&result))
}

fn parse_risk(name: Option<&str>) -> Result<Option<Risk>> {
    match name {
        None | Some("") => Ok(None),
        Some(name) if RISK_NAMES.contains(&name) => Ok(Some(Risk::from(name))),
        Some(name) => Err(create_choice_error("risk", name, &RISK_NAMES)),
    }
}

pub(super) fn format_write_result(result: &WriteResult) -> String {
    format!("{}\n{}", result.batch.events[0].id, format_write_notices(result))
}
