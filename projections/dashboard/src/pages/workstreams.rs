//! A project's workstreams with their resume points: their page, and the overview's section.

use page_support::html::escape_html;
use page_support::number::format_count;
use page_support::time::render_relative_time;
use view_support::ledger::{self, Workstream};
use view_support::{Entry, Filter, Query};

use crate::context::{PageContext, Project};
use crate::entry::get_workstream_label;
use crate::fields::find_field_text;
use crate::forms::render_complete_form;
use crate::layout::{Page, render_link};
use crate::list::{Pagination, count_entries, read_entries, render_list, render_more_link, render_section};
use crate::url::{encode_component, format_event_url, format_project_url, format_session_url};

const PAGE_WORKSTREAM_COUNT: usize = 15;
const MAX_SECTION_WORKSTREAM_COUNT: usize = 5;
/// For each workstream.
const MAX_RESUME_POINT_COUNT: usize = 5;
const EMPTY_MESSAGE: &str = "No workstream is live.";

pub(super) fn build_workstreams_page(context: &PageContext, project: &Project) -> Page {
    let workstreams = list_workstreams(project);
    let pagination = Pagination::new(context.get_page_number(), PAGE_WORKSTREAM_COUNT, workstreams.len());
    let mut items_html = String::new();
    for workstream in workstreams.iter().skip(pagination.get_offset()).take(PAGE_WORKSTREAM_COUNT) {
        items_html.push_str(&render_workstream(context, project, workstream));
    }
    let mut html = render_list(&items_html, EMPTY_MESSAGE);
    html.push_str(&pagination.render_links(&format_project_url(&project.key, "/workstreams")));
    // A workstream that has left the fleet can still have a resume point.
    let resume_point_count = Filter::resume_points().count_entries(&project.key);
    if resume_point_count > 0 {
        let label = format!("Resume points of all workstreams ({resume_point_count})");
        html.push_str(&format!(
            "<p class=more>{}</p>",
            render_link(&format_resume_points_url(project), &label)
        ));
    }
    Page::new("Workstreams", html)
}

pub(super) fn render_workstreams_section(context: &PageContext, project: &Project) -> String {
    let workstreams = list_workstreams(project);
    let mut items_html = String::new();
    for workstream in workstreams.iter().take(MAX_SECTION_WORKSTREAM_COUNT) {
        items_html.push_str(&render_workstream(context, project, workstream));
    }
    let omitted_count = workstreams.len().saturating_sub(MAX_SECTION_WORKSTREAM_COUNT);
    let mut html = render_list(&items_html, EMPTY_MESSAGE);
    html.push_str(&render_more_link(&format_project_url(&project.key, "/workstreams"), omitted_count));
    render_section("workstreams", "Workstreams", workstreams.len(), &html)
}

/// Returns the project's workstreams, most recently active first.
pub(super) fn list_workstreams(project: &Project) -> Vec<Workstream> {
    let mut workstreams = ledger::workstreams();
    workstreams.retain(|workstream| workstream.project == project.key);
    workstreams.sort_by_key(|workstream| workstream.age);
    workstreams
}

fn render_workstream(context: &PageContext, project: &Project, workstream: &Workstream) -> String {
    // An encoded id is a valid attribute value without quotes.
    let container_id = format!("workstream-{}", encode_component(&workstream.id));
    let state_class = if workstream.state == "active" { "badge-live" } else { "badge-retired" };
    format!(
        "<li id={container_id} class=workstream><div class=card-title>\
         <p class=workstream-name title=\"{}\">{}</p><span class=\"badge {state_class}\">{}</span>\
         <p class=metadata>{}</p></div>{}\
         <div class=actions><a class=button href=\"{}\">Session start</a>{}</div></li>",
        escape_html(&workstream.id),
        escape_html(&get_workstream_label(&workstream.id)),
        escape_html(&workstream.state),
        render_activity_labels(workstream, context.request.now),
        render_resume_points(project, workstream),
        escape_html(&format_session_url(&project.key, &workstream.id)),
        render_complete_form(&project.key, &workstream.id, &container_id),
    )
}

fn render_activity_labels(workstream: &Workstream, now: u32) -> String {
    let mut html = render_relative_time(now.saturating_sub(workstream.age));
    if let Some(machine) = &workstream.machine {
        html.push_str(&format!("<span>on {}</span>", escape_html(machine)));
    }
    if workstream.sessions > 0 {
        html.push_str(&format!(
            "<span>{}</span>",
            format_count(workstream.sessions as usize, "session", "sessions")
        ));
    }
    if workstream.open_items > 0 {
        let label = format_count(workstream.open_items as usize, "open item", "open items");
        html.push_str(&format!("<span>{label}</span>"));
    }
    html
}

fn render_resume_points(project: &Project, workstream: &Workstream) -> String {
    let filter = Filter::resume_points().with_newest_first();
    let query = Query { workstream: Some(workstream.id.clone()), ..filter.into() };
    let total_count = count_entries(&project.key, &query);
    if total_count == 0 {
        return "<p class=quiet>No resume point.</p>".to_owned();
    }
    let mut html = String::new();
    for handoff in read_entries(&project.key, &query, 0, MAX_RESUME_POINT_COUNT) {
        html.push_str(&render_resume_point(project, &handoff));
    }
    let omitted_count = total_count.saturating_sub(MAX_RESUME_POINT_COUNT);
    html + &render_more_link(&format_resume_points_url(project), omitted_count)
}

fn render_resume_point(project: &Project, handoff: &Entry) -> String {
    let mut next_action_html = String::new();
    if let Some(next_action) = find_field_text(handoff, "next") {
        next_action_html =
            format!("<p class=text><span class=quiet>Next:</span> {}</p>", escape_html(&next_action));
    }
    format!(
        "<div id=handoff-{} class=resume-point><p class=text>{}</p>{next_action_html}\
         <p class=metadata>{}{}</p></div>",
        handoff.id,
        escape_html(&handoff.body),
        render_link(&format_event_url(&project.key, &handoff.id), "Resume point"),
        render_relative_time(handoff.time),
    )
}

fn format_resume_points_url(project: &Project) -> String {
    format_project_url(&project.key, "/resume-points")
}
