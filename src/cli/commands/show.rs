use crate::cli::args::{OutputFormatArgs, ProjectArgs};
use crate::cli::ui::Ui;
use crate::service::format::event::format_event_details;
use crate::service::query::related::build_show_response;
use crate::service::query::resolve::resolve_event;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::util::error::Result;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!("director show 01KE3V8Q2M"))]
pub(in crate::cli) struct ShowArgs {
    /// An event id, or a unique prefix of at least 8 characters
    id: String,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    format: OutputFormatArgs,
}

pub(super) fn run_show(ui: &Ui, workspace: &Workspace, args: &ShowArgs) -> Result<()> {
    let subject =
        resolve_event(workspace, &HubSnapshot::open(workspace), &args.id, args.project.get_project_key())?;
    if args.format.json {
        return ui.print_json(&build_show_response(&subject)?);
    }
    let ledger = &subject.project.ledger;
    ui.print_untrusted_text(&format_event_details(ledger, &ledger.read_event(&subject.row)?)?)
}
