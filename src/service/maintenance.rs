//! Work that earlier requests left, which every command and hook on the hub does first.

use super::background::{BackgroundJob, spawn_project_job};
use super::notify::spawn_worker_if_due;
use super::project::forwarding::complete_merges_or_warn;
use super::query::merged::{check_all_merges, get_merge_times};
use super::query::workstream_status::IDLE_AFTER_SECONDS;
use super::snapshot::HubSnapshot;
use super::workspace::{OutboxScope, Workspace};
use super::write::delivery::flush_outbox;
use crate::model::names::ProjectKey;
use crate::model::scope::Scope;
use crate::store::fleet::abandoned::{archive_abandoned_sessions, is_archiving_due};
use crate::store::fleet::tips::record_tip;
use crate::store::identity::Checkout;
use crate::util::error::Result;

/// Does the work that precedes every command and tool call on the hub.
pub(crate) fn run_command_maintenance(workspace: &Workspace) {
    run_pending_work(workspace, OutboxScope::Repo);
    persist_checkout_identity(workspace);
}

/// Moves pending writes into the hub, and retries notifications. In a sandbox, the writes stay pending.
pub(crate) fn run_pending_work(workspace: &Workspace, scope: OutboxScope) {
    flush_outbox(workspace, &workspace.get_outbox_for_scope(scope));
    if let Some(checkout) = workspace.get_checkout() {
        complete_merges_or_warn(workspace, &checkout.identity.project_key);
    }
    spawn_worker_if_due(workspace);
}

/// Stores the identity of an adopted checkout, so that it follows branch switches and renames.
pub(crate) fn persist_checkout_identity(workspace: &Workspace) {
    if let Some(checkout) = workspace.get_adopted_checkout() {
        checkout.persist_identity(workspace.get_hub());
    }
}

/// Stores the tip of the checkout's branch, so that its merge can be detected after the branch is deleted.
pub(crate) fn record_checkout_tip(workspace: &Workspace, checkout: &Checkout) {
    let result = record_tip(workspace.get_hub(), &checkout.identity, &checkout.worktree);
    workspace.get_diagnostics().ignore_failure(result);
}

/// Leaves to [`update_fleet`] the work that would delay a session start.
pub(crate) fn spawn_fleet_update_if_due(
    workspace: &Workspace,
    snapshot: &HubSnapshot,
    project_key: &ProjectKey,
) {
    let is_merge_check_due = get_merge_times(snapshot, project_key).is_ok_and(|times| times.is_timed_out);
    if is_merge_check_due || is_archiving_due(workspace.get_hub()) {
        spawn_project_job(workspace, BackgroundJob::Fleet, project_key);
    }
}

/// Archives abandoned sessions, and checks which branches of `project` are merged.
pub(crate) fn update_fleet(workspace: &Workspace, project: &str) -> Result<()> {
    let hub = workspace.get_hub();
    let scope = Scope::Project(hub.require_project(project)?);
    if is_archiving_due(hub) {
        archive_abandoned_sessions(hub, hub.get_clock().get_unix_seconds() - IDLE_AFTER_SECONDS)?;
    }
    check_all_merges(&HubSnapshot::open(workspace), &scope)
}
