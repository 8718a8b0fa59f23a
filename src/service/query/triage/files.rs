//! Finds the decisions whose files were renamed, or have all been deleted.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::path::{Component, Path};

use itertools::Itertools;

use super::path_lookup::{AbsentPath, PathLookup};
use super::{Finding, Reason, TriageContext};
use crate::git::repo::GitWorktree;
use crate::model::event::Event;
use crate::model::event_id::EventId;
use crate::service::query::display::to_display_text;
use crate::store::ledger::FoldedEvent;
use crate::util::clock::SECONDS_PER_DAY;
use crate::util::error::{Error, Result};
use crate::util::process::quote_shell_path;
use crate::util::text::{format_headline, is_unsafe_character};

/// A decision can be recorded on a branch that lacks the default branch's latest commits.
const HISTORY_MARGIN_SECONDS: i64 = 30 * SECONDS_PER_DAY;
const MAX_DESCRIBED_PATH_COUNT: usize = 3;
const MAX_PATH_CHARS: usize = 120;
const SHORT_SHA_LENGTH: usize = 7;

type AbsentPaths<'a> = HashMap<&'a str, AbsentPath>;

/// Fails if a decision has paths, and the project has no usable checkout on this machine.
pub(super) fn find_decisions_without_files(
    context: &TriageContext,
    decisions: &[FoldedEvent],
) -> Result<Vec<Finding>> {
    if decisions.iter().all(|decision| list_paths(&decision.event).is_empty()) {
        return Ok(Vec::new());
    }
    let worktree = find_worktree(context)?;
    let lookup = PathLookup::open(&worktree)?;
    let mut presence_by_path = HashMap::new();
    let mut paths = BTreeSet::new();
    let mut oldest_time = i64::MAX;
    for decision in decisions {
        for path in list_paths(&decision.event) {
            if !*presence_by_path.entry(path).or_insert_with(|| lookup.has_path(path)) {
                paths.insert(path);
                oldest_time = oldest_time.min(decision.row.unix_seconds);
            }
        }
    }
    if paths.is_empty() {
        return Ok(Vec::new());
    }

    let start_time = oldest_time - HISTORY_MARGIN_SECONDS;
    let mut absent_paths =
        lookup.explain_absent_paths(paths, start_time, context.workspace.get_diagnostics())?;
    let mut worktree_roots = worktree.list_worktrees();
    // `lookup` has checked this one.
    worktree_roots.retain(|root| *root != worktree.root);
    absent_paths.retain(|path, absence| {
        !matches!(absence, AbsentPath::Unknown) || !worktree_roots.iter().any(|root| root.join(path).exists())
    });

    let mut findings = Vec::new();
    for decision in decisions {
        if let Some(finding) = check_renamed_files(context, &decision.event, &absent_paths, &worktree.root) {
            findings.push(finding);
        } else {
            findings.extend(check_missing_files(context, decision, &absent_paths));
        }
    }
    Ok(findings)
}

/// Omits what another tool may have stored that is not a path in the repo.
fn list_paths(decision: &Event) -> Vec<&str> {
    let mut paths = Vec::new();
    for path in decision.list_paths() {
        if Path::new(path).components().all(|component| matches!(component, Component::Normal(_))) {
            paths.push(path.trim_end_matches('/'));
        }
    }
    paths
}

/// Returns the caller's checkout, or else the one that was last active.
fn find_worktree(context: &TriageContext) -> Result<GitWorktree> {
    if let Some(checkout) = context.workspace.get_checkout_for_project(context.project_key) {
        return Ok(checkout.worktree.clone());
    }
    let mut records = context.snapshot.get_fleet_state()?.local_workstreams.values().collect_vec();
    records.retain(|record| record.project_key.as_ref() == Some(context.project_key));
    records.sort_by_key(|record| Reverse(record.last_heartbeat));
    for root in records.iter().filter_map(|record| record.get_worktree_root()).unique() {
        // The directory may have been deleted, or may now contain another repo.
        if root.is_dir()
            && let Ok(workspace) = context.workspace.open_at(root)
            && let Some(checkout) = workspace.get_checkout_for_project(context.project_key)
        {
            return Ok(checkout.worktree.clone());
        }
    }
    Err(Error::new("the project has no checkout on this machine"))
}

