//! `director render`: the whole digest, or as much of it as fits into the request's budget.

use view_support::budget::{Line, Section, fit_sections};
use view_support::format::{LineFormat, append_entry, append_resume_points, append_section};
use view_support::{Entry, Filter, Request, list_resume_points};

view_support::export_view!(render_digest);

fn render_digest(request: &Request) -> Result<String, String> {
    let project_key = request.require_project()?;
    let mut output = format!("# director render — {project_key}\n");
    if let Some(budget_bytes) = request.budget {
        return Ok(fit_digest(&output, request, project_key, budget_bytes as usize));
    }
    let resume_points = list_resume_points(project_key);
    append_section(&mut output, "open-items", |output| {
        append_entries(output, project_key, Filter::open_items())
    });
    append_section(&mut output, "handoffs", |output| append_resume_points(output, &resume_points));
    append_section(&mut output, "decisions", |output| {
        append_entries(output, project_key, Filter::decisions())
    });
    Ok(output)
}

fn append_entries(output: &mut String, project_key: &str, filter: Filter) {
    for mut entry in filter.iter_entries(project_key) {
        // The digest has Go Director's format byte for byte, which shows no author.
        entry.extra.clear();
        append_entry(output, &entry, LineFormat::for_entry(&entry));
    }
}

/// Escalations and the caller's resume points have priority, and then the newest entries.
fn fit_digest(header: &str, request: &Request, project_key: &str, budget_bytes: usize) -> String {
    let escalations = Filter::escalations().iter_entries(project_key);
    let newest_items = Filter::open_items().with_newest_first().iter_entries(project_key);
    let open_items = escalations.chain(newest_items.filter(|item| !item.is_escalation()));

    let mut resume_points: Vec<Entry> =
        Filter::resume_points().with_newest_first().iter_entries(project_key).collect();
    resume_points.sort_by_key(|resume_point| !request.is_own_entry(resume_point));

    let decisions = Filter::decisions().with_newest_first().iter_entries(project_key);
    let decisions = decisions.map(|decision| decision.with_question(project_key));

    let item_count = Filter::open_items().count_entries(project_key);
    let decision_count = Filter::decisions().count_entries(project_key);
    let mut sections = [
        Section::new("open-items", item_count, "director open-items --all", open_items.map(format_line)),
        Section::new(
            "handoffs",
            resume_points.len(),
            "director render",
            resume_points.into_iter().map(format_line),
        ),
        Section::new("decisions", decision_count, "director search WORDS", decisions.map(format_line)),
    ];
    fit_sections(header, &mut sections, budget_bytes)
}

fn format_line(entry: Entry) -> Line {
    let mut text = String::new();
    append_entry(&mut text, &entry, LineFormat::for_entry(&entry));
    let sort_key = match entry.kind.as_str() {
        "handoff" => format!("{}\0{}", entry.workstream, entry.id),
        _ => entry.id,
    };
    Line { sort_key, text }
}
