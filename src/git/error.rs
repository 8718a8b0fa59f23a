//! The error of a failed git command: its cause, without boilerplate or credentials.

use itertools::Itertools;

use crate::util::secrets::mask_secrets;
use crate::util::text::format_headline;

/// Lines that git and ssh print whatever the cause is, in lower case.
const BOILERPLATE_PREFIXES: [&str; 7] = [
    "hint:",
    "warning:",
    "** ",
    "@@@",
    "error: failed to push some refs",
    "please make sure you have the correct access rights",
    "and the repository exists",
];
/// A server's hook states its reason first.
const LEADING_LINE_COUNT: usize = 4;
/// Ssh states its reason last, after the server's banner.
const TRAILING_LINE_COUNT: usize = 4;
const MAX_LINE_CHARS: usize = 300;
const MASK: &str = "***";

#[derive(Debug, thiserror::Error)]
#[error("git {subcommand} failed: {}", summarize_lines(.lines))]
pub(crate) struct GitError {
    subcommand: String,
    /// The lines of standard error that can describe the cause.
    lines: Vec<String>,
}

impl GitError {
    pub(crate) fn new(subcommand: &str, stderr: &str) -> Self {
        let mut lines = Vec::new();
        for line in stderr.lines() {
            let line = line.split_whitespace().map(mask_url_credentials).join(" ");
            if !is_boilerplate(&line) {
                lines.push(mask_secrets(&line).into_owned());
            }
        }
        Self { subcommand: subcommand.to_owned(), lines }
    }

    /// Returns whether git's message contains one of `phrases`, which must be in lower case.
    pub(crate) fn contains_any(&self, phrases: &[&str]) -> bool {
        let message = self.lines.join("\n").to_lowercase();
        phrases.iter().any(|phrase| message.contains(phrase))
    }
}

fn is_boilerplate(line: &str) -> bool {
    let line = line.to_lowercase();
    let is_push_header = line.strip_prefix("to ").is_some_and(|url| !url.contains(' '));
    is_push_header
        || matches!(line.as_str(), "" | "remote:")
        || BOILERPLATE_PREFIXES.iter().any(|prefix| line.starts_with(prefix))
}

/// Masks the user information and the query of a URL in `word`. A token can be in either, in any format.
fn mask_url_credentials(word: &str) -> String {
    let Some((scheme, address)) = word.split_once("://") else {
        // Ssh prints the user of `ssh://user:password@host` without the scheme.
        return match word.rsplit_once('@') {
            Some((user, host)) if user.contains(':') => format!("{MASK}@{host}"),
            _ => word.to_owned(),
        };
    };
    let mut masked_word = format!("{scheme}://");
    let (location, query) = address.split_once('?').unwrap_or((address, ""));
    // Either the password contains `?` or the query contains `@`, so any part can be the credential.
    if query.contains('@') {
        return masked_word + MASK;
    }
    match location.rsplit_once('@') {
        Some((_, host_and_path)) => masked_word.push_str(&format!("{MASK}@{host_and_path}")),
        None => masked_word.push_str(location),
    }
    if !query.is_empty() {
        masked_word.push_str(&format!("?{MASK}"));
    }
    masked_word
}

fn summarize_lines(lines: &[String]) -> String {
    let mut headlines: Vec<String> = lines.iter().map(|line| format_headline(line, MAX_LINE_CHARS)).collect();
    if headlines.len() > LEADING_LINE_COUNT + TRAILING_LINE_COUNT {
        let omitted_range = LEADING_LINE_COUNT..headlines.len() - TRAILING_LINE_COUNT;
        headlines.splice(omitted_range, ["…".to_owned()]);
    }
    headlines.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn url_credentials_are_masked_in_each_position() {
        let cases = [
            ("'https://user:VALUE@host/a.git/':", "'https://***@host/a.git/':"),
            ("'https://VALUE@host':", "'https://***@host':"),
            ("https://user:a/b@VALUE@host/a", "https://***@host/a"),
            ("https://host/a?token=VALUE", "https://host/a?***"),
            ("https://user:VALUE?x@host/a", "https://***"),
            ("user:VALUE@host:", "***@host:"),
            ("git@host:", "git@host:"),
            ("https://host/a", "https://host/a"),
        ];
        for (word, expected) in cases {
            assert_eq!(mask_url_credentials(word), expected);
        }
    }

    #[test]
    fn long_message_keeps_first_and_last_lines() {
        let stderr = (1..=20).map(|number| format!("L{number}\nhint: advice\n")).join("\n");
        assert_eq!(
            GitError::new("push", &stderr).to_string(),
            "git push failed: L1 L2 L3 L4 … L17 L18 L19 L20"
        );
    }
}
