//! Shortens a body to its start and its reason.

use view_support::text::format_headline;

/// An excerpt always has this much of the body's start.
pub(crate) const MIN_EXCERPT_CHARS: usize = 100;
/// A reason that is truncated below this length explains nothing.
const MIN_REASON_CHARS: usize = 60;
const MAX_REASON_CHARS: usize = 200;
/// The words that introduce a reason, most reliable first.
const REASON_MARKERS: [&str; 8] =
    [" because ", " reason:", " why:", " rationale:", " so that ", " since ", " due to ", " otherwise"];

/// Replaces each run of whitespace by one space.
pub(crate) fn join_lines(body: &str) -> String {
    body.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Returns at most `max_chars` characters of `text`, plus `…` for each omission.
///
/// If truncation would lose the reason, text before the reason is omitted instead.
pub(crate) fn format_excerpt(text: &str, max_chars: usize) -> String {
    let Some(reason_offset) = find_reason_offset(text) else {
        return format_headline(text, max_chars);
    };
    let (statement, reason) = text.split_at(reason_offset);
    let available_chars = max_chars.saturating_sub(MIN_EXCERPT_CHARS).min(MAX_REASON_CHARS);
    let reason_chars = count_sentence_chars(reason).min(available_chars);
    if available_chars < MIN_REASON_CHARS || statement.chars().count() + reason_chars <= max_chars {
        return format_headline(text, max_chars);
    }
    format!(
        "{} {}",
        format_headline(statement, max_chars - reason_chars),
        format_headline(reason, reason_chars)
    )
}

fn find_reason_offset(text: &str) -> Option<usize> {
    let lowercase_text = text.to_ascii_lowercase();
    REASON_MARKERS.iter().find_map(|marker| lowercase_text.find(marker))
}

/// Returns the length of the first sentence of `text`.
fn count_sentence_chars(text: &str) -> usize {
    match text.split_once(". ") {
        Some((sentence, _)) => sentence.trim_start().chars().count(),
        None => text.chars().count(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_text_is_unchanged() {
        assert_eq!(
            format_excerpt("Use cursors, because offsets skip.", 200),
            "Use cursors, because offsets skip."
        );
    }

    #[test]
    fn text_without_reason_is_truncated() {
        assert_eq!(format_excerpt(&"é".repeat(300), 200), "é".repeat(200) + "…");
    }

    #[test]
    fn late_reason_replaces_text_before_it() {
        let text = format!("{} Because offsets skip rows. More detail.", "é".repeat(500));
        assert_eq!(format_excerpt(&text, 200), "é".repeat(175) + "… Because offsets skip rows…");
    }

    #[test]
    fn long_reason_leaves_minimum_start() {
        let text = format!("{} because {}", "a".repeat(500), "b".repeat(500));
        let expected = format!("{}… because {}…", "a".repeat(MIN_EXCERPT_CHARS), "b".repeat(92));
        assert_eq!(format_excerpt(&text, 200), expected);
    }
}
