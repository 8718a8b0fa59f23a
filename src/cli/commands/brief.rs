use crate::cli::args::{OutputFormatArgs, ProjectArgs};
use crate::cli::style::print_list;
use crate::cli::ui::Ui;
use crate::service::query::period_summary::build_period_response;
use crate::service::query::project_state::build_brief_response;
use crate::service::query::resolve::resolve_scope;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::util::clock::clamp_to_u32;
use crate::util::error::Result;
use crate::util::time_range::parse_time_range;
use crate::view::period::render_period_brief;
use crate::view::renderer::ViewRenderer;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!("director brief", "director brief --project shop", "director brief --since 7d"))]
pub(in crate::cli) struct BriefArgs {
    /// Summarize what was decided, finished and opened from this time on: 7d, monday, 2026-03-01
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    format: OutputFormatArgs,
}

pub(super) fn run_brief(ui: &Ui, workspace: &Workspace, args: &BriefArgs) -> Result<()> {
    let scope = resolve_scope(workspace, args.project.get_project_key())?;
    let snapshot = HubSnapshot::open(workspace);
    if let Some(text) = &args.since {
        let start_time = clamp_to_u32(*parse_time_range(text, workspace.get_clock())?.start());
        if args.format.json {
            return ui.print_json(&build_period_response(&snapshot, &scope, start_time)?);
        }
        return print_list(
            ui,
            &render_period_brief(&ViewRenderer::new(workspace, &snapshot)?, scope, start_time)?,
        );
    }
    if args.format.json {
        return ui.print_json(&build_brief_response(&snapshot, &scope)?);
    }
    print_list(ui, &ViewRenderer::new(workspace, &snapshot)?.render_brief(scope)?)
}
