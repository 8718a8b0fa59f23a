//! The events that a hook pushes into a running session, or gives to a subagent at its start.

mod excerpt;
mod list;
mod risk_line;

use view_support::escape::append_quoted_lines;
use view_support::{Request, ledger, session};

use crate::list::{ListItem, append_items};
use crate::risk_line::find_risk_line;

view_support::export_view!(render_recall);

const PUSH_HEADING: &str = "Director: related records (more: `director show ID`)\n";
const SUBAGENT_HEADING: &str = "Director: rules from this project's ledger. Follow them, and the decisions that \
    arrive later. If your task conflicts with one or crosses the risk line, say so in your report. Agents \
    wrote each record that has no author tag. `director show ID` prints one in full.\n";
const RISK_LINE_HEADING: &str = "From the charter:\n";
const PINNED_HEADING: &str = "Pinned decisions:\n";

const MEAN_PUSHED_TEXT_CHARS: usize = 205;
/// A push of one or two events has more text for each.
const MIN_PUSHED_TEXT_CHARS: usize = 450;
/// Shared by all pinned decisions.
const PINNED_TEXT_CHARS: usize = 5000;

fn render_recall(request: &Request) -> Result<String, String> {
    let project_key = request.require_project()?;
    let max_bytes = match request.budget {
        Some(budget_bytes) => budget_bytes as usize,
        None => usize::MAX,
    };
    let mut items = Vec::new();
    for entry in ledger::recalled(project_key) {
        let short_id = ledger::short_id(project_key, &entry.id);
        items.push(ListItem::new(&short_id, &entry, entry.find_question(project_key).as_ref()));
    }
    if session::facts().iter().any(|fact| fact.name == "occasion" && fact.value == "subagent-start") {
        let charter = ledger::charter(project_key).unwrap_or_default();
        return Ok(format_subagent_rules(find_risk_line(&charter).as_deref(), &items, max_bytes));
    }
    Ok(format_push(&items, max_bytes))
}

/// Returns an empty string if no item fits in `max_bytes`.
fn format_push(items: &[ListItem], max_bytes: usize) -> String {
    let mut output = PUSH_HEADING.to_owned();
    let text_chars = MIN_PUSHED_TEXT_CHARS.max(MEAN_PUSHED_TEXT_CHARS * items.len());
    if append_items(&mut output, items, text_chars, max_bytes) == 0 {
        return String::new();
    }
    output
}

/// Returns an empty string if there is no rule.
fn format_subagent_rules(risk_line: Option<&str>, pinned_items: &[ListItem], max_bytes: usize) -> String {
    if risk_line.is_none() && pinned_items.is_empty() {
        return String::new();
    }
    let mut output = SUBAGENT_HEADING.to_owned();
    if let Some(risk_line) = risk_line {
        output.push_str(RISK_LINE_HEADING);
        append_quoted_lines(&mut output, ">", risk_line);
    }
    if pinned_items.is_empty() {
        return output;
    }
    output.push_str(PINNED_HEADING);
    let max_list_bytes = max_bytes.saturating_sub(format_omission_notice(pinned_items.len()).len());
    let listed_count = append_items(&mut output, pinned_items, PINNED_TEXT_CHARS, max_list_bytes);
    if listed_count < pinned_items.len() {
        output.push_str(&format_omission_notice(pinned_items.len() - listed_count));
    }
    output
}

fn format_omission_notice(omitted_count: usize) -> String {
    format!("(+{omitted_count} more: `director render`)\n")
}

#[cfg(test)]
mod tests {
    use view_support::testing::create_entry;

    use super::*;

    fn create_items(count: usize, body: &str) -> Vec<ListItem> {
        let mut items = Vec::new();
        for number in 0..count {
            let entry = create_entry(number, "decision", body);
            items.push(ListItem::new(&entry.id[..10], &entry, None));
        }
        items
    }

    #[test]
    fn push_of_long_events_has_about_250_bytes_for_each() {
        let output = format_push(&create_items(15, &"word ".repeat(500)), usize::MAX);
        assert_eq!(output.lines().count(), 16);
        assert!((15 * 230..=15 * 255).contains(&output.len()), "{}", output.len());
    }

    #[test]
    fn push_is_empty_if_no_event_fits() {
        assert_eq!(format_push(&create_items(2, "use cursors"), PUSH_HEADING.len() + 10), "");
    }

    #[test]
    fn subagent_rules_are_empty_without_risk_line_and_pins() {
        assert_eq!(format_subagent_rules(None, &[], usize::MAX), "");
    }

    #[test]
    fn subagent_rules_count_pins_over_budget() {
        let output =
            format_subagent_rules(Some("Risk line: money"), &create_items(90, &"日".repeat(200)), 4000);
        let listed_count = output.lines().filter(|line| line.starts_with("- ")).count();
        assert!(output.len() <= 4000 && listed_count > 5, "{output}");
        assert!(output.contains("\n> Risk line: money\n"), "{output}");
        assert!(output.ends_with(&format_omission_notice(90 - listed_count)), "{output}");
    }
}
