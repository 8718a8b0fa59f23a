//! A module for each page.

mod decisions;
mod event;
mod home;
mod lists;
mod mail;
mod project;
mod search;
mod session;
mod triage;
mod views;
mod workstreams;

use crate::context::PageContext;
use crate::layout::Page;

pub(crate) fn build_page(context: &PageContext) -> Result<Page, String> {
    let page = match context.page_name {
        "home" => home::build_home_page(context),
        "search" => search::build_search_page(context),
        "views" => views::build_view_list_page(context),
        "view" => views::build_view_output_page(context),
        "not-found" => build_not_found_page(),
        "project" => project::build_project_page(context, context.require_project()?),
        "workstreams" => workstreams::build_workstreams_page(context, context.require_project()?),
        "resume-points" => lists::build_resume_points_page(context, context.require_project()?),
        "open-items" => lists::build_open_items_page(context, context.require_project()?),
        "history" => lists::build_history_page(context, context.require_project()?),
        "decisions" => decisions::build_decisions_page(context, context.require_project()?),
        "mail" => mail::build_mail_page(context, context.require_project()?),
        "triage" => triage::build_triage_page(context, context.require_project()?),
        "session" => session::build_session_page(context, context.require_project()?),
        "event" => event::build_event_page(context, context.require_project()?)?,
        page_name => return Err(format!("the option `page` has the unknown value {page_name}")),
    };
    Ok(page)
}

fn build_not_found_page() -> Page {
    let content_html = "<p class=\"card empty\">No project, event or view has this address. \
        <a href=/search>Search the history</a>, or see <a href=\"/\">what needs you</a>.</p>";
    Page::new("Page not found", content_html.to_owned())
}
