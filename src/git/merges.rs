//! Finds the commit that merged a branch. The number of git processes does not depend on the number of branches.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::command::GitRunner;
use super::commit_graph::{CommitGraph, GraphCommit};
use super::diff_hashes::{Diff, DiffDetail, DiffHashes, compute_diff_hashes};
use super::reflog::ReflogEntry;
use crate::util::clock::SECONDS_PER_DAY;
use crate::util::error::Result;

/// How long before a branch's commits their merge can be dated.
const MAX_CLOCK_SKEW_SECONDS: i64 = SECONDS_PER_DAY;
/// A squash merge or a rebase merge is searched among this many of the target's newest commits.
const MAX_COMPARED_COMMITS: usize = 5000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum MergeKind {
    /// Also applies to a branch that has no commits of its own.
    FastForward,
    MergeCommit,
    Squash,
    Rebase,
}

#[derive(Clone, Debug)]
pub(crate) struct Merge {
    pub(crate) kind: MergeKind,
    /// The commit with which the target got the last of the branch's changes.
    pub(crate) commit_sha: String,
    pub(crate) unix_seconds: i64,
}

pub(crate) type MergesByTip = BTreeMap<String, Merge>;

/// Returns the merge of each of `tip_shas` whose changes are all in the history of `target_shas`.
///
/// A fast-forward has no commit of its own, so it is dated by `target_updates`, the target's reflog, oldest first.
pub(crate) fn find_merges(
    git: &GitRunner,
    tip_shas: &[String],
    target_shas: &[String],
    target_updates: &[ReflogEntry],
) -> Result<MergesByTip> {
    let mut merges = MergesByTip::new();
    if tip_shas.is_empty() {
        return Ok(merges);
    }
    let git = &restrict_git(git);
    let tips = CommitGraph::load(git, tip_shas, &[], &["--no-walk"])?;
    let unmerged = CommitGraph::load(git, tip_shas, target_shas, &[])?;
    let commit_times = tips.commits.iter().chain(&unmerged.commits).map(|commit| commit.unix_seconds);
    let Some(oldest_time) = commit_times.min() else {
        return Ok(merges);
    };
    let age_option = format!("--max-age={}", (oldest_time - MAX_CLOCK_SKEW_SECONDS).max(0));
    let history = CommitGraph::load(git, target_shas, &[], &[&age_option])?;

    let mut ancestor_merges = find_ancestor_merges(&history, target_shas, target_updates);
    for tip in &tips.commits {
        if let Some(merge) = ancestor_merges.remove(tip.sha.as_str()) {
            merges.insert(tip.sha.clone(), merge);
        }
    }
    let branches = list_unmerged_branches(&unmerged, tip_shas);
    let similar_diffs = select_similar_diffs(git, &branches, &history)?;
    // A partial clone can lack the file contents, which must not hide the merges that were found.
    let line_hashes = compute_diff_hashes(git, &similar_diffs.diffs, DiffDetail::Lines).unwrap_or_default();
    let matcher = DiffMatcher::new(&history, line_hashes, similar_diffs.path_hashes);
    for branch in &branches {
        if let Some(merge) = matcher.find_merge(branch) {
            merges.insert(branch.tip_sha.to_owned(), merge);
        }
    }
    Ok(merges)
}

/// Of `tip_shas`, which were not merged into `old_target_shas`, returns those that may be merged into `target_shas`.
///
/// Unlike [`find_merges`], this reads only the target's new commits.
pub(crate) fn select_affected_tips(
    git: &GitRunner,
    tip_shas: &[String],
    target_shas: &[String],
    old_target_shas: &[String],
) -> Result<Vec<String>> {
    let git = &restrict_git(git);
    let new_history = CommitGraph::load(git, target_shas, old_target_shas, &[])?;
    let mut affected_shas = tip_shas.to_vec();
    affected_shas.retain(|sha| new_history.find_commit(sha).is_some());
    if new_history.commits.is_empty() || affected_shas.len() == tip_shas.len() {
        return Ok(affected_shas);
    }
    let unmerged = CommitGraph::load(git, tip_shas, target_shas, &[])?;
    let branches = list_unmerged_branches(&unmerged, tip_shas);
    let similar_diffs = select_similar_diffs(git, &branches, &new_history)?;
    for branch in &branches {
        if branch.iter_diffs().any(|diff| similar_diffs.diffs.contains(diff)) {
            affected_shas.push(branch.tip_sha.to_owned());
        }
    }
    Ok(affected_shas)
}

