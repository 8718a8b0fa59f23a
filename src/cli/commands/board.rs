use crate::cli::args::{OutputFormatArgs, ProjectArgs};
use crate::cli::style::print_table;
use crate::cli::ui::Ui;
use crate::service::query::merged::check_all_merges;
use crate::service::query::project_status::build_board_response;
use crate::service::query::resolve::resolve_scope;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::util::error::Result;
use crate::view::catalog::{BuiltinView, View};
use crate::view::renderer::{RenderRequest, ViewRenderer};

const ALIGNED_COLUMN_COUNT: usize = 2;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!("director board"))]
pub(in crate::cli) struct BoardArgs {
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    format: OutputFormatArgs,
}

pub(super) fn run_board(ui: &Ui, workspace: &Workspace, args: &BoardArgs) -> Result<()> {
    let scope = resolve_scope(workspace, args.project.get_project_key())?;
    let snapshot = HubSnapshot::open(workspace);
    check_all_merges(&snapshot, &scope)?;
    if args.format.json {
        return ui.print_json(&build_board_response(&snapshot, &scope)?);
    }
    let renderer = ViewRenderer::new(workspace, &snapshot)?;
    let request = RenderRequest::for_scope(workspace, scope);
    let text = renderer.render_text(&View::from_builtin(BuiltinView::Board), &request)?;
    print_table(ui, &text, ALIGNED_COLUMN_COUNT)
}
