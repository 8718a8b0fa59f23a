use crate::cli::args::{ProjectArgs, ReasonArgs, SecretArgs};
use crate::cli::ui::Ui;
use crate::service::workspace::Workspace;
use crate::service::write::open_items::{CloseRequest, close_open_items};
use crate::util::error::Result;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!("director resolve 01KE3V8Q2M 01KE3V9A7C --why \"shipped in 1.4\""))]
pub(in crate::cli) struct ResolveArgs {
    /// The ids of open items, all of one project
    #[arg(required = true, value_delimiter = ',')]
    ids: Vec<String>,
    #[command(flatten)]
    reason: ReasonArgs,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    secrets: SecretArgs,
}

pub(super) fn run_resolve(ui: &Ui, workspace: &Workspace, args: &ResolveArgs) -> Result<()> {
    let request = CloseRequest {
        project: args.project.get_project_key(),
        ids: &args.ids,
        reason: args.reason.get_reason(),
        secret_policy: args.secrets.get_policy(),
    };
    ui.print_write_result(&close_open_items(workspace, &request)?)
}
