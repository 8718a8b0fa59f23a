use crate::cli::args::{ProjectArgs, ReasonArgs, SecretArgs};
use crate::cli::ui::Ui;
use crate::service::workspace::Workspace;
use crate::service::write::open_items::{ReopenRequest, reopen_item};
use crate::util::error::Result;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!("director reopen 01KE3V8Q2M --why \"closed the wrong one\""))]
pub(in crate::cli) struct ReopenArgs {
    /// A closed item, a superseded decision, or any other retired entry. It returns under a new id
    id: String,
    #[command(flatten)]
    reason: ReasonArgs,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    secrets: SecretArgs,
}

pub(super) fn run_reopen(ui: &Ui, workspace: &Workspace, args: &ReopenArgs) -> Result<()> {
    let request = ReopenRequest {
        project: args.project.get_project_key(),
        id: &args.id,
        reason: args.reason.get_reason(),
        secret_policy: args.secrets.get_policy(),
    };
    ui.print_write_result(&reopen_item(workspace, &request)?)
}
