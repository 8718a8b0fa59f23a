//! Every decision in the history, as a log of architecture decision records.
//! Only one page of entries is in memory at a time.

#![expect(clippy::too_many_arguments, reason = "in the generated bindings")]

wit_bindgen::generate!({ path: "wit" });

use director::projection::ledger::{self, Entry, Filter};

struct DecisionLog;
export!(DecisionLog);

impl Guest for DecisionLog {
    fn render(request: Request) -> Result<String, String> {
        let project_key = request.project.ok_or("adr needs one project; pass --project")?;
        let filter =
            Filter { kind: Some("decision".into()), lifecycle: None, escalated: false, newest_first: false };

        let mut output = format!("# Decision log: {project_key}\n");
        let mut record_number = 0;
        let mut page = ledger::entries(&project_key, &filter, None);
        while let Some(last_entry) = page.last() {
            for decision in &page {
                // A promotion marker has the kind `decision`, but only references other decisions.
                if get_promotion_target(decision).is_some() {
                    continue;
                }
                record_number += 1;
                output += &format_record(&project_key, record_number, decision);
            }
            page = ledger::entries(&project_key, &filter, Some(&last_entry.id));
        }
        Ok(output)
    }
}

fn get_promotion_target(marker: &Entry) -> Option<&str> {
    let (_, json) = marker.extra.iter().find(|(name, _)| name == "promoted_to")?;
    Some(json.trim_matches('"'))
}

fn format_record(project_key: &str, record_number: u32, decision: &Entry) -> String {
    let (title, rationale) = decision.body.split_once('\n').unwrap_or((&decision.body, ""));
    let date = decision.ts.get(..10).unwrap_or("unknown");

    let mut text = format!("\n## ADR {record_number}: {title}\n\n");
    text += &format!("- Id: {}\n", decision.id);
    text += &format!("- Date: {date}\n");
    text += &format!("- Status: {}\n", format_status(project_key, decision));
    for referenced_id in &decision.refs {
        text += &format!("- Follows: {referenced_id}\n");
    }

    let rationale = rationale.trim();
    if !rationale.is_empty() {
        text.push('\n');
        for line in rationale.lines() {
            text += &format!("> {line}\n");
        }
    }
    text
}

fn format_status(project_key: &str, decision: &Entry) -> String {
    let Some(retired_by) = &decision.retired_by else {
        return "Accepted".to_owned();
    };
    if decision.lifecycle != "promoted" {
        return format!("Superseded by {retired_by}");
    }
    if let Some(marker) = ledger::find(project_key, retired_by)
        && let Some(target) = get_promotion_target(&marker)
    {
        return format!("Moved to {target}");
    }
    format!("Moved to {retired_by}")
}
