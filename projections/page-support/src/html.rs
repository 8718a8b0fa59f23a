//! HTML escaping.

/// Escapes `text` for an element's content or a double-quoted attribute.
pub fn escape_html(text: &str) -> String {
    let mut html = String::with_capacity(text.len());
    let mut copied_offset = 0;
    for (offset, byte) in text.bytes().enumerate() {
        let entity = match byte {
            b'&' => "&amp;",
            b'<' => "&lt;",
            b'>' => "&gt;",
            b'"' => "&quot;",
            _ => continue,
        };
        html.extend([&text[copied_offset..offset], entity]);
        copied_offset = offset + 1;
    }
    html.push_str(&text[copied_offset..]);
    html
}

/// Renders a shell command, which one click selects.
pub fn render_command(command: &str) -> String {
    format!("<code class=command>{}</code>", escape_html(command))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_each_markup_character_once() {
        assert_eq!(escape_html(r#"é<a title="&lt;">東"#), "é&lt;a title=&quot;&amp;lt;&quot;&gt;東");
    }
}
