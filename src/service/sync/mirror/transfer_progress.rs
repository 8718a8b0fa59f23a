//! Reports the progress that `git fetch` and `git push` print.
//!
//! Git prompts before it transfers, so unlike a spinner, this never draws over a prompt.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::git::command::{create_git_error, spawn_git};
use crate::util::diagnostics::Diagnostics;
use crate::util::error::{Context, Result};
use crate::util::progress::Progress;

/// The title that git prints for each phase, and its label.
const LABELS_BY_TITLE: [(&str, &str); 7] = [
    ("Enumerating objects:", "counting objects"),
    ("Counting objects:", "counting objects"),
    ("Compressing objects:", "compressing objects"),
    ("Receiving objects:", "fetching from the remote"),
    ("Unpacking objects:", "fetching from the remote"),
    ("Resolving deltas:", "resolving deltas"),
    ("Writing objects:", "pushing to the remote"),
];
/// `--progress` also prints these lines.
const STATISTICS_PREFIXES: [&str; 2] = ["Total ", "Delta compression using "];

/// Runs `command`, and discards its standard output. An error omits the lines that `--progress` adds.
pub(super) fn run_with_progress(mut command: Command, diagnostics: &Diagnostics) -> Result<()> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut child = spawn_git(&mut command)?;
    let stderr = child.stderr.take().context("git has no standard error")?;
    let mut parser = ProgressParser { diagnostics, phase: None, other_lines: String::new() };
    // Git ends each update of a line with a carriage return.
    for chunk in BufReader::new(stderr).split(b'\r').map_while(Result::ok) {
        for line in String::from_utf8_lossy(&chunk).lines() {
            parser.add_line(line);
        }
    }
    if !child.wait()?.success() {
        return Err(create_git_error(&command, parser.other_lines.as_bytes()));
    }
    Ok(())
}

#[derive(Debug)]
struct ProgressParser<'a> {
    diagnostics: &'a Diagnostics,
    /// The label and the task of the current phase.
    phase: Option<(&'static str, Progress)>,
    other_lines: String,
}

impl ProgressParser<'_> {
    fn add_line(&mut self, line: &str) {
        let text = line.strip_prefix("remote: ").unwrap_or(line);
        for (title, label) in LABELS_BY_TITLE {
            if let Some(status) = text.strip_prefix(title) {
                self.update_phase(label, status);
                return;
            }
        }
        if !STATISTICS_PREFIXES.iter().any(|prefix| text.starts_with(prefix)) {
            self.other_lines.push_str(line);
            self.other_lines.push('\n');
        }
    }

    /// `status` is as in ` 45% (9/20)`.
    fn update_phase(&mut self, label: &'static str, status: &str) {
        let Some(Ok(percentage)) = status.split_once('%').map(|(number, _)| number.trim().parse()) else {
            return;
        };
        self.phase.take_if(|(current_label, _)| *current_label != label);
        let (_, progress) =
            self.phase.get_or_insert_with(|| (label, self.diagnostics.start_progress(label, Some(100))));
        progress.set_position(percentage);
    }
}
