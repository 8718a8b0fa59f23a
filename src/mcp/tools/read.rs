//! `open`, `search` and `show`. The doc comment of a field is its description in the schema.

use std::num::NonZeroUsize;

use rmcp::schemars::JsonSchema;
use serde::Deserialize;

use super::CallContext;
use super::arguments::{ProjectArgument, list_event_kind_names, parse_arguments, parse_event_kind};
use crate::agent::session_start::start_session;
use crate::service::format::PlainStyle;
use crate::service::format::event::format_event_details;
use crate::service::format::event_line::format_event_line;
use crate::service::format::write_result::PENDING_NOTICE;
use crate::service::maintenance::run_command_maintenance;
use crate::service::query::display::to_display_event;
use crate::service::query::history::{HistoryQuery, HistoryRequest};
use crate::service::query::resolve::resolve_event;
use crate::service::query::search::{parse_search_query, search_events};
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::service::write::operation::SubmitResult;
use crate::util::error::{Error, Result};

const DEFAULT_SEARCH_LIMIT: usize = 20;
/// The context is the one that hooks deliver, and it names commands.
const TOOL_USAGE_NOTICE: &str = "Where this text names `director emit`, `resolve`, `search`, `show` or `ack`, \
    call the tool of that name. A flag is the argument of the same name (`--path` is `paths`), and the text \
    is `body`.\n";

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
pub(super) struct OpenArguments {
    #[serde(default)]
    project: ProjectArgument,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
pub(super) struct SearchArguments {
    /// Words or a question. Optional with `paths`
    #[serde(default)]
    query: String,
    /// Only events about these files or directories
    #[serde(default)]
    paths: Vec<String>,
    /// Only this kind of event
    #[serde(rename = "type")]
    #[schemars(extend("enum" = list_event_kind_names()))]
    kind: Option<String>,
    /// Only this area
    area: Option<String>,
    /// Only what this workstream wrote
    workstream: Option<String>,
    /// From the start of this: 3d, 12h, yesterday, tuesday, 2026-03-01
    since: Option<String>,
    /// Up to the end of this
    until: Option<String>,
    /// At most this many events. Default: 20
    limit: Option<NonZeroUsize>,
    #[serde(default)]
    project: ProjectArgument,
    /// Search the whole hub
    #[serde(default, rename = "all_projects")]
    includes_all_projects: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
pub(super) struct ShowArguments {
    /// An id, or its first 8 or more characters
    id: String,
    #[serde(default)]
    project: ProjectArgument,
}

pub(super) fn run_open(context: &CallContext) -> Result<String> {
    let arguments: OpenArguments = parse_arguments(&context.call.arguments)?;
    let workspace = context.prepare_workspace(&arguments.project)?;
    let mut text = String::new();
    let submit_result = start_session(&workspace, context.get_session_id(), |context_text| {
        text.extend([context_text, "\n", TOOL_USAGE_NOTICE]);
        Ok(())
    })?;
    if submit_result == Some(SubmitResult::Pending) {
        text.extend([PENDING_NOTICE, "\n"]);
    }
    Ok(text)
}

pub(super) fn run_show(context: &CallContext) -> Result<String> {
    let arguments: ShowArguments = parse_arguments(&context.call.arguments)?;
    let workspace = context.prepare_workspace(&arguments.project)?;
    let snapshot = HubSnapshot::open(&workspace);
    let subject = resolve_event(&workspace, &snapshot, &arguments.id, arguments.project.get_project_key())?;
    let mut folded_event = subject.project.ledger.read_event(&subject.row)?;
    folded_event.event = to_display_event(folded_event.event);
    format_event_details(&subject.project.ledger, &folded_event)
}

pub(super) fn run_search(context: &CallContext) -> Result<String> {
    let arguments: SearchArguments = parse_arguments(&context.call.arguments)?;
    if arguments.query.trim().is_empty() && arguments.paths.is_empty() {
        return Err(Error::new_usage("`query` is required").with_hint("pass `query`, `paths` or both"));
    }
    let request = HistoryRequest {
        project: arguments.project.get_project_key(),
        includes_all_projects: arguments.includes_all_projects,
        kind: arguments.kind.as_deref().map(parse_event_kind).transpose()?,
        area: arguments.area.as_deref(),
        workstream: arguments.workstream.as_deref(),
        since: arguments.since.as_deref(),
        until: arguments.until.as_deref(),
        literal_texts: &[],
    };
    let workspace = prepare_search_workspace(context, &arguments)?;
    let filters = HistoryQuery::from_request(&workspace, &HubSnapshot::open(&workspace), &request)?;
    let query = parse_search_query(&workspace, &filters.scope, &arguments.query, &arguments.paths)?;
    let max_event_count = arguments.limit.map_or(DEFAULT_SEARCH_LIMIT, NonZeroUsize::get);
    let results = search_events(&workspace, &filters, &query, max_event_count)?;

    let mut text = String::new();
    for (project, event) in results.events {
        text.push_str(&format_event_line(&PlainStyle, &filters.scope, Some(&query), project, event)?);
    }
    if text.is_empty() {
        text.push_str("(none)\n");
    }
    if query.has_only_symbols() {
        text.push_str("(search ignores punctuation and symbols)\n");
    }
    if results.is_truncated {
        text.push_str("(there is more: raise `limit`)\n");
    }
    Ok(text)
}

fn prepare_search_workspace(context: &CallContext, arguments: &SearchArguments) -> Result<Workspace> {
    if !arguments.includes_all_projects {
        return context.prepare_workspace(&arguments.project);
    }
    if arguments.project.get_value().is_some() {
        return Err(Error::new_usage("`all_projects` conflicts with `project`").with_hint("pass one of them"));
    }
    let workspace = context.open_base_workspace()?;
    run_command_maintenance(&workspace);
    Ok(workspace)
}
