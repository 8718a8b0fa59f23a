//! The text that the notify command receives, and the part of its error output that may be stored.

use itertools::Itertools;

use crate::model::event::Event;
use crate::model::names::ProjectKey;
use crate::util::sanitize::sanitize_text;
use crate::util::secrets::mask_secrets;
use crate::util::text::{format_headline, to_single_line};

/// ntfy does not accept 4,096 bytes or more as a message.
const MAX_MESSAGE_BYTES: usize = 4095;
const MAX_STDERR_CHARS: usize = 200;
/// A shorter run of letters occurs inside unrelated words.
const MIN_FRAGMENT_BYTES: usize = 4;
/// A longer run of letters and digits can be encoded text.
const MAX_WORD_BYTES: usize = 20;
const OMISSION_MARKER: &str = "…";

/// Formats the project, the id, the body and `url`, each starting a line, without control characters or credentials.
pub(super) fn format_message(project_key: &ProjectKey, escalation: &Event, url: Option<&str>) -> String {
    let id = escalation.id;
    // A space in place of a control character can both hide and reveal a credential.
    let body = sanitize_text(mask_secrets(&escalation.body).into_owned());
    let mut message = format!("{project_key}\n{id}\n{}\n", mask_secrets(&body));
    let url_line = url.map(|url| format!("{url}\n")).unwrap_or_default();
    let max_text_bytes = MAX_MESSAGE_BYTES.saturating_sub(url_line.len());
    if message.len() > max_text_bytes {
        let notice = format!("…\n[truncated: run `director show {id} --project {project_key}`]\n");
        message.truncate(message.floor_char_boundary(max_text_bytes.saturating_sub(notice.len())));
        message.push_str(&notice);
    }
    message + &url_line
}

/// Returns the start of `stderr` without the words that can come from `message`.
///
/// The result is stored outside the log, where redaction would not remove an event's text.
pub(super) fn summarize_stderr(stderr: &str, message: &str) -> String {
    let lowercase_message = message.to_lowercase();
    let line = to_single_line(&mask_secrets(stderr));
    let mut words = Vec::new();
    for word in line.split_whitespace().take(MAX_STDERR_CHARS) {
        let is_omitted = can_be_echo(&word.to_lowercase(), &lowercase_message);
        words.push(if is_omitted { OMISSION_MARKER } else { word });
    }
    format_headline(&words.into_iter().dedup().join(" "), MAX_STDERR_CHARS)
}

fn can_be_echo(word: &str, message: &str) -> bool {
    // An escape sequence hides the characters that it stands for.
    if word.contains(['\\', '%']) || message.split_whitespace().contains(&word) {
        return true;
    }
    for run in iter_alphanumeric_runs(word) {
        let is_fragment = run.len() >= MIN_FRAGMENT_BYTES && message.contains(run);
        if is_fragment || run.len() > MAX_WORD_BYTES || iter_alphanumeric_runs(message).contains(&run) {
            return true;
        }
    }
    false
}

fn iter_alphanumeric_runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric()).filter(|run| !run.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    const MESSAGE: &str = "api\nID\nCall Zoë Lindqvist\nat 555-0199?\n";

    #[test]
    fn summary_keeps_unrelated_error() {
        let stderr = "curl: (6) Could not resolve host: ntfy.example";
        assert_eq!(summarize_stderr(stderr, MESSAGE), stderr);
    }

    #[test]
    fn summary_omits_quoted_escaped_and_truncated_message() {
        let echoes = [
            MESSAGE,
            r#"{"text":"api\nID\nCall Zo\u00eb Lindqvist\nat 555-0199?"}"#,
            "Call%20Zo%C3%AB%20Lindqvist",
            "'CALL ZOË LINDQ...'",
            "Q2FsbCBab8OrIExpbmRxdmlzdA==",
        ];
        for echo in echoes {
            assert_eq!(summarize_stderr(&format!("rejected {echo} (400)"), MESSAGE), "rejected … (400)");
        }
    }
}
