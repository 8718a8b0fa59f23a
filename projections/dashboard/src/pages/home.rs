//! What needs the human, across projects.

use page_support::html::{escape_html, render_command};
use page_support::number::format_count;
use page_support::time::render_relative_time;
use view_support::text::format_headline;
use view_support::{Entry, Filter, ledger};

use super::mail::render_human_mail_section;
use crate::context::{PageContext, Project};
use crate::layout::{Page, render_link};
use crate::list::{Pagination, read_entries, render_section};
use crate::question::render_question_card;
use crate::url::format_project_url;

const PAGE_QUESTION_COUNT: usize = 20;
const MAX_STAGE_CHARS: usize = 60;
const MAX_NEXT_ACTION_CHARS: usize = 160;

pub(super) fn build_home_page(context: &PageContext) -> Page {
    if context.projects.is_empty() {
        return Page::new("Welcome", render_empty_hub());
    }
    let mut html = render_questions(context);
    html.push_str(&render_human_mail_section(context));
    let cards_html: String = context.projects.iter().map(render_project_card).collect();
    let list_html = format!("<ul class=project-cards>{cards_html}</ul>");
    html.push_str(&render_section("projects", "Projects", context.projects.len(), &list_html));
    Page::new("Needs you", html)
}

fn render_empty_hub() -> String {
    format!(
        "<div class=\"card empty-state\"><h2>No projects yet</h2>\
         <p>Run {} in a git repo. Its sessions then record their decisions and handoffs, \
         and their questions for you appear here.</p></div>",
        render_command("director adopt")
    )
}

fn render_questions(context: &PageContext) -> String {
    let total_count = context.count_questions();
    if total_count == 0 {
        return "<div id=questions class=\"card empty-state\"><h2>No question is waiting</h2>\
                <p>When a session needs your decision, its question appears here and you can answer it in place.</p></div>"
            .to_owned();
    }
    let pagination = Pagination::new(context.get_page_number(), PAGE_QUESTION_COUNT, total_count);
    let questions = list_oldest_questions(context, pagination.get_offset() + PAGE_QUESTION_COUNT);
    let mut html = "<ul class=question-cards>".to_owned();
    for (project, question) in questions.iter().skip(pagination.get_offset()) {
        html.push_str(&render_question_card(project, question));
    }
    html.push_str("</ul>");
    html.push_str(&pagination.render_links("/"));
    render_section("questions", "Questions, oldest first", total_count, &html)
}

fn list_oldest_questions<'a>(context: &'a PageContext, limit: usize) -> Vec<(&'a Project, Entry)> {
    let query = Filter::escalations().into();
    let mut questions = Vec::new();
    for project in &context.projects {
        for question in read_entries(&project.key, &query, 0, limit.min(project.question_count)) {
            questions.push((project, question));
        }
    }
    questions.sort_by(|(_, left), (_, right)| left.id.cmp(&right.id));
    questions.truncate(limit);
    questions
}

fn render_project_card(project: &Project) -> String {
    let status = ledger::standing(&project.key);
    let mut stage_html = String::new();
    if let Some(stage) = &status.stage {
        stage_html =
            format!("<span class=badge>{}</span>", escape_html(&format_headline(stage, MAX_STAGE_CHARS)));
    }
    let next_action_html = match &status.next_action {
        Some(text) => format!(
            "<span class=quiet>Next:</span> {}",
            escape_html(&format_headline(text, MAX_NEXT_ACTION_CHARS))
        ),
        None => "<span class=quiet>No next action is recorded.</span>".to_owned(),
    };
    format!(
        "<li id=\"project-{}\" class=\"card project-card\"><div class=card-title><h3>{}</h3>{stage_html}</div>\
         <p>{next_action_html}</p><p class=metadata>{}</p></li>",
        escape_html(&project.key),
        render_link(&format_project_url(&project.key, ""), &project.name),
        render_status_labels(&status),
    )
}

pub(super) fn render_status_labels(status: &ledger::Direction) -> String {
    let mut html = String::new();
    if status.needs_you > 0 {
        let label = format_count(status.needs_you as usize, "question", "questions");
        html.push_str(&format!("<span class=\"badge badge-waiting\">{label}</span>"));
    }
    match status.updated {
        Some(time) => html.push_str(&format!("<span>handoff {}</span>", render_relative_time(time))),
        None => html.push_str("<span>no handoff yet</span>"),
    }
    if status.stale_commits > 0 {
        let label = format_count(status.stale_commits as usize, "commit", "commits");
        html.push_str(&format!("<span>{label} since</span>"));
    }
    html
}
