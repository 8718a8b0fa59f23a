//! Operations that wait because the hub was read-only.
//!
//! Each has two copies, since either can be deleted: one in the worktree's `.director/pending/`, and one
//! in a temporary directory, where every process of the user finds it. The hub records which operations
//! were delivered, so a copy that reappears is never applied again.

mod directory;
mod file;
mod operation;
mod receipts;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use self::directory::OutboxDirectory;
use self::file::{CopyLocations, PendingFile, parse_file_id, read_pending_file, write_pending_file};
pub(crate) use self::operation::HubOperation;
use super::hub::Hub;
use crate::model::event::serialize_events;
use crate::model::event_id::EventId;
use crate::model::names::ProjectKey;
use crate::util::diagnostics::Code;
use crate::util::error::{Context, Error, Result};
use crate::util::lock::FileLock;

/// Terminated log lines that are not in the hub yet.
pub(crate) type PendingLines = BTreeMap<ProjectKey, Vec<u8>>;

/// The files that contain one operation.
#[derive(Debug)]
pub(crate) struct OperationCopies {
    id: EventId,
    /// The directories that have a copy, or may have one.
    directories: BTreeSet<OutboxDirectory>,
}

impl OperationCopies {
    /// Stops at the first failure. The temporary copy is last, so that a later process can still find the others.
    pub(crate) fn remove_files(&self) -> Result<()> {
        for directory in &self.directories {
            directory.remove_file(self.id)?;
        }
        Ok(())
    }
}

#[derive(Debug)]
pub(crate) struct PendingOperation {
    pub(crate) operation: HubOperation,
    /// The worktree, or the directory outside git, in which the operation was made.
    pub(crate) root: PathBuf,
    pub(crate) written_at: SystemTime,
    pub(crate) copies: OperationCopies,
}

#[derive(Debug, Default)]
pub(crate) struct OutboxContents {
    /// Oldest first. An event that a pending redaction names has no text.
    pub(crate) pending_operations: Vec<PendingOperation>,
    /// Files of operations that are already in the hub.
    pub(crate) delivered_copies: Vec<OperationCopies>,
    /// Files that director did not write where they are, and that are no copy of a known operation.
    pub(crate) ignored_paths: Vec<PathBuf>,
    /// An error for each directory that is refused or cannot be listed.
    pub(crate) directory_errors: Vec<Error>,
}

impl OutboxContents {
    /// A project that has been adopted but has no events gets an empty entry.
    pub(crate) fn serialize_pending_lines(&self) -> Result<PendingLines> {
        let mut pending_lines = PendingLines::new();
        for pending in &self.pending_operations {
            match &pending.operation {
                HubOperation::AppendEvents { project_key, events, .. } => {
                    pending_lines.entry(project_key.clone()).or_default().extend(serialize_events(events)?);
                }
                HubOperation::AdoptRepo { identity, .. } => {
                    pending_lines.entry(identity.project_key.clone()).or_default();
                }
                _ => {}
            }
        }
        Ok(pending_lines)
    }

    /// Keeps redacted text out of the log and out of notifications, even between two deliveries.
    fn apply_pending_redactions(&mut self) {
        let mut redacted_ids = BTreeSet::new();
        for pending in &self.pending_operations {
            redacted_ids.extend(pending.operation.list_redaction_targets());
        }
        for pending in &mut self.pending_operations {
            pending.operation.redact_events(&redacted_ids);
        }
    }
}

#[derive(Debug)]
pub(crate) struct Outbox<'a> {
    hub: &'a Hub,
    worktree_directory: OutboxDirectory,
    /// Read, but not written.
    other_worktree_directories: BTreeSet<OutboxDirectory>,
    /// In order of preference.
    temp_directories: Vec<OutboxDirectory>,
}

impl<'a> Outbox<'a> {
    /// `root` is the root of a worktree, or a working directory outside git.
    pub(crate) fn new(hub: &'a Hub, root: &Path, temp_roots: &[PathBuf]) -> Self {
        Self {
            hub,
            worktree_directory: OutboxDirectory::in_worktree(root),
            other_worktree_directories: BTreeSet::new(),
            temp_directories: temp_roots.iter().map(|root| OutboxDirectory::in_temp(root, hub)).collect(),
        }
    }

