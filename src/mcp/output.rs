//! The text of a tool result, with errors and hints in terms of tools and their arguments.

use serde::{Deserialize, Serialize};

use crate::service::query::display::to_display_text;
use crate::util::diagnostics::{Diagnostics, Level};
use crate::util::error::{Error, ErrorKind, append_hints};
use crate::util::sanitize::escape_control_characters;

/// The commands and flags that the lower layers name in hints, each with its equivalent here.
const HINT_REPLACEMENTS: [(&str, &str); 7] = [
    ("`director log` and `director search` list", "the `search` tool lists"),
    ("`director open-items --all`", "the `open` tool"),
    ("`director render`", "the `open` tool"),
    ("`director search`", "the `search` tool"),
    ("`director show`", "the `show` tool"),
    ("use --conclude", "use `conclude`"),
    ("use --cites", "use `cites`"),
];

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct ToolOutput {
    #[serde(rename = "text")]
    pub(super) text: String,
    #[serde(rename = "is_error")]
    pub(super) is_error: bool,
}

impl ToolOutput {
    /// The ledger text in `text` must already be masked and escaped.
    pub(super) fn from_text(text: &str) -> Self {
        Self { text: escape_control_characters(text).into_owned(), is_error: false }
    }

    pub(super) fn from_error(mut error: Error) -> Self {
        let kind = error.get_kind();
        if let ErrorKind::InvalidParameter(parameter) = kind {
            error = error.with_context(format!("`{}`", get_argument_name(parameter)));
        }
        if kind == ErrorKind::BodyRequired {
            error = error.with_hint("pass the text as `body`");
        }
        let mut text = format!("{error}\n");
        for hint in translate_hints(error.get_hints()) {
            text.push_str(&format!("hint: {hint}\n"));
        }
        // A message can quote an argument.
        Self { is_error: true, ..Self::from_text(&to_display_text(text)) }
    }

    pub(super) fn append_diagnostics(&mut self, diagnostics: &Diagnostics) {
        for diagnostic in diagnostics.list() {
            if diagnostic.level == Level::Debug {
                continue;
            }
            if diagnostic.level == Level::Error {
                self.is_error = true;
            }
            let line = to_display_text(append_hints(diagnostic.message, &translate_hints(&diagnostic.hints)));
            self.text.push_str(&format!("director: {}\n", escape_control_characters(&line)));
        }
    }
}

fn get_argument_name(parameter: &str) -> &str {
    if parameter == "path" { "paths" } else { parameter }
}

fn translate_hints(hints: &[String]) -> Vec<String> {
    let mut translated_hints = hints.to_vec();
    for hint in &mut translated_hints {
        for (cli_text, tool_text) in HINT_REPLACEMENTS {
            *hint = hint.replace(cli_text, tool_text);
        }
    }
    translated_hints
}
