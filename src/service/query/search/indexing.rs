//! Decides who updates a search index: a command does, and a hook leaves a large update to a background job.

use crate::model::names::ProjectKey;
use crate::service::background::{BackgroundJob, spawn_project_job};
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::store::ledger::Ledger;
use crate::store::search::SearchIndex;
use crate::store::search::matches::{TermMatches, TermPattern};
use crate::util::diagnostics::Diagnostics;
use crate::util::error::Result;
use crate::util::limits::KIB;

/// The number of unindexed events that a hook analyzes while the session waits.
const MAX_HOOK_EVENT_COUNT: usize = 5000;
const MAX_HOOK_MERGE_BYTES: u64 = 256 * KIB as u64;

/// The work of `BackgroundJob::Index`.
pub(crate) fn update_search_index(workspace: &Workspace, project: &str) -> Result<()> {
    let project_key = workspace.get_hub().require_project(project)?;
    let ledger = HubSnapshot::open(workspace).get_ledger(&project_key)?;
    SearchIndex::open(&ledger, workspace.get_diagnostics()).update(u64::MAX)
}

/// Updates the index first if necessary. If that fails, as in a read-only hub, the query is only slower.
pub(super) fn open_updated_index<'a>(ledger: &'a Ledger, diagnostics: &'a Diagnostics) -> SearchIndex<'a> {
    let mut index = SearchIndex::open(ledger, diagnostics);
    if index.needs_update() {
        diagnostics.ignore_failure(index.update(u64::MAX));
    }
    index
}

/// Matches `patterns` in bounded time. While a large ledger has no index, only its newest events match.
pub(in crate::service::query) fn find_matches_for_hook(
    workspace: &Workspace,
    project_key: &ProjectKey,
    ledger: &Ledger,
    patterns: Vec<TermPattern>,
) -> Result<TermMatches> {
    let diagnostics = workspace.get_diagnostics();
    let mut index = SearchIndex::open(ledger, diagnostics);
    if index.count_unindexed_events() > MAX_HOOK_EVENT_COUNT as u64 {
        spawn_index_job(workspace, project_key, &index);
        return index.find_recent_matches(patterns, MAX_HOOK_EVENT_COUNT);
    }
    if index.needs_update() {
        diagnostics.ignore_failure(index.update(MAX_HOOK_MERGE_BYTES));
        if index.needs_merge() {
            spawn_index_job(workspace, project_key, &index);
        }
    }
    index.find_matches(patterns)
}

/// Does the part of an update that a session can wait for. Returns `false` if a background job has to do it.
pub(crate) fn prepare_index_for_hook(
    workspace: &Workspace,
    project_key: &ProjectKey,
    ledger: &Ledger,
) -> bool {
    let diagnostics = workspace.get_diagnostics();
    let mut index = SearchIndex::open(ledger, diagnostics);
    if index.count_unindexed_events() > MAX_HOOK_EVENT_COUNT as u64 {
        spawn_index_job(workspace, project_key, &index);
        return false;
    }
    if index.needs_update() {
        diagnostics.ignore_failure(index.update(MAX_HOOK_MERGE_BYTES));
    }
    true
}

fn spawn_index_job(workspace: &Workspace, project_key: &ProjectKey, index: &SearchIndex) {
    if index.can_update() {
        spawn_project_job(workspace, BackgroundJob::Index, project_key);
    }
}
