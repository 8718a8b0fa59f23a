//! Determines which commits a handoff covers, on their own branch or on the one that they came from.

use std::cmp::Reverse;
use std::collections::HashSet;

use itertools::Itertools;

use super::HANDOFF_GRACE_SECONDS;
use crate::git::branch_tips::BranchTips;
use crate::git::command::GitRunner;
use crate::git::commits::{Commit, list_commits_after};
use crate::git::default_branch::{DefaultBranch, find_default_branch};
use crate::git::merges::{MergeKind, find_merges};
use crate::git::squash::{SquashCommit, list_squash_commits};
use crate::model::names::WorkstreamId;
use crate::service::query::handoff_time::find_last_handoff_time;
use crate::store::fleet::tips::read_tip;
use crate::store::hub::Hub;
use crate::store::identity::Checkout;
use crate::store::ledger::Ledger;
use crate::util::error::Result;

/// Comparing diffs reads the history since a branch began, so only those with the newest handoffs are compared.
const MIN_SQUASH_SOURCE_COUNT: usize = 50;

pub(super) struct Coverage<'a> {
    hub: &'a Hub,
    checkout: &'a Checkout,
    ledger: &'a Ledger,
    git: &'a GitRunner,
    /// Only commits that touch these pathspecs count. If there are none, all commits count.
    watched_paths: &'a [String],
    default_branch: Option<DefaultBranch>,
}

/// A line of work that has a handoff.
struct CoveredWork {
    /// The latest author time that the handoff covers, in Unix seconds.
    cutoff_time: i64,
    tip_shas: Vec<String>,
}

impl<'a> Coverage<'a> {
    pub(super) fn new(
        hub: &'a Hub,
        checkout: &'a Checkout,
        ledger: &'a Ledger,
        git: &'a GitRunner,
        watched_paths: &'a [String],
    ) -> Self {
        Self {
            hub,
            checkout,
            ledger,
            git,
            watched_paths,
            default_branch: find_default_branch(&checkout.worktree),
        }
    }

    /// Lists the commits of `revisions` that the last handoff of `branch` does not cover.
    pub(super) fn list_commits_since_handoff(&self, branch: &str, revisions: &[&str]) -> Result<Vec<Commit>> {
        let workstream_ids = match self.checkout.get_workstream_ids_for_branch(branch) {
            Some(ids) => ids,
            None => self.checkout.get_own_workstream_ids(),
        };
        // Commits that a branch has from the default branch are the subject of that branch's handoffs.
        let mut exclusions = Vec::new();
        if let Some(default_branch) = &self.default_branch
            && default_branch.name != branch
        {
            for ref_name in &default_branch.ref_names {
                exclusions.push(format!("^{ref_name}"));
            }
        }
        let mut all_revisions: Vec<&str> = exclusions.iter().map(String::as_str).collect();
        all_revisions.extend(revisions);
        self.list_watched_commits(self.find_cutoff_time(&workstream_ids)?, &all_revisions)
    }

    /// Removes the commits that reached `head` from a branch whose handoff covers them.
    pub(super) fn remove_merged_commits(&self, head: &str, commits: &mut Vec<Commit>) -> Result<()> {
        if commits.is_empty() {
            return Ok(());
        }
        let mut covered_work = self.list_covered_work()?;
        for work in &covered_work {
            self.remove_commits_of(work, commits)?;
        }
        if commits.is_empty() || covered_work.is_empty() {
            return Ok(());
        }
        // Resolving a conflict changes the diff of a squash merge, but not its message.
        for squash in list_squash_commits(self.git, commits)? {
            if self.is_squash_covered(&squash, &covered_work)? {
                commits.retain(|commit| commit.sha != squash.sha);
            }
        }
        if commits.is_empty() {
            return Ok(());
        }
        covered_work.truncate(MIN_SQUASH_SOURCE_COUNT + commits.len());
        self.remove_squashes_by_diff(head, &covered_work, commits)
    }

