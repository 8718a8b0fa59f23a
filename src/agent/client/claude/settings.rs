//! The settings with which Claude Code skips director's hooks, or gives them another hub.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agent::client::inspection::layers::{Setting, SettingsLayer, find_setting};
use crate::agent::client::inspection::{HUB_VARIABLE, is_current_hub};
use crate::agent::hook::DISABLE_VARIABLE;
use crate::config::dirs::AppDirectories;
use crate::git::repo::GitWorktree;
use crate::util::env::{get_env_string, is_flag_value_true};
use crate::util::error::{Error, Result};
use crate::util::fs::{list_json_files, read_text};
use crate::util::limits::MAX_SETTINGS_BYTES;

pub(super) const MANAGED_DIRECTORY: &str = cfg_select! {
    target_os = "macos" => "/Library/Application Support/ClaudeCode",
    windows => r"C:\Program Files\ClaudeCode",
    _ => "/etc/claude-code",
};
const LOCAL_SETTINGS_PATH: &str = ".claude/settings.local.json";
const PROJECT_SETTINGS_PATH: &str = ".claude/settings.json";
const DISABLE_HOOKS_KEY: &str = "disableAllHooks";
/// Each selects a mode without hooks. Claude Code ignores them in a repo's settings.
const MODE_VARIABLES: [&str; 2] = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];

/// The fields, and the files in each, are in descending order of precedence.
#[derive(Debug, Default)]
pub(super) struct ClaudeSettings {
    managed_layers: Vec<SettingsLayer>,
    local_layers: Vec<SettingsLayer>,
    project_layer: Option<SettingsLayer>,
    user_layer: Option<SettingsLayer>,
}

impl ClaudeSettings {
    /// Loads the files that a session at `worktree_root` reads.
    pub(super) fn load(managed_directory: &Path, user_path: PathBuf, worktree_root: Option<&Path>) -> Self {
        let mut settings = Self { user_layer: Some(load_layer(user_path)), ..Self::default() };
        let mut managed_paths =
            list_json_files(&managed_directory.join("managed-settings.d")).unwrap_or_default();
        managed_paths.sort();
        managed_paths.insert(0, managed_directory.join("managed-settings.json"));
        settings.managed_layers = managed_paths.into_iter().rev().map(load_layer).collect();

        let Some(worktree_root) = worktree_root else {
            return settings;
        };
        if let Some(worktree) = GitWorktree::discover(worktree_root)
            && worktree.is_linked()
            && worktree.common_directory.ends_with(".git")
        {
            let main_path = worktree.common_directory.with_file_name(LOCAL_SETTINGS_PATH);
            settings.local_layers.push(load_layer(main_path));
        }
        settings.local_layers.push(load_layer(worktree_root.join(LOCAL_SETTINGS_PATH)));
        settings.project_layer = Some(load_layer(worktree_root.join(PROJECT_SETTINGS_PATH)));
        settings
    }

    /// Adds the file of `claude --settings PATH`, unless a session reads `path` without that flag.
    pub(super) fn add_custom_file(&mut self, path: &Path) {
        let mut layers = self.local_layers.iter().chain(&self.project_layer).chain(&self.user_layer);
        if !layers.any(|layer| layer.path == path) {
            self.local_layers.insert(0, load_layer(path.to_owned()));
        }
    }

    pub(super) fn ensure_hooks_enabled(&self) -> Result<()> {
        if let Some(setting) = self.find_managed_restriction() {
            let message = format!("{}, so the user's hooks do not run", setting.format_origin());
            return Err(Error::new(message).with_hint("ask your administrator to allow director's hooks"));
        }
        if let Some(setting) = self.find_disabling_setting() {
            return Err(Error::new(setting.format_origin()).with_hint("remove that setting"));
        }
        if let Some(setting) = self.find_variable(DISABLE_VARIABLE)
            && is_flag_value_true(&format_variable_value(setting.value))
        {
            let message = format!("{}, so the hooks do nothing", setting.format_origin());
            return Err(Error::new(message).with_hint("remove that setting"));
        }
        for name in MODE_VARIABLES {
            self.ensure_mode_disabled(name)?;
        }
        Ok(())
    }

    /// `env` applies to the hooks and to the agent's shell, but not to the user's.
    pub(super) fn ensure_same_hub(&self, directories: &AppDirectories) -> Result<()> {
        let Some(setting) = self.find_variable(HUB_VARIABLE) else {
            return Ok(());
        };
        if is_current_hub(directories, &format_variable_value(setting.value)) {
            return Ok(());
        }
        let message = format!(
            "{} to {}, but this shell uses the hub {}",
            setting.format_origin(),
            setting.value,
            directories.hub_directory.display()
        );
        Err(Error::new(message).with_hint(format!("remove that setting, or export the same {HUB_VARIABLE}")))
    }

