//! One client, with the settings file in which its hooks are installed.

use std::path::PathBuf;

use super::paths::InstallPaths;
use crate::agent::client::AgentClient;
use crate::agent::hook::event::Hook;

#[derive(Debug)]
pub(crate) struct InstallTarget {
    pub(crate) client: &'static dyn AgentClient,
    pub(crate) settings_path: PathBuf,
    /// Whether `settings_path` was chosen instead of the client's default.
    pub(crate) is_custom_path: bool,
    /// Whether `install` also sets the client's status line.
    pub(crate) includes_status_line: bool,
    pub(crate) paths: InstallPaths,
}

impl InstallTarget {
    pub(crate) fn new(client: &'static dyn AgentClient, paths: &InstallPaths) -> Self {
        let settings_path = client.get_settings_path(&paths.directories);
        Self {
            client,
            settings_path,
            is_custom_path: false,
            includes_status_line: false,
            paths: paths.clone(),
        }
    }

    pub(crate) fn with_settings_path(self, settings_path: PathBuf) -> Self {
        Self { settings_path, is_custom_path: true, ..self }
    }

    pub(crate) fn has_managed_hooks(&self) -> bool {
        self.client.has_managed_hooks(self)
    }

    pub(crate) fn format_hook_command(&self, hook: Hook) -> String {
        match self.client.get_hook_dialect() {
            Some(_) => self.paths.format_dialect_hook_command(hook, self.client.get_id()),
            None => self.paths.format_hook_command(hook),
        }
    }

    pub(crate) fn format_install_hint(&self) -> String {
        format!("run `director install --{}`", self.client.get_id())
    }
}