/// Returns those of `shas` that are not in the history of `target_shas`.
pub(crate) fn select_unreachable_commits(
    git: &GitRunner,
    shas: &[String],
    target_shas: &[String],
) -> Result<BTreeSet<String>> {
    let unreachable = CommitGraph::load(&restrict_git(git), shas, target_shas, &[])?;
    Ok(shas.iter().filter(|sha| unreachable.find_commit(sha).is_some()).cloned().collect())
}

/// Keeps git from starting a file system monitor, and from fetching the objects that a partial clone lacks.
fn restrict_git(git: &GitRunner) -> GitRunner {
    git.clone().with_config("core.fsmonitor", "false").without_network()
}

/// Returns the merge of each commit of `history`.
fn find_ancestor_merges<'a>(
    history: &'a CommitGraph,
    target_shas: &[String],
    target_updates: &[ReflogEntry],
) -> HashMap<&'a str, Merge> {
    let mut merges: HashMap<&str, Merge> = HashMap::new();
    for target_sha in target_shas {
        let mut visited_shas = HashSet::new();
        for target_commit in history.list_first_parents(target_sha) {
            for commit in history.visit_ancestors(&target_commit.sha, &mut visited_shas) {
                let is_first_parent = commit.sha == target_commit.sha;
                let kind = if is_first_parent { MergeKind::FastForward } else { MergeKind::MergeCommit };
                let merge = create_merge(kind, target_commit);
                let other_merge = merges.get(commit.sha.as_str());
                if other_merge
                    .is_none_or(|other| (kind, merge.unix_seconds) < (other.kind, other.unix_seconds))
                {
                    merges.insert(&commit.sha, merge);
                }
            }
        }
    }
    let mut visited_shas = HashSet::new();
    for update in target_updates {
        for commit in history.visit_ancestors(&update.new_sha, &mut visited_shas) {
            if let Some(merge) = merges.get_mut(commit.sha.as_str())
                && merge.kind == MergeKind::FastForward
            {
                merge.unix_seconds = update.unix_seconds;
            }
        }
    }
    merges
}

fn create_merge(kind: MergeKind, commit: &GraphCommit) -> Merge {
    Merge { kind, commit_sha: commit.sha.clone(), unix_seconds: commit.unix_seconds }
}

/// A branch with commits that are not ancestors of the target.
struct UnmergedBranch<'a> {
    tip_sha: &'a str,
    /// One for each such commit, except merge commits.
    commit_diffs: Vec<Diff<'a>>,
    /// One from each commit at which the branch left or merged the target, to its tip.
    total_diffs: Vec<Diff<'a>>,
}

impl<'a> UnmergedBranch<'a> {
    fn iter_diffs(&self) -> impl Iterator<Item = &Diff<'a>> {
        self.commit_diffs.iter().chain(&self.total_diffs)
    }
}

fn list_unmerged_branches<'a>(unmerged: &'a CommitGraph, tip_shas: &'a [String]) -> Vec<UnmergedBranch<'a>> {
    let mut branches = Vec::new();
    for tip_sha in tip_shas {
        let mut branch = UnmergedBranch { tip_sha, commit_diffs: Vec::new(), total_diffs: Vec::new() };
        for commit in unmerged.visit_ancestors(tip_sha, &mut HashSet::new()) {
            branch.commit_diffs.extend(get_commit_diff(commit));
            for parent_sha in &commit.parent_shas {
                if unmerged.find_commit(parent_sha).is_none() {
                    branch.total_diffs.push(Diff { old_sha: parent_sha, new_sha: tip_sha });
                }
            }
        }
        if !branch.total_diffs.is_empty() {
            branches.push(branch);
        }
    }
    branches
}

/// A merge commit and a root commit have none.
fn get_commit_diff(commit: &GraphCommit) -> Option<Diff<'_>> {
    let [parent_sha] = &commit.parent_shas[..] else {
        return None;
    };
    Some(Diff { old_sha: parent_sha, new_sha: &commit.sha })
}

