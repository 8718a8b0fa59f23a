//! Which paths a commit contains, and which commits added, deleted or renamed them.

use std::collections::HashSet;

use super::command::GitRunner;
use crate::util::error::Result;

/// Starts the header of a commit in the output of `git log`. No status starts with it.
const COMMIT_MARKER: char = '\u{1}';

#[derive(Clone, Debug)]
pub(crate) struct PathChange {
    pub(crate) commit_sha: String,
    pub(crate) commit_time: i64,
    pub(crate) path: String,
    /// Set for a rename.
    pub(crate) new_path: Option<String>,
}

/// The files and directories of some commits.
#[derive(Debug, Default)]
pub(crate) struct TreePaths {
    paths: HashSet<String>,
    /// Submodules and symlinks, whose contents the tree does not list.
    opaque_paths: HashSet<String>,
}

impl TreePaths {
    pub(crate) fn read(git: &GitRunner, commit_shas: &[String]) -> Result<Self> {
        let mut tree = Self::default();
        for sha in commit_shas {
            let output = git.run_for_text(["ls-tree", "-r", "-t", "-z", "--full-tree", sha])?;
            for (metadata, path) in output.split('\0').filter_map(|entry| entry.split_once('\t')) {
                if metadata.starts_with("160000") || metadata.starts_with("120000") {
                    tree.opaque_paths.insert(path.to_owned());
                }
                tree.paths.insert(path.to_owned());
            }
        }
        Ok(tree)
    }

    /// A path below a submodule or a symlink counts as contained.
    pub(crate) fn contains(&self, path: &str) -> bool {
        self.paths.contains(path)
            || path.match_indices('/').any(|(offset, _)| self.opaque_paths.contains(&path[..offset]))
    }
}

/// Returns the commits of `revisions` that are not ancestors of another.
pub(crate) fn list_independent_commits(git: &GitRunner, revisions: &[String]) -> Result<Vec<String>> {
    let mut args = vec!["merge-base", "--independent"];
    args.extend(revisions.iter().map(String::as_str));
    Ok(git.run_for_text(args)?.lines().map(str::to_owned).collect())
}

/// Lists the files that the first parents of `tip_shas` deleted or renamed from `start_time` on, newest first.
pub(crate) fn list_deletions(
    git: &GitRunner,
    tip_shas: &[String],
    start_time: i64,
) -> Result<Vec<PathChange>> {
    let max_age = format!("--max-age={}", start_time.max(0));
    list_changes(git, &["--first-parent", "-m", "--no-renames", "--diff-filter=D", &max_age], tip_shas)
}

/// Lists the files added by the commits of any branch that are not ancestors of `tip_shas`.
pub(crate) fn list_unmerged_additions(git: &GitRunner, tip_shas: &[String]) -> Result<Vec<PathChange>> {
    let exclusions: Vec<String> = tip_shas.iter().map(|sha| format!("^{sha}")).collect();
    let options = ["--no-renames", "--diff-filter=A", "--ignore-missing", "--branches", "--remotes", "HEAD"];
    list_changes(git, &options, &exclusions)
}

/// Lists the renames in `commit_shas`, which must not be empty.
pub(crate) fn list_renames(git: &GitRunner, commit_shas: &[String]) -> Result<Vec<PathChange>> {
    list_changes(git, &["--no-walk", "--first-parent", "-m", "-M", "--diff-filter=R"], commit_shas)
}

fn list_changes(git: &GitRunner, options: &[&str], revisions: &[String]) -> Result<Vec<PathChange>> {
    let format = format!("--format={COMMIT_MARKER}%H %ct");
    let mut args = vec!["log", "-z", "--name-status", "--no-show-signature", "--no-color", &format];
    args.extend(options);
    args.extend(["--stdin", "--"]);
    let input = revisions.join("\n") + "\n";
    Ok(parse_changes(&String::from_utf8_lossy(&git.run_with_input(args, input.as_bytes())?)))
}

fn parse_changes(output: &str) -> Vec<PathChange> {
    let mut changes = Vec::new();
    let mut commit_sha = "";
    let mut commit_time = 0;
    let mut fields = output.split('\0');
    while let Some(field) = fields.next() {
        let field = field.trim_start_matches('\n');
        if let Some(header) = field.strip_prefix(COMMIT_MARKER) {
            let (sha, time_text) = header.split_once(' ').unwrap_or_default();
            commit_sha = sha;
            commit_time = time_text.trim().parse().unwrap_or_default();
        } else if !field.is_empty()
            && let Some(path) = fields.next()
        {
            let new_path = if field.starts_with('R') { fields.next().map(str::to_owned) } else { None };
            changes.push(PathChange {
                commit_sha: commit_sha.to_owned(),
                commit_time,
                path: path.to_owned(),
                new_path,
            });
        }
    }
    changes
}
