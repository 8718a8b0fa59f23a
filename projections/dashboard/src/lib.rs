//! `director ui`: the pages and the stylesheet of the web app. `src/view/dashboard.rs` sets the options and facts.
//!
//! No page reads the whole history: each list is bounded, and links to a paginated one.
//! A `render_*` function returns HTML. Its parameters are plain text unless their name ends in `_html`.

mod chain;
mod charter;
mod context;
mod entry;
mod fields;
mod forms;
mod highlight;
mod layout;
mod list;
mod pages;
mod question;
mod url;

use view_support::Request;

use crate::context::PageContext;

view_support::export_view!(render_dashboard);

const STYLESHEET: &str = include_str!("app.css");

fn render_dashboard(request: &Request) -> Result<String, String> {
    let page_name = request.get_option("page").unwrap_or("home");
    if page_name == "stylesheet" {
        return Ok([page_support::BASE_STYLESHEET, STYLESHEET].join("\n"));
    }
    let context = PageContext::new(request, page_name);
    let page = pages::build_page(&context)?;
    Ok(layout::render_document(&context, &page))
}
