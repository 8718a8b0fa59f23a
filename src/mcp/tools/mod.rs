//! The tools. Each parses its arguments, calls a lower layer, and formats the result.

mod arguments;
mod correct;
mod read;
mod write;

use std::path::{MAIN_SEPARATOR_STR, Path};
use std::sync::Arc;

use itertools::Itertools;
use rmcp::handler::server::common::schema_for_type;
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde::{Deserialize, Serialize};

use self::arguments::{ProjectArgument, check_argument_names};
use super::output::ToolOutput;
use super::project::{ProjectAccess, select_workspace};
use super::roots::ClientRoots;
use crate::config::dirs::AppDirectories;
use crate::model::names::SessionId;
use crate::service::maintenance::run_command_maintenance;
use crate::service::workspace::Workspace;
use crate::util::clock::Clock;
use crate::util::diagnostics::Diagnostics;
use crate::util::error::{Error, ErrorKind, Result};
use crate::util::lock::COMMAND_LOCK_TIMEOUT;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct ToolCall {
    #[serde(rename = "tool")]
    pub(super) tool_name: String,
    #[serde(rename = "arguments")]
    pub(super) arguments: JsonObject,
    #[serde(rename = "session")]
    pub(super) session_id: String,
    #[serde(rename = "roots")]
    pub(super) roots: ClientRoots,
}

struct ToolDefinition {
    name: &'static str,
    description: &'static str,
    access: ProjectAccess,
    get_schema: fn() -> Arc<JsonObject>,
    run: fn(&CallContext) -> Result<String>,
}

const TOOLS: [ToolDefinition; 9] = [
    ToolDefinition {
        name: "open",
        description: "Start a session: returns the project's charter, resume points, open items, decisions and \
            mail, and the rules for keeping the ledger. Call it first, and again after a compaction.",
        access: ProjectAccess::Checkout,
        get_schema: schema_for_type::<read::OpenArguments>,
        run: read::run_open,
    },
    ToolDefinition {
        name: "emit",
        description: "Record a decision (a choice and its reason), an open-item (deferred work, or a question \
            for the human), a handoff (where unfinished work resumes) or a note. Returns the new id.",
        access: ProjectAccess::Write,
        get_schema: schema_for_type::<write::EmitArguments>,
        run: write::run_emit,
    },
    ToolDefinition {
        name: "resolve",
        description: "Close open items.",
        access: ProjectAccess::Write,
        get_schema: schema_for_type::<write::ResolveArguments>,
        run: write::run_resolve,
    },
    ToolDefinition {
        name: "search",
        description: "Find events by their words or files, retired ones too. The best matches come first.",
        access: ProjectAccess::Read,
        get_schema: schema_for_type::<read::SearchArguments>,
        run: read::run_search,
    },
    ToolDefinition {
        name: "show",
        description: "Read one event in full. Lists have only headlines.",
        access: ProjectAccess::Read,
        get_schema: schema_for_type::<read::ShowArguments>,
        run: read::run_show,
    },
    ToolDefinition {
        name: "ack",
        description: "Take mail or answers out of the inbox, after acting on them.",
        access: ProjectAccess::Write,
        get_schema: schema_for_type::<write::AckArguments>,
        run: write::run_ack,
    },
    ToolDefinition {
        name: "amend",
        description: "Correct an entry. Whatever is not given stays as it is. Returns the id of the new version.",
        access: ProjectAccess::Write,
        get_schema: schema_for_type::<correct::AmendArguments>,
        run: correct::run_amend,
    },
    ToolDefinition {
        name: "retract",
        description: "Remove an entry that was never true from every live view. History keeps it.",
        access: ProjectAccess::Write,
        get_schema: schema_for_type::<correct::RetractArguments>,
        run: correct::run_retract,
    },
    ToolDefinition {
        name: "reopen",
        description: "Restore a closed item, a superseded decision or a retracted entry. Returns its new id.",
        access: ProjectAccess::Write,
        get_schema: schema_for_type::<correct::ReopenArguments>,
        run: correct::run_reopen,
    },
];

pub(super) fn describe_tools() -> Vec<Tool> {
    let mut tools = Vec::new();
    for definition in TOOLS {
        let mut schema = Arc::unwrap_or_clone((definition.get_schema)());
        // This is the name of a Rust type.
        schema.remove("title");
        // The log is append-only, so no tool destroys data.
        let annotations = ToolAnnotations::new()
            .read_only(definition.access == ProjectAccess::Read)
            .destructive(false)
            .open_world(false);
        tools.push(Tool::new(definition.name, definition.description, schema).with_annotations(annotations));
    }
    tools
}

pub(super) fn run_tool_call(call: &ToolCall) -> ToolOutput {
    let diagnostics = Diagnostics::default();
    let mut output = match dispatch_call(call, &diagnostics) {
        Ok(text) => ToolOutput::from_text(&text),
        Err(error) => ToolOutput::from_error(error),
    };
    output.append_diagnostics(&diagnostics);
    output
}

fn dispatch_call(call: &ToolCall, diagnostics: &Diagnostics) -> Result<String> {
    let Some(definition) = TOOLS.iter().find(|definition| definition.name == call.tool_name) else {
        let names = TOOLS.iter().map(|definition| definition.name).join(", ");
        return Err(Error::new_usage(format!("there is no tool `{}`", call.tool_name))
            .with_hint(format!("the tools are: {names}")));
    };
    let schema = (definition.get_schema)();
    check_argument_names(&schema, &call.arguments)?;
    match (definition.run)(&CallContext { call, access: definition.access, diagnostics }) {
        Err(error)
            if error.get_kind() == ErrorKind::SecretDetected
                && schema["properties"].get("allow_secret").is_some() =>
        {
            Err(error.with_hint("set `allow_secret` to true if it is not a credential"))
        }
        result => result,
    }
}

struct CallContext<'a> {
    call: &'a ToolCall,
    access: ProjectAccess,
    diagnostics: &'a Diagnostics,
}

impl CallContext<'_> {
    fn get_session_id(&self) -> SessionId {
        SessionId::new(self.call.session_id.as_str())
    }

    /// Opens a workspace at the file system's root, which selects no project.
    fn open_base_workspace(&self) -> Result<Workspace> {
        let workspace = Workspace::open(
            AppDirectories::from_env()?,
            Path::new(MAIN_SEPARATOR_STR),
            COMMAND_LOCK_TIMEOUT,
            Clock::System,
            self.diagnostics.clone(),
        )?;
        Ok(workspace.with_session_id(self.get_session_id()))
    }

    /// Opens the workspace for `project`, and does the work that precedes every command on the hub.
    fn prepare_workspace(&self, project: &ProjectArgument) -> Result<Workspace> {
        let base_workspace = self.open_base_workspace()?;
        let workspace =
            select_workspace(&base_workspace, &self.call.roots, project.get_value(), self.access)?;
        run_command_maintenance(&workspace);
        Ok(workspace)
    }
}
