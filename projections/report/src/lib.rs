//! `director report`: one self-contained HTML page.
//!
//! A large project has only its newest entries, and each list says what it leaves out. Escalations are
//! never left out.

mod entry;
mod list;
mod omission;
mod page;
mod selection;

use page_support::activity::Category;
use page_support::html::{escape_html, render_command};
use page_support::time::{render_relative_time, render_time};
use page_support::timeline::render_timeline;
use page_support::warning::render_skipped_line_warnings;
use view_support::{Request, ledger, session};

use crate::entry::render_escalation;
use crate::list::render_lists;
use crate::omission::Omission;
use crate::page::render_page;
use crate::selection::{Bounds, Project};

view_support::export_view!(render_report);

fn render_report(request: &Request) -> Result<String, String> {
    let facts = session::facts();
    let bounds = Bounds::from_facts(&facts);
    let mut projects = Vec::new();
    let mut omission = Omission::default();
    for project_key in ledger::projects() {
        let project = Project::load(project_key, &facts, &bounds);
        for category in Category::ALL {
            omission.merge(&project.find_omission(category));
        }
        projects.push(project);
    }

    let mut main_html = omission.render_page_notice(request.project.as_deref());
    main_html.push_str(&render_skipped_line_warnings(&facts));
    main_html.push_str(&render_time_range(&bounds));
    main_html.push_str(&render_escalations(&projects));
    main_html.push_str(&render_overview(&projects));
    for project in &projects {
        main_html.push_str(&render_project(project, request.now));
    }
    Ok(render_page(&main_html, omission.entry_count, request.now))
}

fn render_time_range(bounds: &Bounds) -> String {
    if !bounds.has_time_range() {
        return String::new();
    }
    let mut html = "<p class=notice>This report lists the open questions, and the entries".to_owned();
    if let Some(time) = bounds.since {
        html.push_str(&format!(" from {}", render_time(time)));
    }
    if let Some(time) = bounds.until {
        html.push_str(&format!(" until {}", render_time(time)));
    }
    html + ".</p>"
}

fn render_escalations(projects: &[Project]) -> String {
    let mut rows = Vec::new();
    for project in projects {
        for escalation in project.iter_escalations() {
            rows.push(render_escalation(project, escalation));
        }
    }
    if rows.is_empty() {
        return "<section><h2>Needs you</h2><p class=quiet>Nothing is waiting for you.</p></section>"
            .to_owned();
    }
    format!(
        "<section class=urgent><h2>Needs you <b>{}</b></h2><ul>{}</ul></section>",
        rows.len(),
        rows.concat()
    )
}

fn render_overview(projects: &[Project]) -> String {
    let mut html = "<section><h2>Projects</h2>".to_owned();
    for project in projects {
        html.push_str(&format!(
            "<article><h3><a href=\"#project-{}\">{}</a></h3><p>{}</p></article>",
            escape_html(&project.key),
            escape_html(&project.name),
            render_project_status(&project.key),
        ));
    }
    if projects.is_empty() {
        let command_html = render_command("director adopt");
        html.push_str(&format!("<p class=quiet>No projects yet. Run {command_html} in a repo.</p>"));
    }
    html + "</section>"
}

fn render_project_status(project_key: &str) -> String {
    let status = ledger::standing(project_key);
    let mut fields = Vec::new();
    if let Some(stage) = &status.stage {
        fields.push(format!("stage: {}", escape_html(stage)));
    }
    if let Some(next_action) = &status.next_action {
        fields.push(format!("next: {}", escape_html(next_action)));
    }
    match status.updated {
        Some(time) => fields.push(format!("updated {}", render_relative_time(time))),
        None => fields.push("no handoff yet".to_owned()),
    }
    if status.stale_commits > 0 {
        fields.push(format!("stale: {} commit(s) since", status.stale_commits));
    }
    if status.needs_you > 0 {
        fields.push(format!("needs you ({})", status.needs_you));
    }
    fields.join(" · ")
}

fn render_project(project: &Project, now: u32) -> String {
    let key_html = escape_html(&project.key);
    let name_html = escape_html(&project.name);
    let subtitle_html = if project.name == project.key { "" } else { &key_html };
    format!(
        "<section id=\"project-{key_html}\" data-project=\"{name_html} {key_html}\">\
         <h2>{name_html} <small>{subtitle_html}</small></h2>{}{}</section>",
        render_timeline(&project.activity, now),
        render_lists(project),
    )
}
