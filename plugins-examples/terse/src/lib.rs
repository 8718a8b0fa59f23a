//! A digest for small context budgets: short ids and short headlines, in order of priority.
//! Its size is limited by the session's budget and by the option `bytes`.

#![expect(clippy::too_many_arguments, reason = "in the generated bindings")]

wit_bindgen::generate!({ path: "wit" });

use director::projection::ledger::{self, Entry, Filter};

const DEFAULT_MAX_BYTES: u32 = 1500;
const MAX_HEADLINE_CHARS: usize = 70;
/// Reserved for the line that counts the omitted entries.
const FOOTER_BYTES: usize = 40;
const LEGEND: &str = "! needs the human, > resume point, o open, = decided\n";

struct Section {
    prefix: char,
    lifecycle: &'static str,
    is_escalated: bool,
}

const SECTIONS: [Section; 4] = [
    Section { prefix: '!', lifecycle: "open", is_escalated: true },
    Section { prefix: '>', lifecycle: "resumable", is_escalated: false },
    Section { prefix: 'o', lifecycle: "open", is_escalated: false },
    Section { prefix: '=', lifecycle: "active", is_escalated: false },
];

impl Section {
    fn to_filter(&self) -> Filter {
        Filter {
            kind: None,
            lifecycle: Some(self.lifecycle.into()),
            escalated: self.is_escalated,
            newest_first: true,
        }
    }
}

struct Terse;
export!(Terse);

impl Guest for Terse {
    fn render(request: Request) -> Result<String, String> {
        let project_key = request.project.as_deref().ok_or("terse needs one project; pass --project")?;
        let max_bytes = parse_max_bytes(&request)?.min(request.budget.unwrap_or(u32::MAX));
        let max_list_bytes = (max_bytes as usize).saturating_sub(FOOTER_BYTES);

        let mut output = LEGEND.to_owned();
        let listed_count = append_entries(&mut output, project_key, max_list_bytes);
        let omitted_count = count_live_entries(project_key) - listed_count;
        if omitted_count > 0 {
            output += &format!("+{omitted_count} more: director view render\n");
        }
        Ok(output)
    }
}

fn parse_max_bytes(request: &Request) -> Result<u32, String> {
    let Some((_, value)) = request.options.iter().find(|(name, _)| name == "bytes") else {
        return Ok(DEFAULT_MAX_BYTES);
    };
    value.parse().map_err(|_| format!("option `bytes` must be a number, but is `{value}`"))
}

/// Appends lines until the next would make `output` exceed `max_bytes`. Returns the number of lines.
fn append_entries(output: &mut String, project_key: &str, max_bytes: usize) -> u32 {
    let mut listed_count = 0;
    for section in &SECTIONS {
        let filter = section.to_filter();
        let mut page = ledger::entries(project_key, &filter, None);
        while let Some(last_entry) = page.last() {
            for entry in &page {
                // The filter for open items also matches escalations, which are already listed.
                if is_escalation(entry) && !section.is_escalated {
                    continue;
                }
                let line = format_line(project_key, section.prefix, entry);
                if output.len() + line.len() > max_bytes {
                    return listed_count;
                }
                output.push_str(&line);
                listed_count += 1;
            }
            page = ledger::entries(project_key, &filter, Some(&last_entry.id));
        }
    }
    listed_count
}

fn is_escalation(entry: &Entry) -> bool {
    entry.lifecycle == "open" && entry.risk.as_deref() == Some("escalate")
}

fn format_line(project_key: &str, prefix: char, entry: &Entry) -> String {
    let first_line = entry.body.lines().next().unwrap_or_default();
    let headline: String = first_line.chars().take(MAX_HEADLINE_CHARS).collect();
    format!("{prefix} {} {headline}\n", ledger::short_id(project_key, &entry.id))
}

fn count_live_entries(project_key: &str) -> u32 {
    let mut count = 0;
    for section in &SECTIONS {
        // Escalations are counted as open items.
        if !section.is_escalated {
            count += ledger::count(project_key, &section.to_filter());
        }
    }
    count
}
