use clap::builder::PossibleValue;

use crate::cli::args::{ProjectArgs, SecretArgs, create_event_kind_parser, read_body};
use crate::cli::ui::Ui;
use crate::model::event_values::{EventKind, Risk};
use crate::service::workspace::Workspace;
use crate::service::write::emit::{EmitRequest, emit_event};
use crate::util::error::Result;

#[derive(Debug, clap::Args)]
#[command(args_override_self = true, after_help = super::format_examples!(
    "director emit --type decision --area api \"Cursor pagination: offsets skip rows\"",
    "director emit --type open-item --risk escalate \"Which region do we deploy to?\"",
    "director emit --type handoff --stage beta --next \"run the backfill\" - < handoff.txt",
    "director emit --type note --project KEY --to all \"Freeze starts on Friday\""
))]
pub(in crate::cli) struct EmitArgs {
    /// The type of the event
    #[arg(long = "type", value_name = "TYPE", value_parser = create_event_kind_parser())]
    kind: EventKind,
    /// The area of the project that the event concerns
    #[arg(long)]
    area: Option<String>,
    /// A file or directory that it concerns; repeatable. Default: the files that the body names or that
    /// this session has edited
    #[arg(long = "path", value_name = "PATH")]
    paths: Vec<String>,
    /// On a decision or an open item. An open item with `escalate` is a question for the user
    #[arg(long, value_parser = list_risk_values())]
    risk: Option<String>,
    /// A workstream, `all` or `each`. A note with this is mail. One `ack` removes mail to `all`; every other
    /// workstream gets mail to `each` until its own `ack`, for 14 days
    #[arg(long = "to", value_name = "HANDLE")]
    recipient: Option<String>,
    /// The events that this one references. A decision supersedes decisions; a handoff replaces handoffs. To retire
    /// nothing, use --cites
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    refs: Vec<String>,
    /// Events that this refers to, without retiring them
    #[arg(long = "cites", value_name = "IDS", value_delimiter = ',')]
    cited_ids: Vec<String>,
    /// On a decision: a rule that every session gets. The pin passes to a decision that supersedes it
    #[arg(long = "pin")]
    is_pinned: bool,
    /// On a note: handoffs to conclude, with all older ones of their workstream
    #[arg(long = "conclude", value_name = "IDS", value_delimiter = ',')]
    concluded_ids: Vec<String>,
    /// On a handoff: the project's stage, which applies until another handoff changes it
    #[arg(long, value_name = "TEXT")]
    stage: Option<String>,
    /// On a handoff: the next action
    #[arg(long = "next", value_name = "TEXT")]
    next_action: Option<String>,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    secrets: SecretArgs,
    /// The text, or `-` to read it from standard input
    #[arg(allow_negative_numbers = true)]
    body: Vec<String>,
}

/// Scripts pass an empty value for no risk.
pub(super) fn list_risk_values() -> [PossibleValue; 3] {
    [PossibleValue::new("low"), PossibleValue::new("escalate"), PossibleValue::new("").hide(true)]
}

pub(super) fn run_emit(ui: &Ui, workspace: &Workspace, args: &EmitArgs) -> Result<()> {
    let body = if args.body.is_empty() { None } else { Some(read_body(&args.body)?) };
    let risk = match args.risk.as_deref() {
        None | Some("") => None,
        Some(name) => Some(Risk::from(name)),
    };
    let request = EmitRequest {
        project: args.project.get_project_key(),
        kind: args.kind,
        body: body.as_deref(),
        area: args.area.as_deref(),
        risk,
        recipient: args.recipient.as_deref(),
        stage: args.stage.as_deref(),
        next_action: args.next_action.as_deref(),
        paths: &args.paths,
        refs: &args.refs,
        cited_ids: &args.cited_ids,
        concluded_ids: &args.concluded_ids,
        is_pinned: args.is_pinned,
        secret_policy: args.secrets.get_policy(),
    };
    ui.print_write_result(&emit_event(workspace, &request)?)
}
