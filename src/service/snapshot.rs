//! The hub at one moment. Each part is read on first use, and a repeated query returns the same result.

use std::sync::{Arc, OnceLock};

use super::query::merged::MergeTimes;
use super::query::names::read_project_name;
use super::workspace::Workspace;
use super::write::pending_charter::{infer_charter_bases, read_pending_charter};
use crate::model::lifecycle::LiveSet;
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::model::scope::{Scope, WorkstreamFilter};
use crate::store::fleet::scan::{FleetState, scan_fleet};
use crate::store::hub::Hub;
use crate::store::ledger::Ledger;
use crate::store::outbox::{PendingLines, PendingOperation};
use crate::store::project::forwarding::ForwardingCursor;
use crate::store::project::merges::{is_merged_project, list_merged_sources};
use crate::store::project::settings::read_settings;
use crate::util::diagnostics::Code;
use crate::util::error::Result;
use crate::util::memo_cache::MemoCache;
use crate::util::process::raise_open_file_limit;

/// A snapshot keeps each project's log and index open.
const OPEN_FILES_PER_PROJECT: usize = 2;

#[derive(Clone, Debug)]
pub(crate) struct ProjectLedger {
    pub(crate) project_key: ProjectKey,
    pub(crate) ledger: Arc<Ledger>,
}

/// Everything except the folded logs. Both passes of a verification share it.
#[derive(Debug)]
struct SharedSnapshotState {
    hub: Hub,
    unix_seconds: i64,
    pending_lines: PendingLines,
    pending_operations: Vec<PendingOperation>,
    project_keys: OnceLock<Vec<ProjectKey>>,
    fleet_state: OnceLock<FleetState>,
    charters: MemoCache<ProjectKey, Option<String>>,
    project_names: MemoCache<ProjectKey, String>,
    stale_commit_counts: MemoCache<ProjectKey, u32>,
    merge_times: MemoCache<ProjectKey, Arc<MergeTimes>>,
}

/// Reports skipped log lines, and logs or charters that cannot be read, to the hub's diagnostics.
#[derive(Debug)]
pub(crate) struct HubSnapshot {
    shared_state: Arc<SharedSnapshotState>,
    ledgers: MemoCache<ProjectKey, Arc<Ledger>>,
    /// Set on a verification snapshot, which folds the events of this one again from the raw logs.
    base_snapshot: Option<Arc<HubSnapshot>>,
}

// A server moves the state of a request between threads.
const _: () = {
    const fn assert_send_and_sync<T: Send + Sync>() {}
    assert_send_and_sync::<Workspace>();
    assert_send_and_sync::<HubSnapshot>();
};

impl HubSnapshot {
    /// Includes the writes that are pending in the workspace's outbox.
    pub(crate) fn open(workspace: &Workspace) -> Arc<Self> {
        Self::open_with_time(workspace, workspace.get_clock().get_unix_seconds())
    }

    /// Views get `unix_seconds` as the current time. Later events remain visible.
    pub(crate) fn open_with_time(workspace: &Workspace, unix_seconds: i64) -> Arc<Self> {
        let hub = workspace.get_hub().clone();
        let mut contents = workspace.get_outbox().read_contents();
        infer_charter_bases(&hub, &mut contents.pending_operations);
        let pending_lines =
            hub.get_diagnostics().ignore_failure(contents.serialize_pending_lines()).unwrap_or_default();
        Self::with_pending_operations(hub, unix_seconds, pending_lines, contents.pending_operations)
    }

    pub(crate) fn new(hub: Hub, unix_seconds: i64, pending_lines: PendingLines) -> Arc<Self> {
        Self::with_pending_operations(hub, unix_seconds, pending_lines, Vec::new())
    }

    fn with_pending_operations(
        hub: Hub,
        unix_seconds: i64,
        pending_lines: PendingLines,
        pending_operations: Vec<PendingOperation>,
    ) -> Arc<Self> {
        let shared_state = SharedSnapshotState {
            hub,
            unix_seconds,
            pending_lines,
            pending_operations,
            project_keys: OnceLock::new(),
            fleet_state: OnceLock::new(),
            charters: MemoCache::default(),
            project_names: MemoCache::default(),
            stale_commit_counts: MemoCache::default(),
            merge_times: MemoCache::default(),
        };
        Arc::new(Self {
            shared_state: Arc::new(shared_state),
            ledgers: MemoCache::default(),
            base_snapshot: None,
        })
    }

