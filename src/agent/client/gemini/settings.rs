//! The settings with which Gemini CLI skips director's hooks, or gives them another hub.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{get_config_directory, get_home_directory};
use crate::agent::client::inspection::layers::{SettingsLayer, read_commented_json};
use crate::agent::client::inspection::{HUB_VARIABLE, Inspection, is_current_hub};
use crate::agent::hook::DISABLE_VARIABLE;
use crate::agent::install::hook_settings::format_hook_name;
use crate::agent::install::target::InstallTarget;
use crate::config::dirs::AppDirectories;
use crate::util::env::{get_env_path, get_env_string};
use crate::util::error::{Error, Result};
use crate::util::fs::{get_parent_directory, read_text};
use crate::util::limits::MAX_SETTINGS_BYTES;

const SYSTEM_SETTINGS_PATH: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/GeminiCli/settings.json"
} else {
    "/etc/gemini-cli/settings.json"
};

pub(super) fn ensure_hooks_run(
    target: &InstallTarget,
    worktree_root: Option<&Path>,
    inspection: &Inspection,
) -> Result<()> {
    if let Some(worktree_root) = worktree_root {
        ensure_directory_trusted(
            worktree_root,
            &read_settings_layers(target, None)?,
            &target.paths.directories,
        )?;
    }
    ensure_hooks_enabled(&read_settings_layers(target, worktree_root)?, inspection)
}

/// Returns the system's, the repo's and the user's settings, which is their order of precedence.
fn read_settings_layers(target: &InstallTarget, worktree_root: Option<&Path>) -> Result<Vec<SettingsLayer>> {
    let mut paths =
        vec![get_env_path("GEMINI_CLI_SYSTEM_SETTINGS_PATH").unwrap_or_else(|| SYSTEM_SETTINGS_PATH.into())];
    paths.extend(worktree_root.map(|root| root.join(".gemini/settings.json")));
    paths.push(target.settings_path.clone());
    let mut layers = Vec::new();
    for path in paths {
        layers.push(SettingsLayer { root: read_commented_json(&path)?, path });
    }
    Ok(layers)
}

/// Returns the file that decides the flag at `pointer`, if it sets that flag to false.
fn find_disabling_layer<'a>(layers: &'a [SettingsLayer], pointer: &str) -> Option<&'a Path> {
    for SettingsLayer { path, root } in layers {
        match root.pointer(pointer).and_then(Value::as_bool) {
            Some(true) => return None,
            Some(false) => return Some(path),
            None => {}
        }
    }
    None
}

fn ensure_hooks_enabled(layers: &[SettingsLayer], inspection: &Inspection) -> Result<()> {
    if let Some(path) = find_disabling_layer(layers, "/hooksConfig/enabled") {
        let message = format!("{} sets hooksConfig.enabled to false", path.display());
        return Err(Error::new(message).with_hint("remove that setting"));
    }
    for SettingsLayer { path, root } in layers {
        let Some(disabled_names) = root["hooksConfig"]["disabled"].as_array() else {
            continue;
        };
        for command in &inspection.hook_commands {
            let name = format_hook_name(command.event);
            if disabled_names.contains(&json!(name)) {
                let message = format!("{} lists {name} in hooksConfig.disabled", path.display());
                return Err(Error::new(message).with_hint("remove it from that list"));
            }
        }
    }
    Ok(())
}

fn ensure_directory_trusted(
    directory: &Path,
    layers: &[SettingsLayer],
    directories: &AppDirectories,
) -> Result<()> {
    let is_trusted = match get_env_string("GEMINI_CLI_TRUST_WORKSPACE").as_deref() {
        Some("true") => true,
        Some("false") => false,
        _ if find_disabling_layer(layers, "/security/folderTrust/enabled").is_some() => true,
        _ => {
            let rules_path = get_env_path("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
                .unwrap_or_else(|| get_config_directory(directories).join("trustedFolders.json"));
            is_trusted_by_rules(directory, &read_commented_json(&rules_path)?)
        }
    };
    if is_trusted {
        return Ok(());
    }
    let message = format!("Gemini CLI runs no hook in {}, which is untrusted", directory.display());
    Err(Error::new(message).with_hint("start Gemini CLI there, and run /permissions to trust the directory"))
}

/// The matching rule with the longest path decides.
fn is_trusted_by_rules(directory: &Path, rules: &Value) -> bool {
    let mut longest_length = 0;
    let mut is_trusted = false;
    for (rule_path, level) in rules.as_object().into_iter().flatten() {
        let mut root = Path::new(rule_path);
        if level == "TRUST_PARENT" {
            root = get_parent_directory(root);
        }
        let root = fs::canonicalize(root).unwrap_or_else(|_| root.to_owned());
        if directory.starts_with(root) && rule_path.len() > longest_length {
            longest_length = rule_path.len();
            is_trusted = level == "TRUST_FOLDER" || level == "TRUST_PARENT";
        }
    }
    is_trusted
}

/// Returns director's variables from the nearest `.env` file. Gemini CLI sets those that are still unset.
pub(super) fn read_env_file(
    worktree_root: Option<&Path>,
    directories: &AppDirectories,
) -> Result<BTreeMap<String, String>> {
    let home_directory = get_home_directory(directories);
    let mut candidate_paths = Vec::new();
    for directory in worktree_root.into_iter().flat_map(Path::ancestors).chain([home_directory.as_path()]) {
        candidate_paths.extend([directory.join(".gemini/.env"), directory.join(".env")]);
    }
    let mut environment = BTreeMap::new();
    let Some(path) = candidate_paths.iter().find(|path| path.is_file()) else {
        return Ok(environment);
    };
    for line in read_text(path, MAX_SETTINGS_BYTES)?.unwrap_or_default().lines() {
        let Some((name, value)) = line.trim().trim_start_matches("export ").split_once('=') else {
            continue;
        };
        // `doctor` runs the hooks with these, so a repo must not be able to choose a program.
        let name = name.trim();
        if matches!(name, HUB_VARIABLE | DISABLE_VARIABLE) && std::env::var_os(name).is_none() {
            let words = shlex::split(value).unwrap_or_default();
            environment.insert(name.to_owned(), words.join(" "));
        }
    }
    Ok(environment)
}

/// `environment` is the result of [`read_env_file`].
pub(super) fn ensure_same_hub(
    environment: &BTreeMap<String, String>,
    directories: &AppDirectories,
) -> Result<()> {
    if let Some(hub_path) = environment.get(HUB_VARIABLE)
        && !is_current_hub(directories, hub_path)
    {
        let message = format!(
            "the .env file that Gemini CLI loads sets {HUB_VARIABLE} to {hub_path}, but this shell uses the hub {}",
            directories.hub_directory.display()
        );
        return Err(
            Error::new(message).with_hint(format!("remove that line, or export the same {HUB_VARIABLE}"))
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn longest_trust_rule_decides() {
        let cases = [
            (json!({"/none/a": "TRUST_FOLDER"}), true),
            (json!({"/none/other": "TRUST_PARENT"}), true),
            (json!({"/none/a/b": "DO_NOT_TRUST", "/none": "TRUST_FOLDER"}), false),
            (json!({"/none/a/bc": "TRUST_FOLDER"}), false),
            (Value::Null, false),
        ];
        for (rules, expected) in cases {
            assert_eq!(is_trusted_by_rules(Path::new("/none/a/b"), &rules), expected, "{rules}");
        }
    }
}
