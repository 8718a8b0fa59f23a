//! A project's active decisions by area: their page, and the overview's section.

use page_support::html::escape_html;
use page_support::number::format_number;
use view_support::{Entry, Filter, Query, ledger};

use super::lists::EntryList;
use crate::context::{PageContext, Project};
use crate::entry::EntryRow;
use crate::forms::{Action, EntryForms};
use crate::layout::Page;
use crate::list::{render_list, render_more_link, render_section};
use crate::url::{format_area_url, format_project_url};

const LIST_NAME: &str = "decision";
const MAX_PAGE_AREA_COUNT: u32 = 100;
const MAX_SECTION_AREA_COUNT: u32 = 12;
const MAX_SECTION_DECISION_COUNT: usize = 8;
const NO_AREA_LABEL: &str = "No area";

pub(super) fn build_decisions_page(context: &PageContext, project: &Project) -> Page {
    let area = context.request.get_option("area");
    let mut list = EntryList {
        query: Query::from(Filter::decisions().with_newest_first()),
        url: format_decisions_url(project),
        empty_message: "No decision is active here.",
    };
    let mut heading = "Decisions".to_owned();
    if let Some(area) = area {
        list.query.area = Some(area.to_owned());
        list.url = format_area_url(&project.key, area);
        heading = format!("Decisions: {}", get_area_label(area));
    }
    let pinned_decisions = ledger::pinned(&project.key);
    let mut html = render_area_links(project, area, MAX_PAGE_AREA_COUNT);
    html.push_str(&list.render_page(context, project, |project, decision| {
        render_decision_row(project, decision, &pinned_decisions)
    }));
    Page::new(&heading, html)
}

/// Lists every pinned decision, since every session gets those, and then the newest ones.
pub(super) fn render_decisions_section(project: &Project) -> String {
    let pinned_decisions = ledger::pinned(&project.key);
    let mut decisions = pinned_decisions.clone();
    let newest_decisions = Filter::decisions().with_newest_first().iter_entries(&project.key);
    for decision in newest_decisions.take(MAX_SECTION_DECISION_COUNT) {
        if !is_pinned(&decision, &pinned_decisions) {
            decisions.push(decision);
        }
    }
    let mut items_html = String::new();
    for decision in &decisions {
        items_html.push_str(&render_decision_row(project, decision, &pinned_decisions));
    }
    let total_count = Filter::decisions().count_entries(&project.key);
    let mut html = render_area_links(project, None, MAX_SECTION_AREA_COUNT);
    html.push_str(&render_list(&items_html, "No decision is active."));
    html.push_str(&render_more_link(&format_decisions_url(project), total_count - decisions.len()));
    render_section("decisions", "Decisions", total_count, &html)
}

pub(super) fn is_pinned(decision: &Entry, pinned_decisions: &[Entry]) -> bool {
    pinned_decisions.iter().any(|pinned_decision| pinned_decision.id == decision.id)
}

fn render_decision_row(project: &Project, decision: &Entry, pinned_decisions: &[Entry]) -> String {
    let mut row = EntryRow::new(project, decision, LIST_NAME);
    let mut action = Action::PIN;
    if is_pinned(decision, pinned_decisions) {
        row = row.with_label_html("<span class=\"badge badge-pinned\">pinned</span>".to_owned());
        action = Action::UNPIN;
    }
    row.with_action_html(EntryForms::new(&project.key, decision, LIST_NAME).render_button(action))
        .render_item()
}

/// Links to the `limit` largest areas, and counts the decisions in the others.
fn render_area_links(project: &Project, current_area: Option<&str>, limit: u32) -> String {
    let total_count = Filter::decisions().count_entries(&project.key);
    if total_count == 0 {
        return String::new();
    }
    let mut html = "<nav id=areas class=chips aria-label=Areas>".to_owned();
    let current_url = match current_area {
        Some(area) => format_area_url(&project.key, &area.to_lowercase()),
        None => format_decisions_url(project),
    };
    html.push_str(&render_chip(&format_decisions_url(project), "All", total_count, &current_url));
    let mut remaining_count = total_count;
    for (area, count) in merge_areas(ledger::count_by_area(&project.key, &Filter::decisions(), &[], limit)) {
        let url = format_area_url(&project.key, &area.to_lowercase());
        html.push_str(&render_chip(&url, get_area_label(&area), count, &current_url));
        remaining_count -= count;
    }
    if remaining_count > 0 {
        html.push_str(&format!("<span class=quiet>{} in other areas</span>", format_number(remaining_count)));
    }
    html + "</nav>"
}

/// Merges the areas that differ only in case, as the query for an area does.
fn merge_areas(counts: Vec<(Option<String>, u32)>) -> Vec<(String, usize)> {
    let mut areas: Vec<(String, usize)> = Vec::new();
    let mut lowercase_names = Vec::new();
    for (area, count) in counts {
        let area = area.unwrap_or_default();
        let lowercase_name = area.to_lowercase();
        if let Some(index) = lowercase_names.iter().position(|name| *name == lowercase_name) {
            areas[index].1 += count as usize;
        } else {
            lowercase_names.push(lowercase_name);
            areas.push((area, count as usize));
        }
    }
    areas
}

fn render_chip(url: &str, label: &str, count: usize, current_url: &str) -> String {
    let current_attribute = if url == current_url { " aria-current=true" } else { "" };
    format!(
        "<a href=\"{}\"{current_attribute}>{} <span class=count>{}</span></a>",
        escape_html(url),
        escape_html(label),
        format_number(count)
    )
}

fn get_area_label(area: &str) -> &str {
    if area.is_empty() { NO_AREA_LABEL } else { area }
}

fn format_decisions_url(project: &Project) -> String {
    format_project_url(&project.key, "/decisions")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn areas_that_differ_in_case_are_merged() {
        let counts = vec![(Some("API".to_owned()), 3), (None, 2), (Some("api".to_owned()), 1)];
        assert_eq!(merge_areas(counts), [("API".to_owned(), 4), (String::new(), 2)]);
    }
}
