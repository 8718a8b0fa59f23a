//! The live entries that are probably stale: their page, and the overview's section.

use page_support::html::{escape_html, render_command};
use triage_support::{Finding, find_skipped_check, is_examined, parse_findings};
use view_support::ledger;
use view_support::text::format_headline;

use crate::context::{PageContext, Project};
use crate::entry::EntryRow;
use crate::layout::{Page, render_link};
use crate::list::{Pagination, render_list, render_more_link, render_section};
use crate::url::{format_event_url, format_project_url};

const LIST_NAME: &str = "finding";
const PAGE_FINDING_COUNT: usize = 30;
const MAX_SECTION_FINDING_COUNT: usize = 3;
const MAX_RELATED_TEXT_CHARS: usize = 120;
const EMPTY_MESSAGE: &str = "Nothing looks stale.";

pub(super) fn build_triage_page(context: &PageContext, project: &Project) -> Page {
    let findings = parse_findings(&context.facts, &project.key);
    let pagination = Pagination::new(context.get_page_number(), PAGE_FINDING_COUNT, findings.len());
    let listed_findings = &findings[pagination.get_offset()..];
    let listed_findings = &listed_findings[..PAGE_FINDING_COUNT.min(listed_findings.len())];

    let mut html = "<p class=introduction>Live entries that have probably gone stale. \
                    Open one to amend, resolve or retract it, or run its command.</p>"
        .to_owned();
    html.push_str(&render_skipped_check(context, project));
    for group in listed_findings.chunk_by(|left, right| left.reason == right.reason) {
        let reason = group[0].reason;
        let mut items_html = String::new();
        for finding in group {
            let command_html = format!("<p class=detail>{}</p>", render_command(&finding.command));
            items_html.extend(render_finding(project, finding, &command_html));
        }
        let count = findings.iter().filter(|finding| finding.reason == reason).count();
        let title = capitalize_text(reason.get_title());
        html.push_str(&render_section(reason.as_str(), &title, count, &render_list(&items_html, "")));
    }
    if findings.is_empty() {
        html.push_str(&render_list("", EMPTY_MESSAGE));
    }
    html.push_str(&pagination.render_links(&format_triage_url(project)));
    Page::new("Triage", html)
}

/// The host examines a large project only for the triage page.
pub(super) fn render_triage_section(context: &PageContext, project: &Project) -> String {
    let url = format_triage_url(project);
    if !is_examined(&context.facts, &project.key) {
        let html = format!("<p class=card>{}</p>", render_link(&url, "Check for stale entries"));
        return render_section("triage", "Triage", 0, &html);
    }
    let findings = parse_findings(&context.facts, &project.key);
    let mut items_html = String::new();
    for finding in findings.iter().take(MAX_SECTION_FINDING_COUNT) {
        items_html.extend(render_finding(project, finding, ""));
    }
    let mut html = render_list(&items_html, EMPTY_MESSAGE);
    html.push_str(&render_more_link(&url, findings.len().saturating_sub(MAX_SECTION_FINDING_COUNT)));
    html.push_str(&render_skipped_check(context, project));
    render_section("triage", "Triage", findings.len(), &html)
}

fn render_finding(project: &Project, finding: &Finding, command_html: &str) -> Option<String> {
    let entry = ledger::find(&project.key, &finding.event_id)?;
    let mut evidence_html = escape_html(&capitalize_text(&finding.evidence));
    if let Some(related_id) = &finding.related_id
        && let Some(related_entry) = ledger::find(&project.key, related_id)
    {
        let label = format!("“{}”", format_headline(&related_entry.body, MAX_RELATED_TEXT_CHARS));
        let link_html = render_link(&format_event_url(&project.key, related_id), &label);
        evidence_html = evidence_html.replacen(related_id, &link_html, 1);
    }
    let detail_html = format!("<p class=\"detail evidence\">{evidence_html}</p>{command_html}");
    Some(EntryRow::new(project, &entry, LIST_NAME).with_detail_html(detail_html).render_item())
}

fn render_skipped_check(context: &PageContext, project: &Project) -> String {
    match find_skipped_check(&context.facts, &project.key) {
        Some(reason) => format!("<p class=footnote>Files were not checked: {}</p>", escape_html(reason)),
        None => String::new(),
    }
}

fn capitalize_text(text: &str) -> String {
    let mut characters = text.chars();
    let mut capitalized_text = String::new();
    capitalized_text.extend(characters.next().map(|character| character.to_ascii_uppercase()));
    capitalized_text + characters.as_str()
}

fn format_triage_url(project: &Project) -> String {
    format_project_url(&project.key, "/triage")
}
