use crate::agent::client::get_session_id;
use crate::agent::session_start::start_session;
use crate::cli::ui::Ui;
use crate::service::workspace::Workspace;
use crate::util::error::Result;

pub(super) fn run_open(ui: &Ui, workspace: &Workspace) -> Result<()> {
    if let Some(result) = start_session(workspace, get_session_id(), |text| ui.print_text(text))? {
        ui.print_pending_notice(result);
    }
    Ok(())
}
