//! Finds what would keep the project's state from an agent or harm the hub, and names each fix.

mod binary;
mod clients;
mod finding;
mod hub;
mod repo;
mod secrets;
mod smoke_test;

use std::sync::Arc;

use self::finding::FindingCollector;
pub(crate) use self::finding::{Finding, Severity};
use crate::agent::install::receipts::{InstallRecords, load_install_records};
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::util::error::Error;
use crate::util::threads::join_threads;

/// The findings include the workspace's warnings and errors, so a front end need not report those again.
pub(crate) fn run_checks(workspace: &Workspace) -> Vec<Finding> {
    let snapshot = HubSnapshot::open(workspace);
    // Loaded first, since the check of the hub reports the diagnostics of this read.
    let install_records = load_install_records(workspace.get_directories(), workspace.get_diagnostics());
    // The checks of the clients mostly wait for child processes.
    let (mut findings, hub_findings) =
        join_threads(|| check_installation(workspace, &install_records), || check_data(workspace, &snapshot));
    findings.extend(hub_findings);
    findings
}

fn check_installation(workspace: &Workspace, install_records: &InstallRecords) -> Vec<Finding> {
    let mut findings = clients::check_clients(workspace, install_records);
    let mut binary_findings = FindingCollector::default();
    binary_findings.run_check("binary", |binary_findings| {
        if findings.is_empty() {
            return Err(
                Error::new("director is not installed for any client").with_hint("run `director install`")
            );
        }
        binary::check_binary(workspace, binary_findings)
    });
    findings.extend(binary_findings.into_findings());
    findings
}

fn check_data(workspace: &Workspace, snapshot: &Arc<HubSnapshot>) -> Vec<Finding> {
    let mut findings = FindingCollector::default();
    hub::check_hub(workspace, snapshot, &mut findings);
    findings.run_check("secrets", |findings| secrets::check_secrets(snapshot, findings));
    findings.run_check("this repo", |findings| repo::check_repo(workspace, snapshot, findings));
    findings.into_findings()
}
