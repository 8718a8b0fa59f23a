//! File locks with a timeout. The operating system releases the locks of a process that dies.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use super::error::{Context, Error, Result};
use super::fs::{create_private_directory, get_parent_directory};

pub(crate) const COMMAND_LOCK_TIMEOUT: Duration = Duration::from_secs(10);
/// Short, because a hook must not delay a session.
pub(crate) const HOOK_LOCK_TIMEOUT: Duration = Duration::from_millis(200);

const MIN_RETRY_DELAY: Duration = Duration::from_micros(200);
const MAX_RETRY_DELAY: Duration = Duration::from_millis(10);

/// An exclusive lock on a file that exists only to be locked. Dropping it releases the lock.
#[derive(Debug)]
pub(crate) struct FileLock {
    _file: File,
}

impl FileLock {
    pub(crate) fn acquire(path: &Path, timeout: Duration) -> Result<Self> {
        let file = open_lock_file(path)?;
        lock_file(&file, path, timeout)?;
        Ok(Self { _file: file })
    }

    /// Returns `None` if another process has the lock.
    pub(crate) fn try_acquire(path: &Path) -> Result<Option<Self>> {
        let file = open_lock_file(path)?;
        if try_lock_file(&file, path)? { Ok(Some(Self { _file: file })) } else { Ok(None) }
    }
}

/// Locks `file`, which was opened from `path`, until it is closed.
pub(crate) fn lock_file(file: &File, path: &Path, timeout: Duration) -> Result<()> {
    let start_time = Instant::now();
    while !try_lock_file(file, path)? {
        let elapsed = start_time.elapsed();
        if elapsed >= timeout {
            let message =
                format!("another process has held the lock on {} for over {timeout:?}", path.display());
            return Err(Error::new(message).with_hint("stop that process, or try again"));
        }
        std::thread::sleep((elapsed / 8).clamp(MIN_RETRY_DELAY, MAX_RETRY_DELAY));
    }
    Ok(())
}

fn try_lock_file(file: &File, path: &Path) -> Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => {
            Err(error).with_context(|| format!("cannot lock {}", path.display()))
        }
    }
}

fn open_lock_file(path: &Path) -> Result<File> {
    create_private_directory(get_parent_directory(path))?;
    let result = File::options().append(true).create(true).open(path);
    result.with_context(|| format!("cannot open {}", path.display()))
}
