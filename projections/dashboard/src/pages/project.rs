//! A project's overview.

use page_support::activity::find_activity;
use page_support::html::{escape_html, render_command};
use page_support::timeline::render_timeline;
use view_support::text::format_headline;
use view_support::{Filter, ledger};

use super::decisions::render_decisions_section;
use super::home::render_status_labels;
use super::lists::render_open_item_row;
use super::mail::render_project_mail_section;
use super::triage::render_triage_section;
use super::workstreams::render_workstreams_section;
use crate::charter::render_charter_text;
use crate::context::{PageContext, Project};
use crate::entry::MAX_HEADLINE_CHARS;
use crate::layout::Page;
use crate::list::{render_list, render_more_link, render_section};
use crate::question::render_question_card;
use crate::url::format_project_url;

const MAX_QUESTION_COUNT: usize = 3;
const MAX_OPEN_ITEM_COUNT: usize = 8;

pub(super) fn build_project_page(context: &PageContext, project: &Project) -> Page {
    let primary_sections = [
        render_questions_section(project),
        render_workstreams_section(context, project),
        render_open_items_section(project),
        render_decisions_section(project),
        render_project_mail_section(project),
    ];
    let timeline_html = render_timeline(&find_activity(&context.facts, &project.key), context.request.now);
    let secondary_sections = [
        render_charter_section(context, project),
        render_section("timeline", "Timeline", 0, &format!("<div class=card>{timeline_html}</div>")),
        render_triage_section(context, project),
    ];
    let html = format!(
        "{}<div id=columns class=columns><div id=primary-column>{}</div><div id=secondary-column>{}</div></div>",
        render_status(project),
        primary_sections.concat(),
        secondary_sections.concat()
    );
    Page::new(&project.name, html)
}

fn render_status(project: &Project) -> String {
    let status = ledger::standing(&project.key);
    format!(
        "<dl id=status class=\"card status\"><div><dt>Stage</dt><dd>{}</dd></div>\
         <div class=next-action><dt>Next action</dt><dd>{}</dd></div>\
         <div><dt>Status</dt><dd class=metadata>{}</dd></div></dl>",
        render_optional_text(status.stage.as_deref()),
        render_optional_text(status.next_action.as_deref()),
        render_status_labels(&status)
    )
}

fn render_optional_text(text: Option<&str>) -> String {
    match text {
        Some(text) => escape_html(&format_headline(text, MAX_HEADLINE_CHARS)),
        None => "<span class=quiet>Not recorded</span>".to_owned(),
    }
}

fn render_questions_section(project: &Project) -> String {
    if project.question_count == 0 {
        return String::new();
    }
    let mut html = "<ul class=question-cards>".to_owned();
    for question in Filter::escalations().iter_entries(&project.key).take(MAX_QUESTION_COUNT) {
        html.push_str(&render_question_card(project, &question));
    }
    html.push_str("</ul>");
    html.push_str(&render_more_link("/", project.question_count.saturating_sub(MAX_QUESTION_COUNT)));
    render_section("questions", "Needs you", project.question_count, &html)
}

fn render_open_items_section(project: &Project) -> String {
    let mut items_html = String::new();
    for item in Filter::open_items().with_newest_first().iter_entries(&project.key).take(MAX_OPEN_ITEM_COUNT)
    {
        items_html.push_str(&render_open_item_row(project, &item));
    }
    let total_count = Filter::open_items().count_entries(&project.key);
    let url = format_project_url(&project.key, "/open-items");
    let mut html = render_list(&items_html, "No item is open.");
    html.push_str(&render_more_link(&url, total_count.saturating_sub(MAX_OPEN_ITEM_COUNT)));
    render_section("open-items", "Open items", total_count, &html)
}

fn render_charter_section(context: &PageContext, project: &Project) -> String {
    let content_html = if context.has_fact("charter-error") {
        "<p class=quiet>The charter cannot be read.</p>".to_owned()
    } else if context.has_fact("charter-unwritten") {
        format!(
            "<p class=quiet>No charter yet. It gives every session the goal, the non-goals and the risk line. \
             To write it, run {} in a session.</p>",
            render_command("/director:adopt")
        )
    } else {
        render_charter_text(&ledger::charter(&project.key).unwrap_or_default())
    };
    render_section("charter", "Charter", 0, &format!("<div class=\"card charter\">{content_html}</div>"))
}
