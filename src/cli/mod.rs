//! The command line. No other layer prints or exits.

mod args;
mod commands;
mod help;
mod progress;
mod stdin_marker;
mod style;
mod ui;

use std::ffi::OsString;

use clap::{FromArgMatches, Subcommand};

use self::commands::{Command, run_command, run_view_help};
use self::stdin_marker::check_stdin_markers;
use self::ui::{BrokenPipeError, Ui};
use crate::agent::hook::{HOOK_SUBCOMMAND, record_panic, run_hook};
use crate::util::diagnostics::Level;
use crate::util::error::{Error, ErrorKind, Result};
use crate::util::process::ignore_sigxfsz;
use crate::util::secrets::{SecretPolicy, detect_secret_in_text, ensure_no_secret};

const SUCCESS_EXIT_CODE: u8 = 0;
const FAILURE_EXIT_CODE: u8 = 1;
const USAGE_EXIT_CODE: u8 = 2;

/// Makes a command fail after it has printed the causes itself.
#[derive(Debug, thiserror::Error)]
#[error("the command failed")]
struct AlreadyReportedError;

/// Runs the command that the process's arguments name, and returns the exit code.
pub fn run_cli() -> u8 {
    ignore_sigxfsz();
    let args: Vec<OsString> = std::env::args_os().collect();
    // A hook exits with 0 whatever its arguments are, so it bypasses the argument parser.
    if args.get(1).is_some_and(|subcommand| subcommand == HOOK_SUBCOMMAND) {
        run_hook_command(&args[2..]);
        return SUCCESS_EXIT_CODE;
    }
    let ui = Ui::new();
    let args: Vec<OsString> = args.into_iter().map(protect_hyphenated_text).collect();
    let result = parse_and_run(&ui, &args);
    ui.print_diagnostics();
    if let Err(error) = result {
        return report_error(&ui, error, &args);
    }
    if ui.get_diagnostics().list().iter().any(|diagnostic| diagnostic.level == Level::Error) {
        return FAILURE_EXIT_CODE;
    }
    SUCCESS_EXIT_CODE
}

fn run_hook_command(args: &[OsString]) {
    std::panic::set_hook(Box::new(|panic| {
        record_panic(&panic.to_string());
        std::process::exit(0)
    }));
    let mut args = args.iter().map(|arg| arg.to_string_lossy().into_owned());
    let hook_name = args.next().unwrap_or_default();
    if let Some(response) = run_hook(&hook_name, &args.collect::<Vec<_>>()) {
        // An error means that the client has stopped reading, so nobody is left to report it to.
        let _ = ui::write_stdout(&response);
    }
}

/// No flag has whitespace in its name, so `"- an item"` is text. A leading space stops the parser from
/// reading it as a flag, and every text is trimmed later.
fn protect_hyphenated_text(arg: OsString) -> OsString {
    if let Some(text) = arg.to_str()
        && text.starts_with('-')
        && text.split('=').next().is_some_and(|name| name.contains(char::is_whitespace))
    {
        return format!(" {text}").into();
    }
    arg
}

fn build_minimal_command() -> clap::Command {
    Command::augment_subcommands(clap::Command::new("director")).subcommand_required(true)
}

fn parse_and_run(ui: &Ui, args: &[OsString]) -> Result<()> {
    // Building the help text takes time, so only a call that is invalid or asks for help pays for it.
    let mut result = build_minimal_command().try_get_matches_from(args);
    if result.is_err() {
        result = help::add_help_text(build_minimal_command()).try_get_matches_from(args);
    }
    match result {
        Ok(mut matches) => {
            check_stdin_markers(&matches)?;
            run_command(ui, Command::from_arg_matches_mut(&mut matches)?)
        }
        Err(error) if error.use_stderr() => {
            // The parser's message quotes the invalid argument.
            ensure_no_secret(detect_secret_in_text(&error.to_string()), SecretPolicy::Reject)?;
            Err(error.into())
        }
        Err(_) if let Some(Command::View(view_args)) = parse_without_help_flag(args) => {
            run_view_help(ui, &view_args)
        }
        Err(help) if ui.is_color_enabled() => ui.print_text(&help.render().ansi().to_string()),
        Err(help) => ui.print_text(&help.render().to_string()),
    }
}

/// Returns the command that `args` would run if they did not ask for help.
fn parse_without_help_flag(args: &[OsString]) -> Option<Command> {
    let other_args = args.iter().filter(|arg| *arg != "--help" && *arg != "-h");
    let mut matches = build_minimal_command().try_get_matches_from(other_args).ok()?;
    Command::from_arg_matches_mut(&mut matches).ok()
}

fn report_error(ui: &Ui, mut error: Error, args: &[OsString]) -> u8 {
    if error.find_source::<BrokenPipeError>().is_some() {
        return SUCCESS_EXIT_CODE;
    }
    if error.find_source::<AlreadyReportedError>().is_some() {
        return FAILURE_EXIT_CODE;
    }
    if let Some(parser_error) = error.find_source::<clap::Error>() {
        ui.write_stderr(&parser_error.render().to_string());
        return USAGE_EXIT_CODE;
    }
    let kind = error.get_kind();
    if let ErrorKind::InvalidParameter(parameter) = kind {
        error = error.with_context(format!("--{parameter}"));
    }
    if let Some(hint) = get_flag_hint(kind, args) {
        error = error.with_hint(hint);
    }
    ui.print_error(&error);
    match kind {
        ErrorKind::Usage
        | ErrorKind::InvalidParameter(_)
        | ErrorKind::SecretDetected
        | ErrorKind::BodyRequired
        | ErrorKind::AlreadyExists => USAGE_EXIT_CODE,
        ErrorKind::ProjectRequired | ErrorKind::WriteDenied | ErrorKind::Failure => FAILURE_EXIT_CODE,
    }
}

/// Returns the hint that names the flag which avoids an error of `kind`, if the failing command has that flag.
fn get_flag_hint(kind: ErrorKind, args: &[OsString]) -> Option<&'static str> {
    match kind {
        ErrorKind::SecretDetected if has_flag(args.get(1)?, "allow-secret") => {
            Some("pass --allow-secret if it is not a credential")
        }
        ErrorKind::AlreadyExists => Some("pass --force to replace it"),
        ErrorKind::ProjectRequired => Some("change to a repo, or name a project with --project"),
        ErrorKind::BodyRequired => Some("give it as words, or as `-` to read standard input"),
        _ => None,
    }
}

fn has_flag(subcommand_name: &OsString, flag: &str) -> bool {
    let mut command = build_minimal_command();
    command.build();
    let Some(subcommand) = command.find_subcommand(subcommand_name) else {
        return false;
    };
    subcommand.get_arguments().any(|arg| arg.get_long() == Some(flag))
}
