//! Determines from reflogs whether a branch has commits of its own. After a fast-forward, the commits cannot tell.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::reflog::{CHECKOUT_PREFIX, CREATION_PREFIX, RESET_PREFIX, ReflogEntry};

const COMMIT_PREFIXES: [&str; 6] =
    ["commit:", "commit (amend):", "cherry-pick:", "revert:", "am:", "commit (cherry-pick):"];
const RESET_PREFIXES: [&str; 2] = ["reset:", RESET_PREFIX];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum OwnCommits {
    #[serde(rename = "absent")]
    Absent,
    #[serde(rename = "present")]
    Present,
    /// The branch came from a remote, or its reflog is incomplete.
    #[serde(rename = "unknown")]
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct BranchTip {
    #[serde(rename = "sha")]
    pub(crate) sha: String,
    #[serde(rename = "own_commits")]
    pub(crate) own_commits: OwnCommits,
}

impl BranchTip {
    /// `updates` is the reflog of `branch`, which is at `sha`. `earlier_tip` is an earlier tip of the same work.
    pub(crate) fn from_branch_reflog(
        branch: &str,
        sha: String,
        updates: &[ReflogEntry],
        earlier_tip: Option<&Self>,
    ) -> Self {
        let mut tip = Self { sha: String::new(), own_commits: OwnCommits::Unknown };
        if let Some(creation) = updates.first()
            && let Some(start_point) = creation.message.strip_prefix(CREATION_PREFIX)
            && !start_point.ends_with(&format!("/{branch}"))
        {
            tip = Self { sha: creation.new_sha.clone(), own_commits: OwnCommits::Absent };
            // A branch that is created on a detached head gets the commits that were made there.
            if let Some(earlier_tip) = earlier_tip
                && earlier_tip.sha == tip.sha
            {
                tip.own_commits = earlier_tip.own_commits;
            }
        }
        tip.apply_updates(updates);
        Self { sha, ..tip }
    }

    /// `head_updates` is the reflog of a detached head, which is at `sha`.
    pub(crate) fn from_head_reflog(sha: String, head_updates: &[ReflogEntry]) -> Self {
        let mut tip = Self { sha: String::new(), own_commits: OwnCommits::Absent };
        tip.apply_updates(head_updates.rsplit(is_checkout).next().unwrap_or_default());
        Self { sha, ..tip }
    }

    fn apply_updates(&mut self, updates: &[ReflogEntry]) {
        let mut own_shas = HashSet::new();
        for update in updates {
            if self.own_commits == OwnCommits::Present {
                own_shas.insert(self.sha.clone());
            }
            if has_any_prefix(update, &COMMIT_PREFIXES) || own_shas.contains(&update.new_sha) {
                self.own_commits = OwnCommits::Present;
            } else if has_any_prefix(update, &RESET_PREFIXES) && update.new_sha != self.sha {
                self.own_commits = OwnCommits::Absent;
            }
            self.sha.clone_from(&update.new_sha);
        }
    }
}

/// Returns the last tip of the deleted `branch`, by following the reflog of `HEAD` from `earlier_tip`.
pub(crate) fn recover_deleted_tip(
    branch: &str,
    head_updates: &[ReflogEntry],
    earlier_tip: Option<BranchTip>,
) -> Option<BranchTip> {
    let departure_prefix = format!("{CHECKOUT_PREFIX}{branch} to ");
    let mut last_tip = earlier_tip;
    let mut arrival_index = 0;
    for (index, update) in head_updates.iter().enumerate() {
        if update.message.starts_with(&departure_prefix) && arrival_index < index {
            let updates = &head_updates[arrival_index..index];
            let tip = last_tip.get_or_insert_with(|| BranchTip {
                sha: updates[0].new_sha.clone(),
                own_commits: OwnCommits::Absent,
            });
            // Updates that do not start from the tip belong to another branch of the same name.
            if let Some(start_index) = updates.iter().position(|update| update.new_sha == tip.sha) {
                tip.apply_updates(&updates[start_index..]);
            }
        }
        if is_checkout(update) {
            arrival_index = index;
        }
    }
    last_tip
}

/// Returns whether the branch with the reflog `updates` was created after another of its name had `earlier_tip`.
pub(crate) fn is_recreated_branch(updates: &[ReflogEntry], earlier_tip: &BranchTip) -> bool {
    updates.first().is_some_and(|update| update.message.starts_with(CREATION_PREFIX))
        && updates.iter().all(|update| update.new_sha != earlier_tip.sha)
}

/// Returns the newest of `updates` that `git merge <branch>` made.
pub(crate) fn find_merge_update<'a>(updates: &'a [ReflogEntry], branch: &str) -> Option<&'a ReflogEntry> {
    let prefix = format!("merge {branch}:");
    updates.iter().rfind(|update| update.message.starts_with(&prefix))
}

fn is_checkout(update: &ReflogEntry) -> bool {
    update.message.starts_with(CHECKOUT_PREFIX)
}

fn has_any_prefix(update: &ReflogEntry, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| update.message.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line is `<sha> <message>`.
    fn parse_updates(text: &str) -> Vec<ReflogEntry> {
        let mut updates = Vec::new();
        for line in text.lines() {
            let (sha, message) = line.trim().split_once(' ').unwrap();
            updates.push(ReflogEntry {
                new_sha: sha.to_owned(),
                unix_seconds: 0,
                message: message.to_owned(),
            });
        }
        updates
    }

    #[test]
    fn branch_reflog_determines_own_commits() {
        let cases = [
            ("", OwnCommits::Unknown),
            ("a branch: Created from HEAD", OwnCommits::Absent),
            ("a branch: Created from refs/remotes/origin/topic", OwnCommits::Unknown),
            ("a branch: Created from origin/main\nb merge main: Fast-forward", OwnCommits::Absent),
            ("a branch: Created from HEAD\nb rebase (finish): onto b", OwnCommits::Absent),
            ("a branch: Created from HEAD\nb commit: x\nc rebase (finish): onto d", OwnCommits::Present),
            ("a branch: Created from HEAD\nb commit: x\na reset: moving to main", OwnCommits::Absent),
            (
                "a branch: Created from HEAD\nb commit: x\nc commit: y\nb reset: moving to @~",
                OwnCommits::Present,
            ),
        ];
        for (reflog, expected) in cases {
            let tip = BranchTip::from_branch_reflog("topic", String::new(), &parse_updates(reflog), None);
            assert_eq!(tip.own_commits, expected, "{reflog}");
        }
    }

    #[test]
    fn deleted_tip_excludes_later_branch_of_same_name() {
        let updates = parse_updates(
            "a checkout: moving from main to topic
             b commit: x
             c commit: y
             a checkout: moving from topic to main
             d commit: squash
             d checkout: moving from main to topic
             e commit: z
             d checkout: moving from topic to main",
        );
        let earlier_tip = BranchTip { sha: "b".to_owned(), own_commits: OwnCommits::Present };
        assert_eq!(recover_deleted_tip("topic", &updates, Some(earlier_tip)).unwrap().sha, "c");
    }
}
