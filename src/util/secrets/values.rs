//! Finds the extent of a value, and decides whether it is a credential.

use super::entropy::{is_random, is_separator};
use super::placeholders::{contains_symbol, is_complex, is_generated_password, is_placeholder};
use super::words::{count_prefix, is_word_byte, truncate_text};

/// A value is classified by a prefix of this length, so that a scan takes linear time.
pub(super) const SAMPLE_BYTES: usize = 96;
const MIN_LITERAL_LENGTH: usize = 8;
const MIN_PASSWORD_LENGTH: usize = 7;
const MIN_COMPLEX_PASSWORD_LENGTH: usize = 8;
const MIN_KEY_LENGTH: usize = 16;
/// A shorter value before an ellipsis is an abbreviation.
const MIN_LENGTH_BEFORE_ELLIPSIS: usize = 32;

/// What a value must be to count as a credential. Each rule accepts all that the later ones accept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ValueRule {
    /// Anything but a placeholder or an expression.
    Literal,
    /// Letters with a digit or a symbol.
    Password,
    /// Three classes of characters.
    ComplexPassword,
    /// Long and random.
    Key,
}

/// Returns the length of the value that starts `text`, if it satisfies `rule`. `quote` precedes `text`.
pub(super) fn match_value(text: &str, quote: Option<char>, rule: ValueRule) -> Option<usize> {
    let sample_length = get_value_length(truncate_text(text, SAMPLE_BYTES), quote);
    let (sample, following_text) = text.split_at(sample_length);
    let is_abbreviated = following_text.starts_with("...") || following_text.starts_with('…');
    if is_abbreviated && sample_length < MIN_LENGTH_BEFORE_ELLIPSIS {
        return None;
    }
    if !satisfies_rule(sample, rule) || is_placeholder(sample) {
        return None;
    }
    Some(get_value_length(text, quote).max(sample_length))
}

fn satisfies_rule(value: &str, rule: ValueRule) -> bool {
    if value.len() < MIN_PASSWORD_LENGTH || (!value.is_ascii() && !is_complex(value)) {
        return false;
    }
    if rule == ValueRule::Literal && value.len() >= MIN_LITERAL_LENGTH && !is_expression(value) {
        return true;
    }
    if value.contains(' ') {
        return false;
    }
    if rule == ValueRule::Key {
        return value.len() >= MIN_KEY_LENGTH && value.bytes().all(is_key_byte) && is_random(value);
    }
    if is_expression(value) {
        return false;
    }
    if value.len() >= MIN_KEY_LENGTH && is_random(value) {
        return true;
    }
    if value.len() >= MIN_COMPLEX_PASSWORD_LENGTH && is_complex(value) && !is_identifier(value) {
        return true;
    }
    rule <= ValueRule::Password && is_simple_password(value)
}

fn is_key_byte(byte: u8) -> bool {
    is_word_byte(byte) || b"+/=~%:|!@#$^&*".contains(&byte)
}

/// A chosen password usually ends with its digits, unlike `Utf8Decoder`.
fn is_identifier(value: &str) -> bool {
    value.ends_with(char::is_alphabetic) && !contains_symbol(value) && !is_random(value)
}

fn is_simple_password(value: &str) -> bool {
    if !value.contains(char::is_alphabetic) {
        return false;
    }
    if is_complex(value) || contains_symbol(value.trim_end_matches('!')) {
        return true;
    }
    let has_separator = value.as_bytes().iter().any(is_separator);
    !has_separator && (value.contains(char::is_numeric) || is_random(value))
}

/// Returns whether `value` is code or a path, such as `config.db2.password` or `decrypt(v2)`.
fn is_expression(value: &str) -> bool {
    let name_length =
        count_prefix(value.as_bytes(), |byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    let (name, remainder) = value.split_at(name_length);
    if !remainder.starts_with(['.', '(', '[', '<', '/', ':', '>']) && !remainder.starts_with("!(") {
        return false;
    }
    // A generated password can contain these characters too.
    !is_random(name) && !is_generated_password(value)
}

fn get_value_length(text: &str, quote: Option<char>) -> usize {
    if let Some(quote) = quote
        && let Some(length) = text.find([quote, '\n', '\u{1b}'])
        && text[length..].starts_with(quote)
    {
        // In nested quoting, a backslash precedes the quote.
        return text[..length].trim_end_matches('\\').len();
    }
    let mut length = 0;
    for (offset, character) in text.char_indices() {
        if is_terminator(character, &text[offset + character.len_utf8()..]) {
            break;
        }
        length = offset + character.len_utf8();
    }
    text[..length].trim_end_matches(['.', ',', ':', ';', '?', ')', ']', '}', '>', '*']).len()
}

fn is_terminator(character: char, following_text: &str) -> bool {
    match character {
        '"' | '\'' | '`' | '\\' => true,
        '<' => following_text.starts_with('/'),
        '&' | ';' | ',' => starts_with_parameter(following_text),
        _ => !character.is_ascii_graphic() && !character.is_alphabetic(),
    }
}

/// Returns whether `text` starts with the next parameter of a query or a connection string.
fn starts_with_parameter(text: &str) -> bool {
    let name_length = count_prefix(text.as_bytes(), is_word_byte);
    let (name, remainder) = text.split_at(name_length);
    if remainder.starts_with('=') {
        return name_length > 0;
    }
    // A name in a connection string can have several words.
    remainder.starts_with(' ')
        && name_length >= 4
        && name.bytes().skip(1).all(|byte| byte.is_ascii_lowercase())
}
