//! The settings with which Codex skips director's hooks.

use std::path::{Path, PathBuf};

use crate::agent::client::inspection::layers::{SettingsLayer, find_setting};
use crate::git::repo::GitWorktree;
use crate::util::error::{Error, Result};
use crate::util::fs::read_text;
use crate::util::limits::MAX_SETTINGS_BYTES;

pub(super) const SYSTEM_DIRECTORY: &str = "/etc/codex";
/// The second is a deprecated alias, which applies only if no file has the first.
const FEATURE_KEYS: [&str; 2] = ["features.hooks", "features.codex_hooks"];

#[derive(Debug)]
pub(super) struct CodexConfig {
    /// The administrator's constraints, which override every layer.
    requirements: SettingsLayer,
    /// In descending order of precedence.
    pub(super) layers: Vec<SettingsLayer>,
}

impl CodexConfig {
    /// Loads the files that a session at `worktree_root` reads.
    pub(super) fn load(system_directory: &Path, user_directory: &Path, worktree_root: Option<&Path>) -> Self {
        let mut layers = vec![
            load_layer(system_directory.join("managed_config.toml")),
            load_layer(user_directory.join("config.toml")),
            load_layer(system_directory.join("config.toml")),
        ];
        // The user's hooks run in an untrusted project too, but its config does not apply.
        if let Some(worktree_root) = worktree_root
            && is_project_trusted(&layers, worktree_root)
        {
            layers.insert(1, load_layer(worktree_root.join(".codex/config.toml")));
        }
        Self { requirements: load_layer(system_directory.join("requirements.toml")), layers }
    }

    pub(super) fn ensure_hooks_enabled(&self) -> Result<()> {
        const ADMINISTRATOR_HINT: &str = "ask your administrator to allow director's hooks";

        if let Some(setting) = find_setting([&self.requirements], "allow_managed_hooks_only")
            && *setting.value == true
        {
            let message = format!("{}, so the user's hooks do not run", setting.format_origin());
            return Err(Error::new(message).with_hint(ADMINISTRATOR_HINT));
        }
        let sources = [
            (std::slice::from_ref(&self.requirements), ADMINISTRATOR_HINT),
            (self.layers.as_slice(), "remove that setting"),
        ];
        for (layers, hint) in sources {
            let Some(setting) = FEATURE_KEYS.iter().find_map(|key| find_setting(layers, key)) else {
                continue;
            };
            if *setting.value == false {
                let message = format!("{} to false, so no hook runs", setting.format_origin());
                return Err(Error::new(message).with_hint(hint));
            }
            break;
        }
        Ok(())
    }
}

/// A linked worktree without an entry of its own has the trust level of the main worktree.
fn is_project_trusted(layers: &[SettingsLayer], worktree_root: &Path) -> bool {
    let mut roots = vec![worktree_root.to_owned()];
    if let Some(worktree) = GitWorktree::discover(worktree_root)
        && let Some(main_root) = worktree.common_directory.parent()
    {
        roots.push(main_root.to_owned());
    }
    for root in roots {
        for layer in layers {
            let project = &layer.root["projects"][root.to_string_lossy().as_ref()];
            if let Some(trust_level) = project["trust_level"].as_str() {
                return trust_level == "trusted";
            }
        }
    }
    false
}

/// Codex itself reports a file that it cannot parse.
fn load_layer(path: PathBuf) -> SettingsLayer {
    let text = read_text(&path, MAX_SETTINGS_BYTES).unwrap_or_default().unwrap_or_default();
    SettingsLayer { root: toml::from_str(&text).unwrap_or_default(), path }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_requirements(requirements_text: &str, user_text: &str) -> Result<()> {
        let system_directory = tempfile::tempdir().unwrap();
        let user_directory = tempfile::tempdir().unwrap();
        std::fs::write(system_directory.path().join("requirements.toml"), requirements_text).unwrap();
        std::fs::write(user_directory.path().join("config.toml"), user_text).unwrap();
        CodexConfig::load(system_directory.path(), user_directory.path(), None).ensure_hooks_enabled()
    }

    #[test]
    fn requirement_that_skips_hooks_names_file_and_key() {
        for (key, value) in [("allow_managed_hooks_only", true), ("features.hooks", false)] {
            let error = check_requirements(&format!("{key} = {value}"), "features.hooks = true").unwrap_err();
            let message = error.format_with_hints();
            assert!(message.contains(&format!("requirements.toml sets {key}")), "{message}");
        }
    }

    #[test]
    fn requirement_enables_hooks_that_user_disabled() {
        check_requirements("features.hooks = true", "features.hooks = false").unwrap();
    }
}
