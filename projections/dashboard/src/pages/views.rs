//! The list of the user's views, and the output of one.

use page_support::html::{escape_html, render_command};
use view_support::session::Fact;

use super::session::render_preformatted_text;
use crate::context::PageContext;
use crate::layout::Page;
use crate::list::render_list;
use crate::url::{encode_component, format_project_url};

pub(super) fn build_view_list_page(context: &PageContext) -> Page {
    let mut base_url = "/views".to_owned();
    let mut html = "<p class=introduction>Your installed plugins, run for all projects. \
                    A project's Views tab runs them for that project.</p>"
        .to_owned();
    if let Some(project) = context.get_project() {
        base_url = format_project_url(&project.key, "/views");
        html = format!(
            "<p class=introduction>Your installed plugins, run for this project. \
             The repo's own views are listed once you have reviewed them and run {} there.</p>",
            render_command("director plugin trust")
        );
    }
    let mut items_html = String::new();
    for fact in context.list_facts("user-view") {
        items_html.push_str(&render_view_row(&base_url, fact));
    }
    if items_html.is_empty() {
        html.push_str(&render_empty_state());
    } else {
        html.push_str(&render_list(&items_html, ""));
    }
    Page::new("Views", html)
}

/// The subject of `fact` is the view's name, and its value is the description.
fn render_view_row(base_url: &str, fact: &Fact) -> String {
    let name = fact.subject.as_deref().unwrap_or_default();
    format!(
        "<li id=view-{encoded_name} class=entry><div class=entry-content>\
         <a href=\"{base_url}/{encoded_name}\">{}</a><p class=metadata>{}</p></div></li>",
        escape_html(name),
        escape_html(&fact.value),
        encoded_name = encode_component(name),
    )
}

fn render_empty_state() -> String {
    format!(
        "<div class=\"card empty-state\"><h2>No views yet</h2>\
         <p>A view is a template or a program that presents the ledger your way. Start one with {}.</p></div>",
        render_command("director plugin new NAME")
    )
}

pub(super) fn build_view_output_page(context: &PageContext) -> Page {
    let name = context.request.get_option("view").unwrap_or_default();
    let mut html = String::new();
    if let Some(output) = context.find_fact_value("view-output") {
        html = render_preformatted_text("view-output", output);
    }
    Page::new(&format!("View: {name}"), html)
}
