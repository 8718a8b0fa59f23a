//! Detects changes to the files that a view's output depends on.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::catalog::View;
use super::plugin_files::{is_template_file, list_installed_plugins, resolve_include_directory};
use super::template_files::TemplateFiles;
use crate::config::user::UserConfig;
use crate::model::scope::Scope;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::util::error::Result;
use crate::util::fs::{list_directory, read_text};
use crate::util::limits::MAX_CONFIG_BYTES;

pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// The size and modification time of each file that exists.
pub(crate) type FileVersions = BTreeMap<PathBuf, (u64, SystemTime)>;

#[derive(Debug)]
pub(crate) struct ViewWatcher<'a> {
    workspace: &'a Workspace,
    scope: &'a Scope,
    /// `None` for a built-in view.
    view_path: Option<PathBuf>,
    versions: FileVersions,
}

impl<'a> ViewWatcher<'a> {
    pub(crate) fn new(workspace: &'a Workspace, view: &View, scope: &'a Scope) -> Result<Self> {
        let view_path = view.source.get_path().map(|path| workspace.get_working_directory().join(path));
        let mut watcher = Self { workspace, scope, view_path, versions: FileVersions::new() };
        watcher.versions = watcher.read_versions()?;
        Ok(watcher)
    }

    /// Blocks until a file differs from its version at the previous call, or at the watcher's creation.
    pub(crate) fn wait_for_change(&mut self) -> Result<()> {
        loop {
            std::thread::sleep(POLL_INTERVAL);
            let versions = self.read_versions()?;
            if versions != self.versions {
                self.versions = versions;
                return Ok(());
            }
        }
    }

    fn read_versions(&self) -> Result<FileVersions> {
        let mut paths = list_view_input_paths(self.workspace, self.scope)?;
        if let Some(view_path) = &self.view_path {
            // The run reports a template that cannot be read.
            paths.extend(list_included_paths(view_path).unwrap_or_default());
            paths.push(view_path.clone());
        }
        read_file_versions(paths)
    }
}

/// Differs after every write that a view of the whole hub can show.
#[derive(Debug, PartialEq)]
pub(crate) struct HubVersion {
    file_versions: FileVersions,
    pending_write_times: Vec<SystemTime>,
}

pub(crate) fn read_hub_version(workspace: &Workspace) -> Result<HubVersion> {
    let hub = workspace.get_hub();
    let mut paths = list_view_input_paths(workspace, &Scope::Hub)?;
    // A directory's time changes when a file in it is created, replaced or removed.
    paths.push(workspace.get_directories().config_directory.clone());
    paths.extend(list_directory(&hub.get_projects_directory())?);
    paths.extend(list_directory(&hub.get_fleet_directory())?);
    let pending_operations = workspace.get_outbox().read_contents().pending_operations;
    Ok(HubVersion {
        file_versions: read_file_versions(paths)?,
        pending_write_times: pending_operations.iter().map(|pending| pending.written_at).collect(),
    })
}

pub(crate) fn read_file_versions(paths: Vec<PathBuf>) -> Result<FileVersions> {
    let mut versions = FileVersions::new();
    for path in paths {
        if let Ok(metadata) = path.metadata() {
            versions.insert(path, (metadata.len(), metadata.modified()?));
        }
    }
    Ok(versions)
}

fn list_view_input_paths(workspace: &Workspace, scope: &Scope) -> Result<Vec<PathBuf>> {
    let directories = workspace.get_directories();
    // A view can render any installed plugin.
    let mut paths = list_installed_plugins(directories)?;
    paths.push(UserConfig::get_path(directories));
    let hub = workspace.get_hub();
    for project_key in HubSnapshot::new(hub.clone(), 0, BTreeMap::new()).list_projects(scope)? {
        paths.push(hub.get_log_paths(&project_key).log_path);
        paths.push(hub.get_charter_path(&project_key));
    }
    Ok(paths)
}

fn list_included_paths(view_path: &Path) -> Result<Vec<PathBuf>> {
    if !is_template_file(view_path) {
        return Ok(Vec::new());
    }
    let source = read_text(view_path, MAX_CONFIG_BYTES)?.unwrap_or_default();
    let files = TemplateFiles::load(view_path, source)?;
    let directory = resolve_include_directory(view_path);
    Ok(files.included_files.keys().map(|name| directory.join(name)).collect())
}
