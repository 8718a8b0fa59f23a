//! The row of one entry.

use page_support::entry::{render_badge, render_body, render_question};
use page_support::html::{escape_html, render_command};
use page_support::time::{render_relative_time, render_time};
use view_support::Entry;
use view_support::escape::format_question_suffix;
use view_support::text::format_headline;

use crate::selection::Project;

const MAX_LINK_CHARS: usize = 100;

pub(crate) fn render_escalation(project: &Project, escalation: &Entry) -> String {
    let name_html = escape_html(&project.name);
    // The command has no placeholder for the answer, which a reader could submit unedited.
    format!(
        "<li class=row id={id} data-project=\"{name_html} {}\">{}\
         <small>{name_html} · {} · {id}</small>\
         <small class=hint>Asked {}. Answer in {}, or type your answer after {}</small></li>",
        escape_html(&project.key),
        render_body(&escalation.body, &format!("body-{}", escalation.id)),
        render_metadata(escalation),
        render_relative_time(escalation.time),
        render_command("director ui"),
        render_command(&format!("director reply {} ", escalation.id)),
        id = escalation.id,
    )
}

pub(crate) fn render_entry(project: &Project, entry: &Entry) -> String {
    let mut html = format!("<li class=row id={}>", entry.id);
    if let Some(question) = entry.find_question(&project.key) {
        html.push_str(&render_question(&question, &entry.id));
    }
    html.push_str(&render_body(&entry.body, &format!("body-{}", entry.id)));
    html.push_str(&render_closing_reason(project, entry));
    html.push_str(&format!("<small>{} · {}</small>", render_metadata(entry), entry.id));
    html.push_str(&render_chain(project, entry));
    html + "</li>"
}

fn render_metadata(entry: &Entry) -> String {
    let mut html = String::new();
    if entry.retired_by.is_some() {
        html.extend([&render_badge(&entry.lifecycle), " "]);
    }
    if entry.is_from_human() {
        html.extend([&render_badge("written by the human"), " "]);
    }
    html.push_str(&render_time(entry.time));
    if let Some(area) = &entry.area {
        html.extend([" · ", &escape_html(area)]);
    }
    html.extend([" · ", &escape_html(&entry.workstream)]);
    html
}

/// A close marker has no row, so its body is shown with the item.
fn render_closing_reason(project: &Project, entry: &Entry) -> String {
    if let Some(marker_id) = &entry.retired_by
        && let Some(marker) = project.find_entry(marker_id)
        && is_close_marker(marker)
        && !marker.body.is_empty()
    {
        let body_html = render_body(&format!("Closed: {}", marker.body), &format!("reason-{}", entry.id));
        return format!("<div class=quiet>{body_html}</div>");
    }
    String::new()
}

/// Renders links to the decisions that `entry` replaced, and to the event that retired it.
fn render_chain(project: &Project, entry: &Entry) -> String {
    let mut items_html = String::new();
    let mut has_omitted_link = false;
    if let Some(successor_id) = &entry.retired_by
        && entry.kind != "handoff"
    {
        match project.find_entry(successor_id) {
            Some(successor) if is_close_marker(successor) => {}
            Some(successor) => {
                items_html.push_str(&render_link(&format!("{} by", entry.lifecycle), project, successor));
            }
            None => has_omitted_link = true,
        }
    }
    if entry.kind == "decision" {
        for id in &entry.refs {
            match project.find_entry(id) {
                Some(target) if target.kind != "decision" => {}
                Some(target) => items_html.push_str(&render_link("replaces", project, target)),
                None => has_omitted_link = true,
            }
        }
    }
    if has_omitted_link {
        let command_html = render_command(&format!("director why {}", entry.id));
        items_html.push_str(&format!("<li>more: {command_html}</li>"));
    }
    if items_html.is_empty() {
        return String::new();
    }
    format!("<ul class=\"chain hint\">{items_html}</ul>")
}

fn render_link(relation: &str, project: &Project, target: &Entry) -> String {
    let mut text = format_headline(&target.body, MAX_LINK_CHARS);
    if let Some(question) = target.find_question(&project.key) {
        text.push_str(&format_question_suffix(&question.body));
    }
    format!("<li>{relation}: <a href=\"#{}\">{}</a></li>", target.id, escape_html(&text))
}

fn is_close_marker(entry: &Entry) -> bool {
    entry.lifecycle == "resolution-marker"
}
