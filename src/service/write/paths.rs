//! Determines the `paths` of an event. It records names only, and opens no file of the repo.

use std::fs;
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;

use super::path_mentions::list_path_candidates;
use super::validation::validate_field;
use crate::model::event_parser::parse_event;
use crate::model::names::ProjectKey;
use crate::service::query::unrecorded::is_attributed_to_session;
use crate::service::workspace::Workspace;
use crate::store::fleet::sessions::{SessionRecord, read_session};
use crate::store::identity::Checkout;
use crate::store::log::tail::{read_log_length, visit_events_in_range};
use crate::util::error::{Error, Result};
use crate::util::limits::KIB;
use crate::util::secrets::detect_secret_in_text;

const MAX_INFERRED_PATH_COUNT: usize = 20;
const MAX_EXPLICIT_PATH_COUNT: usize = 100;
const MAX_INFERRED_PATH_BYTES: usize = KIB;
/// Each candidate costs up to two `stat` calls.
const MAX_CANDIDATE_COUNT: usize = 64;
const METADATA_DIRECTORIES: [&str; 2] = [".git", ".director"];

/// Remembers `paths`, which are relative to the repo's root, for the session's next event. The newest are kept.
pub(crate) fn record_edited_paths(record: &mut SessionRecord, paths: &[String]) {
    let edited_paths = &mut record.activity.edited_paths;
    for path in paths.iter().take(MAX_INFERRED_PATH_COUNT) {
        if is_inferable_path(path) {
            edited_paths.retain(|edited_path| edited_path != path);
            edited_paths.push(path.clone());
        }
    }
    edited_paths.drain(..edited_paths.len().saturating_sub(MAX_INFERRED_PATH_COUNT));
}

/// Returns the files that `body` names, followed by those that the writer's session has edited, newest first.
pub(super) fn infer_paths(workspace: &Workspace, project_key: &ProjectKey, body: &str) -> Vec<String> {
    let Some(checkout) = workspace.get_checkout_for_project(project_key) else {
        return Vec::new();
    };
    let mut paths = find_mentioned_files(&checkout.worktree.root, workspace.get_working_directory(), body);
    let edited_paths = workspace.get_diagnostics().ignore_failure(list_edited_paths(workspace, checkout));
    paths.extend(edited_paths.unwrap_or_default().into_iter().rev());
    // A name that the writer did not choose must not get the event refused.
    paths.retain(|path| is_inferable_path(path) && detect_secret_in_text(path).is_none());
    paths.into_iter().unique().take(MAX_INFERRED_PATH_COUNT).collect()
}

/// Returns `inputs`, which are absolute or relative to the working directory, relative to the repo's root.
pub(super) fn resolve_explicit_paths(
    workspace: &Workspace,
    project_key: &ProjectKey,
    inputs: &[String],
) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for input in inputs {
        let Some(input) = validate_field("path", Some(input))? else {
            continue;
        };
        let Some(checkout) = workspace.get_checkout_for_project(project_key) else {
            let message = format!("the working directory is not in a checkout of {project_key}");
            return Err(Error::new_invalid_parameter("path", message).with_hint("run the command in one"));
        };
        let path = resolve_explicit_path(&checkout.worktree.root, workspace.get_working_directory(), &input)?;
        add_explicit_path(&mut paths, path)?;
    }
    Ok(paths)
}

/// Returns `inputs`, which are relative to the repo's root, in their stored form. This needs no checkout.
pub(super) fn validate_root_relative_paths(inputs: &[String]) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for input in inputs {
        let Some(input) = validate_field("path", Some(input))? else {
            continue;
        };
        let components = input.split('/').filter(|component| !matches!(*component, "" | ".")).collect_vec();
        let is_outside_repo = input.starts_with('/') || components.contains(&"..");
        if is_outside_repo || components.is_empty() || input.contains(char::is_control) {
            return Err(Error::new_invalid_parameter("path", format!("{input:?} is not a path in the repo"))
                .with_hint("give a file or a directory, relative to the repo's root"));
        }
        add_explicit_path(&mut paths, components.join("/"))?;
    }
    Ok(paths)
}

fn add_explicit_path(paths: &mut Vec<String>, path: String) -> Result<()> {
    if !paths.contains(&path) {
        paths.push(path);
    }
    if paths.len() > MAX_EXPLICIT_PATH_COUNT {
        let message = format!("the number of paths is over the limit of {MAX_EXPLICIT_PATH_COUNT}");
        return Err(Error::new_invalid_parameter("path", message).with_hint("name their directories"));
    }
    Ok(())
}

fn resolve_explicit_path(root: &Path, working_directory: &Path, input: &str) -> Result<String> {
    let relative_path = resolve_repo_path(root, working_directory, input)?;
    if relative_path.is_empty() {
        return Err(Error::new_invalid_parameter("path", format!("{input} is the root of the repo"))
            .with_hint("name a file or a directory in it, or pin a decision that applies everywhere"));
    }
    Ok(relative_path)
}

