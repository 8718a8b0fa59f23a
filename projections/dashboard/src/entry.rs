//! An entry as a row of a list.

use page_support::html::escape_html;
use page_support::time::render_relative_time;
use view_support::text::format_headline;
use view_support::{Entry, ledger};

use crate::context::Project;
use crate::fields::find_field_text;
use crate::layout::render_link;
use crate::url::{format_area_url, format_event_url, format_project_url};

pub(crate) const MAX_HEADLINE_CHARS: usize = 280;
const MAX_QUESTION_CHARS: usize = 160;

/// The markup of one entry. Each `with_*` method adds or replaces a part.
#[derive(Debug)]
pub(crate) struct EntryRow<'a> {
    project: &'a Project,
    entry: &'a Entry,
    /// Unique on the page, where one entry can be in several lists.
    element_id: String,
    text_html: String,
    question_html: Option<String>,
    labels_html: Vec<String>,
    detail_html: String,
    action_html: String,
}

impl<'a> EntryRow<'a> {
    pub(crate) fn new(project: &'a Project, entry: &'a Entry, list_name: &str) -> Self {
        Self {
            project,
            entry,
            element_id: format!("{list_name}-{}", entry.id),
            text_html: escape_html(&format_headline(get_body_or_placeholder(entry), MAX_HEADLINE_CHARS)),
            question_html: None,
            labels_html: Vec::new(),
            detail_html: String::new(),
            action_html: String::new(),
        }
    }

    pub(crate) fn with_text_html(self, text_html: String) -> Self {
        Self { text_html, ..self }
    }

    pub(crate) fn with_whole_body(self) -> Self {
        Self { text_html: escape_html(get_body_or_placeholder(self.entry)), ..self }
    }

    /// Replaces the headline of the question that the entry answers.
    pub(crate) fn with_question_html(self, question_html: String) -> Self {
        Self { question_html: Some(question_html), ..self }
    }

    pub(crate) fn with_label_html(mut self, label_html: String) -> Self {
        self.labels_html.push(label_html);
        self
    }

    pub(crate) fn with_project_link(self) -> Self {
        let link_html = render_project_link(self.project);
        self.with_label_html(link_html)
    }

    /// For a list that mixes kinds or lifecycles.
    pub(crate) fn with_kind_and_lifecycle(self) -> Self {
        let entry = self.entry;
        self.with_label_html(render_lifecycle_badge(entry))
            .with_label_html(format!("<span>{}</span>", get_kind_label(entry)))
    }

    /// `detail_html` follows the metadata.
    pub(crate) fn with_detail_html(self, detail_html: String) -> Self {
        Self { detail_html, ..self }
    }

    pub(crate) fn with_action_html(self, action_html: String) -> Self {
        Self { action_html, ..self }
    }

    pub(crate) fn render_item(self) -> String {
        format!(
            "<li id={id} class=entry><div class=entry-content>{}\
             <a id={id}-text class=\"entry-text text\" href=\"{}\">{}</a>\
             <p class=metadata>{}{}</p>{}</div>{}</li>",
            self.render_question(),
            escape_html(&format_event_url(&self.project.key, &self.entry.id)),
            self.text_html,
            self.labels_html.concat(),
            render_metadata(self.project, self.entry),
            self.detail_html,
            self.action_html,
            id = self.element_id,
        )
    }

    /// A bare "yes" is meaningless without its question.
    fn render_question(&self) -> String {
        if let Some(question_html) = &self.question_html {
            return format!("<p class=question>{question_html}</p>");
        }
        let Some(question) = self.entry.find_question(&self.project.key) else {
            return String::new();
        };
        format!("<p class=question>{}</p>", escape_html(&format_headline(&question.body, MAX_QUESTION_CHARS)))
    }
}

/// A link needs text, and a close marker may have none.
pub(crate) fn get_body_or_placeholder(entry: &Entry) -> &str {
    if entry.body.trim().is_empty() { "(no text)" } else { &entry.body }
}

/// Renders the area, the writer and the age.
pub(crate) fn render_metadata(project: &Project, entry: &Entry) -> String {
    let mut html = String::new();
    if let Some(area) = &entry.area {
        html.push_str(&render_area(project, entry, area));
    }
    if entry.is_from_human() {
        html.push_str("<span class=author>You</span>");
    } else {
        html.push_str(&render_branch(&entry.workstream));
    }
    html + &render_relative_time(entry.time)
}

fn render_area(project: &Project, entry: &Entry, area: &str) -> String {
    let area_html = escape_html(area);
    if entry.lifecycle != "active" {
        return format!("<span class=area>{area_html}</span>");
    }
    format!("<a class=area href=\"{}\">{area_html}</a>", escape_html(&format_area_url(&project.key, area)))
}

/// Returns the workstream's branch, or its id if that is unknown.
pub(crate) fn get_workstream_label(workstream_id: &str) -> String {
    ledger::branch(workstream_id).unwrap_or_else(|| workstream_id.to_owned())
}

pub(crate) fn render_branch(workstream_id: &str) -> String {
    format!(
        "<span class=branch title=\"{}\">{}</span>",
        escape_html(workstream_id),
        escape_html(&get_workstream_label(workstream_id))
    )
}

pub(crate) fn render_project_link(project: &Project) -> String {
    let link_html = render_link(&format_project_url(&project.key, ""), &project.name);
    format!("<span class=project-name>{link_html}</span>")
}

pub(crate) fn render_recipient(mail: &Entry) -> String {
    let recipient = find_field_text(mail, "addressed_to").unwrap_or_else(|| "all".to_owned());
    format!("<span>to {}</span>", escape_html(&get_workstream_label(&recipient)))
}

pub(crate) fn get_kind_label(entry: &Entry) -> &'static str {
    match entry.kind.as_str() {
        "decision" if entry.get_field("answers").is_some() => "Answer",
        "decision" => "Decision",
        "open-item" if entry.lifecycle == "resolution-marker" => "Resolution",
        "open-item" if entry.is_escalation() => "Question",
        "open-item" => "Open item",
        "handoff" => "Handoff",
        _ => "Note",
    }
}

/// Returns nothing for a note or a close marker, which is neither live nor retired.
pub(crate) fn render_lifecycle_badge(entry: &Entry) -> String {
    let class_name = match entry.lifecycle.as_str() {
        "recorded" | "resolution-marker" => return String::new(),
        "open" if entry.is_escalation() => "badge-waiting",
        "active" | "open" | "resumable" => "badge-live",
        _ => "badge-retired",
    };
    format!("<span class=\"badge {class_name}\">{}</span>", escape_html(&entry.lifecycle))
}
