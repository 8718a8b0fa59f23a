mod install;
mod test;

use std::path::Path;

use serde::Serialize;

use crate::cli::args::OutputFormatArgs;
use crate::cli::style::{CELL_SEPARATOR, print_table};
use crate::cli::ui::Ui;
use crate::service::workspace::Workspace;
use crate::util::error::Result;
use crate::util::fs::get_file_name;
use crate::util::text::to_single_line;
use crate::view::plugin::build::build_plugin;
use crate::view::plugin::registry::{PluginInfo, list_plugins, remove_plugin};
use crate::view::plugin::scaffold::{Language, copy_example_project, create_plugin_project};
use crate::view::trust::{grant_trust, revoke_trust};

const ALIGNED_COLUMN_COUNT: usize = 2;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!(
    "director plugin add changelog",
    "director plugin new daily --from standup",
    "director plugin test && director plugin add daily.j2",
    "director plugin add 'git+https://example.com/acme/views#team.j2' --sha256 HASH"
))]
pub(in crate::cli) struct PluginArgs {
    #[command(subcommand)]
    command: PluginCommand,
}

#[derive(Debug, clap::Subcommand)]
enum PluginCommand {
    /// Create a plugin and its test in a new directory
    #[command(after_help = super::format_examples!("director plugin new daily --from standup"))]
    New {
        /// The name of the plugin and of its directory
        name: String,
        /// The plugin's language
        #[arg(long, default_value = "template")]
        lang: LanguageArg,
        /// Start from an example template: changelog, readback, standup or team-brief
        #[arg(long, value_name = "EXAMPLE", conflicts_with = "lang")]
        from: Option<String>,
    },
    /// Build the plugin in this directory
    #[command(after_help = super::format_examples!("director plugin build"))]
    Build,
    /// Build the plugin in this directory, and compare its output for each case in test/
    #[command(after_help = super::format_examples!("director plugin test"))]
    Test(test::TestArgs),
    /// Check, compile and install a plugin from a file, a git repository or the examples
    #[command(after_help = super::format_examples!("director plugin add changelog"))]
    Add(install::AddArgs),
    /// Show how a plugin's source has changed, and ask whether to install the change
    #[command(after_help = super::format_examples!("director plugin update changelog"))]
    Update(install::UpdateArgs),
    /// List the built-in views, the installed plugins and this repo's views
    #[command(after_help = super::format_examples!("director plugin list"))]
    List {
        #[command(flatten)]
        format: OutputFormatArgs,
    },
    /// Uninstall a plugin
    #[command(after_help = super::format_examples!("director plugin remove changelog"))]
    Remove {
        /// The plugin's name, as `plugin list` prints it
        name: String,
    },
    /// Check the views in this repo's .director.toml, show what changed, and allow them to run
    #[command(after_help = super::format_examples!("director plugin trust"))]
    Trust {
        /// Stop trusting this repo's views
        #[arg(long)]
        revoke: bool,
    },
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum LanguageArg {
    Template,
    Rust,
    Js,
    Ts,
    Python,
}

#[derive(Serialize)]
struct PluginListResponse {
    plugins: Vec<PluginInfo>,
}

pub(super) fn run_plugin(ui: &Ui, workspace: &Workspace, args: &PluginArgs) -> Result<()> {
    let working_directory = workspace.get_working_directory();
    match &args.command {
        PluginCommand::New { name, lang, from } => {
            run_new(ui, working_directory, name, *lang, from.as_deref())
        }
        PluginCommand::Build => ui.print_line(&format!("built {}", get_file_name(&build_plugin(workspace)?))),
        PluginCommand::Test(args) => test::run_test(ui, workspace, args),
        PluginCommand::Add(args) => install::run_add(ui, workspace, args),
        PluginCommand::Update(args) => install::run_update(ui, workspace, args),
        PluginCommand::List { format } => run_list(ui, workspace, format),
        PluginCommand::Remove { name } => {
            ui.print_line(&format!("removed {}", remove_plugin(workspace, name)?.display()))
        }
        PluginCommand::Trust { revoke: true } => {
            ui.print_line(&format!("no format of {} is trusted now", revoke_trust(workspace)?))
        }
        PluginCommand::Trust { revoke: false } => run_trust(ui, workspace),
    }
}

fn run_new(
    ui: &Ui,
    parent_directory: &Path,
    name: &str,
    language_arg: LanguageArg,
    example_name: Option<&str>,
) -> Result<()> {
    let language = match language_arg {
        LanguageArg::Template => Language::Template,
        LanguageArg::Rust => Language::Rust,
        LanguageArg::Js => Language::JavaScript,
        LanguageArg::Ts => Language::TypeScript,
        LanguageArg::Python => Language::Python,
    };
    let artifact_name = match example_name {
        Some(example_name) => copy_example_project(parent_directory, name, example_name)?,
        None => create_plugin_project(parent_directory, name, language)?,
    };
    ui.print_line(&format!("created {name}/"))?;
    ui.print_notice(&format!(
        "Next: cd {name} && director plugin test && director plugin add {artifact_name}"
    ));
    Ok(())
}

fn run_list(ui: &Ui, workspace: &Workspace, format: &OutputFormatArgs) -> Result<()> {
    let plugins = list_plugins(workspace)?;
    if format.json {
        return ui.print_json(&PluginListResponse { plugins });
    }
    let mut table = String::new();
    for plugin in plugins {
        let mut cells = vec![plugin.name, plugin.source.to_owned()];
        cells.extend(plugin.manifest.version);
        cells.extend(plugin.manifest.description);
        let mut defaults = Vec::new();
        for (name, declaration) in plugin.manifest.options.unwrap_or_default() {
            defaults.push(format!("{name}={}", declaration.default_value));
        }
        if !defaults.is_empty() {
            cells.push(format!("options {}", defaults.join(", ")));
        }
        if let Some(path) = plugin.path {
            cells.push(path);
        }
        if let Some(origin) = plugin.origin {
            cells.push(format!("from {}", origin.source));
        }
        if !plugin.overridden_views.is_empty() {
            cells.push(format!("replaces {}", plugin.overridden_views.join(", ")));
        }
        table.push_str(&to_single_line(&cells.join(CELL_SEPARATOR)));
        table.push('\n');
    }
    print_table(ui, &table, ALIGNED_COLUMN_COUNT)
}

fn run_trust(ui: &Ui, workspace: &Workspace) -> Result<()> {
    let grant = grant_trust(workspace)?;
    if let Some(changes) = &grant.changes {
        ui.print_untrusted_text(changes)?;
    }
    for view_override in &grant.repo_views.overrides {
        let view = &view_override.view;
        let builtin_name = view_override.builtin.as_str();
        ui.print_line(&format!("trusted {builtin_name} = {} (sha256 {})", view.name, view.get_hash()))?;
    }
    for view in &grant.repo_views.named_views {
        ui.print_line(&format!("trusted {} (sha256 {})", view.name, view.get_hash()))?;
    }
    Ok(())
}
