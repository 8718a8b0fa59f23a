//! Finds credentials that another writer, or an edit by hand, has put in the hub.

use super::finding::{FindingCollector, Severity};
use crate::model::event_text::detect_secret_in_line;
use crate::model::names::ProjectKey;
use crate::model::row::{EventRow, RowFlags};
use crate::service::snapshot::{HubSnapshot, ProjectLedger};
use crate::store::hub::Hub;
use crate::store::ledger::RowFilter;
use crate::store::secret_scan::{count_scanned_bytes, record_clean_scan};
use crate::util::error::Result;
use crate::util::secrets::detect_secret_in_text;

pub(super) fn check_secrets(snapshot: &HubSnapshot, findings: &mut FindingCollector) -> Result<()> {
    // The check of the logs reports a hub that cannot be read.
    let Some(projects) =
        snapshot.get_hub().get_diagnostics().ignore_failure(snapshot.get_ledgers_with_archived())
    else {
        return Ok(());
    };
    for project in projects {
        check_charter(snapshot, &project.project_key, findings);
        check_events(snapshot.get_hub(), &project, findings)?;
    }
    Ok(())
}

fn check_charter(snapshot: &HubSnapshot, project_key: &ProjectKey, findings: &mut FindingCollector) {
    if let Some(charter) = snapshot.get_charter(project_key)
        && let Some(description) = detect_secret_in_text(&charter)
    {
        let path = snapshot.get_hub().get_charter_path(project_key);
        let message = format!(
            "the charter of {project_key} contains {description}; rotate it, and remove it from {}",
            path.display()
        );
        findings.add(Severity::Warning, message);
    }
}

fn check_events(hub: &Hub, project: &ProjectLedger, findings: &mut FindingCollector) -> Result<()> {
    let ProjectLedger { project_key, ledger } = project;
    let scanned_byte_count = count_scanned_bytes(hub, project_key, ledger)?;
    let rows = ledger.list_rows(RowFilter::default(), None, |row| row.line_offset >= scanned_byte_count)?;
    let secrets = ledger.filter_map_events(&rows, is_unredacted_with_secret, |folded_event| {
        if folded_event.event.is_secret_allowed() {
            return Ok(None);
        }
        let description = detect_secret_in_line(&ledger.read_line(&folded_event.row)?);
        Ok(description.map(|description| (folded_event.row.id, description)))
    })?;
    if secrets.is_empty() && !rows.is_empty() {
        hub.get_diagnostics().ignore_failure(record_clean_scan(hub, project_key, ledger));
    }
    for (id, description) in secrets {
        let message = format!(
            "event {id} of {project_key} contains {description}; rotate it, and run `director redact {id} --project {project_key}`"
        );
        findings.add(Severity::Warning, message);
    }
    Ok(())
}

fn is_unredacted_with_secret(row: &EventRow, line: &[u8]) -> bool {
    !row.has_flag(RowFlags::IS_REDACTED) && detect_secret_in_line(line).is_some()
}
