//! Adds a repo to the hub, and creates the instruction files of a direction.

use std::path::{Path, PathBuf};

use super::gate::instruction_files::{AGENTS_FILE, CLAUDE_FILE, check_instruction_files_match};
use super::workspace::Workspace;
use super::write::operation::{SubmitResult, apply_or_enqueue};
use crate::model::charter::{CharterTemplate, DIRECTION_SECTIONS, has_direction_sections};
use crate::model::names::WorkstreamId;
use crate::store::outbox::HubOperation;
use crate::util::diagnostics::Code;
use crate::util::error::{Context, Result};
use crate::util::fs::{create_symlink, format_write_error, has_directory_entry};

const AGENTS_MD_TEMPLATE: &str = "\
# Working in this repo

This repo is a direction: its state is in the director ledger, not in status files.

- If no Director state was given to you at the start, run `director open` and follow it.
- Act on your mail, then run `director ack ID`.
- Put a question for the owner in the ledger: `director emit --type open-item --risk escalate`.
- Before you stop, hand off: `director emit --type handoff --stage STAGE --next ACTION`.
";

#[derive(Debug)]
pub(crate) struct AdoptResult {
    pub(crate) workstream_id: WorkstreamId,
    pub(crate) charter_path: PathBuf,
    pub(crate) submit_result: SubmitResult,
    /// Names of new files in the repo, each with its target if it is a symlink.
    pub(crate) created_files: Vec<String>,
    /// The sections of a direction, if an existing charter lacks them.
    pub(crate) missing_sections: Option<&'static str>,
}

/// Adopts the repo of `workspace`.
pub(crate) fn adopt_repo(workspace: &Workspace, template: CharterTemplate) -> Result<AdoptResult> {
    let identity = &workspace.require_checkout()?.identity;
    let hub = workspace.get_hub();
    let is_direction = template == CharterTemplate::Direction;
    let operation = HubOperation::AdoptRepo { identity: identity.clone(), is_direction };
    let mut result = AdoptResult {
        workstream_id: identity.workstream_id.clone(),
        charter_path: hub.get_charter_path(&identity.project_key),
        submit_result: apply_or_enqueue(workspace, &operation)?,
        created_files: Vec::new(),
        missing_sections: None,
    };
    if !is_direction {
        return Ok(result);
    }
    result.created_files = create_instruction_files(&identity.worktree_root)?;
    if let Some(charter) = hub.read_charter(&identity.project_key)?
        && !has_direction_sections(&charter)
    {
        result.missing_sections = Some(DIRECTION_SECTIONS);
    }
    if let Err(error) = check_instruction_files_match(&identity.worktree_root) {
        workspace.get_diagnostics().add_warning(Code::Gate, &error);
    }
    Ok(result)
}

/// Creates whichever of `AGENTS.md` and `CLAUDE.md` is missing, so that one is a symlink to the other.
fn create_instruction_files(worktree_root: &Path) -> Result<Vec<String>> {
    let agents_path = worktree_root.join(AGENTS_FILE);
    let claude_path = worktree_root.join(CLAUDE_FILE);
    let mut created_files = Vec::new();
    if !has_directory_entry(&agents_path) {
        if claude_path.exists() {
            // The existing file has the repo's instructions, and a copy of it would diverge.
            create_symlink(Path::new(CLAUDE_FILE), &agents_path)
                .with_context(|| format_write_error(&agents_path))?;
            created_files.push(format!("{AGENTS_FILE} -> {CLAUDE_FILE}"));
        } else {
            std::fs::write(&agents_path, AGENTS_MD_TEMPLATE)
                .with_context(|| format_write_error(&agents_path))?;
            created_files.push(AGENTS_FILE.to_owned());
        }
    }
    if !has_directory_entry(&claude_path) {
        create_symlink(Path::new(AGENTS_FILE), &claude_path)
            .with_context(|| format_write_error(&claude_path))?;
        created_files.push(format!("{CLAUDE_FILE} -> {AGENTS_FILE}"));
    }
    Ok(created_files)
}
