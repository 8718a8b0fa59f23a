//! Checks the repo that contains the working directory.

use std::sync::Arc;

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::finding::{FindingCollector, Severity};
use crate::agent::hook::session_context::{SessionContext, list_context_warnings};
use crate::config::repo::RepoConfig;
use crate::git::commits::{Commit, filter_own_commits, list_commits_after};
use crate::model::names::{ProjectKey, SessionId};
use crate::service::gate::instruction_files::check_instruction_files_match;
use crate::service::gate::pre_push_hook::check_pre_push_hook;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::store::health::{SessionStart, list_session_starts};
use crate::store::identity::Checkout;
use crate::store::ledger::SortOrder;
use crate::util::clock::SECONDS_PER_DAY;
use crate::util::error::{Context, Result};
use crate::util::text::format_headline;

const SESSION_WINDOW_DAYS: i64 = 14;
/// A commit this long after the start of a session counts as made outside that session.
const MAX_SESSION_SECONDS: i64 = SECONDS_PER_DAY;
const MAX_LISTED_COMMITS: usize = 5;
const MAX_SUBJECT_CHARS: usize = 40;

pub(super) fn check_repo(
    workspace: &Workspace,
    snapshot: &Arc<HubSnapshot>,
    findings: &mut FindingCollector,
) -> Result<()> {
    if workspace.get_checkout().is_none() {
        return Ok(());
    }
    let Some(checkout) = workspace.get_adopted_checkout() else {
        let message = "the repo is not in the hub, so its sessions receive no digest; run `director adopt`";
        findings.add(Severity::Warning, message);
        return Ok(());
    };
    let context = SessionContext::build(workspace, snapshot, checkout, &SessionId::default())
        .context("a session here would receive no digest")?;
    findings.add(Severity::Ok, format!("a session start here: {}", context.log_summary));
    for warning in list_context_warnings(workspace.get_diagnostics()) {
        findings.add(Severity::Warning, warning.format_with_hints());
    }
    let worktree = &checkout.worktree;
    let mut results = vec![check_instruction_files_match(&worktree.root), check_pre_push_hook(worktree)];
    // The session context has reported a config that does not load.
    if let Ok(config) = RepoConfig::load(&worktree.root) {
        results.push(config.check_unknown_keys());
    }
    for error in results.into_iter().filter_map(Result::err) {
        findings.add(Severity::Warning, error.format_with_hints());
    }
    let adoption_time = find_adoption_time(snapshot, &checkout.identity.project_key)?;
    check_recent_sessions(workspace, checkout, adoption_time, findings)
}

/// Returns the creation time of the project's directory in Unix seconds, or that of an earlier first event.
fn find_adoption_time(snapshot: &HubSnapshot, project_key: &ProjectKey) -> Result<i64> {
    let metadata = std::fs::metadata(snapshot.get_hub().get_project_directory(project_key))?;
    // Not every file system records the creation time.
    let creation_time =
        Timestamp::try_from(metadata.created().or_else(|_| metadata.modified())?)?.as_second();
    let first_rows = snapshot.get_ledger(project_key)?.read_page(None, SortOrder::OldestFirst, 1)?;
    match first_rows.first() {
        Some(row) => Ok(creation_time.min(row.unix_seconds)),
        None => Ok(creation_time),
    }
}

/// A commit outside every session suggests that an agent worked without the hooks.
fn check_recent_sessions(
    workspace: &Workspace,
    checkout: &Checkout,
    adoption_time: i64,
    findings: &mut FindingCollector,
) -> Result<()> {
    let window = SignedDuration::from_secs(SESSION_WINDOW_DAYS * SECONDS_PER_DAY);
    let start_time = workspace.get_clock().get_time() - window;
    let sessions = list_session_starts(workspace.get_hub(), &checkout.identity.project_key);
    let recent_sessions = sessions.iter().filter(|session| session.time >= start_time);
    let session_count = recent_sessions.unique_by(|session| &session.session_id).count();
    findings.add(Severity::Ok, format!("{session_count} session(s) in the last {SESSION_WINDOW_DAYS} days"));

    let git = checkout.worktree.create_git_runner();
    let cutoff_time = start_time.as_second().max(adoption_time);
    let recent_commits = list_commits_after(&git, Some(cutoff_time), &["HEAD"])?;
    let mut commits = filter_own_commits(&git, recent_commits)?;
    commits.retain(|commit| !is_in_any_session(commit, &sessions));
    if !commits.is_empty() {
        let message = format!(
            "{} recent commit(s) were made outside any recorded session: {}. In a client with no hooks, start with \
            `director open`",
            commits.len(),
            commits.iter().take(MAX_LISTED_COMMITS).map(format_commit).join("; ")
        );
        findings.add(Severity::Warning, message);
    }
    Ok(())
}

fn is_in_any_session(commit: &Commit, sessions: &[SessionStart]) -> bool {
    sessions.iter().any(|session| {
        let elapsed_seconds = commit.author_time - session.time.as_second();
        (0..MAX_SESSION_SECONDS).contains(&elapsed_seconds)
    })
}

fn format_commit(commit: &Commit) -> String {
    format!("{:.7} {}", commit.sha, format_headline(&commit.subject, MAX_SUBJECT_CHARS))
}
