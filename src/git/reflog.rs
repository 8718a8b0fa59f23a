//! Reads reflogs. Only a repo in the reftable format needs the `git` program for this.

use std::path::Path;

use gix_ref::file::log;

use super::repo::GitWorktree;
use crate::util::fs::{open_regular_file, read_bounded, read_byte_range};
use crate::util::hash::compute_short_hash;
use crate::util::limits::KIB;

pub(super) const CREATION_PREFIX: &str = "branch: Created from ";
/// Written by `git checkout -B`, `git switch -C` and `git branch -f`.
pub(super) const RESET_PREFIX: &str = "branch: Reset to ";
pub(super) const CHECKOUT_PREFIX: &str = "checkout: moving from ";
/// [`read_reflog_tail`] ignores older entries, so that the cost does not grow with the repo's history.
const MAX_REFLOG_BYTES: u64 = 64 * KIB as u64;

#[derive(Clone, Debug)]
pub(crate) struct ReflogEntry {
    pub(crate) new_sha: String,
    pub(crate) unix_seconds: i64,
    pub(crate) message: String,
}

impl ReflogEntry {
    /// The hash is the same in both ref storage formats.
    pub(crate) fn compute_hash(&self) -> String {
        compute_short_hash(&[&self.new_sha, &self.unix_seconds.to_string(), &self.message])
    }
}

/// Returns the reflog of `ref_name`, newest first. `git_directory` is where git keeps that ref.
pub(super) fn read_reflog(worktree: &GitWorktree, git_directory: &Path, ref_name: &str) -> Vec<ReflogEntry> {
    if worktree.uses_reftable() {
        return query_reflog(worktree, ref_name);
    }
    let Ok(Some(bytes)) = read_bounded(&git_directory.join("logs").join(ref_name), usize::MAX) else {
        return Vec::new();
    };
    let mut entries = parse_reflog_file(&bytes);
    entries.reverse();
    entries
}

/// Returns the newest part of the reflog of `ref_name`, oldest first.
pub(super) fn read_reflog_tail(
    worktree: &GitWorktree,
    git_directory: &Path,
    ref_name: &str,
) -> Vec<ReflogEntry> {
    if worktree.uses_reftable() {
        let mut entries = query_reflog(worktree, ref_name);
        entries.reverse();
        return entries;
    }
    parse_reflog_file(&read_file_tail(&git_directory.join("logs").join(ref_name)).unwrap_or_default())
}

/// Returns the entries oldest first. Skips a line that does not parse, such as an incomplete first line.
pub(super) fn parse_reflog_file(bytes: &[u8]) -> Vec<ReflogEntry> {
    let mut entries = Vec::new();
    for line in log::iter::forward(bytes).flatten() {
        entries.push(ReflogEntry {
            new_sha: line.new_oid.to_string(),
            unix_seconds: line.signature.seconds(),
            message: line.message.to_string(),
        });
    }
    entries
}

/// Returns the entries newest first, from `git reflog`. Git fails on an unborn branch, which has no entries.
pub(super) fn query_reflog(worktree: &GitWorktree, ref_name: &str) -> Vec<ReflogEntry> {
    let format = "--format=%H%x09%gd%x09%gs";
    let args = ["reflog", "show", "--no-show-signature", "--date=unix", format, ref_name, "--"];
    let output = worktree.create_git_runner().run_for_text(args).unwrap_or_default();
    output.lines().filter_map(parse_reflog_line).collect()
}

/// Parses `<sha> TAB <ref>@{<unix seconds>} TAB <message>`.
fn parse_reflog_line(line: &str) -> Option<ReflogEntry> {
    let mut fields = line.splitn(3, '\t');
    let new_sha = fields.next()?.to_owned();
    let (_, time_text) = fields.next()?.strip_suffix('}')?.rsplit_once("@{")?;
    let message = fields.next().unwrap_or_default().to_owned();
    Some(ReflogEntry { new_sha, unix_seconds: time_text.parse().ok()?, message })
}

fn read_file_tail(path: &Path) -> std::io::Result<Vec<u8>> {
    let (file, metadata) = open_regular_file(path)?;
    read_byte_range(&file, metadata.len().saturating_sub(MAX_REFLOG_BYTES)..metadata.len())
}
