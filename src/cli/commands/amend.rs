use super::emit::list_risk_values;
use crate::cli::args::{ProjectArgs, ReasonArgs, SecretArgs, read_body};
use crate::cli::ui::Ui;
use crate::service::workspace::Workspace;
use crate::service::write::amend::{AmendRequest, PathBase, amend_entry};
use crate::util::error::Result;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!(
    "director amend 01KE3V8Q2M \"Cursor pagination, 100 rows a page\"",
    "director amend 01KE3V8Q2M --area billing --path src/invoice.rs --risk \"\""
))]
pub(in crate::cli) struct AmendArgs {
    /// A decision, open item, handoff or note. Its new version gets a new id, and keeps what is not given here
    id: String,
    /// The new text, or `-` to read it from standard input
    #[arg(allow_negative_numbers = true)]
    body: Vec<String>,
    /// The new area, or "" for none
    #[arg(long)]
    area: Option<String>,
    /// On a decision or an open item: the new risk, or "" for none
    #[arg(long, value_parser = list_risk_values())]
    risk: Option<String>,
    /// A file or directory that it concerns; repeatable. Replaces all paths; "" leaves none
    #[arg(long = "path", value_name = "PATH")]
    paths: Option<Vec<String>>,
    /// The id or branch of the workstream to move it to
    #[arg(long)]
    workstream: Option<String>,
    /// On a handoff: the new stage, or "" for none
    #[arg(long, value_name = "TEXT")]
    stage: Option<String>,
    /// On a handoff: the new next action, or "" for none
    #[arg(long = "next", value_name = "TEXT")]
    next_action: Option<String>,
    #[command(flatten)]
    reason: ReasonArgs,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    secrets: SecretArgs,
}

pub(super) fn run_amend(ui: &Ui, workspace: &Workspace, args: &AmendArgs) -> Result<()> {
    let body = if args.body.is_empty() { None } else { Some(read_body(&args.body)?) };
    let request = AmendRequest {
        project: args.project.get_project_key(),
        id: &args.id,
        body: body.as_deref(),
        area: args.area.as_deref(),
        risk: args.risk.as_deref(),
        paths: args.paths.as_deref(),
        path_base: PathBase::WorkingDirectory,
        workstream: args.workstream.as_deref(),
        stage: args.stage.as_deref(),
        next_action: args.next_action.as_deref(),
        reason: args.reason.get_reason(),
        secret_policy: args.secrets.get_policy(),
    };
    ui.print_write_result(&amend_entry(workspace, &request)?)
}
