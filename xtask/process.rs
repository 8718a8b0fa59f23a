//! Subprocesses whose failure is an error.

use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result, ensure};

use crate::workspace::get_workspace_root;

pub(crate) fn create_cargo_command() -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(get_workspace_root());
    command
}

pub(crate) fn run_command(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format_spawn_error(command))?;
    check_exit_status(command, status)
}

pub(crate) fn capture_stdout(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output().with_context(|| format_spawn_error(command))?;
    check_exit_status(command, output.status)?;
    Ok(String::from_utf8(output.stdout)?)
}

fn format_spawn_error(command: &Command) -> String {
    format!("cannot run {}", command.get_program().display())
}

fn check_exit_status(command: &Command, status: ExitStatus) -> Result<()> {
    ensure!(status.success(), "{} failed ({status})", command.get_program().display());
    Ok(())
}
