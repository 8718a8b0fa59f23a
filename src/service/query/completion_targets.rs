//! Resolves the workstreams that a request to complete names.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::merged::check_all_merges;
use super::resolve::{has_history, resolve_scope, resolve_scope_or_current, resolve_workstream};
use super::workstream_status::{Liveness, WorkstreamStatus};
use super::workstreams::{list_all_workstreams, list_visible_workstreams};
use crate::git::default_branch::{find_default_branch, is_conventional_default_branch};
use crate::model::names::WorkstreamId;
use crate::model::scope::Scope;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::util::error::{Error, Result};

const NAMING_HINT: &str = "name a branch or a workstream from `director status`";

#[derive(Clone, Copy, Debug)]
pub(crate) enum CompletionTarget<'a> {
    /// The caller's workstream.
    Current,
    /// A workstream id or a branch name.
    Named(&'a str),
    /// The merged workstreams of the caller's project, or of the hub if the caller is in none.
    Merged,
}

pub(in crate::service) fn list_completion_targets(
    workspace: &Workspace,
    snapshot: &HubSnapshot,
    target: CompletionTarget,
    requested_project: Option<&str>,
) -> Result<Vec<WorkstreamStatus>> {
    let scope = resolve_scope_or_current(workspace, snapshot, requested_project)?;
    match target {
        CompletionTarget::Current => Ok(vec![resolve_current_workstream(workspace, snapshot, &scope)?]),
        CompletionTarget::Named(input) => {
            if let Some(status) = find_by_id_or_branch(snapshot, input, &scope)? {
                return Ok(vec![status]);
            }
            // An id is unique in the hub, so it can name another project's workstream.
            let scope = resolve_scope(workspace, requested_project)?;
            Ok(vec![resolve_workstream(workspace, snapshot, input, &scope)?])
        }
        CompletionTarget::Merged => {
            check_all_merges(snapshot, &scope)?;
            let mut statuses = list_visible_workstreams(snapshot, &scope)?;
            statuses.retain(|status| status.liveness == Liveness::Merged);
            Ok(statuses)
        }
    }
}

fn resolve_current_workstream(
    workspace: &Workspace,
    snapshot: &HubSnapshot,
    scope: &Scope,
) -> Result<WorkstreamStatus> {
    let checkout = scope.get_project_key().and_then(|key| workspace.get_checkout_for_project(key));
    let Some(checkout) = checkout.filter(|checkout| has_history(snapshot, &checkout.identity.project_key))
    else {
        return Err(
            Error::new_usage("the working directory is not a checkout of the project").with_hint(NAMING_HINT)
        );
    };
    // A caller who has switched to the default branch after a merge means the merged branch.
    let branch = &checkout.identity.branch;
    if is_conventional_default_branch(branch)
        || find_default_branch(&checkout.worktree).is_some_and(|default| default.name == *branch)
    {
        return Err(Error::new_usage(format!(
            "{branch} is the default branch, which is completed only by name"
        ))
        .with_hint(NAMING_HINT));
    }
    resolve_workstream(workspace, snapshot, checkout.identity.workstream_id.as_str(), scope)
}

fn find_by_id_or_branch(
    snapshot: &HubSnapshot,
    input: &str,
    scope: &Scope,
) -> Result<Option<WorkstreamStatus>> {
    let mut statuses = list_all_workstreams(snapshot, scope)?;
    let input_id = WorkstreamId::new(input);
    if let Some(status) = statuses.iter().find(|status| status.has_id(&input_id)) {
        return Ok(Some(status.clone()));
    }
    let fleet = snapshot.get_fleet_state()?;
    let remote_records = fleet.remote_machines.iter().flat_map(|machine| &machine.workstreams);
    let mut branch_ids = BTreeSet::new();
    for record in fleet.local_workstreams.values().chain(remote_records) {
        if !input.is_empty() && record.branch == input {
            branch_ids.insert(&record.workstream_id);
        }
    }
    statuses.retain(|status| branch_ids.contains(&status.id));

    // Completed workstreams of other projects count, so that a repeated request cannot select another one.
    let project_count = statuses.iter().map(|status| &status.project_key).unique().count();
    if project_count > 1 || statuses.iter().filter(|status| !status.is_completed).count() > 1 {
        let ids = statuses.iter().map(|status| &status.id).join(", ");
        return Err(Error::new_usage(format!("several workstreams have the branch {input}: {ids}"))
            .with_hint("give one of these ids"));
    }
    Ok(statuses.into_iter().max_by_key(|status| (!status.is_completed, status.last_activity_time)))
}
