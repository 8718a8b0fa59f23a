use crate::cli::args::ProjectArgs;
use crate::cli::ui::Ui;
use crate::model::names::ProjectKey;
use crate::service::query::resolve::resolve_scope;
use crate::service::repair::repair_logs;
use crate::service::workspace::Workspace;
use crate::store::log::repair::RepairReport;
use crate::util::error::Result;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!("director repair"))]
pub(in crate::cli) struct RepairArgs {
    #[command(flatten)]
    project: ProjectArgs,
}

pub(super) fn run_repair(ui: &Ui, workspace: &Workspace, args: &RepairArgs) -> Result<()> {
    let result = repair_logs(workspace, resolve_scope(workspace, args.project.get_project_key())?)?;
    if result.reports.is_empty() && result.failure_count == 0 {
        return ui.print_line("nothing to repair");
    }
    for (project_key, report) in &result.reports {
        ui.print_untrusted_text(&format_repair_report(project_key, report))?;
    }
    Ok(())
}

fn format_repair_report(project_key: &ProjectKey, report: &RepairReport) -> String {
    let mut text = format!("{project_key}\n");
    for line in &report.quarantined_lines {
        text.push_str(&format!("  set aside line {}: {}\n", line.location.line_number, line.reason));
    }
    for id in &report.recovered_ids {
        text.push_str(&format!("  recovered {id}\n"));
    }
    for (old_id, new_id) in &report.new_id_by_old_id {
        text.push_str(&format!("  {old_id} is now {new_id}\n"));
    }
    text.push_str(&format!("  those lines: {}\n", report.quarantine_path.display()));
    text.push_str(&format!("  the log as it was: {}\n", report.backup_path.display()));
    text
}
