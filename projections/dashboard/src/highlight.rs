//! Excerpts with marked search matches. No host calls.

use std::ops::Range;

use page_support::html::escape_html;

const MAX_EXCERPT_BYTES: usize = 400;
/// The text that an excerpt has before its first match.
const LEADING_CONTEXT_BYTES: usize = 100;

/// Parses the value of the fact `match-ranges`: byte ranges such as `0-4 9-12`.
pub(crate) fn parse_ranges(text: &str) -> Vec<Range<usize>> {
    text.split(' ').filter_map(parse_range).collect()
}

fn parse_range(text: &str) -> Option<Range<usize>> {
    let (start, end) = text.split_once('-')?;
    Some(start.parse().ok()?..end.parse().ok()?)
}

/// Renders the part of `text` around the first of `ranges`, which must be in order.
pub(crate) fn render_excerpt(text: &str, ranges: &[Range<usize>]) -> String {
    let excerpt = select_excerpt(text, ranges.first().map_or(0, |range| range.start));
    let mut html = String::new();
    if excerpt.start > 0 {
        html.push('…');
    }
    let mut copied_offset = excerpt.start;
    for range in ranges {
        if range.end <= excerpt.end
            && let Some(preceding_text) = text.get(copied_offset..range.start)
            && let Some(matched_text) = text.get(range.clone())
        {
            html.extend([&escape_html(preceding_text), "<mark>", &escape_html(matched_text), "</mark>"]);
            copied_offset = range.end;
        }
    }
    html.push_str(&escape_html(&text[copied_offset..excerpt.end]));
    if excerpt.end < text.len() {
        html.push('…');
    }
    html.replace('\n', " ")
}

fn select_excerpt(text: &str, match_offset: usize) -> Range<usize> {
    let latest_start = text.len().saturating_sub(MAX_EXCERPT_BYTES);
    let mut start =
        text.floor_char_boundary(match_offset.saturating_sub(LEADING_CONTEXT_BYTES).min(latest_start));
    if start > 0
        && let Some(context) = text.get(start..match_offset)
        && let Some(space_offset) = context.find(' ')
    {
        start += space_offset + 1;
    }
    start..text.floor_char_boundary(start + MAX_EXCERPT_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_are_marked_and_escaped() {
        let html = render_excerpt("<b> a&b c", &parse_ranges("4-7 8-9"));
        assert_eq!(html, "&lt;b&gt; <mark>a&amp;b</mark> <mark>c</mark>");
    }

    #[test]
    fn excerpt_of_long_text_contains_late_match() {
        let padding = "東".repeat(1000);
        let html = render_excerpt(&format!("{padding}word{padding}"), &parse_ranges("3000-3004"));
        assert!(html.starts_with("…東") && html.ends_with("東…"), "{html}");
        assert!(html.contains("東<mark>word</mark>東"), "{html}");
    }

    #[test]
    fn invalid_range_is_ignored() {
        assert_eq!(render_excerpt("東京", &parse_ranges("1-2 x 4-99")), "東京");
    }
}
