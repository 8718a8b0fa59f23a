//! Finds the `//` and `/* */` comments that some clients accept in their JSON settings.

use std::ops::Range;

/// A line comment's range excludes its line ending. An unterminated block comment is no comment.
pub(super) fn find_comments(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let mut comments = Vec::new();
    let mut is_in_string = false;
    let mut offset = 0;
    while offset < bytes.len() {
        let mut length = 1;
        match bytes[offset] {
            b'"' => is_in_string = !is_in_string,
            b'\\' if is_in_string => length = 2,
            b'/' if !is_in_string => {
                if let Some(comment_length) = measure_comment(&text[offset..]) {
                    length = comment_length;
                    comments.push(offset..offset + length);
                }
            }
            _ => {}
        }
        offset += length;
    }
    comments
}

/// Replaces each byte of a comment with a space, so that all offsets stay valid.
pub(super) fn mask_comments(text: &str) -> String {
    let mut masked_text = text.to_owned();
    for range in find_comments(text) {
        masked_text.replace_range(range.clone(), &" ".repeat(range.len()));
    }
    masked_text
}

fn measure_comment(text: &str) -> Option<usize> {
    if text.starts_with("//") {
        return Some(text.find(['\r', '\n']).unwrap_or(text.len()));
    }
    let content_length = text.strip_prefix("/*")?.find("*/")?;
    Some(content_length + "/**/".len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_comments_outside_strings_are_masked() {
        let text = "[\"a\\\"//b\", /*\"é*/ 1] // c\r\n/* d";
        assert_eq!(mask_comments(text), "[\"a\\\"//b\",         1]     \r\n/* d");
    }
}
