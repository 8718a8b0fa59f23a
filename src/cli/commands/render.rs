use crate::cli::AlreadyReportedError;
use crate::cli::args::{OutputFormatArgs, ProjectArgs};
use crate::cli::style::print_list;
use crate::cli::ui::Ui;
use crate::service::query::project_state::build_project_state_response;
use crate::service::query::resolve::resolve_project;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::util::error::{Error, Result};
use crate::view::digest::{DigestRequest, render_digest};
use crate::view::renderer::ViewRenderer;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!("director render", "director render --project shop --verify"))]
pub(in crate::cli) struct RenderArgs {
    #[command(flatten)]
    project: ProjectArgs,
    /// Check every view in each way that it is used, and exit 1 if one fails
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    format: OutputFormatArgs,
}

pub(super) fn run_render(ui: &Ui, workspace: &Workspace, args: &RenderArgs) -> Result<()> {
    let request = DigestRequest {
        project_key: resolve_project(workspace, args.project.get_project_key())?,
        should_verify: args.verify,
        should_render_text: !args.format.json,
    };
    let snapshot = HubSnapshot::open(workspace);
    let response = render_digest(&ViewRenderer::new(workspace, &snapshot)?, &request)?;
    for verification in &response.verification_results {
        print_verification_result(ui, &verification.name, verification.result.as_ref().err());
    }
    for verification in &response.sample_results {
        let name = format!("{} (not trusted, on sample data)", verification.name);
        print_verification_result(ui, &name, verification.result.as_ref().err());
    }
    if args.format.json {
        ui.print_json(&build_project_state_response(&snapshot, &request.project_key)?)?;
    } else if let Some(text) = &response.text {
        print_list(ui, text)?;
    }
    if response.has_verification_failure() {
        return Err(AlreadyReportedError.into());
    }
    Ok(())
}

fn print_verification_result(ui: &Ui, name: &str, error: Option<&Error>) {
    match error {
        None => ui.print_notice(&format!("verify {name}: ok")),
        Some(error) => ui.print_notice(&format!("verify {name}: FAILED: {}", error.format_with_hints())),
    }
}
