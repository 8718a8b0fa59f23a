//! The top-level help, which groups the commands by task, and the man page.

use clap_mangen::roff::{Roff, roman};

use crate::util::error::Result;

const COMMAND_GROUPS: [(&str, &[&str]); 10] = [
    ("Set up", &["install", "uninstall", "adopt", "charter", "import", "doctor"]),
    ("View the current state", &["status", "board", "brief", "open-items", "render", "ui", "statusline"]),
    ("Search the history", &["log", "search", "show", "why", "report"]),
    ("Record work", &["emit", "resolve", "pin", "unpin", "complete"]),
    ("Answer questions and read mail", &["reply", "inbox", "ack"]),
    ("Review and correct entries", &["triage", "amend", "retract", "reopen", "promote", "redact"]),
    ("Maintain the hub", &["project", "sync", "repair"]),
    ("Customize views", &["view", "plugin"]),
    ("Integrate agents and scripts", &["open", "mcp", "gate", "register", "heartbeat", "done"]),
    ("Other", &["completions", "man", "version"]),
];

const EXAMPLES: &str = "\
Examples:
  director install --all      # Install for every supported agent client
  director adopt              # Add the current repo to the hub
  director status             # List the workstreams that wait for an answer
  director search pagination  # Find the decisions on a subject
  director brief --since 7d   # Summarize the last week

Run `director COMMAND --help` for a command's options and examples.";

pub(super) fn add_help_text(command: clap::Command) -> clap::Command {
    let mut template = "{about}\n\n{usage-heading} {usage}".to_owned();
    for (title, names) in COMMAND_GROUPS {
        template.push_str(&format!("\n\n{title}:"));
        for subcommand in names.iter().filter_map(|name| command.find_subcommand(name)) {
            let about = subcommand.get_about().unwrap_or_default();
            template.push_str(&format!("\n  {:<13}{about}", subcommand.get_name()));
        }
    }
    template.push_str("{after-help}");
    add_package_info(command).after_help(EXAMPLES).help_template(template).arg_required_else_help(true)
}

fn add_package_info(command: clap::Command) -> clap::Command {
    command.about(env!("CARGO_PKG_DESCRIPTION")).version(env!("CARGO_PKG_VERSION"))
}

/// Returns `command` without its hidden subcommands, which completions would otherwise offer.
pub(super) fn build_public_command(command: &clap::Command) -> clap::Command {
    let visible_subcommands =
        command.get_subcommands().filter(|subcommand| !subcommand.is_hide_set()).cloned();
    let mut public_command = add_package_info(clap::Command::new("director"))
        .subcommands(visible_subcommands)
        .disable_help_subcommand(true);
    public_command.build();
    public_command
}

/// Renders one page, with a section for each subcommand of `public_command`.
pub(super) fn render_man_page(mut public_command: clap::Command) -> Result<String> {
    let mut page = Vec::new();
    let man = clap_mangen::Man::new(public_command.clone());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    let mut sections = Roff::new();
    for (title, names) in COMMAND_GROUPS {
        sections.control("SH", [title.to_uppercase().as_str()]);
        for &name in names {
            let help =
                public_command.find_subcommand_mut(name).map(clap::Command::render_help).unwrap_or_default();
            sections
                .control("SS", [name])
                .control("nf", [])
                .text([roman(help.to_string())])
                .control("fi", []);
        }
    }
    sections.to_writer(&mut page)?;
    Ok(String::from_utf8(page)?)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn every_visible_command_is_in_one_group() {
        let command = build_public_command(&crate::cli::build_minimal_command());
        let visible_names = command.get_subcommands().map(clap::Command::get_name).sorted();
        let grouped_names = COMMAND_GROUPS.iter().flat_map(|(_, names)| names.iter().copied()).sorted();
        itertools::assert_equal(visible_names, grouped_names);
    }

    /// Returns every visible command below `command`, with its names from the top level down.
    fn list_commands(command: &clap::Command, parent_path: &[String]) -> Vec<(Vec<String>, clap::Command)> {
        let mut commands = Vec::new();
        for subcommand in command.get_subcommands() {
            if subcommand.is_hide_set() || subcommand.get_name() == "help" {
                continue;
            }
            let path = [parent_path, &[subcommand.get_name().to_owned()]].concat();
            commands.extend(list_commands(subcommand, &path));
            commands.push((path, subcommand.clone()));
        }
        commands
    }

    fn list_all_commands() -> Vec<(Vec<String>, clap::Command)> {
        let commands = list_commands(&build_public_command(&crate::cli::build_minimal_command()), &[]);
        assert!(commands.iter().any(|(path, _)| path == &["plugin", "trust"]));
        commands
    }

    /// Returns the arguments of each call of director in the examples of `help`.
    fn parse_examples(help: &str) -> Vec<Vec<String>> {
        let mut calls = Vec::new();
        for line in help.lines().filter(|line| line.starts_with("  ")) {
            let words = shlex::split(line).unwrap();
            for call in words.split(|word| ["&&", "|", "<", ">"].contains(&word.as_str())) {
                if call.first().is_some_and(|program| program == "director") {
                    calls.push(call.to_vec());
                }
            }
        }
        calls
    }

    #[test]
    fn every_command_has_example_of_itself() {
        for (path, command) in list_all_commands() {
            let examples = parse_examples(&command.get_after_help().unwrap_or_default().to_string());
            assert!(examples.iter().any(|args| args[1..].starts_with(&path)), "{path:?} has no example");
        }
    }

    #[test]
    fn every_example_parses() {
        let mut examples = parse_examples(EXAMPLES);
        for (_, command) in list_all_commands() {
            examples.extend(parse_examples(&command.get_after_help().unwrap_or_default().to_string()));
        }
        for args in examples {
            if let Err(error) = crate::cli::build_minimal_command().try_get_matches_from(&args) {
                assert!(!error.use_stderr(), "{args:?}: {error}");
            }
        }
    }

    #[test]
    fn every_command_and_argument_has_description() {
        for (path, command) in list_all_commands() {
            assert!(command.get_about().is_some(), "{path:?} has no summary");
            for argument in command.get_arguments().filter(|argument| !argument.is_hide_set()) {
                assert!(argument.get_help().is_some(), "{path:?}: {} has no help", argument.get_id());
            }
        }
    }
}