fn check_renamed_files(
    context: &TriageContext,
    decision: &Event,
    absent_paths: &AbsentPaths,
    root: &Path,
) -> Option<Finding> {
    let mut descriptions = Vec::new();
    let mut new_paths = Vec::new();
    for path in list_paths(decision) {
        match absent_paths.get(path) {
            Some(AbsentPath::Renamed { new_path }) => {
                descriptions.push(format!("{} was renamed to {}", format_path(path), format_path(new_path)));
                new_paths.push(new_path.as_str());
            }
            Some(AbsentPath::Deleted { .. }) => {}
            Some(AbsentPath::Unknown) | None => new_paths.push(path),
        }
    }
    if descriptions.is_empty() {
        return None;
    }
    Some(Finding {
        event_id: decision.id,
        reason: Reason::RenamedFiles,
        related_id: None,
        evidence: join_descriptions(&descriptions),
        command: format_amend_command(context, decision.id, &new_paths, root),
    })
}

/// Paths are often inferred from a session's edits, so a decision applies as long as one of them exists.
fn check_missing_files(
    context: &TriageContext,
    decision: &FoldedEvent,
    absent_paths: &AbsentPaths,
) -> Option<Finding> {
    let mut descriptions = Vec::new();
    for path in list_paths(&decision.event) {
        let outcome = match absent_paths.get(path)? {
            AbsentPath::Deleted { commit_sha } => {
                format!("was deleted in commit {commit_sha:.SHORT_SHA_LENGTH$}")
            }
            // A recent decision can name a file that has yet to be written or fetched.
            AbsentPath::Unknown if decision.row.unix_seconds <= context.cutoff_time => {
                "is in neither the checkout nor the default branch".to_owned()
            }
            AbsentPath::Unknown | AbsentPath::Renamed { .. } => return None,
        };
        descriptions.push(format!("{} {outcome}", format_path(path)));
    }
    if descriptions.is_empty() {
        return None;
    }
    Some(Finding {
        event_id: decision.row.id,
        reason: Reason::MissingFiles,
        related_id: None,
        evidence: join_descriptions(&descriptions),
        command: context.format_retiring_command("retract", decision.row.id, "its files no longer exist"),
    })
}

/// Masks first, since truncation could leave a part of a credential that is no longer detected.
fn format_path(path: &str) -> String {
    format_headline(&to_display_text(path.to_owned()), MAX_PATH_CHARS)
}

fn join_descriptions(descriptions: &[String]) -> String {
    let mut text = descriptions.iter().take(MAX_DESCRIBED_PATH_COUNT).join("; ");
    if descriptions.len() > MAX_DESCRIBED_PATH_COUNT {
        text.push_str(&format!("; {} more", descriptions.len() - MAX_DESCRIBED_PATH_COUNT));
    }
    text
}

/// `--path` is relative to the working directory, so the command changes to `root` if necessary.
fn format_amend_command(context: &TriageContext, id: EventId, paths: &[&str], root: &Path) -> String {
    let mut command = format!("director amend {id}");
    if context.command_directory != Some(root) {
        command = format!("cd {} && {command}", quote_shell_path(root));
    }
    for path in paths.iter().unique() {
        let prefix = if path.starts_with('-') { "./" } else { "" };
        command.push_str(&format!(" --path {prefix}{}", quote_shell_path(Path::new(path))));
    }
    // A view would print another command than this one, which would record a wrong path.
    if command.contains(is_unsafe_character)
        || command.contains('\n')
        || to_display_text(command.clone()) != command
    {
        return format!("director show {id} --project {}", context.project_key);
    }
    command
}
