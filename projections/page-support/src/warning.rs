//! The warning about damaged log lines.

use view_support::ledger;
use view_support::session::Fact;

use crate::html::{escape_html, render_command};
use crate::number::format_count;

/// Renders a warning for each `skipped-lines` fact about a project.
pub fn render_skipped_line_warnings(facts: &[Fact]) -> String {
    let mut html = String::new();
    for fact in facts {
        if fact.name == "skipped-lines"
            && let Some(project_key) = &fact.subject
            && let Ok(line_count) = fact.value.parse()
        {
            html.push_str(&render_skipped_line_warning(project_key, line_count));
        }
    }
    html
}

pub fn render_skipped_line_warning(project_key: &str, line_count: usize) -> String {
    format!(
        "<p class=warning role=note><strong>{} in the log of {} cannot be read.</strong> \
         A question or decision may be missing from this page. For the cause and the fix, run {}</p>",
        format_count(line_count, "line", "lines"),
        escape_html(&ledger::project_name(project_key)),
        render_command("director doctor"),
    )
}
