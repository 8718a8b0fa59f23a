//! Queries `codex app-server`, which has a JSON-RPC interface on its standard streams.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};

use super::Codex;
use crate::agent::client::AgentClient;
use crate::util::diagnostics::Diagnostics;
use crate::util::error::{Context, Error, Result};
use crate::util::process::find_executable;

const APP_SERVER_TIMEOUT: Duration = Duration::from_secs(15);
const HOOK_LIST_REQUEST_ID: u32 = 2;

/// Asks `codex app-server` for the hooks that a session in `working_directory` would have.
pub(super) fn query_hook_list(working_directory: &Path, diagnostics: &Diagnostics) -> Result<Vec<Value>> {
    let executable = find_executable(Codex.get_executable_name()).context("codex is not on PATH")?;
    let mut command = Command::new(executable);
    command.arg("app-server").current_dir(working_directory);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut server = command.spawn().context("cannot run `codex app-server`")?;
    let response = request_hook_list(&mut server, working_directory);
    if diagnostics.ignore_failure(server.kill()).is_some() {
        diagnostics.ignore_failure(server.wait());
    }
    let hooks = response?["result"]["data"][0]["hooks"].as_array().cloned();
    hooks.context("`codex app-server` returned no hook list")
}

/// Closes the server's standard input on return: if `server` is a launcher, its child exits only then.
fn request_hook_list(server: &mut Child, working_directory: &Path) -> Result<Value> {
    let mut stdin = server.stdin.take().context("`codex app-server` has no standard input")?;
    let stdout = server.stdout.take().context("`codex app-server` has no standard output")?;
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(read_hook_list_response(stdout)));
    let client_info = json!({"name": "director", "version": env!("CARGO_PKG_VERSION")});
    let directories = serde_json::to_value([working_directory])?;
    let requests = [
        json!({"id": 1, "method": "initialize", "params": {"clientInfo": client_info}}),
        json!({"method": "initialized"}),
        json!({"id": HOOK_LIST_REQUEST_ID, "method": "hooks/list", "params": {"cwds": directories}}),
    ];
    for request in requests {
        writeln!(stdin, "{request}").context("cannot write to `codex app-server`")?;
    }
    receiver.recv_timeout(APP_SERVER_TIMEOUT).context("`codex app-server` did not respond")?
}

fn read_hook_list_response(stdout: ChildStdout) -> Result<Value> {
    for line in BufReader::new(stdout).lines() {
        if let Ok(message) = serde_json::from_str::<Value>(&line?)
            && message["id"] == HOOK_LIST_REQUEST_ID
        {
            return Ok(message);
        }
    }
    Err(Error::new("`codex app-server` exited without a response"))
}
