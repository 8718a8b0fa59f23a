use crate::cli::args::OutputFormatArgs;
use crate::cli::style::{CELL_SEPARATOR, print_table};
use crate::cli::ui::Ui;
use crate::model::names::ProjectKey;
use crate::service::project::ProjectChange;
use crate::service::project::archive::{archive_project, restore_project};
use crate::service::project::detach::detach_checkout;
use crate::service::project::list::{ProjectState, ProjectSummary, build_project_list};
use crate::service::project::merge::{MergeMode, MergeRequest, merge_projects};
use crate::service::project::rename::rename_project;
use crate::service::query::display::to_display_text;
use crate::service::query::names::read_project_name;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::util::clock::clamp_to_u32;
use crate::util::error::Result;
use crate::util::text::{format_age, to_single_line};

const ALIGNED_COLUMN_COUNT: usize = 5;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!(
    "director project list",
    "director project archive old-shop",
    "director project merge shop-fork --into shop --dry-run"
))]
pub(in crate::cli) struct ProjectCommandArgs {
    #[command(subcommand)]
    command: ProjectCommand,
}

#[derive(Debug, clap::Subcommand)]
enum ProjectCommand {
    /// List every project, archived and merged ones too
    #[command(after_help = super::format_examples!("director project list --json"))]
    List {
        #[command(flatten)]
        format: OutputFormatArgs,
    },
    /// Set a project's short name. Its key stays
    #[command(
        allow_missing_positional = true,
        after_help = super::format_examples!("director project rename api billing-api")
    )]
    Rename {
        /// A key or a short name. Without it, this checkout's project
        project: Option<String>,
        /// The new short name
        name: String,
    },
    /// Leave a project out of the views of the hub, and keep its log
    #[command(after_help = super::format_examples!("director project archive old-shop"))]
    Archive {
        /// A key or a short name. Without it, this checkout's project
        project: Option<String>,
    },
    /// Show an archived project again
    #[command(after_help = super::format_examples!("director project restore old-shop"))]
    Restore {
        /// A key or a short name. Without it, this checkout's project
        project: Option<String>,
    },
    /// Join two ledgers. This cannot be undone
    #[command(after_help = super::format_examples!("director project merge shop-fork --into shop --dry-run"))]
    Merge(MergeArgs),
    /// Give this checkout and its worktrees a new, empty ledger
    #[command(after_help = super::format_examples!("cd ~/src/shop-experiment && director project detach"))]
    Detach,
}

#[derive(Debug, clap::Args)]
struct MergeArgs {
    /// The project whose events and checkouts move
    source: String,
    /// The same as --into
    #[arg(required_unless_present = "into", conflicts_with = "into")]
    target: Option<String>,
    /// The project that remains
    #[arg(long, value_name = "TARGET")]
    into: Option<String>,
    /// Print what would be merged, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub(super) fn run_project(ui: &Ui, workspace: &Workspace, args: &ProjectCommandArgs) -> Result<()> {
    match &args.command {
        ProjectCommand::List { format } => run_list(ui, workspace, format),
        ProjectCommand::Rename { project, name } => run_rename(ui, workspace, project.as_deref(), name),
        ProjectCommand::Archive { project } => {
            let change = archive_project(workspace, project.as_deref())?;
            print_change(ui, workspace, &change, "archived", "is already archived")
        }
        ProjectCommand::Restore { project } => {
            let change = restore_project(workspace, project.as_deref())?;
            print_change(ui, workspace, &change, "restored", "is not archived")
        }
        ProjectCommand::Merge(args) => run_merge(ui, workspace, args),
        ProjectCommand::Detach => run_detach(ui, workspace),
    }
}

fn format_project(workspace: &Workspace, project_key: &ProjectKey) -> String {
    format!("{} ({project_key})", read_project_name(workspace.get_hub(), project_key))
}

