//! The error type of every layer: a kind to branch on, a chain of causes, and hints for the user.

use std::{fmt, io};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Front ends derive their exit status and their own hints from this.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ErrorKind {
    /// The request is invalid or its target is refused. Nothing was written.
    Usage,
    /// As `Usage`, caused by the request parameter with this name.
    InvalidParameter(&'static str),
    /// The request contains a secret. Nothing was written.
    SecretDetected,
    /// The request has no body, or a blank one. Nothing was written.
    BodyRequired,
    /// The request would overwrite an existing file. Nothing was written.
    AlreadyExists,
    /// The request names no project, and the working directory implies none.
    ProjectRequired,
    /// The file system denied access, as a sandbox does for writes outside its directory.
    WriteDenied,
    Failure,
}

/// Does not implement `std::error::Error`, so that `?` converts any type that does.
pub(crate) struct Error {
    kind: ErrorKind,
    source: anyhow::Error,
    hints: Vec<String>,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self::from(anyhow::Error::msg(message.into()))
    }

    pub(crate) fn new_usage(message: impl Into<String>) -> Self {
        Self::new(message).with_kind(ErrorKind::Usage)
    }

    pub(crate) fn new_invalid_parameter(parameter: &'static str, message: impl Into<String>) -> Self {
        Self::new(message).with_kind(ErrorKind::InvalidParameter(parameter))
    }

    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.kind = kind;
        self
    }

    /// A hint may name a `director` command, but no flag of the failing call: only its front end knows those.
    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    /// Prepends `description` to the chain of causes.
    pub(crate) fn with_context(mut self, description: impl Into<String>) -> Self {
        self.source = self.source.context(description.into());
        self
    }

    pub(crate) fn get_kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn get_hints(&self) -> &[String] {
        &self.hints
    }

    pub(crate) fn is_write_denied(&self) -> bool {
        self.kind == ErrorKind::WriteDenied
    }

    /// Returns the cause of type `T`, if the chain has one.
    pub(crate) fn find_source<T>(&self) -> Option<&T>
    where
        T: std::error::Error + Send + Sync + 'static,
    {
        self.source.downcast_ref()
    }

    /// Formats the causes and the hints as one line, for logs and stored state.
    pub(crate) fn format_with_hints(&self) -> String {
        append_hints(self.to_string(), &self.hints)
    }
}

/// Returns `message` followed by each of `hints`, as one line.
pub(crate) fn append_hints(mut message: String, hints: &[String]) -> String {
    for hint in hints {
        message.push_str("; ");
        message.push_str(hint);
    }
    message
}

impl<E: Into<anyhow::Error>> From<E> for Error {
    fn from(source: E) -> Self {
        let source = source.into();
        let kind = match source.downcast_ref::<io::Error>().map(io::Error::kind) {
            Some(io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem) => {
                ErrorKind::WriteDenied
            }
            _ => ErrorKind::Failure,
        };
        Self { kind, source, hints: Vec::new() }
    }
}

/// Prints the chain of causes, without the hints.
impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:#}", self.source)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?}: {}", self.kind, self.format_with_hints())
    }
}

/// Describes the operation that failed.
pub(crate) trait Context<T>: Sized {
    fn with_context(self, describe: impl FnOnce() -> String) -> Result<T>;

    fn context(self, description: &str) -> Result<T> {
        self.with_context(|| description.to_owned())
    }
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    fn with_context(self, describe: impl FnOnce() -> String) -> Result<T> {
        self.map_err(|error| error.into().with_context(describe()))
    }
}

impl<T> Context<T> for Option<T> {
    fn with_context(self, describe: impl FnOnce() -> String) -> Result<T> {
        self.ok_or_else(|| Error::new(describe()))
    }
}

/// Adds a hint to the error of a result.
pub(crate) trait WithHint {
    fn with_hint(self, hint: &str) -> Self;
}

impl<T> WithHint for Result<T> {
    fn with_hint(self, hint: &str) -> Self {
        self.map_err(|error| error.with_hint(hint))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn context_preserves_kind_source_and_hints() {
        let denied: io::Result<()> = Err(io::Error::new(io::ErrorKind::PermissionDenied, "denied"));
        let error = denied.context("cannot open a").with_hint("check its mode").context("cannot emit");
        let error = error.unwrap_err();
        assert_eq!(error.get_kind(), ErrorKind::WriteDenied);
        assert!(error.find_source::<io::Error>().is_some());
        assert_eq!(error.to_string(), "cannot emit: cannot open a: denied");
        assert_eq!(error.format_with_hints(), "cannot emit: cannot open a: denied; check its mode");
    }

    #[test]
    fn other_io_errors_are_failures() {
        assert_eq!(Error::from(io::Error::other("disk error")).get_kind(), ErrorKind::Failure);
    }
}
