//! Checks that the installed version of OpenCode would load director's plugin.

use std::path::Path;

use super::get_config_directory;
use crate::agent::client::inspection::layers::read_commented_json;
use crate::agent::install::target::InstallTarget;
use crate::config::dirs::AppDirectories;
use crate::util::env::is_env_flag_set;
use crate::util::error::{Error, Result};

/// Each major version has had its own plugin format, and ignores the earlier one.
const MAX_MAJOR_VERSION: u32 = 2;
/// OpenCode 1 loads no plugin if this flag is set.
const PURE_VARIABLE: &str = "OPENCODE_PURE";

/// OpenCode 1 prints `1.19.6`, and OpenCode 2 prints `opencode v2.2.5`.
pub(super) fn parse_major_version(version_output: &str) -> Option<u32> {
    let version = version_output.split_whitespace().next_back()?.trim_start_matches('v');
    version.split('.').next()?.parse().ok()
}

pub(super) fn ensure_plugin_loads(
    major_version: u32,
    plugin_text: &str,
    target: &InstallTarget,
    worktree_root: Option<&Path>,
) -> Result<()> {
    if major_version > MAX_MAJOR_VERSION {
        let message = format!("director's plugin does not support OpenCode {major_version}");
        return Err(Error::new(message).with_hint("upgrade director, or have sessions run `director open`"));
    }
    if major_version < 2 {
        if is_env_flag_set(PURE_VARIABLE) {
            let message = format!("{PURE_VARIABLE} is set, so OpenCode loads no plugin");
            return Err(Error::new(message).with_hint("unset it"));
        }
        return Ok(());
    }
    if !plugin_text.contains("export default") {
        let path = target.settings_path.display();
        let message = format!("{path} is a plugin for OpenCode 1, which OpenCode 2 does not load");
        return Err(Error::new(message).with_hint(target.format_install_hint()));
    }
    ensure_plugin_enabled(&target.paths.directories, worktree_root)
}

/// In OpenCode 2, the last entry of `plugins` that selects a plugin decides, and a leading `-` disables it.
fn ensure_plugin_enabled(directories: &AppDirectories, worktree_root: Option<&Path>) -> Result<()> {
    let mut config_directories = vec![get_config_directory(directories)];
    if let Some(worktree_root) = worktree_root {
        config_directories.extend([worktree_root.to_owned(), worktree_root.join(".opencode")]);
    }
    for directory in config_directories.iter().rev() {
        for file_name in ["opencode.jsonc", "opencode.json"] {
            let path = directory.join(file_name);
            let config = read_commented_json(&path).unwrap_or_default();
            for entry in config["plugins"].as_array().into_iter().flatten().rev() {
                if entry == "director" || entry == "*" {
                    return Ok(());
                }
                if entry == "-director" || entry == "-*" {
                    let message =
                        format!("{} has {entry} in plugins, which disables the plugin", path.display());
                    return Err(Error::new(message).with_hint("remove that entry"));
                }
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn major_version_is_parsed_from_both_formats() {
        for (output, expected) in
            [("1.19.6", Some(1)), ("opencode v2.2.5", Some(2)), ("local", None), ("", None)]
        {
            assert_eq!(parse_major_version(output), expected, "{output}");
        }
    }
}
