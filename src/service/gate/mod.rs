//! The freshness gate, which finds commits that no handoff covers.

mod coverage;
pub(crate) mod instruction_files;
pub(crate) mod pre_push_hook;

use std::path::Path;

use itertools::Itertools;

use self::coverage::Coverage;
use self::instruction_files::check_instruction_files_match;
use super::query::response::{CommitResponse, GateResponse};
use super::snapshot::HubSnapshot;
use super::workspace::Workspace;
use crate::config::repo::RepoConfig;
use crate::git::command::GitRunner;
use crate::git::commits::{Commit, filter_own_commits};
use crate::store::identity::Checkout;
use crate::util::diagnostics::Code;
use crate::util::error::{Error, Result};
use crate::util::fs::is_same_file;

/// Handing off and then committing is the normal order, so a handoff also covers this period after it.
pub(super) const HANDOFF_GRACE_SECONDS: i64 = 600;

#[derive(Clone, Copy, Debug)]
enum GateTarget<'a> {
    CurrentBranch,
    PushedRefs(&'a [RefUpdate<'a>]),
}

/// One line of the standard input of a pre-push hook.
#[derive(Debug)]
struct RefUpdate<'a> {
    local_ref: &'a str,
    local_sha: &'a str,
    remote_sha: &'a str,
}

/// Lists the uncovered commits. Reports each reason for which the gate fails as an error diagnostic.
pub(crate) fn check_current_branch(workspace: &Workspace) -> Result<GateResponse> {
    let checkout = workspace.require_checkout()?;
    if workspace.get_adopted_checkout().is_none() {
        let warning = Error::new("the gate checked nothing, because this repo is not in the hub")
            .with_hint("run `director adopt`");
        workspace.get_diagnostics().add_warning(Code::Gate, &warning);
        return Ok(GateResponse::default());
    }
    check_gate(workspace, checkout, GateTarget::CurrentBranch)
}

/// As [`check_current_branch`], for the `hook_input` of a pre-push hook. `git_directory` is the hook's `GIT_DIR`.
pub(crate) fn check_push(
    workspace: &Workspace,
    hook_input: &str,
    git_directory: Option<&Path>,
) -> Result<GateResponse> {
    let Some(checkout) = workspace.get_adopted_checkout() else {
        return Ok(GateResponse::default());
    };
    // A bare repo can be inside the worktree of another repo.
    let is_other_repo =
        git_directory.is_some_and(|path| !is_same_file(path, &checkout.worktree.git_directory));
    let updates: Vec<RefUpdate> = hook_input.lines().filter_map(parse_gated_update).collect();
    if is_other_repo || updates.is_empty() {
        return Ok(GateResponse::default());
    }
    check_gate(workspace, checkout, GateTarget::PushedRefs(&updates))
}

/// Returns `None` for a deletion, and for a ref such as `refs/notes/commits`, whose commits are not source code.
fn parse_gated_update(line: &str) -> Option<RefUpdate<'_>> {
    // The local ref is any revision that the user typed, so it can contain spaces.
    let (remote_sha, remote_ref, local_sha, local_ref) = line.rsplitn(4, ' ').collect_tuple()?;
    let is_deletion = local_sha.bytes().all(|digit| digit == b'0');
    let is_other_namespace = local_ref.starts_with("refs/")
        && !local_ref.starts_with("refs/heads/")
        && !local_ref.starts_with("refs/tags/");
    if is_deletion || is_other_namespace || remote_ref.starts_with("refs/notes/") {
        return None;
    }
    Some(RefUpdate { local_ref, local_sha, remote_sha })
}

fn check_gate(workspace: &Workspace, checkout: &Checkout, target: GateTarget) -> Result<GateResponse> {
    let diagnostics = workspace.get_diagnostics();
    let commits = match RepoConfig::load(&checkout.worktree.root) {
        Ok(config) => find_uncovered_commits(workspace, checkout, &config, target)?,
        Err(error) => {
            diagnostics.add_warning(Code::Gate, &error.with_context("the gate checked no commits"));
            Vec::new()
        }
    };
    let instruction_check = check_instruction_files_match(&checkout.worktree.root);
    if let Err(error) = &instruction_check {
        diagnostics.add_error(Code::Gate, error);
    }
    if !commits.is_empty() {
        let error = Error::new(format!("no handoff covers {} commit(s)", commits.len()))
            .with_hint("record the state of the work with `director emit --type handoff`");
        diagnostics.add_error(Code::Gate, &error);
    }
    Ok(GateResponse {
        commits: commits.into_iter().map(CommitResponse::from).collect(),
        has_diverged_instructions: instruction_check.is_err(),
    })
}

fn find_uncovered_commits(
    workspace: &Workspace,
    checkout: &Checkout,
    config: &RepoConfig,
    target: GateTarget,
) -> Result<Vec<Commit>> {
    let git = checkout.worktree.create_git_runner();
    warn_about_config(workspace, &git, config)?;
    let ledger = HubSnapshot::open(workspace).get_ledger(&checkout.identity.project_key)?;
    let coverage = Coverage::new(workspace.get_hub(), checkout, &ledger, &git, &config.gate.paths);
    let current_branch = &checkout.identity.branch;
    let GateTarget::PushedRefs(updates) = target else {
        let mut commits =
            filter_own_commits(&git, coverage.list_commits_since_handoff(current_branch, &["HEAD"])?)?;
        coverage.remove_merged_commits("HEAD", &mut commits)?;
        return Ok(commits);
    };
    let mut all_commits = Vec::new();
    for update in updates {
        let branch = update.local_ref.strip_prefix("refs/heads/").unwrap_or(current_branch);
        let revisions = [update.local_sha, "--not", update.remote_sha, "--remotes"];
        let mut commits = coverage.list_commits_since_handoff(branch, &revisions)?;
        coverage.remove_merged_commits(update.local_sha, &mut commits)?;
        all_commits.extend(commits);
    }
    Ok(all_commits.into_iter().unique_by(|commit| commit.sha.clone()).collect())
}

fn warn_about_config(workspace: &Workspace, git: &GitRunner, config: &RepoConfig) -> Result<()> {
    let diagnostics = workspace.get_diagnostics();
    if let Err(warning) = config.check_unknown_keys() {
        diagnostics.add_warning(Code::Gate, &warning);
    }
    for path in &config.gate.paths {
        let has_pathspec_magic = path.starts_with(':');
        if !has_pathspec_magic && git.run_for_text(["ls-files", "--", path])?.is_empty() {
            let warning = Error::new(format!(".director.toml watches {path}, which matches no file"));
            diagnostics.add_warning(Code::Gate, &warning);
        }
    }
    Ok(())
}
