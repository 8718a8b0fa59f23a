//! Single-line formatting of ledger text.
//!
//! The built-in views compile this same file, so it may depend on `std` only.

const SECONDS_PER_MINUTE: u32 = 60;
const SECONDS_PER_HOUR: u32 = 60 * SECONDS_PER_MINUTE;
const SECONDS_PER_DAY: u32 = 24 * SECONDS_PER_HOUR;

/// Returns whether `character` can move the cursor, break a line or reorder text in a terminal.
pub fn is_unsafe_character(character: char) -> bool {
    match character {
        '\t' => false,
        // Line and paragraph separators.
        '\u{2028}' | '\u{2029}' => true,
        // Bidirectional embeddings, overrides and isolates.
        '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => true,
        _ => character.is_control(),
    }
}

/// Returns `text` trimmed, with each CRLF and each other unsafe character replaced by one space.
pub fn to_single_line(text: &str) -> String {
    format_headline(text, usize::MAX)
}

/// Returns `text` as a single line of at most `max_chars` code points, plus `…` if it was truncated.
pub fn format_headline(text: &str, max_chars: usize) -> String {
    let mut headline = String::new();
    append_headline(&mut headline, text, max_chars);
    headline
}

/// Appends the result of [`format_headline`] to `output`, without an intermediate allocation.
pub fn append_headline(output: &mut String, text: &str, max_chars: usize) {
    let mut remaining_text = text.trim_matches(is_blank_character);
    let mut remaining_chars = max_chars;
    while remaining_chars > 0 {
        // Most ledger text is printable ASCII, which can be copied without decoding.
        let ascii_length = count_printable_ascii_prefix(remaining_text, remaining_chars);
        let (ascii_prefix, suffix) = remaining_text.split_at(ascii_length);
        output.push_str(ascii_prefix);
        remaining_text = suffix;
        remaining_chars -= ascii_length;
        if remaining_chars == 0 {
            break;
        }

        let Some(character) = remaining_text.chars().next() else {
            break;
        };
        output.push(if is_unsafe_character(character) { ' ' } else { character });
        let consumed_bytes = if remaining_text.starts_with("\r\n") { 2 } else { character.len_utf8() };
        remaining_text = &remaining_text[consumed_bytes..];
        remaining_chars -= 1;
    }

    if remaining_text.is_empty() {
        return;
    }
    // With `max_chars` 0 nothing was appended, so any trailing whitespace is the caller's.
    if max_chars > 0 {
        output.truncate(output.trim_end().len());
    }
    output.push('…');
}

fn is_blank_character(character: char) -> bool {
    character.is_whitespace() || is_unsafe_character(character)
}

/// Returns the number of leading printable ASCII bytes in `text`, up to `max_bytes`.
fn count_printable_ascii_prefix(text: &str, max_bytes: usize) -> usize {
    let bytes = &text.as_bytes()[..max_bytes.min(text.len())];
    bytes.iter().position(|byte| !(b' '..=b'~').contains(byte)).unwrap_or(bytes.len())
}

/// Formats `age_seconds` as `just now`, `5m ago`, `3h ago` or `2d ago`.
pub fn format_age(age_seconds: u32) -> String {
    match age_seconds {
        0..SECONDS_PER_MINUTE => "just now".to_owned(),
        SECONDS_PER_MINUTE..SECONDS_PER_HOUR => format!("{}m ago", age_seconds / SECONDS_PER_MINUTE),
        SECONDS_PER_HOUR..SECONDS_PER_DAY => format!("{}h ago", age_seconds / SECONDS_PER_HOUR),
        _ => format!("{}d ago", age_seconds / SECONDS_PER_DAY),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_separators_and_bidirectional_controls_are_unsafe() {
        let characters = "\0\n\r\u{1b}\u{7f}\u{85}\u{9b}\u{2028}\u{2029}\u{202A}\u{202E}\u{2066}\u{2069}";
        for character in characters.chars() {
            assert!(is_unsafe_character(character), "{character:?}");
        }
    }

    #[test]
    fn tab_and_printable_characters_are_safe() {
        for character in "\t a~é日🙂\u{200D}\u{2027}\u{202F}\u{2065}\u{206A}".chars() {
            assert!(!is_unsafe_character(character), "{character:?}");
        }
    }

    #[test]
    fn single_line_replaces_each_unsafe_character_with_one_space() {
        assert_eq!(to_single_line("a\nb\n\nc\u{1b}[0m\u{202E}d\te"), "a b  c [0m d\te");
    }

    #[test]
    fn single_line_replaces_crlf_with_one_space() {
        assert_eq!(to_single_line("a\r\nb\n\rc"), "a b  c");
    }

    #[test]
    fn single_line_trims_whitespace_and_unsafe_characters() {
        assert_eq!(to_single_line(" \0\t\u{2028}text\u{a0}\r\n"), "text");
        assert_eq!(to_single_line("\n \u{7f}"), "");
    }

    #[test]
    fn headline_has_ellipsis_only_if_truncated() {
        assert_eq!(format_headline("abcde", 5), "abcde");
        assert_eq!(format_headline("abcde \n", 5), "abcde");
        assert_eq!(format_headline("abcdef", 5), "abcde…");
    }

    #[test]
    fn headline_limit_counts_code_points() {
        assert_eq!(format_headline("é日🙂", 3), "é日🙂");
        assert_eq!(format_headline("aé日🙂", 3), "aé日…");
        assert_eq!(format_headline("a\r\nbc", 3), "a b…");
    }

    #[test]
    fn headline_is_trimmed_after_truncation() {
        assert_eq!(format_headline("ab \ncd", 4), "ab…");
    }

    #[test]
    fn append_headline_preserves_existing_output() {
        for (text, max_chars, expected) in [("abc", 2, "- ab…"), ("abc", 0, "- …"), (" ", 0, "- ")] {
            let mut output = "- ".to_owned();
            append_headline(&mut output, text, max_chars);
            assert_eq!(output, expected);
        }
    }

    #[test]
    fn age_uses_largest_whole_unit() {
        let cases = [
            (0, "just now"),
            (59, "just now"),
            (60, "1m ago"),
            (3599, "59m ago"),
            (3600, "1h ago"),
            (86_399, "23h ago"),
            (86_400, "1d ago"),
            (u32::MAX, "49710d ago"),
        ];
        for (age_seconds, expected) in cases {
            assert_eq!(format_age(age_seconds), expected);
        }
    }
}
