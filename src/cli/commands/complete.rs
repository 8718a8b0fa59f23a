use crate::cli::args::{ProjectArgs, ReasonArgs, SecretArgs};
use crate::cli::ui::Ui;
use crate::model::event::Event;
use crate::service::query::completion_targets::CompletionTarget;
use crate::service::query::display::to_display_event;
use crate::service::workspace::Workspace;
use crate::service::write::complete::{CompleteRequest, WorkOutcome, complete_workstreams};
use crate::util::error::Result;
use crate::util::escape::{ESCALATION_TAG, escape_reserved_tags};
use crate::util::text::{format_headline, to_single_line};

const MAX_HEADLINE_CHARS: usize = 160;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!(
    "director complete add-search --why \"shipped in 1.4\"",
    "director complete --merged",
    "director complete spike --abandoned"
))]
pub(in crate::cli) struct CompleteArgs {
    /// A branch name or a workstream id. Default: the current checkout's workstream
    workstream: Option<String>,
    /// Complete every merged workstream of this project, or of every project outside a repo
    #[arg(long, conflicts_with_all = ["workstream", "abandoned"])]
    merged: bool,
    /// Mark the work as abandoned, and list its decisions for review
    #[arg(long)]
    abandoned: bool,
    #[command(flatten)]
    reason: ReasonArgs,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    secrets: SecretArgs,
}

pub(super) fn run_complete(ui: &Ui, workspace: &Workspace, args: &CompleteArgs) -> Result<()> {
    let target = match &args.workstream {
        Some(input) => CompletionTarget::Named(input),
        None if args.merged => CompletionTarget::Merged,
        None => CompletionTarget::Current,
    };
    let request = CompleteRequest {
        project: args.project.get_project_key(),
        target,
        outcome: if args.abandoned { WorkOutcome::Abandoned } else { WorkOutcome::Completed },
        reason: args.reason.get_reason(),
        secret_policy: args.secrets.get_policy(),
    };
    let result = complete_workstreams(workspace, &request)?;
    ui.print_pending_notice(result.submit_result);
    if result.workstreams.is_empty() {
        return ui.print_line("(no merged workstreams)");
    }
    let mut output = String::new();
    for workstream in result.workstreams {
        let workstream_id = to_single_line(&escape_reserved_tags(workstream.workstream_id.as_str()));
        output.push_str(&format!("{} {workstream_id}\n", request.outcome.as_str()));
        append_event_lines(&mut output, "concluded", workstream.concluded_handoffs);
        append_event_lines(&mut output, "still open", workstream.open_items);
        append_event_lines(&mut output, "review decision", workstream.active_decisions);
    }
    ui.print_untrusted_text(&output)
}

fn append_event_lines(output: &mut String, label: &str, events: Vec<Event>) {
    for event in events {
        let event = to_display_event(event);
        output.push_str(&format!("  {label} {} ", event.id));
        if event.is_escalation() {
            output.extend([ESCALATION_TAG, " "]);
        }
        output.extend([&format_headline(&event.body, MAX_HEADLINE_CHARS), "\n"]);
    }
}
