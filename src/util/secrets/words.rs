//! Splits text into words, and gives the detectors the text around each.

use std::ops::Range;

const MAX_ANSI_PARAMETER_BYTES: usize = 24;
/// Limits look-behind, so that a scan takes linear time.
const MAX_LINE_PREFIX_BYTES: usize = 160;

const IS_WORD_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.');
        byte += 1;
    }
    table
};

/// The position and kind of one credential.
#[derive(Debug)]
pub(super) struct SecretMatch {
    pub(super) range: Range<usize>,
    pub(super) description: &'static str,
}

/// A run of ASCII letters, digits, `_`, `-` and `.` in `text`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Word<'a> {
    pub(super) text: &'a str,
    pub(super) start: usize,
    pub(super) end: usize,
}

impl<'a> Word<'a> {
    pub(super) fn as_str(self) -> &'a str {
        &self.text[self.start..self.end]
    }

    pub(super) fn as_bytes(self) -> &'a [u8] {
        &self.text.as_bytes()[self.start..self.end]
    }

    pub(super) fn get_preceding_text(self) -> &'a str {
        &self.text[..self.start]
    }

    pub(super) fn get_following_text(self) -> &'a str {
        &self.text[self.end..]
    }

    /// Returns the end of the text that precedes the word on its line.
    pub(super) fn get_line_prefix(self) -> &'a str {
        let start = self.text.ceil_char_boundary(self.start.saturating_sub(MAX_LINE_PREFIX_BYTES));
        self.text[start..self.start].rsplit('\n').next().unwrap_or_default()
    }

    /// Returns the offset of `remainder`, which must be a suffix of `self.text`.
    pub(super) fn get_offset(self, remainder: &str) -> usize {
        self.text.len() - remainder.len()
    }
}

/// Returns the first word at or after `offset`. An escape sequence is not part of the word that follows it.
#[inline]
pub(super) fn find_word(text: &str, mut offset: usize) -> Option<Word<'_>> {
    let bytes = text.as_bytes();
    while !is_word_byte(*bytes.get(offset)?) {
        offset += if bytes[offset] == b' ' { 1 } else { get_escape_length(&bytes[offset..]).unwrap_or(1) };
    }
    Some(Word { text, start: offset, end: offset + count_word_bytes(&bytes[offset..]) })
}

/// Classifies eight bytes at a time, since a branch on each byte is mispredicted at the end of most words.
#[inline]
fn count_word_bytes(bytes: &[u8]) -> usize {
    let (chunks, last_bytes) = bytes.as_chunks::<8>();
    for (chunk_index, chunk) in chunks.iter().enumerate() {
        let mut word_bits = 0u8;
        for (index, &byte) in chunk.iter().enumerate() {
            word_bits |= u8::from(is_word_byte(byte)) << index;
        }
        if word_bits != u8::MAX {
            return 8 * chunk_index + word_bits.trailing_ones() as usize;
        }
    }
    8 * chunks.len() + count_prefix(last_bytes, is_word_byte)
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    IS_WORD_BYTE[usize::from(byte)]
}

/// Returns the length of the ANSI sequence, backslash escape or percent escape that starts `bytes`.
fn get_escape_length(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [b'\\', b'n' | b'r' | b't', ..] => Some(2),
        [b'\\', b'u', b'0', b'0', high, low, ..] if is_hex_pair(*high, *low) => Some(6),
        [b'%', high, low, ..] if is_hex_pair(*high, *low) => Some(3),
        _ => get_ansi_length(bytes),
    }
}

fn is_hex_pair(high: u8, low: u8) -> bool {
    high.is_ascii_hexdigit() && low.is_ascii_hexdigit()
}

/// ESC is optional before parameters, since pasted text often has it escaped or replaced by a space.
pub(super) fn get_ansi_length(bytes: &[u8]) -> Option<usize> {
    let introducer_length = match bytes {
        [0x1b, b'[', ..] => 2,
        [b'[', b'0'..=b'9', ..] => 1,
        _ => return None,
    };
    let parameters = &bytes[introducer_length..bytes.len().min(MAX_ANSI_PARAMETER_BYTES)];
    let parameter_length = count_prefix(parameters, |byte| byte.is_ascii_digit() || byte == b';');
    parameters.get(parameter_length).filter(|byte| byte.is_ascii_alphabetic())?;
    Some(introducer_length + parameter_length + 1)
}

/// Returns the number of leading bytes that satisfy `predicate`.
pub(super) fn count_prefix(bytes: &[u8], predicate: impl Fn(u8) -> bool) -> usize {
    bytes.iter().position(|&byte| !predicate(byte)).unwrap_or(bytes.len())
}

/// Returns at most `max_bytes` of `text`.
pub(super) fn truncate_text(text: &str, max_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(max_bytes)]
}

pub(super) fn ends_with_ignoring_case(text: &str, suffix: &str) -> bool {
    let Some(offset) = text.len().checked_sub(suffix.len()) else {
        return false;
    };
    text.as_bytes()[offset..].eq_ignore_ascii_case(suffix.as_bytes())
}

/// Ignores ASCII case.
pub(super) fn ends_with_any(text: &str, suffixes: &[&str]) -> bool {
    suffixes.iter().any(|suffix| ends_with_ignoring_case(text, suffix))
}

pub(super) fn contains_any(text: &str, substrings: &[&str]) -> bool {
    substrings.iter().any(|substring| text.contains(substring))
}

pub(super) fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}
