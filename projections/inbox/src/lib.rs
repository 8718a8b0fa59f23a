//! `director inbox`: unacknowledged mail and answers, truncated only if the budget requires it.

mod budget;

use view_support::message::Message;
use view_support::{Request, ledger};

view_support::export_view!(render_inbox);

fn render_inbox(request: &Request) -> Result<String, String> {
    let mut messages = Vec::new();
    for project_key in ledger::projects() {
        let project_suffix = match request.project {
            Some(_) => String::new(),
            None => format!(" in {project_key}"),
        };
        // A running session gets only the messages that are new to it.
        let mut entries = ledger::recalled(&project_key);
        if entries.is_empty() {
            entries = ledger::mail(&project_key);
        }
        for entry in entries {
            let question = entry.find_question(&project_key);
            messages.push(Message::new(entry, question, &project_suffix));
        }
    }
    if messages.is_empty() {
        return Ok("(none)\n".to_owned());
    }
    let budget_bytes = match request.budget {
        Some(budget_bytes) => budget_bytes as usize,
        None => usize::MAX,
    };
    Ok(budget::fit_messages(messages, budget_bytes))
}
