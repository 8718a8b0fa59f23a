//! Arguments that several commands share. The doc comment of a field is its help text.

use std::collections::BTreeMap;
use std::io::Read;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::stdin_marker::STDIN_MARKER;
use crate::model::event_values::EventKind;
use crate::util::clock::Clock;
use crate::util::error::{Context, Error, ErrorKind, Result};
use crate::util::limits::MAX_BODY_BYTES;
use crate::util::sanitize::BYTE_ORDER_MARK;
use crate::util::secrets::SecretPolicy;
use crate::util::time_range::parse_time_range;

/// Allows for the whitespace that is trimmed from a body.
const MAX_BODY_INPUT_BYTES: usize = 2 * MAX_BODY_BYTES;

#[derive(Debug, clap::Args)]
pub(super) struct ProjectArgs {
    /// The project's name or key, as `director board` prints it
    #[arg(long, value_name = "KEY")]
    project: Option<String>,
}

impl ProjectArgs {
    pub(super) fn get_project_key(&self) -> Option<&str> {
        self.project.as_deref()
    }
}

#[derive(Debug, clap::Args)]
pub(super) struct OutputFormatArgs {
    /// Print JSON, without truncating any text
    #[arg(long)]
    pub(super) json: bool,
}

#[derive(Debug, clap::Args)]
pub(super) struct SecretArgs {
    /// Accept text that looks like a credential
    #[arg(long)]
    allow_secret: bool,
}

impl SecretArgs {
    pub(super) fn get_policy(&self) -> SecretPolicy {
        if self.allow_secret { SecretPolicy::Allow } else { SecretPolicy::Reject }
    }
}

#[derive(Debug, clap::Args)]
pub(super) struct ReasonArgs {
    /// The reason, which is stored in the log
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    why: Option<String>,
}

impl ReasonArgs {
    pub(super) fn get_reason(&self) -> Option<&str> {
        self.why.as_deref()
    }
}

#[derive(Debug, clap::Args)]
pub(super) struct ViewOptionArgs {
    /// An option for the view; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE")]
    assignments: Vec<String>,
}

impl ViewOptionArgs {
    pub(super) fn parse_options(&self) -> Result<BTreeMap<String, String>> {
        let mut options = BTreeMap::new();
        for assignment in &self.assignments {
            let Some((key, value)) = assignment.split_once('=') else {
                return Err(Error::new_invalid_parameter(
                    "set",
                    format!("\"{assignment}\" is not KEY=VALUE"),
                ));
            };
            options.insert(key.to_owned(), value.to_owned());
        }
        Ok(options)
    }
}

#[derive(Debug, clap::Args)]
pub(super) struct ViewRunArgs {
    /// Limit the output to this size, as at session start
    #[arg(long, value_name = "BYTES", value_parser = clap::value_parser!(u32).range(1..))]
    budget: Option<u32>,
    /// The current time for the view: 2026-03-01T09:30, friday, 3d
    #[arg(long, value_name = "TIME")]
    now: Option<String>,
}

impl ViewRunArgs {
    pub(super) fn get_budget_bytes(&self) -> Option<usize> {
        self.budget.map(|byte_count| byte_count as usize)
    }

    /// Returns `--now` in Unix seconds. A day stands for its first second.
    pub(super) fn parse_time(&self, clock: Clock) -> Result<Option<i64>> {
        let Some(text) = &self.now else {
            return Ok(None);
        };
        let range = parse_time_range(text, clock)
            .map_err(|error| error.with_kind(ErrorKind::InvalidParameter("now")))?;
        if u32::try_from(*range.start()).is_err() {
            return Err(Error::new_invalid_parameter("now", "the time must be between 1970 and 2106"));
        }
        Ok(Some(*range.start()))
    }
}

pub(super) fn create_event_kind_parser() -> impl TypedValueParser<Value = EventKind> {
    let names = PossibleValuesParser::new(EventKind::ALL.map(EventKind::as_str));
    names.try_map(|name| EventKind::parse(&name).ok_or("unknown type"))
}

/// Joins `words` into one text, or reads standard input if they are only `-`.
pub(super) fn read_body(words: &[String]) -> Result<String> {
    if words == [STDIN_MARKER] {
        return read_stdin(MAX_BODY_INPUT_BYTES);
    }
    Ok(words.join(" "))
}

pub(super) fn read_stdin(max_bytes: usize) -> Result<String> {
    let mut bytes = Vec::new();
    std::io::stdin()
        .take(max_bytes as u64 + 1)
        .read_to_end(&mut bytes)
        .context("cannot read standard input")?;
    if bytes.len() > max_bytes {
        return Err(Error::new_usage(format!("standard input exceeds the limit of {max_bytes} bytes"))
            .with_hint("put long text in the repo's docs, and refer to it"));
    }
    let Ok(text) = str::from_utf8(&bytes) else {
        return Err(Error::new_usage("standard input is not UTF-8").with_hint("convert it first"));
    };
    Ok(text.trim_start_matches(BYTE_ORDER_MARK).to_owned())
}
