//! The child process that runs the tools. A panic aborts a release build, and must not end the server.

use std::fs;
use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use super::output::ToolOutput;
use super::tools::{ToolCall, run_tool_call};
use crate::util::error::Result;
use crate::util::process::find_stable_binary_path;
use crate::util::worker_process::WorkerProcess;
use crate::view::renderer::retain_builtin_components;

pub(crate) const WORKER_SUBCOMMAND: &str = "_mcp-worker";

/// The worker's main loop. It ends when the server closes `input`.
pub(crate) fn serve_worker_requests(input: impl BufRead, write_line: fn(&str) -> Result<()>) -> Result<()> {
    retain_builtin_components();
    for line in input.lines() {
        let call: ToolCall = serde_json::from_str(&line?)?;
        let response = serde_json::to_string(&run_tool_call(&call))?;
        write_line(&format!("{response}\n"))?;
    }
    Ok(())
}

/// The server's handle. It starts a process for the first call, and another after a crash or an upgrade.
#[derive(Debug)]
pub(super) struct Worker {
    binary_path: PathBuf,
    /// The binary's modification time when `process` started.
    binary_time: Option<SystemTime>,
    process: Option<WorkerProcess>,
}

impl Worker {
    pub(super) fn new() -> Result<Self> {
        Ok(Self { binary_path: find_stable_binary_path()?, binary_time: None, process: None })
    }

    pub(super) fn run_call(&mut self, call: &ToolCall) -> Result<ToolOutput> {
        let mut process = self.take_or_start_process()?;
        // A failed call is not repeated, since it may have written its event.
        let output = process.exchange_messages(call).map_err(|error| {
            error.with_context("the call ended unexpectedly").with_hint(
                "a write may have been recorded; check with the `search` tool before you repeat it",
            )
        })?;
        self.process = Some(process);
        Ok(output)
    }

    fn take_or_start_process(&mut self) -> Result<WorkerProcess> {
        // A process whose binary was replaced cannot start background jobs, such as notifications.
        let binary_time = read_modification_time(&self.binary_path);
        if let Some(mut process) = self.process.take()
            && self.binary_time == binary_time
            && process.is_running()?
        {
            return Ok(process);
        }
        self.binary_time = binary_time;
        WorkerProcess::spawn_command(Command::new(&self.binary_path).arg(WORKER_SUBCOMMAND))
    }
}

fn read_modification_time(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).ok()?.modified().ok()
}
