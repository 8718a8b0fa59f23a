use crate::cli::args::{ProjectArgs, SecretArgs};
use crate::cli::ui::Ui;
use crate::service::workspace::Workspace;
use crate::service::write::retract::{RetractRequest, retract_entry};
use crate::util::error::Result;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!("director retract 01KE3V8Q2M --why \"we never agreed on this\""))]
pub(in crate::cli) struct RetractArgs {
    /// A decision, open item, handoff or note. `director reopen` restores it
    id: String,
    /// The reason, kept in the log
    #[arg(long = "why", value_name = "TEXT", allow_hyphen_values = true)]
    reason: String,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    secrets: SecretArgs,
}

pub(super) fn run_retract(ui: &Ui, workspace: &Workspace, args: &RetractArgs) -> Result<()> {
    let request = RetractRequest {
        project: args.project.get_project_key(),
        id: &args.id,
        reason: &args.reason,
        secret_policy: args.secrets.get_policy(),
    };
    ui.print_write_result(&retract_entry(workspace, &request)?)
}
