//! Brings the cached merge verdicts of a project up to date. It starts git only if a branch has moved.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Instant;

use xxhash_rust::xxh3::xxh3_64;

use super::merge_repo::{ComparisonRequest, ComparisonResult, MergeRepo};
use crate::git::default_branch::is_conventional_default_branch;
use crate::git::merges::MergeKind;
use crate::git::own_commits::OwnCommits;
use crate::git::repo::GitWorktree;
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::store::fleet::tips::{TipRecord, read_tip};
use crate::store::fleet::workstreams::WorkstreamRecord;
use crate::store::hub::Hub;
use crate::store::merge_cache::{MergeCache, MergeVerdict};
use crate::util::error::Result;

#[derive(Debug)]
pub(super) struct MergeChecker<'a> {
    hub: &'a Hub,
    project_key: &'a ProjectKey,
    pub(super) cache: MergeCache,
    /// By git's common directory. `None` for a repo without a default branch.
    repos: BTreeMap<PathBuf, Option<MergeRepo>>,
    /// When the checker stops waiting for git.
    deadline: Option<Instant>,
    pub(super) is_timed_out: bool,
}

impl<'a> MergeChecker<'a> {
    pub(super) fn new(hub: &'a Hub, project_key: &'a ProjectKey, deadline: Option<Instant>) -> Self {
        Self {
            hub,
            project_key,
            cache: MergeCache::load(hub, project_key),
            repos: BTreeMap::new(),
            deadline,
            is_timed_out: false,
        }
    }

    pub(super) fn is_merged(&self, workstream_id: &WorkstreamId) -> bool {
        self.cache.find_merge_time(workstream_id).is_some()
    }

    /// Saves the cache if the hub is writable, and returns it.
    pub(super) fn into_cache(self) -> MergeCache {
        self.hub.get_diagnostics().ignore_failure(self.cache.save_if_changed(self.hub, self.project_key));
        self.cache
    }

    /// A workstream whose repo cannot be found or read keeps its verdict.
    pub(super) fn check_workstreams(&mut self, records: &[&WorkstreamRecord]) {
        let mut ids_by_repo: BTreeMap<PathBuf, Vec<&WorkstreamId>> = BTreeMap::new();
        let mut fallback_worktree = None;
        for record in records {
            if record.branch.is_empty() || is_conventional_default_branch(&record.branch) {
                self.cache.remove_verdict(&record.workstream_id);
                continue;
            }
            let tip_record = read_tip(self.hub, &record.workstream_id);
            let mut worktree = find_worktree(record, tip_record.as_ref());
            if worktree.is_none() {
                worktree = fallback_worktree.get_or_insert_with(|| find_any_worktree(records)).clone();
            }
            if let Some(worktree) = worktree {
                let common_directory = worktree.common_directory.clone();
                if self.update_tip(worktree, record, tip_record) {
                    ids_by_repo.entry(common_directory).or_default().push(&record.workstream_id);
                }
            }
        }
        for (common_directory, workstream_ids) in ids_by_repo {
            let result = self.compare_with_default_branch(&common_directory, &workstream_ids);
            self.hub.get_diagnostics().ignore_failure(result);
        }
    }

    /// Returns whether the workstream's tip must be compared with the default branch.
    fn update_tip(
        &mut self,
        worktree: GitWorktree,
        record: &WorkstreamRecord,
        tip_record: Option<TipRecord>,
    ) -> bool {
        let entry = self.repos.entry(worktree.common_directory.clone());
        let Some(repo) = entry.or_insert_with(|| MergeRepo::open(worktree)) else {
            return false;
        };
        let recorded_tip = tip_record.map(|record| record.tip);
        let mut verdict = self.cache.find_verdict(&record.workstream_id).unwrap_or_default();
        verdict.aliases.clone_from(&record.aliases);

        let branch = verdict.renamed_branch.as_deref().unwrap_or(&record.branch);
        let recorded_sha = recorded_tip.as_ref().map_or("", |tip| &tip.sha);
        if compute_input_hash(repo, record, branch, recorded_sha) != verdict.input_hash {
            verdict.renamed_branch = repo.find_renamed_branch(&record.branch);
            let branch = verdict.renamed_branch.as_deref().unwrap_or(&record.branch);
            verdict.input_hash = compute_input_hash(repo, record, branch, recorded_sha);
            let tip = repo.find_tip(branch, recorded_tip, record.last_heartbeat);
            if tip != verdict.tip || tip.is_none() {
                verdict = MergeVerdict {
                    tip,
                    default_hash: None,
                    merge_commit_sha: None,
                    merge_time: None,
                    ..verdict
                };
            }
        }
        let can_be_merged = verdict.tip.as_ref().is_some_and(|tip| tip.own_commits != OwnCommits::Absent);
        let is_outdated = can_be_merged && verdict.default_hash != Some(repo.default_hash);
        self.cache.set_verdict(&record.workstream_id, verdict);
        is_outdated
    }