    fn is_squash_covered(&self, squash: &SquashCommit, covered_work: &[CoveredWork]) -> Result<bool> {
        for work in covered_work {
            if work.tip_shas.iter().any(|sha| squash.squashed_shas.contains(sha)) {
                // The message lists the newest commit first.
                let revisions = [&squash.squashed_shas[0], "--not", &squash.sha];
                return Ok(self.list_watched_commits(Some(work.cutoff_time), &revisions)?.is_empty());
            }
        }
        Ok(false)
    }

    fn remove_squashes_by_diff(
        &self,
        head: &str,
        covered_work: &[CoveredWork],
        commits: &mut Vec<Commit>,
    ) -> Result<()> {
        let tip_shas = covered_work.iter().flat_map(|work| &work.tip_shas).unique().cloned().collect_vec();
        let head_sha = self.git.run_for_text(["rev-parse", "--verify", &format!("{head}^{{commit}}")])?;
        let merges = find_merges(self.git, &tip_shas, &[head_sha], &[])?;
        for work in covered_work {
            for tip_sha in &work.tip_shas {
                if let Some(merge) = merges.get(tip_sha)
                    && merge.kind == MergeKind::Squash
                    && self
                        .list_watched_commits(Some(work.cutoff_time), &[tip_sha, "--not", head])?
                        .is_empty()
                {
                    commits.retain(|commit| commit.sha != merge.commit_sha);
                }
            }
        }
        Ok(())
    }

    fn remove_commits_of(&self, work: &CoveredWork, commits: &mut Vec<Commit>) -> Result<()> {
        let Some(oldest_time) = commits.iter().map(|commit| commit.author_time).min() else {
            return Ok(());
        };
        if oldest_time > work.cutoff_time {
            return Ok(());
        }
        let tip_shas: Vec<&str> = work.tip_shas.iter().map(String::as_str).collect();
        let originals = list_commits_after(self.git, Some(oldest_time - 1), &tip_shas)?;
        let change_keys: HashSet<_> = originals.iter().map(Commit::get_change_key).collect();
        commits.retain(|commit| {
            commit.author_time > work.cutoff_time || !change_keys.contains(&commit.get_change_key())
        });
        Ok(())
    }

    /// Returns the work with the newest handoff first.
    fn list_covered_work(&self) -> Result<Vec<CoveredWork>> {
        let mut covered_work = Vec::new();
        for (branch, tip_shas) in BranchTips::read(self.git)?.shas_by_branch {
            if let Some(workstream_ids) = self.checkout.get_workstream_ids_for_branch(&branch)
                && let Some(cutoff_time) = self.find_cutoff_time(&workstream_ids)?
            {
                covered_work.push(CoveredWork { cutoff_time, tip_shas });
            }
        }
        // Removing a worktree and its branch deletes their reflogs, which leaves only the recorded tip.
        for workstream in self.ledger.get_summary().iter_nonempty_workstreams() {
            if let Some(handoff_time) = find_last_handoff_time(self.ledger, std::iter::once(workstream))?
                && let Some(record) = read_tip(self.hub, &workstream.id)
            {
                let cutoff_time = handoff_time + HANDOFF_GRACE_SECONDS;
                covered_work.push(CoveredWork { cutoff_time, tip_shas: vec![record.tip.sha] });
            }
        }
        covered_work.sort_by_key(|work| Reverse(work.cutoff_time));
        Ok(covered_work)
    }

    fn find_cutoff_time(&self, workstream_ids: &[WorkstreamId]) -> Result<Option<i64>> {
        let workstreams = self.ledger.get_summary().iter_for_workstreams(workstream_ids);
        Ok(find_last_handoff_time(self.ledger, workstreams)?.map(|time| time + HANDOFF_GRACE_SECONDS))
    }

    fn list_watched_commits(&self, cutoff_time: Option<i64>, revisions: &[&str]) -> Result<Vec<Commit>> {
        let mut log_args = revisions.to_vec();
        log_args.push("--");
        log_args.extend(self.watched_paths.iter().map(String::as_str));
        list_commits_after(self.git, cutoff_time, &log_args)
    }
}