    /// Returns the value of `name` in the hooks' environment, if a settings file sets it.
    pub(super) fn get_variable_value(&self, name: &str) -> Option<String> {
        Some(format_variable_value(self.find_variable(name)?.value))
    }

    fn find_variable(&self, name: &str) -> Option<Setting<'_>> {
        let overriding_layers = self.managed_layers.iter().chain(&self.local_layers);
        let layers = overriding_layers.chain(&self.project_layer).chain(&self.user_layer);
        find_setting(layers, &format!("env.{name}"))
    }

    /// These keys have no effect outside the managed settings.
    fn find_managed_restriction(&self) -> Option<Setting<'_>> {
        for key in [DISABLE_HOOKS_KEY, "allowManagedHooksOnly", "strictPluginOnlyCustomization"] {
            let Some(setting) = find_setting(&self.managed_layers, key) else {
                continue;
            };
            let lists_hooks = setting.value.as_array().is_some_and(|names| names.contains(&"hooks".into()));
            if *setting.value == true || lists_hooks {
                return Some(setting);
            }
        }
        None
    }

    /// The project's file can disable hooks, but cannot enable those that the user has disabled.
    fn find_disabling_setting(&self) -> Option<Setting<'_>> {
        let mut layers: Vec<_> = self.managed_layers.iter().chain(&self.local_layers).collect();
        if let Some(project_layer) = &self.project_layer
            && project_layer.root[DISABLE_HOOKS_KEY] == true
        {
            layers.push(project_layer);
        }
        layers.extend(&self.user_layer);
        find_setting(layers, DISABLE_HOOKS_KEY).filter(|setting| *setting.value == true)
    }

    fn ensure_mode_disabled(&self, variable_name: &str) -> Result<()> {
        let layers = self.managed_layers.iter().chain(&self.user_layer);
        let (origin, value) = match find_setting(layers, &format!("env.{variable_name}")) {
            Some(setting) => (setting.format_origin(), format_variable_value(setting.value)),
            None => (format!("{variable_name} is set"), get_env_string(variable_name).unwrap_or_default()),
        };
        if matches!(value.to_ascii_lowercase().as_str(), "1" | "true" | "yes" | "on") {
            return Err(Error::new(format!("{origin}, so no hook runs")).with_hint("unset it"));
        }
        Ok(())
    }
}

/// Claude Code skips a file that it cannot read or parse.
fn load_layer(path: PathBuf) -> SettingsLayer {
    let text = read_text(&path, MAX_SETTINGS_BYTES).unwrap_or_default().unwrap_or_default();
    SettingsLayer { root: serde_json::from_str(&text).unwrap_or_default(), path }
}

fn format_variable_value(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        _ => value.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::fs::write_atomic;

    fn check_files(files: &[(&str, &str)]) -> Result<()> {
        let directory = tempfile::tempdir().unwrap();
        std::fs::create_dir(directory.path().join("managed-settings.d")).unwrap();
        for (relative_path, text) in files {
            write_atomic(&directory.path().join(relative_path), text.as_bytes()).unwrap();
        }
        ClaudeSettings::load(directory.path(), directory.path().join("user.json"), None)
            .ensure_hooks_enabled()
    }

    #[test]
    fn managed_restriction_names_file_and_key() {
        for (key, value) in [
            ("disableAllHooks", "true"),
            ("allowManagedHooksOnly", "true"),
            ("strictPluginOnlyCustomization", "true"),
            ("strictPluginOnlyCustomization", r#"["mcp", "hooks"]"#),
        ] {
            let error = check_files(&[("managed-settings.json", &format!("{{\"{key}\": {value}}}"))]);
            let message = error.unwrap_err().format_with_hints();
            assert!(message.contains(&format!("managed-settings.json sets {key}")), "{message}");
        }
    }

    #[test]
    fn last_drop_in_file_overrides_other_managed_files() {
        let files = [
            ("managed-settings.json", r#"{"allowManagedHooksOnly": true}"#),
            ("managed-settings.d/a.json", r#"{"allowManagedHooksOnly": true}"#),
            ("managed-settings.d/b.json", r#"{"allowManagedHooksOnly": false}"#),
        ];
        check_files(&files).unwrap();
    }

    #[test]
    fn managed_file_enables_hooks_that_user_disabled() {
        let managed_text = r#"{"disableAllHooks": false, "strictPluginOnlyCustomization": ["skills"]}"#;
        check_files(&[
            ("managed-settings.json", managed_text),
            ("user.json", r#"{"disableAllHooks": true}"#),
        ])
        .unwrap();
    }
}
