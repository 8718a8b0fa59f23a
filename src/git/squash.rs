//! Reads the default message of `git merge --squash`, which lists the squashed commits.

use super::command::GitRunner;
use super::commits::Commit;
use super::repo::is_sha;
use crate::util::error::Result;

#[derive(Debug)]
pub(crate) struct SquashCommit {
    pub(crate) sha: String,
    pub(crate) squashed_shas: Vec<String>,
}

/// Returns those of `commits`, which must not be empty, that have such a message.
pub(crate) fn list_squash_commits(git: &GitRunner, commits: &[Commit]) -> Result<Vec<SquashCommit>> {
    let mut input = String::new();
    for commit in commits {
        input.extend([commit.sha.as_str(), "\n"]);
    }
    let args = ["log", "--no-walk", "--stdin", "--no-show-signature", "-z", "--format=%H%n%B", "--"];
    let output = git.run_with_input(args, input.as_bytes())?;
    Ok(String::from_utf8_lossy(&output).split('\0').filter_map(parse_squash_commit).collect())
}

fn parse_squash_commit(record: &str) -> Option<SquashCommit> {
    let (sha, message) = record.split_once('\n')?;
    let mut squashed_shas = Vec::new();
    for line in message.lines() {
        if let Some(squashed_sha) = line.strip_prefix("commit ")
            && is_sha(squashed_sha)
        {
            squashed_shas.push(squashed_sha.to_owned());
        }
    }
    if squashed_shas.is_empty() {
        return None;
    }
    Some(SquashCommit { sha: sha.to_owned(), squashed_shas })
}
