//! The result of a finished process, and assertions on it.

use std::process::{Command, ExitStatus};

use serde_json::Value;

/// The streams are private so that a test cannot read them without checking the exit status.
#[derive(Debug)]
#[must_use = "assert on the exit status"]
pub(crate) struct CommandOutput {
    status: ExitStatus,
    streams: OutputStreams,
}

#[derive(Debug)]
pub(crate) struct OutputStreams {
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl CommandOutput {
    /// Panics if a signal terminated the process.
    #[track_caller]
    pub(crate) fn get_exit_code(&self) -> i32 {
        self.status.code().unwrap_or_else(|| panic!("terminated by {}: {:#?}", self.status, self.streams))
    }

    #[track_caller]
    pub(crate) fn assert_exit_code(self, expected_code: i32) -> OutputStreams {
        assert_eq!(self.get_exit_code(), expected_code, "unexpected exit code: {:#?}", self.streams);
        self.streams
    }

    #[track_caller]
    pub(crate) fn assert_success(self) -> OutputStreams {
        self.assert_exit_code(0)
    }

    /// Asserts that stderr contains `keyword`: an id, flag or path, since sentences get reworded.
    #[track_caller]
    pub(crate) fn assert_failure(self, expected_code: i32, keyword: &str) -> OutputStreams {
        let streams = self.assert_exit_code(expected_code);
        streams.stderr.assert_contains(keyword);
        streams
    }

    /// Asserts success, and returns the event id on stdout.
    #[track_caller]
    pub(crate) fn parse_event_id(self) -> String {
        self.assert_success().parse_event_id()
    }

    /// Asserts success, and parses stdout.
    #[track_caller]
    pub(crate) fn parse_json(self) -> Value {
        self.assert_success().parse_json()
    }
}

impl OutputStreams {
    #[track_caller]
    pub(crate) fn parse_event_id(&self) -> String {
        let id = self.stdout.trim();
        assert!(ulid::Ulid::from_string(id).is_ok(), "stdout is not an event id: {self:#?}");
        id.to_owned()
    }

    #[track_caller]
    pub(crate) fn parse_json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("stdout is not JSON ({error}): {self:#?}"),
        }
    }
}

pub(crate) trait TextAssertions {
    fn assert_contains(&self, expected: &str) -> &Self;
    fn assert_not_contains(&self, unexpected: &str) -> &Self;
}

impl TextAssertions for str {
    #[track_caller]
    fn assert_contains(&self, expected: &str) -> &Self {
        assert!(!expected.is_empty(), "every text contains the empty string");
        assert!(self.contains(expected), "expected {expected:?} in:\n{self}");
        self
    }

    #[track_caller]
    fn assert_not_contains(&self, unexpected: &str) -> &Self {
        assert!(!self.contains(unexpected), "unexpected {unexpected:?} in:\n{self}");
        self
    }
}

pub(crate) fn run_to_completion(mut command: Command) -> CommandOutput {
    #[cfg(target_os = "linux")]
    drop_permission_override_capabilities(&mut command);
    let output = command.output().unwrap();
    let streams = OutputStreams {
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    };
    CommandOutput { status: output.status, streams }
}

/// Makes file permissions apply to root, so that tests of read-only directories also work in containers.
#[cfg(target_os = "linux")]
fn drop_permission_override_capabilities(command: &mut Command) {
    use std::os::unix::process::CommandExt;

    use rustix::thread::{CapabilitySet, capability_is_in_bounding_set, remove_capability_from_bounding_set};

    if !rustix::process::geteuid().is_root() {
        return;
    }
    // SAFETY: the closure makes only `prctl` system calls, which are async-signal-safe.
    unsafe {
        command.pre_exec(|| {
            for capability in [CapabilitySet::DAC_OVERRIDE, CapabilitySet::DAC_READ_SEARCH] {
                if capability_is_in_bounding_set(capability)? {
                    remove_capability_from_bounding_set(capability)?;
                }
            }
            Ok(())
        });
    }
}
