//! One event: its whole text, its fields, its actions and its chain.

use page_support::html::{escape_html, render_command};
use page_support::time::render_time;
use view_support::text::format_headline;
use view_support::{Entry, ledger};

use super::decisions::is_pinned;
use crate::chain::{Chain, MAX_CHAIN_LENGTH, RelatedEntries};
use crate::context::{PageContext, Project};
use crate::entry::{
    EntryRow, get_body_or_placeholder, get_kind_label, render_lifecycle_badge, render_metadata,
};
use crate::fields::{REFERENCE_FIELDS, decode_values, is_bookkeeping};
use crate::forms::{Action, EntryForms};
use crate::layout::{Page, render_link};
use crate::list::{render_list, render_section};
use crate::question::render_exchange;
use crate::url::format_event_url;

const LIST_NAME: &str = "event";
const MAX_TITLE_CHARS: usize = 60;

pub(super) fn build_event_page(context: &PageContext, project: &Project) -> Result<Page, String> {
    let id = context.request.get_option("id").unwrap_or_default();
    let Some(entry) = ledger::find(&project.key, id) else {
        return Err(format!("project {} has no event {id}", project.key));
    };
    let handoff_facts = context.list_facts("retired-handoff");
    let retired_handoff_ids: Vec<&str> = handoff_facts.iter().map(|fact| fact.value.as_str()).collect();
    let chain = Chain::find_for_entry(&project.key, &entry, &retired_handoff_ids);
    let sections = [
        render_event_card(project, &entry, &chain),
        render_related_section(project, &entry, "later", "Later events", &chain.successors),
        render_related_section(project, &entry, "earlier", "Earlier events", &chain.predecessors),
        render_related_section(
            project,
            &entry,
            "other",
            "Other branches of the chain",
            &chain.other_branches,
        ),
    ];
    let html = format!(
        "<div id=columns class=columns><div id=primary-column>{}</div><div id=secondary-column>{}</div></div>",
        sections.concat(),
        render_section("fields", "Fields", 0, &render_fields(project, &entry))
    );
    Ok(Page {
        heading: get_kind_label(&entry).to_owned(),
        title: format_headline(get_body_or_placeholder(&entry), MAX_TITLE_CHARS),
        content_html: html,
    })
}

fn render_event_card(project: &Project, entry: &Entry, chain: &Chain) -> String {
    let mut question_html = String::new();
    if let Some(question) = entry.find_question(&project.key) {
        question_html =
            format!("<blockquote class=\"question text\">{}</blockquote>", escape_html(&question.body));
    }
    let mut reply_html = String::new();
    if entry.lifecycle == "open" && entry.is_escalation() {
        reply_html = render_exchange(project, entry, usize::MAX)
            + &EntryForms::new(&project.key, entry, LIST_NAME).render_reply();
    }
    format!(
        "<article id={LIST_NAME}-{id} class=\"card event-card\"><p class=metadata>{}{}</p>{}{question_html}\
         <p id={LIST_NAME}-{id}-text class=\"event-text text\">{}</p>{reply_html}<div class=actions>{}</div></article>",
        render_lifecycle_badge(entry),
        render_metadata(project, entry),
        render_retirement_notice(project, entry),
        escape_html(get_body_or_placeholder(entry)),
        render_actions(project, entry, chain),
        id = entry.id,
    )
}

/// A link can lead straight to an entry that no longer applies.
fn render_retirement_notice(project: &Project, entry: &Entry) -> String {
    let Some(retiring_id) = &entry.retired_by else {
        return String::new();
    };
    format!(
        "<p class=retirement>This was {} by {}.</p>",
        escape_html(&entry.lifecycle),
        render_link(&format_event_url(&project.key, retiring_id), "a later event")
    )
}

fn render_actions(project: &Project, entry: &Entry, chain: &Chain) -> String {
    let forms = EntryForms::new(&project.key, entry, LIST_NAME);
    let mut html = String::new();
    if can_acknowledge(project, entry) {
        html.push_str(&forms.render_button(Action::ACKNOWLEDGE));
    }
    match (entry.kind.as_str(), entry.lifecycle.as_str()) {
        (_, "active") if is_pinned(entry, &ledger::pinned(&project.key)) => {
            html.push_str(&forms.render_button(Action::UNPIN));
        }
        (_, "active") => html.push_str(&forms.render_button(Action::PIN)),
        (_, "open") if entry.get_field("requires_reply") != Some("true") => {
            html.push_str(&forms.render_resolve_with_note());
        }
        _ if has_live_copy(entry, chain) => {}
        (_, "closed") => html.push_str(&forms.render_button(Action::REOPEN)),
        ("decision", "superseded") | (_, "retracted") => html.push_str(&forms.render_button(Action::RESTORE)),
        _ => {}
    }
    if is_correctable(entry) {
        html.push_str(&forms.render_amend());
        html.push_str(&forms.render_retract());
    }
    html
}

