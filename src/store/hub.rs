//! The hub's directory layout, and its projects.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use serde::de::DeserializeOwned;

use super::log::LogPaths;
use super::origin::short_name::{list_projects_named, read_short_name};
use super::project::merges::{is_merged_project, resolve_merges};
use super::project::settings::{SettingsMemo, read_settings};
use crate::model::names::ProjectKey;
use crate::util::clock::Clock;
use crate::util::diagnostics::Diagnostics;
use crate::util::error::{Error, Result};
use crate::util::fs::{get_file_name, list_directory, read_json, read_text};
use crate::util::limits::MAX_CHARTER_BYTES;
use crate::util::suggestion::format_suggestion;

pub(crate) const CHARTER_FILE: &str = "CHARTER.md";
pub(crate) const ORIGIN_FILE: &str = "origin.json";

/// A hub, with the clock and the diagnostics of the request that accesses it.
#[derive(Clone, Debug)]
pub(crate) struct Hub {
    root: PathBuf,
    clock: Clock,
    diagnostics: Diagnostics,
    settings_memo: Arc<SettingsMemo>,
}

impl Hub {
    pub(crate) fn new(root: &Path, clock: Clock, diagnostics: Diagnostics) -> Self {
        Self { root: root.to_owned(), clock, diagnostics, settings_memo: Arc::default() }
    }

    pub(crate) fn get_clock(&self) -> Clock {
        self.clock
    }

    pub(crate) fn get_diagnostics(&self) -> &Diagnostics {
        &self.diagnostics
    }

    pub(super) fn get_settings_memo(&self) -> &SettingsMemo {
        &self.settings_memo
    }

    pub(crate) fn get_root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn get_projects_directory(&self) -> PathBuf {
        self.root.join("projects")
    }

    pub(crate) fn get_project_directory(&self, project_key: &ProjectKey) -> PathBuf {
        self.get_projects_directory().join(project_key.as_str())
    }

    pub(crate) fn get_charter_path(&self, project_key: &ProjectKey) -> PathBuf {
        self.get_project_directory(project_key).join(CHARTER_FILE)
    }

    pub(super) fn get_origin_path(&self, project_key: &ProjectKey) -> PathBuf {
        self.get_project_directory(project_key).join(ORIGIN_FILE)
    }

    pub(super) fn get_last_sync_path(&self, project_key: &ProjectKey) -> PathBuf {
        self.get_project_directory(project_key).join("last-sync.json")
    }

    fn get_cache_path(&self, project_key: &ProjectKey, extension: &str) -> PathBuf {
        self.root.join("cache").join(format!("{project_key}.{extension}"))
    }

    pub(super) fn get_note_index_path(&self, project_key: &ProjectKey) -> PathBuf {
        self.get_cache_path(project_key, "settings")
    }

    pub(super) fn get_forwarding_path(&self, project_key: &ProjectKey) -> PathBuf {
        self.get_cache_path(project_key, "forwarded")
    }

    pub(super) fn get_log_path(&self, project_key: &ProjectKey) -> PathBuf {
        self.get_project_directory(project_key).join("log.ndjson")
    }

    pub(crate) fn get_log_paths(&self, project_key: &ProjectKey) -> LogPaths {
        let project_directory = self.get_project_directory(project_key);
        LogPaths {
            log_path: self.get_log_path(project_key),
            backup_directory: project_directory.join("repairs"),
            checksum_cache_path: self.get_cache_path(project_key, "seal"),
            index_path: self.get_cache_path(project_key, "index"),
            search_directory: self.get_cache_path(project_key, "search"),
        }
    }

    pub(crate) fn get_fleet_directory(&self) -> PathBuf {
        self.root.join("fleet")
    }

    pub(super) fn get_session_archive_directory(&self) -> PathBuf {
        self.get_fleet_directory().join("archive")
    }

    pub(super) fn get_session_memory_directory(&self) -> PathBuf {
        self.get_fleet_directory().join("memory")
    }

    pub(super) fn get_session_lock_directory(&self) -> PathBuf {
        self.get_fleet_directory().join("locks")
    }

    pub(super) fn get_workstream_directory(&self) -> PathBuf {
        self.get_fleet_directory().join("workstreams")
    }

    pub(super) fn get_unrecorded_directory(&self) -> PathBuf {
        self.get_fleet_directory().join("unrecorded")
    }

    pub(super) fn get_branch_record_directory(&self) -> PathBuf {
        self.get_fleet_directory().join("branches")
    }

    pub(super) fn get_alias_directory(&self) -> PathBuf {
        self.get_fleet_directory().join("aliases")
    }

    pub(super) fn get_tip_directory(&self) -> PathBuf {
        self.get_fleet_directory().join("tips")
    }

    pub(super) fn get_root_index_directory(&self) -> PathBuf {
        self.root.join("cache/worktrees")
    }

    pub(super) fn get_secret_scan_path(&self, project_key: &ProjectKey) -> PathBuf {
        self.get_cache_path(project_key, "scanned")
    }

