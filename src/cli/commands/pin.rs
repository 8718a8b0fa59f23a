use crate::cli::args::ProjectArgs;
use crate::cli::ui::Ui;
use crate::service::workspace::Workspace;
use crate::service::write::pin::{PinAction, change_pins};
use crate::util::error::Result;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!("director pin 01KE3V8Q2M", "director unpin 01KE3V8Q2M"))]
pub(in crate::cli) struct PinArgs {
    /// The ids of active decisions, all of one project
    #[arg(required = true, value_delimiter = ',')]
    ids: Vec<String>,
    #[command(flatten)]
    project: ProjectArgs,
}

pub(super) fn run_pin(ui: &Ui, workspace: &Workspace, args: &PinArgs) -> Result<()> {
    ui.print_write_result(&change_pins(workspace, PinAction::Pin, &args.ids, args.project.get_project_key())?)
}

pub(super) fn run_unpin(ui: &Ui, workspace: &Workspace, args: &PinArgs) -> Result<()> {
    let result = change_pins(workspace, PinAction::Unpin, &args.ids, args.project.get_project_key())?;
    ui.print_write_result(&result)
}
