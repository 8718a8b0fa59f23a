use crate::cli::args::{ProjectArgs, SecretArgs};
use crate::cli::ui::Ui;
use crate::service::workspace::Workspace;
use crate::service::write::promote::{PromoteRequest, promote_decisions};
use crate::util::error::Result;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!("director promote 01KE3V8Q2M 01KE3V9A7C --to docs/adr/0007.md"))]
pub(in crate::cli) struct PromoteArgs {
    /// The ids of decisions, all of one project
    #[arg(required = true, value_delimiter = ',')]
    ids: Vec<String>,
    /// The document: a path in the repo, or a URL. It is recorded, and not opened
    #[arg(long = "to", value_name = "DOC")]
    document: String,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    secrets: SecretArgs,
}

pub(super) fn run_promote(ui: &Ui, workspace: &Workspace, args: &PromoteArgs) -> Result<()> {
    let request = PromoteRequest {
        project: args.project.get_project_key(),
        ids: &args.ids,
        document: &args.document,
        secret_policy: args.secrets.get_policy(),
    };
    ui.print_write_result(&promote_decisions(workspace, &request)?)
}
