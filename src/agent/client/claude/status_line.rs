//! The `statusLine` entry of Claude Code's settings, which holds one command.

use std::path::Path;

use serde_json::json;

use crate::agent::install::settings_file::SettingsFile;
use crate::agent::install::target::InstallTarget;
use crate::util::error::{Error, Result};
use crate::util::process::quote_shell_path;

const STATUS_LINE_KEY: &str = "statusLine";
/// Other sessions ask questions while this one is idle.
const REFRESH_INTERVAL_SECONDS: u32 = 10;

/// Fails if the user has a status line in `settings`, or in a file that `settings` overrides.
pub(super) fn add_status_line(
    settings: &mut SettingsFile,
    target: &InstallTarget,
    user_settings_path: &Path,
) -> Result<()> {
    let command_line = format_command_line(target);
    let sibling_path = target.settings_path.with_file_name("settings.json");
    for path in [&target.settings_path, &sibling_path, user_settings_path] {
        if let Some(entry) = SettingsFile::load(path, target.client)?.parse_value()?.get(STATUS_LINE_KEY)
            && entry["command"] != command_line
        {
            let message = format!("{} already sets {STATUS_LINE_KEY}", path.display());
            let hint = "omit --statusline, and call `director statusline` from your own command";
            return Err(Error::new_usage(message).with_hint(hint));
        }
    }
    if settings.parse_value()?.get(STATUS_LINE_KEY).is_some() {
        return Ok(());
    }
    let entry =
        json!({"type": "command", "command": command_line, "refreshInterval": REFRESH_INTERVAL_SECONDS});
    settings.add_root_member(STATUS_LINE_KEY, &entry)
}

/// Keeps an entry whose command the user has written or changed.
pub(super) fn remove_status_line(settings: &mut SettingsFile, target: &InstallTarget) -> Result<()> {
    if settings.parse_value()?[STATUS_LINE_KEY]["command"] == format_command_line(target) {
        settings.remove_value(&format!("/{STATUS_LINE_KEY}"))?;
    }
    Ok(())
}

/// `uninstall` recognizes the entry by this text, so it must not change.
fn format_command_line(target: &InstallTarget) -> String {
    let symlink = quote_shell_path(&target.paths.get_binary_symlink_path());
    format!("[ -x {symlink} ] && exec {symlink} statusline; exec director statusline")
}
