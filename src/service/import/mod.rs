//! Imports the records of other tools as events.
//!
//! A reader turns a source into records, and the plan compares them with what earlier imports recorded.

mod adr;
mod beads;
pub(super) mod duplicates;
mod events;
mod history;
mod json_lines;
mod memory;
mod moves;
mod plan;
mod record;
pub(crate) mod report;
mod source;

use std::path::Path;

use self::history::load_import_history;
use self::moves::transfer_moved_histories;
use self::plan::build_import_plan;
use self::record::SourceContents;
use self::report::ImportReport;
use self::source::ImportSource;
use super::query::resolve::resolve_project;
use super::workspace::Workspace;
use super::write::bulk::{append_in_bulk, open_ledger_with_pending_writes};
use crate::model::names::ProjectKey;
use crate::store::ledger::Ledger;
use crate::util::error::{Error, Result};
use crate::util::secrets::SecretPolicy;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ImportFormat {
    Adr,
    Beads,
    Memory,
}

#[derive(Debug)]
pub(crate) struct ImportRequest<'a> {
    pub(crate) project: Option<&'a str>,
    pub(crate) format: ImportFormat,
    /// Absolute, or relative to the working directory.
    pub(crate) path: &'a Path,
    pub(crate) is_dry_run: bool,
    pub(crate) secret_policy: SecretPolicy,
}

#[derive(Debug)]
pub(crate) struct ImportResult {
    pub(crate) project_key: ProjectKey,
    pub(crate) report: ImportReport,
    /// Whether the events are in the outbox instead of the hub.
    pub(crate) is_pending: bool,
}

pub(crate) fn import_source(workspace: &Workspace, request: &ImportRequest) -> Result<ImportResult> {
    let project_key = resolve_project(workspace, request.project)?;
    let source = ImportSource::locate(workspace, &project_key, request.path)?;
    let SourceContents { records, mut report } = match request.format {
        ImportFormat::Adr => adr::read_decision_records(workspace, &source)?,
        ImportFormat::Beads => beads::read_issues(workspace, &source)?,
        ImportFormat::Memory => memory::read_entities(workspace, &source)?,
    };
    if records.is_empty() {
        ensure_source_has_format(request, &report)?;
        return Ok(ImportResult { project_key, report, is_pending: false });
    }

    let mut build_events = |ledger: &Ledger| {
        let mut history = load_import_history(ledger)?;
        // The id of a beads issue does not depend on its file, and two issues can have the same text.
        if request.format != ImportFormat::Beads {
            transfer_moved_histories(&mut history, &records, &source);
        }
        build_import_plan(&records, &history, request.secret_policy, &mut report, workspace.get_diagnostics())
    };
    let mut is_pending = false;
    if request.is_dry_run {
        build_events(&open_ledger_with_pending_writes(workspace, &project_key)?)?;
    } else {
        is_pending = append_in_bulk(workspace, &project_key, build_events)?;
    }
    Ok(ImportResult { project_key, report, is_pending })
}

/// For a source without records. An empty export is valid, but a wrong file or directory is an error.
fn ensure_source_has_format(request: &ImportRequest, report: &ImportReport) -> Result<()> {
    let first_problem = report.list_problems().first();
    if first_problem.is_none() && request.format != ImportFormat::Adr {
        return Ok(());
    }
    let (record_name, hint) = match request.format {
        ImportFormat::Adr => ("decision record", "name a directory of Markdown records, such as docs/adr"),
        ImportFormat::Beads => (
            "beads issue",
            "name .beads/issues.jsonl or the output of `bd export`, which have one JSON object per line",
        ),
        ImportFormat::Memory => {
            ("entity", "name the memory server's memory.jsonl, which has one JSON object per line")
        }
    };
    let mut message = format!("{} has no valid {record_name}", request.path.display());
    if let Some(problem) = first_problem {
        message.push_str(&format!(": {problem}"));
    }
    Err(Error::new(message).with_hint(hint))
}
