//! Child processes, executables, and this process's resource limits.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use wait_timeout::ChildExt;

use super::error::{Context, Result};
use super::fs::is_same_file;
use super::limits::MIB;

/// What `director version` prints.
pub(crate) const VERSION_TEXT: &str = concat!("director ", env!("CARGO_PKG_VERSION"), "\n");

const MAX_CAPTURED_BYTES: u64 = MIB as u64;

/// Starts `command` in a session of its own, with no terminal to prompt on, and does not wait for it.
pub(crate) fn spawn_detached(command: &mut Command) -> io::Result<()> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    configure_new_session(command);
    let mut child = command.spawn()?;
    // Reaps the child, so that a long-lived front end collects no zombie processes.
    std::thread::Builder::new().spawn(move || child.wait())?;
    Ok(())
}

#[cfg_attr(not(unix), expect(unused_variables))]
fn configure_new_session(command: &mut Command) {
    // SAFETY: `setsid` is async-signal-safe and accesses no memory.
    #[cfg(unix)]
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            rustix::process::setsid()?;
            Ok(())
        });
    }
}

/// Runs `command` with `input` on its standard input, and kills it and its children after `timeout`.
pub(crate) fn run_with_timeout(command: &mut Command, input: &[u8], timeout: Duration) -> io::Result<Output> {
    // Files instead of pipes, since a grandchild that keeps a pipe open would block the read.
    let mut stdin_file = tempfile::tempfile()?;
    let stdout_file = tempfile::tempfile()?;
    let stderr_file = tempfile::tempfile()?;
    stdin_file.write_all(input)?;
    stdin_file.rewind()?;
    command.stdin(stdin_file).stdout(stdout_file.try_clone()?).stderr(stderr_file.try_clone()?);
    configure_new_session(command);
    let mut child = command.spawn()?;
    let Some(status) = child.wait_timeout(timeout)? else {
        kill_process_group(&mut child)?;
        child.wait()?;
        return Err(io::Error::new(
            io::ErrorKind::TimedOut,
            format!("stopped after the timeout of {timeout:?}"),
        ));
    };
    Ok(Output {
        status,
        stdout: read_captured_output(stdout_file)?,
        stderr: read_captured_output(stderr_file)?,
    })
}

/// Returns what `executable` prints for `version_argument`, trimmed.
pub(crate) fn query_version(executable: &Path, version_argument: &str) -> Result<String> {
    const VERSION_TIMEOUT: Duration = Duration::from_secs(10);

    let output = run_with_timeout(Command::new(executable).arg(version_argument), b"", VERSION_TIMEOUT);
    let output = output.with_context(|| format!("cannot run {}", executable.display()))?;
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn kill_process_group(leader: &mut Child) -> io::Result<()> {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal};
        if rustix::process::kill_process_group(Pid::from_child(leader), Signal::KILL).is_ok() {
            return Ok(());
        }
    }
    leader.kill()
}

fn read_captured_output(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_CAPTURED_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Makes a write past the file size limit return an error, so that the writer can undo it.
pub(crate) fn ignore_sigxfsz() {
    // SAFETY: ignoring a signal installs no handler.
    #[cfg(unix)]
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
}

/// Allows `file_count` open files besides the usual ones. The default limit on macOS is 256.
#[cfg_attr(not(unix), expect(unused_variables))]
pub(crate) fn raise_open_file_limit(file_count: usize) -> io::Result<()> {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, getrlimit, setrlimit};

        const RESERVED_FILE_COUNT: u64 = 128;

        let mut limit = getrlimit(Resource::Nofile);
        let required_count = file_count as u64 + RESERVED_FILE_COUNT;
        if limit.current.is_some_and(|current| current < required_count) {
            limit.current = Some(required_count.min(limit.maximum.unwrap_or(u64::MAX)));
            setrlimit(Resource::Nofile, limit)?;
        }
    }
    Ok(())
}

/// Searches `PATH` for `name`. Relative entries are ignored, since they depend on the working directory.
pub(crate) fn find_executable(name: &str) -> Option<PathBuf> {
    which::which_global(name).ok().filter(|path| path.is_absolute())
}

pub(crate) fn find_current_binary_path() -> Result<PathBuf> {
    std::env::current_exe().context("cannot find the path of the director binary")
}

/// Returns this binary's path on `PATH` if it has one, since a package manager keeps that across upgrades.
pub(crate) fn find_stable_binary_path() -> Result<PathBuf> {
    let current_path = find_current_binary_path()?;
    if let Some(path) = find_executable("director")
        && is_same_file(&path, &current_path)
    {
        return Ok(path);
    }
    Ok(current_path)
}

/// Quotes `path` as one argument for a POSIX shell.
pub(crate) fn quote_shell_path(path: &Path) -> String {
    // Quoting fails only for NUL, which no path contains.
    shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned()
}
