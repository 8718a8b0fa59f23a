//! Decides whether a branch is one that was recorded earlier, or only has its name.

use super::branch_records::BranchRecord;
use super::branch_state::BranchState;
use crate::git::branch_history::BranchHistory;
use crate::git::default_branch::find_default_branch;
use crate::git::repo::GitWorktree;
use crate::util::error::Result;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum BranchChange {
    /// Includes commits, merges, rebases and renames.
    Continued,
    /// The branch was pointed at another start point, as `git checkout -B` does.
    Reset,
    Recreated,
}

/// Compares `history` with `state`, which this repo stored together with `marker`.
pub(super) fn classify_change(
    worktree: &GitWorktree,
    state: &BranchState,
    marker: &str,
    history: &BranchHistory,
) -> Result<BranchChange> {
    // A branch that was permanent or unborn when it was recorded has no evidence to contradict.
    let Some(old_tip_sha) = &state.evidence.tip_sha else {
        return Ok(BranchChange::Continued);
    };
    let current_marker = history.config.marker_by_branch.get(&history.branch).map(String::as_str);
    if state.has_marker && current_marker != Some(marker) {
        return Ok(BranchChange::Recreated);
    }
    // `git update-ref -d` deletes the reflog, but not the marker.
    if let Some(entry) = history.get_creation_entry()
        && state.creation_entry_hash != Some(entry.compute_hash())
    {
        return Ok(BranchChange::Recreated);
    }
    if history.was_reset_after(state.last_entry_hash.as_deref()) {
        return Ok(BranchChange::Reset);
    }
    // Without a reflog, the only sign of a reset is that the branch's work is no longer on it.
    if history.reflog.is_empty()
        && state.evidence.has_own_commits()
        && *old_tip_sha != history.tip_sha
        && !history.contains_commit(worktree, old_tip_sha)
    {
        let is_squashed = history.has_tree_of_commit(worktree, old_tip_sha)
            && !history.list_own_commits(worktree)?.is_empty();
        if !is_squashed {
            return Ok(BranchChange::Reset);
        }
    }
    Ok(BranchChange::Continued)
}

/// In ascending order of strength. All but the last require a branch that was checked out from its remote.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum MatchStrength {
    /// The record has no evidence, or the branch is the repo's default branch.
    Name,
    /// The branch continues from the recorded tip.
    Tip,
    /// The branch continues from the recorded tip of the remote branch.
    RemoteTip,
    /// The branch has one of the recorded own commits, possibly rebased.
    OwnCommit,
}

/// Returns the record that describes the branch of `history` best, and the newest among equals.
pub(super) fn find_matching_record<'a>(
    worktree: &GitWorktree,
    history: &BranchHistory,
    records: &'a [BranchRecord],
) -> Result<Option<&'a BranchRecord>> {
    if records.is_empty() {
        return Ok(None);
    }
    let own_commits = history.list_own_commits(worktree)?;
    let is_from_remote = history.is_from_remote();
    let mut first_parent_shas = Vec::new();
    let mut is_default_branch = false;
    if is_from_remote {
        first_parent_shas = history.list_first_parent_shas(worktree)?;
        is_default_branch = find_default_branch(worktree).is_some_and(|branch| branch.name == history.branch);
    }
    let mut matches = Vec::new();
    for record in records {
        let evidence = &record.evidence;
        let strength = if evidence.own_commits.iter().any(|commit| own_commits.contains(commit)) {
            MatchStrength::OwnCommit
        } else if evidence.remote_tip_sha.as_ref().is_some_and(|sha| first_parent_shas.contains(sha)) {
            MatchStrength::RemoteTip
        } else if evidence.tip_sha.as_ref().is_some_and(|sha| first_parent_shas.contains(sha)) {
            MatchStrength::Tip
        } else if is_default_branch || (is_from_remote && evidence.tip_sha.is_none()) {
            MatchStrength::Name
        } else {
            continue;
        };
        matches.push((strength, record));
    }
    let best_match = matches.into_iter().max_by_key(|(strength, record)| (*strength, record.created_at));
    Ok(best_match.map(|(_, record)| record))
}
