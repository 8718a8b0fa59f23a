use crate::cli::args::ProjectArgs;
use crate::cli::ui::Ui;
use crate::service::workspace::Workspace;
use crate::service::write::mail::acknowledge_mail;
use crate::util::error::Result;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!("director ack 01KE3V8Q2M"))]
pub(in crate::cli) struct AckArgs {
    /// The ids of mail or answers, all of one project
    #[arg(required = true, value_delimiter = ',')]
    ids: Vec<String>,
    #[command(flatten)]
    project: ProjectArgs,
}

pub(super) fn run_ack(ui: &Ui, workspace: &Workspace, args: &AckArgs) -> Result<()> {
    ui.print_write_result(&acknowledge_mail(workspace, &args.ids, args.project.get_project_key())?)
}
