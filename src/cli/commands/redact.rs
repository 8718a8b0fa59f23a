use crate::cli::args::{ProjectArgs, ReasonArgs};
use crate::cli::ui::Ui;
use crate::service::sync::purge::{HistoryPolicy, purge_remote_history};
use crate::service::workspace::Workspace;
use crate::service::write::redact::{RedactRequest, redact_event};
use crate::util::error::Result;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!(
    "director redact 01KE3V8Q2M --why \"held a database password\"",
    "director redact 01KE3V8Q2M --purge"
))]
pub(in crate::cli) struct RedactArgs {
    /// The id of the event whose text is removed
    #[arg(required_unless_present = "purge")]
    id: Option<String>,
    /// Also sync, and replace the remote's history by one commit. Without an id, do only that
    #[arg(long)]
    purge: bool,
    #[command(flatten)]
    reason: ReasonArgs,
    #[command(flatten)]
    project: ProjectArgs,
}

pub(super) fn run_redact(ui: &Ui, workspace: &Workspace, args: &RedactArgs) -> Result<()> {
    let Some(id) = &args.id else {
        return purge_remote_history(workspace);
    };
    let request = RedactRequest {
        project: args.project.get_project_key(),
        id,
        reason: args.reason.get_reason(),
        history_policy: if args.purge { HistoryPolicy::Purge } else { HistoryPolicy::Keep },
    };
    ui.print_write_result(&redact_event(workspace, &request)?)
}
