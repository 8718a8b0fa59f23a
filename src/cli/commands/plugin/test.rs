//! `plugin test`.

use crate::cli::args::{ViewOptionArgs, ViewRunArgs};
use crate::cli::ui::Ui;
use crate::service::workspace::Workspace;
use crate::util::error::{Error, Result};
use crate::util::limits::KIB;
use crate::view::plugin::test::{BuildPolicy, TestMode, TestRequest, run_plugin_test};
use crate::view::plugin::test_case::CaseSettings;

#[derive(Debug, clap::Args)]
pub(super) struct TestArgs {
    /// Subdirectories of test/, or `default` for test/ itself [default: all]
    #[arg(value_name = "CASE")]
    case_names: Vec<String>,
    /// Write each case's expected.txt instead of comparing
    #[arg(long)]
    update: bool,
    /// Test the existing .wasm file without rebuilding it
    #[arg(long)]
    no_build: bool,
    #[command(flatten)]
    options: ViewOptionArgs,
    #[command(flatten)]
    run: ViewRunArgs,
}

pub(super) fn run_test(ui: &Ui, workspace: &Workspace, args: &TestArgs) -> Result<()> {
    let request = TestRequest {
        case_names: args.case_names.clone(),
        overrides: CaseSettings {
            budget_bytes: args.run.get_budget_bytes(),
            unix_seconds: args.run.parse_time(workspace.get_clock())?,
            options: args.options.parse_options()?,
        },
        mode: if args.update { TestMode::Update } else { TestMode::Compare },
        build_policy: if args.no_build { BuildPolicy::UseExisting } else { BuildPolicy::Rebuild },
    };
    let report = run_plugin_test(workspace, &request)?;
    let action = if args.update { "wrote" } else { "matches" };
    let case_count = report.cases.len();
    let mut failed_paths = Vec::new();
    for case in report.cases {
        let expected_path = case.expected_path.display().to_string();
        match case.result {
            Ok(output) => ui.print_line(&format!(
                "ok: {} {action} {expected_path} and is deterministic\nfuel: {}\nmemory: {} KiB",
                report.plugin_name,
                output.fuel_used,
                output.memory_bytes / KIB
            ))?,
            Err(error) if case_count == 1 => return Err(error),
            Err(error) => {
                ui.print_error(&error);
                failed_paths.push(expected_path);
            }
        }
    }
    if failed_paths.is_empty() {
        return Ok(());
    }
    Err(Error::new(format!(
        "{} of {case_count} cases failed: {}",
        failed_paths.len(),
        failed_paths.join(", ")
    )))
}
