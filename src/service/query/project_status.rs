//! The facts of a project's line on the board.

use std::collections::{BTreeSet, HashSet};

use super::display::TextForm;
use super::handoff_time::find_last_handoff_time;
use super::merged::partition_resume_points;
use super::response::{BoardResponse, ProjectStatusResponse};
use super::stage::find_project_stage;
use crate::git::branch_hash::compute_branch_hash;
use crate::git::commits::list_commits_after;
use crate::git::repo::GitWorktree;
use crate::model::field;
use crate::model::lifecycle::LiveSet;
use crate::model::names::ProjectKey;
use crate::model::row::EventRow;
use crate::model::scope::Scope;
use crate::service::gate::HANDOFF_GRACE_SECONDS;
use crate::service::snapshot::HubSnapshot;
use crate::store::commit_count_cache::CommitCountEntry;
use crate::store::ledger::Ledger;
use crate::store::origin::short_name::read_short_name;
use crate::util::clock::{SECONDS_PER_DAY, format_timestamp};
use crate::util::error::Result;

const STALE_AFTER_SECONDS: i64 = 7 * SECONDS_PER_DAY;

#[derive(Debug)]
pub(crate) struct ProjectStatus {
    pub(crate) stage: Option<String>,
    pub(crate) next_action: Option<String>,
    /// The time of the handoff with `next_action`, or else of the last one, in Unix seconds.
    pub(crate) last_handoff_time: Option<i64>,
    pub(crate) escalation_count: u32,
    /// The commits since the last handoff, or 0 if that is recent.
    pub(crate) stale_commit_count: u32,
}

pub(crate) fn get_project_status(
    snapshot: &HubSnapshot,
    project_key: &ProjectKey,
    text_form: TextForm,
) -> Result<ProjectStatus> {
    let ledger = snapshot.get_ledger(project_key)?;
    let workstreams = ledger.get_summary().iter_nonempty_workstreams();
    let last_handoff_time = find_last_handoff_time(&ledger, workstreams)?;
    let mut stale_commit_count = 0;
    if let Some(handoff_time) = last_handoff_time
        && snapshot.get_unix_seconds() - handoff_time > STALE_AFTER_SECONDS
    {
        stale_commit_count =
            snapshot.get_stale_commit_counts().get_or_try_insert_with(project_key, || {
                count_commits_since(snapshot, project_key, handoff_time)
            })?;
    }
    // The next action of a concluded handoff or of a merged branch is done.
    let resume_point = partition_resume_points(snapshot, project_key)?.unmerged_rows.pop();
    Ok(ProjectStatus {
        stage: find_project_stage(snapshot, project_key, text_form)?,
        next_action: resume_point.map(|row| read_next_action(&ledger, &row, text_form)).transpose()?,
        last_handoff_time: resume_point.map(|row| row.unix_seconds).or(last_handoff_time),
        escalation_count: ledger.count_live_rows(LiveSet::OpenEscalations) as u32,
        stale_commit_count,
    })
}

fn read_next_action(ledger: &Ledger, resume_point: &EventRow, text_form: TextForm) -> Result<String> {
    let handoff = text_form.convert_event(ledger.read_event(resume_point)?.event);
    Ok(handoff.get_text_field(field::NEXT).unwrap_or(&handoff.body).to_owned())
}

/// Counts the commits on the local branches of the project's repos that a handoff at `handoff_time` does not cover.
fn count_commits_since(snapshot: &HubSnapshot, project_key: &ProjectKey, handoff_time: i64) -> Result<u32> {
    let hub = snapshot.get_hub();
    let worktrees = list_project_repos(snapshot, project_key)?;
    let branch_hashes: Result<Vec<u64>> = worktrees.iter().map(compute_branch_hash).collect();
    let mut cache_entry = None;
    if let Some(branch_hashes) = hub.get_diagnostics().ignore_failure(branch_hashes) {
        let entry = CommitCountEntry::for_branches(hub, project_key, handoff_time, &branch_hashes);
        if let Some(count) = entry.read_count() {
            return Ok(count as u32);
        }
        cache_entry = Some(entry);
    }

    let cutoff_time = Some(handoff_time + HANDOFF_GRACE_SECONDS);
    let mut shas = HashSet::new();
    for worktree in &worktrees {
        let result = list_commits_after(&worktree.create_git_runner(), cutoff_time, &["--branches"]);
        match hub.get_diagnostics().ignore_failure(result) {
            Some(commits) => shas.extend(commits.into_iter().map(|commit| commit.sha)),
            None => cache_entry = None,
        }
    }
    if let Some(entry) = cache_entry {
        hub.get_diagnostics().ignore_failure(entry.write_count(shas.len()));
    }
    Ok(shas.len() as u32)
}

/// Returns one worktree of each repo in which the project has a workstream.
fn list_project_repos(snapshot: &HubSnapshot, project_key: &ProjectKey) -> Result<Vec<GitWorktree>> {
    let mut visited_repos = BTreeSet::new();
    let mut worktrees = Vec::new();
    for record in snapshot.get_fleet_state()?.local_workstreams.values() {
        if record.project_key.as_ref() == Some(project_key)
            && let Some(worktree) = record.get_worktree_root().and_then(GitWorktree::discover)
            && visited_repos.insert(worktree.common_directory.clone())
        {
            worktrees.push(worktree);
        }
    }
    Ok(worktrees)
}

pub(crate) fn build_board_response(snapshot: &HubSnapshot, scope: &Scope) -> Result<BoardResponse> {
    let mut projects = Vec::new();
    for project_key in snapshot.list_projects(scope)? {
        let status = get_project_status(snapshot, &project_key, TextForm::Exact)?;
        projects.push(ProjectStatusResponse {
            short_name: read_short_name(snapshot.get_hub(), &project_key),
            project_key,
            stage: status.stage,
            next_action: status.next_action,
            last_handoff_time: status.last_handoff_time.map(format_timestamp),
            escalation_count: status.escalation_count,
            is_stale: status.stale_commit_count > 0,
            stale_commit_count: status.stale_commit_count,
        });
    }
    Ok(BoardResponse { projects })
}
