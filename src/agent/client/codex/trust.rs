//! Checks that the user has trusted director's hooks in Codex.

use std::path::Path;

use itertools::Itertools;
use serde_json::Value;

use super::app_server::query_hook_list;
use super::get_config_directory;
use crate::agent::install::hook_settings::{HookEntry, HookSettings};
use crate::agent::install::target::InstallTarget;
use crate::util::diagnostics::Diagnostics;
use crate::util::error::{Error, Result};
use crate::util::fs::read_text;
use crate::util::limits::MAX_SETTINGS_BYTES;

pub(super) fn ensure_hooks_trusted(
    settings: &HookSettings,
    target: &InstallTarget,
    worktree_root: Option<&Path>,
    diagnostics: &Diagnostics,
) -> Result<()> {
    let directories = &target.paths.directories;
    let config_path = get_config_directory(directories).join("config.toml");
    let config_text = read_text(&config_path, MAX_SETTINGS_BYTES)?.unwrap_or_default();
    let config: Value = diagnostics.ignore_failure(toml::from_str(&config_text)).unwrap_or_default();
    let working_directory = worktree_root.unwrap_or(&directories.home_directory);
    let listed_hooks = diagnostics.ignore_failure(query_hook_list(working_directory, diagnostics));

    let mut untrusted_events = Vec::new();
    for entry in settings.list_managed_hooks(&target.paths)? {
        // Only Codex can tell whether a recorded hash still matches its entry, so the config is a fallback.
        let is_trusted = match &listed_hooks {
            Some(hooks) => is_listed_as_trusted(hooks, &entry),
            None => has_trust_record(&config, &target.settings_path, &entry),
        };
        if !is_trusted {
            untrusted_events.push(entry.event.as_str());
        }
    }
    if untrusted_events.is_empty() {
        return Ok(());
    }
    let message =
        format!("Codex skips these untrusted hooks: {}", untrusted_events.iter().unique().join(", "));
    Err(Error::new(message).with_hint("start Codex, run /hooks, and trust them"))
}

fn is_listed_as_trusted(hooks: &[Value], entry: &HookEntry) -> bool {
    hooks.iter().any(|hook| {
        hook["command"] == entry.command_line && hook["trustStatus"] == "trusted" && hook["enabled"] != false
    })
}

fn has_trust_record(config: &Value, settings_path: &Path, entry: &HookEntry) -> bool {
    let event_name = convert_to_snake_case(entry.event.as_str());
    let key = format!("{}:{event_name}:{}:{}", settings_path.display(), entry.group_index, entry.hook_index);
    let state = &config["hooks"]["state"][&key];
    state["trusted_hash"].is_string() && state["enabled"] != false
}

fn convert_to_snake_case(camel_case_name: &str) -> String {
    let mut name = String::new();
    for character in camel_case_name.chars() {
        if character.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(character.to_ascii_lowercase());
    }
    name
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::agent::hook::event::HookEvent;

    fn create_entry() -> HookEntry {
        HookEntry {
            event: HookEvent::PostToolUse,
            group_index: 1,
            hook_index: 0,
            command_line: "run".to_owned(),
            matcher: None,
        }
    }

    #[test]
    fn trust_record_must_match_entry_position_and_be_enabled() {
        let cases = [
            ("hooks.json:post_tool_use:1:0", true, true),
            ("hooks.json:post_tool_use:1:0", false, false),
            ("hooks.json:post_tool_use:0:0", true, false),
        ];
        for (key, is_enabled, expected) in cases {
            let config = json!({"hooks": {"state": {key: {"trusted_hash": "abc", "enabled": is_enabled}}}});
            assert_eq!(
                has_trust_record(&config, Path::new("hooks.json"), &create_entry()),
                expected,
                "{key}"
            );
        }
    }

    #[test]
    fn listed_hook_is_trusted_only_with_trusted_status() {
        for (status, expected) in [("trusted", true), ("modified", false)] {
            let hooks = [json!({"command": "run", "trustStatus": status})];
            assert_eq!(is_listed_as_trusted(&hooks, &create_entry()), expected, "{status}");
        }
    }
}
