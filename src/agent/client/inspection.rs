//! What a client reports to `doctor` about its installation.

pub(super) mod layers;

use std::collections::BTreeMap;
use std::path::Path;

use super::dialect::get_event_name;
use crate::agent::hook::event::HookEvent;
use crate::agent::install::hook_settings::{HookEntry, HookSettings};
use crate::agent::install::target::InstallTarget;
use crate::config::dirs::AppDirectories;
use crate::util::diagnostics::{Code, Diagnostic, Diagnostics, Level};
use crate::util::env::expand_path;
use crate::util::error::Result;
use crate::util::fs::is_same_file;

pub(super) const HUB_VARIABLE: &str = "DIRECTOR_HUB";

#[derive(Debug)]
pub(crate) struct HookCommand {
    pub(crate) event: HookEvent,
    pub(crate) command_line: String,
}

#[derive(Debug, Default)]
pub(crate) struct Inspection {
    /// In the order in which a session runs them.
    pub(crate) hook_commands: Vec<HookCommand>,
    /// The variables that the client adds to a hook's environment.
    pub(crate) environment: BTreeMap<String, String>,
}

impl Inspection {
    /// Adds a problem for each of the client's events that has not exactly one entry with the right matcher.
    pub(super) fn from_settings_file(
        settings: &HookSettings,
        target: &InstallTarget,
        problems: &Diagnostics,
    ) -> Result<Self> {
        let mut inspection = Self { hook_commands: Vec::new(), environment: settings.get_environment()? };
        for &event in target.client.list_hook_events() {
            let entries = settings.list_event_hooks(&target.paths, event)?;
            let matcher = target.client.get_hook_matcher(event);
            let Some(HookEntry { command_line, .. }) =
                entries.iter().find(|entry| entry.matcher.as_deref() == matcher)
            else {
                // Without the session start hook, no digest arrives.
                let level = if event == HookEvent::SessionStart { Level::Error } else { Level::Warning };
                problems.add(create_entry_count_problem(level, target, event));
                continue;
            };
            inspection.hook_commands.push(HookCommand { event, command_line: command_line.clone() });
            if entries.len() > 1 {
                problems.add(create_entry_count_problem(Level::Warning, target, event));
            }
        }
        Ok(inspection)
    }
}

/// Returns whether a process whose `DIRECTOR_HUB` is `value` uses the same hub as this one.
pub(super) fn is_current_hub(directories: &AppDirectories, value: &str) -> bool {
    let hub_directory =
        expand_path(Path::new(value)).unwrap_or_else(|| directories.get_default_hub_directory());
    hub_directory == directories.hub_directory || is_same_file(&hub_directory, &directories.hub_directory)
}

fn create_entry_count_problem(level: Level, target: &InstallTarget, event: HookEvent) -> Diagnostic {
    let path = target.settings_path.display();
    let matcher_description = match target.client.get_hook_matcher(event) {
        Some(matcher) => format!("the matcher {matcher}"),
        None => "no matcher".to_owned(),
    };
    let qualifier = if event == HookEvent::SessionStartOverflow { "additional " } else { "" };
    let event_name = get_event_name(target.client.get_hook_dialect(), event);
    let message = format!(
        "{path} should have one {qualifier}{event_name} hook of director's, with {matcher_description}"
    );
    Diagnostic::new(level, Code::Hook, message).with_hint(target.format_install_hint())
}
