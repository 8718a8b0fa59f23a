//! A waiting question, with its earlier exchange and its answer box.

use std::collections::BTreeMap;

use page_support::html::escape_html;
use page_support::time::render_relative_time;
use view_support::{Entry, ledger};

use crate::chain::{is_new_version, list_referencing_entries};
use crate::context::Project;
use crate::entry::{render_branch, render_project_link};
use crate::fields::{is_bookkeeping, list_referenced_ids};
use crate::forms::EntryForms;
use crate::list::render_more_link;
use crate::url::format_event_url;

const LIST_NAME: &str = "question";
const MAX_VERSION_COUNT: usize = 8;
const MAX_CARD_MESSAGE_COUNT: usize = 6;

pub(crate) fn render_question_card(project: &Project, question: &Entry) -> String {
    let mut area_html = String::new();
    if let Some(area) = &question.area {
        area_html = format!("<span class=area>{}</span>", escape_html(area));
    }
    format!(
        "<li id={LIST_NAME}-{id} class=\"card question-card\">\
         <p class=metadata>{}{}{area_html}<span>asked {}</span>\
         <a class=details-link href=\"{}\" aria-describedby={LIST_NAME}-{id}-text>Details</a></p>\
         <p id={LIST_NAME}-{id}-text class=\"question-text text\">{}</p>{}{}</li>",
        render_project_link(project),
        render_branch(&question.workstream),
        render_relative_time(question.time),
        escape_html(&format_event_url(&project.key, &question.id)),
        escape_html(&question.body),
        render_exchange(project, question, MAX_CARD_MESSAGE_COUNT),
        EntryForms::new(&project.key, question, LIST_NAME).render_reply(),
        id = question.id,
    )
}

/// Renders the newest `limit` messages about `question`, oldest first.
pub(crate) fn render_exchange(project: &Project, question: &Entry, limit: usize) -> String {
    let messages = collect_messages(&project.key, question);
    if messages.is_empty() {
        return String::new();
    }
    let omitted_count = messages.len().saturating_sub(limit);
    let mut html = render_more_link(&format_event_url(&project.key, &question.id), omitted_count);
    html.push_str("<ol class=exchange aria-label=\"Earlier exchange\">");
    for message in messages.values().skip(omitted_count) {
        let mut author_html = "<span class=author>You</span>".to_owned();
        if !message.is_from_human() {
            author_html = render_branch(&message.workstream);
        }
        html.push_str(&format!(
            "<li id=exchange-{}-{}><p class=metadata>{author_html}{}</p><p class=text>{}</p></li>",
            question.id,
            message.id,
            render_relative_time(message.time),
            escape_html(&message.body)
        ));
    }
    html + "</ol>"
}

/// Collects what refers to a version of `question`, and the responses to the human's messages among those.
fn collect_messages(project_key: &str, question: &Entry) -> BTreeMap<String, Entry> {
    let mut messages = BTreeMap::new();
    let mut unvisited_ids = list_version_ids(project_key, question);
    while let Some(id) = unvisited_ids.pop() {
        for entry in list_referencing_entries(project_key, &id) {
            if !is_message(&entry) || messages.contains_key(&entry.id) {
                continue;
            }
            if entry.is_from_human() {
                unvisited_ids.push(entry.id.clone());
            }
            messages.insert(entry.id.clone(), entry);
        }
    }
    messages
}

/// Excludes the question's own versions, handoffs that mention it, and bookkeeping.
fn is_message(entry: &Entry) -> bool {
    matches!(entry.kind.as_str(), "note" | "decision") && entry.retired_by.is_none() && !is_bookkeeping(entry)
}

/// Returns the ids of `question` and of the questions that it amends or reopens.
fn list_version_ids(project_key: &str, question: &Entry) -> Vec<String> {
    let mut ids = vec![question.id.clone()];
    let mut unvisited_versions = vec![question.clone()];
    while let Some(version) = unvisited_versions.pop() {
        for id in list_referenced_ids(&version) {
            if ids.len() < MAX_VERSION_COUNT
                && !ids.contains(&id)
                && let Some(earlier_version) = ledger::find(project_key, &id)
                && is_new_version(&version, &earlier_version)
            {
                ids.push(id);
                unvisited_versions.push(earlier_version);
            }
        }
    }
    ids
}