    /// Returns a snapshot of the same events that uses no index.
    pub(crate) fn create_verification_snapshot(self: &Arc<Self>) -> Arc<Self> {
        Arc::new(Self {
            shared_state: Arc::clone(&self.shared_state),
            ledgers: MemoCache::default(),
            base_snapshot: Some(Arc::clone(self)),
        })
    }

    pub(crate) fn get_hub(&self) -> &Hub {
        &self.shared_state.hub
    }

    /// Returns the time at which the snapshot was opened.
    pub(crate) fn get_unix_seconds(&self) -> i64 {
        self.shared_state.unix_seconds
    }

    pub(crate) fn get_ledger(&self, project_key: &ProjectKey) -> Result<Arc<Ledger>> {
        self.ledgers.get_or_try_insert_with(project_key, || Ok(Arc::new(self.load_ledger(project_key)?)))
    }

    fn load_ledger(&self, project_key: &ProjectKey) -> Result<Ledger> {
        if let Some(base_snapshot) = &self.base_snapshot {
            return base_snapshot.get_ledger(project_key)?.fold_without_index();
        }
        let hub = self.get_hub();
        let mut pending_lines = self.get_pending_lines(project_key).to_vec();
        for source_key in list_merged_sources(hub, project_key) {
            pending_lines.extend(self.read_unforwarded_lines(&source_key, project_key)?);
        }
        let ledger = Ledger::open(hub.get_log_paths(project_key), pending_lines, hub.get_diagnostics())?;
        for notice in ledger.get_summary().describe_skipped_lines(ledger.get_log_path()) {
            hub.get_diagnostics().add(notice);
        }
        Ok(ledger)
    }

    fn get_pending_lines(&self, project_key: &ProjectKey) -> &[u8] {
        self.shared_state.pending_lines.get(project_key).map(Vec::as_slice).unwrap_or_default()
    }

    /// Returns the events that a merged project has gained since they were last copied to its target.
    fn read_unforwarded_lines(&self, source_key: &ProjectKey, target_key: &ProjectKey) -> Result<Vec<u8>> {
        let hub = self.get_hub();
        let mut lines = ForwardingCursor::load(hub, source_key, target_key).read_source_lines()?;
        if !lines.is_empty() {
            lines.remove_recorded_lines(&Ledger::open_stored(hub, target_key)?)?;
        }
        Ok([&lines.join_lines(), self.get_pending_lines(source_key)].concat())
    }

    /// Returns the ledger of each project of [`Self::list_projects`].
    pub(crate) fn get_ledgers(&self, scope: &Scope) -> Result<Vec<ProjectLedger>> {
        let mut ledgers = Vec::new();
        for project_key in self.list_projects(scope)? {
            ledgers.push(ProjectLedger { ledger: self.get_ledger(&project_key)?, project_key });
        }
        Ok(ledgers)
    }

    /// Returns the ledgers that have been read so far.
    pub(crate) fn get_loaded_ledgers(&self) -> Vec<Arc<Ledger>> {
        self.ledgers.list_values()
    }

    /// Returns the total size of the logs that have been read so far.
    pub(crate) fn get_loaded_byte_count(&self) -> u64 {
        self.ledgers.list_values().iter().map(|ledger| ledger.get_byte_length()).sum()
    }

    /// For the hub scope, lists the projects whose log is readable, sorted by key.
    ///
    /// That leaves out a merged project, and an archived one unless a question waits in it.
    pub(crate) fn list_projects(&self, scope: &Scope) -> Result<Vec<ProjectKey>> {
        match scope {
            Scope::Project(project_key) => Ok(vec![project_key.clone()]),
            Scope::Hub => Ok(self.get_readable_projects()?.to_vec()),
        }
    }

    pub(crate) fn is_in_scope(&self, project_key: &ProjectKey, scope: &Scope) -> Result<bool> {
        match scope {
            Scope::Project(scope_key) => Ok(project_key == scope_key),
            Scope::Hub => Ok(self.get_readable_projects()?.binary_search(project_key).is_ok()),
        }
    }

