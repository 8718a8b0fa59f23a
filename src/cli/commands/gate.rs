use std::path::PathBuf;

use super::{open_workspace, prepare_directory_workspace};
use crate::cli::args::{OutputFormatArgs, read_stdin};
use crate::cli::ui::Ui;
use crate::service::gate::pre_push_hook::install_pre_push_hook;
use crate::service::gate::{check_current_branch, check_push};
use crate::service::query::response::GateResponse;
use crate::util::diagnostics::{Code, Diagnostics, Level};
use crate::util::error::Result;
use crate::util::limits::MIB;
use crate::util::text::format_headline;

const MAX_PUSHED_REFS_BYTES: usize = 16 * MIB;
const MAX_SUBJECT_CHARS: usize = 100;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!("director gate", "director gate --install"))]
pub(in crate::cli) struct GateArgs {
    /// Install this check as the repo's pre-push hook, and keep any existing hook
    #[arg(long)]
    install: bool,
    /// Check the commits that git lists on standard input
    #[arg(long, hide = true)]
    pre_push: bool,
    #[command(flatten)]
    format: OutputFormatArgs,
}

pub(super) fn run_gate(ui: &Ui, args: &GateArgs) -> Result<()> {
    if args.pre_push {
        run_pre_push(ui, args);
        return Ok(());
    }
    let workspace = prepare_directory_workspace(ui)?;
    if args.install {
        return ui.print_line(&format!("installed {}", install_pre_push_hook(&workspace)?.display()));
    }
    print_response(ui, args, &check_current_branch(&workspace)?)
}

/// A failure rejects the push, so only the gate's own findings count as errors.
fn run_pre_push(ui: &Ui, args: &GateArgs) {
    let diagnostics = Diagnostics::default();
    match check_hook_input(&diagnostics) {
        Ok(response) => {
            diagnostics.ignore_failure(print_response(ui, args, &response));
        }
        Err(error) => diagnostics.add_warning(Code::Gate, &error.with_context("the gate was skipped")),
    }
    for mut diagnostic in diagnostics.list() {
        if diagnostic.code != Code::Gate {
            diagnostic.level = diagnostic.level.min(Level::Warning);
        }
        ui.get_diagnostics().add(diagnostic);
    }
}

fn check_hook_input(diagnostics: &Diagnostics) -> Result<GateResponse> {
    let hook_input = read_stdin(MAX_PUSHED_REFS_BYTES)?;
    let git_directory = std::env::var_os("GIT_DIR").map(PathBuf::from);
    check_push(&open_workspace(diagnostics)?, &hook_input, git_directory.as_deref())
}

fn print_response(ui: &Ui, args: &GateArgs, response: &GateResponse) -> Result<()> {
    if args.format.json {
        return ui.print_json(response);
    }
    let mut text = String::new();
    for commit in &response.commits {
        text.push_str(&format!(
            "{:.12} {}\n",
            commit.sha,
            format_headline(&commit.subject, MAX_SUBJECT_CHARS)
        ));
    }
    ui.print_text(&text)
}