    pub(super) fn get_commit_count_path(&self, project_key: &ProjectKey) -> PathBuf {
        self.get_cache_path(project_key, "commits")
    }

    pub(super) fn get_merge_cache_path(&self, project_key: &ProjectKey) -> PathBuf {
        self.get_cache_path(project_key, "merges")
    }

    pub(super) fn get_archiving_time_path(&self) -> PathBuf {
        self.root.join("cache/last-archiving.json")
    }

    pub(crate) fn get_machine_directory(&self) -> PathBuf {
        self.get_fleet_directory().join("machines")
    }

    pub(super) fn get_notification_directory(&self) -> PathBuf {
        self.root.join("notify")
    }

    pub(super) fn get_receipt_directory(&self) -> PathBuf {
        self.root.join("delivered")
    }

    pub(crate) fn get_health_directory(&self) -> PathBuf {
        self.root.join("health")
    }

    pub(super) fn get_sync_location_path(&self) -> PathBuf {
        self.get_health_directory().join("sync-location.json")
    }

    pub(crate) fn get_hook_log_path(&self) -> PathBuf {
        self.get_health_directory().join("hook.log")
    }

    pub(super) fn get_session_log_path(&self, project_key: &ProjectKey) -> PathBuf {
        self.get_health_directory().join(format!("sessions.{project_key}.log"))
    }

    pub(super) fn get_manifest_path(&self, project_key: &ProjectKey) -> PathBuf {
        self.get_health_directory().join(format!("render-manifest.{project_key}.json"))
    }

    pub(super) fn get_manifest_cache_path(&self, project_key: &ProjectKey) -> PathBuf {
        self.get_cache_path(project_key, "manifest")
    }

    pub(super) fn get_receive_marker_path(&self, project_key: &ProjectKey) -> PathBuf {
        self.get_health_directory().join(format!("arrival.{project_key}"))
    }

    pub(crate) fn has_project(&self, project_key: &ProjectKey) -> bool {
        self.get_project_directory(project_key).is_dir()
    }

    /// Returns the keys in sorted order.
    pub(crate) fn list_projects(&self) -> Result<Vec<ProjectKey>> {
        let mut project_keys = Vec::new();
        for directory in list_directory(&self.get_projects_directory())? {
            if let Some(project_key) = ProjectKey::parse(get_file_name(&directory))
                && directory.is_dir()
            {
                project_keys.push(project_key);
            }
        }
        Ok(project_keys)
    }

    /// As [`Self::list_projects`], without those that are archived or merged into another.
    pub(crate) fn list_active_projects(&self) -> Result<Vec<ProjectKey>> {
        let mut project_keys = self.list_projects()?;
        project_keys.retain(|key| !read_settings(self, key).is_archived && !is_merged_project(self, key));
        Ok(project_keys)
    }

    /// Returns the project that has the ledger of the one whose key or short name is `input`, or a usage error.
    pub(crate) fn require_project(&self, input: &str) -> Result<ProjectKey> {
        Ok(resolve_merges(self, &self.require_stored_project(input)?))
    }

    /// As [`Self::require_project`], but does not follow merges.
    pub(crate) fn require_stored_project(&self, input: &str) -> Result<ProjectKey> {
        if let Some(project_key) = ProjectKey::parse(input)
            && self.has_project(&project_key)
        {
            return Ok(project_key);
        }
        let mut named_keys = list_projects_named(self, input)?;
        // A merged project's name still works, unless another project has it too.
        if named_keys.iter().any(|key| !is_merged_project(self, key)) {
            named_keys.retain(|key| !is_merged_project(self, key));
        } else {
            named_keys.dedup_by_key(|key| resolve_merges(self, key));
        }
        if named_keys.len() > 1 {
            let keys = named_keys.iter().join("\n  ");
            let message = format!("{input} is ambiguous. It is the name of these projects:\n  {keys}");
            return Err(Error::new_usage(message).with_hint("give one of the keys"));
        }
        if let Some(project_key) = named_keys.pop() {
            return Ok(project_key);
        }
        let mut names = Vec::new();
        for project_key in self.list_projects()? {
            names.extend([read_short_name(self, &project_key), project_key.into()]);
        }
        let candidates = names.iter().map(String::as_str);
        let hint = format_suggestion(input, candidates, "run `director adopt` in a repo first");
        Err(Error::new_usage(format!("the hub has no project {input}")).with_hint(hint))
    }

    pub(crate) fn read_charter(&self, project_key: &ProjectKey) -> Result<Option<String>> {
        read_text(&self.get_charter_path(project_key), MAX_CHARTER_BYTES)
    }

    /// Reads a JSON file that director can do without. A corrupt one counts as missing.
    pub(super) fn read_optional_json<T: DeserializeOwned>(&self, path: &Path) -> Option<T> {
        self.diagnostics.ignore_failure(read_json(path))?
    }
}
