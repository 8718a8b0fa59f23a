//! A child process that handles requests for a server, so that a panic ends only the child.
//!
//! Each request and each response is one line of JSON.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::{Context, Error, Result};
use super::fs::serialize_json_line;

#[derive(Debug)]
pub(crate) struct WorkerProcess {
    child: Child,
    stdout: BufReader<ChildStdout>,
}

impl WorkerProcess {
    pub(crate) fn spawn_command(command: &mut Command) -> Result<Self> {
        let result = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = result.with_context(|| format!("cannot run {}", command.get_program().display()))?;
        let stdout = child.stdout.take().context("the worker has no standard output")?;
        Ok(Self { child, stdout: BufReader::new(stdout) })
    }

    pub(crate) fn is_running(&mut self) -> Result<bool> {
        Ok(self.child.try_wait()?.is_none())
    }

    pub(crate) fn exchange_messages<T: DeserializeOwned>(&mut self, request: &impl Serialize) -> Result<T> {
        let stdin = self.child.stdin.as_mut().context("the worker has no standard input")?;
        stdin.write_all(&serialize_json_line(request)?)?;
        let mut line = String::new();
        if self.stdout.read_line(&mut line)? == 0 {
            return Err(Error::new(format!("the worker process ended with {}", self.child.wait()?)));
        }
        Ok(serde_json::from_str(&line)?)
    }
}

impl Drop for WorkerProcess {
    fn drop(&mut self) {
        // Closes the worker's standard input, which ends it. An error means that it is already reaped.
        let _ = self.child.wait();
    }
}
