//! `plugin add` and `plugin update`.

use std::io::{self, IsTerminal};

use crate::cli::ui::Ui;
use crate::service::workspace::Workspace;
use crate::util::error::{Context, Error, Result};
use crate::util::sanitize::escape_control_characters;
use crate::view::plugin::install::{InstalledPlugin, OverwritePolicy, install_plugin};
use crate::view::plugin::source::PluginSource;
use crate::view::plugin::update::prepare_update;

#[derive(Debug, clap::Args)]
pub(super) struct AddArgs {
    /// A .wasm or .j2 file, git+URL#PATH, or an example: changelog, readback, standup or team-brief
    source: String,
    /// Fail unless the file has this SHA-256 hash
    #[arg(long, value_name = "HASH")]
    sha256: Option<String>,
    /// Replace an installed plugin of that name
    #[arg(long)]
    force: bool,
}

#[derive(Debug, clap::Args)]
pub(super) struct UpdateArgs {
    /// The plugin's name, as `plugin list` prints it
    name: String,
    /// Fail unless the new file has this SHA-256 hash
    #[arg(long, value_name = "HASH")]
    sha256: Option<String>,
    /// Install the change without asking
    #[arg(long)]
    yes: bool,
}

pub(super) fn run_add(ui: &Ui, workspace: &Workspace, args: &AddArgs) -> Result<()> {
    let source = PluginSource::parse(&args.source, workspace.get_working_directory())?;
    let policy = if args.force { OverwritePolicy::Replace } else { OverwritePolicy::Reject };
    let plugin = install_plugin(workspace, &source, args.sha256.as_deref(), policy)?;
    print_installed_plugin(ui, "added", &plugin)
}

pub(super) fn run_update(ui: &Ui, workspace: &Workspace, args: &UpdateArgs) -> Result<()> {
    let Some(update) = prepare_update(workspace, &args.name, args.sha256.as_deref())? else {
        return ui.print_line(&format!("{} is up to date", args.name));
    };
    // The text can reach a terminal through a pager, where a control character could hide a changed line.
    ui.print_text(&escape_control_characters(&update.description))?;
    if !args.yes
        && let Err(error) = confirm_update(ui, &args.name)
    {
        update.discard(workspace);
        return Err(error.with_context(format!("plugin {} was not updated", args.name)));
    }
    print_installed_plugin(ui, "updated", &update.install(workspace)?)
}

fn confirm_update(ui: &Ui, name: &str) -> Result<()> {
    if !io::stdin().is_terminal() {
        let error = Error::new("standard input is not a terminal");
        return Err(error.with_hint("pass --yes to install the change without a prompt"));
    }
    ui.write_stderr(&format!("Update {name}? [y/N] "));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).context("cannot read standard input")?;
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(Error::new("the change was declined")),
    }
}

fn print_installed_plugin(ui: &Ui, action: &str, plugin: &InstalledPlugin) -> Result<()> {
    ui.print_line(&format!("{action} {}", plugin.path.display()))?;
    ui.print_notice(&format!("sha256 {}", plugin.origin.sha256));
    Ok(())
}
