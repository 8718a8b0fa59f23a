//! Checks that hooks and agents run this binary.

use std::fs;
use std::path::{Path, PathBuf};

use super::finding::{FindingCollector, Severity};
use crate::agent::hook::BINARY_VARIABLE;
use crate::agent::install::paths::InstallPaths;
use crate::service::workspace::Workspace;
use crate::util::env::get_env_path;
use crate::util::error::{Context, Result};
use crate::util::fs::{format_read_error, is_executable, is_same_file};
use crate::util::process::{VERSION_TEXT, find_current_binary_path, find_executable, query_version};

/// The binary that the hooks run.
#[derive(Debug)]
struct HookBinary {
    path: PathBuf,
    /// How to make the hooks run another binary.
    hint: &'static str,
}

pub(super) fn check_binary(workspace: &Workspace, findings: &mut FindingCollector) -> Result<()> {
    let current_path = find_current_binary_path()?;
    check_hook_binary(workspace, &current_path, findings)?;
    check_search_path(&current_path, findings);
    Ok(())
}

fn check_hook_binary(
    workspace: &Workspace,
    current_path: &Path,
    findings: &mut FindingCollector,
) -> Result<()> {
    let HookBinary { path, hint } = find_hook_binary(&InstallPaths::from_env(workspace.get_directories()));
    let display_path = path.display();
    if !is_executable(&path) {
        findings.add(Severity::Failure, format!("the hooks' binary, {display_path}, is missing; {hint}"));
        return Ok(());
    }
    if is_same_file(&path, current_path) || read_binary(&path)? == read_binary(current_path)? {
        findings.add(Severity::Ok, format!("the hooks run {display_path}"));
        return Ok(());
    }
    let version =
        workspace.get_diagnostics().ignore_failure(query_version(&path, "version")).unwrap_or_default();
    let message = format!(
        "the hooks run {display_path} ({version}), which may be stale: this is {} ({}); {hint}",
        current_path.display(),
        VERSION_TEXT.trim()
    );
    findings.add(Severity::Warning, message);
    Ok(())
}

fn find_hook_binary(paths: &InstallPaths) -> HookBinary {
    if let Some(path) = get_env_path(BINARY_VARIABLE) {
        return HookBinary { path, hint: "correct or unset DIRECTOR_BIN" };
    }
    let symlink_path = paths.get_binary_symlink_path();
    let path = match fs::read_link(&symlink_path) {
        Ok(target) => symlink_path.with_file_name(target),
        Err(_) => symlink_path,
    };
    HookBinary { path, hint: "run `director install` again" }
}

fn read_binary(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format_read_error(path))
}

fn check_search_path(current_path: &Path, findings: &mut FindingCollector) {
    let Some(found_path) = find_executable("director") else {
        let path = current_path.display();
        let message =
            format!("director is not on PATH, where agents look for it; add the directory of {path}");
        findings.add(Severity::Warning, message);
        return;
    };
    if !is_same_file(&found_path, current_path) {
        let path = found_path.display();
        let message = format!(
            "agents would run {path}, which comes first on PATH; remove it if it is an older version"
        );
        findings.add(Severity::Warning, message);
    }
}
