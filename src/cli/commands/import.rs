use std::path::PathBuf;

use crate::cli::args::{ProjectArgs, SecretArgs};
use crate::cli::ui::Ui;
use crate::model::names::WorkstreamId;
use crate::service::format::write_result::PENDING_NOTICE;
use crate::service::import::{ImportFormat, ImportRequest, import_source};
use crate::service::workspace::Workspace;
use crate::util::error::Result;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!(
    "director import adr docs/adr --dry-run",
    "director import beads .beads/issues.jsonl",
    "director import memory memory.jsonl"
))]
pub(in crate::cli) struct ImportArgs {
    /// The format of the source
    format: FormatArg,
    /// The directory or the file. Importing it again adds only what has changed
    path: PathBuf,
    /// List what would be imported, and record nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    secrets: SecretArgs,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum FormatArg {
    /// A directory of Nygard, MADR or log4brains decision records, as decisions
    Adr,
    /// The issues.jsonl of beads or the output of `bd export`, as open and closed items
    Beads,
    /// The memory.jsonl of the MCP memory server, as notes
    Memory,
}

pub(super) fn run_import(ui: &Ui, workspace: &Workspace, args: &ImportArgs) -> Result<()> {
    let request = ImportRequest {
        project: args.project.get_project_key(),
        format: match args.format {
            FormatArg::Adr => ImportFormat::Adr,
            FormatArg::Beads => ImportFormat::Beads,
            FormatArg::Memory => ImportFormat::Memory,
        },
        path: &args.path,
        is_dry_run: args.dry_run,
        secret_policy: args.secrets.get_policy(),
    };
    let result = import_source(workspace, &request)?;
    ui.print_notice(&format!("→ {} · {}", result.project_key, WorkstreamId::new_imported()));
    for problem in result.report.list_problems() {
        ui.print_notice(&format!("director: {problem}"));
    }
    if result.report.has_withheld_records() {
        ui.print_notice(
            "hint: remove the credential from the source, or pass --allow-secret if it is not one",
        );
    }
    if result.is_pending {
        ui.print_notice(PENDING_NOTICE);
    }
    if args.dry_run {
        return ui.print_untrusted_text(&result.report.format_preview());
    }
    ui.print_untrusted_text(&result.report.format_summary())
}