#[derive(Default)]
struct SimilarDiffs<'a> {
    /// The diffs of the branches and of the target that change the same paths as one of the other side.
    diffs: BTreeSet<Diff<'a>>,
    /// Covers all diffs of both sides.
    path_hashes: DiffHashes<'a>,
}

fn select_similar_diffs<'a>(
    git: &GitRunner,
    branches: &[UnmergedBranch<'a>],
    history: &'a CommitGraph,
) -> Result<SimilarDiffs<'a>> {
    if branches.is_empty() {
        return Ok(SimilarDiffs::default());
    }
    let branch_diffs: BTreeSet<Diff> =
        branches.iter().flat_map(UnmergedBranch::iter_diffs).copied().collect();
    let target_diffs: BTreeSet<Diff> =
        history.commits.iter().filter_map(get_commit_diff).take(MAX_COMPARED_COMMITS).collect();
    let path_hashes = compute_diff_hashes(git, &(&branch_diffs | &target_diffs), DiffDetail::Paths)?;
    let mut diffs = BTreeSet::new();
    for (own_diffs, other_diffs) in [(&branch_diffs, &target_diffs), (&target_diffs, &branch_diffs)] {
        let other_hashes: HashSet<&u64> =
            other_diffs.iter().filter_map(|diff| path_hashes.get(diff)).collect();
        for diff in own_diffs {
            if path_hashes.get(diff).is_some_and(|hash| other_hashes.contains(hash)) {
                diffs.insert(*diff);
            }
        }
    }
    Ok(SimilarDiffs { diffs, path_hashes })
}

/// Finds the commits of the target that repeat a branch's changes.
struct DiffMatcher<'a> {
    history: &'a CommitGraph,
    line_hashes: DiffHashes<'a>,
    path_hashes: DiffHashes<'a>,
    /// Newest first.
    commits_by_line_hash: HashMap<u64, Vec<&'a GraphCommit>>,
}

impl<'a> DiffMatcher<'a> {
    fn new(history: &'a CommitGraph, line_hashes: DiffHashes<'a>, path_hashes: DiffHashes<'a>) -> Self {
        let mut commits_by_line_hash: HashMap<u64, Vec<&GraphCommit>> = HashMap::new();
        for commit in &history.commits {
            if let Some(diff) = get_commit_diff(commit)
                && let Some(hash) = line_hashes.get(&diff)
            {
                commits_by_line_hash.entry(*hash).or_default().push(commit);
            }
        }
        Self { history, line_hashes, path_hashes, commits_by_line_hash }
    }

    fn find_merge(&self, branch: &UnmergedBranch) -> Option<Merge> {
        if branch.iter_diffs().all(|diff| self.get_equal_commits(diff).is_empty()) {
            return None;
        }
        // A branch can repeat a change that the target had made and reverted before.
        let mut used_shas = HashSet::new();
        for diff in &branch.total_diffs {
            self.history.visit_ancestors(diff.old_sha, &mut used_shas);
        }
        for diff in &branch.total_diffs {
            if let Some(commit) = self.take_equal_commit(diff, &mut used_shas) {
                return Some(create_merge(MergeKind::Squash, commit));
            }
        }
        let mut commits = Vec::new();
        for diff in &branch.commit_diffs {
            let is_empty = !self.path_hashes.contains_key(diff);
            if !is_empty {
                commits.push(self.take_equal_commit(diff, &mut used_shas)?);
            }
        }
        // A rebase gives its commits one time, and the first in the list is then the newest.
        let last_commit = commits.into_iter().rev().max_by_key(|commit| commit.unix_seconds)?;
        Some(create_merge(MergeKind::Rebase, last_commit))
    }

    fn get_equal_commits(&self, diff: &Diff) -> &[&'a GraphCommit] {
        if let Some(hash) = self.line_hashes.get(diff)
            && let Some(commits) = self.commits_by_line_hash.get(hash)
        {
            return commits;
        }
        &[]
    }

    /// Returns the oldest commit with the changes of `diff` that is not in `used_shas`, and adds it there.
    fn take_equal_commit(&self, diff: &Diff, used_shas: &mut HashSet<&'a str>) -> Option<&'a GraphCommit> {
        let commits = self.get_equal_commits(diff);
        let commit = *commits.iter().rfind(|commit| !used_shas.contains(commit.sha.as_str()))?;
        used_shas.insert(&commit.sha);
        Some(commit)
    }
}
