//! The child process that handles one request.
//!
//! It then exits, which returns all of its memory.

use std::io::BufRead;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};
use std::process::Command;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::actions::{ActionRequest, run_action};
use crate::agent::client::get_session_id;
use crate::config::dirs::AppDirectories;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::util::clock::Clock;
use crate::util::diagnostics::Diagnostics;
use crate::util::error::{Context, Error, ErrorKind, Result, WithHint};
use crate::util::lock::COMMAND_LOCK_TIMEOUT;
use crate::util::process::find_stable_binary_path;
use crate::util::worker_process::WorkerProcess;
use crate::view::dashboard::{render_dashboard_page, render_dashboard_stylesheet};
use crate::view::renderer::ViewRenderer;

pub(crate) const DASHBOARD_WORKER_SUBCOMMAND: &str = "_ui-worker";

/// Each thread that compiles a view needs about 4 MB.
const PAGE_WORKER_THREAD_COUNT: &str = "2";

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum WorkerRequest {
    /// Results in a [`Document`].
    Page { path: String, query: Vec<(String, String)> },
    /// Results in a [`Document`].
    Stylesheet,
    /// Results in an `ActionResult`.
    Action(ActionRequest),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Document {
    pub(super) text: String,
    pub(super) is_found: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Failure {
    /// The error, and a line for each hint.
    pub(super) text: String,
    /// Whether the request is at fault, in which case nothing was written.
    pub(super) is_refusal: bool,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let mut text = error.to_string();
        for hint in error.get_hints() {
            text.extend(["\nhint: ", hint]);
        }
        Self { text, is_refusal: !matches!(error.get_kind(), ErrorKind::Failure | ErrorKind::WriteDenied) }
    }
}

pub(super) type WorkerResult<T> = Result<T, Failure>;

/// Opens a workspace at the file system's root, so that the server's directory selects no project or workstream.
pub(super) fn open_hub_workspace(directories: AppDirectories) -> Result<Workspace> {
    let root_directory = Path::new(MAIN_SEPARATOR_STR);
    Workspace::open(directories, root_directory, COMMAND_LOCK_TIMEOUT, Clock::System, Diagnostics::default())
}

/// The worker's main function. Returns what to write to standard output.
pub(crate) fn serve_worker_request(mut input: impl BufRead) -> Result<String> {
    let mut request_line = String::new();
    input.read_line(&mut request_line)?;
    let workspace = open_hub_workspace(AppDirectories::from_env()?)?;
    match serde_json::from_str(&request_line)? {
        WorkerRequest::Page { path, query } => serialize_response(render_page(&workspace, &path, &query)),
        WorkerRequest::Stylesheet => serialize_response(render_stylesheet(&workspace)),
        WorkerRequest::Action(request) => {
            // If an agent started the server, its actions are the agent's, as its commands are.
            let workspace = workspace.with_session_id(get_session_id());
            serialize_response(run_action(&workspace, &request))
        }
    }
}

fn render_page(workspace: &Workspace, path: &str, query: &[(String, String)]) -> Result<Document> {
    let renderer = ViewRenderer::new(workspace, &HubSnapshot::open(workspace))?;
    let page = render_dashboard_page(&renderer, path, query)?;
    Ok(Document { text: page.html, is_found: page.is_found })
}

fn render_stylesheet(workspace: &Workspace) -> Result<Document> {
    let renderer = ViewRenderer::new(workspace, &HubSnapshot::open(workspace))?;
    Ok(Document { text: render_dashboard_stylesheet(&renderer)?, is_found: true })
}

fn serialize_response(result: Result<impl Serialize>) -> Result<String> {
    Ok(serde_json::to_string(&result.map_err(Failure::from))? + "\n")
}

/// The server's side.
#[derive(Debug)]
pub(super) struct WorkerLauncher {
    binary_path: PathBuf,
    hub_directory: PathBuf,
}

impl WorkerLauncher {
    pub(super) fn new(directories: &AppDirectories) -> Result<Self> {
        Ok(Self { binary_path: find_stable_binary_path()?, hub_directory: directories.hub_directory.clone() })
    }

    /// Blocks until a new worker has handled `request`.
    pub(super) fn run_request<T: DeserializeOwned>(&self, request: &WorkerRequest) -> WorkerResult<T> {
        self.exchange_messages(request)
            .context("the request ended unexpectedly")
            .with_hint("see the terminal that runs `director ui`, or start it again")?
    }

    fn exchange_messages<T: DeserializeOwned>(&self, request: &WorkerRequest) -> Result<WorkerResult<T>> {
        let mut command = Command::new(&self.binary_path);
        command.arg(DASHBOARD_WORKER_SUBCOMMAND);
        // The server's directory can be deleted, and the variable can be relative to it.
        command.current_dir(MAIN_SEPARATOR_STR).env("DIRECTOR_HUB", &self.hub_directory);
        if !matches!(request, WorkerRequest::Action(_)) {
            command.env("RAYON_NUM_THREADS", PAGE_WORKER_THREAD_COUNT);
        }
        WorkerProcess::spawn_command(&mut command)?.exchange_messages(request)
    }
}
