use crate::cli::args::{OutputFormatArgs, ProjectArgs};
use crate::cli::style::print_list;
use crate::cli::ui::Ui;
use crate::model::event_values::Risk;
use crate::service::query::open_items::{OpenItemsQuery, OpenItemsRequest, WorkstreamSelection};
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::util::clock::clamp_to_u32;
use crate::util::error::Result;
use crate::view::catalog::{BuiltinView, View};
use crate::view::renderer::{RenderRequest, ViewRenderer};

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!(
    "director open-items",
    "director open-items --risk escalate --all-projects",
    "director open-items --all --older-than 14d"
))]
pub(in crate::cli) struct OpenItemsArgs {
    /// List the items of this workstream. Default: the current checkout's
    #[arg(long, value_name = "ID")]
    workstream: Option<String>,
    /// List the items of every workstream of the project, or of every project outside an adopted repo
    #[arg(long, conflicts_with = "workstream")]
    all: bool,
    /// List the items of every workstream of every project, with their project, age and line breaks
    #[arg(long, conflicts_with_all = ["workstream", "project"])]
    all_projects: bool,
    /// Only the questions that wait for you (`escalate`), or only the other items (`low`)
    #[arg(long, value_parser = ["low", "escalate"])]
    risk: Option<String>,
    /// Only items opened before this time: 14d, monday, 2026-03-01
    #[arg(long, value_name = "WHEN")]
    older_than: Option<String>,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    format: OutputFormatArgs,
}

pub(super) fn run_open_items(ui: &Ui, workspace: &Workspace, args: &OpenItemsArgs) -> Result<()> {
    let workstreams = match &args.workstream {
        Some(workstream) => WorkstreamSelection::Named(workstream),
        None if args.all_projects => WorkstreamSelection::AllProjects,
        None if args.all => WorkstreamSelection::All,
        None => WorkstreamSelection::Current,
    };
    let request = OpenItemsRequest {
        project: args.project.get_project_key(),
        workstreams,
        older_than: args.older_than.as_deref(),
        risk: args.risk.as_deref().map(Risk::from),
    };
    let snapshot = HubSnapshot::open(workspace);
    let query = OpenItemsQuery::from_request(workspace, &snapshot, &request)?;
    if args.format.json {
        return ui.print_json(&query.build_response(&snapshot)?);
    }

    let mut view = View::from_builtin(BuiltinView::OpenItems);
    if let Some(cutoff_time) = query.cutoff_time {
        view.add_fact("cutoff-time", None, clamp_to_u32(cutoff_time).to_string());
    }
    if let Some(risk) = &query.risk {
        view.add_fact("risk", None, risk.as_str());
    }
    if args.all_projects || query.risk.is_some() {
        view.add_fact("layout", None, "detailed");
    }
    let mut render_request = RenderRequest::for_scope(workspace, query.scope.clone());
    render_request.workstreams = query.workstreams.clone();
    print_list(ui, &ViewRenderer::new(workspace, &snapshot)?.render_text(&view, &render_request)?)?;
    if ui.is_terminal() {
        if query.risk == Some(Risk::Escalate) && query.has_matching_items(&snapshot)? {
            ui.print_notice("(answer a question with `director reply ID TEXT`)");
        }
        let other_item_count = query.count_items_of_other_workstreams(&snapshot)?;
        if other_item_count > 0 {
            ui.print_notice(&format!("({other_item_count} more in other workstreams: pass --all)"));
        }
    }
    Ok(())
}
