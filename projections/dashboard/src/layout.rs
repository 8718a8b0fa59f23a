//! The document around a page: header, navigation, tabs and warnings.

use page_support::html::escape_html;
use page_support::number::format_number;

use crate::context::{PageContext, Project};
use crate::url::format_project_url;

const FAVICON_URL: &str = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 24 24'%3E\
    %3Crect width='24' height='24' rx='6' fill='%231f5aa6'/%3E%3Cpath d='M9 7l8 5-8 5z' fill='%23fff'/%3E%3C/svg%3E";

/// The page name, the URL suffix and the label of each tab of a project.
const PROJECT_TABS: [(&str, &str, &str); 8] = [
    ("project", "", "Overview"),
    ("workstreams", "/workstreams", "Workstreams"),
    ("open-items", "/open-items", "Open items"),
    ("decisions", "/decisions", "Decisions"),
    ("history", "/history", "History"),
    ("triage", "/triage", "Triage"),
    ("session", "/session", "Session start"),
    ("views", "/views", "Views"),
];

#[derive(Debug)]
pub(crate) struct Page {
    /// The text of the `<h1>`.
    pub(crate) heading: String,
    /// The start of the `<title>`.
    pub(crate) title: String,
    pub(crate) content_html: String,
}

impl Page {
    pub(crate) fn new(heading: &str, content_html: String) -> Self {
        Self { heading: heading.to_owned(), title: heading.to_owned(), content_html }
    }
}

pub(crate) fn render_document(context: &PageContext, page: &Page) -> String {
    format!(
        r##"<!doctype html>
<html lang=en>
<head>
<meta charset=utf-8>
<meta name=viewport content="width=device-width, initial-scale=1">
<title>{title_html}</title>
<link rel=icon href="{FAVICON_URL}">
<link rel=stylesheet href=/style.css>
<script type=module src=/app.js></script>
</head>
<body>
<a class=skip-link href="#main">Skip to content</a>
{header_html}
{navigation_html}
<main id=main tabindex=-1>
{heading_html}
{warnings_html}
{content_html}
</main>
<div id=notices role=status></div>
</body>
</html>
"##,
        title_html = escape_html(&format_title(context, page)),
        header_html = render_header(context),
        navigation_html = render_navigation(context),
        heading_html = render_heading(context, page),
        warnings_html = render_warnings(context),
        content_html = page.content_html,
    )
}

/// Starts with the number of waiting questions, so that a tab in the background shows it.
fn format_title(context: &PageContext, page: &Page) -> String {
    let mut title = String::new();
    let question_count = context.count_questions();
    if question_count > 0 {
        title.push_str(&format!("({question_count}) "));
    }
    title.push_str(&page.title);
    if let Some(project) = context.get_project()
        && project.name != page.title
    {
        title.extend([" · ", &project.name]);
    }
    title + " · Director"
}

/// The search page has a form of its own, with the same field id.
fn render_header(context: &PageContext) -> String {
    let mut search_html = "";
    if context.page_name != "search" {
        search_html = "<form id=search-form class=header-search role=search action=/search>\
            <input id=search-input type=search name=q placeholder=\"Search all history\" \
            aria-label=\"Search all history\" aria-keyshortcuts=\"/\" autocomplete=off>\
            <kbd aria-hidden=true>/</kbd></form>";
    }
    format!(
        "<header id=header class=app-header>\
         <button id=menu-button class=menu-button type=button popovertarget=navigation>Menu</button>\
         <a class=brand href=\"/\"><svg viewBox=\"0 0 24 24\" aria-hidden=true>\
         <rect width=24 height=24 rx=6 /><path d=\"M9 7l8 5-8 5z\"/></svg><span>Director</span></a>\
         {search_html}<p id=connection-status role=status></p></header>"
    )
}

/// At phone width, the stylesheet leaves the list a popover. On a wider screen it is a sidebar.
fn render_navigation(context: &PageContext) -> String {
    let current_url = match (context.get_project(), context.page_name) {
        (_, "search") => "/search".to_owned(),
        (Some(project), _) => format_project_url(&project.key, ""),
        (None, "home") => "/".to_owned(),
        (None, "views" | "view") => "/views".to_owned(),
        (None, _) => String::new(),
    };
    let mut html = "<nav id=navigation class=sidebar popover aria-label=Main><ul>".to_owned();
    html.push_str(&render_navigation_link("/", "Needs you", context.count_questions(), &current_url));
    html.push_str(&render_navigation_link("/search", "Search", 0, &current_url));
    html.push_str(&render_navigation_link("/views", "Views", 0, &current_url));
    html.push_str("</ul>");
    if !context.projects.is_empty() {
        html.push_str(
            "<p id=projects-label class=sidebar-label>Projects</p><ul aria-labelledby=projects-label>",
        );
        for project in &context.projects {
            let url = format_project_url(&project.key, "");
            html.push_str(&render_navigation_link(&url, &project.name, project.question_count, &current_url));
        }
        html.push_str("</ul>");
    }
    html + "</nav>"
}

fn render_navigation_link(url: &str, label: &str, question_count: usize, current_url: &str) -> String {
    let mut count_html = String::new();
    if question_count > 0 {
        count_html = format!(
            " <span class=waiting-count>{}<span class=visually-hidden> waiting</span></span>",
            format_number(question_count)
        );
    }
    let current_attribute = if url == current_url { " aria-current=true" } else { "" };
    format!(
        "<li><a href=\"{}\"{current_attribute}><span>{}</span>{count_html}</a></li>",
        escape_html(url),
        escape_html(label)
    )
}

fn render_heading(context: &PageContext, page: &Page) -> String {
    let heading_html = escape_html(&page.heading);
    let Some(project) = context.get_project().filter(|_| context.page_name != "search") else {
        return format!("<div id=page-heading class=page-heading><h1>{heading_html}</h1></div>");
    };
    let mut caption_html = escape_html(&project.key);
    if context.page_name != "project" {
        caption_html = render_link(&format_project_url(&project.key, ""), &project.name);
    }
    format!(
        "<div id=page-heading class=page-heading><p class=caption>{caption_html}</p><h1>{heading_html}</h1>{}</div>",
        render_tabs(context, project)
    )
}

fn render_tabs(context: &PageContext, project: &Project) -> String {
    let mut html = "<nav id=tabs class=tabs aria-label=Project>".to_owned();
    for (page_name, suffix, label) in PROJECT_TABS {
        let current_attribute = if page_name == context.page_name { " aria-current=page" } else { "" };
        let url_html = escape_html(&format_project_url(&project.key, suffix));
        html.push_str(&format!("<a href=\"{url_html}\"{current_attribute}>{label}</a>"));
    }
    html + "</nav>"
}

fn render_warnings(context: &PageContext) -> String {
    let mut html = "<div id=warnings>".to_owned();
    let warnings = context.list_facts("warning");
    if !warnings.is_empty() {
        html.push_str("<div class=warning role=note><strong>This page may be incomplete.</strong><ul>");
        for warning in warnings {
            html.push_str(&format!("<li>{}</li>", escape_html(&warning.value)));
        }
        html.push_str("</ul></div>");
    }
    for error in context.list_facts("error") {
        html.push_str(&format!("<p class=\"page-error text\" role=alert>{}</p>", escape_html(&error.value)));
    }
    html + "</div>"
}

pub(crate) fn render_link(url: &str, label: &str) -> String {
    format!("<a href=\"{}\">{}</a>", escape_html(url), escape_html(label))
}
