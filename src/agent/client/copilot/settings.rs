//! The settings with which Copilot CLI skips director's hooks.

use std::path::Path;

use super::get_config_directory;
use crate::agent::client::inspection::layers::read_commented_json;
use crate::agent::install::target::InstallTarget;
use crate::util::error::{Error, Result};

/// In order of precedence. Both override the user's settings.
const REPO_SETTINGS_PATHS: [&str; 2] =
    [".github/copilot/settings.local.json", ".github/copilot/settings.json"];
const USER_SETTINGS_FILES: [&str; 2] = ["settings.json", "config.json"];

pub(super) fn ensure_hooks_enabled(target: &InstallTarget, worktree_root: Option<&Path>) -> Result<()> {
    let mut paths = Vec::new();
    if let Some(worktree_root) = worktree_root {
        paths.extend(REPO_SETTINGS_PATHS.map(|relative_path| worktree_root.join(relative_path)));
    }
    let config_directory = get_config_directory(&target.paths.directories);
    paths.extend(USER_SETTINGS_FILES.map(|file_name| config_directory.join(file_name)));
    for path in paths {
        match read_commented_json(&path)?["disableAllHooks"].as_bool() {
            Some(true) => {
                let message = format!("{} sets disableAllHooks", path.display());
                return Err(Error::new(message).with_hint("remove that setting"));
            }
            Some(false) => break,
            None => {}
        }
    }
    Ok(())
}
