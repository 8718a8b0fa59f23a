//! Checks the config, the hub's files, and the results of background work.

use itertools::Itertools;
use jiff::SignedDuration;

use super::finding::{FindingCollector, Severity};
use crate::model::charter_merge::has_conflict_markers;
use crate::model::event_id::EventId;
use crate::model::names::ProjectKey;
use crate::service::repair::get_synced_byte_count;
use crate::service::snapshot::{HubSnapshot, ProjectLedger};
use crate::service::sync::get_sync_warnings;
use crate::service::workspace::{OutboxScope, Workspace};
use crate::store::health::list_hook_failures;
use crate::store::hub::Hub;
use crate::store::ledger::{Ledger, SortOrder};
use crate::store::notifications::list_pending_notifications;
use crate::util::diagnostics::Code;
use crate::util::error::{Error, Result};
use crate::util::fs::get_parent_directory;
use crate::util::text::format_age;

const FAILURE_WINDOW: SignedDuration = SignedDuration::from_hours(3 * 24);
const MAX_LISTED_FUTURE_IDS: usize = 5;

pub(super) fn check_hub(workspace: &Workspace, snapshot: &HubSnapshot, findings: &mut FindingCollector) {
    findings.run_check("config", |_| check_config(workspace));
    findings.run_check("hub", |findings| check_hub_writable(workspace.get_hub(), findings));
    findings.run_check("logs", |findings| check_logs(workspace, snapshot, findings));
    findings.set_category("pending");
    check_pending_writes(workspace, findings);
    findings.set_category("hooks");
    check_hook_failures(workspace, findings);
    findings.set_category("notify");
    check_notifications(workspace.get_hub(), findings);
    findings.set_category("sync");
    check_sync(workspace, findings);
}

fn check_config(workspace: &Workspace) -> Result<()> {
    workspace.load_config()?;
    Ok(())
}

fn check_hub_writable(hub: &Hub, findings: &mut FindingCollector) -> Result<()> {
    let root = hub.get_root();
    let mut directories =
        vec![hub.get_fleet_directory(), hub.get_health_directory(), hub.get_projects_directory()];
    directories.retain(|directory| directory.exists());
    // A hub that does not exist yet will be created in its nearest existing ancestor.
    let existing_ancestor = root.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(root);
    directories.push(existing_ancestor.to_owned());
    for directory in directories {
        if let Err(error) = tempfile::tempfile_in(&directory) {
            let message = format!("{} is not writable ({})", directory.display(), error.kind());
            let hint = "outside a sandbox, correct its owner and mode, or set DIRECTOR_HUB";
            return Err(Error::new(message).with_hint(hint));
        }
    }
    findings.add(Severity::Ok, format!("{} is writable", root.display()));
    Ok(())
}

fn check_logs(workspace: &Workspace, snapshot: &HubSnapshot, findings: &mut FindingCollector) -> Result<()> {
    let initial_finding_count = findings.count_findings();
    let projects = snapshot.get_ledgers_with_archived()?;
    for project in &projects {
        check_skipped_lines(&project.ledger, findings);
        check_future_ids(workspace, project, findings)?;
        check_charter(workspace, snapshot, &project.project_key, findings);
    }
    for diagnostic in workspace.get_diagnostics().list() {
        if diagnostic.code == Code::Read {
            findings.add_diagnostic(&diagnostic);
        }
    }
    if findings.count_findings() == initial_finding_count {
        findings.add(Severity::Ok, format!("{} project(s) read without errors", projects.len()));
    }
    Ok(())
}

fn check_charter(
    workspace: &Workspace,
    snapshot: &HubSnapshot,
    project_key: &ProjectKey,
    findings: &mut FindingCollector,
) {
    // Adds a diagnostic if the charter is unreadable.
    let charter = snapshot.get_charter(project_key).unwrap_or_default();
    // In a connected hub, sync reports the conflict.
    if has_conflict_markers(&charter) && !workspace.get_sync_store().is_connected() {
        let path = workspace.get_hub().get_charter_path(project_key);
        let message = format!("{} has a conflict, with both texts kept; edit it", path.display());
        findings.add(Severity::Warning, message);
    }
}

