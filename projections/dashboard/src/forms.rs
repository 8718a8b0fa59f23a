//! The form of each action. `app.js` posts it, and writes a failure into its `.form-error`.

use page_support::html::escape_html;
use view_support::Entry;

use crate::fields::list_field_values;

/// The action's name, which is the last segment of its URL, and its button's label.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Action {
    name: &'static str,
    label: &'static str,
}

impl Action {
    pub(crate) const RESOLVE: Self = Self { name: "resolve", label: "Resolve" };
    pub(crate) const REOPEN: Self = Self { name: "reopen", label: "Reopen" };
    pub(crate) const RESTORE: Self = Self { name: "reopen", label: "Restore" };
    pub(crate) const PIN: Self = Self { name: "pin", label: "Pin" };
    pub(crate) const UNPIN: Self = Self { name: "unpin", label: "Unpin" };
    pub(crate) const ACKNOWLEDGE: Self = Self { name: "ack", label: "Acknowledge" };
}

/// The forms for one entry.
#[derive(Debug)]
pub(crate) struct EntryForms<'a> {
    project_key: &'a str,
    entry: &'a Entry,
    /// The id of the entry's container. Its child `<id>-text` tells a screen reader what a control acts on.
    container_id: String,
}

impl<'a> EntryForms<'a> {
    pub(crate) fn new(project_key: &'a str, entry: &'a Entry, list_name: &str) -> Self {
        Self { project_key, entry, container_id: format!("{list_name}-{}", entry.id) }
    }

    /// Renders an action that has no input.
    pub(crate) fn render_button(&self, action: Action) -> String {
        let button_html =
            format!("<button aria-describedby={}-text>{}</button>", self.container_id, action.label);
        self.render_form(action.name, "button-form", &button_html)
    }

    pub(crate) fn render_reply(&self) -> String {
        let controls_html = format!(
            "<label class=visually-hidden for={id}-reply-body>Your answer</label>\
             <textarea id={id}-reply-body name=body rows=2 required placeholder=\"Write your answer\" \
             aria-describedby={id}-text></textarea>\
             <div class=form-footer><button class=primary>Send</button>\
             <label class=checkbox><input id={id}-keep-open type=checkbox name=keep_open value=true>\
             Ask back and keep open</label>\
             <span class=shortcut><kbd>Ctrl</kbd> <kbd>Enter</kbd></span></div>",
            id = self.container_id
        );
        self.render_form("reply", "reply-form", &controls_html)
    }

    pub(crate) fn render_resolve_with_note(&self) -> String {
        let field_html = self.render_text_area("resolve", "body", "How it was resolved (optional)", "");
        let controls_html = format!("{field_html}<button class=primary>Resolve</button>");
        self.render_disclosure("resolve", "Resolve", &controls_html)
    }

    pub(crate) fn render_retract(&self) -> String {
        let controls_html = format!(
            "<p class=quiet>The entry leaves every live view. The history keeps it.</p>\
             <label for={id}-retract-why>Why it is wrong</label>\
             <input id={id}-retract-why name=why required autocomplete=off>\
             <button class=danger>Retract</button>",
            id = self.container_id
        );
        self.render_disclosure("retract", "Retract", &controls_html)
    }

    /// The page shows masked text, so the server applies only the fields that differ from their originals.
    pub(crate) fn render_amend(&self) -> String {
        let entry = self.entry;
        let area = entry.area.as_deref().unwrap_or_default();
        let paths = list_field_values(entry, "paths").join("\n");
        let mut html = self.render_text_area("amend", "body", "Text", &entry.body);
        html.push_str(&render_hidden_field("original_body", &entry.body));
        html.push_str(&self.render_area_field(area));
        if matches!(entry.kind.as_str(), "decision" | "open-item") {
            html.push_str(&self.render_risk_field());
        }
        html.push_str(&self.render_text_area("amend", "paths", "Paths, one on each line", &paths));
        html.push_str(&render_hidden_field("original_paths", &paths));
        html.push_str("<button class=primary>Save changes</button>");
        self.render_disclosure("amend", "Amend", &html)
    }

    fn render_area_field(&self, area: &str) -> String {
        // A browser strips the line breaks from a text field, which would count as a change.
        let area = area.replace('\n', " ");
        format!(
            "<label for={id}-amend-area>Area</label>\
             <input id={id}-amend-area name=area value=\"{}\" autocomplete=off>{}",
            escape_html(&area),
            render_hidden_field("original_area", &area),
            id = self.container_id
        )
    }

    fn render_risk_field(&self) -> String {
        let current_risk = self.entry.risk.as_deref().unwrap_or_default();
        let mut risks = vec!["", "low", "escalate"];
        if !risks.contains(&current_risk) {
            risks.push(current_risk);
        }
        let mut options_html = String::new();
        for risk in risks {
            let selected_attribute = if risk == current_risk { " selected" } else { "" };
            let value_html = escape_html(risk);
            let label_html = if risk.is_empty() { "not set" } else { &value_html };
            options_html.push_str(&format!(
                "<option value=\"{value_html}\"{selected_attribute}>{label_html}</option>"
            ));
        }
        format!(
            "<label for={id}-amend-risk>Risk</label><select id={id}-amend-risk name=risk>{options_html}</select>{}",
            render_hidden_field("original_risk", current_risk),
            id = self.container_id
        )
    }

    /// HTML drops one line feed after the start tag, so the markup has one of its own.
    fn render_text_area(&self, action_name: &str, field_name: &str, label: &str, text: &str) -> String {
        let id = format!("{}-{action_name}-{field_name}", self.container_id);
        format!(
            "<label for={id}>{label}</label><textarea id={id} name={field_name} rows=2>\n{}</textarea>",
            escape_html(text)
        )
    }

    fn render_disclosure(&self, action_name: &str, label: &str, controls_html: &str) -> String {
        format!(
            "<details id={}-{action_name}-details class=disclosure><summary class=button>{label}…</summary>{}</details>",
            self.container_id,
            self.render_form(action_name, "field-form", controls_html)
        )
    }

    fn render_form(&self, action_name: &str, class_name: &str, controls_html: &str) -> String {
        let fields_html =
            render_hidden_field("project", self.project_key) + &render_hidden_field("id", &self.entry.id);
        let form_id = format!("{}-{action_name}", self.container_id);
        render_action_form(&form_id, action_name, class_name, &(fields_html + controls_html))
    }
}

/// A close-out cannot be undone, so its button is behind an explanation.
pub(crate) fn render_complete_form(project_key: &str, workstream_id: &str, container_id: &str) -> String {
    let controls_html = format!(
        "{}{}<p class=quiet>This concludes the workstream's resume points and removes it from the list. \
         Its open items stay open. It cannot be undone.</p><button class=danger>Close out workstream</button>",
        render_hidden_field("project", project_key),
        render_hidden_field("workstream", workstream_id),
    );
    format!(
        "<details id={container_id}-complete-details class=disclosure><summary class=button>Close out…</summary>{}</details>",
        render_action_form(&format!("{container_id}-complete"), "complete", "field-form", &controls_html)
    )
}

fn render_action_form(form_id: &str, action_name: &str, class_name: &str, controls_html: &str) -> String {
    format!(
        "<form id={form_id} class={class_name} method=post action=/actions/{action_name}>\
         {controls_html}<p class=form-error role=alert></p></form>"
    )
}

fn render_hidden_field(name: &str, value: &str) -> String {
    format!("<input type=hidden name={name} value=\"{}\">", escape_html(value))
}
