//! The hook groups under `hooks` in a client's settings file.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::paths::InstallPaths;
use super::permission_rules::validate_permissions;
use super::receipts::InstallRecord;
use super::settings_file::{SettingsFile, get_elements};
use super::target::InstallTarget;
use crate::agent::client::dialect::{HookDialect, get_event_name};
use crate::agent::hook::event::{Hook, HookEvent};
use crate::util::error::Result;

pub(crate) const MANAGED_BY_KEY: &str = "_managedBy";
const MANAGED_BY_VALUE: &str = "director";

/// A hook entry that director or Go Director installed.
#[derive(Debug)]
pub(crate) struct HookEntry {
    pub(crate) event: HookEvent,
    pub(crate) group_index: usize,
    pub(crate) hook_index: usize,
    pub(crate) command_line: String,
    /// `None` if its group matches every call.
    pub(crate) matcher: Option<String>,
}

#[derive(Debug)]
pub(crate) struct HookSettings {
    pub(crate) file: SettingsFile,
    dialect: Option<&'static dyn HookDialect>,
}

impl HookSettings {
    pub(crate) fn load(target: &InstallTarget) -> Result<Self> {
        let file = SettingsFile::load(&target.settings_path, target.client)?;
        let dialect = target.client.get_hook_dialect();
        file.validate_containers("/hooks", &HookEvent::ALL.map(|event| get_event_pointer(dialect, event)))?;
        validate_permissions(&file)?;
        Ok(Self { file, dialect })
    }

    /// Returns the variables that the file sets for hooks.
    pub(crate) fn get_environment(&self) -> Result<BTreeMap<String, String>> {
        let mut environment = BTreeMap::new();
        if let Some(variables) = self.file.parse_value()?["env"].as_object() {
            for (name, value) in variables {
                if let Some(value) = value.as_str() {
                    environment.insert(name.clone(), value.to_owned());
                }
            }
        }
        Ok(environment)
    }

    pub(crate) fn list_managed_hooks(&self, paths: &InstallPaths) -> Result<Vec<HookEntry>> {
        let root = self.file.parse_value()?;
        let mut entries = Vec::new();
        for event in HookEvent::ALL {
            entries.extend(find_managed_hooks(&root, paths, self.dialect, event));
        }
        Ok(entries)
    }

    pub(crate) fn list_event_hooks(&self, paths: &InstallPaths, event: HookEvent) -> Result<Vec<HookEntry>> {
        Ok(find_managed_hooks(&self.file.parse_value()?, paths, self.dialect, event))
    }

    /// Leaves exactly one entry for each event of the client, with the client's matcher.
    pub(crate) fn add_hooks(&mut self, target: &InstallTarget, record: &mut InstallRecord) -> Result<()> {
        record.is_custom_path = target.is_custom_path;
        self.file.record_blank_file(record);
        for &event in target.client.list_hook_events() {
            self.add_hook(target, event, record)?;
        }
        Ok(())
    }

    pub(crate) fn remove_hooks(
        &mut self,
        paths: &InstallPaths,
        record: Option<&InstallRecord>,
    ) -> Result<()> {
        // In reverse, so that a removal does not change the indexes of the remaining entries.
        let mut entries = self.list_managed_hooks(paths)?;
        entries.sort_by_key(|entry| (entry.group_index, entry.hook_index));
        for entry in entries.iter().rev() {
            self.remove_entry(entry)?;
            self.file.remove_empty_containers(&get_event_pointer(self.dialect, entry.event), record)?;
        }
        Ok(())
    }

