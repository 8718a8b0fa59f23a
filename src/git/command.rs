//! Runs the user's `git`, for operations that need its objects, its index or the network.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use super::error::GitError;
use crate::util::error::{Context, Error, Result, WithHint};

/// Git sets these for its hooks. Inherited, they would select the wrong repository.
const INHERITED_GIT_ENV_VARS: [&str; 9] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_PREFIX",
];

/// Inherited, these would change what a pathspec matches.
const PATHSPEC_ENV_VARS: [&str; 4] =
    ["GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"];

#[derive(Clone, Debug)]
pub(crate) struct GitRunner {
    /// The option that passes `directory` to git.
    directory_option: &'static str,
    directory: PathBuf,
    /// Each is `name=value`, and takes precedence over every config file.
    config_overrides: Vec<OsString>,
    is_network_allowed: bool,
}

impl GitRunner {
    pub(crate) fn for_worktree(worktree_root: &Path) -> Self {
        Self {
            directory_option: "-C",
            directory: worktree_root.to_owned(),
            config_overrides: Vec::new(),
            is_network_allowed: true,
        }
    }

    pub(crate) fn for_bare_repo(git_directory: &Path) -> Self {
        Self {
            directory_option: "--git-dir",
            directory: git_directory.to_owned(),
            config_overrides: Vec::new(),
            is_network_allowed: true,
        }
    }

    pub(crate) fn with_config(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        let mut setting = OsString::from(format!("{name}="));
        setting.push(value);
        self.config_overrides.push(setting);
        self
    }

    pub(crate) fn without_network(self) -> Self {
        Self { is_network_allowed: false, ..self }
    }

    pub(crate) fn build_command(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        let mut command = Command::new("git");
        for name in INHERITED_GIT_ENV_VARS.into_iter().chain(PATHSPEC_ENV_VARS) {
            command.env_remove(name);
        }
        // Callers match phrases in git's messages. Unlike `LC_ALL`, this leaves the encoding of prompts alone.
        command.env("LANGUAGE", "en");
        if !self.is_network_allowed {
            command.env("GIT_ALLOW_PROTOCOL", "none");
        }
        for setting in &self.config_overrides {
            command.arg("-c").arg(setting);
        }
        command.arg(self.directory_option).arg(&self.directory).args(args);
        command
    }

    /// Returns git's standard output without trailing whitespace.
    pub(crate) fn run_for_text(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<String> {
        let stdout = self.run_with_input(args, b"")?;
        Ok(String::from_utf8_lossy(&stdout).trim_end().to_owned())
    }

    /// Writes `input` to git's standard input, and returns its standard output.
    pub(crate) fn run_with_input(
        &self,
        args: impl IntoIterator<Item: AsRef<OsStr>>,
        input: &[u8],
    ) -> Result<Vec<u8>> {
        let mut command = self.build_command(args);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = spawn_git(&mut command)?;
        let stdin = child.stdin.take();
        let output = std::thread::scope(|scope| {
            if let Some(mut stdin) = stdin
                && !input.is_empty()
            {
                // A write error means that git has exited, and its exit status reports why.
                scope.spawn(move || stdin.write_all(input));
            }
            child.wait_with_output()
        })?;
        if !output.status.success() {
            return Err(create_git_error(&command, &output.stderr));
        }
        Ok(output.stdout)
    }
}

/// Starts `command`, which is from [`GitRunner::build_command`].
pub(crate) fn spawn_git(command: &mut Command) -> Result<Child> {
    command.spawn().context("cannot run git").with_hint("install git, or put it on PATH")
}

/// Creates an error with a [`GitError`] source from the `stderr` of a [`GitRunner`] command.
pub(crate) fn create_git_error(command: &Command, stderr: &[u8]) -> Error {
    // Each option before the subcommand has one value.
    let subcommand = command.get_args().step_by(2).find(|arg| !arg.as_encoded_bytes().starts_with(b"-"));
    let subcommand = subcommand.unwrap_or_default().to_string_lossy();
    GitError::new(&subcommand, &String::from_utf8_lossy(stderr)).into()
}
