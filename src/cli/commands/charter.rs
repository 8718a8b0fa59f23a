use crate::cli::args::{OutputFormatArgs, ProjectArgs, SecretArgs, read_stdin};
use crate::cli::ui::Ui;
use crate::service::query::project_state::build_charter_response;
use crate::service::workspace::Workspace;
use crate::service::write::charter::{SetCharterRequest, set_charter};
use crate::util::error::Result;
use crate::util::limits::MAX_CHARTER_BYTES;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!("director charter", "director charter --set < CHARTER.md"))]
pub(in crate::cli) struct CharterArgs {
    #[command(flatten)]
    project: ProjectArgs,
    /// Replace the charter with standard input. This also works in an agent's sandbox
    #[arg(long, conflicts_with = "json")]
    set: bool,
    #[command(flatten)]
    secrets: SecretArgs,
    #[command(flatten)]
    format: OutputFormatArgs,
}

pub(super) fn run_charter(ui: &Ui, workspace: &Workspace, args: &CharterArgs) -> Result<()> {
    let project = args.project.get_project_key();
    if args.set {
        let text = read_stdin(MAX_CHARTER_BYTES)?;
        let request = SetCharterRequest { project, text, secret_policy: args.secrets.get_policy() };
        ui.print_pending_notice(set_charter(workspace, request)?);
        return Ok(());
    }
    let response = build_charter_response(workspace, project)?;
    if args.format.json {
        return ui.print_json(&response);
    }
    ui.print_untrusted_text(&response.charter.unwrap_or_default())
}
