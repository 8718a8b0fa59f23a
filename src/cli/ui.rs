//! Standard output and standard error.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;

use anstream::{AutoStream, ColorChoice};
use anstyle::Style;
use serde::Serialize;

use super::progress::TerminalProgressDisplay;
use crate::service::format::write_result::{PENDING_NOTICE, format_write_notices};
use crate::service::query::response::serialize_response;
use crate::service::write::operation::SubmitResult;
use crate::service::write::transaction::WriteResult;
use crate::util::diagnostics::{Diagnostics, Level};
use crate::util::env::is_env_flag_set;
use crate::util::error::{Context, Error, Result};
use crate::util::sanitize::escape_control_characters;

/// The reader has closed standard output, which is not a failure.
#[derive(Debug, thiserror::Error)]
#[error("standard output was closed")]
pub(super) struct BrokenPipeError;

#[derive(Debug)]
pub(super) struct Ui {
    is_terminal: bool,
    is_color_enabled: bool,
    diagnostics: Diagnostics,
}

pub(super) fn write_stdout(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(BrokenPipeError.into()),
        result => result.context("cannot write to standard output"),
    }
}

impl Ui {
    pub(super) fn new() -> Self {
        let is_terminal = io::stdout().is_terminal();
        Self {
            is_terminal,
            // A pipe never gets color, since scripts and agents parse the output.
            is_color_enabled: is_terminal && AutoStream::choice(&io::stdout()) != ColorChoice::Never,
            diagnostics: Diagnostics::default().with_progress_display(Arc::new(TerminalProgressDisplay)),
        }
    }

    pub(super) fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    pub(super) fn is_color_enabled(&self) -> bool {
        self.is_color_enabled
    }

    pub(super) fn get_diagnostics(&self) -> &Diagnostics {
        &self.diagnostics
    }

    pub(super) fn apply_style(&self, style: Style, text: &str) -> String {
        if self.is_color_enabled { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }

    /// Prints `text`, which must already be safe for a terminal.
    pub(super) fn print_text(&self, text: &str) -> Result<()> {
        write_stdout(text)
    }

    /// A pipe gets the exact bytes. On a terminal, control characters are escaped.
    pub(super) fn print_untrusted_text(&self, text: &str) -> Result<()> {
        if self.is_terminal { write_stdout(&escape_control_characters(text)) } else { write_stdout(text) }
    }

    pub(super) fn print_line(&self, line: &str) -> Result<()> {
        self.print_untrusted_text(&format!("{line}\n"))
    }

    pub(super) fn print_json(&self, response: &impl Serialize) -> Result<()> {
        self.print_untrusted_text(&serialize_response(response)?)
    }

    pub(super) fn write_stderr(&self, text: &str) {
        // There is no other stream on which to report this error.
        let _ = io::stderr().write_all(escape_control_characters(text).as_bytes());
    }

    /// Prints a line for the user to standard error, so that it does not mix with the result.
    pub(super) fn print_notice(&self, line: &str) {
        self.write_stderr(&format!("{line}\n"));
    }

    pub(super) fn print_error(&self, error: &Error) {
        let mut text = format!("director: {error}\n");
        for hint in error.get_hints() {
            text.push_str(&format!("hint: {hint}\n"));
        }
        self.write_stderr(&text);
    }

    pub(super) fn print_diagnostics(&self) {
        for diagnostic in self.diagnostics.list() {
            if diagnostic.level > Level::Debug || is_env_flag_set("DIRECTOR_DEBUG") {
                self.print_notice(&format!("director: {}", diagnostic.format_with_hints()));
            }
        }
    }

    pub(super) fn print_pending_notice(&self, result: SubmitResult) {
        if result == SubmitResult::Pending {
            self.print_notice(PENDING_NOTICE);
        }
    }

    /// Prints the new id. Its destination and the events that it affects go to standard error.
    pub(super) fn print_write_result(&self, result: &WriteResult) -> Result<()> {
        let event = &result.batch.events[0];
        self.write_stderr(&format_write_notices(result));
        write_stdout(&format!("{}\n", event.id)).with_context(|| format!("{} was recorded", event.id))
    }
}
