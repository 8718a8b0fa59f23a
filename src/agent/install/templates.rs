//! The commands, skills and permissions that every client gets, each in its own syntax.

use std::path::Path;

use super::plan::ManagedFile;
use crate::view::session_start::PROTOCOL;

/// The subcommands that an agent may run without approval.
///
/// Excludes `install`, `plugin` and `sync`, which change what runs or reach the network, and `reply`,
/// which writes on the user's behalf.
pub(crate) const ALLOWED_SUBCOMMANDS: [&str; 24] = [
    "emit",
    "resolve",
    "amend",
    "retract",
    "reopen",
    "promote",
    "ack",
    "pin",
    "unpin",
    "done",
    "complete",
    "adopt",
    "open",
    "render",
    "brief",
    "status",
    "board",
    "open-items",
    "inbox",
    "show",
    "why",
    "log",
    "search",
    "triage",
];

pub(crate) const SLASH_COMMANDS: [SlashCommand; 4] = [
    SlashCommand {
        name: "adopt",
        template: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/hooks/commands/adopt.md")),
    },
    SlashCommand {
        name: "handoff",
        template: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/hooks/commands/handoff.md")),
    },
    SlashCommand {
        name: "complete",
        template: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/hooks/commands/complete.md")),
    },
    SlashCommand {
        name: "triage",
        template: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/hooks/commands/triage.md")),
    },
];

const PROTOCOL_SKILL_TEMPLATE: &str = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/hooks/skill.md"));

/// The parts of a command's text that differ between clients.
#[derive(Debug)]
pub(crate) struct CommandSyntax {
    /// What the user types to run the `complete` command.
    pub(crate) complete_command: &'static str,
    /// The text that the client replaces with the command's arguments.
    pub(crate) arguments_placeholder: &'static str,
}

#[derive(Debug)]
pub(crate) struct SlashCommand {
    pub(crate) name: &'static str,
    template: &'static str,
}

impl SlashCommand {
    /// Returns the start of the text after the front matter, which is the same for every client.
    fn get_opening_text(&self) -> &'static str {
        let body = self.template.splitn(3, "---\n").last().unwrap_or_default().trim_start();
        body.split(['@', '\n']).next().unwrap_or_default()
    }

    pub(crate) fn render_text(&self, syntax: &CommandSyntax) -> String {
        let text = self.template.replace("@COMPLETE@", &format!("`{}`", syntax.complete_command));
        text.replace("@ARGUMENTS@", syntax.arguments_placeholder)
    }
}

/// Returns whether `prompt` is the text of a command, for a client that submits that text as the prompt.
pub(crate) fn is_command_text(prompt: &str) -> bool {
    SLASH_COMMANDS.iter().any(|command| prompt.starts_with(command.get_opening_text()))
}

/// Returns a skill for each command, and the protocol's.
pub(crate) fn generate_all_skills(skill_directory: &Path, syntax: &CommandSyntax) -> Vec<ManagedFile> {
    let mut files = Vec::new();
    for command in SLASH_COMMANDS {
        files.push(generate_skill(skill_directory, command.name, &command.render_text(syntax)));
    }
    files.push(generate_protocol_skill(skill_directory));
    files
}

/// Returns the skill `director-<name>`, with that name added to the front matter of `text`.
fn generate_skill(skill_directory: &Path, name: &str, text: &str) -> ManagedFile {
    ManagedFile {
        path: skill_directory.join(format!("director-{name}/SKILL.md")),
        text: text.replacen("---\n", &format!("---\nname: director-{name}\n"), 1),
    }
}

pub(crate) fn generate_protocol_skill(skill_directory: &Path) -> ManagedFile {
    generate_skill(skill_directory, "protocol", &PROTOCOL_SKILL_TEMPLATE.replace("@PROTOCOL@", PROTOCOL))
}
