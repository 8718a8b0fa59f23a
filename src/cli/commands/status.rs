use crate::cli::args::{OutputFormatArgs, ProjectArgs};
use crate::cli::style::print_table;
use crate::cli::ui::Ui;
use crate::model::scope::WorkstreamFilter;
use crate::service::query::merged::check_all_merges;
use crate::service::query::resolve::resolve_scope;
use crate::service::query::workstreams::build_status_response;
use crate::service::snapshot::HubSnapshot;
use crate::service::sync::{report_outdated_sync, report_sync_warnings};
use crate::service::workspace::Workspace;
use crate::service::write::session::record_moved_worktree;
use crate::util::error::Result;
use crate::view::catalog::BuiltinView;
use crate::view::renderer::{RenderRequest, ViewRenderer};

const ALIGNED_COLUMN_COUNT: usize = 3;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!("director status"))]
pub(in crate::cli) struct StatusArgs {
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    format: OutputFormatArgs,
}

pub(super) fn run_status(ui: &Ui, workspace: &Workspace, args: &StatusArgs) -> Result<()> {
    record_moved_worktree(workspace);
    let scope = resolve_scope(workspace, args.project.get_project_key())?;
    report_sync_warnings(workspace);
    report_outdated_sync(workspace);
    let snapshot = HubSnapshot::open(workspace);
    check_all_merges(&snapshot, &scope)?;
    if args.format.json {
        return ui.print_json(&build_status_response(&snapshot, &scope)?);
    }
    let renderer = ViewRenderer::new(workspace, &snapshot)?;
    let view = renderer.resolve_view(BuiltinView::Status, None)?;
    // The view reads the mail of every workstream, and not only the caller's.
    let request =
        RenderRequest { workstreams: WorkstreamFilter::All, ..RenderRequest::for_scope(workspace, scope) };
    let text = renderer.render_text(&view, &request)?;
    print_table(ui, &text, ALIGNED_COLUMN_COUNT)
}
