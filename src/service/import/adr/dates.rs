//! Dates a record by its text, or else by its file name, the commit that added it, or its modification time.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

use super::directory::RecordFile;
use crate::git::repo::GitWorktree;
use crate::service::import::record::to_plausible_seconds;
use crate::service::import::source::{ImportSource, read_modification_time};
use crate::service::workspace::Workspace;
use crate::util::error::Result;

/// The formats that are unambiguous, which `7/12/2022` is not.
const DATE_FORMATS: [&str; 8] =
    ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%B %d, %Y", "%b %d, %Y", "%d %B %Y", "%d %b %Y", "%d.%m.%Y"];
/// Rejects a record number or a two-digit year that a format would accept as a year.
const MIN_YEAR: i16 = 1971;

pub(super) struct DateResolver<'a> {
    workspace: &'a Workspace,
    source: &'a ImportSource,
    /// Read on first use, since most records state their date.
    commit_times: Option<HashMap<PathBuf, Timestamp>>,
}

impl<'a> DateResolver<'a> {
    pub(super) fn new(workspace: &'a Workspace, source: &'a ImportSource) -> Self {
        Self { workspace, source, commit_times: None }
    }

    /// Returns Unix seconds.
    pub(super) fn resolve_date(&mut self, file: &RecordFile, stated_date: Option<Date>) -> i64 {
        let clock = self.workspace.get_clock();
        for date in [stated_date, parse_file_name_date(&file.stem)].into_iter().flatten() {
            if let Ok(midnight) = Offset::UTC.to_timestamp(DateTime::from(date))
                && let Some(unix_seconds) = to_plausible_seconds(midnight, clock)
            {
                return unix_seconds;
            }
        }
        let commit_times = self.commit_times.get_or_insert_with(|| {
            let result = read_commit_times(&self.source.real_path);
            self.workspace.get_diagnostics().ignore_failure(result).unwrap_or_default()
        });
        if let Some(&time) = commit_times.get(&file.real_path)
            && let Some(unix_seconds) = to_plausible_seconds(time, clock)
        {
            return unix_seconds;
        }
        read_modification_time(&file.real_path, clock)
    }
}

/// Parses the date at the start of `text`, and ignores the rest.
pub(super) fn parse_date(text: &str) -> Option<Date> {
    DATE_FORMATS.iter().find_map(|format| parse_date_prefix(format, text))
}

fn parse_file_name_date(stem: &str) -> Option<Date> {
    ["%Y%m%d", "%Y-%m-%d"].iter().find_map(|format| parse_date_prefix(format, stem))
}

fn parse_date_prefix(format: &str, text: &str) -> Option<Date> {
    let (time, _) = jiff::fmt::strtime::BrokenDownTime::parse_prefix(format, text).ok()?;
    time.to_date().ok().filter(|date| date.year() >= MIN_YEAR)
}

/// Returns the author time of the first commit that added each Markdown file in the repo of `directory`.
fn read_commit_times(directory: &Path) -> Result<HashMap<PathBuf, Timestamp>> {
    let Some(worktree) = GitWorktree::discover(directory) else {
        return Ok(HashMap::new());
    };
    let output = match read_additions_and_renames(&worktree, "--find-renames") {
        Ok(output) => output,
        // A partial clone lacks the contents that inexact renames need.
        Err(_) => read_additions_and_renames(&worktree, "--find-renames=100%")?,
    };
    let mut times = HashMap::new();
    let mut current_paths_by_old_path = HashMap::new();
    let mut commit_time = Timestamp::UNIX_EPOCH;
    // The newest commit is first, so the oldest addition remains.
    let mut items = output.split('\0');
    while let Some(item) = items.next() {
        let item = item.trim_start();
        if let Ok(unix_seconds) = item.parse() {
            commit_time = Timestamp::from_second(unix_seconds)?;
        } else if item.starts_with('R')
            && let (Some(old_path), Some(new_path)) = (items.next(), items.next())
        {
            let current_path = current_paths_by_old_path.remove(new_path).unwrap_or(new_path);
            current_paths_by_old_path.insert(old_path, current_path);
        } else if item == "A"
            && let Some(path) = items.next()
        {
            let current_path = current_paths_by_old_path.get(path).unwrap_or(&path);
            times.insert(worktree.root.join(current_path), commit_time);
        }
    }
    Ok(times)
}

fn read_additions_and_renames(worktree: &GitWorktree, rename_option: &str) -> Result<String> {
    let options = "log -z --no-show-signature --format=%at --diff-filter=AR --name-status";
    let pathspecs = ["--", ":(icase)*.md", ":(icase)*.markdown", ":(icase)*.mdx"];
    let runner = worktree.create_git_runner().without_network();
    runner.run_for_text(options.split(' ').chain([rename_option]).chain(pathspecs))
}
