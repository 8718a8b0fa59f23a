//! Locates the first difference between two texts.

use crate::util::text::format_headline;

const MAX_QUOTED_LINE_CHARS: usize = 400;

/// The lines are shortened for a message.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct LineDifference {
    pub(super) line_number: usize,
    pub(super) expected_line: String,
    pub(super) actual_line: String,
}

pub(super) fn find_first_difference(expected: &str, actual: &str) -> Option<LineDifference> {
    if expected == actual {
        return None;
    }
    let mut expected_lines = expected.split('\n');
    let mut actual_lines = actual.split('\n');
    let mut line_number = 1;
    loop {
        let expected_line = expected_lines.next();
        let actual_line = actual_lines.next();
        if expected_line != actual_line {
            return Some(LineDifference {
                line_number,
                expected_line: quote_line(expected_line),
                actual_line: quote_line(actual_line),
            });
        }
        line_number += 1;
    }
}

fn quote_line(line: Option<&str>) -> String {
    match line {
        Some(line) => format_headline(line, MAX_QUOTED_LINE_CHARS),
        None => "(no such line)".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn find_first_difference_returns_none_for_equal_texts() {
        assert_eq!(find_first_difference("a\nb", "a\nb"), None);
    }

    #[test]
    fn find_first_difference_returns_first_differing_line() {
        let difference = find_first_difference("a\nb\nc", "a\nx\ny").unwrap();
        let expected = LineDifference { line_number: 2, expected_line: "b".into(), actual_line: "x".into() };
        assert_eq!(difference, expected);
    }

    #[test]
    fn find_first_difference_reports_missing_line() {
        let difference = find_first_difference("a\n", "a").unwrap();
        assert_eq!(difference.line_number, 2);
        assert_eq!(difference.actual_line, "(no such line)");
    }
}
