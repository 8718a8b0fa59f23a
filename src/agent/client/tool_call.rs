//! A tool call, without the names that a client has for its tools and their arguments.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Deserializer, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use crate::util::error::Result;

#[derive(Debug, PartialEq)]
pub(crate) enum ToolCall {
    Read {
        path: String,
    },
    Edit {
        path: String,
    },
    /// `text` has a line such as `*** Update File: PATH` for each file.
    Patch {
        text: String,
    },
    /// `directory` is relative to the payload's working directory, and may be empty.
    Shell {
        command_line: String,
        directory: String,
    },
    /// Starts a subagent, whose task is in the argument `prompt_argument`.
    Subagent {
        prompt_argument: &'static str,
    },
}

/// The arguments of a tool call. Values stay JSON, since most are not needed and some are large.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct ToolInput {
    arguments: BTreeMap<String, Box<RawValue>>,
}

impl ToolInput {
    /// Anything but an object has no arguments.
    pub(crate) fn parse(json: &RawValue) -> Self {
        serde_json::from_str(json.get()).unwrap_or_default()
    }

    pub(crate) fn get_text(&self, name: &str) -> Option<String> {
        decode_json_string(self.arguments.get(name)?)
    }

    pub(crate) fn set_text(&mut self, name: &str, text: &str) -> Result<()> {
        self.arguments.insert(name.to_owned(), to_raw_value(text)?);
        Ok(())
    }
}

/// Replaces an unpaired surrogate, which a JavaScript client can send. Returns `None` for another type.
pub(crate) fn decode_json_string(json: &RawValue) -> Option<String> {
    json.deserialize_bytes(LossyStringVisitor).ok()
}

struct LossyStringVisitor;

impl Visitor<'_> for LossyStringVisitor {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_input(json: &str) -> ToolInput {
        ToolInput::parse(serde_json::from_str(json).unwrap())
    }

    #[test]
    fn text_argument_survives_unpaired_surrogates() {
        let input = parse_input(r#"{"path":"a\n\u00e9","content":"cut \ud83d"}"#);
        assert_eq!(input.get_text("path").as_deref(), Some("a\né"));
        assert!(input.get_text("content").unwrap().starts_with("cut \u{fffd}"));
    }

    #[test]
    fn other_types_are_no_text() {
        for json in [r#"{"path":7}"#, r#"{"path":["a"]}"#, r#"{"path":null}"#, r#""path""#] {
            assert_eq!(parse_input(json).get_text("path"), None, "{json}");
        }
    }
}