    fn compare_with_default_branch(
        &mut self,
        common_directory: &Path,
        workstream_ids: &[&WorkstreamId],
    ) -> Result<()> {
        let Some(Some(repo)) = self.repos.get(common_directory) else {
            return Ok(());
        };
        let mut request = repo.create_comparison_request();
        let mut verdicts = Vec::new();
        for &workstream_id in workstream_ids {
            if let Some(verdict) = self.cache.find_verdict(workstream_id) {
                request.add_verdict(&verdict, self.cache.get_default_shas_by_hash());
                verdicts.push((workstream_id, verdict));
            }
        }
        let Some(merges) = run_comparison(request, self.deadline)? else {
            self.is_timed_out = true;
            return Ok(());
        };
        for (workstream_id, mut verdict) in verdicts {
            update_verdict(&mut verdict, repo, &merges);
            self.cache.set_verdict(workstream_id, verdict);
        }
        self.cache.set_default_shas(repo.default_hash, repo.default_shas.clone());
        Ok(())
    }
}

fn update_verdict(verdict: &mut MergeVerdict, repo: &MergeRepo, merges: &ComparisonResult) {
    verdict.default_hash = Some(repo.default_hash);
    let Some(tip) = &verdict.tip else {
        return;
    };
    let Some(merge) = merges.get(&tip.sha) else {
        return;
    };
    verdict.merge_commit_sha = None;
    verdict.merge_time = None;
    // Without a reflog, a fast-forward looks like a branch that has no commits of its own.
    if let Some(merge) = merge
        && (merge.kind != MergeKind::FastForward || tip.own_commits == OwnCommits::Present)
    {
        verdict.merge_commit_sha = Some(merge.commit_sha.clone());
        verdict.merge_time = Some(repo.get_merge_milliseconds(merge));
    }
}

fn find_worktree(record: &WorkstreamRecord, tip_record: Option<&TipRecord>) -> Option<GitWorktree> {
    if let Some(tip_record) = tip_record
        && let Some(worktree) = GitWorktree::discover(&tip_record.repo_root.0)
        && worktree.root == tip_record.repo_root.0
    {
        return Some(worktree);
    }
    GitWorktree::discover(record.get_worktree_root()?)
}

/// Serves a workstream whose worktree was removed before its tip was recorded.
fn find_any_worktree(records: &[&WorkstreamRecord]) -> Option<GitWorktree> {
    records.iter().find_map(|record| find_worktree(record, None))
}

/// `branch` is the current name of the branch of `record`.
fn compute_input_hash(repo: &MergeRepo, record: &WorkstreamRecord, branch: &str, recorded_sha: &str) -> u64 {
    let branch_sha = repo.refs.find_branch_sha(branch).unwrap_or_default();
    xxh3_64([&record.branch, &branch_sha, recorded_sha, &repo.default_branch.name].join("\0").as_bytes())
}

/// Returns `None` if git has not finished at `deadline`. It then runs on until this process ends.
fn run_comparison(request: ComparisonRequest, deadline: Option<Instant>) -> Result<Option<ComparisonResult>> {
    let Some(deadline) = deadline else {
        return Ok(Some(request.run_git()?));
    };
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || sender.send(request.run_git()).is_ok())?;
    receiver.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok().transpose()
}