    fn add_hook(
        &mut self,
        target: &InstallTarget,
        event: HookEvent,
        record: &mut InstallRecord,
    ) -> Result<()> {
        let paths = &target.paths;
        let matcher = target.client.get_hook_matcher(event);
        let command_line = target.format_hook_command(event.get_hook());
        let entries = self.list_event_hooks(paths, event)?;
        // An existing entry is updated in place, since a client may tie the user's trust to entry indexes.
        let retained_index = entries.iter().position(|entry| entry.matcher.as_deref() == matcher);
        for (index, entry) in entries.iter().enumerate().rev() {
            if Some(index) != retained_index {
                self.remove_entry(entry)?;
            } else if entry.command_line != command_line {
                let pointer = format!("{}/command", self.get_entry_pointer(entry));
                self.file.replace_value(&pointer, &json!(command_line))?;
            }
        }
        if retained_index.is_none() {
            let mut entry =
                json!({"type": "command", "command": command_line, MANAGED_BY_KEY: MANAGED_BY_VALUE});
            if self.dialect.is_some() {
                entry["name"] = json!(format_hook_name(event));
            }
            let group = match matcher {
                Some(matcher) => json!({"matcher": matcher, "hooks": [entry]}),
                None => json!({"hooks": [entry]}),
            };
            self.file.append_to_array(&get_event_pointer(self.dialect, event), group, record)?;
        }
        Ok(())
    }

    fn get_group_pointer(&self, entry: &HookEntry) -> String {
        format!("{}/{}", get_event_pointer(self.dialect, entry.event), entry.group_index)
    }

    fn get_entry_pointer(&self, entry: &HookEntry) -> String {
        format!("{}/hooks/{}", self.get_group_pointer(entry), entry.hook_index)
    }

    /// Also removes the entry's group if that becomes empty.
    fn remove_entry(&mut self, entry: &HookEntry) -> Result<()> {
        self.file.remove_value(&self.get_entry_pointer(entry))?;
        let group_pointer = self.get_group_pointer(entry);
        if self.file.is_empty_container_at(&format!("{group_pointer}/hooks"))? {
            self.file.remove_value(&group_pointer)?;
        }
        Ok(())
    }
}

/// Returns whether the settings file of `target` has managed hooks, or is unreadable and so might have.
pub(crate) fn may_have_managed_hooks(target: &InstallTarget) -> bool {
    let Ok(settings) = HookSettings::load(target) else {
        return true;
    };
    match settings.list_managed_hooks(&target.paths) {
        Ok(entries) => !entries.is_empty(),
        Err(_) => true,
    }
}

/// Returns the name that a client shows for the hook of `event`, instead of its command line.
pub(crate) fn format_hook_name(event: HookEvent) -> String {
    format!("director-{}", event.get_hook().as_str())
}

/// Also matches an entry by its command line, since a client may drop the tag when it rewrites the file.
fn find_managed_hooks(
    root: &Value,
    paths: &InstallPaths,
    dialect: Option<&dyn HookDialect>,
    event: HookEvent,
) -> Vec<HookEntry> {
    let mut entries = Vec::new();
    for (group_index, group) in
        get_elements(&root["hooks"][get_event_name(dialect, event)]).iter().enumerate()
    {
        let matcher = match group["matcher"].as_str() {
            None | Some("" | "*") => None,
            Some(matcher) => Some(matcher),
        };
        for (hook_index, hook) in get_elements(&group["hooks"]).iter().enumerate() {
            let Some(command_line) = hook["command"].as_str() else {
                continue;
            };
            // The two entries of a session start are in one array.
            let is_overflow = command_line.contains(Hook::SessionStartOverflow.as_str());
            if is_overflow != (event == HookEvent::SessionStartOverflow) {
                continue;
            }
            if hook[MANAGED_BY_KEY] == MANAGED_BY_VALUE
                || (dialect.is_some() && hook["name"] == format_hook_name(event))
                || paths.is_managed_command(command_line, event.get_hook())
            {
                let command_line = command_line.to_owned();
                let matcher = matcher.map(str::to_owned);
                entries.push(HookEntry { event, group_index, hook_index, command_line, matcher });
            }
        }
    }
    entries
}

fn get_event_pointer(dialect: Option<&dyn HookDialect>, event: HookEvent) -> String {
    format!("/hooks/{}", get_event_name(dialect, event))
}

#[cfg(test)]
mod tests;
