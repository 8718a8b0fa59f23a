//! The text that a new session on one workstream would receive.

use page_support::html::escape_html;
use page_support::number::format_count;

use super::workstreams::list_workstreams;
use crate::context::{PageContext, Project};
use crate::entry::get_workstream_label;
use crate::layout::Page;
use crate::list::{render_empty_message, render_section};
use crate::url::format_session_url;

pub(super) fn build_session_page(context: &PageContext, project: &Project) -> Page {
    let workstream_id = context.request.get_option("workstream");
    let mut html =
        "<p class=introduction>The exact text that a new session on this workstream would receive now. \
                    Viewing it starts no session and acknowledges no mail.</p>"
            .to_owned();
    html.push_str(&render_workstream_links(project, workstream_id));

    let parts = context.list_facts("session-part");
    for (index, part) in parts.iter().enumerate() {
        let part_number = index + 1;
        let size = format_count(part.value.len(), "byte", "bytes");
        let title = format!("Part {part_number} of {} ({size})", parts.len());
        let text_html = render_preformatted_text(&format!("session-part-{part_number}"), &part.value);
        html.push_str(&render_section(&format!("part-{part_number}"), &title, 0, &text_html));
    }
    if parts.is_empty() && !context.has_fact("error") {
        html.push_str(&render_empty_message(&format_missing_checkout(workstream_id)));
    }
    Page::new("Session start", html)
}

fn format_missing_checkout(workstream_id: Option<&str>) -> String {
    let Some(workstream_id) = workstream_id else {
        return "The text depends on a checkout, and this project has none on this machine.".to_owned();
    };
    format!(
        "The text depends on a checkout, and none on this machine is on {}. Check out that branch to see it.",
        get_workstream_label(workstream_id)
    )
}

fn render_workstream_links(project: &Project, current_id: Option<&str>) -> String {
    let mut html = "<nav id=workstream-links class=chips aria-label=Workstreams>".to_owned();
    for workstream in list_workstreams(project) {
        let current_attribute = if current_id == Some(&workstream.id) { " aria-current=true" } else { "" };
        html.push_str(&format!(
            "<a href=\"{}\"{current_attribute}>{}</a>",
            escape_html(&format_session_url(&project.key, &workstream.id)),
            escape_html(&get_workstream_label(&workstream.id))
        ));
    }
    html + "</nav>"
}

/// HTML drops one line feed after the start tag, so the markup has one of its own.
pub(super) fn render_preformatted_text(element_id: &str, text: &str) -> String {
    format!("<pre id={element_id} class=\"card output\">\n{}</pre>", escape_html(text))
}
