//! Lists commits by author time.

use std::collections::HashSet;

use super::command::GitRunner;
use crate::util::clock::SECONDS_PER_DAY;
use crate::util::error::Result;

/// Git stops its walk by commit time, which clock skew can put before the author time.
const MAX_CLOCK_SKEW_SECONDS: i64 = 30 * SECONDS_PER_DAY;

#[derive(Debug)]
pub(crate) struct Commit {
    pub(crate) sha: String,
    /// In Unix seconds. A rebase keeps it, unlike the commit time.
    pub(crate) author_time: i64,
    author_email: String,
    pub(crate) subject: String,
}

impl Commit {
    /// Returns what a rebase or a cherry-pick keeps, and thus identifies the copies of a commit.
    pub(crate) fn get_change_key(&self) -> (i64, &str, &str) {
        (self.author_time, &self.author_email, &self.subject)
    }
}

/// Lists the non-merge commits that `git log` selects with `log_args` and that were authored after `cutoff_time`.
pub(crate) fn list_commits_after(
    git: &GitRunner,
    cutoff_time: Option<i64>,
    log_args: &[&str],
) -> Result<Vec<Commit>> {
    let mut args = vec![
        "log",
        "--no-merges",
        "--no-show-signature",
        "--ignore-missing",
        "--format=%H%x00%at%x00%ae%x00%s",
    ];
    let since_option;
    if let Some(cutoff_time) = cutoff_time {
        since_option = format!("--since=@{} +0000", cutoff_time - MAX_CLOCK_SKEW_SECONDS);
        args.push(&since_option);
    }
    args.extend(log_args);
    // Without the separator, git rejects a revision that is also the name of a file.
    if !log_args.contains(&"--") {
        args.push("--");
    }
    let mut commits: Vec<Commit> = git.run_for_text(args)?.lines().filter_map(parse_commit).collect();
    if let Some(cutoff_time) = cutoff_time {
        commits.retain(|commit| commit.author_time > cutoff_time);
    }
    Ok(commits)
}

fn parse_commit(line: &str) -> Option<Commit> {
    let mut fields = line.split('\0');
    Some(Commit {
        sha: fields.next()?.to_owned(),
        author_time: fields.next()?.parse().ok()?,
        author_email: fields.next()?.to_owned(),
        subject: fields.next()?.to_owned(),
    })
}

/// Removes commits of other authors that a remote already has, since those came with a pull.
pub(crate) fn filter_own_commits(git: &GitRunner, mut commits: Vec<Commit>) -> Result<Vec<Commit>> {
    if commits.is_empty() {
        return Ok(commits);
    }
    let own_emails = list_own_emails(git);
    let unpushed_list = git.run_for_text(["rev-list", "HEAD", "--not", "--remotes", "--"])?;
    let unpushed_shas: HashSet<&str> = unpushed_list.lines().collect();
    commits.retain(|commit| {
        let is_own = own_emails.iter().any(|email| email.eq_ignore_ascii_case(&commit.author_email));
        is_own || unpushed_shas.contains(commit.sha.as_str())
    });
    Ok(commits)
}

/// Returns `user.email`, and the address that a new commit would get, which can also come from the environment.
fn list_own_emails(git: &GitRunner) -> Vec<String> {
    let mut emails = Vec::new();
    if let Ok(email) = git.run_for_text(["config", "user.email"]) {
        emails.push(email);
    }
    if let Ok(identity) = git.run_for_text(["var", "GIT_AUTHOR_IDENT"])
        && let Some(email) = identity.split(['<', '>']).nth(1)
    {
        emails.push(email.to_owned());
    }
    emails
}
