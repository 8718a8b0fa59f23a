//! A director view. `sdk/` has paging, headlines and budget fitting, and `wit/projection.wit` documents
//! the functions of the host.

use view_support::budget::truncate_to_bytes;
use view_support::text::format_headline;
use view_support::{Filter, Request, ledger};

view_support::export_view!(render_open_items);

const MAX_HEADLINE_CHARS: usize = 200;

fn render_open_items(request: &Request) -> Result<String, String> {
    let mut out = String::new();
    for project_key in ledger::projects() {
        out += &format!("# Open items in {project_key}\n");
        for item in Filter::open_items().iter_entries(&project_key) {
            out += &format!("- {} {}\n", item.id, format_headline(&item.body, MAX_HEADLINE_CHARS));
        }
    }
    if let Some(budget_bytes) = request.budget {
        // `budget::fit_sections` divides a budget between several lists instead.
        out = truncate_to_bytes(&out, budget_bytes as usize);
    }
    Ok(out)
}
