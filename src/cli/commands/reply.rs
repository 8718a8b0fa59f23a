use crate::cli::args::{ProjectArgs, SecretArgs, read_body};
use crate::cli::ui::Ui;
use crate::service::workspace::Workspace;
use crate::service::write::reply::{ReplyRequest, answer_question};
use crate::util::error::Result;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!(
    "director reply 01KE3V8Q2M \"Frankfurt, because the data stays in the EU\"",
    "director reply 01KE3V8Q2M --keep-open \"What does each region cost?\""
))]
pub(in crate::cli) struct ReplyArgs {
    /// The id of the question
    id: String,
    /// The answer, or `-` to read it from standard input
    #[arg(required = true, allow_negative_numbers = true)]
    text: Vec<String>,
    /// Send the text as mail, and leave the question open
    #[arg(long)]
    keep_open: bool,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    secrets: SecretArgs,
}

pub(super) fn run_reply(ui: &Ui, workspace: &Workspace, args: &ReplyArgs) -> Result<()> {
    let request = ReplyRequest {
        project: args.project.get_project_key(),
        question_id: &args.id,
        body: &read_body(&args.text)?,
        keep_open: args.keep_open,
        secret_policy: args.secrets.get_policy(),
    };
    ui.print_write_result(&answer_question(workspace, &request)?)
}
