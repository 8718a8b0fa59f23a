//! `director statusline`: the caller's workstream and the number of open escalations, on one line.

use view_support::{Filter, Request, ledger};

view_support::export_view!(render_status_line);

fn render_status_line(request: &Request) -> Result<String, String> {
    let mut parts = Vec::new();
    if let Some(workstream_id) = request.workstreams.first() {
        parts.push(workstream_id.replace(is_unsafe_in_prompt, "-"));
    }
    let mut escalation_count = 0;
    for project_key in ledger::projects() {
        escalation_count += Filter::escalations().count_entries(&project_key);
    }
    match escalation_count {
        0 => {}
        1 => parts.push("1 question waiting".to_owned()),
        _ => parts.push(format!("{escalation_count} questions waiting")),
    }
    if parts.is_empty() {
        return Ok(String::new());
    }
    Ok(format!("{}\n", parts.join(" · ")))
}

/// A shell may expand `$`, `%`, `!`, backticks and backslashes in its prompt.
fn is_unsafe_in_prompt(character: char) -> bool {
    !character.is_ascii_alphanumeric() && !matches!(character, '.' | '_' | '-')
}
