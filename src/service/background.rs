//! Jobs that run in a detached director process, so that no command or hook waits for them.

use std::io;
use std::process::Command;

use super::workspace::Workspace;
use crate::model::names::ProjectKey;
use crate::util::process::spawn_detached;

#[derive(Clone, Copy, Debug)]
pub(crate) enum BackgroundJob {
    /// Delivers the notifications that are due.
    Notify,
    Sync,
    /// Compiles the current project's `render` view.
    Compile,
    /// Updates the search index of a project.
    Index,
    /// Archives abandoned sessions, and checks which branches of a project are merged.
    Fleet,
}

impl BackgroundJob {
    /// Returns the hidden subcommand that runs the job.
    pub(crate) const fn get_subcommand(self) -> &'static str {
        match self {
            Self::Notify => "_notify",
            Self::Sync => "_sync",
            Self::Compile => "_compile",
            Self::Index => "_index",
            Self::Fleet => "_fleet",
        }
    }
}

/// Best effort: a later command or hook starts a job again if it is still needed.
pub(crate) fn spawn_job(workspace: &Workspace, job: BackgroundJob) {
    workspace.get_diagnostics().ignore_failure(try_spawn_job(workspace, job, &[]));
}

/// As [`spawn_job`], for a job whose argument is a project.
pub(crate) fn spawn_project_job(workspace: &Workspace, job: BackgroundJob, project_key: &ProjectKey) {
    workspace.get_diagnostics().ignore_failure(try_spawn_job(workspace, job, &["--", project_key.as_str()]));
}

fn try_spawn_job(workspace: &Workspace, job: BackgroundJob, arguments: &[&str]) -> io::Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg(job.get_subcommand()).args(arguments);
    if workspace.get_working_directory().exists() {
        command.current_dir(workspace.get_working_directory());
    }
    spawn_detached(&mut command)
}
