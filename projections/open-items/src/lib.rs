//! `director open-items`: the untruncated open items of the request's workstreams, or of all
//! workstreams if the request has none.

use view_support::escape::{ESCALATION_TAG, append_quoted_lines, format_cell};
use view_support::format::{append_date, append_tag};
use view_support::session::Fact;
use view_support::text::{append_headline, format_age};
use view_support::{Entry, Filter, Request, ledger, session};

view_support::export_view!(render_open_items);

fn render_open_items(request: &Request) -> Result<String, String> {
    let facts = session::facts();
    let cutoff_time = parse_cutoff_time(&facts)?;
    let risk = find_fact_value(&facts, "risk");
    let is_detailed = find_fact_value(&facts, "layout") == Some("detailed");
    let filter = if risk == Some("escalate") { Filter::escalations() } else { Filter::open_items() };

    let mut output = String::new();
    for project_key in ledger::projects() {
        for item in filter.clone().iter_entries(&project_key) {
            let is_in_scope = request.workstreams.is_empty() || request.is_own_entry(&item);
            if !is_in_scope || item.time >= cutoff_time || (risk == Some("low") && item.is_escalation()) {
                continue;
            }
            if is_detailed {
                append_detailed_item(&mut output, &item, &project_key, request);
            } else {
                append_open_item(&mut output, &item, request);
            }
        }
    }
    if output.is_empty() {
        return Ok("(none)\n".to_owned());
    }
    Ok(output)
}

fn find_fact_value<'a>(facts: &'a [Fact], name: &str) -> Option<&'a str> {
    let fact = facts.iter().find(|fact| fact.name == name)?;
    Some(&fact.value)
}

/// Parses the fact `cutoff-time`, which the host provides for `--older-than`.
fn parse_cutoff_time(facts: &[Fact]) -> Result<u32, String> {
    let Some(value) = find_fact_value(facts, "cutoff-time") else {
        return Ok(u32::MAX);
    };
    value.parse().map_err(|_| format!("`cutoff-time` must be in Unix seconds, but is `{value}`"))
}

fn append_open_item(output: &mut String, item: &Entry, request: &Request) {
    output.extend([&item.id, " "]);
    if request.workstreams.is_empty() {
        append_date(output, item);
        append_tag(output, &item.workstream);
    }
    if item.is_escalation() {
        output.extend([ESCALATION_TAG, " "]);
    }
    append_headline(output, &item.body, usize::MAX);
    output.push('\n');
}

/// Each line of the body is quoted, so that none can imitate the first line of another item.
fn append_detailed_item(output: &mut String, item: &Entry, project_key: &str, request: &Request) {
    if !output.is_empty() {
        output.push('\n');
    }
    output.extend([&item.id, " "]);
    if item.is_escalation() {
        output.extend([ESCALATION_TAG, " "]);
    }
    let age = format_age(request.now.saturating_sub(item.time));
    output.push_str(&format!("{age} · {project_key} · {}\n", format_cell(&item.workstream, usize::MAX)));
    append_quoted_lines(output, "  >", &item.body);
}
