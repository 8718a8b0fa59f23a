//! Follows the reflog of a worktree's `HEAD`, which tells a new commit from a checkout, a pull or a rebase.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::reflog::{ReflogEntry, parse_reflog_file, query_reflog};
use super::repo::GitWorktree;
use crate::util::error::{Context, Result};
use crate::util::fs::{
    format_read_error, ignore_not_found, open_regular_file, read_bounded, read_byte_range,
};
use crate::util::limits::MIB;

const MAX_READ_BYTES: u64 = MIB as u64;
/// The actions that create a commit of the user's own. `commit (merge)` concludes a pull or a merge.
const COMMIT_ACTIONS: [&str; 5] =
    ["commit", "commit (initial)", "commit (cherry-pick)", "cherry-pick", "revert"];

/// A position in the reflog. A stored format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct HeadLogCursor {
    /// A byte offset, or in a reftable repo a number of entries.
    #[serde(rename = "position")]
    position: u64,
    /// In a reftable repo: a hash of the list of tables, which changes with every entry.
    #[serde(rename = "tables", skip_serializing_if = "Option::is_none")]
    table_list_hash: Option<u64>,
}

/// What happened to `HEAD` between two positions.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct HeadChanges {
    /// Excludes amendments.
    pub(crate) commit_count: u32,
    /// The newest commit that was created or amended.
    pub(crate) newest_sha: Option<String>,
    pub(crate) has_checkout: bool,
}

/// Returns the changes after `cursor`, and the end of the reflog. Without a cursor, there are no changes.
pub(crate) fn read_head_changes(
    worktree: &GitWorktree,
    cursor: Option<HeadLogCursor>,
) -> Result<(HeadChanges, HeadLogCursor)> {
    let path = worktree.git_directory.join("logs/HEAD");
    let (entries, end_cursor) =
        match ignore_not_found(fs::metadata(&path)).with_context(|| format_read_error(&path))? {
            Some(metadata) => read_file_entries(&path, metadata.len(), cursor)?,
            None => read_reftable_entries(worktree, cursor)?,
        };
    if entries.is_empty() {
        return Ok((HeadChanges::default(), end_cursor));
    }
    let is_rebasing = worktree.git_directory.join("rebase-merge").exists()
        || worktree.git_directory.join("rebase-apply/rebasing").exists();
    Ok((summarize_entries(entries, is_rebasing), end_cursor))
}

/// Returns the entries newest first. A reflog that git has pruned below `cursor` has no new ones.
fn read_file_entries(
    path: &Path,
    file_length: u64,
    cursor: Option<HeadLogCursor>,
) -> Result<(Vec<ReflogEntry>, HeadLogCursor)> {
    let end_cursor = HeadLogCursor { position: file_length, table_list_hash: None };
    let start_offset = cursor.unwrap_or(end_cursor).position.max(file_length.saturating_sub(MAX_READ_BYTES));
    if start_offset >= file_length {
        return Ok((Vec::new(), end_cursor));
    }
    let (file, _) = open_regular_file(path).with_context(|| format_read_error(path))?;
    let bytes = read_byte_range(&file, start_offset..file_length).with_context(|| format_read_error(path))?;
    let mut entries = parse_reflog_file(&bytes);
    entries.reverse();
    Ok((entries, end_cursor))
}

/// Returns the entries newest first. Starts git only if the tables have changed since `cursor`.
fn read_reftable_entries(
    worktree: &GitWorktree,
    cursor: Option<HeadLogCursor>,
) -> Result<(Vec<ReflogEntry>, HeadLogCursor)> {
    let Some(table_list) = read_bounded(&worktree.git_directory.join("reftable/tables.list"), MIB)? else {
        return Ok((Vec::new(), HeadLogCursor::default()));
    };
    let table_list_hash = Some(xxh3_64(&table_list));
    if let Some(cursor) = cursor
        && cursor.table_list_hash == table_list_hash
    {
        return Ok((Vec::new(), cursor));
    }
    let mut entries = query_reflog(worktree, "HEAD");
    let end_cursor = HeadLogCursor { position: entries.len() as u64, table_list_hash };
    entries.truncate(end_cursor.position.saturating_sub(cursor.unwrap_or(end_cursor).position) as usize);
    Ok((entries, end_cursor))
}

/// `entries` is sorted newest first, and `is_rebasing` is the state after the newest.
fn summarize_entries(entries: Vec<ReflogEntry>, mut is_rebasing: bool) -> HeadChanges {
    let mut changes = HeadChanges::default();
    for entry in entries {
        // The subject of a commit follows the action, and can contain any text.
        let action = entry.message.split(": ").next().unwrap_or_default();
        if action.ends_with("(finish)") || action.ends_with("(abort)") {
            is_rebasing = true;
        } else if action.ends_with("(start)") {
            is_rebasing = false;
        } else if action == "checkout" {
            changes.has_checkout = true;
        } else if is_rebasing {
            // Resolving a conflict with `git commit` creates no new work.
        } else if COMMIT_ACTIONS.contains(&action) {
            changes.commit_count += 1;
            changes.newest_sha.get_or_insert(entry.new_sha);
        } else if action == "commit (amend)" {
            changes.newest_sha.get_or_insert(entry.new_sha);
        }
    }
    changes
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `messages` is sorted oldest first. The sha of each entry is its index.
    fn create_entries(messages: &[&str]) -> Vec<ReflogEntry> {
        let mut entries = Vec::new();
        for (index, message) in messages.iter().enumerate().rev() {
            entries.push(ReflogEntry {
                new_sha: index.to_string(),
                unix_seconds: 0,
                message: (*message).to_owned(),
            });
        }
        entries
    }

    #[test]
    fn only_own_commits_outside_rebase_are_counted() {
        let cases: [(&[&str], u32, Option<&str>); 6] = [
            (&["commit (initial): a", "revert: b", "commit: rebase (start)"], 3, Some("2")),
            (&["commit: a", "commit (amend): a"], 1, Some("1")),
            (&["pull: Fast-forward", "commit (merge): a", "reset: moving to HEAD~"], 0, None),
            (&["rebase (start): checkout main", "commit: a", "rebase (finish): returning"], 0, None),
            (&["commit: a", "pull --rebase (abort): returning"], 0, None),
            (&["commit: a", "rebase (start): b", "rebase (finish): c", "commit: d"], 2, Some("3")),
        ];
        let is_rebasing = false;
        for (messages, expected_count, expected_sha) in cases {
            let changes = summarize_entries(create_entries(messages), is_rebasing);
            assert_eq!(changes.commit_count, expected_count, "{messages:?}");
            assert_eq!(changes.newest_sha.as_deref(), expected_sha, "{messages:?}");
        }
    }
}
