//! Fits text into a budget of UTF-8 bytes. No host calls.

const ELLIPSIS: &str = "…";
const EMPTY_SECTION_TEXT: &str = "(none)\n";

/// Returns `text` if it has at most `max_bytes`, and otherwise a prefix of it that ends in an ellipsis.
pub fn truncate_to_bytes(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let Some(prefix_bytes) = max_bytes.checked_sub(ELLIPSIS.len()) else {
        return String::new();
    };
    [&text[..text.floor_char_boundary(prefix_bytes)], ELLIPSIS].concat()
}

#[derive(Debug)]
pub struct Line {
    /// The included lines of a section are printed in the order of this key.
    pub sort_key: String,
    /// Ends in a line feed.
    pub text: String,
}

/// A `## <title>` section, whose lines are read only as far as they fit.
pub struct Section<'a> {
    title: &'a str,
    total_count: usize,
    /// The command that lists the omitted lines.
    command: &'a str,
    /// `None` once the lines are exhausted, or one did not fit.
    pending_lines: Option<Box<dyn Iterator<Item = Line> + 'a>>,
    included_lines: Vec<Line>,
    included_bytes: usize,
}

impl std::fmt::Debug for Section<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Section").field("title", &self.title).finish_non_exhaustive()
    }
}

impl<'a> Section<'a> {
    /// `lines` yields `total_count` lines, the most important first. `command` lists the omitted ones.
    pub fn new(
        title: &'a str,
        total_count: usize,
        command: &'a str,
        lines: impl Iterator<Item = Line> + 'a,
    ) -> Self {
        let pending_lines: Box<dyn Iterator<Item = Line>> = Box::new(lines);
        Self {
            title,
            total_count,
            command,
            pending_lines: Some(pending_lines),
            included_lines: Vec::new(),
            included_bytes: 0,
        }
    }

    fn format_footer(&self, included_count: usize) -> String {
        if self.total_count == 0 {
            return EMPTY_SECTION_TEXT.to_owned();
        }
        match self.total_count.saturating_sub(included_count) {
            0 => String::new(),
            omitted_count => format!("(+{omitted_count} more: `{}`)\n", self.command),
        }
    }

    fn include_next_line(&mut self, remaining_bytes: &mut usize) {
        let Some(mut lines) = self.pending_lines.take() else {
            return;
        };
        let Some(line) = lines.next() else {
            return;
        };
        let included_count = self.included_lines.len();
        let available_bytes = *remaining_bytes + self.format_footer(included_count).len();
        let required_bytes = line.text.len() + self.format_footer(included_count + 1).len();
        if required_bytes > available_bytes {
            return;
        }
        *remaining_bytes = available_bytes - required_bytes;
        self.included_bytes += line.text.len();
        self.included_lines.push(line);
        self.pending_lines = Some(lines);
    }
}

/// Formats `header` and `sections` in at most `budget_bytes`, and counts the lines that it omits.
///
/// The sections get equal shares of the bytes. What one does not need goes to the others.
pub fn fit_sections(header: &str, sections: &mut [Section], budget_bytes: usize) -> String {
    let mut remaining_bytes = budget_bytes.saturating_sub(format_sections(header, sections).len());
    loop {
        let open_sections = sections.iter_mut().filter(|section| section.pending_lines.is_some());
        let Some(section) = open_sections.min_by_key(|section| section.included_bytes) else {
            break;
        };
        section.include_next_line(&mut remaining_bytes);
    }
    // The headings alone can exceed a very small budget.
    truncate_to_bytes(&format_sections(header, sections), budget_bytes)
}

fn format_sections(header: &str, sections: &mut [Section]) -> String {
    let mut output = header.to_owned();
    for section in sections {
        output.extend(["\n## ", section.title, "\n"]);
        section.included_lines.sort_by(|left, right| left.sort_key.cmp(&right.sort_key));
        output.extend(section.included_lines.iter().map(|line| line.text.as_str()));
        output.push_str(&section.format_footer(section.included_lines.len()));
    }
    output
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_section(title: &str, line_count: usize) -> Section<'_> {
        let numbers = (0..line_count).rev();
        let lines = numbers
            .map(|number| Line { sort_key: format!("{number:03}"), text: format!("- 東京 {number}\n") });
        Section::new(title, line_count, "list", lines)
    }

    #[test]
    fn truncation_ends_at_character_boundary() {
        assert_eq!(truncate_to_bytes("東京都", 9), "東京都");
        assert_eq!(truncate_to_bytes("東京都", 8), "東…");
        assert_eq!(truncate_to_bytes("東京都", 2), "");
    }

    #[test]
    fn sections_keep_most_important_lines_in_key_order() {
        let output = fit_sections("# t\n", &mut [create_section("a", 9), create_section("b", 0)], 65);
        assert_eq!(output, "# t\n\n## a\n- 東京 7\n- 東京 8\n(+7 more: `list`)\n\n## b\n(none)\n");
    }

    #[test]
    fn output_never_exceeds_budget() {
        for budget_bytes in 0..600 {
            let output =
                fit_sections("# t\n", &mut [create_section("a", 30), create_section("b", 12)], budget_bytes);
            assert!(output.len() <= budget_bytes, "{budget_bytes}: {output}");
        }
    }
}
