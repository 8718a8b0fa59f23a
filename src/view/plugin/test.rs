//! `plugin test`: builds a plugin and runs its cases, independently of the user's config and hub.

use std::path::{Path, PathBuf};

use jiff::tz::TimeZone;

use super::build::{find_artifact, rebuild_artifact};
use super::diff::format_unified_diff;
use super::fixture::verify_with_fixture;
use super::test_case::{CaseSettings, MAX_FIXTURE_BYTES, TEST_DIRECTORY, TestCase, select_cases};
use crate::config::dirs::AppDirectories;
use crate::service::workspace::Workspace;
use crate::util::error::{Context, Error, Result, WithHint};
use crate::util::fs::{read_text, write_atomic_durable};
use crate::view::catalog::View;
use crate::view::renderer::RenderOutput;

/// Selects what happens to each case's `expected.txt`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TestMode {
    Compare,
    Update,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BuildPolicy {
    Rebuild,
    UseExisting,
}

#[derive(Debug)]
pub(crate) struct TestRequest {
    /// Empty selects every case.
    pub(crate) case_names: Vec<String>,
    pub(crate) overrides: CaseSettings,
    pub(crate) mode: TestMode,
    pub(crate) build_policy: BuildPolicy,
}

#[derive(Debug)]
pub(crate) struct TestReport {
    pub(crate) plugin_name: String,
    pub(crate) cases: Vec<CaseResult>,
}

#[derive(Debug)]
pub(crate) struct CaseResult {
    /// Relative to the plugin's directory.
    pub(crate) expected_path: PathBuf,
    pub(crate) result: Result<RenderOutput>,
}

/// Tests the plugin in the working directory. A case that fails does not stop the others.
pub(crate) fn run_plugin_test(workspace: &Workspace, request: &TestRequest) -> Result<TestReport> {
    let directory = workspace.get_working_directory();
    let cases = select_cases(directory, &request.case_names)?;
    let artifact_path = match request.build_policy {
        BuildPolicy::Rebuild => rebuild_artifact(workspace)?,
        BuildPolicy::UseExisting => find_artifact(directory)?,
    };
    let temp_directory = tempfile::tempdir().context("cannot create a temporary directory")?;
    let test_workspace = open_isolated_workspace(workspace, temp_directory.path())?;
    let mut view = View::from_file(&test_workspace, &artifact_path)?;
    view.time_zone = Some(TimeZone::UTC);

    let mut results = Vec::new();
    for case in cases {
        let result = run_case(&test_workspace, directory, &view, &case, request);
        results.push(CaseResult { expected_path: case.get_expected_path(), result });
    }
    Ok(TestReport { plugin_name: view.name, cases: results })
}

/// The config directory is the plugin's `test/`, which can set limits and contain the views that it composes.
fn open_isolated_workspace(workspace: &Workspace, empty_directory: &Path) -> Result<Workspace> {
    let directories = AppDirectories {
        config_directory: workspace.get_working_directory().join(TEST_DIRECTORY),
        hub_directory: empty_directory.to_owned(),
        ..workspace.get_directories().clone()
    };
    Workspace::open(
        directories,
        &empty_directory.canonicalize()?,
        workspace.get_lock_timeout(),
        workspace.get_clock(),
        workspace.get_diagnostics().clone(),
    )
}

fn run_case(
    test_workspace: &Workspace,
    plugin_directory: &Path,
    view: &View,
    case: &TestCase,
    request: &TestRequest,
) -> Result<RenderOutput> {
    let settings = case.read_settings(&request.overrides)?;
    let fixture = case.read_fixture(&settings)?;
    let mut view = view.clone();
    view.options.extend(settings.options);
    let output = verify_with_fixture(test_workspace, &view, &fixture)?;
    let expected_path = case.get_expected_path();
    match request.mode {
        TestMode::Compare => {
            compare_with_expected_output(&view, &output.text, plugin_directory, &expected_path)?
        }
        TestMode::Update => {
            write_atomic_durable(&plugin_directory.join(expected_path), output.text.as_bytes())?
        }
    }
    Ok(output)
}

fn compare_with_expected_output(
    view: &View,
    actual: &str,
    plugin_directory: &Path,
    expected_path: &Path,
) -> Result<()> {
    let expected_label = expected_path.display().to_string();
    let expected = read_text(&plugin_directory.join(expected_path), MAX_FIXTURE_BYTES)?
        .with_context(|| format!("{expected_label} does not exist"))
        .with_hint("`director plugin test --update` creates the file")?;
    // Editors add or remove the last line ending.
    let expected = format!("{}\n", expected.trim_end());
    let actual = format!("{}\n", actual.trim_end());
    if actual == expected {
        return Ok(());
    }
    let diff = format_unified_diff(&expected_label, &expected, "actual", &actual);
    let message = format!("the output of {} differs from {expected_label}\n{}", view.name, diff.trim_end());
    Err(Error::new(message).with_hint("if the actual output is correct, run `director plugin test --update`"))
}
