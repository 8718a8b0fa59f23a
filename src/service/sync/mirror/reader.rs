//! Reads the files of a commit in the mirror.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::Stdio;
use std::sync::mpsc::{self, Sender};
use std::thread;

use itertools::Itertools;

use super::{FileContentsByPath, MirrorRepo};
use crate::git::command::{GitRunner, create_git_error, spawn_git};
use crate::model::names::is_valid_name;
use crate::util::error::{Context, Result};
use crate::util::limits::MIB;
use crate::util::threads::{count_cpus, join_threads, map_in_threads};

/// Decompression dominates a large read, and `git cat-file` has one thread.
const MAX_PROCESS_COUNT: usize = 4;
const MIN_FILES_PER_PROCESS: usize = 4;
/// The size of a damaged object can be any number.
const MAX_PREALLOCATED_BYTES: usize = 16 * MIB;

#[derive(Debug)]
struct TreeEntry<'a> {
    path: &'a str,
    /// Given a path instead, git would read the trees above it again for each file.
    object_id: &'a str,
}

impl MirrorRepo<'_> {
    /// Reads the files of `commit` under `directory` that are new or changed since `base_commit`.
    pub(in crate::service::sync) fn read_changed_files(
        &self,
        base_commit: Option<&str>,
        commit: &str,
        directory: &str,
    ) -> Result<FileContentsByPath> {
        if base_commit == Some(commit) {
            return Ok(FileContentsByPath::new());
        }
        let mut args = match base_commit {
            Some(base) => vec!["diff-tree", "-r", "-z", "--raw", "--no-renames", "--diff-filter=d", base],
            None => vec!["ls-tree", "-r", "-z"],
        };
        args.extend([commit, "--", directory]);
        let listing = self.git.run_for_text(args)?;
        let mut entries = match base_commit {
            Some(_) => parse_diff_listing(&listing),
            None => parse_tree_listing(&listing),
        };
        entries.retain(|entry| entry.path.split('/').all(is_valid_name));
        self.read_files(&entries)
    }

    fn read_files(&self, entries: &[TreeEntry]) -> Result<FileContentsByPath> {
        let batches = split_into_batches(entries);
        let git = &self.git;
        let diagnostics = self.workspace.get_diagnostics();
        let mut progress = diagnostics.start_progress("reading the mirror", Some(entries.len() as u64));
        let mut files = FileContentsByPath::new();
        let (sender, receiver) = mpsc::channel();
        let (results, ()) = join_threads(
            move || map_in_threads(&batches, |batch| read_batch(git, batch, &sender)),
            || {
                for (path, content) in receiver {
                    files.insert(path, content);
                    progress.set_position(files.len() as u64);
                }
            },
        );
        for result in results {
            result?;
        }
        Ok(files)
    }
}

/// Each record is `<mode> <type> <id>\t<path>\0`.
fn parse_tree_listing(listing: &str) -> Vec<TreeEntry<'_>> {
    let mut entries = Vec::new();
    for record in listing.split('\0') {
        if let Some((header, path)) = record.split_once('\t')
            && let Some(object_id) = header.split(' ').nth(2)
        {
            entries.push(TreeEntry { path, object_id });
        }
    }
    entries
}

/// Each record is `:<old mode> <new mode> <old id> <new id> <status>\0<path>\0`.
fn parse_diff_listing(listing: &str) -> Vec<TreeEntry<'_>> {
    let mut entries = Vec::new();
    for (header, path) in listing.split('\0').tuples() {
        if let Some(object_id) = header.split(' ').nth(3) {
            entries.push(TreeEntry { path, object_id });
        }
    }
    entries
}

/// Adjacent files have similar sizes, so they go to different batches.
fn split_into_batches<'a>(entries: &'a [TreeEntry<'a>]) -> Vec<Vec<&'a TreeEntry<'a>>> {
    let batch_count = entries.len().div_ceil(MIN_FILES_PER_PROCESS).min(count_cpus()).min(MAX_PROCESS_COUNT);
    let mut batches = Vec::new();
    for batch_index in 0..batch_count {
        batches.push(entries.iter().skip(batch_index).step_by(batch_count).collect());
    }
    batches
}

/// Sends the path and the content of each of `entries` to `sender`.
fn read_batch(git: &GitRunner, entries: &[&TreeEntry], sender: &Sender<(String, Vec<u8>)>) -> Result<()> {
    let requests: String = entries.iter().map(|entry| format!("{}\n", entry.object_id)).collect();
    let mut command = git.build_command(["cat-file", "--batch=%(objectsize)", "--buffer"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = spawn_git(&mut command)?;
    let mut stdin = child.stdin.take().context("git has no standard input")?;
    let mut stdout = BufReader::new(child.stdout.take().context("git has no standard output")?);
    let (output, read_result) = thread::scope(|scope| {
        // A write error means that git has exited, and its exit status reports why.
        scope.spawn(move || stdin.write_all(requests.as_bytes()));
        join_threads(
            || child.wait_with_output(),
            || {
                let result = read_objects(&mut stdout, entries, sender);
                // Git cannot exit until its output has been read.
                io::copy(&mut stdout, &mut io::sink())?;
                result
            },
        )
    });
    let output = output?;
    if !output.status.success() {
        return Err(create_git_error(&command, &output.stderr));
    }
    read_result
}

fn read_objects(
    output: &mut impl BufRead,
    entries: &[&TreeEntry],
    sender: &Sender<(String, Vec<u8>)>,
) -> Result<()> {
    for entry in entries {
        let content =
            read_object(output).with_context(|| format!("cannot read {} in the sync mirror", entry.path))?;
        sender.send((entry.path.to_owned(), content))?;
    }
    Ok(())
}

/// Reads `<size>\n<content>\n`, and returns the content.
fn read_object(output: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut header = String::new();
    output.read_line(&mut header).ok()?;
    let byte_count: usize = header.trim().parse().ok()?;
    let mut content = Vec::with_capacity(byte_count.min(MAX_PREALLOCATED_BYTES));
    output.take(byte_count as u64).read_to_end(&mut content).ok()?;
    // This also fails if the content is truncated.
    output.read_exact(&mut [0]).ok()?;
    Some(content)
}
