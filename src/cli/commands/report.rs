use crate::cli::args::ProjectArgs;
use crate::cli::ui::Ui;
use crate::service::query::resolve::resolve_scope;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::store::report_file::write_report_file;
use crate::util::error::{Context, Result, WithHint};
use crate::view::renderer::ViewRenderer;
use crate::view::report::{ReportRequest, render_report_page};

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!(
    "director report --open",
    "director report --since 2026-06-01 --until 2026-06-30 > june.html"
))]
pub(in crate::cli) struct ReportArgs {
    #[command(flatten)]
    project: ProjectArgs,
    /// Only entries from this time on: 3d, yesterday, 2026-03-01. Open questions are always included
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
    /// Only entries up to this time. A date includes the whole day
    #[arg(long, value_name = "WHEN")]
    until: Option<String>,
    /// Include every entry. By default, a large project has only its newest ones
    #[arg(long)]
    all: bool,
    /// Write the page to ~/director-report.html and open it in the browser, instead of printing it
    #[arg(long)]
    open: bool,
}

pub(super) fn run_report(ui: &Ui, workspace: &Workspace, args: &ReportArgs) -> Result<()> {
    let request = ReportRequest {
        scope: resolve_scope(workspace, args.project.get_project_key())?,
        since: args.since.as_deref(),
        until: args.until.as_deref(),
        is_unlimited: args.all,
    };
    let page = render_report_page(&ViewRenderer::new(workspace, &HubSnapshot::open(workspace))?, request)?;
    if !args.open {
        return ui.print_text(&page);
    }
    let path = write_report_file(workspace.get_directories(), &page)?;
    ui.print_line(&path.display().to_string())?;
    ui.print_notice("this file contains ledger text, and stays until you delete it or run `redact`");
    open::that_detached(&path).context("cannot start a browser").with_hint("open that file yourself")
}
