//! The results that the host has ranked.

use page_support::html::{escape_html, render_command};
use view_support::session::Fact;
use view_support::{Entry, ledger};

use crate::context::PageContext;
use crate::entry::{EntryRow, get_body_or_placeholder};
use crate::highlight::{parse_ranges, render_excerpt};
use crate::layout::Page;
use crate::list::{render_list, render_page_links};
use crate::url::add_parameter;

pub(super) fn build_search_page(context: &PageContext) -> Page {
    let query = context.request.get_option("query").unwrap_or_default();
    let mut html = render_search_form(context, query);
    if query.is_empty() {
        html.push_str(
            "<p class=introduction>Search covers every event, including superseded decisions and closed items. \
             Other forms of a word match too, and an id finds its event.</p>",
        );
        return Page::new("Search", html);
    }
    if context.has_fact("only-symbols") {
        html.push_str(&format!(
            "<p class=introduction>Search ignores punctuation and symbols. {} matches them.</p>",
            render_command("director log --grep TEXT")
        ));
    }
    if !context.has_fact("error") {
        html.push_str(&render_results(context, query));
    }
    Page { heading: "Search".to_owned(), title: format!("Search: {query}"), content_html: html }
}

fn render_search_form(context: &PageContext, query: &str) -> String {
    let mut options_html = "<option value=\"\">All projects</option>".to_owned();
    for project in &context.projects {
        let is_selected = context.request.get_option("project") == Some(&project.key);
        let selected_attribute = if is_selected { " selected" } else { "" };
        options_html.push_str(&format!(
            "<option value=\"{}\"{selected_attribute}>{}</option>",
            escape_html(&project.key),
            escape_html(&project.name)
        ));
    }
    let focus_attribute = if query.is_empty() { " autofocus" } else { "" };
    format!(
        "<form id=search-form class=search-form role=search action=/search>\
         <input id=search-input type=search name=q value=\"{}\" aria-label=\"Search all history\" \
         placeholder=\"Words, or an id\" autocomplete=off{focus_attribute}>\
         <select id=search-project name=project aria-label=Project>{options_html}</select>\
         <button class=primary>Search</button></form>",
        escape_html(query)
    )
}

fn render_results(context: &PageContext, query: &str) -> String {
    let mut items_html = String::new();
    for fact in context.list_facts("search-result") {
        items_html.extend(render_result(context, fact));
    }
    let mut html = render_list(&items_html, "No event matches. Try fewer or other words.");

    let page_number = context.get_page_number();
    // The number of results is unknown, since the ranking stops after this page.
    let last_page_number = page_number + usize::from(context.has_fact("more-results"));
    if last_page_number > 1 {
        let mut url = add_parameter("/search", "q", query);
        if let Some(project) = context.get_project() {
            url = add_parameter(&url, "project", &project.key);
        }
        let summary = format!("Page {page_number}, best matches first");
        html.push_str(&render_page_links(&url, page_number, last_page_number, &summary));
    }
    format!("<section id=results aria-label=Results>{html}</section>")
}

/// The subject of `fact` is the event's id, and its value is the project's key.
fn render_result(context: &PageContext, fact: &Fact) -> Option<String> {
    let project = context.find_project(&fact.value)?;
    let entry = ledger::find(&project.key, fact.subject.as_deref()?)?;
    // Merged or imported projects can have events with the same id.
    let list_name = format!("result-{}", project.key);
    let mut row = EntryRow::new(project, &entry, &list_name)
        .with_text_html(render_highlighted_body(context, &entry))
        .with_kind_and_lifecycle()
        .with_project_link();
    if let Some(question) = entry.find_question(&project.key) {
        row = row.with_question_html(render_highlighted_body(context, &question));
    }
    Some(row.render_item())
}

fn render_highlighted_body(context: &PageContext, entry: &Entry) -> String {
    let mut ranges = Vec::new();
    for fact in context.list_facts("match-ranges") {
        if fact.subject.as_ref() == Some(&entry.id) {
            ranges = parse_ranges(&fact.value);
        }
    }
    render_excerpt(get_body_or_placeholder(entry), &ranges)
}