    /// Makes reads include the files in the worktree at `root`.
    pub(crate) fn add_worktree(&mut self, root: &Path) {
        let directory = OutboxDirectory::in_worktree(root);
        if directory != self.worktree_directory {
            self.other_worktree_directories.insert(directory);
        }
    }

    /// Excludes the other writers in this worktree.
    pub(crate) fn acquire_lock(&self, timeout: Duration) -> Result<FileLock> {
        self.worktree_directory.acquire_lock(timeout)
    }

    /// Excludes every other process that delivers operations to this hub.
    pub(crate) fn acquire_delivery_lock(&self, timeout: Duration) -> Result<FileLock> {
        FileLock::acquire(&self.hub.get_receipt_directory().join(".lock"), timeout)
    }

    /// Fails without the worktree's copy, since a sandbox may have a temporary directory of its own.
    pub(crate) fn enqueue_operation(&self, operation: &HubOperation) -> Result<()> {
        let last_id = self.read_contents().pending_operations.last().map(|pending| pending.copies.id);
        let id = EventId::generate_above(self.hub.get_clock().get_time(), last_id);
        let locations = CopyLocations::new(&self.worktree_directory, &self.temp_directories);
        write_pending_file(self.hub, &self.worktree_directory, id, operation, &locations)
            .context("nothing was recorded")?;

        let mut last_error = None;
        for directory in &self.temp_directories {
            match write_pending_file(self.hub, directory, id, operation, &locations) {
                Ok(()) => return Ok(()),
                Err(error) => last_error = Some(error),
            }
        }
        if let Some(error) = last_error {
            let path = self.worktree_directory.get_path().display();
            let error = error.with_context(format!("the only copy of this pending write is in {path}"));
            let error = error.with_hint("do not clean or remove that directory in this tool call");
            self.hub.get_diagnostics().add_warning(Code::PendingWrites, &error);
        }
        Ok(())
    }

    /// Records that the hub has the operation of `copies`.
    pub(crate) fn record_delivery(&self, copies: &OperationCopies) -> Result<()> {
        receipts::record_receipt(self.hub, copies.id)
    }

    pub(crate) fn read_pending_lines(&self) -> Result<PendingLines> {
        self.read_contents().serialize_pending_lines()
    }

    pub(crate) fn read_contents(&self) -> OutboxContents {
        let mut contents = OutboxContents::default();
        let mut directories_by_id: BTreeMap<EventId, BTreeSet<OutboxDirectory>> = BTreeMap::new();
        for directory in self.iter_directories() {
            let paths = directory.list_files().unwrap_or_else(|error| {
                contents.directory_errors.push(error);
                Vec::new()
            });
            for path in paths {
                if let Some(id) = parse_file_id(&path) {
                    directories_by_id.entry(id).or_default().insert(directory.clone());
                } else {
                    contents.ignored_paths.push(path);
                }
            }
        }
        for (id, directories) in directories_by_id {
            self.classify_copies(OperationCopies { id, directories }, &mut contents);
        }
        contents.apply_pending_redactions();
        contents
    }

    fn iter_directories(&self) -> impl Iterator<Item = &OutboxDirectory> {
        std::iter::once(&self.worktree_directory)
            .chain(&self.other_worktree_directories)
            .chain(&self.temp_directories)
    }

    /// Adds `copies` to the list of `contents` that matches their state.
    fn classify_copies(&self, mut copies: OperationCopies, contents: &mut OutboxContents) {
        let file = self.read_first_valid_file(&copies);
        if let Some(file) = &file {
            copies.directories.extend(file.locations.list_directories(self.hub));
        }
        // Checked after the read, since a concurrent delivery writes the receipt before it removes the files.
        if receipts::has_receipt(self.hub, copies.id) {
            contents.delivered_copies.push(copies);
        } else if let Some(PendingFile { operation, locations, written_at }) = file {
            let root = locations.get_root();
            contents.pending_operations.push(PendingOperation { operation, root, written_at, copies });
        } else {
            for directory in &copies.directories {
                contents.ignored_paths.push(directory.get_file_path(copies.id));
            }
        }
    }

    fn read_first_valid_file(&self, copies: &OperationCopies) -> Option<PendingFile> {
        for directory in &copies.directories {
            let result = read_pending_file(self.hub, directory, copies.id);
            if let Some(file) = self.hub.get_diagnostics().ignore_failure(result) {
                return Some(file);
            }
        }
        None
    }
}
