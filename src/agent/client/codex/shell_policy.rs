//! `shell_environment_policy`, which changes the environment of the agent's shell but not that of the hooks.

use std::process::Command;
use std::time::Duration;

use regex::Regex;
use serde_json::Value;

use crate::agent::client::inspection::layers::{Setting, SettingsLayer, find_setting};
use crate::agent::client::inspection::{HUB_VARIABLE, is_current_hub};
use crate::config::dirs::AppDirectories;
use crate::util::env::get_env_path;
use crate::util::error::{Error, Result};
use crate::util::fs::get_file_name;
use crate::util::process::run_with_timeout;

const POLICY_KEY: &str = "shell_environment_policy";
const SHELL_TIMEOUT: Duration = Duration::from_secs(10);

/// Fails if the agent's commands would write another hub than the one that the hooks read.
pub(super) fn ensure_same_hub(layers: &[SettingsLayer], directories: &AppDirectories) -> Result<()> {
    let Some(setting) = find_hub_override(layers) else {
        return Ok(());
    };
    let mut value = "";
    if let Some(assignment) = find_hub_assignment(layers)
        && find_excluding_allowlist(layers).is_none()
    {
        value = assignment.value.as_str().unwrap_or_default();
    }
    if is_current_hub(directories, value) {
        return Ok(());
    }
    if query_hub_after_startup_file(value).is_some_and(|value| is_current_hub(directories, &value)) {
        return Ok(());
    }
    let hub_path = directories.hub_directory.display();
    let message = format!(
        "{} to {}, so the agent's commands do not write the hub {hub_path}, which the hooks read",
        setting.format_origin(),
        setting.value
    );
    Err(Error::new(message).with_hint(format!("let {POLICY_KEY} pass {HUB_VARIABLE} unchanged")))
}

/// Returns the setting that sets or removes the variable. Codex applies them in the reverse of this order.
fn find_hub_override(layers: &[SettingsLayer]) -> Option<Setting<'_>> {
    if let Some(setting) = find_excluding_allowlist(layers) {
        return Some(setting);
    }
    if let Some(setting) = find_hub_assignment(layers) {
        return Some(setting);
    }
    for key in ["exclude", "filters"] {
        if let Some(setting) = find_policy_setting(layers, key)
            && matches_hub_variable(&list_patterns(setting.value, "exclude"))
        {
            return Some(setting);
        }
    }
    find_policy_setting(layers, "inherit").filter(|setting| *setting.value != "all")
}

fn find_hub_assignment(layers: &[SettingsLayer]) -> Option<Setting<'_>> {
    find_policy_setting(layers, &format!("set.{HUB_VARIABLE}"))
}

fn find_excluding_allowlist(layers: &[SettingsLayer]) -> Option<Setting<'_>> {
    for key in ["include_only", "filters"] {
        let Some(setting) = find_policy_setting(layers, key) else {
            continue;
        };
        let patterns = list_patterns(setting.value, "include");
        if !patterns.is_empty() && !matches_hub_variable(&patterns) {
            return Some(setting);
        }
    }
    None
}

fn find_policy_setting<'a>(layers: &'a [SettingsLayer], key: &str) -> Option<Setting<'a>> {
    find_setting(layers, &format!("{POLICY_KEY}.{key}"))
}

/// Returns the elements of an array, or the keys of a `filters` table whose value is `action`.
fn list_patterns<'a>(value: &'a Value, action: &str) -> Vec<&'a str> {
    let Some(filters) = value.as_object() else {
        return value.as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    };
    let mut patterns = Vec::new();
    for (pattern, filter_action) in filters {
        if filter_action == action {
            patterns.push(pattern.as_str());
        }
    }
    patterns
}

/// A pattern is case-insensitive, and has the wildcards `*` and `?`.
fn matches_hub_variable(patterns: &[&str]) -> bool {
    for pattern in patterns {
        let expression = regex::escape(pattern).replace(r"\*", ".*").replace(r"\?", ".");
        if Regex::new(&format!("(?i)^{expression}$")).is_ok_and(|regex| regex.is_match(HUB_VARIABLE)) {
            return true;
        }
    }
    false
}

/// Codex sources the shell's startup file after it applies the policy, so an export there takes precedence.
fn query_hub_after_startup_file(initial_value: &str) -> Option<String> {
    let shell = get_env_path("SHELL")?;
    let startup_file = match get_file_name(&shell) {
        "bash" => "$HOME/.bashrc",
        "zsh" => "${ZDOTDIR:-$HOME}/.zshrc",
        _ => return None,
    };
    let script = format!(". \"{startup_file}\" >/dev/null; printf %s \"${HUB_VARIABLE}\"");
    let mut command = Command::new(shell);
    command.args(["-c", &script]).env(HUB_VARIABLE, initial_value);
    let output = run_with_timeout(&mut command, b"", SHELL_TIMEOUT).ok()?;
    String::from_utf8(output.stdout).ok()
}
