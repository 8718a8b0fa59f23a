//! Makes multi-line text safe for terminals and views.

use std::borrow::Cow;

use super::text::is_unsafe_character;

pub(crate) const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Returns whether `character` is unsafe in multi-line text.
fn is_control_character(character: char) -> bool {
    character != '\n' && is_unsafe_character(character)
}

/// Returns whether `text` contains an unsafe character other than line feed.
pub(crate) fn contains_control_character(text: &str) -> bool {
    // No branch and no early return, so that the loop is vectorized.
    let mut has_ascii_control = false;
    for &byte in text.as_bytes() {
        has_ascii_control |= ((byte < 0x20) & (byte != b'\n') & (byte != b'\t')) | (byte == 0x7f);
    }
    if has_ascii_control {
        return true;
    }
    // Every other unsafe character starts with one of these two bytes.
    let mut candidate_offsets = memchr::memchr2_iter(0xc2, 0xe2, text.as_bytes());
    candidate_offsets.any(|offset| text[offset..].starts_with(is_unsafe_character))
}

/// Replaces CRLF by a line feed, and each other unsafe character by a space.
pub(crate) fn sanitize_text(text: String) -> String {
    if !contains_control_character(&text) {
        return text;
    }
    text.replace("\r\n", "\n").replace(is_control_character, " ")
}

/// Replaces each unsafe character other than line feed by its JSON escape, so that JSON stays valid.
pub(crate) fn escape_control_characters(text: &str) -> Cow<'_, str> {
    if !contains_control_character(text) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if is_control_character(character) {
            escaped.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            escaped.push(character);
        }
    }
    Cow::Owned(escaped)
}

/// Returns `line` without the byte order mark, line ending and padding that editors add.
pub(crate) fn trim_line(line: &[u8]) -> &[u8] {
    line.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(line).trim_ascii()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fast_check_agrees_with_character_predicate() {
        for character in (0..0x3000).filter_map(char::from_u32) {
            let text = format!("é{character}—");
            assert_eq!(contains_control_character(&text), is_control_character(character), "{character:?}");
        }
    }

    #[test]
    fn sanitize_text_keeps_line_feeds_and_tabs() {
        assert_eq!(sanitize_text("a\r\nb\tc\u{1b}d\u{202e}e".to_owned()), "a\nb\tc d e");
    }

    #[test]
    fn escape_control_characters_uses_json_escapes() {
        assert_eq!(escape_control_characters("a\u{1b}[2J\n\u{2028}"), "a\\u001b[2J\n\\u2028");
    }
}
