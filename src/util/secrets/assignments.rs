//! Finds a value that follows a credential's name, in code, config files, connection strings, queries and prose.

use super::headers::{is_in_cookie_header, skip_authorization_scheme};
use super::names::{NameKind, classify_name, is_environment_variable};
use super::values::{SAMPLE_BYTES, ValueRule, match_value};
use super::words::{SecretMatch, Word, get_ansi_length, starts_with_any, truncate_text};

const MAX_PADDING_COUNT: usize = 40;
const MAX_PHRASE_BYTES: usize = 60;
const QUOTES: [char; 3] = ['"', '\'', '`'];

/// The strength of the syntax between a name and its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operator {
    Assignment,
    /// Also occurs in prose.
    Colon,
    Prose,
}

/// An operator precedes each of its own prefixes.
const OPERATORS: &[(&str, Operator)] = &[
    (": &str =", Operator::Assignment),
    (": str =", Operator::Assignment),
    (": string =", Operator::Assignment),
    (": String =", Operator::Assignment),
    (":=", Operator::Assignment),
    (":\n", Operator::Prose),
    (":", Operator::Colon),
    ("=>", Operator::Assignment),
    ("==", Operator::Assignment),
    ("=", Operator::Assignment),
    ("%3D", Operator::Assignment),
    ("%3d", Operator::Assignment),
    ("\\u003d", Operator::Assignment),
    ("value=", Operator::Assignment),
    ("value:", Operator::Colon),
    (">", Operator::Colon),
    ("%20", Operator::Prose),
    ("|", Operator::Prose),
    ("is now ", Operator::Prose),
    ("is: ", Operator::Prose),
    ("is ", Operator::Prose),
    ("was ", Operator::Prose),
    ("to ", Operator::Prose),
    ("BY ", Operator::Assignment),
    ("by ", Operator::Prose),
];

#[inline]
pub(super) fn find_assigned_secret(word: Word) -> Option<SecretMatch> {
    match_assignment(word, classify_name(word)?)
}

fn match_assignment(name: Word, kind: NameKind) -> Option<SecretMatch> {
    let (operator, remainder) = parse_operator(name.get_following_text())?;
    let (quote, mut value_text) = parse_opening_quote(skip_padding(remainder));
    let mut rule = select_rule(name, kind, operator, quote);
    if rule == ValueRule::ComplexPassword && operator == Operator::Colon && is_last_on_line(value_text) {
        rule = ValueRule::Password;
    }
    if matches!(kind, NameKind::Authorization | NameKind::Token) {
        value_text = skip_authorization_scheme(value_text);
    }
    let length = match_value(value_text, quote, rule)?;
    if kind == NameKind::Session && !is_in_cookie_header(name) {
        return None;
    }
    let start = name.get_offset(value_text);
    Some(SecretMatch { range: start..start + length, description: describe_kind(kind) })
}

/// The more the syntax resembles prose, the more the value must resemble a credential.
fn select_rule(name: Word, kind: NameKind, operator: Operator, quote: Option<char>) -> ValueRule {
    // Backticks usually enclose an identifier.
    let is_string = quote.is_some_and(|quote| quote != '`');
    let is_explicit = operator == Operator::Assignment || (operator == Operator::Colon && is_string);
    let is_shell_assignment = is_environment_variable(name) && name.get_following_text().starts_with('=');
    match kind {
        NameKind::Password if is_shell_assignment => ValueRule::Literal,
        NameKind::Password | NameKind::Secret if is_explicit => ValueRule::Password,
        NameKind::Password if is_string || name.as_str().starts_with("--") => ValueRule::Password,
        NameKind::Password => ValueRule::ComplexPassword,
        NameKind::Token if is_shell_assignment => ValueRule::ComplexPassword,
        _ => ValueRule::Key,
    }
}

fn describe_kind(kind: NameKind) -> &'static str {
    match kind {
        NameKind::Password => "a password",
        NameKind::Secret => "a secret",
        NameKind::Token => "an access token",
        NameKind::Key => "a secret key",
        NameKind::Signature => "a signed URL",
        NameKind::Authorization => "an authorization header",
        NameKind::Session => "a session cookie",
    }
}

/// Parses the text after a name. Returns the operator and the text after it.
fn parse_operator(text: &str) -> Option<(Operator, &str)> {
    let after_name = text.trim_start_matches(['"', '\'', '`', ']', '*']);
    let after_name = after_name.strip_prefix("\\\"").unwrap_or(after_name);
    let remainder = skip_padding(after_name);
    if remainder.starts_with("::") {
        return None;
    }
    for &(symbol, operator) in OPERATORS {
        if let Some(after_operator) = remainder.strip_prefix(symbol) {
            return Some((operator, after_operator));
        }
    }
    if let Some(predicate) = skip_prepositional_phrase(remainder) {
        return Some((Operator::Prose, predicate));
    }
    // The arguments of a call such as `setenv("NAME", "value")`.
    if text.starts_with(QUOTES)
        && let Some(argument) = remainder.strip_prefix(',')
        && skip_padding(argument).starts_with(['"', '\''])
    {
        return Some((Operator::Prose, argument));
    }
    // An environment variable in a Kubernetes manifest.
    if let Some(next_line) = remainder.strip_prefix('\n') {
        return Some((Operator::Colon, skip_padding(next_line).strip_prefix("value:")?));
    }
    if remainder.len() == after_name.len() { None } else { Some((Operator::Prose, remainder)) }
}

/// Skips the text between the name and the value in `the password for the staging database is VALUE`.
fn skip_prepositional_phrase(text: &str) -> Option<&str> {
    if !starts_with_any(text, &["for ", "of "]) {
        return None;
    }
    let line = truncate_text(text, MAX_PHRASE_BYTES).lines().next()?;
    let (_, predicate) = line.split_once(": ").or_else(|| line.split_once(" is "))?;
    Some(&text[line.len() - predicate.len()..])
}

/// Skips spaces, ANSI sequences and Markdown emphasis.
pub(super) fn skip_padding(mut text: &str) -> &str {
    for _ in 0..MAX_PADDING_COUNT {
        let length = match text.as_bytes() {
            [b' ' | b'\t', ..] => Some(1),
            [b'*', b'*', ..] => Some(2),
            bytes => get_ansi_length(bytes),
        };
        match length {
            Some(length) => text = &text[length..],
            None => break,
        }
    }
    text
}

/// Returns the quote that starts `text`, if any, and the text after it.
pub(super) fn parse_opening_quote(text: &str) -> (Option<char>, &str) {
    let unescaped_text = text.trim_start_matches('\\');
    match unescaped_text.strip_prefix(QUOTES) {
        Some(remainder) => (unescaped_text.chars().next(), remainder),
        None => (None, text),
    }
}

/// A line of YAML ends after its value, and a sentence continues.
fn is_last_on_line(value_text: &str) -> bool {
    let mut bytes = value_text.bytes().take(SAMPLE_BYTES);
    bytes.find(u8::is_ascii_whitespace) != Some(b' ')
}
