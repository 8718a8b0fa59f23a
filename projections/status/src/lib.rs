//! `director status`: one line for each workstream.

use std::collections::BTreeMap;

use view_support::escape::format_cell;
use view_support::ledger::{self, Workstream};
use view_support::text::format_age;
use view_support::{Entry, Filter, Request};

view_support::export_view!(render_status);

const MAX_LISTED_ESCALATIONS: usize = 5;
const MAX_LISTED_ANSWERS: usize = 3;
const MAX_HEADLINE_CHARS: usize = 80;

/// The open escalations of one workstream.
#[derive(Clone, Default)]
struct EscalationSummary {
    count: usize,
    /// The first `MAX_LISTED_ESCALATIONS` headlines, each followed by its id.
    headlines: Vec<String>,
}

impl EscalationSummary {
    fn add_escalation(&mut self, escalation: &Entry) {
        self.count += 1;
        if self.count <= MAX_LISTED_ESCALATIONS {
            let headline = format_cell(&escalation.body, MAX_HEADLINE_CHARS);
            self.headlines.push(format!("{headline} ({})", escalation.id));
        }
    }

    fn format_alert(&self) -> String {
        let mut alert = format!("blocked({}): {}", self.count, self.headlines.join("; "));
        if self.count > MAX_LISTED_ESCALATIONS {
            alert.push_str(&format!("; +{} more", self.count - MAX_LISTED_ESCALATIONS));
        }
        alert
    }
}

fn render_status(_request: &Request) -> Result<String, String> {
    let workstreams = ledger::workstreams();
    if workstreams.is_empty() {
        return Ok("(no live workstreams)\n".to_owned());
    }
    let summaries = summarize_escalations(&workstreams)?;
    let answers = list_waiting_answers();
    let mut name_by_project = BTreeMap::new();
    for project_key in ledger::projects() {
        let name = ledger::project_name(&project_key);
        name_by_project.insert(project_key, name);
    }
    let mut output = String::new();
    for (workstream, escalations) in workstreams.iter().zip(&summaries) {
        output.push_str(&format_status_line(workstream, escalations, &answers));
        if let Some(project_name) = name_by_project.get(&workstream.project) {
            append_label(&mut output, project_name, workstream);
        }
        output.push('\n');
    }
    Ok(output)
}

/// Appends the project's name and the branch if either is not ASCII, since the id then omits part of it.
fn append_label(output: &mut String, project_name: &str, workstream: &Workstream) {
    let branch = ledger::branch(&workstream.id).unwrap_or_default();
    if project_name.is_ascii() && branch.is_ascii() {
        return;
    }
    output.push_str(&format!(" · {}", format_cell(project_name, MAX_HEADLINE_CHARS)));
    if !branch.is_empty() {
        output.push_str(&format!(" on {}", format_cell(&branch, MAX_HEADLINE_CHARS)));
    }
}

/// Returns one summary for each of `workstreams`, in the same order.
fn summarize_escalations(workstreams: &[Workstream]) -> Result<Vec<EscalationSummary>, String> {
    let mut index_by_workstream = BTreeMap::new();
    for (index, workstream) in workstreams.iter().enumerate() {
        for alias in &workstream.aliases {
            index_by_workstream.insert(alias.as_str(), index);
        }
        index_by_workstream.insert(workstream.id.as_str(), index);
    }

    let mut summaries = vec![EscalationSummary::default(); workstreams.len()];
    for project_key in ledger::projects() {
        for escalation in Filter::escalations().iter_entries(&project_key) {
            let Some(&index) = index_by_workstream.get(escalation.workstream.as_str()) else {
                return Err(format!(
                    "escalation {} references workstream `{}`, which is not in the fleet",
                    escalation.id, escalation.workstream
                ));
            };
            summaries[index].add_escalation(&escalation);
        }
    }
    Ok(summaries)
}

/// Lists the human's answers that no session has acknowledged.
fn list_waiting_answers() -> Vec<Entry> {
    let mut answers = Vec::new();
    for project_key in ledger::projects() {
        answers.extend(ledger::mail(&project_key).into_iter().filter(Entry::is_from_human));
    }
    answers
}

fn format_answer_alert(workstream: &Workstream, answers: &[Entry]) -> Option<String> {
    let mut ids = Vec::new();
    for answer in answers {
        let recipient = answer.get_field("addressed_to").unwrap_or_default();
        if recipient == workstream.id || workstream.aliases.iter().any(|alias| alias == recipient) {
            ids.push(answer.id.as_str());
        }
    }
    let count = ids.len();
    if count == 0 {
        return None;
    }
    ids.truncate(MAX_LISTED_ANSWERS);
    let mut alert = format!("{count} answer(s) not picked up: {}", ids.join("; "));
    if count > MAX_LISTED_ANSWERS {
        alert.push_str(&format!("; +{} more", count - MAX_LISTED_ANSWERS));
    }
    Some(alert)
}

fn format_status_line(workstream: &Workstream, escalations: &EscalationSummary, answers: &[Entry]) -> String {
    let workstream_id = format_cell(&workstream.id, usize::MAX);

    let mut state = workstream.state.clone();
    if workstream.sessions > 1 {
        state.push_str(&format!(" ×{}", workstream.sessions));
    }

    let mut last_activity = format_age(workstream.age);
    if let Some(machine) = &workstream.machine {
        last_activity.push_str(&format!(" on {}", format_cell(machine, usize::MAX)));
    }

    let mut alerts = Vec::new();
    if escalations.count > 0 {
        alerts.push(escalations.format_alert());
    }
    if workstream.state == "gone" || workstream.state == "merged" {
        alerts.push(format!("{} open item(s) — /director:complete {workstream_id}", workstream.open_items));
    }
    if alerts.is_empty() {
        alerts.push("ok".to_owned());
    }
    alerts.extend(format_answer_alert(workstream, answers));

    format!("{workstream_id} · {state} · {last_activity} · {}", alerts.join(" · "))
}
