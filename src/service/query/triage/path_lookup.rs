//! Determines from a checkout and its repo what became of paths.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use itertools::Itertools;

use crate::git::command::GitRunner;
use crate::git::default_branch::find_default_branch;
use crate::git::path_history::{
    PathChange, TreePaths, list_deletions, list_independent_commits, list_renames, list_unmerged_additions,
};
use crate::git::repo::GitWorktree;
use crate::util::diagnostics::Diagnostics;
use crate::util::error::Result;

/// The number of successive renames of one path that are followed.
const MAX_RENAME_COUNT: usize = 5;

/// What became of a path that is not in the checkout, in the default branch, or new on another branch.
#[derive(Clone, Debug)]
pub(super) enum AbsentPath {
    Renamed {
        new_path: String,
    },
    Deleted {
        commit_sha: String,
    },
    /// Git has no record of it in the period. It may be planned, ignored, or on another machine.
    Unknown,
}

type ChangesByPath = BTreeMap<String, PathChange>;

#[derive(Debug)]
pub(super) struct PathLookup {
    git: GitRunner,
    root: PathBuf,
    /// The newest commits of the default branch, or else `HEAD`.
    tip_shas: Vec<String>,
    tree: TreePaths,
}

impl PathLookup {
    pub(super) fn open(worktree: &GitWorktree) -> Result<Self> {
        let git = worktree.create_git_runner().without_network();
        let revisions = match find_default_branch(worktree) {
            Some(branch) => branch.ref_names,
            None => vec!["HEAD".to_owned()],
        };
        let tip_shas = list_independent_commits(&git, &revisions)?;
        let tree = TreePaths::read(&git, &tip_shas)?;
        Ok(Self { git, root: worktree.root.clone(), tip_shas, tree })
    }

    pub(super) fn has_path(&self, path: &str) -> bool {
        self.tree.contains(path) || self.root.join(path).symlink_metadata().is_ok()
    }

    /// Explains those of `paths` that no unmerged commit adds, from the history since `start_time`.
    pub(super) fn explain_absent_paths<'a>(
        &self,
        paths: BTreeSet<&'a str>,
        start_time: i64,
        diagnostics: &Diagnostics,
    ) -> Result<HashMap<&'a str, AbsentPath>> {
        let deletions = index_newest_changes(list_deletions(&self.git, &self.tip_shas, start_time)?);
        let additions = index_newest_changes(list_unmerged_additions(&self.git, &self.tip_shas)?);
        let mut absent_paths = HashMap::new();
        let mut deleted_paths = Vec::new();
        for path in paths {
            let deletion = find_newest_change(&deletions, path);
            // A squash-merged branch stays unmerged for git, so an addition counts only after the last deletion.
            if let Some(addition) = find_newest_change(&additions, path)
                && deletion.is_none_or(|deletion| deletion.commit_time < addition.commit_time)
            {
                continue;
            }
            let Some(deletion) = deletion else {
                absent_paths.insert(path, AbsentPath::Unknown);
                continue;
            };
            absent_paths.insert(path, AbsentPath::Deleted { commit_sha: deletion.commit_sha.clone() });
            deleted_paths.push(path);
        }
        // Detecting renames needs file contents, which a partial clone may lack.
        let renames = diagnostics.ignore_failure(self.follow_renames(&deleted_paths, &deletions));
        for (path, new_path) in renames.unwrap_or_default() {
            absent_paths.insert(path, AbsentPath::Renamed { new_path });
        }
        Ok(absent_paths)
    }

    /// Returns each of `paths` that exists under another name, with that name.
    fn follow_renames<'a>(
        &self,
        paths: &[&'a str],
        deletions: &ChangesByPath,
    ) -> Result<Vec<(&'a str, String)>> {
        let mut renamed_paths = Vec::new();
        let mut pending_paths = paths.iter().map(|&path| (path, path.to_owned())).collect_vec();
        for _ in 0..MAX_RENAME_COUNT {
            let mut commit_shas = BTreeSet::new();
            for (_, last_path) in &pending_paths {
                if let Some(deletion) = find_newest_change(deletions, last_path) {
                    commit_shas.insert(deletion.commit_sha.clone());
                }
            }
            if commit_shas.is_empty() {
                break;
            }
            let renames = index_newest_changes(list_renames(&self.git, &Vec::from_iter(commit_shas))?);
            for (path, last_path) in std::mem::take(&mut pending_paths) {
                match find_new_path(&last_path, deletions, &renames) {
                    Some(new_path) if self.tree.contains(&new_path) => renamed_paths.push((path, new_path)),
                    Some(new_path) => pending_paths.push((path, new_path)),
                    None => {}
                }
            }
        }
        Ok(renamed_paths)
    }
}

fn index_newest_changes(changes: Vec<PathChange>) -> ChangesByPath {
    let mut changes_by_path = ChangesByPath::new();
    for change in changes {
        changes_by_path.entry(change.path.clone()).or_insert(change);
    }
    changes_by_path
}

/// Yields the change of the file `path`, or those of the files in the directory `path`.
fn iter_changes<'a>(changes: &'a ChangesByPath, path: &str) -> impl Iterator<Item = &'a PathChange> {
    // `0` is the character after `/`.
    let nested_changes = changes.range(format!("{path}/")..format!("{path}0"));
    changes.get(path).into_iter().chain(nested_changes.map(|(_, change)| change))
}

fn find_newest_change<'a>(changes: &'a ChangesByPath, path: &str) -> Option<&'a PathChange> {
    iter_changes(changes, path).max_by_key(|change| change.commit_time)
}

/// A directory counts as renamed if the commit that removed it moved most of its files to one directory.
fn find_new_path(path: &str, deletions: &ChangesByPath, renames: &ChangesByPath) -> Option<String> {
    let commit_sha = &find_newest_change(deletions, path)?.commit_sha;
    let file_count = iter_changes(deletions, path).filter(|change| change.commit_sha == *commit_sha).count();
    let mut new_paths = Vec::new();
    for rename in iter_changes(renames, path) {
        if rename.commit_sha == *commit_sha
            && let Some(new_path) = &rename.new_path
        {
            new_paths.extend(new_path.strip_suffix(&rename.path[path.len()..]));
        }
    }
    let (new_path, _) =
        new_paths.into_iter().counts().into_iter().find(|(_, count)| 2 * count > file_count)?;
    Some(new_path.to_owned())
}
