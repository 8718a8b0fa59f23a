use serde::Serialize;

use crate::cli::AlreadyReportedError;
use crate::cli::args::OutputFormatArgs;
use crate::cli::style::{ERROR_STYLE, SUCCESS_STYLE, WARNING_STYLE};
use crate::cli::ui::Ui;
use crate::doctor::{Finding, Severity, run_checks};
use crate::service::workspace::Workspace;
use crate::util::error::Result;
use crate::util::sanitize::escape_control_characters;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!("director doctor"))]
pub(in crate::cli) struct DoctorArgs {
    #[command(flatten)]
    format: OutputFormatArgs,
}

#[derive(Serialize)]
struct DoctorResponse<'a> {
    findings: &'a [Finding],
}

pub(super) fn run_doctor(ui: &Ui, workspace: &Workspace, args: &DoctorArgs) -> Result<()> {
    let findings = run_checks(workspace);
    if args.format.json {
        ui.print_json(&DoctorResponse { findings: &findings })?;
    } else {
        ui.print_text(&findings.iter().map(|finding| format_finding(ui, finding)).collect::<String>())?;
    }
    if findings.iter().any(|finding| finding.severity == Severity::Failure) {
        return Err(AlreadyReportedError.into());
    }
    Ok(())
}

fn format_finding(ui: &Ui, finding: &Finding) -> String {
    let label = match finding.severity {
        Severity::Ok => ui.apply_style(SUCCESS_STYLE, "ok  "),
        Severity::Warning => ui.apply_style(WARNING_STYLE, "warn"),
        Severity::Failure => ui.apply_style(ERROR_STYLE, "FAIL"),
    };
    format!("{label} {}: {}\n", finding.category, escape_control_characters(&finding.message))
}
