//! One attempt at a sync, against one head of the remote.

use std::collections::BTreeMap;

use super::charters::{sync_charter, update_merge_bases};
use super::events::sync_events;
use super::merged_projects::{forward_merged_events, list_projects_in_sync_order, sync_forwarded_events};
use super::mirror::{FileContentsByPath, MirrorRepo};
use super::projects::{DirectoryMapping, map_remote_directories, stage_origins};
use super::purge::drop_mirror_history;
use super::withheld::mask_outgoing_metadata;
use super::workstreams::sync_activity;
use crate::model::names::ProjectKey;
use crate::service::workspace::Workspace;
use crate::store::sync_state::{ProjectSyncState, SyncState};
use crate::util::error::{Error, Result};

/// The state that the steps of an attempt share.
#[derive(Debug)]
pub(super) struct SyncAttempt<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) mirror: &'a MirrorRepo<'a>,
    pub(super) remote_head: Option<&'a str>,
    /// Whether the mirror's old commits can contain text that was redacted or purged.
    pub(super) has_obsolete_history: bool,
    pub(super) state: SyncState,
    /// The files that changed in the remote since the last completed sync.
    pub(super) incoming_files: FileContentsByPath,
    pub(super) outgoing_files: FileContentsByPath,
    pub(super) received_messages: &'a mut Vec<String>,
    /// These become true only when the push succeeds.
    pub(super) sent_messages: Vec<String>,
}

/// Appends a description of each completed transfer to `transfers`, even if the attempt then fails.
pub(super) fn run_attempt(
    workspace: &Workspace,
    mirror: &MirrorRepo,
    remote_head: Option<&str>,
    transfers: &mut Vec<String>,
) -> Result<()> {
    let store = workspace.get_sync_store();
    let mut stored_state = store.load_state();
    let is_history_rewritten = match &stored_state.last_synced_commit {
        Some(last_commit) => remote_head.is_none_or(|head| !mirror.is_descendant(head, last_commit)),
        None => false,
    };
    if is_history_rewritten {
        stored_state = store.reset_progress(BTreeMap::new())?;
    }
    loop {
        let incoming_files = match remote_head {
            Some(head) => mirror.read_changed_files(stored_state.last_synced_commit.as_deref(), head, ".")?,
            None => FileContentsByPath::new(),
        };
        let mut attempt = SyncAttempt {
            workspace,
            mirror,
            remote_head,
            has_obsolete_history: is_history_rewritten,
            state: stored_state.clone(),
            incoming_files,
            outgoing_files: FileContentsByPath::new(),
            received_messages: transfers,
            sent_messages: Vec::new(),
        };
        if map_remote_directories(&mut attempt)? == DirectoryMapping::RequiresFullSync {
            stored_state = store.reset_state(attempt.state.project_key_by_directory)?;
            continue;
        }
        attempt.exchange_files()?;
        if attempt.state != stored_state {
            store.save_state(&attempt.state)?;
        }
        return Ok(());
    }
}

impl SyncAttempt<'_> {
    fn exchange_files(&mut self) -> Result<()> {
        stage_origins(self)?;
        // One corrupt project must not block the others. Its incoming files are read again by the next sync.
        let mut failures = Vec::new();
        for project_key in list_projects_in_sync_order(self.workspace.get_hub())? {
            if let Err(error) = self.sync_project(&project_key) {
                failures.push(format!("{project_key}: {}", error.format_with_hints()));
            }
        }
        if failures.is_empty() {
            sync_forwarded_events(self)?;
        }
        sync_activity(self)?;

        mask_outgoing_metadata(&mut self.outgoing_files)?;
        self.outgoing_files.retain(|path, content| self.incoming_files.get(path) != Some(content));
        let mut new_head = self.remote_head.map(str::to_owned);
        if !self.outgoing_files.is_empty() {
            let commit = self.mirror.commit_files(self.remote_head, &self.outgoing_files)?;
            self.mirror.push_commit(&commit, self.remote_head)?;
            new_head = Some(commit);
        }
        update_merge_bases(self)?;
        self.received_messages.append(&mut self.sent_messages);
        if !failures.is_empty() {
            return Err(Error::new(failures.join("; ")));
        }
        if self.has_obsolete_history
            && let Some(new_head) = &new_head
        {
            drop_mirror_history(self.workspace, self.mirror, new_head)?;
        }
        self.state.last_synced_commit = new_head;
        Ok(())
    }

    fn sync_project(&mut self, project_key: &ProjectKey) -> Result<()> {
        forward_merged_events(self.workspace, project_key)?;
        sync_events(self, project_key)?;
        sync_charter(self, project_key)
    }

    pub(super) fn get_project_state_mut(&mut self, project_key: &ProjectKey) -> &mut ProjectSyncState {
        self.state.projects.entry(project_key.clone()).or_default()
    }

    /// Returns the path in the remote of the project's file at `relative_path`.
    pub(super) fn get_remote_path(&self, project_key: &ProjectKey, relative_path: &str) -> String {
        let directory = self.state.get_remote_directory(project_key).unwrap_or(project_key);
        format!("projects/{directory}/{relative_path}")
    }
}
