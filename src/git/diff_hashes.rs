//! Hashes many diffs in one git process, to find the commits that make the same change.

use std::collections::{BTreeSet, HashMap};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::command::GitRunner;
use super::repo::is_sha;
use crate::util::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Diff<'a> {
    pub(super) old_sha: &'a str,
    pub(super) new_sha: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum DiffDetail {
    /// The changed paths, for which git reads no file contents.
    Paths,
    /// Also the changed lines, without their positions and context.
    Lines,
}

/// An empty diff has no entry.
pub(super) type DiffHashes<'a> = HashMap<Diff<'a>, u64>;

pub(super) fn compute_diff_hashes<'a>(
    git: &GitRunner,
    diffs: &BTreeSet<Diff<'a>>,
    detail: DiffDetail,
) -> Result<DiffHashes<'a>> {
    let mut hashes = DiffHashes::new();
    if diffs.is_empty() {
        return Ok(hashes);
    }
    let mut args =
        vec!["diff-tree", "--stdin", "--always", "-r", "--no-renames", "--no-ext-diff", "--no-textconv"];
    match detail {
        DiffDetail::Paths => args.push("--raw"),
        DiffDetail::Lines => args.extend(["--patch", "--unified=0", "--full-index"]),
    }
    let mut input = String::new();
    for diff in diffs {
        input.extend([diff.new_sha, " ", diff.old_sha, "\n"]);
    }
    let output = git.run_with_input(args, input.as_bytes())?;

    let mut remaining_diffs = diffs.iter();
    let mut current_diff = None;
    let mut index_line: &[u8] = b"";
    for mut line in output.split(|byte| *byte == b'\n') {
        // Each diff starts with the sha of its new commit.
        if str::from_utf8(line).is_ok_and(is_sha) {
            current_diff = remaining_diffs.next();
            continue;
        }
        if line.starts_with(b"index ") {
            index_line = line;
            continue;
        }
        if line.is_empty() || line.starts_with(b"@@") {
            continue;
        }
        if detail == DiffDetail::Paths {
            line = line.rsplit(|byte| *byte == b'\t').next().unwrap_or(line);
        } else if line.starts_with(b"Binary files ") {
            line = index_line;
        }
        if let Some(diff) = current_diff {
            let hash = hashes.entry(*diff).or_default();
            *hash = xxh3_64_with_seed(line, *hash);
        }
    }
    Ok(hashes)
}
