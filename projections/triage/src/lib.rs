//! `director triage`: the live events that are probably stale, each with its evidence and a command.

use triage_support::{Finding, Reason, find_skipped_check, is_examined, parse_findings};
use view_support::format::{LineFormat, MAX_DECISION_CHARS, append_entry};
use view_support::session::Fact;
use view_support::{Request, ledger, session};

view_support::export_view!(render_triage);

/// For each reason of each project.
const DEFAULT_MAX_FINDINGS: usize = 20;

fn render_triage(_: &Request) -> Result<String, String> {
    let facts = session::facts();
    let max_findings = parse_limit(&facts)?;
    let mut sections = Vec::new();
    for project_key in ledger::projects() {
        if !is_examined(&facts, &project_key) {
            return Err("this view runs only for a command; run `director triage`".to_owned());
        }
        sections.push(render_project(&facts, &project_key, max_findings));
    }
    if sections.is_empty() {
        return Ok("(no projects yet: run `director adopt` in a repo)\n".to_owned());
    }
    Ok(sections.join("\n"))
}

/// Parses the fact `triage-limit`, which the host provides for `--limit`.
fn parse_limit(facts: &[Fact]) -> Result<usize, String> {
    let Some(fact) = facts.iter().find(|fact| fact.name == "triage-limit") else {
        return Ok(DEFAULT_MAX_FINDINGS);
    };
    match fact.value.parse() {
        Ok(0) => Ok(usize::MAX),
        Ok(limit) => Ok(limit),
        Err(_) => Err(format!("`triage-limit` must be a number, but is `{}`", fact.value)),
    }
}

fn render_project(facts: &[Fact], project_key: &str, max_findings: usize) -> String {
    let mut output = format!("# director triage — {project_key}\n");
    let findings = parse_findings(facts, project_key);
    if findings.is_empty() {
        output.push_str("(no findings)\n");
    }
    if let Some(cause) = find_skipped_check(facts, project_key) {
        output.push_str(&format!("(the files of decisions were not checked: {cause})\n"));
    }
    for group in findings.chunk_by(|left, right| left.reason == right.reason) {
        append_group(&mut output, project_key, group[0].reason, group, max_findings);
    }
    output
}

fn append_group(
    output: &mut String,
    project_key: &str,
    reason: Reason,
    group: &[Finding],
    max_findings: usize,
) {
    output.push_str(&format!("\n## {} ({})\n", reason.get_title(), group.len()));
    for finding in group.iter().take(max_findings) {
        append_event(output, project_key, &finding.event_id);
        output.extend(["  evidence: ", &finding.evidence, "\n"]);
        if let Some(related_id) = &finding.related_id {
            output.push_str("  ");
            append_event(output, project_key, related_id);
        }
        output.extend(["  run: ", &finding.command, "\n"]);
    }
    if group.len() > max_findings {
        let omitted_count = group.len() - max_findings;
        output.push_str(&format!("(+{omitted_count} more: pass `--limit 0` to list all)\n"));
    }
}

fn append_event(output: &mut String, project_key: &str, id: &str) {
    if let Some(entry) = ledger::find(project_key, id) {
        append_entry(
            output,
            &entry,
            LineFormat { id, has_date: true, max_headline_chars: MAX_DECISION_CHARS },
        );
    }
}
