//! A part of a repo's history in memory, so that one git process answers the questions about many branches.

use std::collections::{HashMap, HashSet};

use super::command::GitRunner;
use super::repo::is_sha;
use crate::util::error::Result;

#[derive(Debug)]
pub(super) struct GraphCommit {
    pub(super) sha: String,
    /// The commit time.
    pub(super) unix_seconds: i64,
    pub(super) parent_shas: Vec<String>,
}

#[derive(Debug, Default)]
pub(super) struct CommitGraph {
    /// Newest first.
    pub(super) commits: Vec<GraphCommit>,
    index_by_sha: HashMap<String, usize>,
}

impl CommitGraph {
    /// Loads the ancestors of `included_shas` that are not ancestors of `excluded_shas`. Ignores missing commits.
    pub(super) fn load(
        git: &GitRunner,
        included_shas: &[String],
        excluded_shas: &[String],
        options: &[&str],
    ) -> Result<Self> {
        let mut input = String::new();
        for (prefix, shas) in [("", included_shas), ("^", excluded_shas)] {
            for sha in shas.iter().filter(|sha| is_sha(sha)) {
                input.extend([prefix, sha, "\n"]);
            }
        }
        let args =
            [&["rev-list", "--timestamp", "--parents", "--ignore-missing"], options, &["--stdin"]].concat();
        let output = git.run_with_input(args, input.as_bytes())?;
        let mut graph = Self::default();
        for commit in String::from_utf8_lossy(&output).lines().filter_map(parse_commit) {
            graph.index_by_sha.insert(commit.sha.clone(), graph.commits.len());
            graph.commits.push(commit);
        }
        Ok(graph)
    }

    pub(super) fn find_commit(&self, sha: &str) -> Option<&GraphCommit> {
        Some(&self.commits[*self.index_by_sha.get(sha)?])
    }

    /// Lists the commit `sha` and its ancestors, except those in `visited_shas`, to which it adds the others.
    pub(super) fn visit_ancestors<'a>(
        &'a self,
        sha: &str,
        visited_shas: &mut HashSet<&'a str>,
    ) -> Vec<&'a GraphCommit> {
        let mut ancestors = Vec::new();
        let mut unvisited_shas = vec![sha];
        while let Some(sha) = unvisited_shas.pop() {
            if let Some(commit) = self.find_commit(sha)
                && visited_shas.insert(&commit.sha)
            {
                unvisited_shas.extend(commit.parent_shas.iter().map(String::as_str));
                ancestors.push(commit);
            }
        }
        ancestors
    }

    /// Lists the commit `sha` and its first-parent ancestors, oldest first.
    pub(super) fn list_first_parents(&self, sha: &str) -> Vec<&GraphCommit> {
        let mut commits = Vec::new();
        let mut next_commit = self.find_commit(sha);
        while let Some(commit) = next_commit {
            commits.push(commit);
            next_commit = commit.parent_shas.first().and_then(|parent_sha| self.find_commit(parent_sha));
        }
        commits.reverse();
        commits
    }
}

fn parse_commit(line: &str) -> Option<GraphCommit> {
    let mut fields = line.split(' ');
    Some(GraphCommit {
        unix_seconds: fields.next()?.parse().ok()?,
        sha: fields.next()?.to_owned(),
        parent_shas: fields.map(str::to_owned).collect(),
    })
}