    fn get_readable_projects(&self) -> Result<&[ProjectKey]> {
        if let Some(project_keys) = self.shared_state.project_keys.get() {
            return Ok(project_keys);
        }
        let mut visible_keys = Vec::new();
        for ProjectLedger { project_key, ledger } in self.get_ledgers_with_archived()? {
            if !read_settings(self.get_hub(), &project_key).is_archived
                || ledger.count_live_rows(LiveSet::OpenEscalations) > 0
            {
                visible_keys.push(project_key);
            }
        }
        Ok(self.shared_state.project_keys.get_or_init(|| visible_keys))
    }

    /// Returns the ledgers of the hub scope and of every archived project. Reports those that cannot be read.
    pub(crate) fn get_ledgers_with_archived(&self) -> Result<Vec<ProjectLedger>> {
        let hub = self.get_hub();
        let mut ledgers = Vec::new();
        for project_key in self.list_stored_projects()? {
            if is_merged_project(hub, &project_key) {
                continue;
            }
            match self.get_ledger(&project_key) {
                Ok(ledger) => ledgers.push(ProjectLedger { project_key, ledger }),
                Err(error) => hub.get_diagnostics().add_error(Code::Read, &error),
            }
        }
        Ok(ledgers)
    }

    /// Returns whether the workstream has written to an archived project.
    pub(crate) fn has_archived_events(&self, workstream_id: &WorkstreamId) -> Result<bool> {
        for project_key in self.list_stored_projects()? {
            if read_settings(self.get_hub(), &project_key).is_archived
                && let Ok(ledger) = self.get_ledger(&project_key)
                && ledger
                    .get_summary()
                    .iter_nonempty_workstreams()
                    .any(|summary| summary.id == *workstream_id)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Lists every project that has a directory or pending writes, sorted by key.
    pub(crate) fn list_stored_projects(&self) -> Result<Vec<ProjectKey>> {
        let mut project_keys = self.get_hub().list_projects()?;
        project_keys.extend(self.shared_state.pending_lines.keys().cloned());
        project_keys.sort();
        project_keys.dedup();
        let result = raise_open_file_limit(OPEN_FILES_PER_PROJECT * project_keys.len());
        self.get_hub().get_diagnostics().ignore_failure(result);
        Ok(project_keys)
    }

    /// Returns a usage error unless the project is in the hub or has pending writes that will add it.
    pub(crate) fn ensure_project_exists(&self, project_key: &ProjectKey) -> Result<()> {
        if !self.shared_state.pending_lines.contains_key(project_key) {
            self.get_hub().require_project(project_key.as_str())?;
        }
        Ok(())
    }

    /// Includes the pending changes to the charter.
    pub(crate) fn read_charter(&self, project_key: &ProjectKey) -> Result<Option<String>> {
        self.shared_state.charters.get_or_try_insert_with(project_key, || {
            read_pending_charter(self.get_hub(), project_key, &self.shared_state.pending_operations)
        })
    }

    /// An unreadable charter is reported and counts as missing, so that it does not hide the project's log.
    pub(crate) fn get_charter(&self, project_key: &ProjectKey) -> Option<String> {
        match self.read_charter(project_key) {
            Ok(charter) => charter,
            Err(error) => {
                self.get_hub().get_diagnostics().add_error(Code::Read, &error);
                None
            }
        }
    }

    pub(crate) fn get_project_name(&self, project_key: &ProjectKey) -> Result<String> {
        let names = &self.shared_state.project_names;
        names.get_or_try_insert_with(project_key, || Ok(read_project_name(self.get_hub(), project_key)))
    }

    pub(crate) fn get_fleet_state(&self) -> Result<&FleetState> {
        if let Some(fleet_state) = self.shared_state.fleet_state.get() {
            return Ok(fleet_state);
        }
        let fleet_state = scan_fleet(self.get_hub(), &WorkstreamFilter::All)?;
        Ok(self.shared_state.fleet_state.get_or_init(|| fleet_state))
    }

    pub(super) fn get_merge_time_cache(&self) -> &MemoCache<ProjectKey, Arc<MergeTimes>> {
        &self.shared_state.merge_times
    }

    /// Counting starts git, so each count is cached.
    pub(super) fn get_stale_commit_counts(&self) -> &MemoCache<ProjectKey, u32> {
        &self.shared_state.stale_commit_counts
    }
}
