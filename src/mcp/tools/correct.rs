//! `amend`, `retract` and `reopen`. The doc comment of a field is its description in the schema.

use rmcp::schemars::JsonSchema;
use serde::Deserialize;

use super::CallContext;
use super::arguments::{ProjectArgument, SecretArgument, parse_arguments, reject_stdin_marker};
use super::write::format_write_result;
use crate::service::write::amend::{AmendRequest, PathBase, amend_entry};
use crate::service::write::open_items::{ReopenRequest, reopen_item};
use crate::service::write::retract::{RetractRequest, retract_entry};
use crate::util::error::Result;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
pub(super) struct AmendArguments {
    /// The entry to change
    id: String,
    /// The whole new text
    body: Option<String>,
    /// The new area. Empty clears it
    area: Option<String>,
    /// `low` or `escalate`. Empty clears it
    risk: Option<String>,
    /// Replaces all paths
    paths: Option<Vec<String>>,
    /// The id or branch of the workstream to move it to
    workstream: Option<String>,
    /// On a handoff: the new stage. Empty clears it
    stage: Option<String>,
    /// On a handoff: the new next action. Empty clears it
    #[serde(rename = "next")]
    next_action: Option<String>,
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
pub(super) struct RetractArguments {
    /// The wrong entry
    id: String,
    /// The reason, kept in the log
    #[serde(rename = "why")]
    reason: String,
    #[serde(default)]
    project: ProjectArgument,
    #[serde(default)]
    allow_secret: SecretArgument,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
pub(super) struct ReopenArguments {
    /// The retired entry
    id: String,
    /// The reason, kept in the log
    #[serde(rename = "why")]
    reason: Option<String>,
    #[serde(default)]
    project: ProjectArgument,
    #[serde(default)]
    allow_secret: SecretArgument,
}

pub(super) fn run_amend(context: &CallContext) -> Result<String> {
    let arguments: AmendArguments = parse_arguments(&context.call.arguments)?;
    reject_stdin_marker(arguments.body.as_deref())?;
    let request = AmendRequest {
        project: arguments.project.get_project_key(),
        id: &arguments.id,
        body: arguments.body.as_deref(),
        area: arguments.area.as_deref(),
        risk: arguments.risk.as_deref(),
        paths: arguments.paths.as_deref(),
        path_base: PathBase::WorkingDirectory,
        workstream: arguments.workstream.as_deref(),
        stage: arguments.stage.as_deref(),
        next_action: arguments.next_action.as_deref(),
        reason: arguments.reason.as_deref(),
        secret_policy: arguments.allow_secret.get_policy(),
    };
    let workspace = context.prepare_workspace(&arguments.project)?;
    Ok(format_write_result(&amend_entry(&workspace, &request)?))
}

pub(super) fn run_retract(context: &CallContext) -> Result<String> {
    let arguments: RetractArguments = parse_arguments(&context.call.arguments)?;
    let request = RetractRequest {
        project: arguments.project.get_project_key(),
        id: &arguments.id,
        reason: &arguments.reason,
        secret_policy: arguments.allow_secret.get_policy(),
    };
    let workspace = context.prepare_workspace(&arguments.project)?;
    Ok(format_write_result(&retract_entry(&workspace, &request)?))
}

pub(super) fn run_reopen(context: &CallContext) -> Result<String> {
    let arguments: ReopenArguments = parse_arguments(&context.call.arguments)?;
    let request = ReopenRequest {
        project: arguments.project.get_project_key(),
        id: &arguments.id,
        reason: arguments.reason.as_deref(),
        secret_policy: arguments.allow_secret.get_policy(),
    };
    let workspace = context.prepare_workspace(&arguments.project)?;
    Ok(format_write_result(&reopen_item(&workspace, &request)?))
}
