use std::path::PathBuf;

use crate::cli::ui::Ui;
use crate::model::charter::CharterTemplate;
use crate::service::adopt::adopt_repo;
use crate::service::workspace::Workspace;
use crate::util::error::Result;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!("director adopt", "director adopt ~/src/billing --direction"))]
pub(in crate::cli) struct AdoptArgs {
    /// A directory in the repo. Default: the working directory
    #[arg(value_name = "DIR")]
    directory: Option<PathBuf>,
    /// Also create a charter that says who decides what, AGENTS.md, and CLAUDE.md as a link to it
    #[arg(long)]
    direction: bool,
}

pub(super) fn run_adopt(ui: &Ui, workspace: &Workspace, args: &AdoptArgs) -> Result<()> {
    let template = if args.direction { CharterTemplate::Direction } else { CharterTemplate::Plain };
    let result = match &args.directory {
        Some(directory) => adopt_repo(&workspace.open_at(directory)?, template)?,
        None => adopt_repo(workspace, template)?,
    };
    ui.print_pending_notice(result.submit_result);
    ui.print_line(&format!("adopted {}\n{}", result.workstream_id, result.charter_path.display()))?;
    for file in &result.created_files {
        ui.print_notice(&format!("created {file}"));
    }
    if let Some(sections) = result.missing_sections {
        ui.print_notice(&format!(
            "The charter was left as it is. A direction adds these sections:\n{sections}"
        ));
    }
    Ok(())
}
