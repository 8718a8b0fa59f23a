//! Collects what a request has to report besides its result. Each front end renders it.

use std::sync::{Arc, Mutex, PoisonError};

use super::error::{Error, append_hints};
use super::progress::{Progress, ProgressDisplay};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    /// A best-effort step failed, with no effect on the result.
    Debug,
    /// A fact about the data, which is not a failure of this request.
    Notice,
    Warning,
    /// Part of the result is missing, so the request counts as failed.
    Error,
}

/// The subsystem that a diagnostic is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Code {
    BestEffort,
    Correction,
    DigestFallback,
    Escalation,
    Gate,
    Hook,
    Mail,
    Manifest,
    NewProject,
    PendingWrites,
    Read,
    Redaction,
    Repair,
    SkippedLine,
    Sync,
    View,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Diagnostic {
    pub(crate) level: Level,
    pub(crate) code: Code,
    pub(crate) message: String,
    pub(crate) hints: Vec<String>,
}

impl Diagnostic {
    pub(crate) fn new(level: Level, code: Code, message: impl Into<String>) -> Self {
        Self { level, code, message: message.into(), hints: Vec::new() }
    }

    pub(crate) fn from_error(level: Level, code: Code, error: &Error) -> Self {
        Self { level, code, message: error.to_string(), hints: error.get_hints().to_vec() }
    }

    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    /// Formats the message and the hints as one line.
    pub(crate) fn format_with_hints(&self) -> String {
        append_hints(self.message.clone(), &self.hints)
    }
}

/// Clones share one list.
#[derive(Clone, Debug, Default)]
pub(crate) struct Diagnostics {
    entries: Arc<Mutex<Vec<Diagnostic>>>,
    progress_display: Option<Arc<dyn ProgressDisplay>>,
}

impl Diagnostics {
    pub(crate) fn with_progress_display(mut self, display: Arc<dyn ProgressDisplay>) -> Self {
        self.progress_display = Some(display);
        self
    }

    /// Adds `diagnostic`, unless an equal one has been added.
    pub(crate) fn add(&self, diagnostic: Diagnostic) {
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        if !entries.contains(&diagnostic) {
            entries.push(diagnostic);
        }
    }

    pub(crate) fn add_warning(&self, code: Code, error: &Error) {
        self.add(Diagnostic::from_error(Level::Warning, code, error));
    }

    pub(crate) fn add_error(&self, code: Code, error: &Error) {
        self.add(Diagnostic::from_error(Level::Error, code, error));
    }

    /// Returns the value of a best-effort step, or records its error at the debug level.
    pub(crate) fn ignore_failure<T>(&self, result: Result<T, impl Into<Error>>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(error) => {
                self.add(Diagnostic::from_error(Level::Debug, Code::BestEffort, &error.into()));
                None
            }
        }
    }

    /// Returns the diagnostics in the order in which they were added.
    pub(crate) fn list(&self) -> Vec<Diagnostic> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Reports a task until the result is dropped. `total_bytes` is `None` if the task's size is unknown.
    pub(crate) fn start_progress(&self, label: &str, total_bytes: Option<u64>) -> Progress {
        let task = self.progress_display.as_ref().map(|display| display.start_task(label, total_bytes));
        Progress::new(task)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clones_share_one_list_without_duplicates() {
        let diagnostics = Diagnostics::default();
        diagnostics.add_warning(Code::View, &Error::new("first"));
        diagnostics.clone().add_warning(Code::View, &Error::new("first"));
        diagnostics.clone().add_error(Code::Read, &Error::new("second").with_hint("retry"));
        let lines: Vec<String> = diagnostics.list().iter().map(Diagnostic::format_with_hints).collect();
        assert_eq!(lines, ["first", "second; retry"]);
    }

    #[test]
    fn ignore_failure_records_error_at_debug_level() {
        let diagnostics = Diagnostics::default();
        assert_eq!(diagnostics.ignore_failure(Ok::<_, Error>(1)), Some(1));
        assert_eq!(diagnostics.ignore_failure(Err::<u8, _>(Error::new("failed"))), None);
        assert_eq!(diagnostics.list(), [Diagnostic::new(Level::Debug, Code::BestEffort, "failed")]);
    }
}
