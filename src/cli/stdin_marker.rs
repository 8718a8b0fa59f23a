//! Rejects `-` wherever it would not read standard input, so that no command takes it for text.

use clap::ArgMatches;

use super::build_minimal_command;
use crate::util::error::{Error, Result};

pub(super) const STDIN_MARKER: &str = "-";

/// The subcommand and the id of each argument that is passed to `read_body`.
const BODY_ARGUMENTS: [(&str, &str); 3] = [("emit", "body"), ("amend", "body"), ("reply", "text")];

/// Checks every argument of the subcommand in `root_matches`, and of its own subcommands.
pub(super) fn check_stdin_markers(root_matches: &ArgMatches) -> Result<()> {
    let mut subcommand_names = Vec::new();
    let mut parent_matches = root_matches;
    while let Some((subcommand_name, matches)) = parent_matches.subcommand() {
        subcommand_names.push(subcommand_name);
        for id in matches.ids() {
            let values: Vec<_> = matches.get_raw(id.as_str()).into_iter().flatten().collect();
            if !values.iter().any(|value| value.to_string_lossy().trim() == STDIN_MARKER) {
                continue;
            }
            if !BODY_ARGUMENTS.contains(&(subcommand_name, id.as_str())) {
                let argument_name = format_argument_name(&subcommand_names, id);
                return Err(Error::new_usage(format!("{argument_name} cannot be `-`"))
                    .with_hint("this argument does not read standard input; pass the value itself"));
            }
            if values != [STDIN_MARKER] {
                return Err(Error::new_usage("`-` reads standard input only if it is the whole text")
                    .with_hint(
                        "pass all of the text on standard input, or all of it as one quoted argument",
                    ));
            }
        }
        parent_matches = matches;
    }
    Ok(())
}

/// Returns the argument's name as the help text shows it.
fn format_argument_name(subcommand_names: &[&str], id: &clap::Id) -> String {
    let mut root_command = build_minimal_command();
    root_command.build();
    let mut command = &root_command;
    for name in subcommand_names {
        command = command.find_subcommand(name).unwrap_or(command);
    }
    match command.get_arguments().find(|argument| argument.get_id() == id) {
        Some(argument) => argument.to_string(),
        None => id.to_string(),
    }
}
