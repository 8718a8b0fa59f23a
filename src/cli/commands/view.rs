pub(super) mod help;
mod watch;

use crate::cli::args::{ProjectArgs, ViewOptionArgs, ViewRunArgs};
use crate::cli::ui::Ui;
use crate::model::scope::Scope;
use crate::service::query::resolve::resolve_project;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::util::error::Result;
use crate::util::limits::KIB;
use crate::view::renderer::{GuestLog, RenderRequest, ViewRenderer};
use crate::view::verify::verify_view;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!(
    "director view standup --set days=3",
    "director view ./draft.j2 --verify",
    "director view ./draft.j2 --watch --budget 8000"
))]
pub(in crate::cli) struct ViewArgs {
    /// The name of a plugin or a built-in view, or the path of a .wasm or .j2 file
    #[arg(value_name = "NAME|PATH")]
    name_or_path: String,
    #[command(flatten)]
    project: ProjectArgs,
    /// Let the view read every project. This is the default outside a repo
    #[arg(long, conflicts_with = "project")]
    all_projects: bool,
    #[command(flatten)]
    options: ViewOptionArgs,
    #[command(flatten)]
    run: ViewRunArgs,
    /// Run again when the view, the config, a log or a charter changes
    #[arg(long)]
    watch: bool,
    /// Print the view's log to standard error
    #[arg(long)]
    debug: bool,
    /// Check that the output is deterministic, and exit with 1 if it is not
    #[arg(long)]
    verify: bool,
}

pub(super) fn run_view(ui: &Ui, workspace: &Workspace, args: &ViewArgs) -> Result<()> {
    let scope = resolve_view_scope(workspace, args)?;
    if args.watch {
        return watch::watch_view(ui, workspace, args, &scope);
    }
    print_view(ui, workspace, args, &scope)
}

fn resolve_view_scope(workspace: &Workspace, args: &ViewArgs) -> Result<Scope> {
    let requested_project = args.project.get_project_key();
    let has_project = requested_project.is_some() || workspace.get_checkout().is_some();
    if !has_project || args.all_projects {
        return Ok(Scope::Hub);
    }
    Ok(Scope::Project(resolve_project(workspace, requested_project)?))
}

fn print_view(ui: &Ui, workspace: &Workspace, args: &ViewArgs, scope: &Scope) -> Result<()> {
    let mut request = RenderRequest::for_scope(workspace, scope.clone());
    request.max_output_bytes = args.run.get_budget_bytes();
    let snapshot = match args.run.parse_time(workspace.get_clock())? {
        Some(unix_seconds) => HubSnapshot::open_with_time(workspace, unix_seconds),
        None => HubSnapshot::open(workspace),
    };
    let mut renderer = ViewRenderer::new(workspace, &snapshot)?;
    let mut view = renderer.find_requested_view(&args.name_or_path, scope)?;
    view.options.extend(args.options.parse_options()?);
    let guest_log = GuestLog::default();
    if args.debug {
        renderer.set_guest_log(&guest_log);
    }
    let result = if args.verify {
        verify_view(&renderer, &view, &request)
    } else {
        renderer.run_view(&view, &request)
    };
    for line in guest_log.get_text().lines() {
        ui.print_notice(&format!("log: {line}"));
    }
    let output = result?;
    if args.debug {
        ui.print_notice(&format!(
            "output: {} bytes, fuel: {}, memory: {} KiB",
            output.text.len(),
            output.fuel_used,
            output.memory_bytes / KIB
        ));
    }
    if args.verify {
        ui.print_notice(&format!("verify {}: ok", view.name));
    }
    ui.print_text(&output.text)
}
