//! A charter as HTML. Only headings, list markers and bold text are interpreted, so it has no links or images.

use page_support::html::escape_html;

pub(crate) fn render_charter_text(markdown: &str) -> String {
    let mut html = String::new();
    // The section around it already has this title.
    let text = markdown.trim().strip_prefix("# Charter\n").unwrap_or(markdown);
    for line in text.lines() {
        html.push_str(&render_line(line));
    }
    html
}

fn render_line(line: &str) -> String {
    if line.trim().is_empty() {
        return String::new();
    }
    if line.starts_with('#')
        && let Some(title) = line.trim_start_matches('#').strip_prefix(' ')
    {
        return format!("<h3>{}</h3>", render_bold_text(title));
    }
    if let Some(item) = line.strip_prefix("- ") {
        return format!("<p class=charter-item>{}</p>", render_bold_text(item));
    }
    format!("<p class=text>{}</p>", render_bold_text(line))
}

fn render_bold_text(mut text: &str) -> String {
    let mut html = String::new();
    while let Some((plain_text, remainder)) = text.split_once("**")
        && let Some((bold_text, remainder)) = remainder.split_once("**")
    {
        html.extend([&escape_html(plain_text), "<strong>", &escape_html(bold_text), "</strong>"]);
        text = remainder;
    }
    html + &escape_html(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headings_items_and_bold_text_are_interpreted() {
        let html = render_charter_text("# Charter\n\n## Scope\n- **Goal:** sell **\n#1 shop");
        let expected =
            "<h3>Scope</h3><p class=charter-item><strong>Goal:</strong> sell **</p><p class=text>#1 shop</p>";
        assert_eq!(html, expected);
    }

    #[test]
    fn html_and_links_stay_text() {
        let html = render_charter_text("**<img>** [a](javascript:b)");
        assert_eq!(html, "<p class=text><strong>&lt;img&gt;</strong> [a](javascript:b)</p>");
    }
}
