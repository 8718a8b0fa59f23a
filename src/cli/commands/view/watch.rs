//! `view --watch`.

use super::{ViewArgs, print_view};
use crate::cli::ui::{BrokenPipeError, Ui};
use crate::model::scope::Scope;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::util::error::Result;
use crate::view::renderer::ViewRenderer;
use crate::view::watch::ViewWatcher;

const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";

/// Runs until the process is interrupted, or standard output is closed.
pub(super) fn watch_view(ui: &Ui, workspace: &Workspace, args: &ViewArgs, scope: &Scope) -> Result<()> {
    // No change to a file can correct an invalid argument.
    args.options.parse_options()?;
    args.run.parse_time(workspace.get_clock())?;
    let view = ViewRenderer::new(workspace, &HubSnapshot::open(workspace))?
        .find_requested_view(&args.name_or_path, scope)?;
    let mut watcher = ViewWatcher::new(workspace, &view, scope)?;
    loop {
        if ui.is_terminal() {
            ui.print_text(CLEAR_SCREEN)?;
        }
        // Each run has its own diagnostics, so that a fixed problem is not reported again.
        let run_ui = Ui::new();
        let result = reload_and_print(&run_ui, workspace, args, scope);
        run_ui.print_diagnostics();
        if let Err(error) = result {
            if error.find_source::<BrokenPipeError>().is_some() {
                return Err(error);
            }
            ui.print_error(&error);
        }
        ui.print_notice(&format!("watching {} for changes; press Ctrl-C to stop", view.name));
        watcher.wait_for_change()?;
    }
}

/// A workspace caches the config, so each run opens a new one.
fn reload_and_print(ui: &Ui, workspace: &Workspace, args: &ViewArgs, scope: &Scope) -> Result<()> {
    let run_workspace = Workspace::open(
        workspace.get_directories().clone(),
        workspace.get_working_directory(),
        workspace.get_lock_timeout(),
        workspace.get_clock(),
        ui.get_diagnostics().clone(),
    )?;
    print_view(ui, &run_workspace, args, scope)
}
