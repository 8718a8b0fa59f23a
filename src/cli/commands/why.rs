use crate::cli::args::{OutputFormatArgs, ProjectArgs};
use crate::cli::ui::Ui;
use crate::service::format::event::{append_event_label, format_event_header};
use crate::service::query::display::to_display_event;
use crate::service::query::related::{RelatedEvents, build_why_response};
use crate::service::query::resolve::resolve_event;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::store::ledger::FoldedEvent;
use crate::util::error::Result;
use crate::util::escape::append_quoted_lines;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!("director why 01KE3V8Q2M"))]
pub(in crate::cli) struct WhyArgs {
    /// An event id, or a unique prefix of at least 8 characters
    id: String,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    format: OutputFormatArgs,
}

pub(super) fn run_why(ui: &Ui, workspace: &Workspace, args: &WhyArgs) -> Result<()> {
    let subject =
        resolve_event(workspace, &HubSnapshot::open(workspace), &args.id, args.project.get_project_key())?;
    if args.format.json {
        return ui.print_json(&build_why_response(&subject)?);
    }
    let ledger = &subject.project.ledger;
    let related = RelatedEvents::find_for_event(ledger, &subject.row)?;
    let mut folded_event = ledger.read_event(&subject.row)?;
    folded_event.event = to_display_event(folded_event.event);
    let mut text = format_event_header(ledger, &folded_event)?;
    append_quoted_lines(&mut text, ">", &folded_event.event.body);
    append_section(ui, &mut text, "what it replaced or named", ledger.read_events(&related.predecessors)?);
    append_section(ui, &mut text, "what became of it", ledger.read_events(&related.successors)?);
    if !related.other_branches.is_empty() {
        append_section(ui, &mut text, "other branches", ledger.read_events(&related.other_branches)?);
    }
    ui.print_untrusted_text(&text)
}

/// Shows whole bodies, since they contain the reasons.
fn append_section(ui: &Ui, text: &mut String, title: &str, folded_events: Vec<FoldedEvent>) {
    text.push_str(&format!("\n## {title}\n"));
    if folded_events.is_empty() {
        text.push_str("(none)\n");
    }
    for mut folded_event in folded_events {
        folded_event.event = to_display_event(folded_event.event);
        text.push_str(&format!("- {}", folded_event.row.id));
        append_event_label(ui, text, &folded_event);
        if let Some(retiring_id) = folded_event.row.get_retired_by() {
            text.push_str(&format!(" (by {retiring_id})"));
        }
        text.push('\n');
        append_quoted_lines(text, "  >", &folded_event.event.body);
    }
}
