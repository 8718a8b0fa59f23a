use crate::agent::client::get_session_id;
use crate::cli::ui::Ui;
use crate::service::workspace::Workspace;
use crate::service::write::operation::SubmitResult;
use crate::service::write::session::{complete_workstream, end_session};
use crate::util::error::Result;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!("director done --workstream docs-spike-9d2e5b71"))]
pub(in crate::cli) struct DoneArgs {
    /// Archive all sessions of this workstream, and remove it from `status`. Works in any directory
    #[arg(long, value_name = "ID")]
    workstream: Option<String>,
}

pub(super) fn run_done(ui: &Ui, workspace: &Workspace, args: &DoneArgs) -> Result<()> {
    let Some(workstream) = &args.workstream else {
        ui.print_pending_notice(end_session(workspace, get_session_id())?);
        return Ok(());
    };
    let result = complete_workstream(workspace, workstream)?;
    if result.open_item_count > 0 {
        let item_count = result.open_item_count;
        ui.print_notice(&format!(
            "{item_count} item(s) are still open: `director open-items --workstream {workstream}`"
        ));
    }
    ui.print_pending_notice(result.submit_result);
    if let SubmitResult::Applied { archived_session_count } = result.submit_result {
        ui.print_line(&format!("archived {archived_session_count} row(s) for {workstream}"))?;
    }
    Ok(())
}