fn print_change(
    ui: &Ui,
    workspace: &Workspace,
    change: &ProjectChange,
    verb: &str,
    unchanged_description: &str,
) -> Result<()> {
    let project = format_project(workspace, &change.project_key);
    let Some(submit_result) = change.submit_result else {
        return ui.print_line(&format!("{project} {unchanged_description}"));
    };
    ui.print_pending_notice(submit_result);
    ui.print_line(&format!("{verb} {project}"))
}

fn run_rename(ui: &Ui, workspace: &Workspace, project: Option<&str>, name: &str) -> Result<()> {
    let change = rename_project(workspace, project, name)?;
    if let Some(submit_result) = change.submit_result {
        ui.print_pending_notice(submit_result);
    }
    ui.print_line(&format!("{} is named {}", change.project_key, name.trim()))
}

fn run_list(ui: &Ui, workspace: &Workspace, format: &OutputFormatArgs) -> Result<()> {
    let snapshot = HubSnapshot::open(workspace);
    let response = build_project_list(&snapshot)?;
    if format.json {
        return ui.print_json(&response);
    }
    if response.projects.is_empty() {
        return ui.print_line("(no projects)");
    }
    let mut table = String::new();
    for project in &response.projects {
        table.push_str(&format_cells(project, snapshot.get_unix_seconds()).join(CELL_SEPARATOR));
        table.push('\n');
    }
    print_table(ui, &table, ALIGNED_COLUMN_COUNT)
}

/// `now` is in Unix seconds.
fn format_cells(project: &ProjectSummary, now: i64) -> Vec<String> {
    let remote = match &project.remote {
        Some(remote) => to_single_line(&to_display_text(remote.clone())),
        None if project.is_detached => "detached".to_owned(),
        None => "no remote".to_owned(),
    };
    let mut cells =
        vec![to_display_text(project.short_name.clone()), project.project_key.to_string(), remote];
    if let Some(target_key) = &project.target_key {
        cells.push(format!("merged into {target_key}"));
        return cells;
    }
    cells.push(format!(
        "{} event(s), {} decision(s), {} open, {} need you",
        project.event_count, project.decision_count, project.open_item_count, project.escalation_count
    ));
    cells.push(match project.last_activity_time {
        Some(time) => format_age(clamp_to_u32(now - time)),
        None => "no activity".to_owned(),
    });
    if project.state == ProjectState::Archived {
        cells.push("archived".to_owned());
    }
    cells
}

fn run_merge(ui: &Ui, workspace: &Workspace, args: &MergeArgs) -> Result<()> {
    let request = MergeRequest {
        source: &args.source,
        target: args.into.as_deref().or(args.target.as_deref()).unwrap_or_default(),
        mode: if args.dry_run { MergeMode::DryRun } else { MergeMode::Apply },
    };
    let result = merge_projects(workspace, &request)?;
    let source = format_project(workspace, &result.source_key);
    let target = format_project(workspace, &result.target_key);
    let Some(changes) = result.changes else {
        return ui.print_line(&format!("{source} is already merged into {target}"));
    };
    let verb = if args.dry_run { "would merge" } else { "merged" };
    let mut output = format!("{verb} {source} into {target}\n  {} event(s)\n", changes.copied_event_count);
    if changes.is_charter_changed {
        output.push_str("  the charter\n");
    }
    if changes.repeated_handoff_count > 0 {
        output.push_str(&format!(
            "  {} resume point(s) under a new id, since both ledgers have their workstream\n",
            changes.repeated_handoff_count
        ));
    }
    ui.print_text(&output)
}

fn run_detach(ui: &Ui, workspace: &Workspace) -> Result<()> {
    let result = detach_checkout(workspace)?;
    let project = format_project(workspace, &result.project_key);
    let Some(previous_key) = &result.previous_key else {
        return ui.print_line(&format!("this checkout already has its own project, {project}"));
    };
    ui.print_line(&format!("this checkout now has its own project, {project}"))?;
    ui.print_notice(&format!("Its earlier events stay in {}.", format_project(workspace, previous_key)));
    for id in &result.resume_point_ids {
        ui.print_notice(&format!(
            "Its resume point stays there too. To continue that work, read `director show {id}` and record a new handoff."
        ));
    }
    Ok(())
}
