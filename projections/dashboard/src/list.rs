//! Sections, bounded lists and pagination.

use page_support::html::escape_html;
use page_support::number::format_number;
use view_support::{Entry, Query, queries};

use crate::layout::render_link;
use crate::url::add_parameter;

/// Returns the matches of `query` from `offset` on, at most `limit`.
pub(crate) fn read_entries(project_key: &str, query: &Query, offset: usize, limit: usize) -> Vec<Entry> {
    let mut entries = Vec::new();
    while entries.len() < limit {
        let next_offset = (offset + entries.len()) as u32;
        let page = queries::read_matches(project_key, query, next_offset, (limit - entries.len()) as u32);
        if page.is_empty() {
            break;
        }
        entries.extend(page);
    }
    entries
}

pub(crate) fn count_entries(project_key: &str, query: &Query) -> usize {
    queries::count_matches(project_key, query) as usize
}

/// `count` follows the title, unless it is 0.
pub(crate) fn render_section(element_id: &str, title: &str, count: usize, content_html: &str) -> String {
    let mut count_html = String::new();
    if count > 0 {
        count_html = format!(" <span class=count>{}</span>", format_number(count));
    }
    format!(
        "<section id={element_id} aria-labelledby={element_id}-title>\
         <h2 id={element_id}-title>{}{count_html}</h2>{content_html}</section>",
        escape_html(title)
    )
}

/// Renders `items_html` as a list, or `empty_message` if there is no item.
pub(crate) fn render_list(items_html: &str, empty_message: &str) -> String {
    if items_html.is_empty() {
        return render_empty_message(empty_message);
    }
    format!("<ul class=\"card entries\">{items_html}</ul>")
}

pub(crate) fn render_empty_message(message: &str) -> String {
    format!("<p class=\"card empty\">{}</p>", escape_html(message))
}

/// Links to the list at `url` that has the `omitted_count` other entries, if there are any.
pub(crate) fn render_more_link(url: &str, omitted_count: usize) -> String {
    if omitted_count == 0 {
        return String::new();
    }
    let label = format!("{} more", format_number(omitted_count));
    format!("<p class=more>{}</p>", render_link(url, &label))
}

/// One page of a list whose length is known.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pagination {
    /// Starts at 1.
    pub(crate) page_number: usize,
    pub(crate) page_size: usize,
    pub(crate) total_count: usize,
}

impl Pagination {
    /// A `requested_number` past the end selects the last page, since a list shrinks while it is shown.
    pub(crate) fn new(requested_number: usize, page_size: usize, total_count: usize) -> Self {
        let page_count = total_count.div_ceil(page_size).max(1);
        Self { page_number: requested_number.clamp(1, page_count), page_size, total_count }
    }

    pub(crate) fn get_offset(self) -> usize {
        (self.page_number - 1) * self.page_size
    }

    /// `url` is that of the first page.
    pub(crate) fn render_links(self, url: &str) -> String {
        if self.total_count <= self.page_size {
            return String::new();
        }
        let end_offset = self.total_count.min(self.get_offset() + self.page_size);
        let summary = format!(
            "{}–{} of {}",
            format_number(self.get_offset() + 1),
            format_number(end_offset),
            format_number(self.total_count)
        );
        let last_page_number = self.total_count.div_ceil(self.page_size);
        render_page_links(url, self.page_number, last_page_number, &summary)
    }
}

pub(crate) fn render_page_links(
    url: &str,
    page_number: usize,
    last_page_number: usize,
    summary: &str,
) -> String {
    let mut html = format!("<nav id=pagination class=pagination aria-label=Pages><span>{summary}</span>");
    if page_number > 1 {
        html.push_str(&render_page_link(url, page_number - 1, "prev", "Previous"));
    }
    if page_number < last_page_number {
        html.push_str(&render_page_link(url, page_number + 1, "next", "Next"));
    }
    html + "</nav>"
}

fn render_page_link(url: &str, page_number: usize, relation: &str, label: &str) -> String {
    let url_html = escape_html(&add_parameter(url, "page", &page_number.to_string()));
    format!("<a class=button rel={relation} href=\"{url_html}\">{label}</a>")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn page_past_end_is_last_page() {
        assert_eq!(Pagination::new(9, 10, 21).get_offset(), 20);
        assert_eq!(Pagination::new(9, 10, 20).get_offset(), 10);
        assert_eq!(Pagination::new(9, 10, 0).get_offset(), 0);
    }

    #[test]
    fn only_inner_page_links_both_ways() {
        for (page_number, has_previous, has_next) in [(1, false, true), (2, true, true), (3, true, false)] {
            let html = Pagination::new(page_number, 10, 21).render_links("/");
            assert_eq!(html.contains("rel=prev"), has_previous, "{html}");
            assert_eq!(html.contains("rel=next"), has_next, "{html}");
        }
    }
}