fn check_skipped_lines(ledger: &Ledger, findings: &mut FindingCollector) {
    let summary = ledger.get_summary();
    // A line that is not repairable is valid, and needs a later version of director.
    let severity = if summary.has_repairable_lines() { Severity::Failure } else { Severity::Warning };
    for notice in summary.describe_skipped_lines(ledger.get_log_path()) {
        findings.add(severity, notice.format_with_hints());
    }
}

fn check_future_ids(
    workspace: &Workspace,
    project: &ProjectLedger,
    findings: &mut FindingCollector,
) -> Result<()> {
    let threshold = EventId::get_future_threshold(workspace.get_clock().get_time());
    let rows = project.ledger.read_page(Some(threshold), SortOrder::OldestFirst, MAX_LISTED_FUTURE_IDS)?;
    if rows.is_empty() {
        return Ok(());
    }
    let synced_byte_count = get_synced_byte_count(workspace, &project.project_key);
    let hint = if rows.iter().all(|row| row.line_offset < synced_byte_count) {
        "`director repair` cannot change ids that are synced"
    } else {
        "run `director repair`"
    };
    let ids = rows.iter().map(|row| row.id).join(", ");
    let message = format!(
        "{} has ids with future timestamps, such as {ids}. Check the clock; {hint}",
        project.project_key
    );
    findings.add(Severity::Warning, message);
    Ok(())
}

fn check_pending_writes(workspace: &Workspace, findings: &mut FindingCollector) {
    let contents = workspace.get_outbox_for_scope(OutboxScope::Fleet).read_contents();
    let pending_counts = contents.pending_operations.iter().map(|pending| &pending.root).counts();
    for (root, pending_count) in pending_counts.into_iter().sorted() {
        let message = format!(
            "{pending_count} write(s) made in {} are pending; run `director status` there, outside a sandbox",
            root.display()
        );
        findings.add(Severity::Warning, message);
    }
    let ignored_counts = contents.ignored_paths.iter().map(|path| get_parent_directory(path)).counts();
    for (directory, ignored_count) in ignored_counts.into_iter().sorted() {
        let message = format!(
            "{ignored_count} file(s) in {} were not made there for this hub, and are ignored; read and remove them",
            directory.display()
        );
        findings.add(Severity::Warning, message);
    }
    for error in contents.directory_errors {
        findings.add(Severity::Warning, error.format_with_hints());
    }
}

fn check_hook_failures(workspace: &Workspace, findings: &mut FindingCollector) {
    let hub = workspace.get_hub();
    let clock = workspace.get_clock();
    let failures = list_hook_failures(hub, workspace.get_directories(), clock.get_time() - FAILURE_WINDOW);
    let Some(last_failure) = failures.last() else {
        return;
    };
    let message = format!(
        "{} recent failure(s), listed in {}. The last, {}, was {}: {}",
        failures.len(),
        hub.get_hook_log_path().display(),
        format_age(clock.get_age_seconds(last_failure.time)),
        last_failure.hook_name,
        last_failure.detail
    );
    findings.add(Severity::Warning, message);
}

fn check_notifications(hub: &Hub, findings: &mut FindingCollector) {
    for notification in list_pending_notifications(hub) {
        if notification.failure_count > 0 {
            let message = format!(
                "{} is undelivered after {} attempt(s), and will be retried: {}. Check [notify] in config.toml",
                notification.event_id, notification.failure_count, notification.last_error
            );
            findings.add(Severity::Warning, message);
        }
    }
}

fn check_sync(workspace: &Workspace, findings: &mut FindingCollector) {
    let warnings = get_sync_warnings(workspace);
    if warnings.is_empty() && workspace.get_sync_store().is_connected() {
        findings.add(Severity::Ok, "connected");
    }
    for warning in warnings {
        findings.add(Severity::Warning, warning.format_with_hints());
    }
}
