//! Reads the subset of JSON that log lines typically use, without allocating for what it skips.

use memchr::memchr2;
use serde_json::Value;

/// After a result of `None`, its position is unspecified.
#[derive(Debug)]
pub(super) struct JsonScanner<'a> {
    remainder: &'a str,
}

impl<'a> JsonScanner<'a> {
    /// Returns `None` if `bytes` contains a control character or invalid UTF-8.
    pub(super) fn new(bytes: &'a [u8]) -> Option<Self> {
        if contains_control_byte(bytes) {
            return None;
        }
        Some(Self { remainder: simdutf8::basic::from_utf8(bytes).ok()? })
    }

    pub(super) fn get_remainder(&self) -> &'a str {
        self.remainder
    }

    /// If the ASCII character `symbol` is next, skips it and one space after it.
    pub(super) fn skip_symbol(&mut self, symbol: u8) -> bool {
        let byte_count = match self.remainder.as_bytes() {
            [byte, b' ', ..] if *byte == symbol => 2,
            [byte, ..] if *byte == symbol => 1,
            _ => return false,
        };
        self.remainder = &self.remainder[byte_count..];
        true
    }

    pub(super) fn expect_symbol(&mut self, symbol: u8) -> Option<()> {
        if self.skip_symbol(symbol) { Some(()) } else { None }
    }

    pub(super) fn read_name(&mut self) -> Option<&'a str> {
        let name = self.read_string()?;
        self.expect_symbol(b':')?;
        Some(name)
    }

    /// Reads a string that has no escapes.
    #[inline]
    pub(super) fn read_string(&mut self) -> Option<&'a str> {
        let contents = self.remainder.strip_prefix('"')?;
        let (text, remainder) = contents.split_at(find_quote_or_backslash(contents.as_bytes())?);
        self.remainder = remainder.strip_prefix('"')?;
        Some(text)
    }

    pub(super) fn read_nonempty_string(&mut self) -> Option<&'a str> {
        self.read_string().filter(|text| !text.is_empty())
    }

    /// Reads an array that is not empty.
    pub(super) fn read_array<T>(&mut self, read_element: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        self.expect_symbol(b'[')?;
        let mut elements = vec![read_element(self)?];
        while self.skip_symbol(b',') {
            elements.push(read_element(self)?);
        }
        self.expect_symbol(b']')?;
        Some(elements)
    }

    /// Reads `true`, a string or an array of strings.
    pub(super) fn read_value(&mut self) -> Option<Value> {
        if let Some(remainder) = self.remainder.strip_prefix("true") {
            self.remainder = remainder;
            return Some(Value::Bool(true));
        }
        if self.remainder.starts_with('[') {
            return Some(Value::from(self.read_array(Self::read_string)?));
        }
        Some(Value::from(self.read_string()?))
    }

    /// Skips a string or an array of strings.
    pub(super) fn skip_strings(&mut self) -> Option<()> {
        if !self.remainder.starts_with('[') {
            return self.skip_string();
        }
        self.read_array(Self::skip_string)?;
        Some(())
    }

    pub(super) fn skip_string(&mut self) -> Option<()> {
        let contents = self.remainder.strip_prefix('"')?;
        let bytes = contents.as_bytes();
        let mut offset = memchr2(b'"', b'\\', bytes)?;
        while bytes[offset] == b'\\' {
            offset += get_escape_length(&bytes[offset..])?;
            offset += memchr2(b'"', b'\\', &bytes[offset..])?;
        }
        self.remainder = &contents[offset + 1..];
        Some(())
    }
}

/// Tests eight bytes at a time. Most strings are too short to pay for a call of `memchr2`.
fn find_quote_or_backslash(bytes: &[u8]) -> Option<usize> {
    let (words, last_bytes) = bytes.as_chunks::<8>();
    for (word_index, &word) in words.iter().enumerate() {
        let match_bits = mark_first_byte(word, b'"') | mark_first_byte(word, b'\\');
        if match_bits != 0 {
            return Some(8 * word_index + match_bits.trailing_zeros() as usize / 8);
        }
    }
    Some(8 * words.len() + last_bytes.iter().position(|byte| matches!(byte, b'"' | b'\\'))?)
}

/// The lowest bit that is set in the result is in the first byte of `word` that equals `byte`.
fn mark_first_byte(word: [u8; 8], byte: u8) -> u64 {
    let difference = u64::from_le_bytes(word) ^ u64::from_le_bytes([byte; 8]);
    difference.wrapping_sub(u64::from_le_bytes([1; 8])) & !difference & u64::from_le_bytes([0x80; 8])
}

/// Returns `None` for an invalid escape and for an unpaired surrogate.
fn get_escape_length(bytes: &[u8]) -> Option<usize> {
    if let [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] = bytes {
        return Some(2);
    }
    match parse_code_unit(bytes)? {
        0xD800..0xDC00 if matches!(parse_code_unit(&bytes[6..])?, 0xDC00..0xE000) => Some(12),
        0xD800..0xE000 => None,
        _ => Some(6),
    }
}

/// Parses the `\uXXXX` that starts `bytes`.
fn parse_code_unit(bytes: &[u8]) -> Option<u32> {
    let mut code_unit = 0;
    for &digit in bytes.strip_prefix(b"\\u")?.get(..4)? {
        code_unit = 16 * code_unit + char::from(digit).to_digit(16)?;
    }
    Some(code_unit)
}

/// Has no early exit and no scalar remainder, so that it compiles to vector instructions only.
fn contains_control_byte(line: &[u8]) -> bool {
    let Some(mut lowest_bytes) = line.last_chunk::<32>().copied() else {
        return line.iter().any(|&byte| byte < b' ');
    };
    for chunk in line.as_chunks::<32>().0 {
        for (lowest_byte, &byte) in lowest_bytes.iter_mut().zip(chunk) {
            *lowest_byte = byte.min(*lowest_byte);
        }
    }
    lowest_bytes.into_iter().fold(u8::MAX, u8::min) < b' '
}
