use crate::cli::ui::Ui;
use crate::service::sync::{self, connect_remote, disconnect_remote, release_withheld_item};
use crate::service::workspace::Workspace;
use crate::util::error::Result;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!("director sync init git@git.example:me/hub.git", "director sync"))]
#[command(subcommand_precedence_over_arg = true)]
pub(in crate::cli) struct SyncArgs {
    #[command(subcommand)]
    command: Option<SyncCommand>,
    /// Send this withheld event, or this project's withheld charter. If only one is withheld, ID is optional
    #[arg(long, global = true, value_name = "ID")]
    allow_secret: Option<Option<String>>,
}

#[derive(Debug, clap::Subcommand)]
enum SyncCommand {
    /// Connect this hub to a git remote, and sync
    #[command(after_help = super::format_examples!("director sync init git@git.example:me/hub.git"))]
    Init {
        /// The URL or path of a private git repository
        remote: String,
    },
    /// Stop syncing, without deleting data from the hub or the remote
    #[command(after_help = super::format_examples!("director sync disconnect"))]
    Disconnect,
}

pub(super) fn run_sync(ui: &Ui, workspace: &Workspace, args: &SyncArgs) -> Result<()> {
    match &args.command {
        Some(SyncCommand::Disconnect) => {
            disconnect_remote(workspace)?;
            return ui.print_line("disconnected");
        }
        Some(SyncCommand::Init { remote }) => connect_remote(workspace, remote)?,
        None => {}
    }
    if let Some(name) = &args.allow_secret {
        release_withheld_item(workspace, name.as_deref())?;
    }
    let transfers = sync::run_sync(workspace)?;
    if transfers.is_empty() {
        return ui.print_line("up to date");
    }
    ui.print_line(&transfers.join("\n"))
}
