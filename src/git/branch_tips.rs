//! Finds the commits that branches point to, and those that deleted branches pointed to.

use std::collections::BTreeMap;

use super::command::GitRunner;
use super::reflog::CHECKOUT_PREFIX;
use super::repo::{BRANCH_REF_PREFIX, REMOTE_REF_PREFIX};
use crate::util::error::Result;

const MAX_REFLOG_ENTRIES_OPTION: &str = "--max-count=2000";
const MAX_TIPS_PER_BRANCH: usize = 4;

/// The shas of each branch name, current ones first.
#[derive(Debug, Default)]
pub(crate) struct BranchTips {
    pub(crate) shas_by_branch: BTreeMap<String, Vec<String>>,
}

impl BranchTips {
    /// Reads the local branches, the remote-tracking branches and the reflog of `HEAD`.
    pub(crate) fn read(git: &GitRunner) -> Result<Self> {
        let mut tips = Self::default();
        let args =
            ["for-each-ref", "--format=%(objectname) %(refname)", BRANCH_REF_PREFIX, REMOTE_REF_PREFIX];
        for line in git.run_for_text(args)?.lines() {
            if let Some((sha, ref_name)) = line.split_once(' ')
                && let Some(branch) = parse_branch_name(ref_name)
            {
                tips.add_tip(branch, sha);
            }
        }
        let format_option = "--format=%H %P%x09%gs";
        let args =
            ["reflog", "show", "--no-show-signature", MAX_REFLOG_ENTRIES_OPTION, format_option, "HEAD", "--"];
        // Git fails on an unborn branch, which has no entries.
        tips.add_reflog(&git.run_for_text(args).unwrap_or_default());
        Ok(tips)
    }

    /// Each line of `reflog`, newest first, has a commit, its parents, a tab and the message.
    fn add_reflog(&mut self, reflog: &str) {
        let mut previous_branch = None;
        for line in reflog.lines() {
            let (sha_list, message) = line.split_once('\t').unwrap_or((line, ""));
            let shas: Vec<&str> = sha_list.split(' ').collect();
            if let Some(branch) = previous_branch {
                self.add_tip(branch, shas[0]);
            }
            previous_branch = parse_word_after(message, CHECKOUT_PREFIX, ' ');

            let merged_branch = parse_word_after(message, "merge ", ':')
                .or_else(|| parse_word_after(message, "commit (merge): Merge branch '", '\''));
            let Some(branch) = merged_branch else {
                continue;
            };
            if message.contains(": Fast-forward") {
                self.add_tip(branch, shas[0]);
            } else if let Some(second_parent) = shas.get(2) {
                self.add_tip(branch, second_parent);
            }
        }
    }

    fn add_tip(&mut self, branch: &str, sha: &str) {
        let shas = self.shas_by_branch.entry(branch.to_owned()).or_default();
        if shas.len() < MAX_TIPS_PER_BRANCH && !shas.iter().any(|known_sha| known_sha == sha) {
            shas.push(sha.to_owned());
        }
    }
}

fn parse_branch_name(ref_name: &str) -> Option<&str> {
    match ref_name.strip_prefix(REMOTE_REF_PREFIX) {
        Some(remote_and_branch) => Some(remote_and_branch.split_once('/')?.1),
        None => ref_name.strip_prefix(BRANCH_REF_PREFIX),
    }
}

fn parse_word_after<'a>(message: &'a str, prefix: &str, terminator: char) -> Option<&'a str> {
    Some(message.strip_prefix(prefix)?.split_once(terminator)?.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reflog_yields_tips_of_checkouts_and_merges() {
        let mut tips = BranchTips::default();
        tips.add_reflog(
            "f e x\tcommit (merge): Merge branch 'conflicting' into main\n\
             e d y\tmerge fix/a: Merge made by the 'ort' strategy.\n\
             d a\tmerge linear: Fast-forward\n\
             a \tcheckout: moving from squashed to main\n\
             b a\tcommit: merge other: text",
        );
        let actual: Vec<String> =
            tips.shas_by_branch.iter().map(|(branch, shas)| format!("{branch}={}", shas.join(","))).collect();
        assert_eq!(actual, ["conflicting=x", "fix/a=y", "linear=d", "squashed=b"]);
    }
}