/// Each workstream acknowledges a notice for itself.
fn can_acknowledge(project: &Project, entry: &Entry) -> bool {
    if entry.get_field("mail").is_none() || entry.get_field("to_each").is_some() {
        return false;
    }
    ledger::mail(&project.key).iter().any(|mail| mail.id == entry.id)
}

/// Returns whether `entry` has been amended or restored, and the last such copy is not retired.
fn has_live_copy(entry: &Entry, chain: &Chain) -> bool {
    let mut version_ids = vec![entry.id.as_str()];
    for successor in chain.successors.entries_by_id.values() {
        let source_id = successor.get_field("amends").or(successor.get_field("restores"));
        if source_id.is_some_and(|id| version_ids.contains(&id)) {
            if successor.retired_by.is_none() {
                return true;
            }
            version_ids.push(&successor.id);
        }
    }
    false
}

/// A marker, or a note that only acts on another event, has no content to correct.
fn is_correctable(entry: &Entry) -> bool {
    match entry.lifecycle.as_str() {
        "active" => entry.get_field("promoted_to").is_none(),
        "open" | "resumable" => true,
        "recorded" => !is_bookkeeping(entry),
        _ => false,
    }
}

fn render_related_section(
    project: &Project,
    subject: &Entry,
    element_id: &str,
    title: &str,
    related: &RelatedEntries,
) -> String {
    if related.entries_by_id.is_empty() {
        return String::new();
    }
    let mut items_html = String::new();
    for entry in related.entries_by_id.values().rev() {
        items_html
            .push_str(&EntryRow::new(project, entry, element_id).with_kind_and_lifecycle().render_item());
    }
    let mut html = render_list(&items_html, "");
    if related.is_truncated {
        html.push_str(&format!(
            "<p class=more>These are the nearest {MAX_CHAIN_LENGTH}. The page of each continues the chain, \
             and {} prints all of it.</p>",
            render_command(&format!("director why {}", subject.id))
        ));
    }
    render_section(element_id, title, related.entries_by_id.len(), &html)
}

fn render_fields(project: &Project, entry: &Entry) -> String {
    let mut html = "<dl class=\"card fields\">".to_owned();
    html.push_str(&render_field("id", &[render_command(&entry.id)]));
    html.push_str(&render_field("time", &[render_time(entry.time)]));
    let text_fields = [
        ("type", Some(&entry.kind)),
        ("lifecycle", Some(&entry.lifecycle)),
        ("workstream", Some(&entry.workstream)),
        ("area", entry.area.as_ref()),
        ("risk", entry.risk.as_ref()),
    ];
    for (name, value) in text_fields {
        if let Some(value) = value {
            html.push_str(&render_field(name, &[escape_html(value)]));
        }
    }
    html.push_str(&render_field("retired by", &render_event_links(project, entry.retired_by.as_slice())));
    html.push_str(&render_field("refs", &render_event_links(project, &entry.refs)));
    for (name, json) in &entry.extra {
        let values = decode_values(json);
        if REFERENCE_FIELDS.contains(&name.as_str()) {
            html.push_str(&render_field(name, &render_event_links(project, &values)));
        } else {
            let values_html: Vec<String> = values.iter().map(|value| escape_html(value)).collect();
            html.push_str(&render_field(name, &values_html));
        }
    }
    html + "</dl>"
}

fn render_event_links(project: &Project, ids: &[String]) -> Vec<String> {
    let mut links_html = Vec::new();
    for id in ids {
        links_html.push(format!("<code>{}</code>", render_link(&format_event_url(&project.key, id), id)));
    }
    links_html
}

fn render_field(name: &str, values_html: &[String]) -> String {
    if values_html.is_empty() {
        return String::new();
    }
    format!("<dt>{}</dt><dd>{}</dd>", escape_html(name), values_html.join("</dd><dd>"))
}
