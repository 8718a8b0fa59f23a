//! `director brief --since`: what was decided, finished and opened in a period, and what still waits.

use view_support::escape::format_quotation;
use view_support::format::{LineFormat, MAX_DECISION_CHARS, append_entry, append_section};
use view_support::session::Fact;
use view_support::text::format_age;
use view_support::{Entry, Request, ledger, time};

/// The title of each section, and the name of the facts that list its events.
const SECTIONS: [(&str, &str); 4] = [
    ("decided", "period-decided"),
    ("finished", "period-finished"),
    ("opened", "period-opened"),
    ("still waiting", "period-waiting"),
];
const MAX_SECTION_ENTRIES: usize = 100;

/// `start_text` is the value of the fact `period-start`.
pub(crate) fn render_period(request: &Request, facts: &[Fact], start_text: &str) -> Result<String, String> {
    let Ok(start_time) = start_text.parse() else {
        return Err(format!("`period-start` must be in Unix seconds, but is `{start_text}`"));
    };
    let mut output =
        format!("# director brief — since {}\n", time::format_time(start_time, "%Y-%m-%d %H:%M")?);
    let project_keys = ledger::projects();
    if project_keys.is_empty() {
        output.push_str("\n(no projects yet: run `director adopt` in a repo)\n");
    }
    let mut unchanged_keys = Vec::new();
    for project_key in project_keys {
        let sections = SECTIONS.map(|(title, fact_name)| (title, list_ids(facts, fact_name, &project_key)));
        if sections.iter().all(|(_, ids)| ids.is_empty()) {
            unchanged_keys.push(project_key);
            continue;
        }
        output.push('\n');
        output.push_str(&crate::format_project_heading(&project_key));
        for (title, ids) in sections {
            append_section(&mut output, title, |output| append_events(output, request, &project_key, &ids));
        }
    }
    if !unchanged_keys.is_empty() {
        let keys = unchanged_keys.join(", ");
        output.push_str(&format!("\n(nothing decided, finished, opened or waiting in: {keys})\n"));
    }
    Ok(output)
}

fn list_ids<'a>(facts: &'a [Fact], fact_name: &str, project_key: &str) -> Vec<&'a str> {
    let mut ids = Vec::new();
    for fact in facts {
        if fact.name == fact_name && fact.value == project_key {
            ids.extend(fact.subject.as_deref());
        }
    }
    ids
}

fn append_events(output: &mut String, request: &Request, project_key: &str, ids: &[&str]) {
    let omitted_count = ids.len().saturating_sub(MAX_SECTION_ENTRIES);
    for id in &ids[omitted_count..] {
        if let Some(entry) = ledger::find(project_key, id) {
            append_event(output, request, project_key, entry);
        }
    }
    if omitted_count > 0 {
        output.push_str(&format!("(+{omitted_count} earlier: pass `--json` to list all)\n"));
    }
}

fn append_event(output: &mut String, request: &Request, project_key: &str, entry: Entry) {
    let mut entry = entry.with_question(project_key);
    let mut suffix = String::new();
    if entry.lifecycle == "closed"
        && let Some(marker_id) = &entry.retired_by
        && let Some(marker) = ledger::find(project_key, marker_id)
    {
        if !marker.body.is_empty() {
            suffix = format!(" (closed: {})", format_quotation(&marker.body, MAX_DECISION_CHARS));
        }
        // A finished item has the date on which it was closed, and no longer needs the human.
        entry.ts = marker.ts;
        entry.risk = None;
    } else if entry.lifecycle == "open" && entry.is_escalation() {
        suffix = format!(" (asked {})", format_age(request.now.saturating_sub(entry.time)));
    }
    let mut line = String::new();
    append_entry(&mut line, &entry, LineFormat { has_date: true, ..LineFormat::for_entry(&entry) });
    output.extend([line.trim_end(), &suffix, "\n"]);
}
