//! Finds the part of a charter that says what needs a human.

const MAX_RISK_LINE_BYTES: usize = 1500;
const TRUNCATION_NOTICE: &str = "… (more: `director charter`)";

/// Returns the list item, paragraph or section whose label is "risk line", unless it is a placeholder.
pub(crate) fn find_risk_line(charter: &str) -> Option<String> {
    let mut lines = charter.lines().skip_while(|line| !has_risk_label(line));
    let first_line = lines.next()?;
    let mut text = first_line.to_owned();
    for line in lines.take_while(|line| is_continuation(first_line, line)) {
        if !line.trim().is_empty() {
            text.extend(["\n", line]);
        }
    }
    if is_placeholder(&text) {
        return None;
    }
    if text.len() > MAX_RISK_LINE_BYTES {
        text.truncate(text.floor_char_boundary(MAX_RISK_LINE_BYTES));
        text.push_str(TRUNCATION_NOTICE);
    }
    Some(text)
}

fn has_risk_label(line: &str) -> bool {
    let label = line.trim_start_matches(|character: char| !character.is_alphabetic());
    let label = label.to_ascii_lowercase().replace('-', " ");
    label.trim_start_matches("the ").starts_with("risk line")
}

fn is_continuation(first_line: &str, line: &str) -> bool {
    if line.starts_with('#') {
        return false;
    }
    if first_line.starts_with('#') {
        return true;
    }
    if is_list_item(first_line) {
        return !is_list_item(line) && !line.trim().is_empty();
    }
    !line.trim().is_empty()
}

fn is_list_item(line: &str) -> bool {
    line.starts_with("- ") || line.starts_with("* ")
}

/// A template has `<description>` after the label.
fn is_placeholder(text: &str) -> bool {
    let Some((_, value)) = text.split_once(':') else {
        return false;
    };
    let value = value.trim_start_matches(['*', ' ']).trim_end();
    value.is_empty() || (value.starts_with('<') && value.ends_with('>'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn risk_line_ends_with_its_item_paragraph_or_section() {
        let cases = [
            ("- **Goal:** a\n- **Risk line:** b\n  - c\n- **Other:** d\n", "- **Risk line:** b\n  - c"),
            ("Risk-line:\n- b\n- c\n\nOther\n", "Risk-line:\n- b\n- c"),
            ("## The risk line\n\nb\n\n- c\n## Other\n", "## The risk line\nb\n- c"),
        ];
        for (charter, expected) in cases {
            assert_eq!(find_risk_line(charter).as_deref(), Some(expected));
        }
    }

    #[test]
    fn placeholder_and_mention_are_no_risk_line() {
        assert_eq!(find_risk_line("- **Risk line:** <what always needs a human>\n"), None);
        assert_eq!(find_risk_line("| Direction | Anything past the risk line |\n"), None);
    }

    #[test]
    fn long_risk_line_is_truncated_with_notice() {
        let text = find_risk_line(&format!("Risk line: {}", "日".repeat(1000))).unwrap();
        assert!(text.ends_with(TRUNCATION_NOTICE));
        assert!(text.len() <= MAX_RISK_LINE_BYTES + TRUNCATION_NOTICE.len());
    }
}
