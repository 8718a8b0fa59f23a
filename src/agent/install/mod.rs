//! Installs director's hooks in agent clients, and removes them.

pub(crate) mod hook_settings;
pub(crate) mod mcp;
pub(crate) mod paths;
pub(crate) mod permission_rules;
pub(crate) mod plan;
pub(crate) mod receipts;
pub(crate) mod settings_file;
pub(crate) mod target;
pub(crate) mod templates;

use std::fs;
use std::path::{self, Path, PathBuf};

use itertools::Itertools;

use self::paths::InstallPaths;
use self::plan::{ClientPlan, ManagedFile, remove_file_and_empty_parents};
use self::receipts::{InstallRecords, load_install_records, save_install_records};
use self::target::InstallTarget;
use super::client::{AgentClient, find_client_by_display_name, get_default_client, list_clients};
use crate::config::dirs::AppDirectories;
use crate::util::diagnostics::Diagnostics;
use crate::util::error::{Context, Error, Result};
use crate::util::fs::{
    create_private_directory, create_symlink, get_parent_directory, is_same_file, make_executable,
    remove_file_if_exists,
};
use crate::util::huge_pages::collapse_executable_pages;
use crate::util::lock::{COMMAND_LOCK_TIMEOUT, FileLock};
use crate::util::process::find_stable_binary_path;
use crate::util::threads::map_in_threads;
use crate::view::precompile::precompile_builtins;

#[derive(Debug, Default)]
pub(crate) struct InstallRequest {
    /// Empty selects the default client.
    pub(crate) clients: Vec<&'static dyn AgentClient>,
    /// Replaces the settings path of the selected client that comes first in [`list_clients`].
    pub(crate) settings_path: Option<PathBuf>,
    /// `install` also registers the MCP server, and `uninstall` removes only that.
    pub(crate) includes_mcp: bool,
    pub(crate) includes_status_line: bool,
}

/// Plans for every client before it writes, so that one malformed file leaves all files unchanged.
pub(crate) fn install_clients(
    directories: &AppDirectories,
    diagnostics: &Diagnostics,
    request: &InstallRequest,
) -> Result<Vec<InstallTarget>> {
    let paths = InstallPaths::from_env(directories);
    let targets = resolve_targets(&paths, request)?;
    let _lock = acquire_install_lock(directories)?;
    let mut records = load_install_records(directories, diagnostics);
    let mut plans = Vec::new();
    for target in &targets {
        let record = records.entry(target.settings_path.clone()).or_default();
        plans.push(target.client.plan_install(target, record)?);
        record.client_name = target.client.get_display_name().to_owned();
    }
    if request.includes_mcp {
        mcp::check_mcp_registration(&targets)?;
    }

    write_managed_files(&paths, &plans)?;
    // Saved before any settings file is edited, so that an interrupted installation can be undone.
    save_install_records(directories, &records)?;
    for plan in &plans {
        if let Some(change) = &plan.settings_change {
            change.apply()?;
        }
    }
    if request.includes_mcp {
        for target in &targets {
            mcp::register_mcp_server(target, diagnostics)?;
        }
    }
    precompile_builtins(directories, diagnostics)?;
    collapse_executable_pages();
    Ok(targets)
}

/// Plans for every client before it writes, as [`install_clients`] does.
pub(crate) fn uninstall_clients(
    directories: &AppDirectories,
    diagnostics: &Diagnostics,
    request: &InstallRequest,
) -> Result<Vec<InstallTarget>> {
    let paths = InstallPaths::from_env(directories);
    let targets = resolve_targets(&paths, request)?;
    let _lock = acquire_install_lock(directories)?;
    let mut records = load_install_records(directories, diagnostics);
    if !request.includes_mcp {
        // Only checks the files, since the removal of the MCP entries can change them.
        for target in &targets {
            target.client.plan_uninstall(target, records.get(&target.settings_path))?;
        }
    }
    mcp::unregister_mcp_servers(directories, &targets, diagnostics)?;
    if request.includes_mcp {
        return Ok(targets);
    }
    let mut plans = Vec::new();
    for target in &targets {
        let record = records.remove(&target.settings_path);
        plans.push(target.client.plan_uninstall(target, record.as_ref())?);
    }

    for plan in &plans {
        if let Some(change) = &plan.settings_change {
            change.apply()?;
        }
    }
    save_install_records(directories, &records)?;
    for plan in &plans {
        for file in &plan.managed_files {
            remove_file_and_empty_parents(&file.path, diagnostics)?;
        }
    }
    if !is_any_client_installed(&paths, &records) {
        remove_shared_files(&paths, diagnostics)?;
    }
    Ok(targets)
}

