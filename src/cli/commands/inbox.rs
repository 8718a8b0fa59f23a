use crate::cli::args::{OutputFormatArgs, ProjectArgs};
use crate::cli::style::print_list;
use crate::cli::ui::Ui;
use crate::model::scope::Scope;
use crate::service::query::mail::build_inbox_response;
use crate::service::query::resolve::resolve_scope_or_current;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::util::error::Result;
use crate::view::catalog::{BuiltinView, View};
use crate::view::renderer::{RenderRequest, ViewRenderer};

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!("director inbox", "director inbox --all"))]
pub(in crate::cli) struct InboxArgs {
    #[command(flatten)]
    project: ProjectArgs,
    /// List the mail of every workstream of every project
    #[arg(long, conflicts_with = "project")]
    all: bool,
    #[command(flatten)]
    format: OutputFormatArgs,
}

pub(super) fn run_inbox(ui: &Ui, workspace: &Workspace, args: &InboxArgs) -> Result<()> {
    let snapshot = HubSnapshot::open(workspace);
    let mut scope = Scope::Hub;
    if !args.all {
        scope = resolve_scope_or_current(workspace, &snapshot, args.project.get_project_key())?;
    }
    let request = RenderRequest::for_scope(workspace, scope);
    if args.format.json {
        return ui.print_json(&build_inbox_response(&snapshot, &request.scope, &request.workstreams)?);
    }
    let renderer = ViewRenderer::new(workspace, &snapshot)?;
    print_list(ui, &renderer.render_text(&View::from_builtin(BuiltinView::Inbox), &request)?)
}
