//! Checks that each client that director is installed for would get a digest.

use std::path::Path;

use super::finding::{Finding, FindingCollector, Severity};
use super::smoke_test::run_smoke_test;
use crate::agent::client::inspection::Inspection;
use crate::agent::client::{AgentClient, list_clients};
use crate::agent::hook::DISABLE_VARIABLE;
use crate::agent::install::paths::InstallPaths;
use crate::agent::install::receipts::InstallRecords;
use crate::agent::install::target::InstallTarget;
use crate::service::workspace::Workspace;
use crate::util::diagnostics::Diagnostics;
use crate::util::env::{is_env_flag_set, is_flag_value_true};
use crate::util::error::{Error, Result, WithHint};
use crate::util::threads::map_in_threads;

/// Returns at least one finding for each client that director is or was installed for, and none for the others.
pub(super) fn check_clients(workspace: &Workspace, records: &InstallRecords) -> Vec<Finding> {
    let paths = InstallPaths::from_env(workspace.get_directories());
    let findings_by_client = map_in_threads(list_clients(), |&client| {
        let target = resolve_target(client, &paths, records);
        let mut findings = FindingCollector::default();
        findings.run_check(client.get_display_name(), |findings| {
            check_client(workspace, &target, records, findings)
        });
        findings.into_findings()
    });
    findings_by_client.into_iter().flatten().collect()
}

/// Prefers the client's default settings file, and falls back to one that the user chose.
fn resolve_target(
    client: &'static dyn AgentClient,
    paths: &InstallPaths,
    records: &InstallRecords,
) -> InstallTarget {
    let target = InstallTarget::new(client, paths);
    if target.has_managed_hooks() {
        return target;
    }
    for (settings_path, record) in records {
        if record.client_name == client.get_display_name() && record.is_custom_path {
            return target.with_settings_path(settings_path.clone());
        }
    }
    target
}

fn check_client(
    workspace: &Workspace,
    target: &InstallTarget,
    records: &InstallRecords,
    findings: &mut FindingCollector,
) -> Result<()> {
    if target.has_managed_hooks() {
        return check_installation(workspace, target, findings);
    }
    for (settings_path, record) in records {
        if record.client_name == target.client.get_display_name() {
            return Err(create_missing_hooks_error(target, settings_path));
        }
    }
    Ok(())
}

fn create_missing_hooks_error(target: &InstallTarget, recorded_path: &Path) -> Error {
    let expected_path = target.settings_path.display();
    let hint = target.format_install_hint();
    if recorded_path == target.settings_path {
        return Error::new(format!("director's hooks are missing from {expected_path}")).with_hint(hint);
    }
    let client_name = target.client.get_display_name();
    let message = format!(
        "{client_name} reads {expected_path}, but director was installed in {}",
        recorded_path.display()
    );
    Error::new(message).with_hint(format!("if its config directory has moved, {hint}"))
}

fn check_installation(
    workspace: &Workspace,
    target: &InstallTarget,
    findings: &mut FindingCollector,
) -> Result<()> {
    let hint = target.format_install_hint();
    let managed_files = target.client.generate_managed_files(target);
    if let Some(file) = managed_files.iter().find(|file| !file.is_up_to_date()) {
        let message = format!("{} is missing or differs from this version's; {hint}", file.path.display());
        findings.add(Severity::Warning, message);
    }

    let worktree_root = workspace.get_checkout().map(|checkout| checkout.worktree.root.as_path());
    let problems = Diagnostics::default();
    let inspection = target.client.inspect_installation(target, worktree_root, &problems);
    for problem in problems.list() {
        findings.add_diagnostic(&problem);
    }
    let inspection = inspection?;
    if are_hooks_disabled(&inspection) {
        return Err(
            Error::new(format!("{DISABLE_VARIABLE} is set, so the hooks do nothing")).with_hint("unset it")
        );
    }

    run_smoke_test(workspace, target.client, &inspection).with_hint(&hint)?;
    let hook_count = inspection.hook_commands.len();
    findings.add(Severity::Ok, format!("{hook_count} hook(s) ran and passed the test"));
    Ok(())
}

/// The client's settings override this process's environment.
fn are_hooks_disabled(inspection: &Inspection) -> bool {
    match inspection.environment.get(DISABLE_VARIABLE) {
        Some(value) => is_flag_value_true(value),
        None => is_env_flag_set(DISABLE_VARIABLE),
    }
}
