//! `statusline` runs at every prompt, so it skips maintenance, prints no warning, and exits with 0.

use std::io::{self, BufReader, IsTerminal, Read};
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;

use crate::agent::hook::stdin::TimeoutStdin;
use crate::cli::ui::Ui;
use crate::config::dirs::AppDirectories;
use crate::model::names::SessionId;
use crate::service::session_project::select_checkout_for_hook;
use crate::service::workspace::Workspace;
use crate::util::clock::Clock;
use crate::util::diagnostics::{Diagnostics, Level};
use crate::util::error::{Error, Result};
use crate::util::limits::MAX_LINE_BYTES;
use crate::util::lock::COMMAND_LOCK_TIMEOUT;
use crate::view::statusline::render_status_line;

/// Claude Code writes its payload as it starts the command. Another caller's pipe may stay open and empty.
const STDIN_IDLE_TIMEOUT: Duration = Duration::from_millis(100);
/// Contains no character that a shell expands in a prompt.
const FAILURE_LINE: &str = "cannot read the hub: run director doctor";

/// The fields of Claude Code's status line payload that select the workstream.
#[derive(Debug, Default, Deserialize)]
struct StatusLinePayload {
    #[serde(rename = "cwd")]
    working_directory: Option<PathBuf>,
    #[serde(rename = "session_id")]
    session_id: Option<String>,
}

pub(super) fn run_statusline(ui: &Ui) -> Result<()> {
    match ui.get_diagnostics().ignore_failure(build_status_line(read_payload())) {
        Some(line) => ui.print_text(&line),
        None => ui.print_line(FAILURE_LINE),
    }
}

/// Returns an empty payload for a terminal, and for input that is missing or invalid.
fn read_payload() -> StatusLinePayload {
    if io::stdin().is_terminal() {
        return StatusLinePayload::default();
    }
    let stdin = TimeoutStdin { idle_timeout: STDIN_IDLE_TIMEOUT };
    // Stops at the end of the first value, without waiting for the end of input.
    let reader = BufReader::new(stdin.take(MAX_LINE_BYTES as u64));
    StatusLinePayload::deserialize(&mut serde_json::Deserializer::from_reader(reader)).unwrap_or_default()
}

fn build_status_line(payload: StatusLinePayload) -> Result<String> {
    let directory = payload.working_directory.unwrap_or_else(|| PathBuf::from("."));
    let mut workspace = match open_workspace_at(&directory) {
        Ok(workspace) => workspace,
        // A deleted directory or an unreadable repo has no workstream, but the hub's count still applies.
        Err(_) => open_workspace_at(Path::new(MAIN_SEPARATOR_STR))?,
    };
    if let Some(session_id) = payload.session_id {
        workspace = select_checkout_for_hook(workspace, &SessionId::new(session_id))?;
    }
    let line = render_status_line(&workspace)?;
    for diagnostic in workspace.get_diagnostics().list() {
        // The count would omit the escalations of an unreadable log.
        if diagnostic.level == Level::Error {
            return Err(Error::new(diagnostic.format_with_hints()));
        }
    }
    Ok(line)
}

fn open_workspace_at(directory: &Path) -> Result<Workspace> {
    Workspace::open(
        AppDirectories::from_env()?,
        &directory.canonicalize()?,
        COMMAND_LOCK_TIMEOUT,
        Clock::System,
        Diagnostics::default(),
    )
}
