//! The parts of an entry's markup.

use view_support::Entry;
use view_support::text::format_headline;

use crate::html::escape_html;

const MAX_HEADLINE_CHARS: usize = 220;
const MAX_EXPANDED_BYTES: usize = 500;
const MAX_EXPANDED_LINES: usize = 5;

/// Renders the whole of `text`. A long text is collapsed, in a `<details>` whose id is `element_id`.
pub fn render_body(text: &str, element_id: &str) -> String {
    let paragraph_html = format!("<p class=text>{}</p>", escape_html(text));
    if text.len() <= MAX_EXPANDED_BYTES && text.lines().count() <= MAX_EXPANDED_LINES {
        return paragraph_html;
    }
    format!(
        "<details class=long id=\"{}\"><summary><span>{}</span></summary>{paragraph_html}</details>",
        escape_html(element_id),
        escape_html(&format_headline(text, MAX_HEADLINE_CHARS)),
    )
}

/// Renders the question that an answer belongs to, without which a bare "yes" is meaningless.
pub fn render_question(question: &Entry, answer_id: &str) -> String {
    let body_html = render_body(&question.body, &format!("question-{answer_id}"));
    format!("<blockquote class=question>{body_html}</blockquote>")
}

pub fn render_badge(text: &str) -> String {
    format!("<span class=badge>{}</span>", escape_html(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_body_is_escaped_paragraph() {
        assert_eq!(render_body("<img>\n&", "a"), "<p class=text>&lt;img&gt;\n&amp;</p>");
    }

    #[test]
    fn long_body_is_collapsed_and_complete() {
        let text = format!("{} end", "東".repeat(20_000));
        let html = render_body(&text, "a");
        assert!(html.starts_with("<details class=long id=\"a\"><summary>"));
        assert!(html.ends_with(&format!("<p class=text>{text}</p></details>")));
    }
}
