//! Classifies why a sync failed, to choose between recovery, waiting and asking the user.

use std::io;

use crate::git::error::GitError;
use crate::util::error::Error;

/// Phrases of git, ssh and curl, in lower case. The first match counts, so temporary causes are last.
const PHRASES_BY_CAUSE: [(FailureCause, &[&str]); 8] = [
    (
        FailureCause::RefConflict,
        &["(stale info)", "but expected", "incorrect old value", "reference already exists"],
    ),
    (FailureCause::PushRejected, &["[remote rejected]"]),
    (
        FailureCause::ObjectFormatMismatch,
        &["mismatched algorithms", "this repository's hash algorithm", "this repository's object format"],
    ),
    (
        FailureCause::AccessDenied,
        &[
            "permission denied (",
            "permission denied, please",
            "authentication fail",
            "could not read username",
            "could not read password",
            "returned error: 401",
            "returned error: 403",
            "access denied",
            " denied to ",
        ],
    ),
    (FailureCause::UntrustedHost, &["host key verification failed", "certificate"]),
    (
        FailureCause::MissingRepository,
        &["does not appear to be a git repository", "repository not found", "' not found"],
    ),
    (
        FailureCause::NetworkUnavailable,
        &[
            "network is unreachable",
            "network is down",
            "no route to host",
            "connection timed out",
            "operation timed out",
            "timeout was reached",
            "temporary failure in name resolution",
        ],
    ),
    (FailureCause::ConnectionFailed, &["could not resolve", "connection refused", "failed to connect"]),
];

/// Other machines moved the remote's branch before each push of this one.
#[derive(Debug, thiserror::Error)]
#[error("another machine pushed first in each of {attempt_count} attempts")]
pub(super) struct PushRaceError {
    pub(super) attempt_count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum FailureCause {
    /// The remote's branch is not at the expected commit. This is a race only if a fetch sees it move.
    RefConflict,
    PushRejected,
    ObjectFormatMismatch,
    UntrustedHost,
    AccessDenied,
    MissingRepository,
    /// Either the network is down or the address is wrong. The message is the same for both.
    ConnectionFailed,
    NetworkUnavailable,
    Timeout,
    LostRace,
    Unknown,
}

impl FailureCause {
    pub(super) fn from_error(error: &Error) -> Self {
        if error.find_source::<PushRaceError>().is_some() {
            return Self::LostRace;
        }
        if error.find_source::<io::Error>().is_some_and(|source| source.kind() == io::ErrorKind::TimedOut) {
            return Self::Timeout;
        }
        let Some(git_error) = error.find_source::<GitError>() else {
            return Self::Unknown;
        };
        for (cause, phrases) in PHRASES_BY_CAUSE {
            if git_error.contains_any(phrases) {
                return cause;
            }
        }
        Self::Unknown
    }

    pub(super) fn is_temporary(self) -> bool {
        matches!(self, Self::NetworkUnavailable | Self::Timeout | Self::LostRace)
    }

    /// A remote also rejects the incomplete objects that a damaged mirror sends.
    pub(super) fn can_result_from_damaged_mirror(self) -> bool {
        matches!(self, Self::RefConflict | Self::PushRejected | Self::Unknown)
    }

    fn get_hint(self) -> Option<&'static str> {
        let hint = match self {
            Self::PushRejected => {
                "check that the remote's hooks and branch rules accept a push to director-sync"
            }
            Self::UntrustedHost => "verify the remote's host key or certificate, and make git trust it",
            Self::AccessDenied => {
                "give git credentials with write access to the remote. A background sync cannot prompt for them"
            }
            Self::MissingRepository => {
                "restore the remote repository or your access to it, or run `director sync init REMOTE`"
            }
            Self::ConnectionFailed => "check the network connection, and the remote's host name and port",
            Self::RefConflict | Self::ObjectFormatMismatch | Self::Unknown => {
                "correct what git reports, or connect again with `director sync init REMOTE`"
            }
            Self::NetworkUnavailable | Self::Timeout | Self::LostRace => return None,
        };
        Some(hint)
    }
}

/// Adds the next step to a failure of git that needs the user, unless `error` has one.
pub(super) fn add_failure_hint(error: Error) -> Error {
    if error.find_source::<GitError>().is_some()
        && error.get_hints().is_empty()
        && let Some(hint) = FailureCause::from_error(&error).get_hint()
    {
        return error.with_hint(hint);
    }
    error
}

/// Promises to catch up only if the cause of `error` is known to be temporary.
pub(super) fn add_failure_context(error: Error) -> Error {
    if FailureCause::from_error(&error).is_temporary() {
        return error.with_context("sync failed, and nothing is lost; it will catch up next time");
    }
    error.with_context("sync failed, and nothing is lost")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn git_messages_map_to_causes() {
        let cases = [
            ("! [rejected] a -> director-sync (stale info)", FailureCause::RefConflict),
            (
                "remote: connection timed out\n! [remote rejected] a (hook declined)",
                FailureCause::PushRejected,
            ),
            ("fatal: mismatched algorithms: client sha1; server sha256", FailureCause::ObjectFormatMismatch),
            ("Host key verification failed.", FailureCause::UntrustedHost),
            ("fatal: Authentication failed for 'https://git.example/a/'", FailureCause::AccessDenied),
            ("fatal: repository 'https://git.example/a/' not found", FailureCause::MissingRepository),
            ("ssh: connect to host git.example port 22: No route to host", FailureCause::NetworkUnavailable),
            ("fatal: Could not resolve host: git.example", FailureCause::ConnectionFailed),
            ("fatal: the remote end hung up unexpectedly", FailureCause::Unknown),
            ("error: unable to write a file: Permission denied", FailureCause::Unknown),
        ];
        for (stderr, expected) in cases {
            let error = Error::from(GitError::new("fetch", stderr)).with_context("outer");
            assert_eq!(FailureCause::from_error(&error), expected, "{stderr}");
        }
    }

    #[test]
    fn process_timeout_is_temporary() {
        let error = Error::from(io::Error::from(io::ErrorKind::TimedOut)).with_context("git did not finish");
        assert!(FailureCause::from_error(&error).is_temporary());
    }
}