/// Returns `input` relative to `root`. The result is empty for `root` itself.
pub(in crate::service) fn resolve_repo_path(
    root: &Path,
    working_directory: &Path,
    input: &str,
) -> Result<String> {
    if input.contains(char::is_control) {
        return Err(Error::new_invalid_parameter("path", format!("{input:?} contains a control character")));
    }
    let absolute_path = normalize_path(&working_directory.join(input));
    let mut relative_path = to_relative_path(root, &absolute_path);
    if relative_path.is_none() {
        // `root` is free of symlinks, but a shell's path to it need not be.
        relative_path = to_relative_path(root, &resolve_symlinks(&absolute_path));
    }
    let Some(relative_path) = relative_path else {
        let message = format!("{input} is outside the repo at {}", root.display());
        return Err(Error::new_invalid_parameter("path", message)
            .with_hint("give a path in the repo, absolute or relative to the working directory"));
    };
    Ok(relative_path)
}

/// Removes `.` and `..` from the absolute `path` without accessing the file system.
fn normalize_path(path: &Path) -> PathBuf {
    let mut normalized_path = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            normalized_path.pop();
        } else {
            normalized_path.push(component);
        }
    }
    normalized_path
}

/// Resolves the symlinks in the longest part of `path` that exists.
fn resolve_symlinks(path: &Path) -> PathBuf {
    for ancestor in path.ancestors() {
        if let Ok(real_path) = fs::canonicalize(ancestor)
            && let Ok(remainder) = path.strip_prefix(ancestor)
        {
            return real_path.join(remainder);
        }
    }
    path.to_owned()
}

/// Returns the normalized `path` relative to `root`, with `/` between its components.
fn to_relative_path(root: &Path, path: &Path) -> Option<String> {
    Some(path.strip_prefix(root).ok()?.iter().map(|name| name.to_string_lossy()).join("/"))
}

fn is_inferable_path(path: &str) -> bool {
    path.len() <= MAX_INFERRED_PATH_BYTES
        && !path.contains(char::is_control)
        && path.split('/').all(|name| !matches!(name, "" | "..") && !METADATA_DIRECTORIES.contains(&name))
}

/// Returns the existing files that `body` names, relative to `working_directory` or else to `root`.
fn find_mentioned_files(root: &Path, working_directory: &Path, body: &str) -> Vec<String> {
    let mut paths = Vec::new();
    for candidate in list_path_candidates(body, MAX_CANDIDATE_COUNT) {
        for base_directory in [working_directory, root].into_iter().dedup() {
            let absolute_path = normalize_path(&base_directory.join(candidate));
            if let Some(path) = to_relative_path(root, &absolute_path)
                && absolute_path.is_file()
            {
                paths.push(path);
                break;
            }
        }
    }
    paths
}

/// Lists the files that the writer's session has edited since its previous event, oldest first.
fn list_edited_paths(workspace: &Workspace, checkout: &Checkout) -> Result<Vec<String>> {
    let Some(session_id) = workspace.get_agent_session_id() else {
        return Ok(Vec::new());
    };
    let identity = &checkout.identity;
    let activity =
        read_session(workspace.get_hub(), &identity.workstream_id, session_id).unwrap_or_default().activity;
    if activity.edited_paths.is_empty() {
        return Ok(Vec::new());
    }
    // The next hook clears the list, but one shell command can write several events before it.
    let log_offset = activity.log_length.unwrap_or_default();
    if has_session_event(workspace, &identity.project_key, &session_id.compute_hash(), log_offset)? {
        return Ok(Vec::new());
    }
    Ok(activity.edited_paths)
}

/// Searches the log from `log_offset`, and the pending writes.
fn has_session_event(
    workspace: &Workspace,
    project_key: &ProjectKey,
    session_hash: &str,
    log_offset: u64,
) -> Result<bool> {
    let log_path = workspace.get_hub().get_log_paths(project_key).log_path;
    let mut is_found = false;
    visit_events_in_range(&log_path, log_offset..read_log_length(&log_path)?, &[session_hash], |event| {
        is_found = is_attributed_to_session(event, session_hash);
        !is_found
    })?;
    if is_found {
        return Ok(true);
    }
    let pending_lines = workspace.get_outbox().read_pending_lines()?.remove(project_key).unwrap_or_default();
    for line in pending_lines.split(|&byte| byte == b'\n') {
        if let Ok(event) = parse_event(line)
            && is_attributed_to_session(&event, session_hash)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edited_paths_keep_newest_distinct_files() {
        let mut record = SessionRecord::default();
        for index in (0..25).chain([10]) {
            record_edited_paths(&mut record, &[format!("{index}.rs")]);
        }
        let expected: Vec<String> =
            (5..10).chain(11..25).chain([10]).map(|index| format!("{index}.rs")).collect();
        assert_eq!(record.activity.edited_paths, expected);
    }

    #[test]
    fn edited_paths_exclude_metadata_and_paths_outside_repo() {
        let mut record = SessionRecord::default();
        let paths =
            [".git/COMMIT_EDITMSG", ".director/repo-key", "../a.rs", "/a.rs", "", "a\n.rs", ".gitignore"];
        record_edited_paths(&mut record, &paths.map(str::to_owned));
        assert_eq!(record.activity.edited_paths, [".gitignore"]);
    }
}
