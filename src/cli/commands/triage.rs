use crate::cli::args::{OutputFormatArgs, ProjectArgs};
use crate::cli::style::print_list;
use crate::cli::ui::Ui;
use crate::model::scope::Scope;
use crate::service::query::resolve::resolve_scope_or_current;
use crate::service::query::triage::{TriageOptions, build_triage_response};
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::util::error::Result;
use crate::util::time_range::parse_time_range;
use crate::view::renderer::ViewRenderer;
use crate::view::triage::render_triage;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!("director triage", "director triage --all-projects --older-than 30d"))]
pub(in crate::cli) struct TriageArgs {
    #[command(flatten)]
    project: ProjectArgs,
    /// Check every project. This is the default outside an adopted repo
    #[arg(long, conflicts_with = "project")]
    all_projects: bool,
    /// The age from which an item of a merged or deleted branch is listed. Default: 14d
    #[arg(long, value_name = "WHEN")]
    older_than: Option<String>,
    /// The maximum number of findings of each kind in each project; 0 for all. Default: 20
    #[arg(long, value_name = "N", conflicts_with = "json")]
    limit: Option<u32>,
    #[command(flatten)]
    format: OutputFormatArgs,
}

pub(super) fn run_triage(ui: &Ui, workspace: &Workspace, args: &TriageArgs) -> Result<()> {
    let mut options =
        TriageOptions { cutoff_time: None, command_directory: Some(workspace.get_working_directory()) };
    if let Some(text) = &args.older_than {
        options.cutoff_time = Some(*parse_time_range(text, workspace.get_clock())?.start());
    }
    let snapshot = HubSnapshot::open(workspace);
    let mut scope = Scope::Hub;
    if !args.all_projects {
        scope = resolve_scope_or_current(workspace, &snapshot, args.project.get_project_key())?;
    }
    if args.format.json {
        return ui.print_json(&build_triage_response(workspace, &snapshot, &scope, options)?);
    }
    print_list(ui, &render_triage(&ViewRenderer::new(workspace, &snapshot)?, scope, options, args.limit)?)
}
