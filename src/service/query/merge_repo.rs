//! The branches of one repo, and their comparison with its default branch.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

use crate::git::command::GitRunner;
use crate::git::default_branch::{DefaultBranch, find_default_branch};
use crate::git::merges::{Merge, find_merges, select_affected_tips, select_unreachable_commits};
use crate::git::own_commits::{
    BranchTip, OwnCommits, find_merge_update, is_recreated_branch, recover_deleted_tip,
};
use crate::git::ref_reader::RefReader;
use crate::git::reflog::ReflogEntry;
use crate::git::repo::{BRANCH_REF_PREFIX, GitWorktree};
use crate::store::merge_cache::MergeVerdict;
use crate::util::error::Result;

const MILLISECONDS_PER_SECOND: i64 = 1000;

#[derive(Debug)]
pub(super) struct MergeRepo {
    pub(super) refs: RefReader,
    pub(super) default_branch: DefaultBranch,
    /// The local tip and the remote-tracking ones, since any of them can be the most recent.
    pub(super) default_shas: Vec<String>,
    pub(super) default_hash: u64,
    default_updates: OnceCell<Vec<ReflogEntry>>,
}

impl MergeRepo {
    /// Returns `None` if the repo has no default branch.
    pub(super) fn open(worktree: GitWorktree) -> Option<Self> {
        let default_branch = find_default_branch(&worktree)?;
        let refs = RefReader::new(worktree);
        let mut default_shas: Vec<String> =
            default_branch.ref_names.iter().filter_map(|name| refs.find_sha(name)).collect();
        default_shas.sort();
        default_shas.dedup();
        let default_hash = xxh3_64(default_shas.concat().as_bytes());
        Some(Self { refs, default_branch, default_shas, default_hash, default_updates: OnceCell::new() })
    }

    /// Returns `None` if `branch` exists under that name, or was deleted.
    pub(super) fn find_renamed_branch(&self, branch: &str) -> Option<String> {
        if self.refs.find_branch_sha(branch).is_some() {
            return None;
        }
        self.refs.find_renamed_branch(branch).map(str::to_owned)
    }

    /// Returns the last tip of `branch`, which may be deleted. Its workstream existed at `heartbeat`.
    pub(super) fn find_tip(
        &self,
        branch: &str,
        recorded_tip: Option<BranchTip>,
        heartbeat: Timestamp,
    ) -> Option<BranchTip> {
        if branch == self.default_branch.name {
            return None;
        }
        if let Some(sha) = self.refs.find_branch_sha(branch) {
            let updates = self.refs.read_updates(&format!("{BRANCH_REF_PREFIX}{branch}"));
            if recorded_tip.as_ref().is_none_or(|tip| !is_recreated_branch(&updates, tip)) {
                return Some(BranchTip::from_branch_reflog(branch, sha, &updates, recorded_tip.as_ref()));
            }
        }
        let tip = recover_deleted_tip(branch, self.refs.get_head_updates(), recorded_tip);
        // The commits may have been made, merged and deleted after the tip was last recorded.
        if tip.as_ref().is_none_or(|tip| tip.own_commits != OwnCommits::Present)
            && let Some(update) = find_merge_update(self.get_default_updates(), branch)
            && update.unix_seconds >= heartbeat.as_second()
        {
            return Some(BranchTip { sha: update.new_sha.clone(), own_commits: OwnCommits::Present });
        }
        tip
    }

    /// Returns the reflog entries of all refs of the default branch, oldest first.
    fn get_default_updates(&self) -> &[ReflogEntry] {
        self.default_updates.get_or_init(|| {
            let mut updates = Vec::new();
            for ref_name in &self.default_branch.ref_names {
                updates.extend(self.refs.read_updates(ref_name));
            }
            updates.sort_by_key(|update| update.unix_seconds);
            updates
        })
    }

    /// Returns the latest possible time of `merge`, which git records in whole seconds, in Unix milliseconds.
    pub(super) fn get_merge_milliseconds(&self, merge: &Merge) -> i64 {
        let ref_names = self.default_branch.ref_names.iter();
        if let Some(time) = ref_names.filter_map(|name| self.refs.find_modification_time(name)).max()
            && time.as_second() == merge.unix_seconds
        {
            return time.as_millisecond();
        }
        merge.unix_seconds.saturating_add(1).saturating_mul(MILLISECONDS_PER_SECOND) - 1
    }

    pub(super) fn create_comparison_request(&self) -> ComparisonRequest {
        ComparisonRequest {
            git: self.refs.get_worktree().create_git_runner(),
            default_shas: self.default_shas.clone(),
            default_updates: self.get_default_updates().to_vec(),
            new_tip_shas: Vec::new(),
            unmerged_tips_by_default_shas: BTreeMap::new(),
            merge_commit_by_tip: BTreeMap::new(),
        }
    }
}

/// The tips to compare with the default branch, grouped by their cached verdict.
#[derive(Debug)]
pub(super) struct ComparisonRequest {
    git: GitRunner,
    default_shas: Vec<String>,
    default_updates: Vec<ReflogEntry>,
    new_tip_shas: Vec<String>,
    unmerged_tips_by_default_shas: BTreeMap<Vec<String>, Vec<String>>,
    merge_commit_by_tip: BTreeMap<String, String>,
}

/// The merge of each tip, if it has one. A tip whose cached verdict still applies has no entry.
pub(super) type ComparisonResult = BTreeMap<String, Option<Merge>>;

impl ComparisonRequest {
    pub(super) fn add_verdict(
        &mut self,
        verdict: &MergeVerdict,
        default_shas_by_hash: &BTreeMap<u64, Vec<String>>,
    ) {
        let Some(tip) = &verdict.tip else {
            return;
        };
        if let Some(commit_sha) = &verdict.merge_commit_sha {
            self.merge_commit_by_tip.insert(tip.sha.clone(), commit_sha.clone());
        } else if let Some(hash) = verdict.default_hash
            && let Some(old_shas) = default_shas_by_hash.get(&hash)
        {
            self.unmerged_tips_by_default_shas.entry(old_shas.clone()).or_default().push(tip.sha.clone());
        } else {
            self.new_tip_shas.push(tip.sha.clone());
        }
    }

    pub(super) fn run_git(self) -> Result<ComparisonResult> {
        let mut tip_shas = self.new_tip_shas;
        for (old_shas, unmerged_shas) in &self.unmerged_tips_by_default_shas {
            tip_shas.extend(select_affected_tips(&self.git, unmerged_shas, &self.default_shas, old_shas)?);
        }
        if !self.merge_commit_by_tip.is_empty() {
            // A reset or a rewrite of the default branch can undo a merge.
            let commit_shas: Vec<String> = self.merge_commit_by_tip.values().cloned().collect();
            let removed_shas = select_unreachable_commits(&self.git, &commit_shas, &self.default_shas)?;
            for (tip_sha, commit_sha) in self.merge_commit_by_tip {
                if removed_shas.contains(&commit_sha) {
                    tip_shas.push(tip_sha);
                }
            }
        }
        let merges = find_merges(&self.git, &tip_shas, &self.default_shas, &self.default_updates)?;
        let mut result = ComparisonResult::new();
        for tip_sha in tip_shas {
            let merge = merges.get(&tip_sha).cloned();
            result.insert(tip_sha, merge);
        }
        Ok(result)
    }
}