/// Returns one target for each selected client, in the order of [`list_clients`].
fn resolve_targets(paths: &InstallPaths, request: &InstallRequest) -> Result<Vec<InstallTarget>> {
    let mut clients = list_clients().to_vec();
    clients.retain(|client| request.clients.iter().any(|selected| selected.get_id() == client.get_id()));
    if clients.is_empty() {
        clients.push(get_default_client());
    }
    if request.includes_status_line && !clients.iter().any(|client| client.supports_status_line()) {
        return Err(Error::new_invalid_parameter("statusline", "only Claude Code has a status line command"));
    }
    let mut targets = Vec::new();
    for client in clients {
        let mut target = InstallTarget::new(client, paths);
        if targets.is_empty()
            && let Some(settings_path) = &request.settings_path
        {
            let absolute_path = path::absolute(settings_path).context("cannot resolve the settings path")?;
            target = target.with_settings_path(absolute_path);
        }
        target.includes_status_line = request.includes_status_line;
        targets.push(target);
    }
    Ok(targets)
}

fn acquire_install_lock(directories: &AppDirectories) -> Result<FileLock> {
    FileLock::acquire(&directories.data_directory.join("install.lock"), COMMAND_LOCK_TIMEOUT)
}

fn write_managed_files(paths: &InstallPaths, plans: &[ClientPlan]) -> Result<()> {
    create_binary_symlink(&paths.get_binary_symlink_path())?;
    let shims = paths.generate_shims();
    let client_files = plans.iter().flat_map(|plan| &plan.managed_files);
    // Several clients can share a file.
    let files: Vec<&ManagedFile> = shims.iter().chain(client_files).unique_by(|file| &file.path).collect();
    // A file system commits concurrent fsync calls together.
    for result in map_in_threads(&files, |file| file.write_if_changed()) {
        result?;
    }
    for shim in &shims {
        make_executable(&shim.path)?;
    }
    Ok(())
}

fn remove_shared_files(paths: &InstallPaths, diagnostics: &Diagnostics) -> Result<()> {
    for shim in paths.generate_shims() {
        remove_file_and_empty_parents(&shim.path, diagnostics)?;
    }
    // A regular file at this path is the user's copy of the binary.
    let symlink_path = paths.get_binary_symlink_path();
    if symlink_path.is_symlink() {
        remove_file_and_empty_parents(&symlink_path, diagnostics)?;
    }
    Ok(())
}

fn create_binary_symlink(symlink_path: &Path) -> Result<()> {
    let binary_path = find_stable_binary_path()?;
    let symlink_directory = get_parent_directory(symlink_path);
    // The symlink would replace the binary and point to itself.
    if is_same_file(get_parent_directory(&binary_path), symlink_directory) {
        return Ok(());
    }
    if fs::read_link(symlink_path).is_ok_and(|target| target == binary_path) {
        return Ok(());
    }
    // Renamed into position, so that a running hook never finds the symlink missing.
    let temp_path = symlink_path.with_extension("new");
    create_private_directory(symlink_directory)?;
    remove_file_if_exists(&temp_path)?;
    let description = format!("cannot create the symlink {}", symlink_path.display());
    create_symlink(&binary_path, &temp_path).context(&description)?;
    fs::rename(&temp_path, symlink_path).context(&description)
}

/// Returns whether a recorded or default settings file still needs the shared files.
fn is_any_client_installed(paths: &InstallPaths, records: &InstallRecords) -> bool {
    for (settings_path, record) in records {
        // A later version installed a client that this one cannot inspect.
        let Some(client) = find_client_by_display_name(&record.client_name) else {
            return true;
        };
        if InstallTarget::new(client, paths).with_settings_path(settings_path.clone()).has_managed_hooks() {
            return true;
        }
    }
    list_clients().iter().any(|&client| InstallTarget::new(client, paths).has_managed_hooks())
}
