//! `install` and `uninstall`, which take the same arguments.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches};

use crate::agent::client::{AgentClient, list_clients};
use crate::agent::install::mcp::find_mcp_registration;
use crate::agent::install::{InstallRequest, install_clients, uninstall_clients};
use crate::cli::ui::Ui;
use crate::config::dirs::AppDirectories;
use crate::util::error::Result;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!(
    "director install",
    "director install --codex --opencode",
    "director uninstall --all"
))]
pub(in crate::cli) struct InstallArgs {
    #[command(flatten)]
    client_flags: ClientFlags,
    /// Select every supported client
    #[arg(long)]
    all: bool,
    /// With `install`, also register the MCP server. With `uninstall`, remove only the MCP server
    #[arg(long)]
    mcp: bool,
    /// The file to edit: Claude Code's settings, or the hook file of the one client that is named
    #[arg(long, value_name = "PATH")]
    settings: Option<PathBuf>,
    /// Also set Claude Code's status line, unless you have one; uninstall always removes it
    #[arg(long)]
    statusline: bool,
}

/// One flag for each registered client.
#[derive(Debug)]
struct ClientFlags {
    selected_clients: Vec<&'static dyn AgentClient>,
}

impl clap::Args for ClientFlags {
    fn augment_args(mut command: clap::Command) -> clap::Command {
        for client in list_clients() {
            let flag = Arg::new(client.get_id()).long(client.get_id()).help(client.get_flag_help());
            command = command.arg(flag.action(ArgAction::SetTrue));
        }
        command
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for ClientFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut selected_clients = list_clients().to_vec();
        selected_clients.retain(|client| matches.get_flag(client.get_id()));
        Ok(Self { selected_clients })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

fn build_request(args: InstallArgs) -> InstallRequest {
    let clients = if args.all { list_clients().to_vec() } else { args.client_flags.selected_clients };
    InstallRequest {
        clients,
        settings_path: args.settings,
        includes_mcp: args.mcp,
        includes_status_line: args.statusline,
    }
}

pub(super) fn run_install(ui: &Ui, args: InstallArgs) -> Result<()> {
    for target in install_clients(&AppDirectories::from_env()?, ui.get_diagnostics(), &build_request(args))? {
        let client_name = target.client.get_display_name();
        ui.print_line(&format!("installed for {client_name}: {}", target.settings_path.display()))?;
        if let Some(path) = find_mcp_registration(&target) {
            ui.print_line(&format!("registered the MCP server for {client_name}: {}", path.display()))?;
        }
        if let Some(notice) = target.client.get_install_notice() {
            ui.print_notice(notice);
        }
    }
    ui.print_notice("Next: run `director adopt` in a repo, then `director doctor`");
    Ok(())
}

pub(super) fn run_uninstall(ui: &Ui, args: InstallArgs) -> Result<()> {
    let request = build_request(args);
    for target in uninstall_clients(&AppDirectories::from_env()?, ui.get_diagnostics(), &request)? {
        let client_name = target.client.get_display_name();
        if request.includes_mcp {
            ui.print_line(&format!("removed the MCP server from {client_name}"))?;
            continue;
        }
        ui.print_line(&format!("removed from {client_name}: {}", target.settings_path.display()))?;
    }
    Ok(())
}
