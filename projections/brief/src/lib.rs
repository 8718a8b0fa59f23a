//! `director brief`: the state of each project, for the user.

mod period;

use view_support::escape::append_quoted_lines;
use view_support::format::{LineFormat, append_entry, append_resume_points, append_section};
use view_support::{Filter, Request, ledger, list_resume_points, session};

view_support::export_view!(render_brief);

const MAX_LISTED_DECISIONS: usize = 20;
/// Above this count, a session's digest starts to truncate open items.
const OPEN_ITEM_WARNING_THRESHOLD: usize = 25;
/// Above this count, a session's digest omits most decisions.
const DECISION_WARNING_THRESHOLD: usize = 100;

fn render_brief(request: &Request) -> Result<String, String> {
    let mut facts = session::facts();
    if let Some(start) = facts.iter().find(|fact| fact.name == "period-start") {
        return period::render_period(request, &facts, &start.value);
    }
    if let Some(project_key) = &request.project {
        return Ok(render_project_section(project_key));
    }
    let mut output = "# director brief — fleet\n".to_owned();
    let project_keys = ledger::projects();
    facts.retain(|fact| fact.name == "brief-section");
    for project_key in &project_keys {
        output.push('\n');
        // The host renders the section of a project that overrides this view.
        match facts.iter().find(|section| section.subject.as_ref() == Some(project_key)) {
            Some(section) => output.push_str(&section.value),
            None => output.push_str(&render_project_section(project_key)),
        }
    }
    if project_keys.is_empty() {
        output.push_str("\n(no projects yet: run `director adopt` in a repo)\n");
    }
    Ok(output)
}

fn format_project_heading(project_key: &str) -> String {
    let mut output = format!("# project: {project_key}\n");
    let name = ledger::project_name(project_key);
    if name != project_key {
        output.extend(["name: ", &name, "\n"]);
    }
    output
}

fn render_project_section(project_key: &str) -> String {
    let mut output = format_project_heading(project_key);
    let resume_points = list_resume_points(project_key);
    append_section(&mut output, "outlook", |output| append_charter(output, project_key));
    append_section(&mut output, "where we are", |output| append_resume_points(output, &resume_points));
    append_section(&mut output, "carried forward", |output| append_open_items(output, project_key));
    append_section(&mut output, "decisions", |output| append_decisions(output, project_key));
    output
}

fn append_charter(output: &mut String, project_key: &str) {
    if let Some(charter) = ledger::charter(project_key) {
        append_quoted_lines(output, ">", charter.trim());
    }
}

fn append_open_items(output: &mut String, project_key: &str) {
    for escalation in Filter::escalations().iter_entries(project_key) {
        append_entry(output, &escalation, LineFormat::for_entry(&escalation));
    }
    for item in Filter::open_items().iter_entries(project_key) {
        if !item.is_escalation() {
            append_entry(output, &item, LineFormat::for_entry(&item));
        }
    }

    let item_count = Filter::open_items().count_entries(project_key);
    if item_count > OPEN_ITEM_WARNING_THRESHOLD {
        output.push_str(&format!(
            "(needs review: {item_count} open items are too many for the digest. Run \
             `director triage --project {project_key}`, or list the old ones with \
             `director open-items --project {project_key} --all --older-than 14d`, then close them \
             with `director resolve ID… --why TEXT`)\n"
        ));
    }
}

fn append_decisions(output: &mut String, project_key: &str) {
    let newest_decisions = Filter::decisions().with_newest_first().iter_entries(project_key);
    let mut listed_decisions = Vec::new();
    for decision in newest_decisions.take(MAX_LISTED_DECISIONS) {
        listed_decisions.push(decision.with_question(project_key));
    }
    for decision in listed_decisions.iter().rev() {
        let format = LineFormat { has_date: true, ..LineFormat::for_entry(decision) };
        append_entry(output, decision, format);
    }

    let decision_count = Filter::decisions().count_entries(project_key);
    if decision_count > listed_decisions.len() {
        let omitted_count = decision_count - listed_decisions.len();
        output.push_str(&format!(
            "(+{omitted_count} older decision(s): `director render --project {project_key}`)\n"
        ));
    }
    if decision_count > DECISION_WARNING_THRESHOLD {
        output.push_str(&format!(
            "(needs review: {decision_count} active decisions. Move the permanent ones into the repo's docs \
             with `director promote ID… --to DOC`)\n"
        ));
    }
}
